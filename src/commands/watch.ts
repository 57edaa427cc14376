import { type Command, Option } from 'commander';
import { AppError, hasKind, usageError } from '../base/errors.ts';
import { count } from '../base/text.ts';
import type { ShownMessage } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import type { Format } from '../output/printer.ts';
import { duration, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { ListView } from './shared/output.ts';
import type { Run } from './shared/run.ts';
import { addSearchFlags, filtersOf, type SearchFlags } from './shared/search-flags.ts';

interface Flags extends SearchFlags {
  limit?: number;
  pageSize?: number;
  interval?: number;
  for?: number;
  failEmpty?: boolean;
}

/** A JSON document cannot be read until it ends, so an endless one is of no use. */
function formatFor(run: Run, flags: Flags): Format {
  const format = run.output.format('jsonl');
  return format === 'json' && !flags.limit && !flags.for && !flags.until ? 'jsonl' : format;
}

async function watchMessages(run: Run, words: string[], flags: Flags): Promise<void> {
  if (run.flags.archive)
    throw usageError('Nothing new arrives in an export.', 'Use `messages`, or leave out --archive.');
  const startMs = run.system.clock.now();
  const client = await run.openClient({ maxRequests: 0 });
  const filters = filtersOf(words, flags);
  const { limit = Number.POSITIVE_INFINITY, pageSize } = flags;
  if (run.output.terminal.isTTY && !run.flags.dryRun) run.diagnostics.say('Watching for new messages. Ctrl-C stops.');

  async function* arrivals(): AsyncGenerator<Page<ShownMessage>> {
    const options = { startMs, limit, pageSize, intervalMs: flags.interval, forMs: flags.for };
    let hasWarned = false;
    for await (const page of client.watch(filters, { ...options, labels: run.output.showsLabels })) {
      if (page.shortfall && !hasWarned) run.diagnostics.say(page.shortfall.message);
      hasWarned ||= Boolean(page.shortfall);
      yield page;
    }
  }

  const view: ListView = {
    key: 'messages',
    labels: client.labels,
    format: formatFor(run, flags),
    transcript: 'live',
    keywords: filters.keywords,
    neverPage: true,
  };
  const printed = await run.output.writeList(view, arrivals());
  // Ctrl-C is how a watch ends, and leaves nothing missing.
  if (hasKind(printed.failure, 'interrupted')) throw printed.failure;
  if (!printed.failure && !printed.shortfall && flags.limit && printed.count < flags.limit) {
    throw new AppError(
      'notFound',
      `The time ran out after ${count(printed.count, 'message')} of ${flags.limit}.`,
      'Allow longer with --for.',
    );
  }
  run.output.reportList(view, printed, flags);
}

export function addWatch(program: Command, run: Run): void {
  const command = addSearchFlags(program.command('watch'))
    .description('show new messages as they arrive; --since catches up first')
    .option('-n, --limit <n>', 'stop after this many', wholeNumber(1))
    .addOption(new Option('--all', 'no limit, which is the default').conflicts('limit'))
    .option('--for <duration>', 'stop after this long; exit 3 if --limit was not reached', duration('--for'))
    .option(
      '--interval <duration>',
      'poll at this fixed pace (default: 5s, slowing to 70s when idle)',
      duration('--interval'),
    )
    .option('--page-size <n>', 'records to ask for in each request', wholeNumber(1))
    .option('--fail-empty', 'exit 3 when nothing came')
    .action((words: string[], flags: Flags) => watchMessages(run, words, flags));
  withExamples(
    command,
    'chatmcp watch --mentions-me --for 8h',
    'chatmcp watch deploy --space release --since 2d --limit 1',
    'chatmcp watch --in ana@example.com --not-from me --since 2d --limit 1 --for 10m',
  );
}

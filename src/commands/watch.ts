import { type Command, Option } from 'commander';
import { AppError, usageError } from '../base/errors.ts';
import { count } from '../base/text.ts';
import {
  addCountFlags,
  duration,
  intervalOption,
  type ListFlags,
  MESSAGE_GROUPINGS,
  once,
  pageSizeOption,
  wholeNumber,
} from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { countingOf, showList } from './shared/lists.ts';
import type { ListView } from './shared/output.ts';
import type { Run } from './shared/run.ts';
import { addSearchFlags, filtersOf, type SearchFlags } from './shared/search-flags.ts';

interface Flags extends SearchFlags, ListFlags {
  interval?: number;
  for?: number;
  once?: boolean;
  cursorFile?: string;
  exec?: string;
  notify?: boolean;
}

async function watchMessages(run: Run, words: string[], flags: Flags): Promise<void> {
  const { output } = run;
  const { limit = Number.POSITIVE_INFINITY, pageSize, exec: command } = flags;
  const counting = countingOf(flags);
  const hasEnd = Boolean(flags.limit || flags.for || flags.until || flags.once);
  if (counting && !hasEnd) throw usageError('Counting needs a watch that ends.', 'Add --once, --for or --until.');
  const client = await run.openClient({ maxRequests: 0 });
  const format = command ? 'jsonl' : output.streamFormat(hasEnd);
  const cursor = flags.cursorFile && !run.flags.dryRun ? await client.openCursor(flags.cursorFile) : undefined;
  // Whoever reads a JSON document or a count gets nothing from half of one.
  if (format === 'json' || counting) cursor?.hold();
  if (output.terminal.isTTY && !flags.once && !run.flags.dryRun)
    run.diagnostics.say('Watching for new messages. Ctrl-C stops.');

  const filters = filtersOf(words, flags);
  const arrivals = client.watch(filters, {
    limit,
    pageSize,
    once: flags.once,
    cursor,
    counting,
    intervalMs: flags.interval,
    forMs: flags.for,
    labels: Boolean(command || flags.notify) || output.showsLabels,
    oneByOne: Boolean(command),
    skipsOwn: Boolean(command),
  });
  const pages = flags.notify ? (await import('./watch-notify.ts')).notifying(run, client, arrivals) : arrivals;
  const view: ListView = {
    key: 'messages',
    labels: client.labels,
    format,
    transcript: 'live',
    query: client.termOf(filters),
    nothing: 'No new messages arrived.',
  };
  if (counting) {
    await showList(run, client, { key: 'messages', nothing: view.nothing }, pages, flags);
    return cursor?.flush();
  }
  const printed = command
    ? await (await import('./watch-exec.ts')).execEach(run, client.labels, pages, {
        command,
        hasCursor: Boolean(cursor),
      })
    : await output.stream(view, pages, async () => cursor?.flush());
  if (!printed.failure && !printed.whyIncomplete && !flags.once && printed.count < (flags.limit ?? 0)) {
    throw new AppError(
      'notFound',
      `The time ran out after ${count(printed.count, 'message')} of ${flags.limit}.`,
      'Allow longer with --for.',
    );
  }
  output.reportList(view, printed, flags);
}

export function addWatch(program: Command, run: Run): void {
  const command = addSearchFlags(program.command('watch'))
    .summary('show new messages as they arrive')
    .description(
      'Show new messages as they arrive, including those from apps and in muted spaces. With --since, show the messages since that time first.',
    )
    .option('-n, --limit <n>', 'stop after this many messages', wholeNumber(1))
    .option(
      '--for <duration>',
      'stop after this long, such as 10m or 8h; exit with code 3 if --limit was not reached',
      duration('--for'),
    )
    .addOption(intervalOption())
    .option('--cursor-file <file>', 'save the position in this file, and resume from it on the next run', once)
    .addOption(
      new Option('--once', 'check once and exit; use with --cursor-file or --since').conflicts(['for', 'interval']),
    )
    .addOption(
      new Option(
        '--exec <command>',
        'run this shell command for each message that is not your own, with its JSON on stdin and $CHATMCP_HANDLE set; stop if it fails',
      )
        .argParser(once)
        .conflicts(['count', 'countBy', 'format', 'fields', 'jq', 'maxChars']),
    )
    .addOption(
      new Option(
        '--notify',
        "ring the bell, set the title and show the terminal's desktop notification for others' messages",
      ).conflicts(['count', 'countBy']),
    )
    .addOption(pageSizeOption())
    .option('--fail-empty', 'exit with code 3 if no messages arrived')
    .action((words: string[], flags: Flags) => watchMessages(run, words, flags));
  withExamples(
    addCountFlags(command, MESSAGE_GROUPINGS),
    'chatmcp watch --mentions-me --for 8h',
    'chatmcp watch --not-from apps --not-in "Design Review" --for 8h',
    'chatmcp watch --once --cursor-file mentions.cursor --mentions-me',
    `chatmcp watch --once --cursor-file bot.cursor status --in Incidents --exec 'chatmcp reply "$CHATMCP_HANDLE" "All is well"'`,
    'chatmcp watch deploy --space release --since 2d --limit 1',
    'chatmcp watch --in ana@example.com --not-from me --since 2d --limit 1 --for 10m',
  );
}

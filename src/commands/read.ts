import { type Command, Option } from 'commander';
import { usageError } from '../base/errors.ts';
import { addListFlags, addTimeFlags, duration, intervalOption, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { countingOf, listOptions, showList } from './shared/lists.ts';
import type { ListView } from './shared/output.ts';
import type { Run } from './shared/run.ts';

interface Flags extends ListFlags {
  since?: string;
  until?: string;
  unread?: boolean;
  follow?: boolean;
  for?: number;
  interval?: number;
  flat?: boolean;
}

async function readPlace(run: Run, where: string, flags: Flags): Promise<void> {
  const { for: forMs, interval: intervalMs } = flags;
  if (!flags.follow && (forMs || intervalMs))
    throw usageError('--for and --interval are for following.', 'Add --follow. For a period, use --since.');
  const client = await run.openClient(flags.follow ? { maxRequests: 0 } : {});
  const { output } = run;
  const layout = { threadStarts: output.showsThreadStarts, byThread: output.isLaidOut && !flags.flat };
  const wholeThread = flags.limit === undefined && !flags.all && !countingOf(flags);
  const pages = client.read(where, { ...flags, ...listOptions(run, flags), ...layout, wholeThread, forMs, intervalMs });
  const view: ListView = {
    key: 'messages',
    labels: client.labels,
    transcript: 'history',
    flat: flags.flat,
    nothing: flags.unread ? 'Nothing is unread there.' : undefined,
  };
  if (!flags.follow) return showList(run, client, view, pages, flags);
  const stream = { ...view, format: output.streamFormat(Boolean(forMs)) };
  output.reportList(stream, await output.stream(stream, pages), flags);
}

export function addRead(program: Command, run: Run): void {
  const command = program
    .command('read')
    .summary('show a conversation or thread')
    .description(
      'Show the latest messages of a conversation, or a whole thread of up to 200 messages, oldest first. A message that is named by its handle or link is always among them.',
    )
    .argument('<where...>', 'the conversation or thread to read')
    .option('--flat', 'show messages in time order, without grouping replies under their thread')
    .option('--unread', 'only messages after the last one known to be read')
    .addOption(
      new Option('-f, --follow', 'keep running, and show new messages as they arrive').conflicts([
        'until',
        'pageToken',
      ]),
    )
    .option('--for <duration>', 'stop following after this long, such as 10m or 8h', duration('--for'))
    .addOption(intervalOption())
    .action((words: string[], flags: Flags) => readPlace(run, words.join(' '), flags));
  withExamples(
    addListFlags(addTimeFlags(command)),
    'chatmcp read "Release Train"',
    'chatmcp read ana@example.com --since 7d --all',
    'chatmcp read Incidents --unread',
    'chatmcp read incidents --limit 50 --format markdown',
  );
}

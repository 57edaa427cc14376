import type { Command } from 'commander';
import { groupBy } from '../base/collections.ts';
import { usageError } from '../base/errors.ts';
import { count } from '../base/text.ts';
import type { Client } from '../chat/client.ts';
import type { MarkResult } from '../chat/marks/marks.ts';
import { conversationIdOf } from '../model/links.ts';
import { type Labels, placeName } from '../model/records.ts';
import { once } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { markError } from './shared/mark-error.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

const MOST_NAMED = 12;

/** A line for each conversation with the number of its threads, or one line for many. */
function summaryOf(marked: string[], state: string, labels: Labels): string {
  const groups = [...groupBy(marked, conversationIdOf)];
  if (groups.length === 0) return state === 'read' ? 'Nothing was marked read.' : '';
  const withThreads = (what: string, ids: string[]): string => {
    const threads = ids.filter((id) => id !== conversationIdOf(id)).length;
    if (threads === ids.length) return `Marked ${state}: ${count(threads, 'thread')} in ${what}`;
    return `Marked ${state}: ${what}${threads > 0 ? `, with ${count(threads, 'thread')}` : ''}`;
  };
  if (groups.length > MOST_NAMED) return withThreads(count(groups.length, 'conversation'), marked);
  return groups.map(([id, ids]) => withThreads(placeName(id, labels), ids)).join('\n');
}

async function apply(
  run: Run,
  state: 'read' | 'unread',
  change: (client: Client) => Promise<MarkResult>,
): Promise<void> {
  const client = await run.openClient();
  const result = await change(client);
  const { marked, failed } = result;
  const text = summaryOf(marked, state, client.labels);
  await run.output.result({ value: { marked, failed, complete: failed.length === 0 && !result.error }, text });
  const error = markError(result);
  if (error) throw error;
}

function markRead(run: Run, wheres: string[], { all }: { all?: boolean }): Promise<void> {
  if (Boolean(all) === wheres.length > 0)
    throw usageError('What should be marked read?', 'Give either conversations or --all.');
  return apply(run, 'read', (client) => (all ? client.markAllRead() : client.markRead(wheres)));
}

export function addMark(program: Command, run: Run): void {
  const readExample = 'chatmcp mark read "Release Train" ana@example.com';
  const unreadExample = 'chatmcp mark unread Incidents --since yesterday';
  const command = withExamples(
    program
      .command('mark')
      .summary('mark conversations or threads as read or unread')
      .description('Mark conversations or threads as read or unread.'),
    readExample,
    unreadExample,
  );
  refuseStraySafetyFlags(command);
  withExamples(command.command('read'), readExample, 'chatmcp mark read --all')
    .summary('mark conversations or threads as read')
    .description(
      "Mark conversations or threads as read, up to their latest message. A conversation's unread threads are marked too, where they can be found.",
    )
    .argument('[where...]', 'the conversations or threads to mark; names must match exactly')
    .option('--all', 'mark every conversation')
    .action((wheres: string[], flags: { all?: boolean }) => markRead(run, wheres, flags));
  withExamples(command.command('unread'), unreadExample)
    .summary('mark messages as unread')
    .description('Mark a message and those after it as unread, or with --since, all messages from that time on.')
    .argument('<where...>', 'message handles or links; with --since, conversations or threads')
    .option('--since <time>', 'mark messages from this time on', once)
    .action((wheres: string[], flags: { since?: string }) =>
      apply(run, 'unread', (client) => client.markUnread(wheres, flags.since)),
    );
}

import { type Command, Option } from 'commander';
import { groupBy } from '../base/collections.ts';
import { usageError } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import { count, grouped } from '../base/text.ts';
import type { MarkedRead } from '../chat/inbox/mark-read.ts';
import type { MarkResult } from '../chat/marks/marks.ts';
import { conversationIdOf } from '../model/links.ts';
import { KEEPS, type Keep, type Labels, placeName } from '../model/records.ts';
import { fullTime } from '../output/render/dates.ts';
import { once, oneOf, typeOption, wordList } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { markError } from './shared/mark-error.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

const MOST_NAMED = 12;

interface ReadFlags {
  all?: boolean;
  type?: string[];
  keep?: Keep[];
}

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

async function report(run: Run, result: MarkResult, lines: string[], more: JsonObject = {}): Promise<void> {
  const { marked, failed } = result;
  const value = { marked, failed, complete: failed.length === 0 && !result.error, ...more };
  await run.output.result({ value, text: lines.filter(Boolean).join('\n') });
  const error = markError(result);
  if (error) throw error;
}

function clearedLine({ messages, mentions, kept }: MarkedRead): string {
  const ofMe = mentions > 0 ? count(mentions, 'mention') : 'no mention';
  const cleared = `That cleared ${count(messages.length, 'message')}, with ${ofMe} of you.`;
  return [
    messages.length > 0 ? cleared : '',
    kept > 0 ? `${grouped(kept)} ${kept === 1 ? 'stays' : 'stay'} unread.` : '',
    messages.length > 0 ? 'To undo it: chatmcp mark undo' : '',
  ]
    .filter(Boolean)
    .join(' ');
}

async function markRead(run: Run, wheres: string[], { all, type: types = [], keep = [] }: ReadFlags): Promise<void> {
  if (Boolean(all) === wheres.length > 0)
    throw usageError('What should be marked read?', 'Give either conversations or --all.');
  if (!all && types.length + keep.length > 0)
    throw usageError(
      '--type and --keep go with --all.',
      'Leave them out, or give --all in place of the conversations.',
    );
  const client = await run.openClient();
  const result = await (all ? client.markAllRead({ types, keep }) : client.markRead(wheres));
  const { messages, mentions, kept } = result;
  const lines = [summaryOf(result.marked, 'read', client.labels), clearedLine(result)];
  await report(run, result, lines, { cleared: messages.length, mentions, kept });
}

async function markUnread(run: Run, wheres: string[], since: string | undefined): Promise<void> {
  const client = await run.openClient();
  const result = await client.markUnread(wheres, since);
  await report(run, result, [summaryOf(result.marked, 'unread', client.labels)]);
}

async function undo(run: Run): Promise<void> {
  const client = await run.openClient();
  const result = await client.undoMarking();
  const { marking, messages } = result;
  const undid = `Undid \`${marking.command}\` of ${fullTime(new Date(marking.time))}: ${count(messages, 'message')} unread again.`;
  const lines = result.marked.length > 0 ? [undid, summaryOf(result.marked, 'unread', client.labels)] : [];
  await report(run, result, lines, { undid: { ...marking }, restored: messages });
}

function keepOption(): Option {
  const parse = (value: string, earlier: Keep[] = []): Keep[] => [
    ...new Set([...earlier, ...wordList(value).map((name) => oneOf(KEEPS, name))]),
  ];
  const description = 'with --all: leave these unread, and what follows them; several with commas';
  return new Option('--keep <what>', description).choices(KEEPS).argParser(parse);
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
  withExamples(command.command('read'), readExample, 'chatmcp mark read --all --keep mentions,dms')
    .summary('mark conversations or threads as read')
    .description(
      "Mark conversations or threads as read, up to their latest message. A conversation's unread threads are marked too, where they can be found.",
    )
    .argument('[where...]', 'the conversations or threads to mark; names must match exactly')
    .option('--all', 'mark every conversation')
    .addOption(typeOption())
    .addOption(keepOption())
    .action((wheres: string[], flags: ReadFlags) => markRead(run, wheres, flags));
  withExamples(command.command('unread'), unreadExample)
    .summary('mark messages as unread')
    .description('Mark a message and those after it as unread, or with --since, all messages from that time on.')
    .argument('<where...>', 'message handles or links; with --since, conversations or threads')
    .option('--since <time>', 'mark messages from this time on', once)
    .action((wheres: string[], flags: { since?: string }) => markUnread(run, wheres, flags.since));
  withExamples(command.command('undo'), 'chatmcp mark read --all && chatmcp mark undo')
    .summary('undo the last marking')
    .description(
      'Make unread again what the last `mark read`, `inbox --mark-read` or marking in `ui` cleared on this machine, and say which marking that was.',
    )
    .action(() => undo(run));
}

import { type Command, Option } from 'commander';
import { usageError } from '../base/errors.ts';
import { count, grouped, shellWord } from '../base/text.ts';
import type { Client } from '../chat/client.ts';
import { DryRunStop } from '../chat/guard.ts';
import type { Inbox } from '../chat/inbox/inbox.ts';
import { placeName } from '../model/records.ts';
import { unknownFields } from '../output/fields.ts';
import type { Printed } from '../output/print-list.ts';
import { MOST_LINES } from '../output/words.ts';
import { addListFlags, type ListFlags, once, repeated, typeOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { countingOf, listOptions, showList } from './shared/lists.ts';
import { markError } from './shared/mark-error.ts';
import type { ListView } from './shared/output.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

interface Flags extends ListFlags {
  conversation?: string[];
  type?: string[];
  since?: string;
  markRead?: boolean;
}

const NOTHING = 'Nothing is unread.';
/** The fields that show a message, or the way to it. */
const SHOWING_FIELDS = ['text', 'plaintextBody', 'messageId', 'url', 'handle'];

async function markShown(run: Run, client: Client, inbox: Inbox, { isCut }: Printed): Promise<void> {
  const say = (text: string): void => run.diagnostics.say(text);
  const shown = inbox.shown.records.filter(({ messageId }) => !isCut?.(messageId));
  if (shown.length < inbox.shown.records.length)
    say('What was cut stays unread. To see it whole, lower --limit or raise --max-chars.');
  const result = await client.markShown(inbox, shown).catch((error: unknown) => {
    if (!(error instanceof DryRunStop)) throw error;
  });
  if (!result) return say('Demo: this would mark what is shown as read. Nothing was sent.');
  const { messages, reopened, unsafe } = result;
  const left = inbox.summary.total - messages.length;
  const rest = `${inbox.summary.totalComplete ? '' : 'At least '}${grouped(left)} more ${left === 1 ? 'is' : 'are'} unread.`;
  say(`Marked ${count(messages.length, 'message')} read.${left > 0 ? ` ${rest}` : ''}`);
  if (reopened.length > 0) say(`Anything that arrived during marking stays unread in: ${reopened.join(', ')}`);
  for (const id of unsafe) {
    say(
      `Not marked, as it may have older unread messages that were not shown: ${placeName(id, client.labels)}. To mark it anyway: chatmcp mark read ${id}`,
    );
  }
  const error = markError(result);
  if (error) throw error;
}

async function showInbox(run: Run, flags: Flags): Promise<void> {
  const { output } = run;
  if (countingOf(flags) && flags.pageToken)
    throw usageError('A count of the inbox cannot start from a page token.', 'Leave out --page-token.');
  if (flags.markRead && run.flags.fields?.every((field) => !SHOWING_FIELDS.includes(field))) {
    throw usageError(
      'These fields would not show the messages, so nothing was marked.',
      `Add one of these to --fields: ${SHOWING_FIELDS.join(', ')}.`,
    );
  }
  const client = await run.openClient();
  const options = {
    ...listOptions(run, flags),
    wheres: flags.conversation ?? [],
    types: flags.type ?? [],
    since: flags.since,
    toMark: flags.markRead,
    threadStarts: output.showsThreadStarts,
  };
  const inbox = await client.inbox(options);
  const { shown, summary, pages, failure } = inbox;
  const { unsearched } = summary;
  const mistyped =
    flags.markRead && shown.records.length > 0 ? unknownFields(run.flags.fields ?? [], shown.records) : [];
  if (mistyped.length > 0)
    throw usageError(`Messages have no field ${mistyped.join(', ')}, so nothing was marked.`, 'Correct --fields.');

  if (options.counting) return showList(run, client, { key: 'messages', nothing: NOTHING }, pages, flags);
  const readIt = (conversationId: string): string =>
    `chatmcp read ${shellWord(client.labels.conversation(conversationId).displayName ?? conversationId)} --unread`;
  const view: ListView = {
    key: 'messages',
    labels: client.labels,
    transcript: 'inbox',
    inbox: summary,
    nothing: unsearched[0]
      ? `Nothing for you, but ${count(unsearched.length, 'conversation')} may have unread messages that search cannot see. To check: ${readIt(unsearched[0].conversationId)}`
      : `${summary.putOff ? 'Nothing else' : 'Nothing'} is unread.`,
    // Someone can leave a pager without having seen it all.
    neverPage: flags.markRead,
  };
  const printed = await output.writeList(view, pages);
  if (summary.putOff && output.format() !== 'json')
    run.diagnostics.say(`${count(summary.putOff, 'unread message')} put off. To list them: chatmcp later`);
  // The formats for people, and JSON, list these in the output itself.
  if (!output.isLaidOut && output.format() !== 'json' && unsearched[0]) {
    const lines = unsearched.slice(0, MOST_LINES).map((one) => `  ${one.label} (${grouped(one.count)})`);
    const check = `To check: ${readIt(unsearched[0].conversationId)}`;
    run.diagnostics.say(['Maybe unread, but search cannot see them:', ...lines, check].join('\n'));
  }
  if (flags.markRead && inbox.summary.total > 0 && printed.failure === failure)
    await markShown(run, client, inbox, printed);
  // After marking, the next page comes from running it again, so no token is offered.
  output.reportList(view, flags.markRead ? { ...printed, next: undefined } : printed, flags);
}

export function addInbox(program: Command, run: Run): void {
  const command = program
    .command('inbox')
    .summary('show unread messages')
    .description(
      'Show unread messages: mentions first, then direct messages and group chats, then spaces. It reads the conversations that were active lately, to find what search cannot see.',
    )
    .option('--in, --conversation <where>', 'only this conversation or thread; repeatable', repeated)
    .addOption(typeOption())
    .option('--since <time>', 'how far back to look for what search cannot see (default: 7d)', once)
    .addOption(
      new Option('--mark-read', 'mark the messages shown as read; run it again for the next page').conflicts('jq'),
    )
    .action((flags: Flags) => showInbox(run, flags));
  withExamples(
    addListFlags(refuseStraySafetyFlags(command)),
    'chatmcp inbox',
    'chatmcp inbox --count --type dm',
    'chatmcp inbox --in Incidents --mark-read',
    "chatmcp inbox | jq '.conversations'",
  );
}

import type { Command } from 'commander';
import { usageProblem } from '../base/problem.ts';
import { count } from '../base/text.ts';
import type { Chat } from '../chat/chat.ts';
import { clearInbox } from '../chat/clear-inbox.ts';
import { type Inbox, loadInbox } from '../chat/inbox.ts';
import { markProblem } from '../chat/marks.ts';
import { unknownFields } from '../output/fields.ts';
import { isForPeople } from '../output/printer.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, type ListFlags, listOptions } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { judgeList, type ListView, writeList } from './shared/show.ts';

interface Flags extends ListFlags {
  markRead?: boolean;
}

async function markShown(run: Run, chat: Chat, { entries, shownWhole }: Inbox): Promise<void> {
  if (run.flags.demo) {
    return chat.notify(`Demo: this would mark ${count(shownWhole.length, 'conversation')} read. Nothing was sent.`);
  }
  const cleared = await clearInbox(chat, shownWhole);
  const marked = shownWhole.filter(([first]) =>
    cleared.marked.some((id) => first?.messageId.startsWith(`${id}/messages/`)),
  );
  const left = entries.length - shownWhole.length;
  chat.notify(
    `Marked ${count(marked.length, 'conversation')} read.${left > 0 ? ` Left ${left} unread, as not shown whole.` : ''}`,
  );
  if (cleared.reopened.length > 0)
    chat.notify(`What arrived meanwhile stays unread in: ${cleared.reopened.join(', ')}`);
  const problem = markProblem(cleared);
  if (problem) throw problem;
}

async function inbox(run: Run, flags: Flags): Promise<void> {
  const chat = await connect(run);
  const loaded = await loadInbox(chat, listOptions(flags), Boolean(flags.markRead));
  const { records } = loaded.shown;
  const mistyped = flags.markRead && records.length > 0 ? unknownFields(run.flags.fields ?? [], records) : [];
  if (mistyped.length > 0)
    throw usageProblem(`Messages have no ${mistyped.join(', ')}, so nothing was marked.`, 'Correct --fields.');
  if (isForPeople(run.format()))
    await chat.directory.findParticipants(loaded.entries.map((entry) => entry.conversationId));

  function* pages(): Generator<Inbox['shown']> {
    yield loaded.shown;
    if (loaded.failure) throw loaded.failure;
  }
  // Someone can leave a pager without having seen it all.
  const view: ListView = { key: 'messages', transcript: 'inbox', inbox: loaded.entries, neverPage: flags.markRead };
  const printed = await writeList(run, chat, view, pages());
  if (flags.markRead && loaded.entries.length > 0 && printed.failure === loaded.failure)
    await markShown(run, chat, loaded);
  judgeList(run, view, printed, flags);
}

export function addInbox(program: Command, run: Run): void {
  const command = program
    .command('inbox')
    .description('show what is unread: mentions, then direct messages, then spaces')
    .option('--mark-read', 'then mark read each conversation that was shown whole')
    .action((flags: Flags) => inbox(run, flags));
  withExamples(
    addListFlags(command),
    'chatmcp inbox',
    'chatmcp inbox --all --mark-read',
    "chatmcp inbox | jq '.conversations'",
  );
}

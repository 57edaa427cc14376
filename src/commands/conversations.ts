import type { Command } from 'commander';
import { chatUrl } from '../base/links.ts';
import { usageProblem } from '../base/problem.ts';
import type { Conversation } from '../base/records.ts';
import type { Page } from '../base/tools.ts';
import { conversationListing } from '../chat/conversations.ts';
import { resolveParticipant } from '../chat/names/people.ts';
import { paginate } from '../chat/paging/paginate.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, type ListFlags, listOptions, once, repeated, typeOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showList } from './shared/show.ts';

interface Flags extends ListFlags {
  query?: string;
  participant?: string[];
  type?: string[];
}

async function conversations(run: Run, words: string[], flags: Flags): Promise<void> {
  if (words.length > 0 && flags.query)
    throw usageProblem('The query was given twice.', 'Give it as an argument or with --query.');
  const chat = await connect(run);
  const participants = [...new Set(flags.participant?.flatMap((person) => resolveParticipant(chat, person) ?? []))];
  const filter = { query: flags.query ?? words.join(' '), participants, types: flags.type };
  const listing = chat.directory.noting(
    conversationListing(chat, filter, { pageSize: flags.pageSize }),
    !filter.query && participants.length === 0,
  );

  async function* linked(): AsyncGenerator<Page<Conversation>> {
    for await (const page of paginate(chat, listing, listOptions(flags))) {
      yield {
        ...page,
        records: page.records.map((one) => ({ ...one, url: chatUrl(one.conversationId, one.conversationType) })),
      };
    }
  }
  await showList(run, chat, { key: 'conversations' }, linked(), flags);
}

export function addConversations(program: Command, run: Run): void {
  const command = program
    .command('conversations')
    .description('list or find spaces, group chats and direct messages')
    .argument('[query...]', 'part of a name', repeated)
    .option('--query <text>', 'part of a name', once)
    .option('--participant <person>', 'one finds your direct message, several a group chat; repeatable', repeated)
    .addOption(typeOption())
    .action((words: string[], flags: Flags) => conversations(run, words, flags));
  withExamples(
    addListFlags(command),
    'chatmcp conversations',
    'chatmcp conversations release --type space',
    'chatmcp conversations --participant ana@example.com',
  );
}

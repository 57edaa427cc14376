import type { Command } from 'commander';
import { usageError } from '../base/errors.ts';
import { addListFlags, type ListFlags, MESSAGE_GROUPINGS, once, repeated, typeOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';

interface Flags extends ListFlags {
  query?: string;
  participant?: string[];
  type?: string[];
}

async function conversations(run: Run, words: string[], flags: Flags): Promise<void> {
  if (words.length > 0 && flags.query)
    throw usageError('The query was given twice.', 'Give it as an argument or with --query.');
  const client = await run.openClient();
  const filter = {
    query: flags.query ?? words.join(' '),
    participants: flags.participant,
    types: flags.type,
    byPeople: !flags.query,
  };
  const pages = client.conversations(filter, listOptions(run, flags));
  await showList(run, client, { key: 'conversations' }, pages, flags);
}

export function addConversations(program: Command, run: Run): void {
  const command = program
    .command('conversations')
    .summary('list or find spaces, group chats and direct messages')
    .description(
      'List or find spaces, group chats and direct messages, most recently active first. A chat with no name is named after its people, which takes one request and is cached. A search for words looks up at most 100 such chats in a run, and says if more are left.',
    )
    .argument('[words...]', "part of a conversation's name, or the name of someone in it", repeated)
    .option('--query <text>', 'match only the names of conversations, not of the people in them', once)
    .option(
      '--participant <person>',
      'find your direct message with this person; repeat it to find group chats with all of them',
      repeated,
    )
    .addOption(typeOption())
    .action((words: string[], flags: Flags) => conversations(run, words, flags));
  withExamples(
    addListFlags(command, MESSAGE_GROUPINGS.slice(1)),
    'chatmcp conversations',
    'chatmcp conversations ana',
    'chatmcp conversations release --type space',
    'chatmcp conversations --participant ana@example.com',
  );
}

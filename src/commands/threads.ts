import type { Command } from 'commander';
import { seeMore } from '../output/words.ts';
import { addListFlags, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';
import { addSearchFlags, filtersOf, type SearchFlags } from './shared/search-flags.ts';

interface Flags extends SearchFlags, ListFlags {
  thorough?: boolean;
  unanswered?: boolean;
  full?: boolean;
}

async function showThreads(run: Run, words: string[], flags: Flags): Promise<void> {
  const client = await run.openClient();
  const filters = filtersOf(words, flags);
  const { thorough, unanswered, full } = flags;
  const pages = client.threads(filters, { ...listOptions(run, flags), thorough, unanswered, full });
  const query = client.termOf(filters);
  await showList(run, client, { key: 'threads', full, query, seeMore: seeMore(query, flags.since) }, pages, flags);
}

export function addThreads(program: Command, run: Run): void {
  const command = addSearchFlags(program.command('threads'))
    .summary('list discussions, with who answered and how soon')
    .description(
      'List the threads in which a message matches, the most recently active first. In a direct message or group chat, messages under an hour apart count as one thread.',
    )
    .option('--unanswered', 'only threads that no other person has answered')
    .option('--full', 'show every message of each thread')
    .option('--thorough', 'read each conversation instead of searching for words; slower, and needs --since or --in')
    .action((words: string[], flags: Flags) => showThreads(run, words, flags));
  withExamples(
    addListFlags(command),
    'chatmcp threads --since today --all',
    'chatmcp threads rollback --full --format compact',
    'chatmcp threads --in Incidents --since 30d --unanswered',
    "chatmcp threads --in Incidents --all --jq '[.threads[].minutesToReply | values] | add / length'",
  );
}

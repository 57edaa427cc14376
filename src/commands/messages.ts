import type { Command } from 'commander';
import { withContext } from '../chat/context.ts';
import { paginate } from '../chat/paging/paginate.ts';
import { prepareSearch } from '../chat/query.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, type ListFlags, listOptions, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { addSearchFlags, filtersOf, type SearchFlags } from './shared/search-flags.ts';
import { showList } from './shared/show.ts';

interface Flags extends SearchFlags, ListFlags {
  context?: number;
}

async function messages(run: Run, words: string[], flags: Flags): Promise<void> {
  const chat = await connect(run);
  const filters = filtersOf(words, flags);
  const hits = paginate(chat, await prepareSearch(chat, filters), listOptions(flags));
  const pages = flags.context === undefined ? hits : withContext(chat, hits, flags.context);
  const transcript = flags.context === undefined ? undefined : 'context';
  await showList(
    run,
    chat,
    { key: 'messages', keywords: filters.keywords, transcript },
    chat.directory.named(pages),
    flags,
  );
}

export function addMessages(program: Command, run: Run): void {
  const command = addSearchFlags(program.command('messages'))
    .alias('search')
    .description('search messages')
    .option('-C, --context <n>', 'show this many messages on either side of each hit', wholeNumber(0, 100))
    .action((words: string[], flags: Flags) => messages(run, words, flags));
  withExamples(
    addListFlags(command),
    'chatmcp messages --keyword deploy --unread',
    'chatmcp messages rollback --in "Release Train" --since 7d -C 2',
    'chatmcp messages --from ana@example.com --has-attachment --format markdown',
    "chatmcp messages --mentions-me --all | jq -r '.messages[].url'",
  );
}

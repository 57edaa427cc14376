import type { Command } from 'commander';
import { ORDERS, type SearchOptions } from '../chat/context.ts';
import { termOf } from '../model/query/filters.ts';
import { uses } from '../model/query/term.ts';
import { seeMore } from '../output/words.ts';
import { addListFlags, choiceOption, type ListFlags, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';
import { addSearchFlags, filtersOf, type SearchFlags } from './shared/search-flags.ts';

interface Flags extends SearchFlags, ListFlags {
  context?: number;
  thorough?: boolean;
  sort?: SearchOptions['sort'];
}

async function messages(run: Run, words: string[], flags: Flags): Promise<void> {
  const filters = filtersOf(words, flags);
  const query = termOf(filters, run.config.searches);
  // With a start, it may read the whole period to find a few matches.
  const client = await run.openClient({ isBulk: Boolean(flags.since) || uses(query, 'after') });
  const pages = client.search(filters, {
    ...listOptions(run, flags),
    context: flags.context,
    thorough: flags.thorough,
    sort: flags.sort,
    threadStarts: flags.context !== undefined && run.output.showsThreadStarts,
  });
  const transcript = flags.context === undefined ? undefined : 'context';
  await showList(
    run,
    client,
    { key: 'messages', query, transcript, seeMore: seeMore(query, flags.since) },
    pages,
    flags,
  );
}

export function addMessages(program: Command, run: Run): void {
  const command = addSearchFlags(program.command('messages'))
    .alias('search')
    .summary('search messages')
    .description(
      "Search messages. Google's search may leave out messages from apps and in muted spaces; --thorough finds those too, and so does --in with --since, by reading the conversations.",
    )
    .option('-C, --context <n>', 'show this many messages before and after each match', wholeNumber(0, 100))
    .option('--thorough', 'read each conversation instead of using search; slower, and needs --since or --in')
    .addOption(choiceOption('--sort <order>', 'order of the results; relevance needs --archive', ORDERS))
    .action((words: string[], flags: Flags) => messages(run, words, flags));
  withExamples(
    addListFlags(command),
    'chatmcp messages --keyword deploy --unread',
    'chatmcp messages rollback --in "Release Train" --since 7d -C 2',
    `chatmcp messages '"connection pool" OR rollback -canary after:2026-03'`,
    'chatmcp messages firing --in Alerts --in Incidents --since 2d',
    'chatmcp messages --from apps --since 2d',
    'chatmcp messages --from ana@example.com --has-attachment --format markdown',
    "chatmcp messages --mentions-me --all | jq -r '.messages[].url'",
  );
}

import type { Command } from 'commander';
import { addListFlags, type ListFlags, once, repeated, typeOption } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';

interface Flags extends ListFlags {
  since?: string;
  conversation?: string[];
  type?: string[];
}

async function showWaiting(run: Run, flags: Flags): Promise<void> {
  const client = await run.openClient();
  const { since, conversation: wheres, type: types } = flags;
  const pages = client.waiting({ ...listOptions(run, flags), since, wheres, types });
  const nothing = 'Nothing is waiting on you.';
  await showList(run, client, { key: 'messages', transcript: 'waiting', nothing }, pages, flags);
}

export function addWaiting(program: Command, run: Run): void {
  const command = program
    .command('waiting')
    .summary('show messages that you have not answered')
    .description(
      'Show the mentions, direct messages, group chats and replies in your threads that you have not answered, whether or not you have read them. `done` and `later` take them off the list.',
    )
    .option('--in, --conversation <where>', 'only this conversation or thread; repeatable', repeated)
    .addOption(typeOption())
    .option('--since <time>', 'how far back to look (default: 7d)', once)
    .action((flags: Flags) => showWaiting(run, flags));
  withExamples(
    addListFlags(command),
    'chatmcp waiting',
    'chatmcp waiting --since 2d --count',
    'chatmcp waiting --in Incidents',
    `chatmcp waiting --jq '.messages[] | select(.reason == "mention") | .url'`,
  );
}

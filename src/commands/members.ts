import type { Command } from 'commander';
import { addListFlags, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions, showList } from './shared/lists.ts';
import type { Run } from './shared/run.ts';

async function members(run: Run, where: string, flags: ListFlags): Promise<void> {
  const client = await run.openClient();
  await showList(run, client, { key: 'memberships' }, client.members(where, listOptions(run, flags)), flags);
}

export function addMembers(program: Command, run: Run): void {
  const command = program
    .command('members')
    .summary('list the members of a conversation')
    .description(
      "List the members of a conversation, and its Google Groups where the service gives them. Exits 4 if the space's owners hide its members.",
    )
    .argument('<where...>', 'the conversation')
    .action((words: string[], flags: ListFlags) => members(run, words.join(' '), flags));
  withExamples(
    addListFlags(command, []),
    'chatmcp members "Release Train"',
    'chatmcp members incidents --all --format csv',
  );
}

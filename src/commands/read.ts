import type { Command } from 'commander';
import { addListFlags, addTimeFlags, type ListFlags } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import { listOptions } from './shared/list-options.ts';
import type { Run } from './shared/run.ts';

interface Flags extends ListFlags {
  since?: string;
  until?: string;
}

async function readPlace(run: Run, where: string, flags: Flags): Promise<void> {
  const client = await run.openClient();
  const pages = client.read(where, { ...flags, ...listOptions(run, flags) });
  await run.output.list({ key: 'messages', labels: client.labels, transcript: 'history' }, pages, flags);
}

export function addRead(program: Command, run: Run): void {
  const command = program
    .command('read')
    .description('show the latest messages of a conversation or thread, oldest first')
    .argument('<where...>', 'a name, e-mail address, ID or link')
    .action((words: string[], flags: Flags) => readPlace(run, words.join(' '), flags));
  withExamples(
    addListFlags(addTimeFlags(command)),
    'chatmcp read "Release Train"',
    'chatmcp read ana@example.com --since 7d --all',
    'chatmcp read incidents --limit 50 --format markdown',
  );
}

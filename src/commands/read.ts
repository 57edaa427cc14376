import type { Command } from 'commander';
import { parseRange } from '../base/time-input.ts';
import { resolvePlace } from '../chat/names/places.ts';
import { read } from '../chat/read.ts';
import { connect } from './shared/connect.ts';
import { addListFlags, addTimeFlags, type ListFlags, listOptions } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showList } from './shared/show.ts';

interface Flags extends ListFlags {
  since?: string;
  until?: string;
}

async function readPlace(run: Run, where: string, flags: Flags): Promise<void> {
  const range = await parseRange(flags, run.system.clock.now());
  const chat = await connect(run);
  const place = await resolvePlace(chat, where, 'read');
  const pages = chat.directory.named(read(chat, place, range, listOptions(flags)));
  await showList(run, chat, { key: 'messages', transcript: 'history' }, pages, flags);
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

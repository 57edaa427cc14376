import type { Command } from 'commander';
import { once, repeated, wholeNumber } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addExport(program: Command, run: Run): void {
  const command = program
    .command('export')
    .description('copy conversations into a folder; run it again to resume or update')
    .argument('<folder>', 'a new or empty folder, or an earlier export')
    .option('--in, --conversation <where>', 'only this conversation; repeatable', repeated)
    .option('--since <time>', 'only messages from this time on', once)
    .option('--all', 'every message, which is the default')
    .option('--page-size <n>', 'records to ask for in each request', wholeNumber(1))
    .option('--refresh', 'read everything again, to pick up edits and deletions')
    .action(async (folder: string, flags) => (await import('./export-run.ts')).exportTo(run, folder, flags));
  withExamples(
    command,
    'chatmcp export chat-backup',
    'chatmcp messages deploy --archive chat-backup',
    'chatmcp export release-notes --in "Release Train" --since 30d --format markdown',
  );
}

import type { Command } from 'commander';
import { duration } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addUi(program: Command, run: Run): void {
  withExamples(program.command('ui'), 'chatmcp --demo ui', 'chatmcp ui', 'chatmcp ui Incidents --interval 5s')
    .description('read, search and answer on a full screen')
    .argument('[where...]', 'a conversation, thread or message to open, in place of the inbox')
    .option(
      '--interval <duration>',
      'poll the open conversation at this fixed pace, whatever it costs',
      duration('--interval'),
    )
    .action(async (words: string[], flags: { interval?: number }) =>
      (await import('./ui-run.ts')).showUi(run, words.join(' '), flags.interval),
    );
}

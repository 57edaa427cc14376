import type { Command } from 'commander';
import { duration } from './shared/flags.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { refuseStraySafetyFlags } from './shared/safety-flags.ts';

export function addUi(program: Command, run: Run): void {
  const command = refuseStraySafetyFlags(program.command('ui'));
  withExamples(command, 'chatmcp --demo ui', 'chatmcp ui', 'chatmcp ui Incidents --interval 5s')
    .summary('open the full-screen client')
    .description('Read, search and reply in a full-screen client. Press ? in it to list the keys.')
    .argument('[where...]', 'the conversation, thread or message to open (default: the inbox)')
    .option(
      '--interval <duration>',
      'always poll this often, such as 5s; can use much more quota',
      duration('--interval'),
    )
    .action(async (words: string[], flags: { interval?: number }) =>
      (await import('./ui-run.ts')).showUi(run, words.join(' '), flags.interval),
    );
}

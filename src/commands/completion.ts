import { Argument, type Command } from 'commander';
import { SCRIPTS, type Shell } from './completion/scripts.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

export function addCompletion(program: Command, run: Run): void {
  const shell = (): Argument => new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS));
  withExamples(
    program.command('completion'),
    'eval "$(chatmcp completion bash)"',
    'chatmcp completion zsh > _chatmcp',
    'chatmcp completion fish > chatmcp.fish',
  )
    .summary('print a shell completion script')
    .description(
      'Print a script that sets up tab completion in your shell. Load it from ~/.bashrc, from ~/.zshrc after compinit, or from config.fish. Tab then completes commands, flags, aliases, saved searches, and the names, addresses and handles that chatmcp has seen. It never uses the network.',
    )
    .addArgument(shell())
    .action((name: Shell) => run.output.text(SCRIPTS[name]));

  program
    .command('__complete', { hidden: true })
    .addArgument(shell())
    .argument('<line>')
    .argument('[replaced]')
    .action(async (name: Shell, line: string, replaced?: string) => {
      const { answerCompletion } = await import('./completion/answer.ts');
      await run.output.text(answerCompletion(program, run, name, line, replaced));
    });
}

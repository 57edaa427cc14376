import type { Command } from 'commander';

/** Puts examples at the top of a command's help. A test runs every one. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  $ ${example}`).join('\n');
  return command.addHelpText('before', `Examples:\n${lines}\n`);
}

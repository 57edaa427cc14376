import { type Command, Help, type HelpConfiguration } from 'commander';

/** Puts examples at the top of a command's help. A test runs every one. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  $ ${example}`).join('\n');
  return command.addHelpText('before', `Examples:\n${lines}\n`);
}

export const HELP_LAYOUT: HelpConfiguration = {
  showGlobalOptions: true,
  subcommandTerm: (command) => command.name(),
  /** Commands come before flags, since they are what a newcomer is looking for. */
  formatHelp(command, helper) {
    const sections = Help.prototype.formatHelp.call(helper, command, helper).trimEnd().split('\n\n');
    const isFlags = (section: string): boolean => /^(Global )?Options:/.test(section);
    return `${[...sections.filter((section) => !isFlags(section)), ...sections.filter(isFlags)].join('\n\n')}\n`;
  },
};

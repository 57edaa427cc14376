import { type Command, Help, type HelpConfiguration } from 'commander';

/** Puts examples at the top of a command's help. A test runs every one. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  $ ${example}`).join('\n');
  return command.addHelpText('before', `Examples:\n${lines}\n`);
}

function rootOf(command: Command | null): Command | null {
  return command?.parent ? rootOf(command.parent) : command;
}

export const HELP_LAYOUT: HelpConfiguration = {
  showGlobalOptions: true,
  /** A command that has been handed the program's flags still lists them apart from its own. */
  visibleOptions: (command) =>
    new Help().visibleOptions(command).filter((option) => !rootOf(command.parent)?.options.includes(option)),
  visibleGlobalOptions: (command) =>
    rootOf(command.parent)?.options.filter((option) => option.long !== '--version') ?? [],
  subcommandTerm: (command) => command.name(),
  /** Commands come before flags, since they are what a newcomer is looking for. */
  formatHelp(command, helper) {
    const sections = Help.prototype.formatHelp.call(helper, command, helper).trimEnd().split('\n\n');
    const isFlags = (section: string): boolean => /^(Global )?Options:/.test(section);
    return `${[...sections.filter((section) => !isFlags(section)), ...sections.filter(isFlags)].join('\n\n')}\n`;
  },
};

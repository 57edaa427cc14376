import { type Command, Help, type HelpConfiguration } from 'commander';

/** Puts examples at the top of a command's help. A test runs every one. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  $ ${example}`).join('\n');
  return command.addHelpText('before', `Examples:\n${lines}\n`);
}

function rootOf(command: Command | null): Command | null {
  return command?.parent ? rootOf(command.parent) : command;
}

const PLACEHOLDERS: Record<string, string> = {
  query:
    'Words that must all appear. Also "a phrase", OR, NOT, (brackets), from:<person>, with:<person>, in:<where>, after:<time>, before:<time>, file:NAME, search:SAVED, has:link|attachment and is:unread|mention|reply|dm|group|space. With --archive, also is:edited|removed.',
  where:
    "A space's name; a person's name or e-mail address, for your direct message with them; addresses joined by commas, for a group chat; a message handle, such as %771g5k, from a table; a Chat link; an ID (spaces/…); or an alias from the config file.",
  person: 'An e-mail address, an ID (users/…), "me", or a name that has appeared in earlier results.',
  time: 'A time ago (90m, 2h, 7d, 2w, 6mo), a date (2026-03-01, "2026-03-01 14:00", 2026-03), or words (today, yesterday, monday, "last week"). Local time, unless it has an offset.',
};

/** Explains the placeholders that a command's arguments and flags use. */
function valuesSection({ registeredArguments, options }: Command, helper: Help): string[] {
  const terms = [...registeredArguments.map((one) => `<${one.name()}>`), ...options.map(({ flags }) => flags)].join();
  const items = Object.entries(PLACEHOLDERS)
    .filter(([name]) => terms.includes(`<${name}>`))
    .map(([name, meaning]) => helper.formatItem(`<${name}>`, '<person>'.length, meaning, helper));
  return items.length > 0 ? [['Values:', ...items].join('\n')] : [];
}

export const HELP_LAYOUT: HelpConfiguration = {
  showGlobalOptions: true,
  /** The global flags are added to each command for parsing, but are listed apart from its own. */
  visibleOptions: (command) =>
    new Help().visibleOptions(command).filter((option) => !rootOf(command.parent)?.options.includes(option)),
  visibleGlobalOptions: (command) =>
    rootOf(command.parent)?.options.filter((option) => option.long !== '--version') ?? [],
  subcommandTerm: (command) => command.name(),
  /** Commands come before flags, since they are what a newcomer is looking for. */
  formatHelp(command, helper) {
    const sections = Help.prototype.formatHelp.call(helper, command, helper).trimEnd().split('\n\n');
    const titled = (title: string): string[] => sections.filter((section) => section.startsWith(title));
    const [own, global] = [titled('Options:'), titled('Global Options:')];
    const opening = sections.filter((section) => !own.includes(section) && !global.includes(section));
    return `${[...opening, ...own, ...valuesSection(command, helper), ...global].join('\n\n')}\n`;
  },
};

import { join } from 'node:path';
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
  '<query>':
    'Words that must all appear. Also "a phrase", OR, NOT, (brackets), from:<person>, with:<person>, in:<where>, after:<time>, before:<time>, file:NAME, search:SAVED, has:link|attachment and is:unread|mention|reply|dm|group|space. With --archive, also is:edited|removed.',
  '<where>':
    "A space's name; a person's name or e-mail address, for your direct message with them; addresses joined by commas, for a group chat; a message handle, such as %771g5k, from a table; a Chat link; an ID (spaces/…); or an alias from the config file.",
  '<person>': 'An e-mail address, an ID (users/…), "me", or a name that has appeared in earlier results.',
  '<time>':
    'A time ago (90m, 2h, 7d, 2w, 6mo), a date (2026-03-01, "2026-03-01 14:00", 2026-03), or words (today, yesterday, monday, "last week"). Local time, unless it has an offset.',
};

const LIST = ['--format', '--fields', '--jq'];
const BACKUP_LIST = [...LIST, '--archive'];

/** Each command's page in docs/, and the global flags that matter most to it. */
const TOPICS: Record<string, [page: string, ...flags: string[]]> = {
  messages: ['search', ...BACKUP_LIST],
  threads: ['search', ...BACKUP_LIST],
  read: ['search', ...BACKUP_LIST],
  conversations: ['commands', ...BACKUP_LIST],
  members: ['commands', ...LIST],
  notifications: ['commands', '--dry-run'],
  call: ['commands', '--dry-run'],
  inbox: ['inbox', ...LIST],
  waiting: ['inbox', ...BACKUP_LIST],
  done: ['inbox'],
  later: ['inbox', ...LIST],
  mark: ['inbox', '--dry-run'],
  send: ['send', '--dry-run'],
  reply: ['send', '--dry-run'],
  ask: ['send', '--dry-run'],
  watch: ['watch', ...LIST],
  ui: ['ui', '--demo', '--archive'],
  export: ['export', '--format', '--max-requests'],
  mcp: ['scripting', '--demo', '--archive', '--max-chars'],
  skill: ['scripting'],
  auth: ['setup', '--account'],
  doctor: ['setup', '--json'],
  config: ['config'],
  quota: ['quota', '--format'],
};

const EXIT_CODES: Record<string, string> = {
  0: 'done, also if nothing matched',
  1: 'any other failure',
  2: 'bad usage or input, or a name that fits several things',
  3: 'not found, or a wait ran out',
  4: 'a problem with the sign-in or set-up; run `chatmcp doctor`',
  5: 'Google needs an approval, or a policy forbids it',
  6: 'the network, the quota or the service; safe to run again',
  7: 'a message may or may not have been sent',
  8: 'the answer to `ask` was not its first choice',
  130: 'interrupted',
};

const VARIABLES: Record<string, string> = {
  CHATMCP_FORMAT: 'the default for --format',
  CHATMCP_ACCOUNT: 'the default for --account',
  CHATMCP_ENDPOINT: 'the default for --endpoint',
  CHATMCP_READ_ONLY: 'set to 1 for --read-only',
  CHATMCP_TOKEN: 'an access token to use instead of a stored account',
  CHATMCP_CONFIG: 'a second config file',
  PAGER: 'pages a long list; empty for none (default: less, and none on Windows)',
  'VISUAL, EDITOR': 'the editor for a message',
  BROWSER: 'the program that opens links',
  'NO_COLOR, FORCE_COLOR': 'turn colours off, or keep them in a pipe',
  'HTTPS_PROXY, NO_PROXY': 'a proxy, and the hosts that do not need it',
};

function section(title: string, meanings: [term: string, meaning: string][], helper: Help): string[] {
  const width = Math.max(...meanings.map(([term]) => term.length));
  const items = meanings.map(([term, meaning]) => helper.formatItem(term, width, meaning, helper));
  return items.length > 0 ? [[title, ...items].join('\n')] : [];
}

/** Explains the placeholders that a command's arguments and flags use. */
function valuesSection({ registeredArguments, options }: Command, helper: Help): string[] {
  const terms = [...registeredArguments.map((one) => `<${one.name()}>`), ...options.map(({ flags }) => flags)].join();
  const used = Object.entries(PLACEHOLDERS).filter(([term]) => terms.includes(term));
  return section('Values:', used, helper);
}

/** A subcommand, such as `mark read`, has the topic of its command. */
function topicOf(command: Command): { page: string; flags: string[] } {
  if (command.parent?.parent) return topicOf(command.parent);
  const [page, ...flags] = TOPICS[command.name()] ?? ['commands'];
  return { page, flags };
}

function closingSections(command: Command, helper: Help, packageFolder: string): string[] {
  const learnMore = (hint: string, manual: string): string =>
    `Learn more:\n  ${hint}\n  The manual: ${join(packageFolder, manual)}`;
  if (command.parent) {
    const hint = 'Run `chatmcp --help` for all global options, exit codes and variables.';
    return [learnMore(hint, `docs/${topicOf(command).page}.md`)];
  }
  return [
    ...section('Exit codes:', Object.entries(EXIT_CODES), helper),
    ...section('Environment variables:', Object.entries(VARIABLES), helper),
    learnMore('Run `chatmcp COMMAND --help` for its examples and options.', 'README.md'),
  ];
}

export function helpLayout(packageFolder: string): HelpConfiguration {
  return {
    showGlobalOptions: true,
    /** The global flags are added to each command for parsing, but are listed apart from its own. */
    visibleOptions: (command) =>
      new Help().visibleOptions(command).filter((option) => !rootOf(command.parent)?.options.includes(option)),
    visibleGlobalOptions: (command) =>
      rootOf(command.parent)?.options.filter(({ long }) => topicOf(command).flags.includes(long ?? '')) ?? [],
    subcommandTerm: (command) => command.name(),
    /** Commands come before flags, since they are what a newcomer is looking for. */
    formatHelp(command, helper) {
      const sections = Help.prototype.formatHelp.call(helper, command, helper).trimEnd().split('\n\n');
      const titled = (title: string): string[] => sections.filter((one) => one.startsWith(title));
      const flags = [...titled('Options:'), ...titled('Global Options:')];
      const opening = sections.filter((one) => !flags.includes(one));
      const closing = closingSections(command, helper, packageFolder);
      return `${[...opening, ...flags, ...valuesSection(command, helper), ...closing].join('\n\n')}\n`;
    },
  };
}

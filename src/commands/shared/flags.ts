import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Grouping } from '../../model/counts.ts';
import { CONVERSATION_TYPES } from '../../model/records.ts';
import { parseDuration } from '../../model/time-input.ts';
import { DEFAULT_LIMIT } from '../../model/tools.ts';
import { FORMATS, type Format } from '../../output/printer.ts';

export interface GlobalFlags {
  format?: Format;
  json?: boolean;
  fields?: string[];
  jq?: string;
  maxChars?: number;
  account?: string;
  endpoint?: string;
  quotaProject?: string;
  demo?: boolean;
  archive?: string;
  dryRun?: boolean;
  readOnly?: boolean;
  timeout?: number;
  maxRequests?: number;
  maxRate?: number;
  concurrency?: number;
  verbose?: boolean;
  color: boolean;
}

export interface ListFlags {
  limit?: number;
  all?: boolean;
  pageSize?: number;
  pageToken?: string;
  failEmpty?: boolean;
  count?: boolean;
  countBy?: Grouping;
}

// Value parsers

/** An empty value is usually a variable that was never set, and dropping the filter would widen the results. */
export function text(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError('It is empty.');
  return value.trim();
}

/** Commander would keep the last value and drop the others without a word. */
export function once(value: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('This flag takes one value, and was given twice.');
  return text(value);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, text(value)];
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    const number = /^\d+$/.test(value.trim()) ? Number(value) : Number.NaN;
    if (number >= least && number <= most) return number;
    const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function duration(flag: string): (value: string) => number {
  return (value) => parseDuration(value, flag);
}

export function oneOf<T extends string>(choices: readonly T[], value: string): T {
  const choice = choices.find((one) => one === value.trim().toLowerCase().replaceAll('_', '-'));
  if (!choice) throw new InvalidArgumentError(`Allowed choices are ${choices.join(', ')}.`);
  return choice;
}

export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices).argParser((value) => oneOf(choices, value));
}

/** Words with commas between. PowerShell puts a space for each comma that is not in quotes. */
export function wordList(value: string): string[] {
  const words = value.match(/[^,\s]+/g);
  if (!words) throw new InvalidArgumentError('It is empty.');
  return words;
}

function fieldList(value: string, earlier: string[] = []): string[] {
  const fields = wordList(value).map((field) => field.replace(/^\./, ''));
  if (fields.some((field) => !/^[\w$-]+(\.[\w$-]+)*$/.test(field))) {
    throw new InvalidArgumentError('Give comma-separated field names, such as createTime,sender.email.');
  }
  return [...earlier, ...fields];
}

function projectId(value: string): string {
  if (!/^[\w.:-]+$/.test(value.trim())) throw new InvalidArgumentError('Give a Cloud project ID or number.');
  return value.trim();
}

/** Gives `change` each argument that could be a flag: those before `--` that are no other flag's value. */
export function beforeParsingFlags(command: Command, change: (arg: string) => string): void {
  const parse = command.parseOptions.bind(command);
  const takesValue = (arg: string | undefined): boolean =>
    arg !== undefined &&
    command.options.some(({ required, long, short }) => required && (long === arg || short === arg));
  command.parseOptions = (args) => {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    return parse(args.map((arg, index) => (index < end && !takesValue(args[index - 1]) ? change(arg) : arg)));
  };
}

// Flags that several commands share

export function typeOption(): Option {
  const names = Object.keys(CONVERSATION_TYPES) as (keyof typeof CONVERSATION_TYPES)[];
  const parse = (value: string, earlier: string[] = []): string[] => [
    ...new Set([...earlier, ...wordList(value).map((name) => CONVERSATION_TYPES[oneOf(names, name)])]),
  ];
  return new Option('--type <type>', 'only conversations of this type; repeatable').choices(names).argParser(parse);
}

export function intervalOption(): Option {
  const description = 'always poll this often (default: once a minute, and more often just after a message)';
  return new Option('--interval <duration>', description).argParser(duration('--interval'));
}

export function pageSizeOption(): Option {
  return new Option('--page-size <n>', 'fetch this many results per request').argParser(wholeNumber(1));
}

/**
 * Lets the flags stand before or after a command. Each command parses the words that follow it by itself: if the
 * program picked its own flags out of them first, it would take a value such as `-k --verbose` for one.
 */
function handDown(parent: Command, options: readonly Option[]): void {
  parent.enablePositionalOptions().hook('preSubcommand', (_, command) => {
    for (const option of options) {
      const key = option.attributeName();
      command.addOption(option);
      const source = parent.getOptionValueSource(key);
      if (source) command.setOptionValueWithSource(key, parent.getOptionValue(key), source);
    }
    handDown(command, options);
  });
}

/** Fills in `flags` before a command runs. */
export function addGlobalFlags(program: Command, flags: GlobalFlags): void {
  program
    .addOption(
      choiceOption('--format <format>', 'output format; by default table on a terminal and json in a pipe', FORMATS),
    )
    .option('--json', 'short for --format json')
    .option('--fields <fields>', 'output only these fields, such as createTime,sender.email', fieldList)
    .option('--jq <expression>', 'filter JSON output with a jq expression; strings are printed without quotes', text)
    .option(
      '--max-chars <n>',
      'cut a list in the compact format to this many characters; 0 for no limit (default: 40,000)',
      wholeNumber(0),
    )
    .option('--demo', 'use made-up sample data; needs no sign-in')
    .addOption(
      new Option('--archive <folder>', 'work offline, from a folder made by `export`')
        .argParser(text)
        .conflicts('demo'),
    )
    .option('--dry-run', 'print the MCP tool call instead of making it; names are still looked up')
    .option('--read-only', 'refuse to send, mark or change anything')
    .option('--account <email>', 'use this account instead of the active one', (value) => text(value).toLowerCase())
    .option('--endpoint <url>', "use this MCP server instead of Google's", text)
    .option('--quota-project <project>', 'count requests against this Google Cloud project', projectId)
    .option(
      '--timeout <duration>',
      'time limit for each request, such as 10s or 2m (default: 30s)',
      duration('--timeout'),
    )
    .option(
      '--max-requests <n>',
      'make at most this many requests; 0 for no limit (default: a bulk fetch stops at 90% of the daily quota)',
      wholeNumber(0),
    )
    .option(
      '--max-rate <n>',
      "make at most this many requests a minute; 0 for no limit (default: Google's published quota)",
      wholeNumber(0),
    )
    .option('--concurrency <n>', 'make at most this many requests at once (default: 16)', wholeNumber(1, 64))
    .option('--verbose', 'log requests and stack traces to stderr')
    .option('--no-color', 'turn off colours and clickable links');
  const options = program.options.filter((option) => option.long !== '--version');
  handDown(program, options);
  program.hook('preAction', (_, command) => {
    const keys = options.map((option) => option.attributeName()).filter((key) => command.getOptionValueSource(key));
    Object.assign(flags, Object.fromEntries(keys.map((key) => [key, command.getOptionValue(key)])));
  });
}

export const MESSAGE_GROUPINGS: Grouping[] = ['sender', 'conversation', 'day', 'week', 'month', 'hour'];

/** `groupings` are the choices for --count-by. With none, that flag is left out. */
export function addCountFlags(command: Command, groupings: Grouping[]): Command {
  const without = ['markRead', 'follow'];
  command.addOption(
    new Option('--count', 'print only the number of results; counts them all unless --limit is given').conflicts(
      without,
    ),
  );
  if (groupings.length === 0) return command;
  return command.addOption(
    choiceOption('--count-by <group>', 'print the number of results in each group', groupings).conflicts(without),
  );
}

export function addListFlags(command: Command, groupings = MESSAGE_GROUPINGS): Command {
  command
    .option('-n, --limit <n>', `show at most this many results (default: ${DEFAULT_LIMIT})`, wholeNumber(1))
    .addOption(new Option('--all', 'show all results').conflicts('limit'))
    .addOption(pageSizeOption())
    .option('--page-token <token>', 'continue from the nextPageToken of an earlier run', (value) => value.trim())
    .option('--fail-empty', 'exit with code 3 if there are no results');
  return addCountFlags(command, groupings);
}

export function addTimeFlags(command: Command): Command {
  return command
    .option('--since <time>', 'only messages from this time on', once)
    .option('--until <time>', 'only messages before this time; a day, week or month is included in full', once);
}

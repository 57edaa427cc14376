import type { Command } from 'commander';
import { usageError } from '../../base/errors.ts';
import type { Filters } from '../../model/query/filters.ts';
import { addTimeFlags, beforeParsingFlags, once, repeated, text, typeOption } from './flags.ts';

export interface SearchFlags extends Filters {
  keyword?: string[];
  regex?: string[];
  space?: string[];
  type?: string[];
}

/** Unlike other values, a pattern keeps the spaces at its ends. */
function patterns(value: string, earlier: string[] = []): string[] {
  return [...earlier, value || text(value)];
}

/** Commander would read `-kafka` as `-k afka`, and find the very messages that were to be left out. */
function refuseNegatedWord(arg: string): string {
  if (!/^-\p{L}{2}/u.test(arg)) return arg;
  throw usageError(
    `${arg} could be a flag, or a word to leave out.`,
    `To leave it out, write NOT ${arg.slice(1)}, or put the query after --. A flag's value follows a space: -k WORD.`,
  );
}

/** The filters of `messages` and `watch`. */
export function addSearchFlags(command: Command): Command {
  command
    .argument(
      '[query...]',
      'words, "a phrase", OR, NOT, brackets, and from: in: with: after: before: file: has: is:',
      repeated,
    )
    .option('-k, --keyword <text>', 'a word that must appear, never read as syntax; repeatable', repeated)
    .option('--regex <pattern>', 'a regular expression that must match, in any case; repeatable', patterns)
    .option('--in, --conversation <where>', 'in this conversation or thread: a name, address, ID or link', once)
    .option('--not-in <where>', 'not in this conversation or thread; repeatable', repeated)
    .option('--space <name>', 'in spaces with this in their name; repeatable', repeated)
    .option('--from, --sender <person>', 'sent by this address, name, "me" or "apps"', once)
    .option('--not-from <person>', 'not sent by this person, or by "apps"; repeatable', repeated)
    .option('--with <person>', 'in direct messages and group chats with this person', once)
    .option('--unread', 'not read yet')
    .option('--mentions-me', 'that mention you')
    .option('--has-link', 'with a link')
    .option('--has-attachment', 'with an attachment')
    .addOption(typeOption());
  beforeParsingFlags(command, refuseNegatedWord);
  return addTimeFlags(command);
}

export function filtersOf(words: string[], flags: SearchFlags): Filters {
  const { keyword: keywords, regex: patterns, space: spaces, type: types } = flags;
  return { ...flags, query: words, keywords, patterns, spaces, types };
}

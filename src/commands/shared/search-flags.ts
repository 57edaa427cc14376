import type { Command } from 'commander';
import { usageError } from '../../base/errors.ts';
import type { Filters } from '../../model/query/filters.ts';
import { addTimeFlags, beforeParsingFlags, once, repeated, text, typeOption } from './flags.ts';

export interface SearchFlags extends Filters {
  conversation?: string[];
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
    `${arg} could be a flag, or a word to exclude.`,
    `To exclude it, write NOT ${arg.slice(1)}, or put the query after --. For a flag, put a space before its value: -k WORD.`,
  );
}

/** The filters of `messages` and `watch`. */
export function addSearchFlags(command: Command): Command {
  command
    .argument('[query...]', 'what to search for; see Values below', repeated)
    .option(
      '-k, --keyword <text>',
      'only messages with this word, taken literally and not as query syntax; repeatable',
      repeated,
    )
    .option(
      '--regex <pattern>',
      'only messages that match this RE2 regular expression, ignoring case; repeatable',
      patterns,
    )
    .option('--in, --conversation <where>', 'only messages in this conversation or thread; repeatable', repeated)
    .option('--not-in <where>', 'exclude this conversation or thread; repeatable', repeated)
    .option('--space <name>', 'only spaces whose name contains this; repeatable', repeated)
    .option(
      '--from, --sender <person>',
      'only messages from this person, or "apps" for any Chat app; repeatable',
      repeated,
    )
    .option('--not-from <person>', 'exclude messages from this person, or from "apps"; repeatable', repeated)
    .option('--with <person>', 'only direct messages and group chats with this person', once)
    .option('--unread', 'only unread messages')
    .option('--mentions-me', 'only messages that mention you')
    .option('--has-link', 'only messages with a link')
    .option('--has-attachment', 'only messages with an attachment')
    .addOption(typeOption());
  beforeParsingFlags(command, refuseNegatedWord);
  return addTimeFlags(command);
}

export function filtersOf(words: string[], flags: SearchFlags): Filters {
  const { keyword: keywords, regex: patterns, space: spaces, type: types } = flags;
  return { ...flags, query: words, keywords, patterns, spaces, types };
}

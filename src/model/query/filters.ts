import { usageError } from '../../base/errors.ts';
import { grouped } from '../../base/text.ts';
import { entryNamed } from '../names.ts';
import { badOperator, parseQuery } from './parse.ts';
import { allOf, anyOf, type Leaf, leaf, not, type Term } from './term.ts';

const LONGEST_TEXT = 1000;

/** A search as the user put it. */
export interface Filters {
  /** The parts of one text in the query language. */
  query?: string[];
  /** Words that are never syntax. */
  keywords?: string[];
  patterns?: string[];
  /** A match lies in any of them. */
  conversation?: string | string[];
  notIn?: string[];
  spaces?: string[];
  /** A match is from any of them. */
  sender?: string | string[];
  notFrom?: string[];
  with?: string;
  unread?: boolean;
  mentionsMe?: boolean;
  hasLink?: boolean;
  hasAttachment?: boolean;
  since?: string;
  until?: string;
  types?: string[];
}

/** `searches` are the saved ones, whose text counts towards the limit where they are used. */
export function termOf(filters: Filters, searches: ReadonlyMap<string, string> = new Map()): Term {
  const { query = [], keywords = [], patterns = [] } = filters;
  let length = 0;
  function add(text: string): void {
    length += [...text].length;
    if (length > LONGEST_TEXT)
      throw usageError(
        `The query has ${grouped(length)} characters.`,
        'It may have 1,000, counting --keyword, --regex and saved searches.',
      );
  }
  add([query, keywords, patterns].flat().join(''));

  const parse = (text: string, within: string[]): Term =>
    parseQuery(text, (used) => {
      const [name, saved] = entryNamed(searches, used.value) ?? [];
      if (!name || !saved) {
        const known =
          searches.size > 0 ? `Saved searches: ${[...searches.keys()].join(', ')}.` : 'Add it to config.toml.';
        throw badOperator(used, `No saved search is called "${used.value}".`, known);
      }
      if (within.includes(name))
        throw usageError(`The saved search "${name}" uses itself.`, 'Correct it in config.toml.');
      add(saved);
      return parse(saved, [...within, name]);
    });

  const each = (kind: Leaf['kind'], values: string | string[] | boolean | undefined): Leaf[] =>
    values === true ? [leaf(kind)] : [values || []].flat().map((value) => leaf(kind, value));
  const either = (leaves: Leaf[]): Term[] => (leaves.length > 0 ? [anyOf(leaves)] : []);
  return allOf([
    ...either(each('in', filters.conversation)),
    parse(query.join(' '), []),
    ...each('word', keywords),
    ...each('regex', patterns),
    ...either(each('from', filters.sender)),
    ...each('with', filters.with),
    ...[...each('from', filters.notFrom), ...each('in', filters.notIn)].map(not),
    ...either(each('space', filters.spaces)),
    ...either(each('type', filters.types)),
    ...each('unread', filters.unread),
    ...each('mention', filters.mentionsMe),
    ...each('link', filters.hasLink),
    ...each('attachment', filters.hasAttachment),
  ]);
}

import { type AppError, usageError } from '../../base/errors.ts';
import { matchAt } from '../../base/text.ts';
import { CONVERSATION_TYPES } from '../records.ts';
import { allOf, anyOf, type Leaf, leaf, not, type Term } from './term.ts';

// People paste code and addresses into a search. So incomplete syntax is read as a word, not as an error.

const CHOICES: Record<string, Record<string, Leaf>> = {
  has: { link: leaf('link'), attachment: leaf('attachment') },
  is: {
    unread: leaf('unread'),
    mention: leaf('mention'),
    reply: leaf('reply'),
    edited: leaf('edited'),
    removed: leaf('removed'),
    ...Object.fromEntries(Object.entries(CONVERSATION_TYPES).map(([name, type]) => [name, leaf('type', type)])),
  },
};
/** Every operator that takes one of a few words, with each of them. */
export const CHOICE_TERMS = Object.entries(CHOICES).flatMap(([operator, choices]) =>
  Object.keys(choices).map((choice) => `${operator}:${choice}`),
);
const OPERATOR = /^(from|in|with|after|before|file|has|is|search):(?![:/])/i;
const QUOTED = /["“„]([^"“”]*)["“”](?=\)*(?:\s|$))/y;
/** Brackets, and dashes that mean NOT. `-5`, `->` and `--verbose` are words. */
const OPENING = /(?:-?\((?!\)))*(?:-(?=[\p{L}"“„]))?/uy;
/** A keyword with no space between it and a bracket or quote, unless it is inside quotes. */
const TIGHT_KEYWORD = /"[^"]*"|((?<=[)"])(?:OR|AND)(?=[\s("])|(?<=^|[\s(])(?:OR|AND|NOT)(?=[("]))/g;
const CHUNK = /\S*/y;
const CONTEXT = 30;

/** What stands between two spaces. Brackets count only once they are paired. */
interface Chunk {
  /** Each is `(`, `-(` or, last, `-`. */
  openers: string[];
  text: string;
  start: number;
  operator?: string;
  quoted?: string;
  closers: number;
}

export type SavedSearch = (name: Pick<Leaf, 'value' | 'marked'>) => Term;

type Token = Term | '(' | ')' | '-' | 'OR' | 'AND' | 'NOT';

/** How many of the brackets that end a text close none of its own. */
function spareClosers(text: string): number {
  const core = text.replace(/(?<!\))\)+$/, '');
  const open = [...core].reduce((depth, one) => Math.max(0, depth + Number(one === '(') - Number(one === ')')), 0);
  return Math.max(0, text.length - core.length - open);
}

function chunksOf(query: string): Chunk[] {
  const chunks: Chunk[] = [];
  for (let at = 0; at < query.length; at++) {
    if (/\s/.test(query.charAt(at))) continue;
    const opening = matchAt(OPENING, query, at)?.[0] ?? '';
    const start = at + opening.length;
    const [prefix = '', operator] = OPERATOR.exec(query.slice(start, start + 10)) ?? [];
    const quoted = matchAt(QUOTED, query, start + prefix.length);
    const restAt = start + prefix.length + (quoted?.[0].length ?? 0);
    const rest = matchAt(CHUNK, query, restAt)?.[0] ?? '';
    const closers = spareClosers(rest);
    at = restAt + rest.length;
    chunks.push({
      openers: opening.match(/-?\(|-/g) ?? [],
      text: query.slice(start, at - closers),
      start,
      operator: operator?.toLowerCase(),
      quoted: quoted?.[1],
      closers,
    });
  }
  return chunks;
}

/** Gives the brackets that have no partner back to their words. */
function pairBrackets(chunks: Chunk[]): void {
  const open: Chunk[] = [];
  for (const chunk of chunks) {
    for (const opener of chunk.openers) if (opener !== '-') open.push(chunk);
    const lone = Math.max(0, chunk.closers - open.length);
    open.length -= chunk.closers - lone;
    chunk.closers -= lone;
    if (chunk.quoted === undefined) chunk.text += ')'.repeat(lone);
  }
  for (const chunk of open) {
    const last = chunk.openers.findLastIndex((opener) => opener !== '-');
    const literal = chunk.openers.splice(last).join('');
    if (chunk.quoted === undefined) Object.assign(chunk, { text: literal + chunk.text, operator: undefined });
  }
}

/** The query on one line, and a mark under a part of it on the next. */
function marking(query: string, start: number, length: number): string {
  const before = (start > CONTEXT ? '…' : '') + query.slice(Math.max(0, start - CONTEXT), start);
  const shown = before + query.slice(start, start + length + CONTEXT);
  return `  ${shown.replace(/\s/g, ' ')}\n  ${' '.repeat([...before].length)}${'^'.repeat(length)}`;
}

export function badOperator({ marked }: Pick<Leaf, 'marked'>, message: string, fix: string): AppError {
  return usageError(`${message}\n${marked}`, `${fix}\nTo search for the text itself, put it after -k.`);
}

function operatorTerm(query: string, { operator = '', text, quoted, start }: Chunk, savedSearch: SavedSearch): Term {
  const marked = marking(query, start, text.length);
  const value = (quoted ?? text.slice(operator.length + 1)).trim();
  if (!value) throw badOperator({ marked }, `${operator}: has no value.`, 'Write it right after the colon.');
  if (quoted === undefined && /^["“„]/.test(value))
    throw badOperator({ marked }, `The quote after ${operator}: is not closed.`, 'Close it.');
  if (operator === 'search') return savedSearch({ value, marked });
  const choices = CHOICES[operator];
  if (!choices) return { kind: operator as Leaf['kind'], value, marked };
  const choice = Object.entries(choices).find(([name]) => name === value.toLowerCase())?.[1];
  if (choice) return { ...choice, marked };
  throw badOperator(
    { marked },
    `${operator}: does not take "${value}".`,
    `It takes ${Object.keys(choices).join(', ')}.`,
  );
}

function tokensOf(query: string, chunk: Chunk, savedSearch: SavedSearch): Token[] {
  const { openers, text, operator, quoted, closers } = chunk;
  const isKeyword = /^(OR|AND|NOT)$/.test(text) && openers.at(-1) !== '-';
  const word = quoted?.trim() ? leaf('phrase', quoted.trim()) : leaf('word', text);
  const middle = operator ? operatorTerm(query, chunk, savedSearch) : isKeyword ? (text as Token) : word;
  return [...(openers.join('') as Iterable<Token>), ...(text ? [middle] : []), ...Array<Token>(closers).fill(')')];
}

/** NOT binds tightest, then the words that stand side by side, then OR. */
function treeOf(tokens: Token[]): Term {
  let at = 0;
  const hasMore = (ahead = 0): boolean => at + ahead < tokens.length && tokens[at + ahead] !== ')';

  function single(): Term {
    const token = tokens[at++] as Token;
    if (typeof token !== 'string') return token;
    if ((token === '-' || token === 'NOT') && hasMore()) return not(single());
    if (token !== '(') return leaf('word', token);
    const inner = hasMore() ? group() : leaf('word', '( )');
    at++;
    return inner;
  }

  function group(): Term {
    const alternatives: Term[][] = [[]];
    while (hasMore()) {
      const current = alternatives.at(-1) as Term[];
      const isJoin = (tokens[at] === 'OR' || tokens[at] === 'AND') && current.length > 0 && hasMore(1);
      if (!isJoin) current.push(single());
      else if (tokens[at++] === 'OR') alternatives.push([]);
    }
    return anyOf(alternatives.map(allOf));
  }

  return group();
}

/** `savedSearch` gives the term that a `search:` stands for. */
export function parseQuery(typed: string, savedSearch: SavedSearch): Term {
  const query = typed.replace(TIGHT_KEYWORD, (found, keyword) => (keyword ? ` ${keyword} ` : found));
  const chunks = chunksOf(query);
  pairBrackets(chunks);
  return treeOf(chunks.flatMap((chunk) => tokensOf(query, chunk, savedSearch)));
}

import { holdsPart } from '../../../model/names.ts';
import { APPS } from '../../../model/people.ts';
import { matcher } from '../../../model/query/match.ts';
import { parseQuery } from '../../../model/query/parse.ts';
import { compile, type Leaf, leavesOf, type Term, type Verdict } from '../../../model/query/term.ts';
import type { SearchedPlace } from '../search-data.ts';
import { type Entry, nameOf } from './files.ts';

// The commands' own parser and matcher. Only people, places and times are looked up in another way.

const DATE = /^\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?$/;

export interface Query {
  term: Term;
  /** Whether a conversation can hold a match. */
  mayHold(place: SearchedPlace): boolean;
  matches(entry: Entry): boolean;
}

function refuse(what: string): never {
  throw new Error(`This page cannot search by ${what}. To search for the text itself, put it in quotes.`);
}

function placeTest({ kind, value }: Leaf): (place: SearchedPlace) => Verdict {
  if (kind === 'in') return ({ title }) => holdsPart(title, value);
  return kind === 'type' ? ({ type }) => type === value : () => undefined;
}

function senderTest({ value }: Leaf): (entry: Entry) => boolean {
  const word = value.toLowerCase();
  if (word === 'me' || word === APPS) return ({ sender }) => sender[2] === word;
  return ({ sender: [name, address] }) => holdsPart(name, value) || holdsPart(address, value);
}

/** By the dates that the pages show, whatever the reader's own time zone is. */
function timeTest({ kind, value }: Leaf): (entry: Entry) => boolean {
  if (!DATE.test(value)) throw new Error(`Give ${kind}: a date such as 2026-03-01, 2026-03 or 2026.`);
  return kind === 'after' ? ({ time }) => time >= value : ({ time }) => time < value;
}

async function entryTest(leaf: Leaf): Promise<(entry: Entry) => Verdict> {
  const { kind } = leaf;
  if (kind === 'unread' || kind === 'mention') refuse(`is:${kind}`);
  if (kind === 'with') refuse('with:');
  if (kind === 'after' || kind === 'before') return timeTest(leaf);
  if (kind === 'from') return senderTest(leaf);
  if (kind === 'in' || kind === 'type') return ({ place }) => placeTest(leaf)(place);
  const matches = await matcher(leaf, { nameOf });
  return ({ message }) => matches(message);
}

/** Throws what the reader is to be told, if the text is no query that a site can answer. */
export async function queryOf(text: string): Promise<Query> {
  const term = parseQuery(text, () => refuse('search:'));
  const tests = new Map<Leaf, (entry: Entry) => Verdict>();
  for (const leaf of leavesOf(term)) tests.set(leaf, await entryTest(leaf));
  const testPlace = compile(term, placeTest);
  const testEntry = compile(term, (leaf) => tests.get(leaf) as (entry: Entry) => Verdict);
  return { term, mayHold: (place) => testPlace(place) !== false, matches: (entry) => testEntry(entry) === true };
}

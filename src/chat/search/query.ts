import { hasKind, usageError } from '../../base/errors.ts';
import { placeId } from '../../model/links.ts';
import { holdsPart } from '../../model/names.ts';
import { APPS, ME } from '../../model/people.ts';
import { type Filters, termOf } from '../../model/query/filters.ts';
import { badOperator } from '../../model/query/parse.ts';
import type { Query } from '../../model/query/query.ts';
import {
  type Leaf,
  leavesOf,
  mapLeaves,
  narrowed,
  required,
  soughtIn,
  type Term,
  without,
} from '../../model/query/term.ts';
import type { Conversation } from '../../model/records.ts';
import { isFixedTime, parseRange, parseTime } from '../../model/time-input.ts';
import type { ChatContext } from '../context.ts';
import { resolvePerson } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';

async function resolveLeaf(chat: ChatContext, typed: Leaf, nowMs: number): Promise<Leaf> {
  const { kind, value } = typed;
  // Unlike --until, `before:` leaves out the day or month that it names.
  if (kind === 'after' || kind === 'before') return { ...typed, at: await parseTime(value, 'since', nowMs) };
  if (kind === 'removed' || kind === 'edited') chat.source.require(kind);
  if (kind === 'regex') (await import('../../model/query/pattern.ts')).compilePattern(value);
  if (kind === 'in') return { ...typed, value: placeId(await resolvePlace(chat, value, 'read')) };
  if (kind === 'from' && value.toLowerCase() === APPS) return { ...typed, value: APPS };
  if (kind !== 'from' && kind !== 'with') return typed;
  const person = resolvePerson(chat, value);
  if (kind === 'with' && person === ME)
    throw usageError(
      '--with me would match every direct message and group chat.',
      'Use --type dm --type group for that.',
    );
  return { ...typed, value: person };
}

/** Resolves all but `where`, the conversation, which a caller may want to check beside its first request. */
export async function resolveFilters(
  chat: ChatContext,
  filters: Filters,
  nowMs = chat.clock.now(),
): Promise<Query & { where?: string }> {
  const whole = termOf(filters, chat.config.searches);
  const places = required(whole, 'in').slice(0, 1);
  const typed = without(whole, places);
  const flagged = await parseRange(filters, nowMs);
  const resolved = new Map<Leaf, Leaf>();
  for (const one of leavesOf(typed)) {
    const result = await resolveLeaf(chat, one, nowMs).catch((error: unknown) => {
      if (!one.marked || !hasKind(error, 'usage')) throw error;
      throw badOperator(one, error.message.replace(/^--\w+ /, `${one.kind}:`), error.fix);
    });
    resolved.set(one, result);
  }

  const term = mapLeaves(typed, (one) => resolved.get(one) ?? one);
  const times = required(term, 'after', 'before');
  const range = {
    ...narrowed(flagged, times),
    moving: flagged.moving || times.some(({ value }) => !isFixedTime(value)),
  };
  if (times[0] && range.since !== undefined && range.until !== undefined && range.since >= range.until)
    throw badOperator(times[0], 'The range of time ends before it begins.', 'Swap its ends, or widen it.');
  return { term: without(term, times), range, where: places[0]?.value };
}

/** Whether it asks for what an app wrote, which search would not find. */
export function seeksApps({ directory }: ChatContext, term: Term): boolean {
  const isApp = (person: string): boolean =>
    person === APPS || directory.book.people.some(({ userId, isApp }) => isApp && userId === person);
  return soughtIn(term).some(({ kind, value }) => kind === 'from' && isApp(value));
}

export function spacesIn(term: Term): string[] {
  return leavesOf(term).flatMap(({ kind, value }) => (kind === 'space' ? value : []));
}

export function noteUnmatchedSpaces(chat: ChatContext, term: Term, conversations: Conversation[]): void {
  for (const text of spacesIn(term)) {
    if (!conversations.some(({ displayName }) => holdsPart(displayName, text)))
      chat.notify(`No space has "${text}" in its name. \`chatmcp conversations\` lists them.`);
  }
}

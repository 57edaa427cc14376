import { usageError } from '../../base/errors.ts';
import { grouped } from '../../base/text.ts';
import type { Place } from '../../model/links.ts';
import { APPS } from '../../model/people.ts';
import { CONVERSATION_TYPES, type Conversation } from '../../model/records.ts';
import { parseRange, type TypedRange } from '../../model/time-input.ts';
import type { ChatContext } from '../context.ts';
import { holdsPart } from '../names/matching.ts';
import { resolvePerson } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';

const LONGEST_KEYWORDS = 1000;

/** A search as the user put it. */
export interface Filters {
  keywords: string[];
  conversation?: string;
  notIn: string[];
  spaces: string[];
  sender?: string;
  notFrom: string[];
  with?: string;
  unread?: boolean;
  mentionsMe?: boolean;
  hasLink?: boolean;
  hasAttachment?: boolean;
  since?: string;
  until?: string;
  types: string[];
}

export const NO_FILTERS: Filters = { keywords: [], notIn: [], spaces: [], notFrom: [], types: [] };

/** Filters with their people and places resolved to IDs or addresses. */
export interface Query extends Omit<Filters, 'conversation' | 'since' | 'until'> {
  place?: Place;
  range: TypedRange;
}

/** Resolves all but the conversation, which a caller may want to check beside its first request. */
export async function resolveFilters(chat: ChatContext, filters: Filters): Promise<Query> {
  const { keywords, spaces, types, unread, mentionsMe, hasLink, hasAttachment } = filters;
  const length = [...keywords.join('')].length;
  if (length > LONGEST_KEYWORDS) {
    throw usageError(`The keywords come to ${grouped(length)} characters.`, 'The service takes 1,000 at most.');
  }
  if (filters.with?.toLowerCase() === 'me') {
    throw usageError(
      '--with me would match every direct message and group chat.',
      'Use --type dm --type group for that.',
    );
  }
  const senderOf = (text: string): string => (text.toLowerCase() === APPS ? APPS : resolvePerson(chat, text));
  const range = await parseRange(filters, chat.clock.now());
  const people = {
    sender: filters.sender && senderOf(filters.sender),
    notFrom: filters.notFrom.map(senderOf),
    with: filters.with && resolvePerson(chat, filters.with),
  };
  const excluded = await Promise.all(filters.notIn.map((where) => resolvePlace(chat, where, 'read')));
  const notIn = excluded.map(({ conversationId, threadId }) => threadId ?? conversationId);
  return { keywords, spaces, types, unread, mentionsMe, hasLink, hasAttachment, range, notIn, ...people };
}

export function isNamedLike(spaces: string[], displayName: string | undefined): boolean {
  return spaces.some((text) => holdsPart(displayName, text));
}

/** Whether a conversation can hold a match, going by its own record. */
export function isInScope(query: Query, { conversationId, displayName, conversationType }: Conversation): boolean {
  return (
    !query.notIn.includes(conversationId) &&
    (query.spaces.length === 0 || isNamedLike(query.spaces, displayName)) &&
    (query.types.length === 0 || query.types.includes(String(conversationType))) &&
    (!query.with || conversationType !== CONVERSATION_TYPES.space)
  );
}

export function noteUnmatchedSpaces(chat: ChatContext, spaces: string[], conversations: Conversation[]): void {
  for (const text of spaces.filter((one) => !conversations.some(({ displayName }) => holdsPart(displayName, one)))) {
    chat.notify(`No space has "${text}" in its name. \`chatmcp conversations\` lists them.`);
  }
}

import { groupBy } from '../../base/collections.ts';
import { hasKind } from '../../base/errors.ts';
import { digest } from '../../base/text.ts';
import { fromMs, type Instant, latest } from '../../base/time.ts';
import { type Place, parsePlace } from '../../model/links.ts';
import { withoutText } from '../../model/message-facts.ts';
import { ME } from '../../model/people.ts';
import type { Filters } from '../../model/query/filters.ts';
import { placedTerm } from '../../model/query/query.ts';
import { describe, placesNamedBy, soughtIn, type Term, uses } from '../../model/query/term.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { OVERLAP, Position } from '../../sync/position.ts';
import { latestPage } from '../../sync/service-source.ts';
import type { ChatContext } from '../context.ts';
import { findMe } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';
import { isInScope, type MessageFilter, messageFilter } from '../search/local-filter.ts';
import { noteUnmatchedSpaces, resolveFilters } from '../search/query.ts';
import { Feed } from './feed.ts';
import { type Followed, follow, type WatchOptions } from './follow.ts';
import { fromOthers } from './from-others.ts';
import { notePlaceInQuery } from './place-hint.ts';

/** The places to which a query is confined, one for each conversation. Two threads of one conversation stand for it. */
function placesOf(term: Term): Place[] | undefined {
  const named = placesNamedBy(term)?.flatMap((id) => parsePlace(id) ?? []);
  if (!named) return undefined;
  const byConversation = groupBy(named, (place) => place.conversationId);
  return [...byConversation].map(([conversationId, [first, second]]) => (second ? { conversationId } : first));
}

function seeksOwn({ directory: { book } }: ChatContext, term: Term): boolean {
  return soughtIn(term).some(({ kind, value }) => kind === 'from' && (value === ME || book.isMe({ userId: value })));
}

async function findUnread(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  return (await import('../unread/without-read.ts')).withoutRead(chat, messages);
}

async function open(chat: ChatContext, filters: Filters, options: WatchOptions, startMs: number): Promise<Followed> {
  const { cursor, pageSize } = options;
  const { where, term: unplaced } = await resolveFilters(chat, filters);
  const place = where ? await resolvePlace(chat, where, 'read') : undefined;
  const places = placesOf(placedTerm({ place, term: unplaced }));

  // The first request also tells the server's time, by which the start is then worked out.
  const [onlyPlace] = places?.length === 1 ? places : [];
  const firstPage = onlyPlace && (await latestPage(chat, onlyPlace, undefined, pageSize));
  if (!onlyPlace) noteUnmatchedSpaces(chat, unplaced, (await chat.directory.refresh(undefined)).records);
  if (!places) notePlaceInQuery(chat, filters.query);
  const serverStartMs = chat.serverClock.timeOf(startMs);
  const query = await resolveFilters({ ...chat, notify() {} }, filters, serverStartMs);
  const { range } = query;
  const term = placedTerm({ ...query, place });

  const stored = cursor?.load({ filters: digest(describe(term), 16), source: chat.origin, ...(await findMe(chat)) });
  const position = stored ?? new Position(range.since ?? fromMs(serverStartMs));
  await cursor?.update(position);
  const feed = new Feed(chat, position, {
    places,
    includes: (one) => isInScope(term, { ...chat.directory.book.conversation(one.conversationId), ...one }),
    until: range.until,
    pageSize,
    latestPage: firstPage,
    mayBeWanted: uses(term, 'from', 'mention', 'reply') ? messageFilter(chat, withoutText(term)) : undefined,
  });
  const matching = messageFilter(chat, term, (messages) => findUnread(chat, messages));
  const keep: MessageFilter = async (messages) => {
    const matches = await matching(messages);
    return options.skipsOwn && !seeksOwn(chat, term) ? fromOthers(chat, matches) : matches;
  };
  return { feed, keep, until: range.until };
}

/** Gives each matching message once, oldest first: from the cursor, or else from `since`, or else from now. */
export function watch(chat: ChatContext, filters: Filters, options: WatchOptions): AsyncGenerator<Page<Message>> {
  chat.source.require('newMessages');
  const startMs = options.cursor?.firstTryMs ?? chat.clock.now();
  const openOrNote = (): Promise<Followed> =>
    open(chat, filters, options, startMs).catch(async (error: unknown) => {
      if (!hasKind(error, 'usage', 'notFound')) await options.cursor?.noteFailedStart(startMs);
      throw error;
    });
  return follow(chat, openOrNote, options);
}

/** Goes on after the messages that a read of this place has just shown, oldest first, or else from `start`. */
export function watchAfter(
  chat: ChatContext,
  place: Place,
  shown: Message[],
  start: Instant,
  options: WatchOptions,
): AsyncGenerator<Page<Message>> {
  // A message that is stored late may belong among those that were shown.
  const [first] = shown;
  const isAmongShown = first && timeOf(first) < start;
  const position = new Position(isAmongShown ? (latest(timeOf(first), start - OVERLAP) as Instant) : start);
  position.acknowledge(shown);
  const feed = new Feed(chat, position, { places: [place], pageSize: options.pageSize });
  return follow(chat, async () => ({ feed, keep: async (messages) => messages }), options);
}

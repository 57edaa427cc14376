import { groupBy } from '../../base/collections.ts';
import { asError } from '../../base/errors.ts';
import { contains, fromMs, type Instant, latest, parseInstant } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf, uniqueMessages } from '../../model/records.ts';
import type { Pages } from '../../model/tools.ts';
import { PAGE_BY_PAGE } from '../../paging/listing.ts';
import { paginate } from '../../paging/paginate.ts';
import { unreadFrom } from '../../service/bounds.ts';
import { historyListing, STORE_DELAY } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { markIdOf, markPlaceOf } from '../marks/own-marks.ts';
import type { ReadState } from './read-state.ts';

/** How far back a place is read beyond its first unread message, in search of one that is known to be read. */
const MOST_PAGES_BACK = 20;
/** After this many pages of which search saw nothing, it is not asked again. */
const MOST_BLIND_PAGES = 3;

/** What may be unread under one read mark. */
export interface Backlog {
  place: Place;
  /** Oldest first, without the user's own. */
  messages: Message[];
  /** Those of them that search calls unread. */
  known: Message[];
  /** Whether it goes back to a message that is known to be read, or to the beginning. Only then is marking safe. */
  isWhole: boolean;
  /** A message from this time on may have been stored only after the reading. */
  unsettledFrom: Instant;
}

export interface BacklogOptions {
  /** Stops the reading once it has more messages than this. */
  enough?: number;
  /** Where search finds nothing unread, nothing earlier than this is taken for unread. */
  readSince?: Instant;
  /** Threads to look at in any case. */
  threadIds?: string[];
}

interface ReadBack extends Omit<Backlog, 'unsettledFrom'> {
  /** All that was fetched, under other read marks too. */
  fetched: Message[];
  from?: Instant;
}

async function readBack(
  state: ReadState,
  place: Place,
  pages: Pages<Message>,
  unread: Message[],
  { enough = Number.POSITIVE_INFINITY, readSince }: BacklogOptions,
): Promise<ReadBack> {
  const isHere = (message: Message): boolean => markIdOf(message) === placeId(place);
  const known = oldestFirst(unread.filter(isHere));
  let fetched: Message[] = [];
  let from: Instant | undefined;
  let isWhole = false;
  let pagesBack = 0;
  const floor = known.length === 0 && !state.isHalfMarked(place) ? readSince : undefined;

  for await (const page of pages) {
    if (page.whyIncomplete) throw asError(page.whyIncomplete);
    fetched = fetched.concat(page.records);
    if (known.length > 0 || pagesBack < MOST_BLIND_PAGES) await state.check(page.records);
    from = latest(from, state.unreadFrom(place, page.records.filter(isHere)));
    const oldest = fetched.at(-1);
    isWhole = !page.next || (oldest !== undefined && from !== undefined && timeOf(oldest) < from);
    if (oldest && floor !== undefined && timeOf(oldest) < floor) break;
    if (oldest && (!known[0] || timeOf(oldest) < timeOf(known[0]))) pagesBack++;
    if (
      isWhole ||
      pagesBack >= MOST_PAGES_BACK ||
      fetched.filter((one) => isHere(one) && !state.isOwn(one)).length > enough
    )
      break;
  }

  const mayBeUnread = (message: Message): boolean =>
    isHere(message) && !state.isOwn(message) && contains({ since: from }, timeOf(message));
  const messages = uniqueMessages([...fetched.filter(mayBeUnread), ...known]);
  const recent = messages.filter((message) => contains({ since: floor }, timeOf(message)));
  return {
    place,
    messages: oldestFirst(recent),
    known,
    isWhole: isWhole && recent.length === messages.length,
    fetched,
    from: latest(from, floor),
  };
}

/**
 * Reads a conversation or thread back to what is known to be read, which shows what search left out. `unread` is what
 * search found there.
 */
export async function backlogsOf(
  chat: ChatContext,
  state: ReadState,
  place: Place,
  unread: Message[],
  options: BacklogOptions,
): Promise<Backlog[]> {
  const unsettledFrom = fromMs(chat.serverClock.reached()) - STORE_DELAY;
  const pagesOf = (where: Place): Pages<Message> => paginate(chat, historyListing(chat, where, {}), PAGE_BY_PAGE);
  if (place.threadId) return [{ ...(await readBack(state, place, pagesOf(place), unread, options)), unsettledFrom }];

  const { conversationId } = place;
  const main = await readBack(state, place, pagesOf(place), unread, options);
  // A thread has its own mark, so a reply that search cannot see may be unread wherever it stands.
  const recent = main.fetched.filter(
    (message) =>
      !state.isOwn(message) &&
      contains({ since: message.sender?.userType === 'APP' ? options.readSince : main.from }, timeOf(message)),
  );
  const threadIds = new Set([
    ...[...[...unread, ...recent].map(markPlaceOf), ...state.halfMarked].flatMap(
      (one) => (one.conversationId === conversationId && one.threadId) || [],
    ),
    ...(options.threadIds ?? []),
  ]);
  const fetchedOf = groupBy(main.fetched, (message) => message.threadId);
  const threads = await Promise.all(
    [...threadIds].map((threadId) => {
      const records = fetchedOf.get(threadId) ?? [];
      const hasStart = records.some((message) => !message.threadedReply);
      const thread = { conversationId, threadId };
      return readBack(state, thread, hasStart ? [{ records }] : pagesOf(thread), unread, options);
    }),
  );
  return [main, ...threads]
    .filter(({ messages }) => messages.length > 0)
    .map((backlog) => ({ ...backlog, unsettledFrom }));
}

/** Whether a mark that leaves `later` unread can have `earlier` read. It is set to the millisecond. */
export function canMarkBetween(earlier: Message, later: Message): boolean {
  return timeOf(earlier) <= (parseInstant(unreadFrom(timeOf(later)).lastReadTime) as Instant);
}

/** If it is not known where the unread messages begin, only those that search found are shown: the rest would bury them. */
export function worthShowing(backlog: Backlog): Backlog {
  return backlog.isWhole || backlog.known.length === 0 ? backlog : { ...backlog, messages: backlog.known };
}

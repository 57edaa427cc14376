import { earliest, type Instant, latest, MILLISECOND, type Range } from '../../base/time.ts';
import { conversationOf, type Place } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { type Listing, PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { SEARCH_PAGE, searchListing } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';

export function isWithin(places: Place[], message: Message): boolean {
  const isIn = ({ conversationId, threadId }: Place): boolean =>
    threadId ? message.threadId === threadId : conversationOf(message) === conversationId;
  return places.length === 0 || places.some(isIn);
}

/** A search in each place that was named, or else everywhere. */
export function within(places: Place[], listing: Listing<Message>): Listing<Message> {
  if (places.length === 0) return listing;
  const sources = [...new Set(places.map((place) => place.conversationId))];
  return { ...listing, sources, keep: (messages) => messages.filter((message) => isWithin(places, message)) };
}

/**
 * Where a conversation's unread messages begin: all those before `until`, and at least `wanted` if it has so many.
 * Search cannot sort, so this steps back from a message that it found, twice as far each time, and then halves.
 */
export async function oldestUnread(
  chat: ChatContext,
  conversationId: string,
  wanted: number,
): Promise<{ records: Message[]; until?: Instant }> {
  function search(range: Range, limit: number): Promise<Page<Message>> {
    return collectWhole(paginate(chat, searchListing(chat, { conversationId, isUnread: true }, range), { limit }));
  }
  const records: Message[] = [];
  /** All before `since` have been found, and before `crowded` there is more than a page left. */
  let since: Instant | undefined;
  let crowded: Instant | undefined;
  let until: Instant | undefined;
  let step = MILLISECOND;
  for (;;) {
    const isNarrow = since !== undefined && until !== undefined && until - since <= MILLISECOND;
    const page = await search({ since, until }, isNarrow ? PAGE_BY_PAGE.limit : SEARCH_PAGE);
    if (page.next) {
      const times = page.records.map(timeOf);
      const oldest = earliest(times[0] ?? 0n, ...times);
      step = latest(2n * step, (latest(...times) ?? oldest) - oldest) as Instant;
      crowded = oldest + 1n;
    } else {
      records.push(...page.records);
      if (until === undefined || records.length >= wanted) return { records, until };
      since = until;
      if (crowded === since) crowded = undefined;
    }
    until = crowded === undefined ? undefined : cutBetween(since, crowded, step);
  }
}

function cutBetween(since: Instant | undefined, end: Instant, step: Instant): Instant {
  if (since === undefined) return end - step;
  return end - since <= MILLISECOND ? end : (since + end) / 2n;
}

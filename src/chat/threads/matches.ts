import { type Instant, isNearlyNewestFirst } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { placedTerm, type Query } from '../../model/query/query.ts';
import { leavesOf, uses } from '../../model/query/term.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { type ListOptions, PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collect } from '../../paging/paginate.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { FEWEST_TO_SHOW_ORDER } from '../search/sorting.ts';

/** A thread that reaches across two batches costs a request, and a batch is held in memory. */
const LARGEST_BATCH = 2000;

/** All the matches of one period, oldest first. */
export interface Batch extends Page<Message> {
  /** The time of the next match. The last batch has none. */
  nextTime?: Instant;
}

/** Whether a query chooses whole conversations, and so takes every message of its period in them. */
export function takesEveryMessage(query: Query): boolean {
  return leavesOf(placedTerm(query)).every(({ kind, value }) =>
    kind === 'in' ? value === conversationIdOf(value) : ['space', 'type', 'with'].includes(kind),
  );
}

/** Reading also finds what apps wrote and what is muted. Search is kept for what reading would take too long to find. */
function isForReading(query: Query): boolean {
  const needsSearch = uses(query.term, 'word', 'phrase', 'unread');
  return takesEveryMessage(query) || (!needsSearch && query.range.since !== undefined);
}

/** Batches of `size` messages or more, the latest first. Pages that show no order of time make a single batch. */
async function* latestFirst(pages: Pages<Message>, size: number): AsyncGenerator<Batch> {
  let held: Page<Message>[] = [];
  let heldCount = 0;
  let isInOrder = true;
  for await (const page of pages) {
    held.push(page);
    heldCount += page.records.length;
    if (!isInOrder || heldCount < size || !page.next) continue;
    const joined = await collect(held);
    isInOrder = isNearlyNewestFirst(joined.records.map(timeOf));
    if (!isInOrder) continue;

    // The next page may hold a message of the earliest instant, or its swapped neighbour.
    const records = oldestFirst(joined.records);
    const nextTime = timeOf(records[0] as Message);
    const earliest = records.filter((message) => timeOf(message) === nextTime);
    yield { ...joined, records: records.slice(earliest.length), nextTime };
    held = [{ records: earliest.reverse(), asOf: page.asOf }];
    heldCount = earliest.length;
  }
  const rest = await collect(held);
  yield { ...rest, records: oldestFirst(rest.records) };
}

/** The messages that match, fetched only as they are asked for. `limit` is the number of threads that are wanted. */
export function matchesOf(
  chat: ChatContext,
  query: Query,
  { limit, pageSize, thorough }: SearchOptions,
): AsyncGenerator<Batch> {
  const paging: ListOptions = { ...PAGE_BY_PAGE, pageSize };
  const pages = isForReading(query)
    ? chat.source.everything(chat, query, limit === Number.POSITIVE_INFINITY ? { limit, pageSize } : paging)
    : chat.source.search(chat, query, { ...paging, thorough });
  return latestFirst(pages, Math.min(Math.max(limit + 1, FEWEST_TO_SHOW_ORDER), LARGEST_BATCH));
}

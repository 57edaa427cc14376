import { type Instant, isNearlyNewestFirst } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { placedTerm, type Query, splitByPlace } from '../../model/query/query.ts';
import { allOf, type Leaf, leavesOf, partsOf, type Term, uses } from '../../model/query/term.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { type ListOptions, PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collect } from '../../paging/paginate.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { FEWEST_TO_SHOW_ORDER } from '../search/sorting.ts';

/** A thread that reaches across two batches costs a request, and a batch is held in memory. */
const LARGEST_BATCH = 2000;

/** The messages that were fetched for one period, oldest first. */
interface Fetched extends Page<Message> {
  /** The time of the next message. The last batch has none. */
  nextTime?: Instant;
}

export interface Batch extends Fetched {
  hits: Message[];
  /** The batches so far hold all that their conversations have from this period on, hits or not. */
  hasEveryMessage: boolean;
}

const choosesConversations = ({ kind, value }: Leaf): boolean =>
  kind === 'in' ? value === conversationIdOf(value) : ['space', 'type', 'with'].includes(kind);

/** Whether a query chooses whole conversations, and so takes every message of its period in them. */
export const takesEveryMessage = (query: Query): boolean => leavesOf(placedTerm(query)).every(choosesConversations);

/** Reading also finds what apps wrote and what is muted. Search is kept for what reading would take too long to find. */
function isForReading(query: Query, thorough: boolean | undefined): boolean {
  if (takesEveryMessage(query)) return true;
  if (query.range.since === undefined || uses(query.term, 'unread')) return false;
  return Boolean(thorough || splitByPlace(query)) || !uses(query.term, 'word', 'phrase');
}

/** The same conversations and period with no other filter, where the query keeps the two apart. */
function widened(query: Query): Query | undefined {
  const isOfConversations = (part: Term): boolean => leavesOf(part).every(choosesConversations);
  const parts = partsOf('and', query.term);
  const isMixed = parts.some((part) => !isOfConversations(part) && uses(part, 'in', 'space', 'type', 'with'));
  return isMixed || query.place?.threadId ? undefined : { ...query, term: allOf(parts.filter(isOfConversations)) };
}

/** Batches of `size` messages or more, the latest first. Pages that show no order of time make a single batch. */
async function* inBatches(pages: Pages<Message>, size: number): AsyncGenerator<Fetched> {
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
export async function* matchesOf(
  chat: ChatContext,
  query: Query,
  { limit, pageSize, thorough }: SearchOptions,
): AsyncGenerator<Batch> {
  const { source } = chat;
  const isRead = isForReading(query, thorough);
  // Reading Chat fetches the other messages anyway, and keeping them saves a request for each thread.
  const wide = isRead && source.isLive && !takesEveryMessage(query) ? widened(query) : undefined;
  const keep = wide && (await import('../search/local-filter.ts')).messageFilter(chat, query.term);
  const asked = wide ?? query;
  const hasEveryMessage = takesEveryMessage(asked) && asked.range.until === undefined;

  const paging: ListOptions = { ...PAGE_BY_PAGE, pageSize };
  const pages = isRead
    ? source.everything(chat, asked, limit === Number.POSITIVE_INFINITY ? { limit, pageSize } : paging)
    : source.search(chat, asked, { ...paging, thorough });
  const size = Math.min(Math.max(limit + 1, FEWEST_TO_SHOW_ORDER), LARGEST_BATCH);
  for await (const batch of inBatches(pages, size))
    yield { ...batch, hits: (await keep?.(batch.records)) ?? batch.records, hasEveryMessage };
}

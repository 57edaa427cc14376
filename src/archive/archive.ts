import { AppError } from '../base/errors.ts';
import { inSteps } from '../base/system.ts';
import { fromMs, latest, type Range, SECOND_MS } from '../base/time.ts';
import type { Counting } from '../model/counts.ts';
import { conversationIdOf } from '../model/links.ts';
import { type Facts, matcher, scopeOf } from '../model/query/match.ts';
import { allOf, describe, leaf, leavesOf, required, type Term } from '../model/query/term.ts';
import { type Conversation, type Message, timeOf, type User } from '../model/records.ts';
import type { Coverage, Page, WhyIncomplete } from '../model/tools.ts';
import { PAGE_BY_PAGE } from '../paging/listing.ts';
import { checkAnswerable, factsOf } from './facts.ts';
import { type Bookmark, bookmarkIn, tokenFor } from './page-token.ts';
import type { ArchiveStore, Found, Lookup } from './store.ts';

const PAGE = 200;
/** For a reader that may stop at any page. It is a little more than the usual limit. */
const SMALL_PAGE = 30;

export interface Search {
  term: Term;
  range: Range;
  order: 'newest' | 'oldest' | 'relevance';
  /** Hides the other messages, as the demo's search does. */
  only?(message: Message): boolean;
  /** Stops this search alone. */
  signal?: AbortSignal;
}

/** There is always a last page, even if it is empty. */
async function* inPages(
  batches: AsyncIterable<Found[]>,
  skip = 0,
  limit = Number.POSITIVE_INFINITY,
): AsyncGenerator<{ records: Message[]; hasMore: boolean }> {
  let [toSkip, wanted] = [skip, limit];
  const size = limit === PAGE_BY_PAGE.limit ? SMALL_PAGE : PAGE;
  const waiting: Message[] = [];
  for await (const batch of batches) {
    for (const { message } of batch) if (toSkip-- <= 0) waiting.push(message);
    // A page is held back until it is known whether more follow.
    while (waiting.length > Math.min(wanted, size)) {
      const records = waiting.splice(0, Math.min(wanted, size));
      yield { records, hasMore: true };
      wanted -= records.length;
      if (wanted === 0) return;
    }
  }
  yield { records: waiting, hasMore: false };
}

/** Where a search resumes after these messages. */
function after({ range, skip }: Bookmark, order: Search['order'], given: Message[]): Bookmark {
  const last = given.at(-1);
  if (!last || order === 'relevance') return { range, skip: skip + given.length };
  const time = timeOf(last);
  const sameTime = given.length - 1 - given.findLastIndex((message) => timeOf(message) !== time);
  const rest = order === 'newest' ? { ...range, until: time + 1n } : { ...range, since: time };
  const hasMoved = rest.since !== range.since || rest.until !== range.until;
  return { range: rest, skip: sameTime + (hasMoved ? 0 : skip) };
}

/** The index knows times to the second. A message with no time stands at zero, so that second is an edge too. */
function inWholeSeconds({ since, until }: Range): { inner?: Range; edges: Range[] } {
  const second = fromMs(SECOND_MS);
  const first = ((latest(since, 0n) as bigint) / second + 1n) * second;
  const end = until === undefined ? undefined : (until / second) * second;
  if (end !== undefined && end <= first) return { edges: [] };
  return {
    inner: { since: first, until: end },
    edges: [{ since, until: first }, ...(end ? [{ since: end, until }] : [])],
  };
}

/** Answers questions about the messages that are held here. */
export class Archive {
  readonly store: ArchiveStore;
  readonly #facts: Required<Facts>;
  readonly #signal: AbortSignal;

  constructor(store: ArchiveStore, signal: AbortSignal) {
    this.store = store;
    this.#facts = factsOf(store);
    this.#signal = signal;
  }

  get conversations(): Conversation[] {
    return this.store.conversations;
  }

  /** Why the archive as a whole is less than it should be. */
  get whyIncomplete(): WhyIncomplete | undefined {
    return this.coverageOf(allOf([]), {}).whyIncomplete;
  }

  /** What an answer to this question lacks. */
  coverageOf(term: Term, range: Range): Coverage {
    return this.#coverage(term, range)();
  }

  readonly senders = (): User[] => this.store.messages.senders();

  /** The conversations that can hold a match. */
  conversationsIn(term: Term): Conversation[] {
    const [place] = required(term, 'in');
    const isInScope = scopeOf(term, this.#facts);
    const all = place ? [this.checkHolds(conversationIdOf(place.value))] : this.conversations;
    return all.filter(({ conversationId }) => isInScope(conversationId));
  }

  checkHolds(conversationId: string): Conversation {
    const found = this.conversations.find((conversation) => conversation.conversationId === conversationId);
    if (found) return found;
    throw new AppError(
      'notFound',
      `${conversationId} was not found in this archive.`,
      'The `conversations` command lists what it holds.',
    );
  }

  async *pages(
    search: Search,
    { limit, pageToken }: { limit: number; pageToken?: string },
  ): AsyncGenerator<Page<Message>, undefined> {
    const { term, order } = search;
    const question = `${order} ${describe(term)}`;
    const coverage = this.#coverage(term, search.range);
    let bookmark = pageToken ? bookmarkIn(pageToken, question) : { range: search.range, skip: 0 };
    const batches = this.#find({ ...search, range: bookmark.range });
    for await (const { records, hasMore } of inPages(batches, bookmark.skip, limit)) {
      if (hasMore) bookmark = after(bookmark, order, records);
      yield { records, next: hasMore ? tokenFor(question, bookmark) : undefined, ...coverage() };
    }
  }

  /** The matches, to be counted. Where the index is sure of them, they are not read. */
  async *count(search: Search, counting: Counting): AsyncGenerator<Page<Message>> {
    const coverage = this.#coverage(search.term, search.range);
    const { inner, edges } = inWholeSeconds(search.range);
    const counted = inner && this.store.messages.count?.(await this.#lookup({ ...search, range: inner }), counting);
    if (counted) yield* inSteps(counted, this.#signal);
    for (const range of counted ? edges : [search.range]) {
      for await (const batch of this.#find({ ...search, range }))
        yield { records: batch.map(({ message }) => message) };
    }
    yield { records: [], ...coverage() };
  }

  /** The first matches: `count` of them, and any more with the same time as the last. */
  async first(search: Search, count: number): Promise<Message[]> {
    const found: Message[] = [];
    for await (const batch of this.#find(search)) {
      for (const { message } of batch) {
        if (found.length >= count && timeOf(message) !== timeOf(found.at(-1) as Message)) return found;
        found.push(message);
      }
    }
    return found;
  }

  /** A message with up to `count` on either side of it in a conversation or thread, oldest first. */
  async around(hit: Message, placeId: string, count: number): Promise<Message[]> {
    const [term, time] = [leaf('in', placeId), timeOf(hit)];
    const earlier = await this.first({ term, range: { until: time }, order: 'newest' }, count);
    let later = await this.first({ term, range: { since: time }, order: 'oldest' }, count + 1);
    const at = later.findIndex(({ messageId }) => messageId === hit.messageId);
    if (later.length - at <= count && at > 0)
      later = await this.first({ term, range: { since: time }, order: 'oldest' }, at + count + 1);
    const index = earlier.length + Math.max(0, at);
    return [...earlier.reverse(), ...(at < 0 ? [hit] : []), ...later].slice(
      Math.max(0, index - count),
      index + count + 1,
    );
  }

  /** All of a conversation or thread, oldest first. With `byThread`, replies follow the first message of their thread. */
  async *history(placeId: string, range: Range, byThread = false): AsyncGenerator<Page<Message>> {
    const search: Search = { term: leaf('in', placeId), range, order: 'oldest' };
    const coverage = this.#coverage(search.term, range);
    if (!byThread) {
      for await (const { records } of inPages(this.#find(search))) yield { records, ...coverage() };
      return;
    }
    const { inThreadOrder } = await import('./threads.ts');
    for await (const records of inThreadOrder(() => this.#find(search))) yield { records, ...coverage() };
  }

  #idsIn(term: Term): Set<string> {
    return new Set(this.conversationsIn(term).map(({ conversationId }) => conversationId));
  }

  /** A function, because damage to a file may come to light only while it is read. */
  #coverage(term: Term, range: Range): () => Coverage {
    const conversationIds = this.#idsIn(term);
    const isOpenEnded =
      scopeOf(term, {})('spaces/') ||
      leavesOf(term).some(({ kind, value }) => kind === 'in' && !this.#facts.conversation(conversationIdOf(value)));
    return () => this.store.coverage?.({ conversationIds, isOpenEnded, range }) ?? {};
  }

  async #lookup({ term, range, order }: Search): Promise<Lookup> {
    checkAnswerable(this.store, term);
    const facts = this.#facts;
    const matches = await matcher(term, facts);
    return { term, facts, matches, conversationIds: this.#idsIn(term), range, isOldestFirst: order === 'oldest' };
  }

  async *#find(search: Search): AsyncGenerator<Found[]> {
    const { term, order, only } = search;
    const batches = inSteps(this.store.messages.find(await this.#lookup(search)), search.signal ?? this.#signal);
    if (order === 'relevance')
      return yield* (await import('./ranking.ts')).byRelevance(batches, term, this.#facts.nameOf);
    for await (const batch of batches) yield only ? batch.filter(({ message }) => only(message)) : batch;
  }
}

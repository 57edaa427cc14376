import { groupBy } from '../../base/collections.ts';
import { earliest, type Instant, isNewestFirst, latest, MICROSECOND, type Range } from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { Chain } from '../../paging/chain.ts';
import type { ToolContext } from '../../service/context.ts';
import { SEARCH_PAGE, type SearchParameters, searchListing } from '../../service/search.ts';
import type { Exchange } from './exchanges.ts';

// Finds the latest reply in many threads. One search of all spaces is cheapest where little else was said, a search of
// each space where others are busy, and a request for each thread where the threads are few. The first is tried, and
// given up for the next once that looks cheaper.

/** One burst of messages inflates the estimate, so a search may always spend this share of the alternative's cost. */
const BENEFIT_OF_THE_DOUBT = 1 / 4;

/** A search that is paged for as long as it pays. */
export class PagedSearch {
  pages = 0;
  /** How many of its messages each conversation had. */
  readonly shares = new Map<string, number>();
  readonly #chain: Chain<Message>;
  readonly #signal: AbortSignal;
  #newest: Instant | undefined;
  #oldest: Instant | undefined;
  #isInOrder = true;
  #found = 0;

  constructor(context: ToolContext, parameters: SearchParameters, range: Range) {
    this.#chain = new Chain(searchListing(context, parameters, range), {});
    this.#signal = context.signal;
  }

  get isDone(): boolean {
    return !this.#chain.position;
  }

  /** Everything later has been seen. Only results that come newest first can tell, and a few may do so by chance. */
  get reach(): Instant | undefined {
    return this.#isInOrder && this.#found >= SEARCH_PAGE / 4 ? this.#oldest : undefined;
  }

  async advance(): Promise<Page<Message>> {
    const page = await this.#chain.advance(SEARCH_PAGE, this.#signal);
    const times = page.records.map(timeOf);
    this.pages++;
    this.#found += times.length;
    this.#isInOrder &&= isNewestFirst(this.#oldest === undefined ? times : [this.#oldest, ...times]);
    this.#newest ??= times[0];
    this.#oldest = times.at(-1) ?? this.#oldest;
    for (const id of page.records.map(({ messageId }) => conversationIdOf(messageId)))
      this.shares.set(id, (this.shares.get(id) ?? 0) + 1);
    return page;
  }

  /** A guess at the pages that it would take to get back to a time, in all or for one conversation. */
  pagesTo(time: Instant, conversationId?: string): number {
    const { reach } = this;
    const share = conversationId ? (this.shares.get(conversationId) ?? 0) / Math.max(1, this.#found) : 1;
    if (reach === undefined) return share * this.pages;
    const pagesPerTime = this.pages / Math.max(1, Number((this.#newest ?? reach) - reach));
    return share * Math.max(this.pages / 2, pagesPerTime * Number(reach - time));
  }
}

/** What the search for replies works with. Pages that are given to `note` update the threads. */
export interface ReplySearch {
  context: ToolContext;
  since: Instant;
  note(page: Page<Message>): void;
  read(place: Place, since: Instant): Promise<void>;
}

/** Returns the threads that are still open when the search ends or is given up. */
async function searchFor(
  { since, note }: ReplySearch,
  paged: PagedSearch,
  threads: Exchange[],
  costOtherwise: (open: Exchange[], from: Instant) => number,
): Promise<Exchange[]> {
  for (;;) {
    const { reach } = paged;
    const open = paged.isDone ? [] : threads.filter((one) => reach === undefined || lastKnown(one, since) <= reach);
    if (open.length === 0) return open;
    const from = firstOpen(open, since);
    const otherwise = costOtherwise(open, from);
    if (paged.pages > 0 && paged.pagesTo(from) > otherwise && paged.pages >= otherwise * BENEFIT_OF_THE_DOUBT)
      return open;
    note(await paged.advance());
  }
}

/** Only what came after this can change a thread's last word. */
function lastKnown({ mine, theirs }: Exchange, since: Instant): Instant {
  return latest(since, mine && timeOf(mine), theirs && timeOf(theirs)) as Instant;
}

function firstOpen(threads: Exchange[], since: Instant): Instant {
  return threads.map((one) => lastKnown(one, since)).reduce((a, b) => earliest(a, b));
}

/** `everywhere` is a search of all spaces that has begun. */
export async function findReplies(search: ReplySearch, everywhere: PagedSearch, threads: Exchange[]): Promise<void> {
  const { context, since, read } = search;
  const bySpace = (some: Exchange[]): [string, Exchange[]][] => [...groupBy(some, (one) => one.conversationId)];
  const open = await searchFor(search, everywhere, threads, (some, from) =>
    bySpace(some).reduce(
      (sum, [id, own]) => sum + Math.min(own.length, Math.ceil(everywhere.pagesTo(from, id)) || 1),
      0,
    ),
  );

  const until = everywhere.reach && everywhere.reach + MICROSECOND;
  await Promise.all(
    bySpace(open).map(async ([conversationId, own]) => {
      const paged = new PagedSearch(context, { conversationId }, { since: firstOpen(own, since) - MICROSECOND, until });
      const left = own.length > 1 ? await searchFor(search, paged, own, (some) => some.length) : own;
      await Promise.all(left.map((one) => read({ conversationId, threadId: one.id }, lastKnown(one, since))));
    }),
  );
}

import { compareInstants, type Instant, isNearlyNewestFirst } from '../base/time.ts';
import type { Page } from '../model/tools.ts';
import { Chain } from './chain.ts';
import type { Listing, ListOptions, Position } from './listing.ts';
import { mergeByTime } from './merge.ts';
import { idDigest, type PagingProgress, resumeToken } from './token.ts';

/** One chain, and how far its current page has been given out. */
class Reader<T> {
  /** How many records of the page are still to come. */
  left = 0;
  /** Those that are behind us, which a resumed run must pass over. */
  passed: T[] = [];
  readonly #chain: Chain<T>;
  #pageStart: Position | undefined;
  #pageEnd: Position | undefined;
  #ahead: Promise<Page<T>> | undefined;

  constructor(listing: Listing<T>, start: Position) {
    this.#chain = new Chain(listing, start);
    this.#pageEnd = start;
  }

  get position(): Position | undefined {
    return this.left > 0 ? this.#pageStart : this.#pageEnd;
  }

  get needsPage(): boolean {
    return this.left === 0 && this.#pageEnd !== undefined;
  }

  async nextPage(size: number, signal: AbortSignal, readsAhead: boolean): Promise<Page<T>> {
    const page = await (this.#ahead ?? this.#chain.advance(size, signal));
    this.#pageStart = this.#pageEnd;
    this.#pageEnd = this.#chain.position;
    this.passed = [];
    this.#ahead = readsAhead && this.#pageEnd ? this.#chain.advance(size, signal) : undefined;
    this.#ahead?.catch(() => {});
    return page;
  }
}

interface Entry<T> {
  record: T;
  time: Instant;
  reader: Reader<T>;
}

/** Asking for no more than is wanted ends the list on a page's edge, where the service's token is enough. */
export function pageSizeFor<T>(listing: Listing<T>, { limit, pageSize }: ListOptions): number {
  const mayDropRecords = listing.keep || listing.isSparse;
  const wanted = mayDropRecords ? listing.largestPage : limit;
  return Math.min(pageSize ?? wanted, listing.largestPage);
}

/** A merge would carry a swapped record far from its place. A page in quite another order is left in it. */
function withoutSwaps<T>(entries: Entry<T>[]): Entry<T>[] {
  const isNearly = isNearlyNewestFirst(entries.map(({ time }) => time));
  return isNearly ? entries.toSorted((a, b) => compareInstants(b.time, a.time)) : entries;
}

/** The plain loop: page by page, up to a limit. Several chains are merged, newest first. */
export async function* inOrder<T>(
  listing: Listing<T>,
  start: PagingProgress,
  { limit, pageSize }: ListOptions,
  signal: AbortSignal,
): AsyncGenerator<Page<T>> {
  const readers = start.positions.map((position) => new Reader(listing, position));
  const isMerge = readers.length > 1;
  // A merge needs one chain's page at a time, so chains run side by side only if each keeps a page ahead.
  const readsAhead = isMerge && limit === Number.POSITIVE_INFINITY;
  /** What was given out and may come again. Where sources overlap in no known order, that is everything. */
  const given = new Set(start.given);
  const digestOf = (record: T): string => idDigest(listing.idOf(record));
  let wanted = limit;

  async function* entriesOf(reader: Reader<T>): AsyncGenerator<Page<Entry<T>>> {
    while (reader.needsPage) {
      const size = pageSizeFor(listing, { limit: given.size > 0 ? listing.largestPage : wanted, pageSize });
      const { records, whyIncomplete } = await reader.nextPage(size, signal, readsAhead);
      const fresh = withoutGiven(records, reader);
      const kept = (await listing.keep?.(fresh)) ?? fresh;
      const entries = kept.map((record) => ({ record, reader, time: (isMerge && listing.timeOf?.(record)) || 0n }));
      reader.left = entries.length;
      yield { records: withoutSwaps(entries), whyIncomplete };
    }
  }

  function withoutGiven(records: T[], reader: Reader<T>): T[] {
    if (given.size === 0 || listing.sourcesOverlap) return records;
    const fresh: T[] = [];
    for (const record of records) {
      if (given.delete(digestOf(record))) reader.passed.push(record);
      else fresh.push(record);
    }
    return fresh;
  }

  /** Moves a record behind us, and says whether it is new. */
  function pass({ record, reader }: Entry<T>): boolean {
    reader.left--;
    if (!listing.sourcesOverlap) {
      reader.passed.push(record);
      return true;
    }
    const digest = digestOf(record);
    const isNew = !given.has(digest);
    given.add(digest);
    return isNew;
  }

  function token(): string | undefined {
    const passed = readers.flatMap((reader) => (reader.left > 0 ? reader.passed : []));
    const positions = readers.flatMap((reader) => reader.position ?? []);
    return resumeToken(listing, { positions, given: [...given, ...passed.map(digestOf)] });
  }

  if (wanted <= 0) return;
  let page: Page<T> = { records: [] };
  for await (const merged of mergeByTime(readers.map(entriesOf), ({ time }) => time, 'newest')) {
    page.whyIncomplete ??= merged.whyIncomplete;
    for (const entry of merged.records) {
      if (wanted === 0) break;
      if (!pass(entry)) continue;
      page.records.push(entry.record);
      wanted--;
    }
    const isOver = wanted === 0 || readers.every((reader) => !reader.position);
    // A page ends only where a request has to be made.
    if (!isOver && !readers.some((reader) => reader.needsPage)) continue;
    yield { ...page, next: token() };
    if (isOver) return;
    page = { records: [] };
  }
}

import type { Page, Shortfall } from '../model/tools.ts';
import { Chain } from './chain.ts';
import { idDigest, type PagingProgress, resumeToken } from './cursor.ts';
import type { Listing, ListOptions, Position } from './listing.ts';

/** One chain, and what is left of its current page. */
class Reader<T> {
  waiting: T[] = [];
  /** Records of the current page that are behind us, which a resumed run must pass over. */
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
    return this.waiting.length > 0 ? this.#pageStart : this.#pageEnd;
  }

  get needsPage(): boolean {
    return this.waiting.length === 0 && this.#pageEnd !== undefined;
  }

  async nextPage(size: number, signal: AbortSignal, readsAhead: boolean): Promise<Page<T>> {
    const page = await (this.#ahead ?? this.#chain.advance(size, signal));
    [this.#pageStart, this.#pageEnd] = [this.#pageEnd, this.#chain.position];
    this.#ahead = readsAhead && this.#pageEnd ? this.#chain.advance(size, signal) : undefined;
    this.#ahead?.catch(() => {});
    return page;
  }
}

/** Asking for no more than is wanted ends the list on a page's edge, where the service's token is enough. */
export function pageSizeFor<T>(listing: Listing<T>, { limit, pageSize }: ListOptions): number {
  return Math.min(pageSize ?? (listing.keep || listing.isSparse ? listing.largestPage : limit), listing.largestPage);
}

/** The plain loop: page by page, up to a limit. Several chains are merged, newest first. */
export async function* inOrder<T>(
  listing: Listing<T>,
  start: PagingProgress,
  { limit, pageSize }: ListOptions,
  signal: AbortSignal,
): AsyncGenerator<Page<T>> {
  const readers = start.positions.map((position) => new Reader(listing, position));
  const given = new Set(start.given);
  const digestOf = (record: T): string => idDigest(listing.idOf(record));
  const headTime = ({ waiting: [head] }: Reader<T>): bigint => (head && listing.timeOf?.(head)) ?? 0n;
  let wanted = limit;

  async function refill(reader: Reader<T>): Promise<Shortfall | undefined> {
    const size = pageSizeFor(listing, { limit: given.size > 0 ? listing.largestPage : wanted, pageSize });
    // A merge needs one chain's page at a time, so chains run side by side only if each keeps a page ahead.
    const page = await reader.nextPage(size, signal, limit === Number.POSITIVE_INFINITY && readers.length > 1);
    const passed: T[] = [];
    const fresh = page.records.filter(
      (record) => !(given.size > 0 && given.delete(digestOf(record)) && passed.push(record)),
    );
    reader.waiting = (await listing.keep?.(fresh)) ?? fresh;
    reader.passed = passed;
    return page.shortfall;
  }

  while (wanted > 0 && readers.some((reader) => reader.position)) {
    const shortfalls = await Promise.all(readers.filter((reader) => reader.needsPage).map(refill));

    const records: T[] = [];
    while (wanted > 0 && !readers.some((reader) => reader.needsPage)) {
      const ready = readers.filter((reader) => reader.waiting.length > 0);
      if (ready.length === 0) break;
      const newest = ready.reduce((a, b) => (headTime(b) > headTime(a) ? b : a));
      const taken = newest.waiting.splice(0, ready.length === 1 ? wanted : 1);
      for (const record of taken) {
        records.push(record);
        newest.passed.push(record);
      }
      wanted -= taken.length;
    }

    const passed = readers.flatMap((reader) => (reader.waiting.length > 0 ? reader.passed : []));
    const positions = readers.flatMap((reader) => reader.position ?? []);
    const next = resumeToken(listing, { positions, given: [...given, ...passed.map(digestOf)] });
    yield { records, next, shortfall: shortfalls.find(Boolean) };
  }
}

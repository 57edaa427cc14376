import { type Instant, latest, type Range } from '../base/time.ts';
import type { Page } from '../model/tools.ts';
import { Chain } from './chain.ts';
import type { Listing, Position } from './listing.ts';

/** A slice of a listing's time, with its own chain of tokens and the pages that the reader has not yet taken. */
export class Window<T> {
  held: Page<T>[] = [];
  /** The memory that the held pages take, in records. */
  weight = 0;
  pagesFetched = 0;
  /** The time of its newest record so far. */
  newest: Instant | undefined;
  /** The times in the last page that had any. */
  lastTimes: Instant[] = [];
  /** It is known to hold no more than a page before this time. */
  floor: Instant | undefined;
  /** What the reader has taken, where it would come again if the window began anew. */
  readonly takenIds: string[] = [];
  /** Whether an earlier run began its chain. */
  readonly isResumed: boolean;
  hasMore = true;
  isBusy = false;
  failure: { error: unknown } | undefined;
  readonly #listing: Listing<T>;
  readonly #chain: Chain<T>;
  #readerToken: string | undefined;

  constructor(listing: Listing<T>, start: Position) {
    this.#listing = listing;
    this.#chain = new Chain(listing, start);
    this.#readerToken = start.token;
    this.floor = this.range.since;
    this.isResumed = start.token !== undefined;
  }

  get range(): Range {
    return this.#chain.range;
  }

  /** Where a later run would go on: at the first page that the reader has not taken. */
  get position(): Position {
    return { ...this.#chain.start, token: this.#readerToken };
  }

  startAt(since: Instant): void {
    this.#chain.startAt(since);
    this.floor = since;
  }

  async fetchPage(size: number, signal: AbortSignal): Promise<void> {
    const page = await this.#chain.advance(size, signal);
    this.held.push(page);
    this.hasMore = page.next !== undefined;
    this.pagesFetched++;
    for (const record of page.records) this.weight += weightOf(this.#listing.lengthOf?.(record) ?? 0);
    const times = page.records.flatMap((record) => this.#listing.timeOf?.(record) ?? []);
    this.newest = latest(this.newest, ...times);
    if (times.length > 0) this.lastTimes = times;
  }

  take(): Page<T>[] {
    const pages = this.held;
    this.held = [];
    this.weight = 0;
    this.#readerToken = pages.at(-1)?.next;
    if (this.#listing.isNewestFirst) return pages;
    for (const record of pages.flatMap((page) => page.records)) this.takenIds.push(this.#listing.idOf(record));
    return pages;
  }
}

/** A record takes about a kilobyte apart from its text, so one with more text than that counts as several. */
function weightOf(textLength: number): number {
  return Math.max(1, textLength / 1000);
}

import { contains, latest, MICROSECOND, type Range } from '../../base/time.ts';
import type { Page } from '../../model/tools.ts';
import { unreadable } from '../../service/advice.ts';
import type { Listing, Position } from './listing.ts';

/** New messages push old ones onto the next page, so repeats are always recent ones. */
const REMEMBERED_IDS = 5_000;
const MOST_EMPTY_PAGES = 500;

/** Follows one chain of page tokens. Every paged request goes through here. */
export class Chain<T> {
  readonly #listing: Listing<T>;
  readonly #start: Position;
  readonly #tokens = new Set<string | undefined>();
  #token: string | undefined;
  #isDone = false;
  #emptyPages = 0;
  #ids = new Set<string>();
  #olderIds = new Set<string>();

  constructor(listing: Listing<T>, start: Position) {
    this.#listing = listing;
    this.#start = start;
    this.#token = start.token;
  }

  /** Where the next page begins; undefined at the end. */
  get position(): Position | undefined {
    return this.#isDone ? undefined : { ...this.#start, token: this.#token };
  }

  /** The next page, less repeats and whatever lies outside the window. It may be empty and not the last. */
  async advance(size: number, signal: AbortSignal): Promise<Page<T>> {
    if (this.#tokens.has(this.#token)) throw unreadable('a page token came round again, so the list would never end');
    if (this.#emptyPages >= MOST_EMPTY_PAGES) throw unreadable(`${MOST_EMPTY_PAGES} pages in a row held nothing new`);
    const { source } = this.#start;
    const page = await this.#listing.fetch({ range: this.#rangeToAsk(), token: this.#token, source, size, signal });

    this.#tokens.add(this.#token);
    this.#token = page.next;
    this.#isDone = page.next === undefined;
    const fresh = page.records.filter((record) => this.#isNew(record));
    this.#emptyPages = fresh.length > 0 ? 0 : this.#emptyPages + 1;
    return { ...page, records: fresh.filter((record) => this.#isInWindow(record)) };
  }

  /** A hair wider than the window, which is then right whether or not the service includes its bounds. */
  #rangeToAsk(): Range {
    const { range = {} } = this.#listing;
    const { since, until } = this.#start.window ?? {};
    return {
      since: latest(range.since, since === undefined ? undefined : since - MICROSECOND),
      until: until ?? range.until,
    };
  }

  #isInWindow(record: T): boolean {
    const { window } = this.#start;
    const time = window && this.#listing.timeOf?.(record);
    return !window || time === undefined || contains(window, time);
  }

  #isNew(record: T): boolean {
    const id = this.#listing.idOf(record);
    if (this.#ids.has(id) || this.#olderIds.has(id)) return false;
    if (this.#ids.size >= REMEMBERED_IDS) [this.#olderIds, this.#ids] = [this.#ids, new Set()];
    this.#ids.add(id);
    return true;
  }
}

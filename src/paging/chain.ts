import { AppError } from '../base/errors.ts';
import type { Instant, Range } from '../base/time.ts';
import type { Page } from '../model/tools.ts';
import type { Listing, Position } from './listing.ts';

/** New messages push old ones onto the next page, so repeats are always recent ones. */
const REMEMBERED_IDS = 5_000;
const MOST_EMPTY_PAGES = 500;

const endless = (why: string): AppError =>
  new AppError('failure', `The service's list would never end: ${why}.`, 'Run the command again.');

/** Follows one chain of page tokens. Every paged request goes through here. */
export class Chain<T> {
  readonly #listing: Listing<T>;
  #start: Position;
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

  get start(): Position {
    return this.#start;
  }

  get range(): Range {
    const { range = {} } = this.#listing;
    const { window = {} } = this.#start;
    return { since: window.since ?? range.since, until: window.until ?? range.until };
  }

  /** Where the next page begins; undefined at the end. */
  get position(): Position | undefined {
    return this.#isDone ? undefined : { ...this.#start, token: this.#token };
  }

  /** The next page, less repeats. It may be empty and not the last. */
  async advance(size: number, signal: AbortSignal): Promise<Page<T>> {
    if (this.#tokens.has(this.#token)) throw endless('a page token came round again');
    if (this.#emptyPages >= MOST_EMPTY_PAGES) throw endless(`${MOST_EMPTY_PAGES} pages in a row held nothing new`);
    const { source } = this.#start;
    const page = await this.#listing.fetch({ range: this.range, token: this.#token, source, size, signal });

    this.#tokens.add(this.#token);
    this.#token = page.next;
    this.#isDone = page.next === undefined;
    const fresh = page.records.filter((record) => this.#isNew(record));
    this.#emptyPages = fresh.length > 0 ? 0 : this.#emptyPages + 1;
    return { ...page, records: fresh };
  }

  /** Leaves out what lies before `since`. Only for a listing that `isNewestFirst`. */
  startAt(since: Instant): void {
    this.#start = { ...this.#start, window: { ...this.#start.window, since } };
  }

  #isNew(record: T): boolean {
    const id = this.#listing.idOf(record);
    if (this.#ids.has(id) || this.#olderIds.has(id)) return false;
    if (this.#ids.size >= REMEMBERED_IDS) [this.#olderIds, this.#ids] = [this.#ids, new Set()];
    this.#ids.add(id);
    return true;
  }
}

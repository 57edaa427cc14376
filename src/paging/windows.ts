import { childOf } from '../base/system.ts';
import type { Instant } from '../base/time.ts';
import type { WhyIncomplete } from '../model/tools.ts';
import { type Cut, Halving } from './halving.ts';
import type { Listing, PagingContext } from './listing.ts';
import { idDigest, type PagingProgress } from './token.ts';
import { Window } from './window.ts';

/** A window waits while this many records lie between it and the reader: some ten megabytes. */
const MOST_RECORDS_AHEAD = 10_000;

export interface WindowOptions {
  pageSize?: number;
  /** For a listing that `isNewestFirst`: gives its records the other way round. */
  isReversed?: boolean;
}

export interface Batch<T> {
  records: T[];
  whyIncomplete?: WhyIncomplete;
  /** What is still to come after these records. */
  rest: PagingProgress;
}

/** Pages through windows of time side by side, and halves one whenever a lane is free. */
class Scheduler<T> {
  readonly #context: PagingContext;
  readonly #listing: Listing<T>;
  readonly #pageSize: number;
  readonly #isReversed: boolean;
  /** In the reader's order. Between them they cover all that it has not taken. */
  readonly #windows: Window<T>[];
  /** Digests of records that the reader has, and that will come again. */
  readonly #given: Set<string>;
  readonly #halving: Halving<T>;
  readonly #stop: AbortController;
  #weightTaken = 0;
  #wake = (): void => {};

  constructor(context: PagingContext, listing: Listing<T>, start: PagingProgress, options: WindowOptions) {
    this.#context = context;
    this.#listing = listing;
    this.#pageSize = Math.min(options.pageSize ?? listing.largestPage, listing.largestPage);
    this.#isReversed = options.isReversed ?? false;
    this.#windows = this.#turned(start.positions).map((position) => new Window(listing, position));
    this.#given = new Set(start.given);
    this.#halving = new Halving(listing.isNewestFirst ?? false);
    this.#stop = childOf(context.signal);
  }

  /** Requests start only while the reader is asking, so a slow reader holds the fetch back. */
  async *batches(): AsyncGenerator<Batch<T>> {
    try {
      for (let head = this.#windows[0]; head; head = this.#windows[0]) {
        if (this.#isReady(head)) {
          yield this.#take(head);
          continue;
        }
        if (head.failure) throw head.failure.error;
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
          this.#cutWindows(head);
          this.#fetchPages();
        });
      }
    } finally {
      this.#stop.abort();
    }
  }

  /** Between newest first and the reader's order, either way. */
  #turned<Item>(items: Item[]): Item[] {
    return this.#isReversed ? items.toReversed() : items;
  }

  /** A window's oldest records come last, so in reverse it is taken whole. */
  #isReady(head: Window<T>): boolean {
    return head.held.length > 0 && !(this.#isReversed && head.hasMore);
  }

  #take(head: Window<T>): Batch<T> {
    this.#weightTaken += head.weight;
    const pages = head.take();
    if (!head.hasMore) this.#windows.shift();
    const records: T[] = [];
    for (const record of pages.flatMap((page) => page.records)) {
      const isRepeat = this.#given.size > 0 && this.#given.delete(idDigest(this.#listing.idOf(record)));
      if (!isRepeat) records.push(record);
    }
    return {
      records: this.#turned(records),
      whyIncomplete: pages.find((page) => page.whyIncomplete)?.whyIncomplete,
      rest: { positions: this.#turned(this.#windows).map((window) => window.position), given: [...this.#given] },
    };
  }

  /** Whether any window may fetch but the one that the reader is waiting for. */
  #mayRunAhead(): boolean {
    // A reader of the oldest records may want no more than those.
    if (this.#isReversed && this.#weightTaken === 0) return false;
    // Pages that the reader does not get to before the cap on requests are lost. This loses half at most.
    const pagesAhead = this.#windows.reduce((sum, window) => sum + window.held.length + Number(window.isBusy), 0);
    return pagesAhead < this.#context.budget.remaining;
  }

  /** Those that have more to fetch, and are near enough to the reader. */
  #activeWindows(): Window<T>[] {
    const active: Window<T>[] = [];
    let weight = 0;
    for (const window of this.#mayRunAhead() ? this.#windows : this.#windows.slice(0, 1)) {
      weight += window.weight;
      const isTooFar = weight >= MOST_RECORDS_AHEAD && window !== this.#windows[0];
      if (window.failure || isTooFar) break;
      if (window.hasMore) active.push(window);
    }
    return active;
  }

  #cutWindows(head: Window<T>): void {
    // In reverse, a batch may be as large as all before it: the first comes soon, and few cuts are needed later.
    const isTooLarge = this.#isReversed && head.weight > Math.min(this.#weightTaken, MOST_RECORDS_AHEAD);
    const first = isTooLarge && !head.isBusy ? this.#halving.towardsOldest(head) : undefined;
    if (first) this.#cut(first);

    const candidates = new Set(this.#activeWindows());
    for (let lanes = this.#freeLanes(); lanes > 0; lanes--) {
      const cut = this.#halving.forLane([...candidates], this.#context.budget.concurrency);
      if (!cut) return;
      candidates.delete(cut.window);
      // A busy window is cut when its page has come. The lane is kept for it.
      if (!cut.window.isBusy) this.#cut(cut);
    }
  }

  /** Lanes that neither this fetch nor any other of the client has a use for. */
  #freeLanes(): number {
    if (!this.#mayRunAhead()) return 0;
    const { concurrency, idleLanes } = this.#context.budget;
    const active = this.#activeWindows();
    const aboutToFetch = active.filter((window) => !window.isBusy).length;
    return Math.min(concurrency - active.length, idleLanes - aboutToFetch);
  }

  #cut({ window, at }: Cut<T>): void {
    this.#halving.noteCut(window);
    const older = new Window(this.#listing, { window: { since: window.range.since, until: at } });
    older.floor = window.floor;
    if (this.#listing.isNewestFirst) {
      window.startAt(at);
      this.#replace(window, [window, older]);
    } else {
      this.#occupy(window, this.#restart(window, older, at));
    }
  }

  /**
   * In no known order, only the end of its own chain shows that a window is whole, so both halves have to begin anew.
   * The older one is tried first: if it is only a page, the window is better left as it is.
   */
  async #restart(window: Window<T>, older: Window<T>, at: Instant): Promise<void> {
    await this.#fetchPage(older);
    if (!older.hasMore) {
      window.floor = at;
      this.#halving.noteKept(window);
      return;
    }
    this.#halving.noteRestart(window);
    for (const id of window.takenIds) this.#given.add(idDigest(id));
    this.#replace(window, [new Window(this.#listing, { window: { since: at, until: window.range.until } }), older]);
  }

  #replace(window: Window<T>, newestFirst: Window<T>[]): void {
    this.#windows.splice(this.#windows.indexOf(window), 1, ...this.#turned(newestFirst));
  }

  #fetchPages(): void {
    const busy = this.#windows.filter((window) => window.isBusy).length;
    const lanes = Math.max(0, this.#context.budget.concurrency - busy);
    const waiting = this.#activeWindows().filter((window) => !window.isBusy);
    for (const window of waiting.slice(0, lanes)) this.#occupy(window, this.#fetchPage(window));
  }

  async #fetchPage(window: Window<T>): Promise<void> {
    await window.fetchPage(this.#pageSize, this.#stop.signal);
    this.#halving.notePage(window);
  }

  #occupy(window: Window<T>, work: Promise<void>): void {
    window.isBusy = true;
    work
      .catch((error: unknown) => {
        window.failure = { error };
      })
      .finally(() => {
        window.isBusy = false;
        this.#wake();
      });
  }
}

/** Fetches everything from `start` on, several windows of time side by side, and gives it out newest window first. */
export function inWindows<T>(
  context: PagingContext,
  listing: Listing<T>,
  start: PagingProgress,
  options: WindowOptions,
): AsyncGenerator<Batch<T>> {
  return new Scheduler(context, listing, start, options).batches();
}

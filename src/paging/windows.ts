import { childOf } from '../base/system.ts';
import type { Instant } from '../base/time.ts';
import type { Page, Shortfall } from '../model/tools.ts';
import { Chain } from './chain.ts';
import { idDigest, type PagingProgress } from './cursor.ts';
import { type FetchTotals, MOST_PAGES_TO_REDO, type Piece, type Sample, WindowSplitter } from './cutting.ts';
import type { Listing, PagingContext, Position } from './listing.ts';

/** Records fetched ahead of the reader. It bounds memory, and the requests lost when a reader stops early. */
const MOST_RECORDS_AHEAD = 20_000;
/** A record with more text than this counts as several. */
const USUAL_LENGTH = 800;

export interface WindowOptions {
  pageSize?: number;
  /** Shared by fetches that run side by side. */
  totals?: FetchTotals;
  /** The reader drops records that it already has, so a chain taken up half-way may start over. */
  dropsRepeats?: boolean;
}

export interface Batch<T> {
  records: T[];
  shortfall?: Shortfall;
  /** What is still to come after these records. */
  rest: PagingProgress;
}

/** A slice of time, paged to its end unless it is cut into smaller ones. */
class Window<T> implements Sample {
  readonly chain: Chain<T>;
  readonly piece: Piece;
  readonly fetched: (Page<T> & { after?: Position; weight: number })[] = [];
  /** The place up to which records were given out; undefined once they all are. */
  rest: Position | undefined;
  pages: number;
  /** Kept only while a cut is possible: the times seen, and the IDs given out. */
  times: Instant[] | undefined = [];
  givenIds: string[] = [];
  isBusy = false;
  /** Whether it has fetched a page since a cut was last considered. */
  hasNews = false;
  failure?: { error: unknown };

  constructor(listing: Listing<T>, start: Position, piece: Piece = { range: start.window ?? {}, role: 'first' }) {
    this.chain = new Chain(listing, start);
    this.piece = piece;
    this.rest = start;
    this.pages = start.pages ?? 0;
  }

  get isOpen(): boolean {
    return this.chain.position !== undefined && !this.failure;
  }
}

/**
 * Fetches everything, several windows of time side by side, and gives it out newest window first.
 *
 * A window is never shortened on the strength of the times that it has shown, as the order is not documented.
 * It is replaced by smaller windows that cover all of it, and records that come a second time are dropped.
 */
export async function* inWindows<T>(
  context: PagingContext,
  listing: Listing<T>,
  start: PagingProgress,
  { pageSize = listing.largestPage, totals, dropsRepeats }: WindowOptions,
): AsyncGenerator<Batch<T>> {
  const { budget } = context;
  const size = Math.min(pageSize, listing.largestPage);
  const windows = start.positions.map((position) => new Window(listing, position));
  // A chain taken up half-way cannot start over: what it gave out before is not known.
  for (const window of windows) if (window.rest?.token && !dropsRepeats) window.times = undefined;
  const given = new Set(start.given);
  const splitter = new WindowSplitter(budget, listing.range ?? {}, size, totals);
  const stop = childOf(context.signal);
  let wake = (): void => {};

  function occupy(window: Window<T>, work: Promise<void>): void {
    window.isBusy = true;
    work
      .catch((error: unknown) => {
        window.failure = { error };
      })
      .finally(() => {
        window.isBusy = false;
        wake();
      });
  }

  async function fetchPage(window: Window<T>): Promise<void> {
    const page = await window.chain.advance(size, stop.signal);
    const { position } = window.chain;
    const pages = ++window.pages;
    const text = page.records.reduce((sum, record) => sum + (listing.lengthOf?.(record) ?? 0), 0);
    window.fetched.push({
      ...page,
      after: position && { ...position, pages },
      weight: Math.max(size, text / USUAL_LENGTH),
    });

    const times = page.records.flatMap((record) => listing.timeOf?.(record) ?? []);
    window.times =
      pages <= MOST_PAGES_TO_REDO && times.length === page.records.length ? window.times?.concat(times) : undefined;
    window.hasNews = true;
    splitter.observe(window, times, !position);
  }

  function replace(window: Window<T>, pieces: Piece[]): void {
    splitter.commit(window, pieces);
    for (const id of window.givenIds) given.add(idDigest(id));
    windows.splice(
      windows.indexOf(window),
      1,
      ...pieces.map((piece) => new Window(listing, { window: piece.range }, piece)),
    );
  }

  /** Most listings end soon. One request tells whether this one reaches far enough back to be worth a cut. */
  async function scoutThenReplace(window: Window<T>, pieces: Piece[]): Promise<void> {
    const until = pieces[0]?.range.since;
    const { next } = await new Chain(listing, { window: { ...window.piece.range, until } }).advance(size, stop.signal);
    if (next) replace(window, pieces);
    else window.piece.floor = until;
  }

  function considerCuts(): void {
    for (const window of windows.filter(({ hasNews, isOpen, isBusy }) => hasNews && isOpen && !isBusy)) {
      window.hasNews = false;
      const pieces = splitter.propose(window, windows.filter(({ isOpen }) => isOpen).length);
      if (pieces.length === 0) continue;
      if (window.piece.role === 'first') occupy(window, scoutThenReplace(window, pieces));
      else replace(window, pieces);
    }
  }

  function launch(): void {
    considerCuts();
    let busy = windows.filter((window) => window.isBusy).length;
    const ahead = windows.flatMap((window) => window.fetched);
    const hasRoom = ahead.reduce((sum, page) => sum + page.weight, 0) < MOST_RECORDS_AHEAD;

    for (const [index, window] of windows.entries()) {
      if (window.failure || busy >= budget.concurrency) break;
      const isAwaited = index === 0 && window.fetched.length === 0;
      // Near the cap on requests, pages fetched ahead might never be reached.
      const mayRunAhead = hasRoom && ahead.length + busy < budget.remaining;
      if (!window.isOpen || window.isBusy || !(isAwaited || mayRunAhead)) continue;
      busy++;
      occupy(window, fetchPage(window));
    }
  }

  function takeFetched(head: Window<T>): Batch<T> {
    const pages = head.fetched.splice(0);
    const records = pages.flatMap((page) => page.records);
    head.givenIds = head.times ? head.givenIds.concat(records.map(listing.idOf)) : [];
    head.rest = pages.at(-1)?.after;
    if (!head.rest) windows.shift();
    return {
      records: records.filter((record) => given.size === 0 || !given.delete(idDigest(listing.idOf(record)))),
      shortfall: pages.find((page) => page.shortfall)?.shortfall,
      rest: { positions: windows.flatMap((window) => window.rest ?? []), given: [...given] },
    };
  }

  try {
    // Requests start only here, while the reader is asking, so a slow reader holds the fetch back.
    for (let head = windows[0]; head; head = windows[0]) {
      if (head.fetched.length > 0) {
        yield takeFetched(head);
        launch();
      } else if (head.failure) {
        throw head.failure.error;
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve;
          launch();
        });
      }
    }
  } finally {
    stop.abort();
  }
}

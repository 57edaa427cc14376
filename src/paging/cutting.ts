import { compareInstants, type Instant, isNewestFirst, latest, MICROSECOND, type Range } from '../base/time.ts';
import type { Allowance } from './listing.ts';

// Where to cut a window of time. Nothing here can change the results, only how many requests and round trips they take.
// A cut wastes the pages that the window had fetched, and about half a page for each new window. The numbers come from
// simulating many kinds of history; check a change with `npm run bench -- bulk`. A pace is the time that a page spans.

/** A window that has fetched more than this is never started over. */
export const MOST_PAGES_TO_REDO = 60;
const PAGES_IN_A_WINDOW = 19;
/** Pages fetched before a cut: of a whole listing, of a window that proves dense, and of one in no order of time. */
const PATIENCE = { first: 4, dense: 7, denseInLongBursts: 4, unordered: 8 };
const NEW_WINDOWS = { first: 2, dense: 1, rest: 5 };
/** Bursts of this many pages are cut at their own pace. Shorter ones are averaged with the silences between them. */
const LONG_BURST_PAGES = 14;
/** A stretch this many times emptier than the one beside it counts as a silence. */
const SILENCE = 6;
const PACES_KEPT = 200;
const WASTE = { allowed: 21, perUsefulPage: 0.16 };
/** Close to the cap on requests, the plain loop gets the most out of what is left. */
const FEWEST_REQUESTS_LEFT = 100;

/** The windows laid one after another down from `top`, and the pages that they hold or are expected to. */
interface Series {
  top: Instant;
  pages: number;
}

export interface Piece {
  range: Range;
  /** `sized` should hold about PAGES_IN_A_WINDOW; `rest` is whatever lies beyond. */
  role: 'first' | 'sized' | 'rest';
  series?: Series;
  /** Known to hold less than a page before this. */
  floor?: Instant;
}

/** A window, and what it has shown so far. */
export interface Sample {
  piece: Piece;
  pages: number;
  /** Undefined once it can no longer be cut. */
  times: Instant[] | undefined;
}

/** The lanes and waste of fetches that run side by side. */
export class FetchTotals {
  /** One for each fetch that is running or waiting to. */
  lanesTaken = 0;
  requests = 0;
  waste = 0;
}

const span = (newer: Instant | undefined, older: Instant | undefined): number => Number((newer ?? 0n) - (older ?? 0n));

export class WindowSplitter {
  readonly #budget: Allowance;
  readonly #range: Range;
  readonly #pageSize: number;
  readonly #totals: FetchTotals;
  readonly #recentPaces: number[] = [];
  #pagesSeen = 0;
  #silences = 0;

  constructor(budget: Allowance, range: Range, pageSize: number, totals = new FetchTotals()) {
    this.#budget = budget;
    this.#range = range;
    this.#pageSize = pageSize;
    this.#totals = totals;
  }

  observe({ piece, pages }: Sample, page: Instant[], isLast: boolean): void {
    this.#totals.requests++;
    if (isLast && pages === 1 && page.length === 0 && piece.series) this.#totals.waste += 0.5;
    if (isLast && piece.role === 'sized' && piece.series) piece.series.pages += pages - 0.5 - PAGES_IN_A_WINDOW;
    if (page.length < 2) return;

    const halves = [span(page[0], page[page.length >> 1]), span(page[page.length >> 1], page.at(-1))];
    const pagePace = (span(page[0], page.at(-1)) * this.#pageSize) / page.length;
    const endsEarly = isLast && span(page.at(-1), piece.range.since) > SILENCE * pagePace;
    if (page.length * 2 >= this.#pageSize && this.#recentPaces.push(pagePace) > PACES_KEPT) this.#recentPaces.shift();
    this.#pagesSeen += page.length / this.#pageSize;
    if (endsEarly || Math.max(...halves) > SILENCE * Math.min(...halves)) this.#silences++;
  }

  /** Pieces that cover the window between them, newest first; none if it is better left alone. */
  propose(sample: Sample, openWindows: number): Piece[] {
    const { piece, pages, times } = sample;
    const { concurrency, remaining } = this.#budget;
    const { lanesTaken, requests, waste } = this.#totals;
    const spareLanes = concurrency - openWindows - Math.max(0, lanesTaken - 1);
    const allowed = WASTE.allowed + WASTE.perUsefulPage * (requests - waste);
    const isAffordable = pages === 1 || waste + pages <= allowed;
    if (!times || times.length < 2 || spareLanes < 1 || !isAffordable || remaining < FEWEST_REQUESTS_LEFT + pages)
      return [];

    const series = (piece.role === 'rest' && piece.series) || { top: times[0] ?? 0n, pages: 0 };
    const wanted = isNewestFirst(times)
      ? this.#byPace(sample, times, series)
      : this.#bySample(sample, times, concurrency);
    const cuts = this.#usable(wanted, piece).slice(0, spareLanes);
    if (cuts.length === 0) return [];
    const edges = [piece.range.until, ...cuts, piece.range.since];
    return edges.slice(1).map((since, index) => ({
      range: { since, until: edges[index] },
      role: index < cuts.length ? 'sized' : 'rest',
      series,
      floor: piece.floor,
    }));
  }

  /** Books a proposal that was carried out. */
  commit({ piece, pages }: Sample, pieces: Piece[]): void {
    const series = pieces[0]?.series;
    if (series) series.pages += (pieces.length - 1) * PAGES_IN_A_WINDOW;
    this.#totals.waste += pages + (pieces.length - 1) / 2 + Number(piece.role === 'first');
  }

  /** Newest first: lays windows further into the past, at the pace of the messages so far. */
  #byPace({ piece, pages }: Sample, times: Instant[], series: Series): Instant[] {
    const hasLongBursts = this.#pagesSeen > LONG_BURST_PAGES * (this.#silences + 0.1);
    const kind = piece.role === 'sized' || (piece.floor !== undefined && piece.role === 'first') ? 'dense' : piece.role;
    const patience = kind === 'rest' ? 1 : PATIENCE[kind === 'dense' && hasLongBursts ? 'denseInLongBursts' : kind];
    if (pages < patience) return [];

    const oldest = times.at(-1) ?? 0n;
    const ownPace = (span(times[0], oldest) * this.#pageSize) / times.length;
    const seriesPace = span(series.top, oldest) / (series.pages + 1);
    let [pace, windows] = [ownPace, NEW_WINDOWS[kind]];
    if (kind === 'dense') pace = Math.min(ownPace, 3 * span(times.at(-this.#pageSize) ?? times[0], oldest));
    else if (kind === 'rest' && hasLongBursts && seriesPace > 4 * ownPace) windows = 1;
    else if (kind === 'rest') pace = seriesPace ** 0.8 * Math.max(ownPace, 1) ** 0.2;

    if (kind !== 'dense') pace = this.#withoutRareSilences(pace);

    const floor = latest(piece.range.since, piece.floor, this.#range.since);
    const pagesLeft = floor === undefined ? Number.POSITIVE_INFINITY : span(oldest, floor) / pace;
    if (pace === 0 || pagesLeft < (kind === 'dense' ? 3.5 : 1) * PAGES_IN_A_WINDOW) return [];
    const pagesToCuts = Array.from(
      { length: windows },
      (_, index) => (index + 1) * PAGES_IN_A_WINDOW - Math.min(pages, PAGES_IN_A_WINDOW / 2),
    );
    return pagesToCuts
      .filter((distance) => distance + PAGES_IN_A_WINDOW / 2 < pagesLeft)
      .map((distance) => oldest - BigInt(Math.round(distance * pace)));
  }

  /** A few long silences inflate an average. Where they are far longer still, they are the rule and have to count. */
  #withoutRareSilences(pace: number): number {
    const paces = this.#recentPaces.toSorted((a, b) => a - b);
    const usual = paces[Math.floor((paces.length - 1) * 0.6)] ?? pace;
    return pace < SILENCE * usual ? Math.min(pace, 1.5 * usual) : pace;
  }

  /** By relevance, say: the times seen are a fair sample, so they are cut into equal shares, once. */
  #bySample({ piece, pages }: Sample, times: Instant[], shares: number): Instant[] {
    if (piece.role !== 'first' || pages < PATIENCE.unordered || isNewestFirst(times.toReversed())) return [];
    const sorted = times.toSorted((a, b) => compareInstants(b, a));
    return Array.from(
      { length: shares - 1 },
      (_, index) => sorted[Math.floor(((index + 1) * sorted.length) / shares)] ?? 0n,
    );
  }

  /** On whole microseconds, in order, and strictly inside both the window and the user's own bounds. */
  #usable(cuts: Instant[], { range }: Piece): Instant[] {
    const floor = latest(range.since, this.#range.since, 0n) ?? 0n;
    const ceiling = range.until ?? this.#range.until;
    const aligned = new Set(cuts.map((cut) => cut - (cut % MICROSECOND)));
    return [...aligned].filter((cut) => cut > floor + MICROSECOND && (ceiling === undefined || cut < ceiling));
  }
}

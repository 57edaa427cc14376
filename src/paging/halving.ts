import { compareInstants, earliest, type Instant, isNearlyNewestFirst, latest, MILLISECOND } from '../base/time.ts';
import type { Window } from './window.ts';

// Which window to halve, and where. Nothing here can change the results, only the requests and the time that they take.

/** One request may be wasted for every three that a plain loop would make too. */
const USEFUL_PER_WASTED = 3;
/** The least that a cut of a search wastes: one page that is fetched again, and one more last page. */
const CHEAPEST_RESTART = 2;

export interface Cut<T> {
  window: Window<T>;
  at: Instant;
}

/** Chooses the cuts of one fetch, and keeps count of what they cost. */
export class Halving<T> {
  /** Whether a window that is cut keeps its pages. Otherwise it begins anew. */
  readonly #keepsPages: boolean;
  #newest: Instant | undefined;
  /** Pages that were not the last of their window, and are not fetched again. */
  #useful = 0;
  #wasted = 0;
  #windowsEnded = 0;
  #hasRestarted = false;

  constructor(keepsPages: boolean) {
    this.#keepsPages = keepsPages;
  }

  notePage(window: Window<T>): void {
    this.#newest = latest(this.#newest, window.newest);
    if (window.hasMore) this.#useful++;
    else this.#windowsEnded++;
  }

  noteCut(window: Window<T>): void {
    this.#wasted += this.#costOf(window);
  }

  /** The cut of a search was tried, and the window left as it was. */
  noteKept({ pagesFetched }: Window<T>): void {
    this.#wasted -= pagesFetched;
  }

  noteRestart({ pagesFetched }: Window<T>): void {
    this.#useful -= pagesFetched;
    this.#hasRestarted = true;
  }

  /** To fill a free lane: the window with the most time left, of those whose cut has been earned. */
  forLane(windows: Window<T>[], lanes: number): Cut<T> | undefined {
    // Beginning anew gets dearer with each page, faster than a few lanes earn. So a search has to earn only the try
    // of its first cut. If that shows it to be long, it gets an advance, enough to fill each lane once.
    const advance = this.#hasRestarted ? CHEAPEST_RESTART * lanes : 0;
    const allowed = advance + this.#useful / USEFUL_PER_WASTED - this.#wasted;
    const affordable = windows.filter((window) => (this.#hasRestarted ? this.#costOf(window) : 1) <= allowed);
    const cuts = affordable.flatMap((window) => this.#cutOf(window) ?? []);
    return cuts.sort((a, b) => compareInstants(timeLeft(b.window), timeLeft(a.window)))[0];
  }

  /**
   * To get to the oldest records sooner. A cut wastes nothing until a window ends, so only those are counted here, and
   * the way back through a long history takes one request for each cut.
   */
  towardsOldest(window: Window<T>): Cut<T> | undefined {
    return this.#windowsEnded + 1 <= this.#useful / USEFUL_PER_WASTED ? this.#cutOf(window) : undefined;
  }

  /** One more window has one more last page, which may be empty. One that begins anew also repeats its pages. */
  #costOf(window: Window<T>): number {
    return this.#keepsPages ? 1 : 1 + window.pagesFetched;
  }

  #cutOf(window: Window<T>): Cut<T> | undefined {
    if (window.lastTimes.length === 0) return undefined;
    const time = this.#keepsPages ? this.#middleOfRest(window) : this.#whereRestartPays(window);
    if (time === undefined) return undefined;
    // The service is asked in whole milliseconds.
    const at = time - (time % MILLISECOND);
    return at > (window.floor ?? 0n) ? { window, at } : undefined;
  }

  #middleOfRest(window: Window<T>): Instant {
    const reached = reachOf(window);
    const half = timeLeft(window) / 2n;
    if (window.floor !== undefined) return reached - half;
    // A period with no start has no middle. The newer part gets what should pay for all the pages so far.
    const soFar = (this.#newest ?? reached) - reached;
    return reached - earliest(half, soFar * BigInt(USEFUL_PER_WASTED));
  }

  #whereRestartPays(window: Window<T>): Instant | undefined {
    const { lastTimes, pagesFetched, newest = 0n } = window;
    // What an earlier run gave out is not known, so it could not be dropped when it came again.
    if (window.isResumed) return undefined;
    if (isNearlyNewestFirst(lastTimes)) {
      const pagesLeft = (pagesFetched * Number(timeLeft(window))) / Number(newest - reachOf(window));
      return pagesLeft > USEFUL_PER_WASTED * this.#costOf(window) ? this.#middleOfRest(window) : undefined;
    }
    // By relevance, say, a page is a fair sample of the window's times, but only going on shows that it is long.
    const isSample = !isNearlyNewestFirst(lastTimes.toReversed());
    const median = lastTimes.toSorted(compareInstants)[lastTimes.length >> 1];
    return isSample && pagesFetched >= USEFUL_PER_WASTED ? median : undefined;
  }
}

function reachOf({ lastTimes: [first = 0n, ...others] }: Window<unknown>): Instant {
  return earliest(first, ...others);
}

function timeLeft(window: Window<unknown>): Instant {
  return reachOf(window) - (window.floor ?? 0n);
}

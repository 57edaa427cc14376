import type { Clock } from '../../base/system.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../base/time.ts';
import type { Ration } from '../feed/priority.ts';

const QUICKEST_MS = 5 * SECOND_MS;
const SLOWING = 1.5;
/** A watch may always make one request in this time, which comes to 1,440 a day. */
const MS_A_REQUEST = MINUTE_MS;
/** An idle watch stays a little under that. */
const IDLE_MS_A_REQUEST = 61 * SECOND_MS;
/** Requests beyond those that any 24 hours may take, so that a day stays within 2,500. */
const SPARE = 1000;
/** With more spare requests than this, nothing is held back. */
const AMPLE = 880;
/** Reads that can wait get this share of the spare requests in one poll, so that some are left for those that cannot. */
const SHARE_OF_A_POLL = 1 / 35;
/** The longest wait while some requests are spare, and once hardly any are. */
const LONGEST_WAIT_MS = { usual: 3 * MINUTE_MS, last: 5 * MINUTE_MS };
const HARDLY_ANY = 120;
/** Reads that fit into the longest wait beside the list and the search. */
const FEWEST_READS = 2;

/** Quick while messages arrive, slow when idle, and within the day's budget either way. */
export class Pace {
  readonly #clock: Clock;
  /** The requests of each poll in the last 24 hours, the latest first. */
  readonly #polls: { atMs: number; requests: number }[] = [];
  #waitMs = QUICKEST_MS;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  spend(requests: number): void {
    const atMs = this.#clock.now();
    this.#polls.unshift({ atMs, requests });
    while ((this.#polls.at(-1)?.atMs ?? atMs) <= atMs - DAY_MS) this.#polls.pop();
  }

  /** `owed` requests are already spoken for. */
  ration(owed: number): Ration {
    const spare = Math.max(0, this.#spare - owed);
    return {
      all: Math.floor(spare) + FEWEST_READS,
      accountedFor: Math.floor(spare > AMPLE ? spare : spare * SHARE_OF_A_POLL) + FEWEST_READS,
    };
  }

  /** The wait before the next poll, and whether the budget has made it longer. */
  wait(foundAny: boolean, idleCost: number, owed: number): { ms: number; isForBudget: boolean } {
    const idleMs = idleCost * IDLE_MS_A_REQUEST;
    this.#waitMs = foundAny ? QUICKEST_MS : Math.min(idleMs, this.#waitMs * SLOWING);
    // The fewer requests are spare, the more of its cost a poll has to earn back by waiting.
    const spare = this.#spare - owed;
    const share = spare < HARDLY_ANY ? 1.25 : Math.max(0, 1 - spare / AMPLE);
    const earnedMs = Math.min(
      LONGEST_WAIT_MS[spare < HARDLY_ANY ? 'last' : 'usual'],
      (this.#polls[0]?.requests ?? 0) * MS_A_REQUEST * share,
    );
    // Where a poll leads to reads, quick polls would spend what those need later in the day.
    const budgetMs = idleCost > 1 && spare < AMPLE ? Math.max(earnedMs, idleMs) : earnedMs;
    return { ms: Math.max(this.#waitMs, budgetMs), isForBudget: budgetMs > this.#waitMs };
  }

  /** What can be spent now while every 24 hours that hold this moment keep their request a minute. */
  get #spare(): number {
    const nowMs = this.#clock.now();
    let [spent, excess] = [0, 0];
    for (const { atMs, requests } of this.#polls) {
      spent += requests;
      excess = Math.max(excess, spent - (nowMs - atMs) / MS_A_REQUEST);
    }
    return SPARE - excess;
  }
}

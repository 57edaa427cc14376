import { childOf, DONE } from '../base/system.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../base/time.ts';
import type { ToolContext } from '../service/context.ts';
import { type Pace, paceOf, USUAL_WAIT_MS } from './pace.ts';

/** Under a fixed interval, every tenth poll looks for what moved nothing, as every tenth usual poll does. */
const POLLS_PER_CHECK = 10;

export interface PollSettings {
  /** How old a list of conversations that another process made may be; 0 to ask for one's own. */
  maxListAgeMs: number;
  checksNow: boolean;
}

/** Why the next poll is further away than a minute. */
export interface Delay {
  reason: 'slow' | 'paused';
  waitMs: number;
}

export interface PollerOptions {
  isOnePlace(): boolean;
  /** A pace of the user's own, which the quota does not change. */
  intervalMs?: number;
  /** How long until the last poll is due. */
  msLeft?(): number;
  /** Hears of each reason at most once for a wait, and once an hour. */
  onDelay(delay: Delay): void;
}

/** The one polling loop. It says when to poll, and sleeps in between. */
export class Poller {
  /** Set while the next poll is held back. It is renewed every minute. */
  delay: Delay | undefined;
  readonly #context: ToolContext;
  readonly #options: PollerOptions;
  readonly #toldMs = { slow: Number.NEGATIVE_INFINITY, paused: Number.NEGATIVE_INFINITY };
  /** When the latest poll began, or when the list that it used was made. */
  #polledMs = 0;
  #newsMs = Number.NEGATIVE_INFINITY;
  #lastCost = 0;
  #isQuick = false;
  #isAsked = false;
  #isHeld = false;
  #sleep: AbortController | undefined;

  constructor(context: ToolContext, options: PollerOptions) {
    this.#context = context;
    this.#options = options;
  }

  /** There was a message or a key, so polls are quick for a while. */
  noteNews(): void {
    this.#newsMs = this.#context.clock.now();
    if (!this.#isQuick) this.#sleep?.abort(DONE);
  }

  /** The age of another process's list counts towards the wait. */
  noteListed(listedMs: number | undefined): void {
    this.#polledMs = listedMs ?? this.#polledMs;
  }

  /** Polls at once, whatever the pace. */
  ask(): void {
    this.#isAsked = true;
    this.#sleep?.abort(DONE);
  }

  /** Makes no poll until one is asked for. */
  hold(): void {
    this.#isHeld = true;
  }

  /** Yields when each poll is due, without end. The caller polls before it takes the next. */
  async *polls(): AsyncGenerator<PollSettings> {
    const { budget, clock, ledger } = this.#context;
    let pace = this.#pace();
    for (let polls = 0; ; polls++) {
      const isOwn = polls === 0 || this.#isAsked;
      const isTenth = pace.kind === 'fixed' && polls % POLLS_PER_CHECK === POLLS_PER_CHECK - 1;
      const checksNow = this.#isAsked || isTenth;
      const usedBefore = budget.used;
      this.#isAsked = false;
      this.#isHeld = false;
      this.#polledMs = clock.now();
      yield { checksNow, maxListAgeMs: isOwn ? 0 : Math.min(pace.waitMs, USUAL_WAIT_MS) };

      this.#lastCost = budget.used - usedBefore;
      if (pace.kind === 'quick') ledger.noteQuick(this.#lastCost);
      pace = await this.#wait();
    }
  }

  #pace(): Pace {
    const { isOnePlace, intervalMs } = this.#options;
    if (intervalMs !== undefined) return { waitMs: intervalMs, kind: 'fixed' };
    return paceOf(this.#context.ledger, {
      isOnePlace: isOnePlace(),
      sinceNewsMs: this.#ageOf(this.#newsMs),
      sincePollMs: this.#ageOf(this.#polledMs),
      lastCost: this.#lastCost,
    });
  }

  /** If the clock has gone back since, nothing tells how long ago that was, so it counts as a day. */
  #ageOf(ms: number): number {
    const ageMs = this.#context.clock.now() - ms;
    return ageMs < 0 ? DAY_MS : ageMs;
  }

  #holdBack(delay: Delay): void {
    this.delay = delay;
    const toldMs = this.#toldMs[delay.reason];
    if (toldMs >= this.#polledMs || this.#ageOf(toldMs) < HOUR_MS) return;
    this.#toldMs[delay.reason] = this.#context.clock.now();
    this.#options.onDelay(delay);
  }

  /** Sleeps a minute at most at a time, since other processes change the ledger, and a timer stops while the machine does. */
  async #wait(): Promise<Pace> {
    const { clock, ledger, signal } = this.#context;
    const { msLeft = () => Number.POSITIVE_INFINITY } = this.#options;
    for (;;) {
      signal.throwIfAborted();
      this.delay = undefined;
      const pace = this.#pace();
      this.#isQuick = pace.kind === 'quick';
      const dueMs = this.#isHeld ? Number.POSITIVE_INFINITY : pace.waitMs - this.#ageOf(this.#polledMs);
      const { pausedMs } = ledger;
      const waitMs = Math.min(Math.max(dueMs, pausedMs), msLeft());
      if (waitMs <= 0 || this.#isAsked) return pace;

      if (pausedMs > 0) this.#holdBack({ reason: 'paused', waitMs: pausedMs });
      else if (pace.kind === 'slow') this.#holdBack({ reason: 'slow', waitMs: dueMs });
      this.#sleep = childOf(signal);
      await clock.sleep(Math.min(waitMs, MINUTE_MS), this.#sleep.signal).catch(() => {});
      this.#sleep.abort(DONE);
    }
  }
}

import pLimit, { type LimitFunction } from 'p-limit';
import { textOf } from '../base/json.ts';
import { Exit, Problem } from '../base/problem.ts';
import type { Clock } from '../base/system.ts';
import { count } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import { effectOf, type ToolCall } from '../base/tools.ts';

/** Google's allowance for a minute: searches for the project, reads and writes for each space. */
const PER_MINUTE = { searches: 300, reads: 900, writes: 60 };
/** Requests take unequal times to arrive, so a minute here is a little longer than Google's. */
const RATE_WINDOW_MS = MINUTE_MS + 250;
const SUCCESSES_TO_WIDEN = 20;

export interface Limits {
  /** 0 for no cap. */
  maxRequests: number;
  /** Replaces Google's allowance; 0 for none. */
  maxRate?: number;
  concurrency: number;
}

export class OutOfRequests extends Problem {
  constructor(cap: number) {
    super(
      Exit.temporary,
      `Stopped at the cap of ${count(cap, 'request')} for one run.`,
      'Ask for less, go on in another run, or raise --max-requests (0 lifts the cap).',
    );
  }
}

/** How many requests a run may make: in all, in a minute, and at once. */
export class Allowance {
  used = 0;
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #lanes: LimitFunction;
  readonly #slots = new Map<string, number[]>();
  #successes = 0;

  constructor(limits: Limits, clock: Clock) {
    this.#limits = limits;
    this.#clock = clock;
    this.#lanes = pLimit(limits.concurrency);
  }

  get remaining(): number {
    return this.#limits.maxRequests ? this.#limits.maxRequests - this.used : Number.POSITIVE_INFINITY;
  }

  get concurrency(): number {
    return this.#lanes.concurrency;
  }

  async inLane<T>(work: () => Promise<T>): Promise<T> {
    const result = await this.#lanes(work);
    if (++this.#successes >= SUCCESSES_TO_WIDEN) this.#resize(Math.min(this.#limits.concurrency, this.concurrency + 1));
    return result;
  }

  slowDown(): void {
    this.#resize(Math.ceil(this.concurrency / 2));
  }

  /** Books one request, and returns how long it has to wait for its turn. */
  book({ name, arguments: args }: ToolCall): number {
    if (this.remaining < 1) throw new OutOfRequests(this.#limits.maxRequests);
    this.used++;

    const kind = name.startsWith('search_') ? 'searches' : effectOf(name) === 'read' ? 'reads' : 'writes';
    const rate = this.#limits.maxRate ?? PER_MINUTE[kind];
    if (rate === 0) return 0;
    const key = `${kind} ${textOf(args.conversationId)}`;
    const slots = this.#slots.get(key) ?? [];
    this.#slots.set(key, slots);

    const now = this.#clock.now();
    const turn = slots.length < rate ? now : Math.max(now, (slots.shift() ?? 0) + RATE_WINDOW_MS);
    slots.push(turn);
    return turn - now;
  }

  #resize(concurrency: number): void {
    this.#lanes.concurrency = concurrency;
    this.#successes = 0;
  }
}

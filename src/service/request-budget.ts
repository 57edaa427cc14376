import pLimit, { type LimitFunction } from 'p-limit';
import { AppError } from '../base/errors.ts';
import { textOf } from '../base/json.ts';
import type { Clock } from '../base/system.ts';
import { count } from '../base/text.ts';
import { DAY_MS, MINUTE_MS } from '../base/time.ts';
import { effectOf, type ToolCall } from '../model/tools.ts';

/** Google's allowance for a minute: searches for the project, reads and writes for each space. */
const PER_MINUTE = { searches: 300, reads: 900, writes: 60 };
/** Requests take unequal times to arrive, so a minute here is a little longer than Google's. */
const RATE_WINDOW_MS = MINUTE_MS + 250;
const SUCCESSES_TO_WIDEN = 20;
/** Half of a project's free day. */
const DEFAULT_DAILY_CAP = 2500;
const DEFAULT_CONCURRENCY = 16;

export interface Limits {
  /** A cap for the budget's whole life, 0 for none. Without it, the cap is 2,500 in any 24 hours. */
  maxRequests?: number;
  /** Requests a minute, in place of Google's allowance; 0 for no limit. */
  maxRate?: number;
  concurrency?: number;
}

export class BudgetExhausted extends AppError {
  constructor(cap: number) {
    super(
      'temporary',
      `Stopped at the cap of ${count(cap, 'request')} for one run.`,
      'Ask for less, go on in another run, or raise --max-requests (0 lifts the cap).',
    );
  }
}

/** How many requests a client may make: in all, in a minute, and at once. */
export class RequestBudget {
  used = 0;
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #lanes: LimitFunction;
  readonly #mostLanes: number;
  /** When the requests that count against the default cap were made. */
  readonly #lastDay: number[] = [];
  readonly #slots = new Map<string, number[]>();
  #successes = 0;

  constructor(limits: Limits, clock: Clock) {
    this.#limits = limits;
    this.#clock = clock;
    this.#mostLanes = limits.concurrency ?? DEFAULT_CONCURRENCY;
    this.#lanes = pLimit(this.#mostLanes);
  }

  get remaining(): number {
    const { maxRequests } = this.#limits;
    if (maxRequests !== undefined) return maxRequests ? maxRequests - this.used : Number.POSITIVE_INFINITY;
    const dayAgo = this.#clock.now() - DAY_MS;
    while ((this.#lastDay[0] ?? Number.POSITIVE_INFINITY) <= dayAgo) this.#lastDay.shift();
    return DEFAULT_DAILY_CAP - this.#lastDay.length;
  }

  /** Throws unless there is room for this many more requests. */
  require(requests: number): void {
    if (this.remaining < requests) throw new BudgetExhausted(this.#limits.maxRequests ?? DEFAULT_DAILY_CAP);
  }

  get concurrency(): number {
    return this.#lanes.concurrency;
  }

  async inLane<T>(work: () => Promise<T>): Promise<T> {
    const result = await this.#lanes(work);
    if (++this.#successes >= SUCCESSES_TO_WIDEN) this.#resize(Math.min(this.#mostLanes, this.concurrency + 1));
    return result;
  }

  slowDown(): void {
    this.#resize(Math.ceil(this.concurrency / 2));
  }

  /** Books one request, and returns how long it has to wait for its turn. */
  book({ name, arguments: args }: ToolCall): number {
    this.require(1);
    const now = this.#clock.now();
    this.used++;
    if (this.#limits.maxRequests === undefined) this.#lastDay.push(now);

    const kind = name.startsWith('search_') ? 'searches' : effectOf(name) === 'read' ? 'reads' : 'writes';
    const rate = this.#limits.maxRate ?? PER_MINUTE[kind];
    if (rate === 0) return 0;
    const key = `${kind} ${textOf(args.conversationId)}`;
    const slots = this.#slots.get(key) ?? [];
    this.#slots.set(key, slots);
    while ((slots[0] ?? now) < now - RATE_WINDOW_MS) slots.shift();

    const turn = slots.length < rate ? now : Math.max(now, (slots.shift() ?? 0) + RATE_WINDOW_MS);
    slots.push(turn);
    return turn - now;
  }

  #resize(concurrency: number): void {
    this.#lanes.concurrency = concurrency;
    this.#successes = 0;
  }
}

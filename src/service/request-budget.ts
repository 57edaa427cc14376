import pLimit, { type LimitFunction } from 'p-limit';
import { AppError } from '../base/errors.ts';
import { textOf } from '../base/json.ts';
import type { Clock } from '../base/system.ts';
import { count, grouped } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import { effectOf, type ToolCall } from '../model/tools.ts';
import { BULK_SHARE, type Ledger } from '../store/ledger.ts';

/** Google's allowance for a minute: searches for the project, reads and writes for each space. */
const PER_MINUTE = { searches: 300, reads: 900, writes: 60 };
/** Requests take unequal times to arrive, so a minute here is a little longer than Google's. */
const RATE_WINDOW_MS = MINUTE_MS + 250;
const SUCCESSES_TO_WIDEN = 20;
/** A fetch this small is like any typed command, so the ledger lets it finish. */
const SMALL_FETCH = 50;
const DEFAULT_CONCURRENCY = 16;

export interface Limits {
  /** A cap for the budget's whole life, 0 for none. */
  maxRequests?: number;
  /** Without `maxRequests`, a bulk fetch stops when its share of the day's quota is used. */
  isBulk?: boolean;
  /** Requests a minute, in place of Google's allowance; 0 for no limit. */
  maxRate?: number;
  concurrency?: number;
}

export class BudgetExhausted extends AppError {
  constructor(message: string, fix: string) {
    super('temporary', message, fix);
  }
}

/** How many requests a client may make: in all, in a minute, and at once. */
export class RequestBudget {
  used = 0;
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #lanes: LimitFunction;
  readonly #mostLanes: number;
  readonly #ledger: Ledger;
  readonly #slots = new Map<string, number[]>();
  #successes = 0;
  #stopsAtBulkShare: boolean;
  /** What `used` may come to, by the ledger as it was at the last booking. */
  #bulkCap: number | undefined;

  constructor(limits: Limits, clock: Clock, ledger: Ledger) {
    this.#ledger = ledger;
    this.#stopsAtBulkShare = Boolean(limits.isBulk) && limits.maxRequests === undefined;
    this.#limits = limits;
    this.#clock = clock;
    this.#mostLanes = limits.concurrency ?? DEFAULT_CONCURRENCY;
    this.#lanes = pLimit(this.#mostLanes);
  }

  get remaining(): number {
    if (!this.#stopsAtBulkShare) return (this.#limits.maxRequests || Number.POSITIVE_INFINITY) - this.used;
    this.#bulkCap ??= this.#capByLedger();
    return Math.max(0, this.#bulkCap - this.used);
  }

  /** Throws unless --max-requests leaves room for this many more. */
  require(requests: number): void {
    const { maxRequests } = this.#limits;
    if (!maxRequests || this.used + requests <= maxRequests) return;
    throw new BudgetExhausted(
      `Stopped at the cap of ${count(maxRequests, 'request')} for one run.`,
      'Ask for less, go on in another run, or raise --max-requests (0 lifts the cap).',
    );
  }

  get concurrency(): number {
    return this.#lanes.concurrency;
  }

  get idleLanes(): number {
    return this.#lanes.concurrency - this.#lanes.activeCount - this.#lanes.pendingCount;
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
    // Marking has to look at what arrived meanwhile, and to put marks back, so it is never stopped half-way.
    if (name === 'mark_as_read') this.#stopsAtBulkShare = false;
    if (this.#stopsAtBulkShare && effectOf(name) === 'read') this.#requireBulkShare();
    const now = this.#clock.now();
    this.used++;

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

  #capByLedger(): number {
    const { daily, used, ownRequests } = this.#ledger;
    return Math.max(SMALL_FETCH, ownRequests + Math.floor(daily * BULK_SHARE) - used);
  }

  #requireBulkShare(): void {
    this.#bulkCap = this.#capByLedger();
    if (this.used < this.#bulkCap) return;
    throw new BudgetExhausted(
      `Stopped to leave the last tenth of the day's ${grouped(this.#ledger.daily)} requests for other commands.`,
      'Go on later, or now with --max-requests N. `chatmcp quota` shows what used them. If your quota is larger, raise [quota] daily in config.toml.',
    );
  }

  #resize(concurrency: number): void {
    this.#lanes.concurrency = concurrency;
    this.#successes = 0;
  }
}

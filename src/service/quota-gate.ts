import pLimit from 'p-limit';
import { abortable, type Clock } from '../base/system.ts';
import { HOUR_MS, MINUTE_MS } from '../base/time.ts';
import { isDailyQuota, LONGEST_TOTAL_WAIT_MS, retryAfterMs } from '../mcp/retry.ts';
import { ServerError } from '../mcp/server-error.ts';
import type { Ledger } from '../store/ledger.ts';

/** Nobody knows when Google's day ends, so if it names no time, it is asked again after this long. */
const DEFAULT_PAUSE_MS = HOUR_MS;
/** Long enough for a command to end, so that it tries once, and short enough for `ui` to try again at a later key. */
const REFUSAL_HOLDS_MS = MINUTE_MS;

/** How long an error says that the quota is spent, if that is longer than retries would wait. */
function spentForMs(error: unknown, nowMs: number): number | undefined {
  if (!(error instanceof ServerError) || error.reason !== 'throttled') return undefined;
  const askedMs = retryAfterMs(error, nowMs) ?? 0;
  if (isDailyQuota(error)) return askedMs || DEFAULT_PAUSE_MS;
  return askedMs > LONGEST_TOTAL_WAIT_MS ? askedMs : undefined;
}

/** Notes in the ledger when Google says that the quota is spent. While it is, one read tries for all the others. */
export class QuotaGate {
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  readonly #oneAtATime = pLimit(1);
  #refusal: { error: unknown; atMs: number } | undefined;

  constructor(ledger: Ledger, clock: Clock) {
    this.#ledger = ledger;
    this.#clock = clock;
  }

  /** A write is always tried, since it may be putting back a mark. */
  async pass<T>(request: () => Promise<T>, isRead: boolean, signal: AbortSignal): Promise<T> {
    const isPaused = this.#ledger.pausedMs > 0;
    if (!isPaused || !isRead) return this.#send(request, isPaused);
    const tried = await abortable(
      this.#oneAtATime(() => this.#tryWhilePaused(request)),
      signal,
    );
    return tried ? tried.result : this.#send(request, false);
  }

  /** Undefined if the pause has ended meanwhile, so that the reads that waited go out side by side. */
  async #tryWhilePaused<T>(request: () => Promise<T>): Promise<{ result: T } | undefined> {
    if (this.#ledger.pausedMs === 0) return undefined;
    if (this.#refusal && Math.abs(this.#clock.now() - this.#refusal.atMs) < REFUSAL_HOLDS_MS) throw this.#refusal.error;
    return { result: await this.#send(request, true) };
  }

  /** Only a request that left during the pause can show that it is over. */
  async #send<T>(request: () => Promise<T>, isPaused: boolean): Promise<T> {
    try {
      const result = await request();
      if (isPaused) await this.#ledger.endPause();
      return result;
    } catch (error) {
      const atMs = this.#clock.now();
      const ms = spentForMs(error, atMs);
      if (ms === undefined) throw error;
      this.#refusal = isPaused ? { error, atMs } : undefined;
      await this.#ledger.pause(ms);
      throw error;
    }
  }
}

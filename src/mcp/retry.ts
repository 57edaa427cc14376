import { NetworkError } from '../base/http.ts';
import { ServerError, shows } from './server-error.ts';

/** The waits double from `firstWaitMs`. Those for a quota add up to about the minute in which it is counted. */
const POLICY = {
  connection: { retries: 3, firstWaitMs: 250 },
  refused: { retries: 3, firstWaitMs: 50 },
  timeout: { retries: 1, firstWaitMs: 250 },
  unavailable: { retries: 3, firstWaitMs: 400 },
  throttled: { retries: 6, firstWaitMs: 1_000 },
};
export const LONGEST_TOTAL_WAIT_MS = 90_000;

type Cause = keyof typeof POLICY;

export function isDailyQuota(error: ServerError): boolean {
  return shows(error.evidence, /per day|daily/i);
}

export function retryAfterMs(error: unknown, nowMs: number): number | undefined {
  const header = error instanceof ServerError ? error.evidence.retryAfter?.trim() : undefined;
  if (!header) return undefined;
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function causeOf(error: unknown): Cause | undefined {
  if (error instanceof ServerError && error.reason === 'throttled' && isDailyQuota(error)) return undefined;
  const reason = error instanceof ServerError || error instanceof NetworkError ? error.reason : '';
  return reason in POLICY ? (reason as Cause) : undefined;
}

/** The retries of one call. */
export class Retries {
  readonly #made = new Map<Cause, number>();
  #waitedMs = 0;

  /** How long to wait before trying again after this error, or undefined to give up. */
  waitAfter(error: unknown, nowMs: number): number | undefined {
    const cause = causeOf(error);
    if (!cause) return undefined;
    const made = this.#made.get(cause) ?? 0;
    if (made >= POLICY[cause].retries) return undefined;

    const backoffMs = POLICY[cause].firstWaitMs * 2 ** made * (0.75 + Math.random() / 2);
    const askedMs = retryAfterMs(error, nowMs);
    const waitMs = askedMs === undefined ? backoffMs : askedMs + Math.random() * 100;
    if (this.#waitedMs + waitMs > LONGEST_TOTAL_WAIT_MS) return undefined;
    this.#made.set(cause, made + 1);
    this.#waitedMs += waitMs;
    return waitMs;
  }
}

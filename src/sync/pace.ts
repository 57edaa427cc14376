import { MINUTE_MS, SECOND_MS } from '../base/time.ts';
import { BULK_SHARE, type Ledger } from '../store/ledger.ts';

/** From the start of one poll to the start of the next. The second that is left of the minute is for the poll itself. */
export const USUAL_WAIT_MS = MINUTE_MS - SECOND_MS;
/** An answer often follows a message, so for this long after news the polls are quick. */
const LIVELY_MS = 2 * MINUTE_MS;
/** A poll of one place is one request. Any other is the list and at least one read, if it finds something. */
const QUICK_WAIT_MS = { onePlace: 5 * SECOND_MS, all: 10 * SECOND_MS };
/** Of the day's quota. Polling once a minute and reading 2,000 messages take seven tenths, which leaves this below nine. */
const QUICK_SHARE = 1 / 5;
/** Slow polls may take half of the last tenth. The other half is for typed commands. */
const SLOW_SHARE = (1 + BULK_SHARE) / 2;

export interface Pace {
  waitMs: number;
  kind: 'usual' | 'quick' | 'slow' | 'fixed';
}

export interface Situation {
  isOnePlace: boolean;
  sinceNewsMs: number;
  /** How long ago the latest poll was, and how many requests it took. */
  sincePollMs: number;
  lastCost: number;
}

/** Spreads what is left for polls over the time until the ledger is back under nine tenths. */
function slowWaitMs(ledger: Ledger, { sincePollMs, lastCost }: Situation): number {
  const untilReliefMs = ledger.msUntilUsedFallsTo(Math.ceil(ledger.daily * BULK_SHARE) - 1);
  const pollsLeft = (ledger.daily * SLOW_SHARE - ledger.used) / Math.max(1, lastCost);
  return (sincePollMs + untilReliefMs) / Math.max(1, pollsLeft);
}

/** Whether requests that only make things quicker have any of their share left. */
export function mayBeQuick(ledger: Ledger): boolean {
  return ledger.quickUsed < ledger.daily * QUICK_SHARE && ledger.used < ledger.daily * BULK_SHARE;
}

/** The wait between polls. It is the same for all conversations. */
export function paceOf(ledger: Ledger, situation: Situation): Pace {
  const { isOnePlace, sinceNewsMs } = situation;
  if (ledger.used >= ledger.daily * BULK_SHARE) {
    const waitMs = slowWaitMs(ledger, situation);
    return waitMs > USUAL_WAIT_MS ? { waitMs, kind: 'slow' } : { waitMs: USUAL_WAIT_MS, kind: 'usual' };
  }
  if (sinceNewsMs < LIVELY_MS && mayBeQuick(ledger)) {
    return { waitMs: isOnePlace ? QUICK_WAIT_MS.onePlace : QUICK_WAIT_MS.all, kind: 'quick' };
  }
  return { waitMs: USUAL_WAIT_MS, kind: 'usual' };
}

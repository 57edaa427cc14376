import { formatInstant, type Instant, MILLISECOND } from '../base/time.ts';

// Every time that goes to the service is written here. The service may cut or round a time to the millisecond, and may
// include or leave out either end of a period. A whole millisecond just outside the period is right in all those cases.
// The caller drops what comes from outside the period.

function roundedDown(time: Instant): Instant {
  return time - (((time % MILLISECOND) + MILLISECOND) % MILLISECOND);
}

/** The last whole millisecond before `time`. */
const before = (time: Instant): string => formatInstant(roundedDown(time - 1n));

/** For messages sent at `since` or later. */
export function startingAt(since: Instant | undefined): { startTime?: string } {
  return since === undefined ? {} : { startTime: before(since) };
}

/** For messages sent before `until`. */
export function endingAt(until: Instant | undefined): { endTime?: string } {
  return until === undefined ? {} : { endTime: formatInstant(roundedDown(until - 1n) + MILLISECOND) };
}

/** For a read mark that leaves unread whatever was sent at `from` or later. */
export function unreadFrom(from: Instant): { lastReadTime: string } {
  return { lastReadTime: before(from) };
}

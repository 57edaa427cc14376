import { count } from '../../base/text.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../base/time.ts';
import { placeName } from '../../model/records.ts';
import type { Delay } from '../../sync/poller.ts';
import type { ChatContext } from '../context.ts';
import type { Feed } from './feed.ts';

// What a poller tells its user about the quota.

function roughly(ms: number): string {
  return ms < 2 * HOUR_MS ? count(Math.round(ms / MINUTE_MS), 'minute') : count(Math.round(ms / HOUR_MS), 'hour');
}

export function noteDelay({ notify, directory }: ChatContext, { reason, waitMs }: Delay, feed: Feed | undefined): void {
  const next = `The next poll is in about ${roughly(Math.max(waitMs, MINUTE_MS))}, and will catch up.`;
  if (reason === 'paused') {
    notify(`Google has asked for a pause. ${next}`);
    return;
  }
  const names =
    feed?.costliest.map(([id, reads]) => `${placeName(id, directory.book)} (${count(reads, 'request')})`) ?? [];
  const costliest = names.length > 0 ? ` These cost most: ${names.join(', ')}.` : '';
  notify(`Nine tenths of the day's quota are used, so polls are slowing down. ${next}${costliest}`);
}

/** Says how long the quota will last, if polls at this interval would spend it before they end. */
export function noteInterval({ ledger, notify }: ChatContext, intervalMs: number | undefined, forMs = DAY_MS): void {
  if (intervalMs === undefined) return;
  const lastsMs = Math.max(0, ledger.daily - ledger.used) * intervalMs;
  if (lastsMs >= Math.min(forMs, DAY_MS)) return;
  if (lastsMs === 0) notify("The day's quota is used up, and --interval polls all the same.");
  else
    notify(`At this --interval, the rest of the day's quota lasts ${roughly(Math.max(lastsMs, MINUTE_MS))} at most.`);
}

import { DAY_MS, earliest, fromMs, type Instant, parseInstant, type Range } from '../base/time.ts';
import type { Contents } from './contents.ts';

/** When a conversation was last brought up to date. Where no run recorded that, its latest message is all that is sure. */
export function conversationAsOf({ manifest, states }: Contents, conversationId: string): Instant | undefined {
  return parseInstant(manifest.conversationsAsOf?.[conversationId] ?? states.get(conversationId)?.copy.newest);
}

/** The time up to which all of these are known. Undefined if it is not known of one of them. */
export function commonAsOf(contents: Contents, conversationIds: Iterable<string>): Instant | undefined {
  let common: Instant | undefined;
  for (const id of conversationIds) {
    const time = conversationAsOf(contents, id);
    if (time === undefined) return undefined;
    common = earliest(time, common);
  }
  return common;
}

/** Most questions reach up to now, and a backup that is made every day would otherwise always be called behind. */
export function omitsLater(asOf: Instant | undefined, { since, until }: Range, nowMs: number): boolean {
  if (asOf === undefined || (since !== undefined && since > asOf)) return true;
  const reachesPast = until === undefined || until > asOf;
  return reachesPast && asOf < fromMs(nowMs - DAY_MS);
}

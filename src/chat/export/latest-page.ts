import { isDeepStrictEqual } from 'node:util';
import type { Copy, Gap } from '../../archive/format.ts';
import { contains, formatInstant, isNewestFirst, MICROSECOND, parseInstant, type Range } from '../../base/time.ts';
import { isWithheld, type Message, type Quote, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';

// A conversation that is read anyway has its latest page taken whole. That shows recent edits for no further request.

export const isTopUp = (gap: Gap): boolean => !gap.until && !gap.token;

/** The times in which the page lacks no message. Undefined if that cannot be told. */
export function coveredBy({ records, next, shortfall }: Page<Message>, copy: Copy): Range | undefined {
  const times = records.map(timeOf);
  if (shortfall || !isNewestFirst(times)) return undefined;
  if (!next) return { since: parseInstant(copy.since) };
  // The next page may have more of the last instant.
  return times.length > 0 ? { since: (times.at(-1) as bigint) + MICROSECOND } : undefined;
}

export function gapsLeft(gaps: Gap[], { since: covered }: Range): Gap[] {
  return gaps.flatMap((gap) => {
    if (!isTopUp(gap)) return gap;
    const isCovered = covered === undefined || (parseInstant(gap.since) ?? 0n) >= covered;
    return isCovered ? [] : { since: gap.since, until: formatInstant(covered) };
  });
}

/** A quote that the folder holds is not lost to a run that may not read it. */
export function withHeldQuote(message: Message, held: Quote | undefined): Message {
  return held && isWithheld(message) ? { ...message, quotedMessageMetadata: held } : message;
}

/** The held messages that have been edited, or are gone from the service, as they are to be stored. */
export function changesIn(page: Message[], held: Message[], covered: Range | undefined): Map<string, Message> {
  const current = new Map(page.map((message) => [message.messageId, message]));
  const changes = new Map<string, Message>();
  for (const old of held) {
    const fetched = current.get(old.messageId);
    const now =
      (fetched && withHeldQuote(fetched, old.quotedMessageMetadata)) ??
      (covered && contains(covered, timeOf(old)) ? { ...old, removed: true } : old);
    if (!isDeepStrictEqual(now, old)) changes.set(old.messageId, now);
  }
  return changes;
}

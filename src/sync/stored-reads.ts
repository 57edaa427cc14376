import { contains, type Instant, type Range } from '../base/time.ts';
import { factsOf, type MessageFacts } from '../model/message-facts.ts';
import { oldestFirst, timeOf } from '../model/records.ts';
import type { StoredRead } from '../store/facts.ts';
import { OVERLAP } from './position.ts';
import type { Stretch } from './stretch.ts';

// How what was read at different times adds up to one period that is known whole.

const factsIn = (messages: MessageFacts[], range: Range): MessageFacts[] =>
  messages.filter((message) => contains(range, timeOf(message)));

/** The time from which a later read has to go, if it is to go on from this one. */
export const resumeFrom = ({ readAt }: StoredRead): Instant => readAt - OVERLAP;

/** For a stretch that ends at the present. Undefined until it has met a message or the beginning. */
export function readOf({ since, readAt, messages }: Stretch, activity: string | undefined): StoredRead | undefined {
  if (since === undefined) return undefined;
  return { activity, since, readAt, messages: factsIn(oldestFirst(messages).map(factsOf), { since }) };
}

/** Two reads as one. The later one's facts win, and if it does not reach the earlier one, it alone counts. */
export function joined(earlier: StoredRead | undefined, later: StoredRead): StoredRead {
  if (!earlier || later.since <= earlier.since || later.since > resumeFrom(earlier)) return later;
  const before = factsIn(earlier.messages, { until: later.since });
  return { ...later, since: earlier.since, messages: [...before, ...factsIn(later.messages, { since: later.since })] };
}

/** With a stretch that ends inside it, or where it begins, in place of what it had for that time. */
export function withStretch(read: StoredRead, { since, until, messages }: Stretch): StoredRead {
  if (since === undefined || until === undefined || until < read.since) return read;
  const fresh = factsIn(oldestFirst(messages).map(factsOf), { since });
  return {
    ...read,
    since: since < read.since ? since : read.since,
    messages: [...factsIn(read.messages, { until: since }), ...fresh, ...factsIn(read.messages, { since: until })],
  };
}

export function withoutEarlier(read: StoredRead, since: Instant): StoredRead {
  return since > read.since ? { ...read, since, messages: factsIn(read.messages, { since }) } : read;
}

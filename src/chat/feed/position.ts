import { isObject, type JsonObject, objectOf, textOf, withoutEmpty } from '../../base/json.ts';
import {
  compareInstants,
  contains,
  earliest,
  formatInstant,
  fromMs,
  type Instant,
  latest,
  MICROSECOND,
  MINUTE_MS,
  parseInstant,
  type Range,
  SECOND_MS,
} from '../../base/time.ts';
import { type Message, timeOf } from '../../model/records.ts';

/** Messages sent at nearly the same time can be stored out of order, so the latest are always asked for again. */
const LEAST_OVERLAP = fromMs(15 * SECOND_MS);
/** The overlap is wider where that costs no further page. */
const MOST_OVERLAP = fromMs(5 * MINUTE_MS);
const MOST_OVERLAPPING = 25;

/** How far the feed has got in one conversation. */
export class Progress {
  /** Everything earlier has been handed over. */
  from: Instant;
  /** The IDs and times of later messages that have been handed over too. */
  readonly seen = new Map<string, Instant>();
  /** The conversation's last activity when it was last read to the end. */
  activity?: string;
  /** When that was, in milliseconds by the server's clock. */
  readAt = 0;
  /** It has to be read whatever its last activity says. */
  isDue = false;
  /** An app has written here, so it is read sooner when requests are short. Not stored. */
  hasApps = false;
  /** Since it was last read, it has had activity that search cannot see. Not stored. */
  hasHidden = false;

  constructor(from: Instant) {
    this.from = from;
  }

  isNew(message: Message): boolean {
    return !this.seen.has(message.messageId) && (!message.createTime || timeOf(message) >= this.from);
  }

  hasSeenWithin(range: Range): boolean {
    return [...this.seen.values()].some((time) => contains(range, time));
  }

  /** Notes that everything before `time` has been handed over. It never passes the latest message, whatever the clock. */
  advance(time: Instant): void {
    const times = [...this.seen.values()].filter((one) => one <= time).sort((a, b) => compareInstants(b, a));
    if (times[0] === undefined) return;
    const crowded = times[MOST_OVERLAPPING];
    const wide = latest(times[0] - MOST_OVERLAP, crowded && crowded + MICROSECOND) as Instant;
    this.from = latest(this.from, earliest(wide, time - LEAST_OVERLAP)) as Instant;
    for (const [id, seenAt] of this.seen) if (seenAt < this.from) this.seen.delete(id);
  }
}

/** All that a feed needs to go on later. It holds IDs and times, and no text. */
export interface FeedPosition {
  /** Where a conversation that the feed has not met before starts. */
  start: Instant;
  /** When the latest search began. */
  searchedAt: Instant;
  polls: number;
  /** A reply has been seen that did not move its conversation's last activity. */
  hasQuietReplies?: boolean;
  conversations: Map<string, Progress>;
}

export function startingAt(start: Instant): FeedPosition {
  return { start, searchedAt: start, polls: 0, conversations: new Map() };
}

/** A conversation that the feed has not met before is added. */
export function progressIn({ conversations, start }: FeedPosition, conversationId: string): Progress {
  const progress = conversations.get(conversationId) ?? new Progress(start);
  conversations.set(conversationId, progress);
  return progress;
}

export function storeFeedPosition({ start, searchedAt, conversations, ...rest }: FeedPosition): JsonObject {
  const stored = [...conversations].map(([id, { from, seen, activity, readAt, isDue }]) => {
    const times =
      seen.size > 0 && Object.fromEntries([...seen].map(([messageId, time]) => [messageId, formatInstant(time)]));
    return [id, withoutEmpty({ from: formatInstant(from), activity, readAt, isDue, seen: times })];
  });
  return {
    ...rest,
    start: formatInstant(start),
    searchedAt: formatInstant(searchedAt),
    conversations: Object.fromEntries(stored),
  };
}

/** Undefined if any part is damaged, since a guess could skip messages. */
export function loadFeedPosition(stored: unknown): FeedPosition | undefined {
  let isWhole = true;
  function instant(value: unknown): Instant {
    const time = parseInstant(textOf(value));
    isWhole &&= time !== undefined;
    return time ?? 0n;
  }
  function progressOf({ from, seen, activity, readAt, isDue }: JsonObject): Progress {
    const progress = new Progress(instant(from));
    for (const [id, time] of Object.entries(objectOf(seen))) progress.seen.set(id, instant(time));
    return Object.assign(progress, { activity: textOf(activity), readAt: Number(readAt) || 0, isDue: Boolean(isDue) });
  }
  const { start, searchedAt, polls, hasQuietReplies, conversations } = objectOf(stored);
  const position = {
    start: instant(start),
    searchedAt: instant(searchedAt),
    polls: Number(polls) || 0,
    hasQuietReplies: hasQuietReplies === true || undefined,
    conversations: new Map(Object.entries(objectOf(conversations)).map(([id, one]) => [id, progressOf(objectOf(one))])),
  };
  return isWhole && isObject(conversations) ? position : undefined;
}

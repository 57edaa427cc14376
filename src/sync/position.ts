import type { AppError } from '../base/errors.ts';
import { earliest, fromMs, type Instant, latest, MINUTE_MS } from '../base/time.ts';
import { conversationOf } from '../model/links.ts';
import { type Message, timeOf } from '../model/records.ts';

/**
 * A message can be stored after a later one, so the last minute before a read is asked for again by the next read.
 * That is twelve times STORE_DELAY, and is nearly always on the page that is fetched anyway.
 */
export const OVERLAP = fromMs(MINUTE_MS);

/** Only an ID tells a message with no time from a new one, so it is kept as if it lay in the far future. */
const NO_TIME = fromMs(Date.UTC(9999, 0));

/** The latest error of something that keeps failing, and when it first and last did. */
export interface Failure {
  error: AppError;
  firstAt: Instant;
  lastAt: Instant;
}

/** How far `changes` has got in one conversation. Every time here is by the server's clock. */
export class Progress {
  /** Everything earlier has been handed over. */
  from: Instant;
  /** The IDs and times of later messages that have been handed over too. */
  readonly seen = new Map<string, Instant>();
  /** The conversation's last activity when it was last read to the end. */
  activity?: string;
  /** When the latest read began. */
  readAt: Instant = 0n;
  /** It has to be read whatever its last activity says. */
  isDue = false;
  /** A read found no message in it at all. */
  isEmpty = false;
  /** Set while its reads fail, with the last activity at the latest try. It is not stored. */
  failure?: Failure & { activity?: string };

  constructor(from: Instant) {
    this.from = from;
  }

  isNew(message: Message): boolean {
    if (this.seen.has(message.messageId)) return false;
    return !message.createTime || timeOf(message) >= this.from;
  }

  newAmong(messages: Message[]): Message[] {
    return messages.filter((message) => this.isNew(message));
  }

  /** The time just after the latest message that was handed over, or `from` if that is later. */
  get end(): Instant {
    let end = this.from;
    for (const time of this.seen.values()) if (time >= end && time !== NO_TIME) end = time + 1n;
    return end;
  }

  /** Notes that the latest read has handed over all that it found before `time`. */
  advance(time: Instant): void {
    this.from = latest(this.from, earliest(time, this.readAt - OVERLAP)) as Instant;
    for (const [id, seenTime] of this.seen) if (seenTime < this.from) this.seen.delete(id);
  }
}

/** All that `changes` needs to go on later. It holds IDs and times, and no text. */
export class Position {
  /** Where a conversation that has not been met before starts. */
  start: Instant;
  /** When the latest check for messages that moved nothing began. */
  checkedAt: Instant;
  /** Set while those checks fail. It is not stored. */
  checkFailure?: Failure;
  /** A message has turned up that should have moved its conversation's last activity, and did not. */
  hasUnmoved = false;
  readonly conversations = new Map<string, Progress>();

  constructor(start: Instant) {
    this.start = start;
    this.checkedAt = start;
  }

  /** A conversation that has not been met before is added. */
  progressIn(conversationId: string): Progress {
    const progress = this.conversations.get(conversationId) ?? new Progress(this.start);
    this.conversations.set(conversationId, progress);
    return progress;
  }

  /** Notes that these have been dealt with. Those of one conversation must come in the order that they were given. */
  acknowledge(messages: Message[]): void {
    const reached = new Map<Progress, Instant>();
    for (const message of messages) {
      const progress = this.progressIn(conversationOf(message));
      progress.seen.set(message.messageId, message.createTime ? timeOf(message) : NO_TIME);
      reached.set(progress, timeOf(message));
    }
    for (const [progress, time] of reached) progress.advance(time);
  }
}

import { groupBy } from '../base/collections.ts';
import {
  compareInstants,
  contains,
  fromMs,
  type Instant,
  isNewestFirst,
  latest,
  MINUTE_MS,
  parseInstant,
  type Range,
} from '../base/time.ts';
import { conversationIdOf } from '../model/links.ts';
import { type Conversation, type Message, timeOf } from '../model/records.ts';
import { Chain } from '../paging/chain.ts';
import type { ToolContext } from '../service/context.ts';
import { searchListing } from '../service/search.ts';

// Which conversations hold something new. A conversation's last activity is the first sign. That every message moves
// it is only a guess, so one search looks for messages in the conversations that seem idle.

/** How late a message may reach the search index and still be found by it. */
export const INDEX_DELAY = fromMs(10 * MINUTE_MS);
/** A conversation's last activity need not be its message's time to the microsecond. */
const ACTIVITY_SLACK = fromMs(250);

export const activityOf = (conversation: Conversation): Instant | undefined =>
  parseInstant(conversation.lastActiveTimestamp);

/** Any change counts, since a deletion can move the last activity back. */
export function hasMoved({ lastActiveTimestamp }: Conversation, lastSeen: string | undefined): boolean {
  return (lastActiveTimestamp || undefined) !== lastSeen;
}

export function isIdleSince(conversation: Conversation, since: Instant): boolean {
  const activity = activityOf(conversation);
  return activity !== undefined && activity < since - ACTIVITY_SLACK;
}

/** The times of messages that would account for an activity. */
export function around(activity: Instant): Required<Range> {
  return { since: activity - ACTIVITY_SLACK, until: activity + ACTIVITY_SLACK };
}

export const windowOf = (conversation: Conversation): Required<Range> => around(activityOf(conversation) ?? 0n);

/** The conversations whose last activity is none of these messages. */
export function withoutShown(open: Conversation[], messages: Message[]): Conversation[] {
  const shown = groupBy(messages, (message) => conversationIdOf(message.messageId));
  return open.filter(
    (one) => !shown.get(one.conversationId)?.some((message) => contains(windowOf(one), timeOf(message))),
  );
}

export interface IdleSearch {
  /** The messages that count as new, in any conversation. */
  found: Message[];
  /** The idle conversations that have to be read after all. */
  woken: Set<string>;
  /** The time of the latest message that the search saw. */
  reached?: Instant;
}

/**
 * Searches a range for what the conversations' last activity did not show. Given `checkedTo`, it stops where results in
 * order of time reach that.
 */
export async function searchIdle(
  context: ToolContext,
  idle: Conversation[],
  range: Range,
  isNew: (message: Message) => boolean,
  checkedTo?: Instant,
): Promise<IdleSearch> {
  const listing = searchListing(context, {}, range);
  const chain = new Chain(listing, {});
  const ids = new Set(idle.map((conversation) => conversation.conversationId));
  const result: IdleSearch = { found: [], woken: new Set() };

  for (let pages = 0; chain.position && ids.size > 0; pages++) {
    // By now it is cheaper to ask each conversation.
    if (pages > ids.size - result.woken.size) return { ...result, woken: ids };
    const { records } = await chain.advance(listing.largestPage, context.signal);
    for (const message of records.filter(isNew)) {
      result.found.push(message);
      if (ids.has(conversationIdOf(message.messageId))) result.woken.add(conversationIdOf(message.messageId));
    }
    const times = records.map(timeOf);
    result.reached = latest(result.reached, ...times);
    if (times.length > 1 && isNewestFirst(times) && times.some((time) => time <= (checkedTo ?? -1n))) break;
  }
  return result;
}

/** The most recently active first. */
export const latestFirst = (conversations: Conversation[]): Conversation[] =>
  conversations
    .map((conversation) => ({ conversation, time: activityOf(conversation) ?? 0n }))
    .sort((a, b) => compareInstants(b.time, a.time))
    .map(({ conversation }) => conversation);

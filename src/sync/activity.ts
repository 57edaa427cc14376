import { compareInstants, fromMs, type Instant, MINUTE_MS, parseInstant, type Range } from '../base/time.ts';
import { conversationOf } from '../model/links.ts';
import type { Conversation, Message } from '../model/records.ts';
import type { Pages } from '../model/tools.ts';
import { STORE_DELAY } from '../service/history.ts';
import { OVERLAP } from './position.ts';

// What a conversation's time of last activity tells. That every message moves it is only a guess.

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

/** Whether the last activity is later than every message before `end`. */
export const isListAhead = (activity: Instant, end: Instant): boolean => end <= around(activity).since;

/** Whether a read that began at `readAt`, and found messages up to `end`, may lack one that this activity stands for. */
export function mayLackMessages(activity: Instant, { readAt, end }: { readAt: Instant; end: Instant }): boolean {
  // An earlier message may not have been stored yet, and storing it will not move the last activity.
  if (readAt < activity + STORE_DELAY) return true;
  // The list can be ahead of the messages. Activity need not be a message at all, so this has an end.
  return isListAhead(activity, end) && readAt < activity + OVERLAP;
}

/**
 * The `idle` conversations in which a search finds a message that `isNew`, though their last activity shows none. It
 * never takes more requests than reading them all would: at that point it gives them all.
 */
export async function searchIdle(
  search: Pages<Message>,
  idle: Conversation[],
  isNew: (message: Message) => boolean,
): Promise<Set<string>> {
  const found = new Set<string>();
  let pages = 0;
  for await (const { records, next } of search) {
    for (const message of records.filter(isNew)) found.add(conversationOf(message));
    pages++;
    const unsettled = idle.filter(({ conversationId }) => !found.has(conversationId));
    if (next && pages > unsettled.length) return new Set([...found, ...idle.map((one) => one.conversationId)]);
  }
  return found;
}

/** The most recently active first. */
export const latestFirst = (conversations: Conversation[]): Conversation[] =>
  conversations
    .map((conversation) => ({ conversation, time: activityOf(conversation) ?? 0n }))
    .sort((a, b) => compareInstants(b.time, a.time))
    .map(({ conversation }) => conversation);

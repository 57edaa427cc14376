import { DAY_MS, HOUR_MS, toMs } from '../../base/time.ts';
import { CONVERSATION_TYPES, type Conversation, type Message } from '../../model/records.ts';
import { activityOf, windowOf, withoutShown } from '../../sync/activity.ts';
import { type FeedPosition, progressIn } from './position.ts';

// Which conversations a poll reads, when it cannot read them all.

/** How many conversations a poll may read. */
export interface Ration {
  all: number;
  /** Beyond this many, those whose last activity search has shown wait for a later poll. */
  accountedFor: number;
}

export const UNRATIONED: Ration = { all: Number.POSITIVE_INFINITY, accountedFor: Number.POSITIVE_INFINITY };

export function stalestFirst(position: FeedPosition, conversations: Conversation[]): Conversation[] {
  const readAt = ({ conversationId }: Conversation): number => progressIn(position, conversationId).readAt;
  return conversations.toSorted((a, b) => readAt(a) - readAt(b));
}

/** Most conversations with no last activity are simply empty, so they take turns. Those with known messages go first. */
export function undatedToRead(position: FeedPosition, undated: Conversation[], isRationed: boolean): Conversation[] {
  if (isRationed) return undated.slice(0, 1);
  const active = undated.filter(({ conversationId }) => progressIn(position, conversationId).seen.size > 0);
  return [...active, ...undated.slice(0, 3)];
}

/** Idle conversations by how likely they are to hide a reply: spaces, lately active, and long unread. */
export function likeliestFirst(position: FeedPosition, idle: Conversation[], nowMs: number): Conversation[] {
  function odds(conversation: Conversation): number {
    const idleMs = Math.min(nowMs - toMs(activityOf(conversation) ?? 0n), 30 * DAY_MS);
    const unreadMs = nowMs - progressIn(position, conversation.conversationId).readAt;
    const weight = conversation.conversationType === CONVERSATION_TYPES.space ? 4 : 1;
    return (unreadMs / Math.sqrt(Math.max(0, idleMs) + HOUR_MS)) * weight;
  }
  return idle.toSorted((a, b) => odds(b) - odds(a));
}

/** The conversations whose last activity matches no message seen so far, and none that a search has just `found`. */
export function unaccountedFor(
  position: FeedPosition,
  conversations: Conversation[],
  found: Message[],
): Conversation[] {
  return withoutShown(conversations, found).filter(
    (one) => !progressIn(position, one.conversationId).hasSeenWithin(windowOf(one)),
  );
}

/** Those to read now: first where search misses something, which is noted in the position, then where apps write. */
export function withinRation(
  position: FeedPosition,
  moved: Conversation[],
  found: Message[],
  ration: Ration,
): Conversation[] {
  // Remembered, so that a person's later message does not cover up an app's that is still waiting to be read.
  for (const { conversationId } of unaccountedFor(position, moved, found))
    progressIn(position, conversationId).hasHidden = true;
  const hasHidden = ({ conversationId }: Conversation): boolean => progressIn(position, conversationId).hasHidden;
  const hasApps = ({ conversationId }: Conversation): number => Number(progressIn(position, conversationId).hasApps);
  const hidden = moved.filter(hasHidden);
  const others = moved.filter((one) => !hasHidden(one)).sort((a, b) => hasApps(b) - hasApps(a));
  return [...hidden, ...others].slice(0, Math.max(Math.min(hidden.length, ration.all), ration.accountedFor));
}

import { type Instant, latest, parseInstant } from '../base/time.ts';
import { conversationIdOf, type Place, placeId } from '../model/links.ts';
import type { Message, User } from '../model/records.ts';

// The one rule for what is read. No tool tells where a read mark is, so there are only bounds on it.

export type ReadState = 'read' | 'unread' | 'unknown';

/** What is known of one read mark. */
export interface ReadBounds {
  /** Whose mark it is. */
  isMe(sender: User | undefined): boolean;
  /** The time of the earliest message that search calls unread. */
  unreadFrom?: Instant;
  /** Times that the mark is known to have reached. It may have been moved back since. */
  reached: Instant[];
}

/** A thread's replies have a read mark of their own. Its first message goes by the conversation's. */
export function markPlaceOf({ messageId, threadId, threadedReply }: Message): Place {
  return { conversationId: conversationIdOf(messageId), threadId: (threadedReply && threadId) || undefined };
}

export const markIdOf = (message: Message): string => placeId(markPlaceOf(message));

/** Everything earlier is read. An unread message before a time that the mark had reached shows that it has gone back. */
export function readBefore({ reached, unreadFrom }: ReadBounds): Instant | undefined {
  return latest(...reached.filter((time) => unreadFrom === undefined || time <= unreadFrom));
}

export function readState(
  { sender, createTime }: Pick<Message, 'sender' | 'createTime'>,
  known: ReadBounds,
): ReadState {
  if (known.isMe(sender)) return 'read';
  const time = parseInstant(createTime);
  if (time === undefined) return 'unknown';
  if (known.unreadFrom !== undefined && time >= known.unreadFrom) return 'unread';
  return time < (readBefore(known) ?? time) ? 'read' : 'unknown';
}

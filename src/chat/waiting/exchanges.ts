import { groupBy } from '../../base/collections.ts';
import type { Instant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import {
  isDirect,
  isFromApp,
  type Labels,
  type Message,
  oldestFirst,
  type Reason,
  timeOf,
} from '../../model/records.ts';
import { isThreadedByTime } from '../../model/threads.ts';

/** A thread, or a whole conversation where there are no threads, in which others have had the last word. */
export interface Exchange {
  id: string;
  /** Their messages since the user's last, oldest first. */
  theirs: Message[];
  /** Undefined if none of those calls for an answer. */
  reason?: Reason;
  /** The message that the reason is about. */
  message: Message;
  /** The latest that could call for an answer. */
  latest: Message;
}

export interface Viewpoint {
  labels: Pick<Labels, 'conversation'>;
  since: Instant;
  isMine(message: Message): boolean;
  isMention(message: Message): boolean;
}

export function exchangeIdOf({ messageId, threadId }: Message, labels: Viewpoint['labels']): string {
  const conversationId = conversationIdOf(messageId);
  return (!isThreadedByTime(conversationId, labels) && threadId) || conversationId;
}

function exchangeOf(id: string, messages: Message[], { labels, since, isMine, isMention }: Viewpoint): Exchange[] {
  const myLast = messages.findLastIndex(isMine);
  const theirs = messages.slice(myLast + 1).filter((message) => timeOf(message) >= since);
  const conversationId = conversationIdOf(id);
  const isChat = isThreadedByTime(conversationId, labels);
  // In a space, an app is nobody to answer unless it calls on the user.
  const latest = theirs.findLast((message) => isChat || !isFromApp(message) || isMention(message));
  if (!latest) return [];

  const mention = theirs.findLast(isMention);
  const exchange = { id, theirs, latest, message: mention ?? latest };
  if (mention) return [{ ...exchange, reason: 'mention' }];
  if (isChat) return [{ ...exchange, reason: isDirect(labels.conversation(conversationId)) ? 'direct' : 'group' }];
  return [{ ...exchange, reason: myLast >= 0 && id !== conversationId ? 'thread' : undefined }];
}

/** Takes each message once, and those of one instant as the service gives them. */
export function exchangesIn(messages: Message[], viewpoint: Viewpoint): Exchange[] {
  const groups = groupBy(oldestFirst(messages), (message) => exchangeIdOf(message, viewpoint.labels));
  return [...groups].flatMap(([id, some]) => exchangeOf(id, some, viewpoint));
}

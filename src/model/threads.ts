import { fromMs, HOUR_MS } from '../base/time.ts';
import { conversationIdOf } from './links.ts';
import { isDirectOrGroup, type Labels, type Message, timeOf } from './records.ts';

/** Direct messages and group chats have no replies, so there a silence this long ends a thread. */
export const THREAD_GAP = fromMs(HOUR_MS);

/** One thread's messages, oldest first. */
export type ThreadMessages<T extends Message = Message> = [T, ...T[]];

export const lastOf = <T extends Message>(thread: ThreadMessages<T>): T => thread.at(-1) ?? thread[0];

/** Whether a conversation's threads are told by time, and not by their IDs. */
export function isThreadedByTime(conversationId: string, labels: Pick<Labels, 'conversation'>): boolean {
  return isDirectOrGroup(labels.conversation(conversationId).conversationType);
}

/** Whether two neighbours in a direct message or group chat are of one thread. */
export const followsOn = (earlier: Message, later: Message): boolean => timeOf(later) - timeOf(earlier) < THREAD_GAP;

/**
 * Groups messages of any conversations, given oldest first. The threads come in the order of their first messages.
 * `labels` tells each conversation's type, and one of unknown type is taken for a space.
 */
export function groupThreads<T extends Message>(
  messages: Iterable<T>,
  labels: Pick<Labels, 'conversation'>,
): ThreadMessages<T>[] {
  const threads: ThreadMessages<T>[] = [];
  const open = new Map<string, ThreadMessages<T>>();
  for (const message of messages) {
    const conversationId = conversationIdOf(message.messageId);
    const isByTime = isThreadedByTime(conversationId, labels);
    const key = isByTime ? conversationId : message.threadId || message.messageId;
    const thread = open.get(key);
    if (thread && (!isByTime || followsOn(lastOf(thread), message))) {
      thread.push(message);
      continue;
    }
    const begun: ThreadMessages<T> = [message];
    threads.push(begun);
    open.set(key, begun);
  }
  return threads;
}

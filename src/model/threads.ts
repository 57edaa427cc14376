import { fromMs, HOUR_MS, MINUTE_MS, toMs } from '../base/time.ts';
import { chatUrl, conversationOf } from './links.ts';
import { isOneOf, sendersOf } from './people.ts';
import {
  isDirectOrGroup,
  isFromApp,
  type Labels,
  type Message,
  type ShownMessage,
  timeOf,
  type User,
} from './records.ts';

/** Direct messages and group chats have no replies, so there a silence this long ends a thread. */
export const THREAD_GAP = fromMs(HOUR_MS);

/** How much of a thread is read where no limit is given: four requests. */
export const LONGEST_THREAD_READ = 200;

/** One thread's messages, oldest first. */
export type ThreadMessages<T extends Message = Message> = [T, ...T[]];

/** A thread as a result. */
export interface Thread {
  threadId?: string;
  conversationId: string;
  conversationName?: string;
  url: string;
  first: ShownMessage;
  last: ShownMessage;
  replies: number;
  participants: User[];
  firstReply?: ShownMessage;
  minutesToReply?: number;
  messages?: ShownMessage[];
}

export const lastOf = <T extends Message>(thread: ThreadMessages<T>): T => thread.at(-1) ?? thread[0];

/** What tells a space's threads apart. Of a thread that is told by time, give the first message. */
export const threadKey = ({ threadId, messageId }: Message): string => threadId || messageId;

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
    const conversationId = conversationOf(message);
    const isByTime = isThreadedByTime(conversationId, labels);
    const key = isByTime ? conversationId : threadKey(message);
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

/** The first answer from a person other than the one who began the thread. */
export function firstReplyIn<T extends Message>([first, ...replies]: ThreadMessages<T>): T | undefined {
  const isAuthor = isOneOf([first.sender?.userId ?? '', first.sender?.email ?? '']);
  return replies.find((reply) => !isFromApp(reply) && !isAuthor(reply.sender));
}

export function summaryOf(messages: ThreadMessages<ShownMessage>, labels: Pick<Labels, 'conversation'>): Thread {
  const [first] = messages;
  const { threadId, conversationId, conversationName } = first;
  const firstReply = firstReplyIn(messages);
  const minutesTo = (reply: Message): number => toMs(timeOf(reply) - timeOf(first)) / MINUTE_MS;
  return {
    threadId,
    conversationId,
    conversationName,
    url: threadId && !isThreadedByTime(conversationId, labels) ? chatUrl(threadId) : first.url,
    first,
    last: lastOf(messages),
    replies: messages.length - 1,
    participants: sendersOf(messages),
    firstReply,
    minutesToReply: firstReply && Math.round(minutesTo(firstReply) * 10) / 10,
  };
}

/** The messages that a thread's record holds, oldest first. */
export function messagesIn({ first, firstReply, last, messages }: Thread): ShownMessage[] {
  return messages ?? [...new Set([first, firstReply ?? first, last])];
}

import { listOf } from '../../base/json.ts';
import { fromMs, HOUR_MS } from '../../base/time.ts';
import { isMessage } from '../../model/record-shapes.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

// Where and when the user has just written, without the text. Search may not know yet, and `waiting` has to.

const MOST_KEPT = 200;

export const outlineOf = ({ messageId, threadId, createTime }: Message): Message => ({
  messageId,
  threadId,
  createTime,
});

export function recentPosts({ cache, serverClock }: ChatContext): Message[] {
  const stored = listOf(cache('posts').read()).filter(isMessage);
  return stored.filter((message) => timeOf(message) > fromMs(serverClock.now() - HOUR_MS));
}

export async function notePost(chat: ChatContext, message: Message): Promise<void> {
  await chat.cache('posts').write([...recentPosts(chat), outlineOf(message)].slice(-MOST_KEPT));
}

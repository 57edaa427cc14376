import { type JsonObject, listOf, textOf } from '../../base/json.ts';
import type { Clock } from '../../base/system.ts';
import { parseInstant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { ToolCall } from '../../model/tools.ts';
import { OWNER } from './cast.ts';
import type { Played } from './messages.ts';

function post(
  played: Played[],
  { conversationId, threadId, messageText }: JsonObject,
  clock: Pick<Clock, 'now'>,
): Message {
  const id = `m${played.length + 1}`;
  const thread = textOf(threadId)?.split('/').at(-1) ?? id;
  const message = {
    messageId: `${conversationId}/messages/${thread}.${id}`,
    threadId: `${conversationId}/threads/${thread}`,
    plaintextBody: String(messageText),
    sender: OWNER,
    createTime: new Date(clock.now()).toISOString(),
    ...(thread !== id && { threadedReply: true }),
  };
  played.unshift({ message });
  return message;
}

/** Does to the demo's messages, which are newest first, what the service would. Nothing outlasts the run. */
export function write(played: Played[], { name, arguments: args }: ToolCall, clock: Pick<Clock, 'now'>): JsonObject {
  if (name === 'send_message') return { message: post(played, args, clock) };
  const marks = [args.conversationId, args.threadId, ...listOf(args.conversationIds), ...listOf(args.threadIds)];
  const readTo = parseInstant(textOf(args.lastReadTime));
  for (const one of played) {
    const { messageId, threadId, threadedReply, sender } = one.message;
    if (sender === OWNER || !marks.includes(threadedReply ? threadId : conversationIdOf(messageId))) continue;
    if (name === 'mark_as_read') one.unread = false;
    else if (readTo !== undefined && timeOf(one.message) > readTo) one.unread = true;
  }
  return {};
}

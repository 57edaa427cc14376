import { isObject, type JsonObject } from '../base/json.ts';
import { list, matching, nonEmptyText, optional, record, type Shape, text } from '../base/shape.ts';
import { isTimestamp } from '../base/time.ts';
import type { Conversation, Message, ToolDescription, User } from './records.ts';

// Only the fields that we read are checked. Any other field may hold anything.

const maybeText = optional(text);
const maybeTime = optional((value): value is string => text(value) && (value === '' || isTimestamp(value)));
/** For enums, numbers and flags, which the service may write as text or not. */
const maybeScalar = optional((value): value is never => typeof value !== 'object');

const attachments = optional(list(record({ filename: maybeText, mimeType: maybeText, driveFileId: maybeText })));

export const isUser = record<User>({
  userId: maybeText,
  displayName: maybeText,
  email: maybeText,
  userType: maybeScalar,
});

export const isMessage = record<Message>({
  messageId: matching(/^spaces\/[^/]+\/./),
  threadId: maybeText,
  plaintextBody: maybeText,
  sender: optional(isUser),
  createTime: maybeTime,
  threadedReply: maybeScalar,
  attachments,
  reactionSummaries: optional(list(record({ emoji: maybeText, count: maybeScalar }))),
  previous: optional(list(record({ plaintextBody: text, seenAt: text }))),
  quotedMessageMetadata: optional(
    record({
      sender: maybeText,
      plaintextBody: maybeText,
      attachments,
      forwardedMetadata: optional(record({ conversationId: maybeText, conversationDisplayName: maybeText })),
    }),
  ),
});

export const isConversation = record<Conversation>({
  conversationId: matching(/^spaces\/./),
  displayName: maybeText,
  conversationType: maybeScalar,
  lastActiveTimestamp: maybeTime,
});

export const isMembership: Shape<JsonObject> = isObject;

export const isToolDescription = record<ToolDescription>({ name: nonEmptyText });

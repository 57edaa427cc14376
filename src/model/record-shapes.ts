import { isObject, type JsonObject } from '../base/json.ts';
import { isTimestamp } from '../base/time.ts';
import type { Conversation, Message, ToolDescription, User } from './records.ts';

/** Checks the fields that we read. Any other field may hold anything. */
export type Shape<T> = (value: unknown) => value is T;
type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const scalar: Check = (value) => typeof value !== 'object';
const time: Check = (value) => typeof value === 'string' && (value === '' || isTimestamp(value));

function list(item: Check): Check {
  return (value) => Array.isArray(value) && value.every(item);
}

function record<T>(optional: Record<string, Check>, required?: [field: string, pattern: RegExp]): Shape<T> {
  const checks = Object.entries(optional);
  return (value): value is T => {
    if (!isObject(value)) return false;
    if (required && !(text(value[required[0]]) && required[1].test(value[required[0]] as string))) return false;
    return checks.every(([field, check]) => value[field] === undefined || value[field] === null || check(value[field]));
  };
}

const attachments = list(record({ filename: text, mimeType: text, driveFileId: text }));

export const isUser: Shape<User> = record({ userId: text, displayName: text, email: text, userType: scalar });

export const isMessage: Shape<Message> = record(
  {
    threadId: text,
    plaintextBody: text,
    sender: isUser,
    createTime: time,
    threadedReply: scalar,
    attachments,
    reactionSummaries: list(record({ emoji: text, count: scalar })),
    quotedMessageMetadata: record({
      sender: text,
      plaintextBody: text,
      attachments,
      forwardedMetadata: record({ conversationId: text, conversationDisplayName: text }),
    }),
  },
  ['messageId', /^spaces\/[^/]+\/./],
);

export const isConversation: Shape<Conversation> = record(
  { displayName: text, conversationType: scalar, lastActiveTimestamp: time },
  ['conversationId', /^spaces\/./],
);

export const isMembership: Shape<JsonObject> = isObject;

export const isToolDescription: Shape<ToolDescription> = record({}, ['name', /./]);

import type { ListKey } from './printer.ts';

// The fields that records are known to have, for hints and for Tab. The service may add others without notice.

/** Fields of a message that are worked out only when they are named. */
export const COMPUTED_FIELDS = ['text', 'quotedText', 'previousText', 'label', 'handle'];

const USER = ['userId', 'displayName', 'email', 'userType'];
const ATTACHMENT = ['attachmentId', 'filename', 'mimeType', 'source', 'driveFileId'];

/** A field, and the paths to those inside it. */
const nested = (name: string, inner: string[]): string[] => [name, ...inner.map((field) => `${name}.${field}`)];

const MESSAGE = [
  ...['messageId', 'threadId', 'plaintextBody', 'createTime', 'threadedReply'],
  ...['conversationId', 'conversationName', 'url', 'removed', 'attachmentList', 'reactionList'],
  ...COMPUTED_FIELDS,
  ...nested('sender', USER),
  ...nested('attachments', ATTACHMENT),
  ...nested('reactionSummaries', ['emoji', 'count']),
  ...nested('previous', ['plaintextBody', 'seenAt']),
  ...nested('quotedMessageMetadata', [
    ...['messageId', 'lastUpdateTime', 'quoteType', 'sender', 'plaintextBody', 'withheld'],
    ...nested('attachments', ATTACHMENT),
    ...nested('forwardedMetadata', ['conversationId', 'conversationDisplayName']),
  ]),
];

export const FIELD_NAMES: Record<ListKey, string[]> = {
  messages: MESSAGE,
  threads: [
    ...['threadId', 'conversationId', 'conversationName', 'url', 'replies', 'minutesToReply'],
    ...COMPUTED_FIELDS,
    ...nested('participants', USER),
    ...['first', 'last', 'firstReply', 'messages'].flatMap((name) => nested(name, [...MESSAGE, 'hit'])),
  ],
  conversations: ['conversationId', 'displayName', 'conversationType', 'lastActiveTimestamp', 'url', 'label'],
  memberships: [...USER, 'role', 'isGroup', ...nested('member', USER), ...nested('user', USER)],
  tools: ['name', 'description', 'inputSchema', 'annotations'],
};

/** What `waiting` and `later` list. */
export const WAITING_FIELDS = [
  ...MESSAGE,
  'reason',
  'until',
  'unansweredCount',
  'unansweredText',
  ...nested('unanswered', MESSAGE),
];

/** What `ask` prints. */
export const OUTCOME_FIELDS = ['choice', ...nested('question', [...MESSAGE, 'repeated']), ...nested('answer', MESSAGE)];

/** What `send` prints. */
export const POSTED_FIELDS = [...MESSAGE, 'repeated'];

import { uniqueBy } from '../base/collections.ts';
import { isObject, type JsonObject } from '../base/json.ts';
import { compareInstants, type Instant, parseInstant } from '../base/time.ts';

// The service leaves out empty values and adds fields without notice. Records keep whatever they came with.

/** Protocol buffers print a value that they have no name for as its number. */
export type EnumValue = string | number;

export interface User {
  userId?: string;
  displayName?: string;
  email?: string;
  userType?: EnumValue;
}

export interface Attachment {
  attachmentId?: string;
  filename?: string;
  mimeType?: string;
  source?: EnumValue;
  driveFileId?: string;
}

export interface Quote {
  messageId?: string;
  quoteType?: EnumValue;
  sender?: string;
  plaintextBody?: string;
  attachments?: Attachment[];
  forwardedMetadata?: { conversationId?: string; conversationDisplayName?: string };
  /** The policy does not allow reading where it comes from, so only its type is given. */
  withheld?: boolean;
}

export interface Wording {
  plaintextBody: string;
  /** The time of the last export that left the message worded so. */
  seenAt: string;
}

export interface Message {
  messageId: string;
  threadId?: string;
  plaintextBody?: string;
  sender?: User;
  createTime?: string;
  threadedReply?: boolean;
  attachments?: Attachment[];
  reactionSummaries?: { emoji?: string; count?: number | string }[];
  quotedMessageMetadata?: Quote;
  /** In an export: the service no longer has it. */
  removed?: boolean;
  /** In an export: the wordings that were edited away, oldest first. */
  previous?: Wording[];
}

/** A message with the fields that chatmcp adds. */
export interface ShownMessage extends Message {
  conversationId: string;
  conversationName?: string;
  url: string;
  /** Under `--context`: whether it matched, and the run of neighbours that it belongs to. */
  hit?: boolean;
  stretch?: number;
  /** In the inbox. */
  mentionsMe?: boolean;
  /** Why it waits on the user. */
  reason?: Reason;
  /** With a reason: the latest messages of others there since the user's last, oldest first. */
  unanswered?: ShownMessage[];
  /** How many there are in all. */
  unansweredCount?: number;
  /** For one that was put off: when it comes back. */
  until?: string;
}

export const REASONS = ['mention', 'later', 'direct', 'group', 'thread'] as const;
export type Reason = (typeof REASONS)[number];

/** What marking everything can leave unread. */
export const KEEPS = ['mentions', 'dms', 'pinned'] as const;
export type Keep = (typeof KEEPS)[number];

export interface Conversation {
  conversationId: string;
  displayName?: string;
  conversationType?: EnumValue;
  lastActiveTimestamp?: string;
  url?: string;
}

export interface InboxEntry {
  conversationId: string;
  conversationName?: string;
  section: 'mentions' | 'direct' | 'spaces';
  unread: number;
  mentions: number;
}

/** What an inbox holds beyond the messages shown. */
export interface InboxSummary {
  total: number;
  /** False if counting stopped before the end. */
  totalComplete: boolean;
  /** How many more are left out because of `later`. */
  putOff?: number;
  conversations: InboxEntry[];
  unsearched: UnsearchedEntry[];
  /** How many more lines those two lists would have, where they are cut. */
  moreConversations?: number;
  moreUnsearched?: number;
}

/** A conversation's messages that search cannot see, and that may be unread, apart from those in the inbox. */
export interface UnsearchedEntry {
  conversationId: string;
  label: string;
  count: number;
  /** The time of the latest of them. */
  lastActiveTimestamp?: string;
}

export interface ToolDescription extends JsonObject {
  name: string;
}

/** What is known of the names behind IDs. */
export interface Labels {
  /** `participants` are the other people, for a conversation with no name of its own. */
  conversation(conversationId: string): { displayName?: string; participants?: string; conversationType?: EnumValue };
  person: (userId: string) => string | undefined;
  /** The first message of a thread, if it has been looked up. */
  threadStart(threadId: string): Message | undefined;
  /** A message's handle. It can be typed back once `saveHandles` has been called. */
  handle(message: Message): string;
  saveHandles(): void;
}

export const CONVERSATION_TYPES = { dm: 'DIRECT_MESSAGE', group: 'GROUP_CHAT', space: 'NAMED_SPACE' } as const;

export const CHAT_TYPES: string[] = [CONVERSATION_TYPES.dm, CONVERSATION_TYPES.group];

export function isDirect({ conversationType }: Pick<Conversation, 'conversationType'>): boolean {
  return conversationType === CONVERSATION_TYPES.dm;
}

export function isDirectOrGroup(type: EnumValue | undefined): boolean {
  return type === CONVERSATION_TYPES.dm || type === CONVERSATION_TYPES.group;
}

export function inboxSectionOf(isMention: boolean | undefined, type: EnumValue | undefined): InboxEntry['section'] {
  if (isMention) return 'mentions';
  return isDirectOrGroup(type) ? 'direct' : 'spaces';
}

/** A membership's shape is not documented, so its user is looked for under each likely name. */
export function memberOf(membership: JsonObject): User {
  const holders = [membership.member, membership.user, membership.group, membership.groupMember];
  const user = holders.find(isObject) ?? membership;
  const text = (...values: unknown[]): string | undefined => values.find((value) => typeof value === 'string');
  return {
    userId: text(user.userId, user.groupId, user.name, ...holders),
    displayName: text(user.displayName),
    email: text(user.email),
    userType: membership.isGroup ? 'GROUP' : text(user.userType, user.type),
  };
}

export const isFromApp = ({ sender }: Message): boolean => sender?.userType === 'APP';

export const isWithheld = ({ quotedMessageMetadata }: Partial<Message>): boolean =>
  quotedMessageMetadata?.withheld === true;

/** Chat gives every message a time; one without sorts as the oldest. */
export function timeOf(message: Message): Instant {
  return parseInstant(message.createTime) ?? 0n;
}

/** Takes messages in the service's order, newest first, so that those of one instant end up in the order sent. */
export function oldestFirst<T extends Message>(messages: T[]): T[] {
  return messages
    .map((message) => ({ message, time: timeOf(message) }))
    .reverse()
    .sort((a, b) => compareInstants(a.time, b.time))
    .map(({ message }) => message);
}

/** An order on which all readers agree, even for messages of one instant. */
export function byTimeThenId(a: Message, b: Message): number {
  return compareInstants(timeOf(a), timeOf(b)) || Number(a.messageId > b.messageId) - Number(a.messageId < b.messageId);
}

/** Each message once, where it first comes. */
export function uniqueMessages<T extends Message>(messages: T[]): T[] {
  return uniqueBy(messages, (message) => message.messageId);
}

/** A record of `waiting` with the messages that it stands for, oldest first, as one stretch of a transcript. */
export function withUnanswered(record: ShownMessage, stretch: number): ShownMessage[] {
  const { reason, until, unanswered = [], unansweredCount } = record;
  const messages = oldestFirst(uniqueMessages([...unanswered, record]).reverse());
  return messages.map((message) => ({ ...message, reason, until, unanswered, unansweredCount, stretch }));
}

/** The name that a conversation is shown by, and can be typed as. */
export function placeName(conversationId: string, labels: Pick<Labels, 'conversation'>): string {
  const { displayName, participants, conversationType } = labels.conversation(conversationId);
  if (displayName) return displayName;
  if (conversationType === CONVERSATION_TYPES.dm) return participants ? `DM: ${participants}` : 'Direct message';
  if (conversationType === CONVERSATION_TYPES.group) return participants ? `Group: ${participants}` : 'Group chat';
  return conversationId;
}

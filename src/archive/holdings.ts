import type { JsonObject } from '../base/json.ts';
import type { Problem } from '../base/problem.ts';
import type { Conversation, Message } from '../base/records.ts';
import type { Range } from '../base/time.ts';
import type { Identity } from '../base/tools.ts';

/** What only the live service knows. The demo makes it up; an export has none of it. */
export interface LiveState {
  isUnread(message: Message): boolean;
  memberships(conversationId: string): JsonObject[];
  notificationSettings(target: JsonObject): JsonObject;
  tools: JsonObject[];
}

/** What an archive holds. A `Ref` finds a message again. */
export interface Holdings<Ref = unknown> {
  owner: Identity;
  conversations: Conversation[];
  /** With `word`, messages that cannot contain it may be left out. */
  scan(conversationId: string, word?: string): Iterable<[Message, Ref]>;
  load(refs: Ref[]): Message[];
  /** Why an answer about this conversation, or about all of them, would be incomplete. */
  shortfall?(conversationId: string | undefined, range: Range): Problem | undefined;
  live?: LiveState;
}

export function heldInMemory(
  messagesOf: (conversationId: string) => Message[],
): Pick<Holdings<Message>, 'scan' | 'load'> {
  return {
    scan: (conversationId) => messagesOf(conversationId).map((message) => [message, message]),
    load: (messages) => messages,
  };
}

import type { Warning } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import type { Range } from '../base/time.ts';
import type { Conversation, Message } from '../model/records.ts';
import type { Identity } from '../model/tools.ts';

/** What only the live service knows. The demo makes it up; an export has none of it. */
export interface LiveState {
  isSearchable(message: Message): boolean;
  isUnread(message: Message): boolean;
  memberships(conversationId: string): JsonObject[];
  notificationSettings(target: JsonObject): JsonObject;
  tools: JsonObject[];
}

/** What an archive holds. A `Ref` finds a message again. */
export interface ArchiveStore<Ref = unknown> {
  owner: Identity;
  conversations: Conversation[];
  /** With `word`, messages that cannot contain it may be left out. */
  scan(conversationId: string, word?: string): Iterable<[Message, Ref]>;
  load(refs: Ref[]): Message[];
  /** Why an answer about this conversation, or about all of them, would be incomplete. */
  shortfall?(conversationId: string | undefined, range: Range): Warning | undefined;
  live?: LiveState;
}

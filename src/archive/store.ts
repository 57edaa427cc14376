import type { JsonObject } from '../base/json.ts';
import type { Range } from '../base/time.ts';
import type { Counting } from '../model/counts.ts';
import type { Facts, Matcher } from '../model/query/match.ts';
import type { Term } from '../model/query/term.ts';
import type { Conversation, Message, User } from '../model/records.ts';
import type { Coverage, Identity, Page, ToolCall } from '../model/tools.ts';

/** Finds a message again, so that it need not be held in memory. */
export interface Ref {
  load(): Message;
}

export interface Found {
  message: Message;
  ref: Ref;
}

export interface Lookup {
  term: Term;
  facts: Facts;
  matches: Matcher;
  /** The conversations that can hold a match. */
  conversationIds: Set<string>;
  range: Range;
  isOldestFirst: boolean;
}

export interface MessageSource {
  /** Everyone who wrote. */
  senders(): User[];
  /** The matches in order, each once, in batches that take a short while each and may be empty. */
  find(lookup: Lookup): Iterable<Found[]>;
  /** Counts the matches in a range of whole seconds, reading as few as it can. Undefined where it would have to read them all. */
  count?(lookup: Lookup, counting: Counting): Iterable<Page<Message>> | undefined;
  close(): void;
}

/** What only the live service knows. The demo makes it up; an export has none of it. */
export interface LiveState {
  isSearchable(message: Message): boolean;
  isUnread(message: Message): boolean;
  memberships(conversationId: string): JsonObject[];
  notificationSettings(target: JsonObject): JsonObject;
  tools: JsonObject[];
  write(call: ToolCall): JsonObject;
}

export interface Question {
  conversationIds: Set<string>;
  /** Whether a conversation that the archive does not know could hold a match. */
  isOpenEnded: boolean;
  range: Range;
}

/** What an archive holds. */
export interface ArchiveStore {
  owner: Identity;
  conversations: Conversation[];
  messages: MessageSource;
  /** What an answer to this question lacks. */
  coverage?(question: Question): Coverage;
  live?: LiveState;
}

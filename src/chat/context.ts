import type { Cache } from '../base/cache.ts';
import type { Range } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import type { Query } from '../model/query/query.ts';
import type { Term } from '../model/query/term.ts';
import type { Message, User } from '../model/records.ts';
import type { TypedRange } from '../model/time-input.ts';
import type { Coverage, Identity, Page, WhyIncomplete } from '../model/tools.ts';
import type { ListOptions } from '../paging/listing.ts';
import type { ToolContext } from '../service/context.ts';
import type { ServerClock } from '../service/server-clock.ts';
import type { UserData } from '../store/user-data.ts';
import type { Config } from './config/config.ts';
import type { Directory } from './directory/directory.ts';
import type { HandleBook } from './directory/handle-book.ts';
import type { Writes } from './guard.ts';
import type { Policy } from './policy/policy.ts';

/** What the client's operations work with. */
export interface ChatContext extends ToolContext {
  source: Source;
  policy?: Policy;
  writes: Writes;
  /** The endpoint's origin, or else `demo` or `archive`. */
  origin: string;
  serverClock: ServerClock;
  /** Whose Chat this is, as far as the credentials say. */
  identity: Identity;
  directory: Directory;
  handles: HandleBook;
  config: Config;
  cache: Cache;
  data: UserData;
  /** In a dry run, look-ups that do not change the call shown are left out. */
  isDryRun: boolean;
}

export const ORDERS = ['newest', 'oldest', 'relevance'] as const;

export interface SearchOptions extends ListOptions {
  /** Messages to give on either side of each hit. */
  context?: number;
  /** Reads the conversations, where Google's search would leave some messages out. */
  thorough?: boolean;
  sort?: (typeof ORDERS)[number];
  /** Stops a search of an export, which can take seconds. */
  signal?: AbortSignal;
}

export interface HistoryOptions extends ListOptions {
  /** The reader groups replies by thread, so a history that comes in pages should keep each thread together. */
  byThread?: boolean;
}

/** Finds the messages around others in one conversation or thread. */
export interface Neighbours {
  /** Oldest first. */
  around(message: Message): Promise<Message[]>;
  /** Why some may have been left out. */
  readonly whyIncomplete?: WhyIncomplete;
}

/** What an operation may need that not every source has. */
export type Need = 'newMessages' | 'writing' | 'exporting' | 'owner' | 'removed' | 'edited' | 'relevance';

type MessagePages = AsyncGenerator<Page<Message>>;

/**
 * Where messages come from: Chat itself, or a backup. It is chosen once, when the client opens, and operations never
 * ask which it is. What both answer alike, such as the list of conversations, goes through the tools.
 */
export interface Source {
  /** Whether messages arrive, and have read marks and member lists. */
  readonly isLive: boolean;
  /** Throws, with what to do instead, if this source lacks that. */
  require(need: Need): void;
  search(chat: ChatContext, query: Query, options: SearchOptions): MessagePages;
  /** Every match, newest first, also those that search cannot see. A page's token says only that more may follow. */
  everything(chat: ChatContext, query: Query, options: ListOptions): MessagePages;
  /** A place's messages, newest first, up to the limit. Those that are only counted come in any order. */
  latest(chat: ChatContext, place: Place, range: TypedRange, options: ListOptions): MessagePages;
  /** All of a place's messages, oldest first. */
  history(chat: ChatContext, place: Place, range: TypedRange, options: HistoryOptions): MessagePages;
  neighbours(chat: ChatContext, place: Place, count: number): Promise<Neighbours>;
  /** What its answers to this question lack, and how old they are. */
  coverage(term: Term, range: Range): Coverage;
  /** Everyone who wrote, where that is known without asking. */
  senders(): User[];
  /** Puts into the name book who is in these chats. */
  learnPeople(chat: ChatContext, conversationIds: string[]): Promise<void>;
}

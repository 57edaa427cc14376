import type { AppError, Warning } from '../base/errors.ts';
import type { JsonObject } from '../base/json.ts';
import type { Countable } from './counts.ts';

export interface ToolCall {
  name: string;
  arguments: JsonObject;
}

export interface CallOptions {
  signal?: AbortSignal;
  /**
   * A `lookup` turns what the user typed into an ID, so even a dry run makes it.
   * A `bestEffort` call only improves the display: it is tried once, briefly, and never asks for approval.
   * A `singleTry` is not retried, because its caller will soon make it again.
   */
  purpose?: 'lookup' | 'bestEffort' | 'singleTry';
  /** Takes a result that holds no JSON object as it came, where it would otherwise be an error. */
  raw?: boolean;
}

/** Why a result is less than was asked for. */
export type WhyIncomplete = AppError | Warning;

export interface ToolResult {
  data: JsonObject;
  whyIncomplete?: WhyIncomplete;
  /** How many records the policy removed. Without it, a full page would look short. */
  dropped?: number;
}

/** Where answers come from: the service, or an archive. */
export interface Tools {
  call(call: ToolCall, options?: CallOptions): Promise<ToolResult>;
  /** One page of the catalogue, as `{tools, nextCursor}`. */
  catalogue(cursor?: string, options?: CallOptions): Promise<ToolResult>;
}

/** What a source cannot see, however long its list. */
export type Omission = 'apps' | 'muted' | 'earlier' | 'later' | 'otherConversations' | 'policy';

export const SEARCH_OMITS: Omission[] = ['apps', 'muted'];

/** How many records a list gives unless it is asked for more. */
export const DEFAULT_LIMIT = 25;

export interface Page<T> {
  records: T[];
  /** In a list that is only counted: sample records, each with the number that it stands for. */
  alike?: [Countable, number][];
  /** Set while more may follow: the token that goes on from the end of this page. */
  next?: string;
  /** The message that was asked for by its handle or link. */
  namedId?: string;
  omits?: Omission[];
  /** From a backup: the time that it is up to date with. */
  asOf?: string;
  whyIncomplete?: WhyIncomplete;
}

/** What an answer lacks, and how old it is. */
export type Coverage = Pick<Page<never>, 'whyIncomplete' | 'omits' | 'asOf'>;

export type Pages<T> = AsyncIterable<Page<T>> | Iterable<Page<T>>;

/** Says of each page that it lacks what Google's search cannot see, once `restsOnSearch` holds. */
export async function* omitting<T>(pages: Pages<T>, restsOnSearch: () => boolean): AsyncGenerator<Page<T>> {
  for await (const page of pages) yield restsOnSearch() ? { ...page, omits: SEARCH_OMITS } : page;
}

export function bothOmits(some: Omission[] | undefined, others: Omission[] | undefined): Omission[] | undefined {
  return some && others && some !== others ? [...new Set([...some, ...others])] : (some ?? others);
}

export interface Identity {
  /** The demo's user, whose messages must not be mixed with anyone's real ones. */
  isMadeUp?: boolean;
  email?: string;
  userId?: string;
}

interface ToolFacts {
  /** `post` must never be repeated; a `setting` comes out the same however often it is made. */
  effect: 'read' | 'setting' | 'post';
  /** Every input field that chatmcp may send. */
  sends: string[];
}

const PAGING = ['pageSize', 'pageToken'];
const SEARCH_PARAMETERS = [
  'keywords',
  'conversationId',
  'sender',
  'isUnread',
  'hasLink',
  'mentionsMe',
  'hasAttachment',
  'startTime',
  'endTime',
  'conversationIncludesUser',
  'spaceDisplayNames',
  'conversationTypes',
].map((field) => `searchParameters.${field}`);

export const KNOWN_TOOLS: ReadonlyMap<string, ToolFacts> = new Map<string, ToolFacts>([
  ['search_conversations', { effect: 'read', sends: ['spaceNameQuery', 'participants', ...PAGING] }],
  ['search_messages', { effect: 'read', sends: [...SEARCH_PARAMETERS, ...PAGING] }],
  ['list_messages', { effect: 'read', sends: ['conversationId', 'threadId', 'startTime', 'endTime', ...PAGING] }],
  ['list_memberships', { effect: 'read', sends: ['conversationId', 'includeGroups', ...PAGING] }],
  ['get_notification_settings', { effect: 'read', sends: ['conversationId', 'threadId'] }],
  ['send_message', { effect: 'post', sends: ['conversationId', 'messageText', 'threadId'] }],
  ['mark_as_read', { effect: 'setting', sends: ['conversationIds', 'threadIds'] }],
  ['mark_as_unread', { effect: 'setting', sends: ['conversationId', 'threadId', 'lastReadTime'] }],
  [
    'update_notification_settings',
    { effect: 'setting', sends: ['conversationId', 'threadId', 'notificationSetting', 'muteSetting', 'followState'] },
  ],
]);

/** A tool that we do not know gets the most careful treatment. */
export function effectOf(tool: string): ToolFacts['effect'] {
  return KNOWN_TOOLS.get(tool)?.effect ?? 'post';
}

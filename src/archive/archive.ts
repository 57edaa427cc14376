import { AppError, usageError } from '../base/errors.ts';
import { type JsonObject, listOf, objectOf, textOf } from '../base/json.ts';
import { compareInstants, type Instant, MICROSECOND, parseInstant } from '../base/time.ts';
import { wordsOf } from '../model/match.ts';
import { type Conversation, type Message, timeOf, type User } from '../model/records.ts';
import type { CallOptions, ToolCall, ToolResult, Tools } from '../model/tools.ts';
import { conversationsMatching, conversationsToSearch, messageFilter, unanswerable } from './filters.ts';
import type { ArchiveStore, LiveState } from './store.ts';

/** Newest first. */
type Index<Ref> = { time: Instant; ref: Ref }[];

/** The place of the first entry that is earlier than `time`. */
function firstBefore(index: Index<unknown>, time: Instant): number {
  let [low, high] = [0, index.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((index[middle]?.time ?? 0n) < time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function pageIn<T>(items: T[], args: JsonObject, from = 0, to = items.length): { items: T[]; nextPageToken?: string } {
  const offset = args.pageToken ? Number(/^at-(\d+)$/.exec(String(args.pageToken))?.[1]) : 0;
  if (Number.isNaN(offset)) throw usageError('The page token is not one of this archive.', 'Start again without it.');
  const start = from + offset;
  const end = Math.min(to, start + (Number(args.pageSize) || 25));
  return { items: items.slice(start, end), nextPageToken: end < to ? `at-${end - from}` : undefined };
}

/** As the service does, leaves out an empty list and an absent token. */
function listed(key: string, { items, nextPageToken }: { items: unknown[]; nextPageToken?: string }): JsonObject {
  return { ...(items.length > 0 && { [key]: items }), ...(nextPageToken && { nextPageToken }) };
}

/** The read tools, answered from an archive. It scans once for a query, whatever pages and times are then asked for. */
export class Archive<Ref> implements Tools {
  readonly #store: ArchiveStore<Ref>;
  readonly #indexes = new Map<string, Index<Ref>>();
  #senders: User[] | undefined;

  constructor(store: ArchiveStore<Ref>) {
    this.#store = store;
  }

  async call({ name, arguments: args }: ToolCall, { purpose }: CallOptions = {}): Promise<ToolResult> {
    const store = this.#store;
    switch (name) {
      case 'search_conversations':
        return {
          data: listed('conversations', pageIn(conversationsMatching(store, args), args)),
          // Names can be looked up however much of the export is done.
          shortfall: purpose ? undefined : store.shortfall?.(undefined, {}),
        };
      case 'search_messages':
        return this.#search(objectOf(args.searchParameters), args);
      case 'list_messages':
        return this.#list(args);
      case 'list_memberships': {
        const memberships = this.#live('who is in a conversation').memberships(this.#conversation(args).conversationId);
        return { data: listed('memberships', pageIn(memberships, args)) };
      }
      case 'get_notification_settings':
        return { data: this.#live('about notifications').notificationSettings(args) };
      default:
        throw unanswerable(name, 'it can only be read');
    }
  }

  async catalogue(): Promise<ToolResult> {
    return { data: { tools: this.#live('which tools there are').tools } };
  }

  senders(): User[] {
    if (this.#senders) return this.#senders;
    const senders = new Map<string | undefined, User>();
    for (const { conversationId } of this.#store.conversations) {
      for (const [{ sender }] of this.#store.scan(conversationId)) if (sender) senders.set(sender.userId, sender);
    }
    this.#senders = [...senders.values()];
    return this.#senders;
  }

  async #search({ startTime, endTime, ...parameters }: JsonObject, args: JsonObject): Promise<ToolResult> {
    if (parameters.conversationId) this.#conversation(parameters);
    const test = await messageFilter(this.#store, parameters);
    const index = this.#index(['search', parameters], () => {
      const [longestWord] = wordsOf(listOf(parameters.keywords)).sort((a, b) => b.length - a.length);
      return this.#scan(conversationsToSearch(this.#store, parameters), test, longestWord);
    });
    return this.#page(
      index,
      args,
      textOf(parameters.conversationId),
      parseInstant(textOf(startTime)),
      parseInstant(textOf(endTime)),
    );
  }

  #list(args: JsonObject): ToolResult {
    const conversation = this.#conversation(args);
    const threadId = textOf(args.threadId);
    const index = this.#index(['list', conversation.conversationId, threadId], () =>
      this.#scan([conversation], (message) => !threadId || message.threadId === threadId, threadId?.split('/').at(-1)),
    );
    // Like the service, this tool leaves out its start time, where search includes it.
    const after = parseInstant(textOf(args.startTime));
    return this.#page(
      index,
      args,
      conversation.conversationId,
      after && after + 1n,
      parseInstant(textOf(args.endTime)),
    );
  }

  #page(index: Index<Ref>, args: JsonObject, conversationId?: string, since?: Instant, until?: Instant): ToolResult {
    const [from, to] = [until, since].map((bound) => (bound === undefined ? undefined : firstBefore(index, bound)));
    const { items, nextPageToken } = pageIn(index, args, from, to);
    return {
      data: listed('messages', { items: this.#store.load(items.map((item) => item.ref)), nextPageToken }),
      // A listing asks from a microsecond before the time that it means.
      shortfall: this.#store.shortfall?.(conversationId, { since: since && since + MICROSECOND, until }),
    };
  }

  #index(query: unknown, build: () => Index<Ref>): Index<Ref> {
    const key = JSON.stringify(query);
    const index = this.#indexes.get(key) ?? build();
    this.#indexes.set(key, index);
    return index;
  }

  #scan(conversations: Conversation[], test: (message: Message) => boolean, word?: string): Index<Ref> {
    const index: Index<Ref> = [];
    for (const { conversationId } of conversations) {
      for (const [message, ref] of this.#store.scan(conversationId, word)) {
        if (test(message)) index.push({ time: timeOf(message), ref });
      }
    }
    return index.sort((a, b) => compareInstants(b.time, a.time));
  }

  #conversation({ conversationId }: JsonObject): Conversation {
    const found = this.#store.conversations.find((conversation) => conversation.conversationId === conversationId);
    if (found) return found;
    throw new AppError(
      'notFound',
      `${conversationId} was not found in this archive.`,
      'The `conversations` command lists what it holds.',
    );
  }

  #live(what: string): LiveState {
    if (this.#store.live) return this.#store.live;
    throw unanswerable(what, 'it holds only conversations and their messages');
  }
}

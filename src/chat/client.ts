import { type JsonObject, textOf } from '../base/json.ts';
import { childOf, DONE } from '../base/system.ts';
import type { Conversation, Labels, ShownMessage, ToolDescription } from '../model/records.ts';
import type { Page, Pages, ToolCall, ToolResult } from '../model/tools.ts';
import { type Backend, baseContext, openBackend } from './backend.ts';
import { findTool, toolListing } from './catalogue.ts';
import type { Cleared } from './clear-inbox.ts';
import type { ChatContext } from './context.ts';
import type { ConversationFilter } from './conversations.ts';
import type { ExportOptions, ExportSummary } from './export/export.ts';
import { guard } from './guard.ts';
import type { Inbox } from './inbox.ts';
import { findConversations, listMembers } from './lists.ts';
import type { MarkResult } from './marks.ts';
import { nameCache } from './names/cache.ts';
import { Directory } from './names/directory.ts';
import { type NotificationSettings, notificationSettings } from './notifications.ts';
import type { ListOptions } from './paging/listing.ts';
import { paginate } from './paging/paginate.ts';
import { type Filters, prepareSearch, searchMessages } from './query.ts';
import { read } from './read.ts';
import type { Draft } from './send.ts';
import type { ClientSettings } from './settings.ts';
import type { WatchOptions } from './watch.ts';

export interface ShowOptions extends ListOptions {
  /** Also finds who is in conversations that have no name, which can cost a request each. */
  labels?: boolean;
}

export interface Times {
  since?: string;
  until?: string;
}

/**
 * Everything that can be done in Chat. Places, people and times are given as a person would type them. A client may
 * stay open for days. The larger operations load on first use, so that a search does not wait for them.
 */
export class Client {
  readonly #chat: ChatContext;
  readonly #backend: Backend;
  readonly #stop: AbortController;

  private constructor(chat: ChatContext, backend: Backend, stop: AbortController) {
    this.#chat = chat;
    this.#backend = backend;
    this.#stop = stop;
  }

  static async open(settings: ClientSettings): Promise<Client> {
    const stop = childOf(settings.signal ?? new AbortController().signal);
    const base = baseContext(settings, stop.signal);
    const backend = await openBackend(settings, base);
    const { identity, cache } = backend;
    const source = settings.archive ? 'archive' : settings.demo ? 'demo' : 'service';
    const isDryRun = Boolean(settings.dryRun);
    const context = { ...base, tools: guard(backend.tools, source, isDryRun) };
    const directory = new Directory(context, nameCache(cache, base.clock), identity);
    return new Client({ ...context, source, identity, directory, cache, isDryRun }, backend, stop);
  }

  async close(): Promise<void> {
    await this.#chat.directory.save();
    this.#stop.abort(DONE);
    await this.#backend.close();
  }

  /** The names behind the IDs in results so far. */
  get labels(): Labels {
    return this.#chat.directory.book;
  }

  get requestsMade(): number {
    return this.#chat.budget.used;
  }

  search(filters: Filters, options: ShowOptions & { context?: number }): AsyncIterable<Page<ShownMessage>> {
    return this.#shown(this.#chat.directory.named(searchMessages(this.#chat, filters, options)), options);
  }

  /** The latest messages of a place, oldest first. The token goes on to earlier ones. */
  read(where: string, options: ShowOptions & Times): AsyncIterable<Page<ShownMessage>> {
    return this.#shown(this.#chat.directory.named(read(this.#chat, where, options)), options);
  }

  conversations(filter: ConversationFilter, options: ShowOptions): AsyncIterable<Page<Conversation>> {
    return this.#shown(findConversations(this.#chat, filter, options), options);
  }

  members(where: string, options: ListOptions): AsyncIterable<Page<JsonObject>> {
    return listMembers(this.#chat, where, options);
  }

  async inbox(options: ShowOptions & { toMark?: boolean }): Promise<Inbox> {
    const inbox = await (await import('./inbox.ts')).loadInbox(this.#chat, options, Boolean(options.toMark));
    if (options.labels) await this.#chat.directory.findParticipants(inbox.entries.map((entry) => entry.conversationId));
    return inbox;
  }

  async markShown(inbox: Inbox): Promise<Cleared> {
    return (await import('./clear-inbox.ts')).clearInbox(this.#chat, inbox.shownWhole);
  }

  async *watch(filters: Filters, options: WatchOptions & ShowOptions): AsyncIterable<Page<ShownMessage>> {
    const { watch } = await import('./watch.ts');
    const listing = await prepareSearch(this.#chat, filters, { asOneSearch: true });
    for await (const page of this.#shown(this.#chat.directory.named(watch(this.#chat, listing, options)), options)) {
      yield page;
      await this.#chat.directory.save();
    }
  }

  async send(draft: Draft): Promise<ShownMessage> {
    return (await import('./send.ts')).send(this.#chat, draft);
  }

  async markRead(wheres: string[]): Promise<MarkResult> {
    return (await import('./marks.ts')).markRead(this.#chat, wheres);
  }

  /** From `since` on, or else from the message that each place names. */
  async markUnread(wheres: string[], since?: string): Promise<MarkResult> {
    return (await import('./marks.ts')).markUnread(this.#chat, wheres, since);
  }

  /** Makes the changes, if there are any, and gives the settings then in force. */
  notifications(where: string, changes: NotificationSettings = {}): Promise<ToolResult> {
    return notificationSettings(this.#chat, where, changes);
  }

  async export(folder: string, options: ExportOptions): Promise<ExportSummary> {
    return (await import('./export/export.ts')).exportTo(this.#chat, folder, options);
  }

  tools(options: ListOptions): AsyncIterable<Page<ToolDescription>> {
    return paginate(this.#chat, toolListing(this.#chat), options);
  }

  tool(name: string): Promise<ToolDescription> {
    return findTool(this.#chat, name);
  }

  /** Any tool, with its result as it came. */
  async call(call: ToolCall): Promise<ToolResult> {
    if (call.name === 'send_message') (await import('./send.ts')).checkSize(textOf(call.arguments.messageText) ?? '');
    return this.#chat.tools.call(call, { raw: true });
  }

  async *#shown<T extends { conversationId: string }>(
    pages: Pages<T>,
    { labels }: ShowOptions,
  ): AsyncGenerator<Page<T>> {
    for await (const page of pages) {
      if (labels) await this.#chat.directory.findParticipants(page.records.map((record) => record.conversationId));
      yield page;
    }
  }
}

import { type JsonObject, textOf } from '../base/json.ts';
import { childOf, DONE } from '../base/system.ts';
import type { Check } from '../model/check.ts';
import type { Countable, Counting } from '../model/counts.ts';
import { chatUrl, conversationIdOf, type Place } from '../model/links.ts';
import { type Filters, termOf } from '../model/query/filters.ts';
import { placesNamedBy, type Term, uses } from '../model/query/term.ts';
import {
  CONVERSATION_TYPES,
  type Conversation,
  type Labels,
  type Message,
  type ShownMessage,
  type ToolDescription,
} from '../model/records.ts';
import { messagesIn, type Thread } from '../model/threads.ts';
import type { Identity, Page, Pages, ToolCall, ToolResult } from '../model/tools.ts';
import type { ListOptions } from '../paging/listing.ts';
import { paginate } from '../paging/paginate.ts';
import { findTool, toolListing } from '../service/catalogue.ts';
import { findMessage, HISTORY_PAGE } from '../service/history.ts';
import type { Ledger } from '../store/ledger.ts';
import type { AskOptions, Question } from './ask/ask.ts';
import { type Backend, baseContext, openBackend, userDataOf } from './backend.ts';
import { loadConfig } from './config/config.ts';
import type { ChatContext, SearchOptions } from './context.ts';
import type { Counted } from './count.ts';
import { nameCache } from './directory/cache.ts';
import { Directory } from './directory/directory.ts';
import { HandleBook } from './directory/handle-book.ts';
import type { ExportOptions, ExportSummary } from './export/export.ts';
import { guard } from './guard.ts';
import type { Cleared } from './inbox/clear.ts';
import type { Inbox, InboxOptions } from './inbox/inbox.ts';
import type { MarkAllOptions } from './inbox/mark-all.ts';
import type { MarkedRead } from './inbox/mark-read.ts';
import { type ConversationSearch, findConversations, listMembers } from './lists.ts';
import type { Workspace, WorkspaceOptions } from './live/workspace.ts';
import type { MarkResult } from './marks/marks.ts';
import type { Undone } from './marks/move-back.ts';
import type { Tag } from './marks/tags.ts';
import { findMe } from './names/people.ts';
import { resolvePlace } from './names/places.ts';
import { type NotificationSettings, notificationSettings } from './notifications.ts';
import { Presenter, type ShowOptions } from './presenter.ts';
import { type ReadOptions, read } from './read.ts';
import { searchMessages } from './search/search.ts';
import type { Posted } from './send/post.ts';
import type { Draft } from './send/send.ts';
import { checkSize } from './send/size.ts';
import type { ClientSettings } from './settings.ts';
import { ThreadStarts } from './thread-starts.ts';
import type { ThreadOptions } from './threads/list.ts';
import type { Tagging } from './waiting/triage.ts';
import type { WaitingOptions } from './waiting/waiting.ts';
import type { CursorFile } from './watch/cursor-file.ts';
import type { WatchOptions } from './watch/follow.ts';

export type { ShowOptions };

/**
 * Everything that can be done in Chat. Places, people and times are given as a person would type them. A client may
 * stay open for days. The larger operations load on first use, so that a search does not wait for them.
 */
export class Client {
  /** The names behind the IDs in results so far. */
  readonly labels: Labels;
  readonly #chat: ChatContext;
  readonly #backend: Backend;
  readonly #stop: AbortController;
  readonly #threadStarts: ThreadStarts;
  readonly #presenter: Presenter;
  readonly #cursors: CursorFile[] = [];

  private constructor(chat: ChatContext, backend: Backend, stop: AbortController) {
    this.#threadStarts = new ThreadStarts(chat);
    this.#chat = { ...chat, tools: this.#threadStarts.notingIn(chat.tools) };
    this.#presenter = new Presenter(this.#chat, this.#threadStarts);
    this.labels = this.#presenter.labels;
    this.#backend = backend;
    this.#stop = stop;
  }

  static async open(settings: ClientSettings): Promise<Client> {
    const stop = childOf(settings.signal ?? new AbortController().signal);
    const config = settings.config ?? (await loadConfig(settings.env));
    const base = baseContext({ ...settings, config }, stop.signal);
    const backend = await openBackend({ ...settings, config }, base);
    const { tools, cacheKey, close: _, ...parts } = backend;
    const rules = { writes: backend.writes, isDryRun: Boolean(settings.dryRun), policy: config.policy };
    const context = { ...base, ...parts, ...rules, config, tools: guard(tools, rules) };
    const directory = new Directory(context, nameCache(backend.cache, base.clock), backend.identity);
    const handles = new HandleBook(settings.env, base.clock, cacheKey);
    const data = userDataOf(settings, backend, directory.book);
    return new Client({ ...context, directory, handles, data }, backend, stop);
  }

  async close(): Promise<void> {
    for (const cursor of this.#cursors) cursor.close();
    await this.#chat.directory.save();
    this.#stop.abort(DONE);
    await this.#backend.close();
  }

  /** Whose messages these are, as far as that can be told. For a bare token, it may take a request. */
  async account(): Promise<Identity> {
    const { source, identity, directory } = this.#chat;
    if (source.isLive) await findMe(this.#chat, 'bestEffort').catch(() => {});
    return { ...identity, ...directory.book.me };
  }

  get requestsMade(): number {
    return this.#chat.budget.used;
  }

  get ledger(): Ledger {
    return this.#chat.ledger;
  }

  /** The query that these filters make, with saved searches filled in. */
  termOf(filters: Filters): Term {
    return termOf(filters, this.#chat.config.searches);
  }

  search(filters: Filters, options: ShowOptions & SearchOptions): AsyncIterable<Page<ShownMessage>> {
    return this.#presenter.messages(options, (resumed) => this.#search(filters, resumed), this.#isWide(filters));
  }

  /** The latest messages of a place, oldest first. The token goes on to earlier ones. */
  read(where: string, options: ShowOptions & ReadOptions): AsyncIterable<Page<ShownMessage>> {
    // The rest of a full page costs no further request, and often holds the first message of a thread.
    const { pageSize = options.threadStarts ? HISTORY_PAGE : undefined } = options;
    return this.#presenter.messages({ ...options, pageSize }, (resumed) => read(this.#chat, where, resumed));
  }

  /** The threads in which a message matches, the most recently active first. */
  async *threads(filters: Filters, options: ShowOptions & ThreadOptions): AsyncIterable<Page<Thread>> {
    const { findThreads } = await import('./threads/threads.ts');
    const list = (resumed: ThreadOptions): Pages<Thread> => findThreads(this.#chat, filters, resumed);
    yield* this.#presenter.list(options, list, this.#isWide(filters), messagesIn);
  }

  conversations(filter: ConversationSearch, options: ShowOptions): AsyncIterable<Page<Conversation>> {
    return this.#presenter.list(options, (resumed) => findConversations(this.#chat, filter, resumed), true);
  }

  members(where: string, options: ListOptions): AsyncIterable<Page<JsonObject>> {
    return listMembers(this.#chat, where, options);
  }

  /** `pages` give it as a list, which ends in the failure if there was one. */
  async inbox(options: ShowOptions & InboxOptions): Promise<Inbox & { pages: Pages<ShownMessage> }> {
    const { loadInbox } = await import('./inbox/inbox.ts');
    return this.#presenter.inbox(options, (resumed) => loadInbox(this.#chat, resumed));
  }

  /** Counts one of this client's lists. It should have been asked for with the same `counting`. */
  async count(pages: Pages<Countable>, options: Counting & Pick<ShowOptions, 'labels'>): Promise<Counted> {
    return (await import('./count.ts')).countPages(this.#chat, pages, options);
  }

  /** It asks for no thread's first message, and keeps those that it meets. */
  async *waiting(options: ShowOptions & WaitingOptions): AsyncIterable<Page<ShownMessage>> {
    const { waiting } = await import('./waiting/waiting.ts');
    this.#threadStarts.isWanted = true;
    yield* this.#presenter.messages(options, (resumed) => waiting(this.#chat, resumed), true);
  }

  /** What has been put off. */
  async *later(options: ShowOptions): AsyncIterable<Page<ShownMessage>> {
    const { laterList } = await import('./waiting/triage.ts');
    this.#threadStarts.isWanted = true;
    yield* this.#presenter.messages(options, (resumed) => laterList(this.#chat, resumed), true);
  }

  /** `done` or `later`, or the undoing of either. Returns the tags that it gave or took back. */
  async tag(tagging: Tagging & Pick<ShowOptions, 'labels'> & { undo?: boolean }): Promise<Tag[]> {
    const { addTags, removeTags } = await import('./waiting/triage.ts');
    const tags = await (tagging.undo ? removeTags : addTags)(this.#chat, tagging);
    if (!tagging.labels) return tags;
    const ids = tags.map(({ id }) => conversationIdOf(id));
    await this.#chat.directory.learnOf(ids, 'bestEffort');
    await this.#chat.source.learnPeople(this.#chat, ids);
    return tags;
  }

  /** For an inbox that was loaded with `toMark`, once these of its messages have been shown. */
  async markShown({ backlogs }: Inbox, shown: Message[]): Promise<Cleared> {
    return (await import('./inbox/clear.ts')).markShown(this.#chat, { command: 'inbox --mark-read', backlogs, shown });
  }

  /** A page counts as dealt with, and the cursor moves past it, when the next one is asked for. */
  async *watch(filters: Filters, options: ShowOptions & WatchOptions): AsyncIterable<Page<ShownMessage>> {
    const { watch } = await import('./watch/watch.ts');
    yield* this.#presenter.messages(options, () => watch(this.#chat, filters, options), this.#isWide(filters));
  }

  /** Those of these that the user did not write. */
  async fromOthers(messages: ShownMessage[]): Promise<ShownMessage[]> {
    return (await import('./watch/from-others.ts')).fromOthers(this.#chat, messages) as Promise<ShownMessage[]>;
  }

  /** For a display that stays open. Nothing is loaded until it is run. */
  async workspace(options: WorkspaceOptions): Promise<Workspace> {
    this.#threadStarts.isWanted = true;
    return new (await import('./live/workspace.ts')).Workspace(this.#chat, options);
  }

  place(where: string): Promise<Place> {
    return resolvePlace(this.#chat, where, 'read');
  }

  /** The message that a place names. */
  async message(place: Place): Promise<ShownMessage> {
    return (await this.#chat.directory.addNames([await findMessage(this.#chat, place)]))[0] as ShownMessage;
  }

  /** Looks up what `labels` lacks for these, with at most so many requests. True if it asked for anything. */
  findLabels(messages: ShownMessage[], conversationIds: string[], most: number): Promise<boolean> {
    return this.#presenter.findLabels(messages, conversationIds, most);
  }

  /** The file is this client's alone until it closes. */
  async openCursor(path: string): Promise<CursorFile> {
    const cursor = new (await import('./watch/cursor-file.ts')).CursorFile(path);
    this.#cursors.push(cursor);
    return cursor;
  }

  /** The messages posted: one, unless the text was split. */
  async send(draft: Draft): Promise<Posted[]> {
    return (await import('./send/send.ts')).send(this.#chat, draft);
  }

  /** Posts a question, whose answer can then be waited for. */
  async ask(draft: Draft, options: AskOptions): Promise<Question> {
    return (await import('./ask/ask.ts')).ask(this.#chat, draft, options);
  }

  async checkRecipients(draft: Pick<Draft, 'where' | 'mentions'>): Promise<void> {
    return (await import('./send/send.ts')).checkRecipients(this.#chat, draft);
  }

  /** The link that opens a place in Chat. */
  async link(where: string): Promise<string> {
    const { conversationId, threadId, messageId, isDirect } = await this.place(where);
    if (!isDirect) await this.#chat.directory.learnOf([conversationId], 'bestEffort');
    const type = isDirect ? CONVERSATION_TYPES.dm : this.labels.conversation(conversationId).conversationType;
    return chatUrl(messageId ?? threadId ?? conversationId, type);
  }

  /** With their threads. */
  async markRead(wheres: string[]): Promise<MarkedRead> {
    return (await import('./inbox/mark-read.ts')).markRead(this.#chat, wheres);
  }

  async markAllRead(options: MarkAllOptions): Promise<MarkedRead> {
    return (await import('./inbox/mark-all.ts')).markAllRead(this.#chat, options);
  }

  async undoMarking(): Promise<Undone> {
    return (await import('./marks/move-back.ts')).undoMarking(this.#chat);
  }

  /** From `since` on, or else from the message that each place names. */
  async markUnread(wheres: string[], since?: string): Promise<MarkResult> {
    return (await import('./marks/move-back.ts')).markUnread(this.#chat, wheres, since);
  }

  /** Makes the changes, if there are any, and gives the settings then in force. */
  notifications(where: string, changes: NotificationSettings = {}): Promise<ToolResult> {
    return notificationSettings(this.#chat, where, changes);
  }

  async export(folder: string, options: ExportOptions): Promise<ExportSummary> {
    return (await import('./export/export.ts')).exportTo(this.#chat, folder, options);
  }

  async testAssumptions(): Promise<Check[]> {
    return (await import('./doctor/deep.ts')).testAssumptions(this.#chat);
  }

  tools(options: ListOptions): AsyncIterable<Page<ToolDescription>> {
    return paginate(this.#chat, toolListing(this.#chat), options);
  }

  tool(name: string): Promise<ToolDescription> {
    return findTool(this.#chat, name);
  }

  /** Any tool, with its result as it came. */
  async call(call: ToolCall): Promise<ToolResult> {
    if (call.name === 'send_message') checkSize(textOf(call.arguments.messageText) ?? '');
    return this.#chat.tools.call(call, { raw: true });
  }

  async *#search(filters: Filters, options: SearchOptions): AsyncGenerator<Page<Message>> {
    const pages = searchMessages(this.#chat, filters, options);
    if (!uses(this.termOf(filters), 'unread')) return yield* pages;
    yield* (await import('./inbox/unfinished.ts')).notingUnfinished(this.#chat, pages);
  }

  /** Whether a search reaches beyond the places that it names. */
  #isWide(filters: Filters): boolean {
    return Boolean(this.#chat.policy) && !placesNamedBy(this.termOf(filters));
  }
}

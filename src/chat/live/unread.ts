import { groupBy } from '../../base/collections.ts';
import { earliest, fromMs, toMs } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import {
  CONVERSATION_TYPES,
  type Conversation,
  type InboxEntry,
  type Message,
  oldestFirst,
  type ShownMessage,
  timeOf,
} from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { collect, collectWhole } from '../../paging/paginate.ts';
import { SEARCH_PAGE, type SearchParameters, searchAll } from '../../service/search.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { UnreadList } from '../inbox/unread-list.ts';
import { markIdOf } from '../marks/own-marks.ts';

/** More are fetched once these have been cleared. Mentions and direct messages are fetched besides. */
const MOST_FETCHED = 500;
const MOST_HELD = 5000;
export const CHATS = [CONVERSATION_TYPES.dm, CONVERSATION_TYPES.group];

interface Summary {
  /** As an inbox shows them. */
  inOrder: ShownMessage[];
  entries: Map<string, InboxEntry>;
  mentions: number;
}

/** What is unread, kept current: from search, from the messages that arrive, and from marking. */
export class Unread {
  /** Conversations with recent activity that search cannot see, which may be unread. */
  readonly unsearched = new Map<string, Conversation>();
  /** Whether there are more than are held. */
  isCut = false;
  readonly #chat: ChatContext;
  readonly #messages = new Map<string, ShownMessage>();
  readonly #mentions = new Set<string>();
  /** Conversations in which search has found something, so it does not leave them out. */
  readonly #searchable = new Set<string>();
  /** Marked here, which search may take a while to notice. */
  readonly #markedMs = new Map<string, number>();
  #summary: Summary | undefined;

  constructor(chat: ChatContext) {
    this.#chat = chat;
  }

  /** The same object until something changes. */
  get summary(): Summary {
    if (this.#summary) return this.#summary;
    const all = oldestFirst([...this.#messages.values()].reverse());
    const mentions = all.filter((message) => this.isMention(message));
    const { inOrder, entries } = new UnreadList(this.#chat.directory.book, all, mentions);
    this.#summary = {
      inOrder: inOrder.map((message) => ({ ...(message as ShownMessage), mentionsMe: this.isMention(message) })),
      entries: new Map(entries.map((entry) => [entry.conversationId, entry])),
      mentions: mentions.length,
    };
    return this.#summary;
  }

  has({ messageId }: Message): boolean {
    return this.#messages.has(messageId);
  }

  isMention({ messageId }: Message): boolean {
    return this.#mentions.has(messageId);
  }

  /** Those that are not held, but come after one that is, under the same read mark. Search cannot have seen them. */
  following(messages: ShownMessage[]): ShownMessage[] {
    const open = messages.filter((message) => !this.has(message) && !this.#markedMs.has(message.messageId));
    const ids = new Set(open.map(({ conversationId }) => conversationId));
    const held = groupBy(
      [...this.#messages.values()].filter(({ conversationId }) => ids.has(conversationId)),
      markIdOf,
    );
    const firsts = new Map([...held].map(([mark, some]) => [mark, some.map(timeOf).reduce((a, b) => earliest(a, b))]));
    return open.filter((message) => timeOf(message) > (firsts.get(markIdOf(message)) ?? timeOf(message)));
  }

  add(messages: ShownMessage[], mentions: Message[] = []): void {
    for (const message of messages) {
      this.#messages.set(message.messageId, message);
      this.#markedMs.delete(message.messageId);
    }
    for (const { messageId } of mentions) this.#mentions.add(messageId);
    for (const id of this.#messages.keys()) {
      if (this.#messages.size <= MOST_HELD) break;
      this.isCut = true;
      if (!this.#mentions.has(id)) this.#messages.delete(id);
    }
    if (messages.length > 0) this.#summary = undefined;
  }

  remove(messages: Message[]): void {
    for (const { messageId } of messages) {
      this.#messages.delete(messageId);
      this.#markedMs.set(messageId, this.#chat.clock.now());
    }
    this.#summary = undefined;
  }

  /** Asks search, and lets go of what has been read elsewhere meanwhile. */
  async refresh(): Promise<void> {
    const { clock, directory } = this.#chat;
    const settledMs = clock.now() - toMs(INDEX_DELAY);
    const held = [...this.#messages.values()];
    const [all, mentions] = await Promise.all([
      this.#search({}, MOST_FETCHED),
      this.#search({ mentionsMe: true }, 2 * SEARCH_PAGE),
    ]);
    const direct = all.next ? (await this.#search({ conversationTypes: CHATS }, SEARCH_PAGE)).records : [];
    const found = [...all.records, ...mentions.records, ...direct];
    const named = await directory.addNames(found);
    for (const [id, atMs] of this.#markedMs) if (atMs < settledMs) this.#markedMs.delete(id);
    this.add(
      named.filter(({ messageId }) => !this.#markedMs.has(messageId)),
      mentions.records,
    );
    this.isCut = Boolean(all.next);
    if (!this.isCut) await this.#dropRead(held, found);
  }

  async #search(parameters: SearchParameters, limit: number): Promise<Page<Message>> {
    const page = await collectWhole(searchAll(this.#chat, { isUnread: true, ...parameters }, {}, { limit }));
    this.#noteSearched(page.records);
    return page;
  }

  #noteSearched(messages: Message[]): void {
    for (const { messageId } of messages) this.#searchable.add(conversationIdOf(messageId));
  }

  /** A person's message that search could see, and does not call unread, has been read. So has all before it. */
  async #dropRead(held: ShownMessage[], unread: Message[]): Promise<void> {
    const ids = new Set(unread.map(({ messageId }) => messageId));
    const indexedBy = fromMs(this.#chat.serverClock.now()) - INDEX_DELAY;
    const missing = held.filter(
      (one) => !ids.has(one.messageId) && one.sender?.userType !== 'APP' && timeOf(one) < indexedBy,
    );
    const [doubtful, ...others] = missing.filter((one) => !this.#searchable.has(one.conversationId)).map(timeOf);
    if (doubtful !== undefined) {
      const range = { since: others.reduce((a, b) => earliest(a, b), doubtful), until: indexedBy };
      this.#noteSearched((await collect(searchAll(this.#chat, {}, range, { limit: SEARCH_PAGE }))).records);
    }
    const read = groupBy(
      missing.filter((one) => this.#searchable.has(one.conversationId)),
      markIdOf,
    );
    const isRead = (message: Message): boolean =>
      Boolean(read.get(markIdOf(message))?.some((one) => timeOf(one) >= timeOf(message)));
    for (const { messageId } of held.filter((one) => !ids.has(one.messageId) && isRead(one)))
      this.#messages.delete(messageId);
    this.#summary = undefined;
  }
}

import { groupBy } from '../../base/collections.ts';
import { compareInstants } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import {
  type InboxEntry,
  inboxSectionOf,
  type Message,
  oldestFirst,
  timeOf,
  uniqueMessages,
} from '../../model/records.ts';
import type { NameBook } from '../directory/book.ts';

const SECTIONS: InboxEntry['section'][] = ['mentions', 'direct', 'spaces'];

export interface ListRules {
  isMention(message: Message): boolean;
  pinned: ReadonlySet<string>;
}

/** The unread messages by conversation, and the order in which an inbox shows them. */
export class UnreadList {
  readonly #book: NameBook;
  readonly #rules: ListRules;
  /** Each oldest first. Conversations keep the order that they had at first, whatever is added later. */
  readonly #groups: Map<string, Message[]>;
  readonly #unmarkable = new Set<string>();

  /** Takes the messages in any order, and those of one instant as the service gives them. */
  constructor(book: NameBook, messages: Message[], rules: ListRules) {
    this.#book = book;
    this.#rules = rules;
    const groups = [...groupBy(oldestFirst(messages), conversationOf)];
    const ranked = groups.map(([id, some]) => ({
      group: [id, some] as [string, Message[]],
      rank: SECTIONS.indexOf(this.#sectionOf(id, some)) - (rules.pinned.has(id) ? SECTIONS.length : 0),
      lastTime: timeOf(some.at(-1) as Message),
    }));
    ranked.sort((a, b) => a.rank - b.rank || compareInstants(b.lastTime, a.lastTime));
    this.#groups = new Map(ranked.map(({ group }) => group));
  }

  get all(): Message[] {
    return [...this.#groups.values()].flat();
  }

  /** Pinned ones first, and then by section. */
  get entries(): InboxEntry[] {
    return [...this.#groups].map(([conversationId, messages]) => ({
      conversationId,
      conversationName: this.#book.conversation(conversationId).displayName,
      section: this.#sectionOf(conversationId, messages),
      unread: messages.length,
      mentions: messages.filter(this.#rules.isMention).length,
    }));
  }

  /** The mentions themselves, then direct messages, then the rest. */
  get inOrder(): Message[] {
    return this.inOrderFor(Number.POSITIVE_INFINITY);
  }

  /** What cannot be marked would block every page, so it comes last, but for half a page of mentions. */
  inOrderFor(limit: number): Message[] {
    const { all } = this;
    const unmarkable = all.filter(({ messageId }) => this.#unmarkable.has(messageId));
    const kept = new Set(unmarkable.filter(this.#rules.isMention).slice(0, Math.floor(limit / 2)));
    const last = new Set(unmarkable.filter((message) => !kept.has(message)));
    const sections = groupBy(all, (message) =>
      last.has(message) ? 'last' : this.#sectionOf(conversationOf(message), [message]),
    );
    return [...SECTIONS, 'last' as const].flatMap((section): Message[] => sections.get(section) ?? []);
  }

  /** Oldest first. */
  in(conversationId: string): Message[] {
    return this.#groups.get(conversationId) ?? [];
  }

  /** Those of these that are still in the list. */
  among(messages: Message[]): Message[] {
    const ids = new Set(this.all.map(({ messageId }) => messageId));
    return messages.filter(({ messageId }) => ids.has(messageId));
  }

  /** Adds what a reading has found, oldest first. */
  add(conversationId: string, messages: Message[]): void {
    const merged = uniqueMessages([...messages, ...this.in(conversationId)]);
    if (merged.length > 0) this.#groups.set(conversationId, oldestFirst(merged.reverse()));
  }

  remove(messages: Message[]): void {
    for (const [id, some] of groupBy(messages, conversationOf)) {
      const gone = new Set(some.map(({ messageId }) => messageId));
      const left = this.in(id).filter(({ messageId }) => !gone.has(messageId));
      if (left.length > 0) this.#groups.set(id, left);
      else this.#groups.delete(id);
    }
  }

  noteUnmarkable(messages: Message[]): void {
    for (const { messageId } of messages) this.#unmarkable.add(messageId);
  }

  #sectionOf(conversationId: string, messages: Message[]): InboxEntry['section'] {
    return inboxSectionOf(
      messages.some(this.#rules.isMention),
      this.#book.conversation(conversationId).conversationType,
    );
  }
}

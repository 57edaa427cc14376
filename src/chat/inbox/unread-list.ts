import { groupBy } from '../../base/collections.ts';
import { compareInstants, type Instant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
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

/** The unread messages by conversation, and the order in which an inbox shows them. */
export class UnreadList {
  readonly #book: NameBook;
  readonly #mentioned: Set<string>;
  /** Each oldest first. Conversations keep the order that search gave them, whatever is added later. */
  readonly #groups: Map<string, Message[]>;
  readonly #unmarkable = new Set<string>();

  constructor(book: NameBook, oldestFirstMessages: Message[], mentions: Message[]) {
    this.#book = book;
    this.#mentioned = new Set(mentions.map((message) => message.messageId));
    const groups = [...groupBy(oldestFirstMessages, (message) => conversationIdOf(message.messageId))];
    const rank = ([id, messages]: (typeof groups)[number]): number => SECTIONS.indexOf(this.#sectionOf(id, messages));
    const lastTime = ([, messages]: (typeof groups)[number]): Instant => timeOf(messages.at(-1) as Message);
    this.#groups = new Map(groups.sort((a, b) => rank(a) - rank(b) || compareInstants(lastTime(b), lastTime(a))));
  }

  get all(): Message[] {
    return [...this.#groups.values()].flat();
  }

  get entries(): InboxEntry[] {
    return [...this.#groups].map(([conversationId, messages]) => ({
      conversationId,
      conversationName: this.#book.conversation(conversationId).displayName,
      section: this.#sectionOf(conversationId, messages),
      unread: messages.length,
      mentions: messages.filter((message) => this.isMention(message)).length,
    }));
  }

  /** The mentions themselves, then direct messages, then the rest. Last comes what would otherwise block every page. */
  get inOrder(): Message[] {
    const sections = groupBy(this.all, (message) =>
      this.#unmarkable.has(message.messageId) && !this.isMention(message)
        ? 'last'
        : this.#sectionOf(conversationIdOf(message.messageId), [message]),
    );
    return [...SECTIONS, 'last' as const].flatMap((section): Message[] => sections.get(section) ?? []);
  }

  isMention(message: Message): boolean {
    return this.#mentioned.has(message.messageId);
  }

  /** Adds what a reading has found. */
  add(conversationId: string, messages: Message[], mentions: Message[], isUnmarkable: boolean): void {
    for (const { messageId } of mentions) this.#mentioned.add(messageId);
    for (const { messageId } of isUnmarkable ? messages : []) this.#unmarkable.add(messageId);
    const merged = uniqueMessages([...messages, ...(this.#groups.get(conversationId) ?? [])]);
    if (merged.length > 0) this.#groups.set(conversationId, oldestFirst(merged.reverse()));
  }

  #sectionOf(conversationId: string, messages: Message[]): InboxEntry['section'] {
    return inboxSectionOf(
      messages.some((message) => this.isMention(message)),
      this.#book.conversation(conversationId).conversationType,
    );
  }
}

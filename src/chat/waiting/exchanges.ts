import { compareInstants, type Instant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { isOneOf, mentionsAny } from '../../model/people.ts';
import {
  CONVERSATION_TYPES,
  isDirectOrGroup,
  type Message,
  REASONS,
  type Reason,
  timeOf,
} from '../../model/records.ts';
import type { NameBook } from '../directory/book.ts';

/** A thread, or a whole conversation where there are no threads, as far as it has been seen. */
export interface Exchange {
  id: string;
  conversationId: string;
  /** The latest message of each kind. Apps are nobody to answer, so theirs count only as mentions. */
  mine?: Message;
  theirs?: Message;
  mention?: Message;
}

export type WaitingMessage = Message & { reason: Reason };

const isLater = (message: Message | undefined, than: Message | undefined): message is Message =>
  message !== undefined && (than === undefined || timeOf(message) > timeOf(than));

/** Who spoke last in each exchange. It keeps three messages of each, however many it is shown. */
export class Exchanges {
  readonly #book: NameBook;
  readonly #since: Instant;
  readonly #all = new Map<string, Exchange>();
  /** Direct messages that the list of conversations may have left out. */
  readonly #direct = new Set<string>();

  constructor(book: NameBook, since: Instant) {
    this.#book = book;
    this.#since = since;
  }

  /** `known` is what the search that found them says of them. */
  add(messages: Message[], known?: 'mine' | 'mention' | 'direct'): void {
    const { userId = this.#book.likelyMyUserId ?? '', email = '' } = this.#book.me;
    const [isMe, mentionsMe] = [isOneOf([userId, email]), mentionsAny([userId, email])];
    for (const message of messages) {
      const conversationId = conversationIdOf(message.messageId);
      if (known === 'direct') this.#direct.add(conversationId);
      const id = (this.hasThreads(conversationId) && message.threadId) || conversationId;
      const exchange = this.#all.get(id) ?? { id, conversationId };
      this.#all.set(id, exchange);
      const isPerson = message.sender?.userType !== 'APP';
      const isMine = known === 'mine' || isMe(message.sender) || exchange.mine?.messageId === message.messageId;
      if (isMine && isLater(message, exchange.mine)) exchange.mine = message;
      if (isMine || timeOf(message) < this.#since) continue;
      if (isPerson && isLater(message, exchange.theirs)) exchange.theirs = message;
      if ((known === 'mention' || (isPerson && mentionsMe(message))) && isLater(message, exchange.mention))
        exchange.mention = message;
    }
  }

  hasThreads(conversationId: string): boolean {
    return (
      !this.#direct.has(conversationId) && !isDirectOrGroup(this.#book.conversation(conversationId).conversationType)
    );
  }

  /** The threads in which the user wrote, and that are not waiting with a mention already. */
  get myThreads(): Exchange[] {
    return [...this.#all.values()].filter(
      ({ id, conversationId, mine, mention }) => id !== conversationId && mine && !isLater(mention, mine),
    );
  }

  /** The conversations in which a new message could change the answer. */
  get involved(): Set<string> {
    return new Set([...this.#all.values()].flatMap((one) => (one.mine || one.mention ? one.conversationId : [])));
  }

  /** By reason, and then the latest first. */
  get waiting(): WaitingMessage[] {
    const records = [...this.#all.values()].flatMap(
      ({ id, conversationId, mine, theirs, mention }): WaitingMessage[] => {
        if (isLater(mention, mine)) return [{ ...mention, reason: 'mention' }];
        if (!isLater(theirs, mine)) return [];
        const type = this.#book.conversation(conversationId).conversationType;
        if (type === CONVERSATION_TYPES.dm || this.#direct.has(conversationId))
          return [{ ...theirs, reason: 'direct' }];
        return mine && id !== conversationId ? [{ ...theirs, reason: 'thread' }] : [];
      },
    );
    const rank = ({ reason }: WaitingMessage): number => REASONS.indexOf(reason);
    return records.sort((a, b) => rank(a) - rank(b) || compareInstants(timeOf(b), timeOf(a)));
  }
}

import pLimit from 'p-limit';
import { compareInstants, type Instant } from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { type Message, oldestFirst, type ShownMessage, timeOf, uniqueMessages } from '../../model/records.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { HISTORY_PAGE, historyListing } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { neighboursOf } from '../search/context.ts';

const NEIGHBOURS = 20;
/** A watched place that nobody scrolls would otherwise grow for days. */
const MOST_MESSAGES = 20_000;

/** An unbroken stretch of a conversation or thread, which grows at either end. */
export class Timeline {
  readonly place: Place;
  /** Oldest first. It is replaced on every change, and never altered. */
  messages: ShownMessage[] = [];
  hasEarlier = true;
  /** Whether it ends before the present, as it does around an old message. */
  hasLater = false;
  /** When it was last known to be current. Undefined until it has been loaded. */
  updatedMs: number | undefined;
  readonly #chat: ChatContext;
  readonly #receive: (messages: Message[]) => Promise<ShownMessage[]>;
  readonly #oneAtATime = pLimit(1);
  #times = new Map<string, Instant>();

  /** `receive` is shown whatever is fetched, and gives it back with names. */
  constructor(chat: ChatContext, place: Place, receive: (messages: Message[]) => Promise<ShownMessage[]>) {
    this.#chat = chat;
    this.place = place;
    this.#receive = receive;
  }

  get isBusy(): boolean {
    return this.#oneAtATime.activeCount + this.#oneAtATime.pendingCount > 0;
  }

  has({ messageId }: Message): boolean {
    return this.#times.has(messageId);
  }

  /** Makes sure that it holds this message, or else the latest ones. `first` may bring them with no request. */
  reach(message?: Message, first?: () => Promise<void>): Promise<void> {
    return this.#oneAtATime(async () => {
      await first?.();
      if (message ? this.has(message) : this.updatedMs !== undefined && !this.hasLater) return;
      if (!message || this.updatedMs === undefined || this.hasLater) await this.#loadLatest();
      if (message && !this.has(message)) await this.#loadAround(message);
    });
  }

  /** Fetches the latest page again, which shows edits, deletions and reactions. What was loaded before it stays. */
  reload(): Promise<void> {
    return this.#oneAtATime(async () => {
      if (this.hasLater) return;
      const { messages: before, hasEarlier } = this;
      await this.#loadLatest();
      const meeting = before.findIndex((message) => this.has(message));
      if (meeting > 0 && this.hasEarlier)
        this.#replace([...before.slice(0, meeting), ...this.messages], hasEarlier, false);
    });
  }

  /** For a thread all of whose messages are here already. */
  fill(messages: ShownMessage[]): void {
    this.#replace(messages, false, false);
  }

  loadEarlier(): Promise<void> {
    return this.#oneAtATime(async () => {
      const [oldest] = this.messages;
      if (!oldest || !this.hasEarlier) return;
      // By time, since a page token may not outlast the hours that a timeline stays open.
      const listing = historyListing(this.#chat, this.place, { until: timeOf(oldest) + 1n });
      const keep = (messages: Message[]): Message[] => messages.filter((message) => !this.has(message));
      const page = await collectWhole(paginate(this.#chat, { ...listing, keep }, { limit: HISTORY_PAGE - 1 }));
      this.#merge(await this.#receive(oldestFirst(page.records)));
      this.hasEarlier = Boolean(page.next);
    });
  }

  loadLater(): Promise<void> {
    return this.#oneAtATime(async () => {
      const last = this.messages.at(-1);
      if (!last || !this.hasLater) return;
      const around = await neighboursOf(this.#chat, this.place, last, HISTORY_PAGE);
      const later = around.slice(around.findIndex(({ messageId }) => messageId === last.messageId) + 1);
      this.#merge(await this.#receive(later));
      this.hasLater = later.length >= HISTORY_PAGE;
    });
  }

  /** A poll has brought all that is new. A first load that failed is tried again. */
  async notePolled(): Promise<void> {
    if (this.updatedMs === undefined && !this.isBusy) await this.reach();
    else if (this.updatedMs !== undefined && !this.hasLater) this.updatedMs = this.#chat.clock.now();
  }

  /** For messages that have just arrived. A load that is under way may have missed them, so they are added after it too. */
  addArrived(messages: ShownMessage[]): void {
    this.add(messages);
    if (this.isBusy) this.#oneAtATime(() => this.add(messages));
  }

  /** Takes those of any new messages that belong in its stretch. */
  add(messages: ShownMessage[]): void {
    const { conversationId, threadId } = this.place;
    const first = this.hasEarlier ? this.#times.get(this.messages[0]?.messageId ?? '') : undefined;
    const belongs = (message: Message): boolean =>
      (threadId ? message.threadId === threadId : conversationIdOf(message.messageId) === conversationId) &&
      timeOf(message) >= (first ?? 0n);
    if (this.updatedMs === undefined || this.hasLater) return;
    this.#merge(messages.filter(belongs));
    this.trim(MOST_MESSAGES);
  }

  trim(most: number): void {
    if (this.messages.length <= most) return;
    for (const { messageId } of this.messages.slice(0, -most)) this.#times.delete(messageId);
    this.messages = this.messages.slice(-most);
    this.hasEarlier = true;
  }

  async #loadLatest(): Promise<void> {
    const listing = historyListing(this.#chat, this.place, {});
    const page = await collectWhole(paginate(this.#chat, listing, { limit: HISTORY_PAGE }));
    this.#replace(await this.#receive(oldestFirst(page.records)), Boolean(page.next), false);
  }

  async #loadAround(message: Message): Promise<void> {
    const around = await this.#receive(await neighboursOf(this.#chat, this.place, message, NEIGHBOURS));
    const at = around.findIndex(({ messageId }) => messageId === message.messageId);
    // Where the two stretches meet, the present stays in reach.
    if (around.some((one) => this.has(one))) {
      this.#merge(around);
      return;
    }
    this.#replace(around, at >= NEIGHBOURS, around.length - at > NEIGHBOURS);
  }

  #replace(messages: ShownMessage[], hasEarlier: boolean, hasLater: boolean): void {
    this.#times = new Map(messages.map((message) => [message.messageId, timeOf(message)]));
    Object.assign(this, { messages, hasEarlier, hasLater, updatedMs: this.#chat.clock.now() });
  }

  #merge(messages: ShownMessage[]): void {
    const fresh = uniqueMessages(messages).filter((message) => !this.has(message));
    if (fresh.length === 0) return;
    for (const message of fresh) this.#times.set(message.messageId, timeOf(message));
    const at = ({ messageId }: Message): Instant => this.#times.get(messageId) ?? 0n;
    const [first, last] = [this.messages[0], this.messages.at(-1)];
    const isEarlier = first && fresh.every((message) => at(message) <= at(first));
    // The sort keeps messages of one instant in this order. Beside a lone message, they have just arrived.
    const all = isEarlier && first !== last ? [...fresh, ...this.messages] : [...this.messages, ...fresh];
    this.messages = all.sort((a, b) => compareInstants(at(a), at(b)));
  }
}

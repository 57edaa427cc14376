import { CACHE_LIFETIME_MS } from '../../base/cache.ts';
import { groupBy } from '../../base/collections.ts';
import { hasKind } from '../../base/errors.ts';
import { count, grouped } from '../../base/text.ts';
import { DAY_MS, fromMs, type Instant, latest } from '../../base/time.ts';
import { conversationIdOf, type Place, placeId } from '../../model/links.ts';
import type { MessageFacts } from '../../model/message-facts.ts';
import { type Message, oldestFirst, timeOf, uniqueMessages } from '../../model/records.ts';
import type { WhyIncomplete } from '../../model/tools.ts';
import type { FactStore, StoredRead } from '../../store/facts.ts';
import { joined, readOf, resumeFrom, withoutEarlier, withStretch } from '../../sync/stored-reads.ts';
import { Stretch } from '../../sync/stretch.ts';
import type { ChatContext } from '../context.ts';

export const USUAL_PERIOD_MS = 7 * DAY_MS;
/** One run reads with at most this share of the day's quota. What it read is stored, so the next goes on from there. */
const MOST_OF_QUOTA = 1 / 10;

function unlessLeft(error: unknown): undefined {
  if (!hasKind(error, 'notFound')) throw error;
}

/** The facts of the messages of a period, for one run. They come from the store where they can, and else from reading. */
export class Recent {
  /** What kept a place from being read. The others are read all the same. */
  failure: unknown;
  readonly #chat: ChatContext;
  readonly #store: FactStore;
  readonly #reads = new Map<string, StoredRead | undefined>();
  /** The places that count, and those of them that have not been read whole. */
  readonly #places = new Map<string, Place>();
  readonly #short = new Set<string>();
  /** The messages that this run has, text and all. */
  readonly #whole = new Map<string, Message>();
  readonly #mostPages: number;
  #pages = 0;
  #since: Instant | undefined;
  #withheld: WhyIncomplete | undefined;

  constructor(chat: ChatContext, store: FactStore, since: Instant | undefined) {
    this.#chat = chat;
    this.#store = store;
    this.#since = since;
    this.#mostPages = chat.source.isLive ? Math.ceil(chat.ledger.daily * MOST_OF_QUOTA) : Number.POSITIVE_INFINITY;
  }

  /** The usual period goes by the server's clock, so it is not to be asked for before the first answer. */
  get since(): Instant {
    this.#since ??= fromMs(this.#chat.serverClock.reached() - USUAL_PERIOD_MS);
    return this.#since;
  }

  /** All that is known of the places that count, which may go back further than the period. Each place's oldest first. */
  get messages(): MessageFacts[] {
    // A thread can be named beside its conversation.
    return uniqueMessages([...this.#places.keys()].flatMap((id) => this.#reads.get(id)?.messages ?? []));
  }

  get inPeriod(): MessageFacts[] {
    return this.messages.filter((message) => timeOf(message) >= this.since);
  }

  get whyIncomplete(): WhyIncomplete | undefined {
    if (this.#withheld || this.#short.size === 0 || this.#pages < this.#mostPages) return this.#withheld;
    return {
      message: `Reading stopped at ${grouped(this.#mostPages)} requests, a tenth of the day's quota. In ${count(this.#short.size, 'conversation')}, messages from apps or in muted spaces may be missing.`,
      fix: 'Give a shorter --since, or run it again: what it read of the last 30 days is kept. [inbox] ignore in config.toml leaves conversations out.',
    };
  }

  /** Whether the facts of this place cover the period. */
  isWhole(id: string): boolean {
    return this.#places.has(id) && !this.#short.has(id);
  }

  /** Whether reading it failed, or stopped at the limit. */
  isShort(id: string): boolean {
    return this.#short.has(id);
  }

  describe(): string {
    return `Reading recent messages: ${count(this.#places.size, 'conversation')}, ${count(this.#chat.budget.used, 'request')}`;
  }

  /** What is stored of a place, with what a poller has read of it since. */
  readOf(id: string): StoredRead | undefined {
    if (this.#reads.has(id)) return this.#reads.get(id);
    const [recent, polled] = [this.#store.readOf('recent', id), this.#store.readOf('latest', id)];
    const isNewer = polled && (!recent || (polled.readAt > recent.readAt && polled.since <= resumeFrom(recent)));
    this.#reads.set(id, isNewer ? joined(recent, polled) : recent);
    return this.#reads.get(id);
  }

  /** Reads what is new in a place, and returns it newest first. `activity` is what the list says of it. */
  async readNew(place: Place, activity?: string): Promise<Message[]> {
    const id = placeId(place);
    const earlier = this.readOf(id);
    const stretch = new Stretch(this.#chat, place);
    await this.#grow(place, stretch, () => latest(this.since, earlier && resumeFrom(earlier)) as Instant);
    const read = readOf(stretch, activity ?? earlier?.activity);
    if (read) this.#keep(id, joined(earlier, read), stretch);
    return stretch.messages;
  }

  /** Makes a place count whose latest messages are known, and reads on back to the start of the period. */
  async readEarlier(place: Place): Promise<void> {
    const id = placeId(place);
    const read = this.readOf(id);
    this.#places.set(id, place);
    if (!read || read.since <= this.since || this.#short.has(id)) return;
    const stretch = new Stretch(this.#chat, place, read.since);
    await this.#grow(place, stretch, () => this.since);
    this.#keep(id, withStretch(read, stretch), stretch);
  }

  /** For messages that came some other way, so that they need not be fetched. */
  note(messages: Message[]): void {
    for (const message of messages) this.#whole.set(message.messageId, message);
  }

  wholeOf({ messageId }: Message): Message | undefined {
    return this.#whole.get(messageId);
  }

  /** Fetches the text of those that are only facts so far. Returns the ones that Chat no longer has. */
  async fetchText(messages: Message[]): Promise<Message[]> {
    const lacking = messages.filter((message) => !this.wholeOf(message));
    const groups = groupBy(lacking, (message) => this.#placeIdOf(message));
    await Promise.all([...groups].map(([id, some]) => this.#fetchTextIn(id, some)));
    return lacking.filter((message) => !this.wholeOf(message));
  }

  #placeIdOf({ messageId, threadId = '' }: Message): string {
    return this.#places.has(threadId) ? threadId : conversationIdOf(messageId);
  }

  /** A request brings the latest one that is lacking, and whichever others lie on that page. */
  async #fetchTextIn(id: string, messages: Message[]): Promise<void> {
    const place = this.#places.get(id) ?? { conversationId: id };
    let stretch: Stretch | undefined;
    for (const message of oldestFirst(messages).reverse()) {
      if (stretch?.reaches(timeOf(message))) continue;
      stretch = await new Stretch(this.#chat, place, timeOf(message) + 1n).growTo(timeOf(message)).catch(unlessLeft);
      if (!stretch) return;
      const read = this.readOf(id);
      this.note(stretch.messages);
      if (read) this.#keep(id, withStretch(read, stretch), stretch);
    }
  }

  /** `goal` is asked only once there has been an answer. */
  async #grow(place: Place, stretch: Stretch, goal: () => Instant): Promise<void> {
    const id = placeId(place);
    this.#places.set(id, place);
    this.#short.add(id);
    try {
      while (this.#pages < this.#mostPages) {
        this.#pages++;
        await stretch.grow();
        if (!stretch.reaches(goal())) continue;
        this.#short.delete(id);
        break;
      }
    } catch (error) {
      // The user has just left it.
      if (hasKind(error, 'notFound') && this.#chat.directory.book.knows(id)) this.#short.delete(id);
      else this.failure ??= error;
    }
    this.note(stretch.messages);
  }

  #keep(id: string, read: StoredRead, { whyIncomplete }: Stretch): void {
    this.#reads.set(id, read);
    this.#withheld ??= whyIncomplete;
    // With something held back, no period here was read whole.
    if (whyIncomplete) this.#short.add(id);
    else this.#store.saveRead('recent', id, withoutEarlier(read, read.readAt - fromMs(CACHE_LIFETIME_MS)));
  }
}

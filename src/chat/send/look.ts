import { asError } from '../../base/errors.ts';
import { earliest, fromMs, HOUR_MS, type Instant, latest, SECOND_MS, toMs } from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { ME } from '../../model/people.ts';
import { byTimeThenId, isFromApp, type Message, timeOf, uniqueMessages } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { historyListing, reachesBefore, STORE_DELAY, timesOf } from '../../service/history.ts';
import { listingAmong, SEARCH_PAGE, type SearchParameters, searchListing } from '../../service/search.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { askWhoIAm } from '../names/people.ts';
import type { SoughtText } from './sought-text.ts';

/** Of each kind, read and searched. That bounds a look at some thirty requests. */
const MOST_MESSAGES = 1000;
/** The server tells its time in whole seconds. */
const CLOCK_ERROR = fromMs(SECOND_MS);
/** After this long by our reckoning, a message can surely be listed. */
export const LISTED_AFTER = STORE_DELAY + CLOCK_ERROR;

type IsEnough = () => boolean | Promise<boolean>;

/** A look in Chat itself for what the user has posted at one place. Whatever keeps it from being whole is thrown. */
export class Look {
  readonly #chat: ChatContext;
  readonly #place: Place;
  #periodMs: number;
  readonly #expected: Message[];
  #pages: AsyncGenerator<Page<Message>> | undefined;
  /** When the reading began, by our clock. */
  #startMs = 0;
  /** The latest messages, newest first and with no gap. */
  #read: Message[] = [];
  #isAllRead = false;
  #isAtLimit = false;
  /** What search has found, or this run has posted. */
  #found: Message[] = [];
  #hasAskedWhoIAm = false;
  #likelyMyId: string | undefined;

  /** It sees messages up to `periodMs` old. `expected` have been posted from this machine, and may not be listed yet. */
  constructor(chat: ChatContext, place: Place, periodMs: number, expected: Message[]) {
    this.#chat = chat;
    this.#place = place;
    this.#periodMs = periodMs;
    this.#expected = expected.filter((message) => this.#liesHere(message));
  }

  /** What it has seen so far, oldest first. */
  get messages(): Message[] {
    const since = this.#since;
    return uniqueMessages([...this.#read, ...this.#found])
      .filter((message) => timeOf(message) >= since)
      .sort(byTimeThenId);
  }

  /** Every message up to this time could be listed when the reading began. */
  get sureUntil(): Instant {
    return fromMs(this.#chat.serverClock.timeOf(this.#startMs)) - LISTED_AFTER;
  }

  get coversPeriod(): boolean {
    return this.covers(this.#since);
  }

  /** Call `identify` first. */
  readonly isMine = ({ sender }: Message): boolean =>
    this.#chat.directory.book.isMe(sender) || (this.#likelyMyId !== undefined && sender?.userId === this.#likelyMyId);

  /** Whether everything from this time on has been read. */
  covers(time: Instant): boolean {
    return this.#isAllRead || reachesBefore({ records: this.#read }, latest(time, this.#since));
  }

  /** Reads the latest page, after waiting if it lacks a message that is expected. */
  async readLatest(): Promise<void> {
    await this.#startReading();
    const ids = new Set(this.#read.map(({ messageId }) => messageId));
    const missing = this.#expected.filter(({ messageId }) => !ids.has(messageId)).map(timeOf);
    if (missing.length > 0) await this.catchUpTo(latest(...missing) as Instant);
  }

  /** Starts reading again, if a message of this time may have been too young to be listed. */
  async catchUpTo(time: Instant): Promise<void> {
    if (time > this.sureUntil) await this.readAgainLater(time - this.sureUntil);
  }

  /** By default it waits until all that has been posted so far can be listed. */
  async readAgainLater(wait = LISTED_AFTER): Promise<void> {
    await this.#chat.clock.sleep(toMs(earliest(wait, LISTED_AFTER)), this.#chat.signal);
    await this.#startReading();
  }

  /** From now on it sees only messages up to this old. */
  narrowTo(periodMs: number): void {
    this.#periodMs = Math.min(this.#periodMs, periodMs);
  }

  /** False if it has stopped at the limit. */
  async readUntil(isEnough: IsEnough): Promise<boolean> {
    while (!this.coversPeriod && !(await isEnough())) {
      if (this.#isAtLimit) return false;
      await this.#readPage();
    }
    return true;
  }

  /** Reads back over the time that search may need, and on to the latest message that it has here, if it has any. */
  async readWhatSearchLacks(isEnough: IsEnough): Promise<void> {
    const readBackTo = (time: Instant): Promise<boolean> => this.readUntil(() => this.covers(time) || isEnough());
    const isWithinLimit = await readBackTo(fromMs(this.#chat.serverClock.reached()) - INDEX_DELAY);
    if (!isWithinLimit || this.coversPeriod || (await isEnough())) return;
    const indexed = await this.#search({}, this.#since, SEARCH_PAGE);
    await readBackTo(latest(...timesOf(indexed)) ?? this.#since);
  }

  /** Adds the user's messages that search finds: those with the words of a text, or else all. */
  async search(text?: SoughtText): Promise<void> {
    const parameters = { sender: ME, keywords: text?.keywords };
    // Before the first answer the period goes by our own clock, so it is widened, and checked afterwards.
    const since = this.#since - fromMs(HOUR_MS);
    let own = await this.#search(parameters, since, MOST_MESSAGES);
    if (this.#since < since) own = await this.#search(parameters, this.#since, MOST_MESSAGES);
    this.addOwn(own);
  }

  addOwn(messages: Message[]): void {
    const { book } = this.#chat.directory;
    book.noteMessages(messages);
    book.noteMe(messages[0]?.sender);
    this.#found.push(...messages.filter((message) => this.#liesHere(message)));
  }

  /** Finds out whether these messages, which have the text that is sought, are the user's. */
  async identify(alike: Message[]): Promise<void> {
    const chat = this.#chat;
    const { book } = chat.directory;
    const isSure = (): boolean => Boolean(book.me.userId) && !book.isMeAssumed;
    const byPeople = alike.filter((one) => !isFromApp(one));
    if (byPeople.length === 0 || isSure() || this.#likelyMyId) return;
    if (!this.#hasAskedWhoIAm) await askWhoIAm(chat);
    this.#hasAskedWhoIAm = true;
    if (book.me.userId || book.me.email) return;

    // A bare token, and search has no message of its user. So whatever search does have is someone else's.
    const listing = listingAmong(chat, byPeople, {}, 'lookup');
    const { records } = await collectWhole(paginate(chat, listing, { limit: MOST_MESSAGES }));
    const writers = new Set(records.map(({ sender }) => sender?.userId));
    const { sender } = byPeople.find((message) => !writers.has(message.sender?.userId)) ?? {};
    this.#likelyMyId = sender?.userId;
    if (!sender?.userId) return;
    chat.notify(
      `CHATMCP_TOKEN does not say who you are, and no message does yet. Taking you to be ${book.person(sender.userId) ?? sender.userId}, who has posted this text.`,
    );
  }

  get #since(): Instant {
    return fromMs(Math.max(0, this.#chat.serverClock.reached() - this.#periodMs));
  }

  #liesHere({ messageId, threadId }: Message): boolean {
    const place = this.#place;
    return place.threadId ? threadId === place.threadId : conversationIdOf(messageId) === place.conversationId;
  }

  async #startReading(): Promise<void> {
    const chat = this.#chat;
    this.#startMs = chat.clock.now();
    this.#read = [];
    this.#pages = paginate(chat, historyListing(chat, this.#place, {}, 'lookup'), { limit: MOST_MESSAGES });
    await this.#readPage();
  }

  async #readPage(): Promise<void> {
    const { book } = this.#chat.directory;
    const page: Page<Message> = (await this.#pages?.next())?.value ?? { records: [] };
    if (page.whyIncomplete) throw asError(page.whyIncomplete);
    this.#read.push(...page.records);
    this.#isAllRead = !page.next;
    this.#isAtLimit = this.#read.length >= MOST_MESSAGES;
    book.noteMessages(page.records);
  }

  async #search(parameters: SearchParameters, since: Instant, limit: number): Promise<Message[]> {
    const chat = this.#chat;
    const { conversationId } = this.#place;
    const range = { since: since > 0n ? since : undefined };
    const listing = searchListing(chat, { ...parameters, conversationId }, range, 'lookup');
    return (await collectWhole(paginate(chat, listing, { limit }))).records;
  }
}

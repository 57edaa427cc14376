import { type AppError, toAppError } from '../../base/errors.ts';
import { NetworkError } from '../../base/http.ts';
import { abortable } from '../../base/system.ts';
import {
  contains,
  DAY_MS,
  fromMs,
  HOUR_MS,
  type Instant,
  latest,
  MINUTE_MS,
  SECOND_MS,
  toMs,
} from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { type Conversation, type Message, oldestFirst, placeName, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { failsEverywhere } from '../../service/advice.ts';
import type { ToolContext } from '../../service/context.ts';
import { LARGEST_CONVERSATION_PAGE } from '../../service/conversations.ts';
import { activityOf, around, hasMoved, INDEX_DELAY, isIdleSince, searchIdle } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { FailedReads } from './failures.ts';
import { type ForwardBatch, type ForwardOptions, mergeForward, readForward } from './forward.ts';
import { type FeedPosition, type Progress, progressIn } from './position.ts';
import {
  likeliestFirst,
  type Ration,
  stalestFirst,
  UNRATIONED,
  unaccountedFor,
  undatedToRead,
  withinRation,
} from './priority.ts';

/** A conversation that is new to the list starts this long before the last poll, in case it was listed late. */
const NEWCOMER_HISTORY = fromMs(HOUR_MS);
/** Polls from one search to the next, and from one sweep to the next. */
const CADENCE = { relaxed: { search: 4, sweep: 8 }, close: { search: 2, sweep: 4 } };

export interface FeedOptions extends ForwardOptions {
  /** The one place to follow. It is then simply read at every poll. */
  place?: Place;
  /** Its latest page, if that is already here. */
  latest?: Page<Message>;
  includes(conversation: Conversation): boolean;
  until?: Instant;
}

export interface PollOptions {
  /** Searches and sweeps twice as often. */
  isClose?: boolean;
  /** No later poll of this run will make up for what this one leaves out. */
  isLast?: boolean;
  /** Idle conversations to read, beyond the usual turn. */
  sweeps?: number;
  ration?: Ration;
}

/**
 * What is new since a position. The list of conversations tells which have moved, and those are read. A search finds
 * people's replies that moved nothing, and a slow sweep through the idle conversations finds whatever escapes both.
 */
export class Feed {
  readonly position: FeedPosition;
  /** Conversations that have moved and were left for a later poll. */
  postponed = 0;
  /** Whether the service cut its list of conversations short. Only search sees into the rest. */
  isListCut = false;
  readonly #chat: ChatContext;
  readonly #options: FeedOptions;
  /** Messages found by search. Search leaves some out, so these do not move the position on. */
  readonly #searched = new WeakSet<Message>();
  readonly #failedReads = new FailedReads();
  #latest: Page<Message> | undefined;
  #conversations: Conversation[] = [];
  #listPages = 1;
  #hasPolled = false;

  constructor(chat: ChatContext, position: FeedPosition, options: FeedOptions) {
    this.#chat = chat;
    this.position = position;
    this.#options = options;
    this.#latest = options.latest;
  }

  /** As the latest poll listed them. */
  get conversations(): Conversation[] {
    return this.#conversations;
  }

  /** The requests that a poll takes on average when nothing is new. */
  get idleCost(): number {
    if (this.#options.place) return 1;
    const { search, sweep } = this.#cadence(false);
    return (
      this.#listPages + 1 / search + 1 / sweep + Number(this.#conversations.some((one) => !one.lastActiveTimestamp))
    );
  }

  /** Notes that these have been dealt with. Messages of a batch must be acknowledged in their order. */
  acknowledge(messages: Message[]): void {
    const reached = new Map<Progress, Instant>();
    for (const message of messages) {
      const progress = this.#progressOf(conversationIdOf(message.messageId));
      progress.seen.set(
        message.messageId,
        message.createTime ? timeOf(message) : fromMs(this.#chat.serverClock.now() + DAY_MS),
      );
      progress.hasApps ||= message.sender?.userType === 'APP';
      if (this.#searched.has(message)) progress.isDue = true;
      else reached.set(progress, timeOf(message));
    }
    for (const [progress, time] of reached) progress.advance(time);
  }

  /** The new messages, in batches that are each oldest first. The caller acknowledges a batch before taking the next. */
  async *poll(signal: AbortSignal, options: PollOptions = {}): AsyncGenerator<ForwardBatch> {
    const context = { ...this.#chat, signal };
    const { place } = this.#options;
    if (place) return yield* this.#read(context, [{ conversationId: place.conversationId }]);

    const { position } = this;
    const listedAt = await this.#list(signal);
    const cadence = this.#cadence(options.isClose);
    const turn = position.polls++;
    const moved = stalestFirst(
      position,
      this.#conversations.filter((one) => this.#isDue(one) && (options.isLast || this.#mayTry(one))),
    );
    const { ration = UNRATIONED } = options;

    // One search shows what people wrote anywhere, so the reads that are left can go where it sees nothing.
    const searchesFirst = unaccountedFor(position, moved, []).length > ration.accountedFor;
    const found = searchesFirst ? await this.#search(context, this.#conversations) : [];
    const chosen = withinRation(position, moved, found, ration);
    this.postponed = moved.length - chosen.length;
    const sweeps = (options.sweeps ?? 0) + Number(turn % cadence.sweep === cadence.sweep - 1 && this.postponed === 0);
    const read = new Set([...chosen, ...this.#undated(options), ...this.#toSweep(sweeps)]);
    yield* this.#read(context, [...read], found, listedAt);

    if (!searchesFirst && (options.isLast || turn % cadence.search === 0)) {
      const idle = this.#conversations.filter((one) => !read.has(one));
      const late = await this.#search(context, idle);
      const woken = idle.filter((one) => this.#isDue(one) && !moved.includes(one) && this.#mayTry(one));
      yield* this.#read(context, woken.slice(0, ration.all), late, listedAt);
    }
    position.start = latest(position.start, listedAt - NEWCOMER_HISTORY) as Instant;
  }

  #cadence(isClose: boolean | undefined): (typeof CADENCE)['close'] {
    return CADENCE[isClose || this.position.hasQuietReplies ? 'close' : 'relaxed'];
  }

  #progressOf(conversationId: string): Progress {
    return progressIn(this.position, conversationId);
  }

  /** Returns the server's time just before the list was made. */
  async #list(signal: AbortSignal): Promise<Instant> {
    const { directory, serverClock } = this.#chat;
    const listedAt = fromMs(serverClock.now() - SECOND_MS);
    // The first poll can use the list that was just made to look a name up.
    const { records, shortfall } = await abortable(
      directory.refresh(undefined, this.#hasPolled ? 0 : SECOND_MS),
      signal,
    );
    this.#hasPolled = true;
    this.isListCut = Boolean(shortfall);
    this.#listPages = Math.max(1, Math.ceil(records.length / LARGEST_CONVERSATION_PAGE));
    const listed = new Set(records.map((one) => one.conversationId));
    const beyond = [...this.position.conversations.keys()].filter((id) => this.isListCut && !listed.has(id));
    this.#conversations = [
      ...records.filter(this.#options.includes),
      ...beyond.map((conversationId) => ({ conversationId })),
    ];
    for (const conversation of this.#conversations) {
      if (this.position.conversations.has(conversation.conversationId)) continue;
      const progress = this.#progressOf(conversation.conversationId);
      progress.readAt = toMs(progress.from);
      // With no last activity to go by, a catch-up has to look.
      progress.isDue = !conversation.lastActiveTimestamp && progress.from < listedAt - fromMs(MINUTE_MS);
      if (isIdleSince(conversation, progress.from)) progress.activity = conversation.lastActiveTimestamp;
    }
    return listedAt;
  }

  #isDue(conversation: Conversation): boolean {
    const { isDue, activity } = this.#progressOf(conversation.conversationId);
    return isDue || hasMoved(conversation, activity);
  }

  #mayTry({ conversationId }: Conversation): boolean {
    return this.#failedReads.mayTry(conversationId, this.position.polls);
  }

  #undated({ ration, sweeps }: PollOptions): Conversation[] {
    const undated = stalestFirst(
      this.position,
      this.#conversations.filter((one) => !one.lastActiveTimestamp && this.#mayTry(one)),
    );
    return sweeps ? undated : undatedToRead(this.position, undated, Boolean(ration));
  }

  #toSweep(most: number): Conversation[] {
    if (most === 0) return [];
    const idle = this.#conversations.filter((one) => !this.#isDue(one));
    return likeliestFirst(this.position, idle, this.#chat.serverClock.now()).slice(0, most);
  }

  /** Makes due the conversations in which a search finds something new, and returns what it found. */
  async #search(context: ToolContext, idle: Conversation[]): Promise<Message[]> {
    const { position } = this;
    const { includes, until } = this.#options;
    const startedAt = fromMs(this.#chat.serverClock.now());
    const listed = new Set(this.#conversations.map((one) => one.conversationId));
    const isNew = (message: Message): boolean => {
      const conversationId = conversationIdOf(message.messageId);
      const isUnlisted =
        this.isListCut && includes({ ...this.#chat.directory.book.conversation(conversationId), conversationId });
      return (
        (listed.has(conversationId) || isUnlisted) &&
        contains({ until }, timeOf(message)) &&
        this.#progressOf(conversationId).isNew(message)
      );
    };
    const range = { since: position.searchedAt - INDEX_DELAY, until };
    const { found, woken } = await searchIdle(context, idle, range, isNew);
    // Due before the search counts as made, so that a run that dies here loses nothing.
    for (const id of [...woken, ...found.map((message) => conversationIdOf(message.messageId))])
      this.#progressOf(id).isDue = true;
    if (until === undefined || startedAt < until) position.searchedAt = startedAt;
    for (const message of found) this.#searched.add(message);
    return oldestFirst(found);
  }

  /** Reads conversations side by side. Messages that search `found` in other conversations are merged in. */
  async *#read(
    context: ToolContext,
    conversations: Conversation[],
    found: Message[] = [],
    listedAt?: Instant,
  ): AsyncGenerator<ForwardBatch> {
    const { place, until } = this.#options;
    const startedMs = this.#chat.serverClock.now();
    const ids = new Set(conversations.map((one) => one.conversationId));
    const sources = new Map<Conversation | undefined, AsyncIterator<ForwardBatch> | Iterator<ForwardBatch>>();
    for (const conversation of conversations) {
      const range = { since: this.#progressOf(conversation.conversationId).from, until };
      if (contains({ until }, range.since))
        sources.set(conversation, readForward(context, place ?? conversation, range, this.#options, this.#latest));
    }
    this.#latest = undefined;
    sources.set(
      undefined,
      [{ messages: found.filter((one) => !ids.has(conversationIdOf(one.messageId))), isLast: true }].values(),
    );

    let failure: unknown;
    const batches = mergeForward(sources, (conversation, error) => {
      if (!conversation) return;
      const { conversationId } = conversation;
      if (!error) {
        this.#failedReads.clear(conversationId);
        return this.#settle(conversation, startedMs, listedAt);
      }
      this.#progressOf(conversationId).isDue = true;
      if (place || failsEverywhere(error) || error instanceof NetworkError) failure ??= error;
      else this.#noteFailure(conversationId, toAppError(error));
    });
    for await (const batch of batches) {
      const messages = batch.messages.filter((message) =>
        this.#progressOf(conversationIdOf(message.messageId)).isNew(message),
      );
      if (messages.length > 0 || batch.shortfall) yield { ...batch, messages };
    }
    if (failure) throw failure;
  }

  #noteFailure(conversationId: string, error: AppError): void {
    const { notify, directory } = this.#chat;
    if (!this.#failedReads.errorOf(conversationId))
      notify(`Cannot read ${placeName(conversationId, directory.book)} just now, and will try again. ${error.message}`);
    this.#failedReads.note(conversationId, error, this.position.polls);
  }

  /** Notes that a conversation has been read to its end. */
  #settle(conversation: Conversation, startedMs: number, listedAt: Instant | undefined): void {
    const progress = this.#progressOf(conversation.conversationId);
    const { until } = this.#options;
    const activity = activityOf(conversation);
    if (activity !== undefined && listedAt !== undefined) {
      this.position.hasQuietReplies ||=
        progress.hasSeenWithin({ since: around(activity).until, until: listedAt - fromMs(MINUTE_MS) }) || undefined;
    }
    // The list can be ahead of the messages, so activity that no message accounts for gets a second look.
    const isUnexplained =
      activity !== undefined && activity >= progress.from && !progress.hasSeenWithin({ since: around(activity).since });
    const isCutOff = until !== undefined && fromMs(startedMs) >= until;
    progress.isDue = isCutOff || (isUnexplained && hasMoved(conversation, progress.activity));
    progress.activity = conversation.lastActiveTimestamp || undefined;
    progress.readAt = startedMs;
    progress.hasHidden = false;
    progress.advance(isCutOff ? until : fromMs(startedMs));
  }

  /** Why a conversation that is still listed could not be read, if one could not. */
  get failure(): AppError | undefined {
    return this.#conversations.map(({ conversationId }) => this.#failedReads.errorOf(conversationId)).find(Boolean);
  }
}

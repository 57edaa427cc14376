import { AppError, hasKind, toAppError } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { earliest, fromMs, HOUR_MS, type Instant, latest, MINUTE_MS } from '../base/time.ts';
import { conversationIdOf, type Place } from '../model/links.ts';
import { type Conversation, type Message, timeOf } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import { failsEverywhere } from '../service/advice.ts';
import {
  activityOf,
  around,
  hasMoved,
  INDEX_DELAY,
  isIdleSince,
  isListAhead,
  mayLackMessages,
  searchIdle,
} from './activity.ts';
import { merged, type News, newsIn, untilError } from './news.ts';
import { type Failure, OVERLAP, type Position, type Progress } from './position.ts';
import type { ChangeSource, ConversationList } from './source.ts';

// What is new, for watch, ui, export and the inbox. One poll lists the conversations, reads each one whose last activity
// has changed back to its `from`, and hands over the messages whose IDs are new, oldest first. A conversation is read
// again at the next poll if its activity was very recent, or if no message accounts for it yet. A single place is read
// at every poll, with no list. The caller acknowledges each page, so a run that dies may repeat messages, and skips none.

/** How often to look for messages that moved nothing. That takes 144 requests a day, a tenth of what the lists take. */
const CHECK_EVERY = fromMs(10 * MINUTE_MS);
/**
 * A conversation that is new to the list starts this long before the last poll. It may have been listed late, and
 * someone who is added to an incident wants its last hour, but not all of a space's history.
 */
const NEWCOMER_HISTORY = fromMs(HOUR_MS);

export interface Scope {
  /** The only places to follow. */
  places?: Place[];
  /** Whether a conversation can hold anything that is wanted. */
  includes?(conversation: Conversation): boolean;
  until?: Instant;
  /** Tries whatever has failed, and looks for messages that moved nothing, even if that is not due yet. */
  checksNow?: boolean;
}

/** The list has just come, so a request that times out may be the only one that does. */
const stopsEverything = (error: unknown): boolean =>
  failsEverywhere(error) || (error instanceof NetworkError && error.reason !== 'timeout');

/** One pass over a list of conversations. */
class Poll {
  readonly #source: ChangeSource;
  readonly #position: Position;
  readonly #scope: Scope;
  readonly #list: ConversationList;
  readonly #listed: Set<string>;
  /** What ends the poll, once the other conversations have been handed over. */
  #error: unknown;

  constructor(source: ChangeSource, position: Position, scope: Scope, list: ConversationList) {
    this.#source = source;
    this.#position = position;
    this.#scope = scope;
    this.#list = list;
    this.#listed = new Set(list.conversations.map((one) => one.conversationId));
  }

  async *run(): AsyncGenerator<Page<Message>> {
    const position = this.#position;
    const { listedAt } = this.#list;
    const { until } = this.#scope;
    const followed = this.#followed();
    for (const conversation of followed) this.#meet(conversation);
    const due = followed.filter((conversation) => this.#isDue(conversation));
    const failing = due.filter(({ conversationId }) => position.progressIn(conversationId).failure);
    // What has failed may fail slowly, so it comes after the rest.
    yield* this.#read(due.filter((conversation) => !failing.includes(conversation)));
    yield* this.#read(failing);
    if (this.#isCheckDue()) yield* this.#read(await this.#check(followed));
    position.start = latest(position.start, earliest(listedAt - NEWCOMER_HISTORY, until)) as Instant;
  }

  #includes(conversation: Conversation): boolean {
    const { places, includes } = this.#scope;
    if (places && !places.some((place) => place.conversationId === conversation.conversationId)) return false;
    return includes?.(conversation) ?? true;
  }

  /** Those in scope. One that is not listed counts if it was named, or lies beyond a cut list and has to be read. */
  #followed(): Conversation[] {
    const expected = new Set(this.#scope.places?.map((place) => place.conversationId));
    for (const [id, progress] of this.#position.conversations) {
      if (this.#list.isCut && progress.isDue) expected.add(id);
      // The user has left it.
      if (!this.#listed.has(id) && !expected.has(id)) progress.failure = undefined;
    }
    const unlisted = [...expected].filter((id) => !this.#listed.has(id)).map((conversationId) => ({ conversationId }));
    return [...this.#list.conversations.filter((one) => this.#includes(one)), ...unlisted];
  }

  #meet(conversation: Conversation): void {
    if (this.#position.conversations.has(conversation.conversationId)) return;
    const progress = this.#position.progressIn(conversation.conversationId);
    if (this.#scope.places) progress.isDue = true;
    else if (isIdleSince(conversation, progress.from)) progress.activity = conversation.lastActiveTimestamp;
  }

  #isDue(conversation: Conversation): boolean {
    const { isDue, activity, failure } = this.#position.progressIn(conversation.conversationId);
    if (failure) return this.#mayRetry(failure) || hasMoved(conversation, failure.activity);
    const isNamedAndUndated = Boolean(this.#scope.places) && !conversation.lastActiveTimestamp;
    return isDue || isNamedAndUndated || hasMoved(conversation, activity);
  }

  #isCheckDue(): boolean {
    const { checkedAt, checkFailure } = this.#position;
    if (checkFailure) return this.#mayRetry(checkFailure);
    return Boolean(this.#scope.checksNow) || this.#list.listedAt - checkedAt >= CHECK_EVERY;
  }

  /** What keeps failing waits as long as it has been failing, and at most from one check to the next. */
  #mayRetry({ firstAt, lastAt }: Failure): boolean {
    return Boolean(this.#scope.checksNow) || this.#source.now() - lastAt >= earliest(lastAt - firstAt, CHECK_EVERY);
  }

  #failure(error: unknown, earlier: Failure | undefined): Failure {
    const now = this.#source.now();
    return { error: toAppError(error), firstAt: earlier?.firstAt ?? now, lastAt: now };
  }

  /** Makes due the conversations that may hold a new message although they have not moved, and returns them. */
  async #check(followed: Conversation[]): Promise<Conversation[]> {
    const position = this.#position;
    const { listedAt } = this.#list;
    const idle = followed.filter((one) => position.progressIn(one.conversationId).readAt < listedAt);
    const isUndated = (one: Conversation): boolean =>
      !one.lastActiveTimestamp && !position.progressIn(one.conversationId).isEmpty;
    let suspects = idle.filter(isUndated);
    try {
      // Named places are few, and reading them also finds what search cannot see.
      const found = this.#scope.places ? idle : await this.#search(idle, followed);
      suspects = [...new Set([...suspects, ...found])];
      position.checkedAt = earliest(listedAt, this.#scope.until);
      position.checkFailure = undefined;
    } catch (error) {
      if (stopsEverything(error)) throw error;
      position.checkFailure = this.#failure(error, position.checkFailure);
    }
    // The next search starts later, so a run that dies before it has read these must leave them due.
    for (const { conversationId } of suspects) position.progressIn(conversationId).isDue = true;
    return suspects;
  }

  /** The conversations in which search finds a new message, among the idle ones and those beyond a cut list. */
  async #search(idle: Conversation[], followed: Conversation[]): Promise<Conversation[]> {
    const position = this.#position;
    const { isCut } = this.#list;
    if (idle.length === 0 && !isCut) return [];
    const isNew = (message: Message): boolean => {
      const progress = position.conversations.get(conversationIdOf(message.messageId));
      return progress ? progress.isNew(message) : timeOf(message) >= position.start;
    };
    const search = this.#source.search({ since: position.checkedAt - INDEX_DELAY, until: this.#scope.until });
    const found = await searchIdle(search, idle, isNew);

    const known = new Set([...this.#listed, ...followed.map((one) => one.conversationId)]);
    const beyond = isCut ? [...found].filter((id) => !known.has(id)) : [];
    return [
      ...idle.filter((one) => found.has(one.conversationId)),
      ...beyond.map((conversationId) => ({ conversationId })).filter((one) => this.#includes(one)),
    ];
  }

  /** Reads conversations side by side. One that fails does not hold up the others. */
  async *#read(conversations: Conversation[]): AsyncGenerator<Page<Message>> {
    const failed = new Set<Conversation>();
    const reads = conversations.map((conversation) =>
      untilError(this.#readOrSkip(conversation), (error) => {
        failed.add(conversation);
        this.#noteFailure(conversation, error);
      }),
    );
    const all = await Promise.all(reads);
    yield* merged(all);
    for (const [index, conversation] of conversations.entries()) {
      if (!failed.has(conversation)) this.#settle(conversation, all[index]?.newest);
    }
    if (this.#error) throw this.#error;
  }

  async #readOrSkip(conversation: Conversation): Promise<News> {
    const { conversationId } = conversation;
    const { until } = this.#scope;
    const progress = this.#position.progressIn(conversationId);
    if (until !== undefined && progress.from >= until) return { records: [] };
    // A check may be why it is due, and a read from before that check says nothing about what it found.
    const laterThan = latest(progress.readAt, progress.isDue ? this.#position.checkedAt : undefined) as Instant;
    const unwanted = await this.#source.unwanted?.(conversation, progress, laterThan);
    if (!unwanted) return newsIn(this.#source, { conversationId }, progress, until);
    progress.readAt = unwanted.readAt;
    this.#position.acknowledge(unwanted.messages);
    return { records: [] };
  }

  #noteFailure({ conversationId, lastActiveTimestamp }: Conversation, error: unknown): void {
    const progress = this.#position.progressIn(conversationId);
    // A place that was named and has never been read is due. If it is not there, it was mistyped.
    const isMistyped = this.#scope.places && progress.isDue && !progress.activity && hasKind(error, 'notFound');
    if (isMistyped) this.#error ??= new AppError('notFound', `${conversationId}: ${error.message}`, error.fix, error);
    else if (stopsEverything(error)) this.#error ??= error;
    else progress.failure = { ...this.#failure(error, progress.failure), activity: lastActiveTimestamp || undefined };
  }

  /** Notes that a conversation has been read to its end. `newest` is the time of its latest message. */
  #settle(conversation: Conversation, newest: Instant | undefined): void {
    const position = this.#position;
    const progress = position.progressIn(conversation.conversationId);
    const activity = activityOf(conversation);
    // A message later than the last activity has moved nothing, unless it is so young that the list is only behind.
    const isPastActivity = activity !== undefined && newest !== undefined && newest >= around(activity).until;
    if (isPastActivity && newest < this.#list.listedAt - OVERLAP) position.hasUnmoved = true;
    const isTooYoungToTell = isPastActivity && !position.hasUnmoved;

    progress.isDue = isTooYoungToTell || this.#needsSecondRead(conversation, progress);
    progress.activity = conversation.lastActiveTimestamp || undefined;
    progress.failure = undefined;
    progress.advance(progress.end);
  }

  #needsSecondRead(conversation: Conversation, progress: Progress): boolean {
    const { until } = this.#scope;
    const activity = activityOf(conversation);
    if (activity === undefined) return false;
    // A later run may have no such end.
    if (until !== undefined && activity >= until) return true;
    if (mayLackMessages(activity, progress)) return true;
    return isListAhead(activity, progress.end) && hasMoved(conversation, progress.activity);
  }
}

/**
 * What is new since a position, oldest first: it lists the conversations, and reads every one that has moved. The
 * caller passes each page to `position.acknowledge` once it is dealt with, and before it takes the next.
 */
export async function* changes(
  source: ChangeSource,
  position: Position,
  scope: Scope = {},
): AsyncGenerator<Page<Message>> {
  const [place, ...others] = scope.places ?? [];
  if (!place || others.length > 0) return yield* new Poll(source, position, scope, await source.conversations()).run();
  // One place is simply read, so nothing rests on its last activity.
  const progress = position.progressIn(place.conversationId);
  yield* merged([await newsIn(source, place, progress, scope.until)]);
  progress.advance(progress.end);
}

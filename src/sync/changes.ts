import { toAppError } from '../base/errors.ts';
import { NetworkError } from '../base/http.ts';
import { contains, earliest, fromMs, HOUR_MS, type Instant, latest, MINUTE_MS, type Range } from '../base/time.ts';
import { conversationIdOf, type Place } from '../model/links.ts';
import { type Conversation, type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import { mergeByTime } from '../paging/merge.ts';
import { failsEverywhere } from '../service/advice.ts';
import { reachesBefore, STORE_DELAY, within } from '../service/history.ts';
import { activityOf, around, hasMoved, INDEX_DELAY, isIdleSince, searchIdle } from './activity.ts';
import { OVERLAP, type Position, type Progress } from './position.ts';

/** How often to look for messages that moved nothing. That takes 144 requests a day, a tenth of what the lists take. */
const CHECK_EVERY = fromMs(10 * MINUTE_MS);
/** A conversation that is new to the list starts this long before the last poll, in case it was listed late. */
const NEWCOMER_HISTORY = fromMs(HOUR_MS);

export interface ConversationList {
  conversations: Conversation[];
  /** The service left some out, and gave no way to ask for them. */
  isCut: boolean;
  /** When it was made. */
  listedAt: Instant;
}

export interface OthersRead {
  readAt: Instant;
  /** The new ones, oldest first, without their text. */
  messages: Message[];
}

/** Where `changes` gets its answers. */
export interface ChangeSource {
  /** A time that the server has surely reached. */
  now(): Instant;
  conversations(): Promise<ConversationList>;
  /** The newest page of the messages sent before `until`, newest first. */
  latest(place: Place, until: Instant | undefined): Promise<Page<Message>>;
  /** All the messages of a period, oldest first. */
  history(place: Place, period: Range): Pages<Message>;
  /** What Google's search finds in a period, in any conversation, one page for each request. */
  search(period: Range): Pages<Message>;
  /** A read that another process began `after` this time, if it shows that no new message here is wanted. */
  unwanted?(conversation: Conversation, progress: Progress, after: Instant): Promise<OthersRead | undefined>;
}

export interface Scope {
  /** The only places to follow. */
  places?: Place[];
  /** Whether a conversation can hold anything that is wanted. */
  includes?(conversation: Conversation): boolean;
  until?: Instant;
  /** Looks for messages that moved nothing, even if that is not due yet. */
  checksNow?: boolean;
}

const isBlank = ({ records, next }: Page<Message>): boolean => records.length === 0 && !next;

const stopsEverything = (error: unknown): boolean => failsEverywhere(error) || error instanceof NetworkError;

/** The new messages of one conversation, oldest first: here already, or else still to come in `stream`. */
interface News extends Page<Message> {
  stream?: AsyncIterable<Page<Message>>;
}

async function* onlyNew(pages: Pages<Message>, progress: Progress): AsyncGenerator<Page<Message>> {
  for await (const page of pages) yield { ...page, records: progress.newAmong(page.records) };
}

async function* untilError<T>(items: AsyncIterable<T>, onError: (error: unknown) => void): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (error) {
    onError(error);
  }
}

/** Those that are here already go out as one page, if no stream comes between them. */
async function* merged(reads: News[]): AsyncGenerator<Page<Message>> {
  async function* here(): AsyncGenerator<Page<Message>> {
    const records = oldestFirst(reads.flatMap((read) => read.records).reverse());
    yield { records, shortfall: reads.find((read) => read.shortfall)?.shortfall };
  }
  const streams = [here(), ...reads.flatMap((read) => read.stream ?? [])];
  for await (const page of mergeByTime(streams, timeOf, 'oldest')) {
    if (page.records.length > 0 || page.shortfall) yield page;
  }
}

/** One pass over the conversations. */
class Poll {
  readonly #source: ChangeSource;
  readonly #position: Position;
  readonly #scope: Scope;

  constructor(source: ChangeSource, position: Position, scope: Scope) {
    this.#source = source;
    this.#position = position;
    this.#scope = scope;
  }

  /** One place is simply read, so nothing rests on its last activity. */
  async *ofPlace(place: Place): AsyncGenerator<Page<Message>> {
    const progress = this.#position.progressIn(place.conversationId);
    yield* merged([await this.#newsIn(place, progress)]);
    progress.advance(progress.end);
  }

  async *ofAll(): AsyncGenerator<Page<Message>> {
    const position = this.#position;
    const list = await this.#source.conversations();
    const followed = this.#followedIn(list);
    for (const conversation of followed) this.#meet(conversation);
    const moved = followed.filter((conversation) => this.#isDue(conversation));
    yield* this.#read(moved, list);

    if (this.#scope.checksNow || list.listedAt - position.checkedAt >= CHECK_EVERY) {
      const suspects = await this.#check(followed, list);
      // Due before the check counts as made, so that a run that dies here loses nothing.
      for (const { conversationId } of suspects) position.progressIn(conversationId).isDue = true;
      position.checkedAt = earliest(list.listedAt, this.#scope.until);
      yield* this.#read(suspects, list);
    }
    position.start = latest(position.start, earliest(list.listedAt - NEWCOMER_HISTORY, this.#scope.until)) as Instant;
  }

  #includes(conversation: Conversation): boolean {
    const { places, includes } = this.#scope;
    if (places && !places.some((place) => place.conversationId === conversation.conversationId)) return false;
    return includes?.(conversation) ?? true;
  }

  /** A conversation that should be listed and is not has no last activity, and so is read at every check. */
  #followedIn({ conversations, isCut }: ConversationList): Conversation[] {
    const listed = new Set(conversations.map((one) => one.conversationId));
    const named = this.#scope.places?.map((place) => place.conversationId) ?? [];
    const expected = new Set(isCut ? [...named, ...this.#position.conversations.keys()] : named);
    const unlisted = [...expected].filter((id) => !listed.has(id)).map((conversationId) => ({ conversationId }));
    return [...conversations.filter((one) => this.#includes(one)), ...unlisted];
  }

  #meet(conversation: Conversation): void {
    if (this.#position.conversations.has(conversation.conversationId)) return;
    const progress = this.#position.progressIn(conversation.conversationId);
    if (this.#scope.places) progress.isDue = true;
    else if (isIdleSince(conversation, progress.from)) progress.activity = conversation.lastActiveTimestamp;
  }

  #isDue(conversation: Conversation): boolean {
    const { isDue, activity, failure } = this.#position.progressIn(conversation.conversationId);
    if (failure) return this.#source.now() >= failure.retryAt;
    return isDue || hasMoved(conversation, activity);
  }

  /** The conversations that may hold a new message although they have not moved. */
  async #check(
    followed: Conversation[],
    { conversations, isCut, listedAt }: ConversationList,
  ): Promise<Conversation[]> {
    const position = this.#position;
    const { places, until } = this.#scope;
    const idle = followed.filter((one) => position.progressIn(one.conversationId).readAt < listedAt);
    if (places || (idle.length === 0 && !isCut)) return idle;

    const known = new Set([...conversations, ...followed].map((one) => one.conversationId));
    const isNew = (message: Message): boolean => {
      const progress = position.conversations.get(conversationIdOf(message.messageId));
      return progress ? progress.isNew(message) : timeOf(message) >= position.start;
    };
    const search = this.#source.search({ since: position.checkedAt - INDEX_DELAY, until });
    const found = await searchIdle(search, idle, isNew);

    const isUndated = (one: Conversation): boolean =>
      !one.lastActiveTimestamp && !position.progressIn(one.conversationId).isEmpty;
    const beyond = isCut ? [...found].filter((id) => !known.has(id)) : [];
    return [
      ...idle.filter((one) => found.has(one.conversationId) || isUndated(one)),
      ...beyond.map((conversationId) => ({ conversationId })).filter((one) => this.#includes(one)),
    ];
  }

  /** Reads conversations side by side. One that fails does not hold up the others. */
  async *#read(conversations: Conversation[], list: ConversationList): AsyncGenerator<Page<Message>> {
    const errors = new Map<Conversation, unknown>();
    const reads = await Promise.all(
      conversations.map(async (conversation): Promise<News> => {
        const onError = (error: unknown): void => void errors.set(conversation, error);
        const news = await this.#readOrSkip(conversation).catch(onError);
        return { records: [], ...news, stream: news?.stream && untilError(news.stream, onError) };
      }),
    );
    yield* merged(reads);

    for (const conversation of conversations) {
      if (errors.has(conversation)) this.#noteFailure(conversation, errors.get(conversation));
      else this.#settle(conversation, list);
    }
    for (const error of errors.values()) if (this.#scope.places || stopsEverything(error)) throw error;
  }

  async #readOrSkip(conversation: Conversation): Promise<News> {
    const { conversationId } = conversation;
    const progress = this.#position.progressIn(conversationId);
    // A check may be why it is due, and a read from before that check says nothing about what it found.
    const after = progress.isDue ? (latest(progress.readAt, this.#position.checkedAt) as Instant) : progress.readAt;
    const unwanted = await this.#source.unwanted?.(conversation, progress, after);
    if (!unwanted) return this.#newsIn({ conversationId }, progress);
    progress.readAt = unwanted.readAt;
    this.#position.acknowledge(unwanted.messages);
    return { records: [] };
  }

  async #newsIn(place: Place, progress: Progress): Promise<News> {
    const source = this.#source;
    const period = { since: progress.from, until: this.#scope.until };
    if (!contains(period, period.since)) return { records: [] };
    progress.readAt = source.now();

    let page = await source.latest(place, period.until);
    // Where there may be messages, an empty reply has to come twice.
    if (isBlank(page) && !progress.isEmpty) page = await source.latest(place, period.until);
    progress.isEmpty = isBlank(page) && period.until === undefined;

    // Only an earlier message proves that the page holds all that is new. It nearly always has one.
    const records = progress.newAmong(oldestFirst(within(period, page.records)));
    const isAll = reachesBefore(page, period.since) || (!page.next && records.length === 0);
    if (isAll) return { records, shortfall: page.shortfall };
    return { records: [], stream: onlyNew(source.history(place, period), progress) };
  }

  /** It waits as long as it has been failing, and at most until the next check. */
  #noteFailure({ conversationId }: Conversation, error: unknown): void {
    const progress = this.#position.progressIn(conversationId);
    const now = this.#source.now();
    const since = progress.failure?.since ?? now;
    progress.isDue = true;
    if (stopsEverything(error)) return;
    progress.failure = { error: toAppError(error), since, retryAt: now + earliest(now - since, CHECK_EVERY) };
  }

  /** Notes that a conversation has been read to its end. */
  #settle(conversation: Conversation, { listedAt }: ConversationList): void {
    const progress = this.#position.progressIn(conversation.conversationId);
    const activity = activityOf(conversation);
    if (activity !== undefined && progress.hasSeenWithin({ since: around(activity).until, until: listedAt - OVERLAP }))
      this.#position.hasUnmoved = true;
    progress.isDue = this.#needsSecondRead(conversation, progress);
    progress.activity = conversation.lastActiveTimestamp || undefined;
    progress.failure = undefined;
    progress.advance(progress.end);
  }

  #needsSecondRead(conversation: Conversation, progress: Progress): boolean {
    const { until } = this.#scope;
    const activity = activityOf(conversation);
    if (activity === undefined) return false;
    if (until !== undefined && activity >= until) return true;
    // An earlier message may not have been stored yet, and storing it will not move the last activity.
    if (progress.readAt < activity + STORE_DELAY) return true;
    // The list can be ahead of the messages. Activity need not be a message at all, so this has an end.
    const isListAhead = progress.end <= around(activity).since;
    return isListAhead && (hasMoved(conversation, progress.activity) || progress.readAt < activity + OVERLAP);
  }
}

/**
 * What is new since a position, oldest first: it lists the conversations, and reads every one that has moved. The
 * caller passes each page to `position.acknowledge` once it is dealt with, and before it takes the next.
 */
export function changes(source: ChangeSource, position: Position, scope: Scope = {}): AsyncGenerator<Page<Message>> {
  const poll = new Poll(source, position, scope);
  const [place, ...others] = scope.places ?? [];
  return place && others.length === 0 ? poll.ofPlace(place) : poll.ofAll();
}

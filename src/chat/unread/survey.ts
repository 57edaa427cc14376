import { groupBy, uniqueBy } from '../../base/collections.ts';
import { contains, earliest, fromMs, type Instant } from '../../base/time.ts';
import { conversationOf, type Place, placeId } from '../../model/links.ts';
import { type MessageFacts, outlineOf } from '../../model/message-facts.ts';
import { CHAT_TYPES, isDirectOrGroup, isFromApp, type Message, timeOf, uniqueMessages } from '../../model/records.ts';
import { type Omission, SEARCH_OMITS, type WhyIncomplete } from '../../model/tools.ts';
import { collectPartial, type PartialPage, paginate } from '../../paging/paginate.ts';
import { type SearchParameters, searchListing } from '../../service/search.ts';
import type { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { Tags } from '../marks/tags.ts';
import { findMe } from '../names/people.ts';
import { catchUp } from '../recent/catch-up.ts';
import { Recent } from '../recent/recent.ts';
import type { InboxSettings } from '../recent/settings.ts';
import { mentionFilter } from '../search/local-filter.ts';
import { readBacklogs } from './backlog.ts';
import { ReadMarks } from './read-marks.ts';
import { isWithin, oldestUnread, within } from './searches.ts';
import { findMeWithSecondLook, withSecondLook } from './second-look.ts';

/** With a limit, counting stops here. Each hundred more would take a request, for a number that nobody acts on. */
export const MOST_COUNTED = 1000;

export interface SurveyScope {
  places: Place[];
  types: string[];
  /** The start of the period that is read. By default a week ago. */
  since?: Instant;
  /** A search stops at this many messages. */
  most: number;
  pageSize?: number;
  settings: InboxSettings;
  isForMarking?: boolean;
  findsMentions?: boolean;
  /** Keeps what search finds in the conversations that are ignored. They are still not read. */
  searchesIgnored?: boolean;
  /** Lets go of the text of what search finds. */
  isForCounting?: boolean;
}

const withoutText = ({ plaintextBody: _, quotedMessageMetadata: __, ...rest }: Message): Message => rest;

/**
 * What is not known to be read, for every view of it: what search calls unread, and what reading the period shows
 * beside that. Of the latter it may have only the facts, and `recent` fetches the text.
 */
export class Survey {
  readonly recent: Recent;
  /** There are more unread messages than were searched for. */
  isCut = false;
  omits: Omission[] | undefined;
  /** Everything that had been stored by this time was seen. */
  startedAt: Instant;
  readonly #chat: ChatContext;
  readonly #store: FactStore;
  readonly #scope: SurveyScope;
  readonly #searched = new Map<string, Message>();
  readonly #mentions = new Set<string>();
  #read: Message[] = [];
  /** The marks and tags are the user's, so they are made once this has shown who that is. */
  #me: Promise<unknown> | undefined;
  #marks: ReadMarks | undefined;
  #tags: Tags | undefined;
  #failure: unknown;
  #withheld: WhyIncomplete | undefined;

  constructor(chat: ChatContext, store: FactStore, scope: SurveyScope) {
    this.#chat = chat;
    this.#store = store;
    this.#scope = scope;
    this.startedAt = fromMs(chat.serverClock.reached());
    this.recent = new Recent(chat, store, scope.since);
  }

  get marks(): ReadMarks {
    this.#marks ??= new ReadMarks(this.#chat, this.#store);
    return this.#marks;
  }

  get tags(): Tags {
    this.#tags ??= new Tags(this.#chat);
    return this.#tags;
  }

  /** What cut a search or a reading short. What was found until then is kept. */
  get failure(): unknown {
    return this.#failure ?? this.recent.failure;
  }

  get whyIncomplete(): WhyIncomplete | undefined {
    return this.#withheld ?? this.recent.whyIncomplete;
  }

  /** Whether the searches for unread messages went well, cut or not. */
  get hasSearched(): boolean {
    return !this.#failure && !this.#withheld;
  }

  /** What search calls unread. */
  get searched(): Message[] {
    return [...this.#searched.values()];
  }

  /** That, and whatever else matters. Those of one instant stand as the service gives them, newest first. */
  get items(): Message[] {
    return [...this.searched, ...this.unsearched.filter((message) => this.#matters(message)).reverse()];
  }

  /** The rest of what search cannot see. Past the limit, only what it has been asked about is known to be so. */
  get others(): Message[] {
    return this.unsearched.filter((one) => !this.#matters(one) && (!this.isCut || this.marks.isOmitted(one)));
  }

  /** All that reading has shown beside the searches, oldest first in each place. */
  get unsearched(): Message[] {
    return this.#read.filter(
      (message) => !this.#searched.has(message.messageId) && this.marks.stateOf(message) !== 'read',
    );
  }

  get places(): Place[] {
    return this.#scope.places;
  }

  get pinned(): ReadonlySet<string> {
    return this.#scope.settings.pinned;
  }

  readonly isMention = ({ messageId }: Message): boolean => this.#mentions.has(messageId);

  /** Whether a conversation is one of those that are looked at. */
  covers(conversationId: string): boolean {
    const { places, types, settings } = this.#scope;
    const { conversationType } = this.#chat.directory.book.conversation(conversationId);
    if (types.length > 0 && !types.includes(String(conversationType))) return false;
    if (places.length > 0) return places.some((place) => place.conversationId === conversationId);
    return !settings.ignored.has(conversationId);
  }

  readonly noteFailure = (error: unknown): undefined => {
    this.#failure ??= error;
  };

  /** `onSearched` is called when the searches are done, which may be long before the reading is. */
  async run(onSearched?: () => Promise<void>): Promise<void> {
    const chat = this.#chat;
    const { places, types, settings } = this.#scope;
    if (types.length > 0)
      await chat.directory.learnOf(
        places.map((place) => place.conversationId),
        'lookup',
      );
    const covered = places.filter((place) => this.covers(place.conversationId));
    const found = this.#searchFirst().then(onSearched);
    // Someone is waiting to see those, and their later pages would queue behind hundreds of reads.
    if (onSearched) await found;
    const reading = catchUp(chat, this.#store, this.recent, {
      places: places.length > 0 ? covered : undefined,
      pinned: settings.pinned,
      includes: (one) => this.covers(one.conversationId),
      found: found.then(() => this.searched),
    });
    [this.omits] = await Promise.all([reading.catch(this.noteFailure), found]);
    // Before the first answer there was only our own clock.
    this.startedAt = earliest(this.startedAt, fromMs(chat.serverClock.reached()));
    if (this.hasSearched) await this.#judge(this.recent.inPeriod).catch(this.noteFailure);
    if (this.failure || this.whyIncomplete) this.omits = SEARCH_OMITS;
  }

  /**
   * In places that were named, adds what lies before the period and may be unread: what leads up to an unread message,
   * or with `isOpenEnded` whatever is not known to be read. False if that goes back too far to tell.
   */
  async readBack({ isOpenEnded = false, enough = Number.POSITIVE_INFINITY } = {}): Promise<boolean> {
    const { since, inPeriod } = this.recent;
    const begun = new Set(inPeriod.flatMap((one) => (one.threadedReply ? [] : one.threadId)));
    const endsInPeriod = (place: Place): boolean =>
      (this.marks.readBefore(placeId(place)) ?? 0n) >= since || (Boolean(place.threadId) && begun.has(place.threadId));
    const places = uniqueBy([...(isOpenEnded ? this.#scope.places : []), ...this.searched.map(markPlaceOf)], placeId);
    const wanted = places.filter((place) => !endsInPeriod(place)).map((place) => ({ place, through: since }));
    const options = { since: isOpenEnded ? undefined : since, enough, onError: this.noteFailure };
    const backlogs = await readBacklogs(this.#chat, this.marks, wanted, options);
    await this.add(backlogs.flatMap((backlog) => backlog.messages).filter((one) => isWithin(this.#scope.places, one)));
    return backlogs.every((backlog) => backlog.isWhole);
  }

  /** Adds what was read from before the period, as a latest page often is, under the marks that have one that `isWanted`. */
  async widen(isWanted: (message: MessageFacts) => boolean = () => true): Promise<void> {
    const { since, messages } = this.recent;
    const isEarlier = (message: MessageFacts): boolean => timeOf(message) < since;
    // The later ones under their marks can show that they are read.
    const marks = new Set(messages.filter((one) => isEarlier(one) && isWanted(one)).map(markIdOf));
    await this.#judge(messages.filter((message) => !isEarlier(message) || marks.has(markIdOf(message))));
  }

  /** For whole messages that some other reading has found. */
  async add(messages: Message[]): Promise<void> {
    this.recent.note(messages);
    this.#read = uniqueMessages([...this.#read, ...messages]);
    await this.#findMentions(messages);
  }

  /** Where a conversation's unread messages begin. They are all there, or at least the first `wanted`. */
  async beginningOf(conversationId: string, wanted: number): Promise<Message[]> {
    const isHere = (message: Message): boolean => conversationOf(message) === conversationId;
    if (!this.isCut && this.covers(conversationId)) return this.unsearched.filter(isHere);
    const { records, until } = await oldestUnread(this.#chat, conversationId, wanted);
    const unread = records.filter((message) => isWithin(this.places, message));
    this.#noteSearched(unread);
    const isEarly = (message: Message): boolean => isHere(message) && contains({ until }, timeOf(message));
    await this.marks.settle(this.unsearched.filter(isEarly));
    return [...unread, ...this.unsearched.filter(isEarly)];
  }

  /** Whether a message that search cannot see deserves a place in the inbox. */
  #matters(message: Message): boolean {
    const id = conversationOf(message);
    if (this.places.length > 0 || this.isMention(message) || this.pinned.has(id)) return true;
    return isDirectOrGroup(this.#chat.directory.book.conversation(id).conversationType);
  }

  async #search(places: Place[], parameters: SearchParameters): Promise<PartialPage<Message>> {
    const { types, most, pageSize, isForMarking, isForCounting } = this.#scope;
    const all = within(
      places,
      searchListing(this.#chat, { isUnread: true, conversationTypes: types, ...parameters }, {}),
    );
    const keep = async (found: Message[]): Promise<Message[]> => {
      const inPlaces = (await all.keep?.(found)) ?? found;
      const messages = isForCounting ? inPlaces.map(withoutText) : inPlaces;
      for (const { messageId } of parameters.mentionsMe ? messages : []) this.#mentions.add(messageId);
      return this.#counted(messages, Boolean(parameters.mentionsMe) || places.length > 0);
    };
    const listing = { ...all, keep };
    const checked = isForMarking && !parameters.mentionsMe ? withSecondLook(listing) : listing;
    const page = await collectPartial(paginate(this.#chat, checked, { limit: most, pageSize }));
    if (page.failure) this.noteFailure(page.failure);
    this.#withheld ??= page.whyIncomplete;
    this.isCut ||= Boolean(page.next) && !page.failure;
    return page;
  }

  /** What is ignored or put off must not use up the limit. What is put off is still known to be unread. */
  async #counted(messages: Message[], keepsIgnored: boolean): Promise<Message[]> {
    const { settings, searchesIgnored } = this.#scope;
    const isWanted = (message: Message): boolean =>
      keepsIgnored || Boolean(searchesIgnored) || !settings.ignored.has(conversationOf(message));
    await this.#me;
    const wanted = messages.filter(isWanted);
    this.#noteSearched(wanted.filter((message) => this.tags.isPutOff(message)));
    return wanted.filter((message) => !this.tags.isPutOff(message));
  }

  async #searchFirst(): Promise<void> {
    const chat = this.#chat;
    const { places, findsMentions, isForMarking } = this.#scope;
    const searches = [this.#search(places, {}), ...(findsMentions ? [this.#search(places, { mentionsMe: true })] : [])];
    this.#me = (isForMarking ? findMeWithSecondLook(chat) : findMe(chat)).catch(this.noteFailure);
    const [pages] = await Promise.all([Promise.all(searches), this.#me]);
    const first = this.isCut && places.length === 0 ? await this.#searchWhatComesFirst() : [];
    this.#noteSearched([...pages.flatMap((page) => page.records), ...first]);
    // If the search for mentions has failed, the text still tells.
    if (this.#failure) await this.#findMentions(this.searched).catch(() => {});
  }

  /** Direct messages and pinned conversations must not be lost behind the limit. */
  async #searchWhatComesFirst(): Promise<Message[]> {
    const { types, settings } = this.#scope;
    const conversationTypes = CHAT_TYPES.filter((type) => types.length === 0 || types.includes(type));
    const pages = await Promise.all([
      ...(conversationTypes.length > 0 ? [this.#search([], { conversationTypes })] : []),
      ...[...settings.pinned].map((conversationId) => this.#search([{ conversationId }], {})),
    ]);
    return pages.flatMap((page) => page.records);
  }

  #noteSearched(messages: Message[]): void {
    for (const message of messages) this.#searched.set(message.messageId, message);
    this.recent.note(messages);
    this.marks.noteUnread(messages);
  }

  async #findMentions(messages: Message[]): Promise<void> {
    if (!this.#scope.findsMentions) return;
    for (const { messageId } of await mentionFilter(this.#chat)(messages)) this.#mentions.add(messageId);
  }

  async #judge(facts: MessageFacts[]): Promise<void> {
    this.#read = facts;
    const mentioning = facts.filter((one) => one.mentions.length > 0 && this.marks.stateOf(one) !== 'read');
    await this.#findMentions(mentioning.map(outlineOf));
    await this.marks.settle(this.isCut ? this.#deciding(facts) : facts);
  }

  /**
   * To settle everything would take a search of all that is unread. So past the limit only those that matter are asked
   * about, each with the next message from a person, which is the one that can show it to be read.
   */
  #deciding(messages: Message[]): Message[] {
    return [...groupBy(messages, markIdOf).values()].flatMap((some) => {
      const open = some.filter((one) => this.marks.stateOf(one) === 'unknown');
      const ofPeople = open.filter((one) => this.#matters(one) || !isFromApp(one));
      return ofPeople.filter((one, at) => this.#matters(one) || (at > 0 && this.#matters(ofPeople[at - 1] as Message)));
    });
  }
}

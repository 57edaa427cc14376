import { groupBy } from '../../base/collections.ts';
import { toAppError } from '../../base/errors.ts';
import { earliest, fromMs, toMs } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import {
  type InboxEntry,
  isDirectOrGroup,
  isFromApp,
  type Message,
  type ShownMessage,
  timeOf,
} from '../../model/records.ts';
import type { WhyIncomplete } from '../../model/tools.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { SEARCH_PAGE, searchListing } from '../../service/search.ts';
import { FactStore } from '../../store/facts.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { unfinishedMarking } from '../inbox/unfinished.ts';
import { UnreadList } from '../inbox/unread-list.ts';
import { Tags } from '../marks/tags.ts';
import { type InboxSettings, inboxSettings, NO_SETTINGS } from '../recent/settings.ts';
import type { MessageFilter } from '../search/local-filter.ts';
import { ReadMarks } from '../unread/read-marks.ts';
import { MOST_COUNTED, Survey } from '../unread/survey.ts';

const MOST_HELD = 5000;

interface Summary {
  /** As an inbox shows them. */
  inOrder: ShownMessage[];
  entries: Map<string, InboxEntry>;
  mentions: number;
  /** How many more may be unread in each conversation, which search cannot see and an inbox does not show. */
  unsearched: Map<string, number>;
}

/** What is not known to be read, kept current: from search, from the messages that arrive, and from marking. */
export class Unread {
  /** Whether there are more than are held. */
  isCut = false;
  /** What the latest survey may have missed. */
  whyIncomplete: WhyIncomplete | undefined;
  settings: InboxSettings = NO_SETTINGS;
  tags: Tags | undefined;
  readonly #chat: ChatContext;
  readonly #mentionsAmong: MessageFilter;
  /** Those for the inbox, and the others, which may lack their text. */
  readonly #items = new Map<string, ShownMessage>();
  readonly #others = new Map<string, Message>();
  readonly #mentions = new Set<string>();
  /** Conversations in which search does not find what people write, such as muted spaces. */
  readonly #unsearchable = new Set<string>();
  /** Marked here, which search may take a while to notice. */
  readonly #markedMs = new Map<string, number>();
  readonly #setAside = new Set<string>();
  #summary: Summary | undefined;

  constructor(chat: ChatContext, mentionsAmong: MessageFilter) {
    this.#chat = chat;
    this.#mentionsAmong = mentionsAmong;
  }

  /** The same object until something changes. */
  get summary(): Summary {
    if (this.#summary) return this.#summary;
    const isWanted = (message: Message): boolean =>
      !this.#setAside.has(message.messageId) && !this.tags?.isPutOff(message);
    const all = [...this.#items.values()].filter(isWanted).reverse();
    const rules = { isMention: (message: Message) => this.isMention(message), pinned: this.settings.pinned };
    const { inOrder, entries } = new UnreadList(this.#chat.directory.book, all, rules);
    const others = groupBy([...this.#others.values()].filter(isWanted), conversationOf);
    this.#summary = {
      inOrder: inOrder.map((message) => ({ ...(message as ShownMessage), mentionsMe: this.isMention(message) })),
      entries: new Map(entries.map((entry) => [entry.conversationId, entry])),
      mentions: all.filter(rules.isMention).length,
      unsearched: new Map([...others].map(([id, some]) => [id, some.length])),
    };
    return this.#summary;
  }

  /** All of them, whether or not they are for the inbox. */
  get all(): Message[] {
    return [...this.#items.values(), ...this.#others.values()];
  }

  /** The IDs of those that the user has seen and cleared, but that a mark cannot pass yet. They are out of the inbox. */
  get setAside(): ReadonlySet<string> {
    return this.#setAside;
  }

  has({ messageId }: Message): boolean {
    return this.#items.has(messageId) || this.#others.has(messageId);
  }

  /** As `has`, but for one in an ignored conversation, which is not held, there is no telling. */
  mayHave(message: Message): boolean {
    return this.has(message) || this.#isIgnored(message);
  }

  isMention({ messageId }: Message): boolean {
    return this.#mentions.has(messageId);
  }

  /** Whether it has a place in the inbox even if search cannot see it. */
  matters(message: Message): boolean {
    const id = conversationOf(message);
    if (this.isMention(message) || this.settings.pinned.has(id)) return true;
    return isDirectOrGroup(this.#chat.directory.book.conversation(id).conversationType);
  }

  in(conversationIds: string[]): Message[] {
    const ids = new Set(conversationIds);
    return this.all.filter((one) => ids.has(conversationOf(one)));
  }

  /** For messages that search has not been asked about. It is taken to find a person's, until it has shown otherwise. */
  add(messages: ShownMessage[], mentions: Message[]): void {
    for (const { messageId } of mentions) this.#mentions.add(messageId);
    const wanted = messages.filter((message) => !this.#isIgnored(message));
    const isItem = (message: Message): boolean => this.matters(message) || this.#isSearchable(message);
    this.#addItems(wanted.filter(isItem));
    this.addOthers(wanted.filter((message) => !isItem(message)));
  }

  addOthers(messages: Message[]): void {
    for (const message of messages.filter((one) => !this.#items.has(one.messageId) && !this.#isIgnored(one))) {
      this.#others.set(message.messageId, message);
      this.#markedMs.delete(message.messageId);
      this.#summary = undefined;
    }
    for (const id of this.#others.keys()) {
      if (this.#others.size <= MOST_HELD) break;
      this.#others.delete(id);
    }
  }

  /** For messages that have been marked here. */
  remove(messages: Message[]): void {
    this.#drop(messages);
    for (const { messageId } of messages) this.#markedMs.set(messageId, this.#chat.clock.now());
  }

  putAside(messages: Message[]): void {
    for (const { messageId } of messages) this.#setAside.add(messageId);
    this.#summary = undefined;
  }

  bringBack(messages: Message[]): void {
    for (const { messageId } of messages) this.#setAside.delete(messageId);
    this.#summary = undefined;
  }

  /** After `done` or `later`, here or in another process, or when time has passed. */
  reloadTags(): Tags {
    this.tags = new Tags(this.#chat);
    this.#summary = undefined;
    return this.tags;
  }

  /** Surveys anew, as `inbox` does. `onSearched` is called when the first part is in. */
  async refresh(onSearched?: () => void): Promise<void> {
    const chat = this.#chat;
    const held = this.all;
    this.settings = await inboxSettings(chat);
    const scope = { places: [], types: [], most: MOST_COUNTED, settings: this.settings, findsMentions: true };

    await FactStore.during(chat, async (store) => {
      const survey = new Survey(chat, store, scope);
      await survey.run(async () => {
        if (!survey.hasSearched) return;
        this.reloadTags();
        await this.#take(survey.searched, survey.searched.filter(survey.isMention));
        this.isCut = survey.isCut;
        onSearched?.();
      });
      if (!survey.hasSearched) throw toAppError(survey.failure ?? survey.whyIncomplete);
      await this.#settle(survey, held);
      const failure = survey.failure ? toAppError(survey.failure) : undefined;
      this.whyIncomplete = failure ?? survey.whyIncomplete ?? unfinishedMarking(chat);
    });
  }

  /**
   * Finds what has been read elsewhere, or marked unread, by search alone: polls have brought all that is new. Nothing
   * is changed unless `isStillValid`. Returns how many pages that search has.
   */
  async check(isStillValid: () => boolean): Promise<number> {
    const chat = this.#chat;
    const held = this.all;
    const { ignored } = this.settings;
    const records: Message[] = [];
    function keep(found: Message[]): Message[] {
      records.push(...found);
      // As in a survey, what is ignored does not use up the limit.
      return found.filter((message) => !ignored.has(conversationOf(message)));
    }
    const listing = { ...searchListing(chat, { isUnread: true }, {}), keep };
    const { next } = await collectWhole(paginate(chat, listing, { limit: MOST_COUNTED }));
    const mentions = await this.#mentionsAmong(records.filter((message) => !this.has(message)));
    // If the search was cut, earlier ones are not likely to be missing because they were read.
    const from = next ? earliest(fromMs(chat.serverClock.reached()), ...records.map(timeOf)) : 0n;
    const asked = held.filter((message) => this.#isSearchable(message) && timeOf(message) >= from);

    await FactStore.during(chat, async (store) => {
      const marks = new ReadMarks(chat, store);
      marks.noteUnread(records);
      if (isStillValid()) await marks.settle(asked);
      if (!isStillValid()) return;
      this.#drop(held.filter((message) => marks.stateOf(message) === 'read'));
      const unfound = asked.filter((message) => marks.stateOf(message) === 'unknown' && this.#isOverdue(message));
      this.#noteUnfound(unfound);
      await this.#take(records, mentions);
      this.isCut ||= Boolean(next);
    });
    return Math.max(1, Math.ceil(records.length / SEARCH_PAGE));
  }

  #isIgnored(message: Message): boolean {
    return this.settings.ignored.has(conversationOf(message)) && !this.isMention(message);
  }

  #isSearchable(message: Message): boolean {
    return !isFromApp(message) && !this.#unsearchable.has(conversationOf(message));
  }

  /** Whether search would have it by now, if it could see it. */
  #isOverdue(message: Message): boolean {
    return timeOf(message) < fromMs(this.#chat.serverClock.reached()) - INDEX_DELAY;
  }

  #addItems(messages: ShownMessage[]): void {
    for (const message of messages) {
      this.#items.set(message.messageId, message);
      this.#others.delete(message.messageId);
      this.#markedMs.delete(message.messageId);
      this.#summary = undefined;
    }
    for (const id of this.#items.keys()) {
      if (this.#items.size <= MOST_HELD) break;
      this.isCut = true;
      if (!this.#mentions.has(id)) this.#items.delete(id);
    }
  }

  #drop(messages: Message[]): void {
    for (const { messageId } of messages) {
      for (const held of [this.#items, this.#others, this.#setAside]) held.delete(messageId);
      this.#summary = undefined;
    }
  }

  /** For what search has been asked about, and does not find. */
  #noteUnfound(messages: Message[]): void {
    const unmarked = messages.filter(({ messageId }) => !this.#markedMs.has(messageId));
    for (const message of unmarked.filter((one) => !isFromApp(one) && this.#isOverdue(one)))
      this.#unsearchable.add(conversationOf(message));
    // What is held may have its text.
    const others = unmarked
      .filter((message) => !this.matters(message))
      .map((message) => this.#items.get(message.messageId) ?? this.#others.get(message.messageId) ?? message);
    for (const { messageId } of others) this.#items.delete(messageId);
    this.addOthers(others);
  }

  /** For what search calls unread, newest first. */
  async #take(messages: Message[], mentions: Message[]): Promise<void> {
    for (const message of messages) this.#unsearchable.delete(conversationOf(message));
    await this.#takeItems(messages, mentions);
  }

  async #takeItems(messages: Message[], mentions: Message[]): Promise<void> {
    const named = await this.#chat.directory.addNames(messages.toReversed());
    const settledMs = this.#chat.clock.now() - toMs(INDEX_DELAY);
    for (const [id, atMs] of this.#markedMs) if (atMs < settledMs) this.#markedMs.delete(id);
    for (const { messageId } of mentions) this.#mentions.add(messageId);
    this.#addItems(named.filter((message) => !this.#markedMs.has(message.messageId) && !this.#isIgnored(message)));
  }

  async #settle(survey: Survey, held: Message[]): Promise<void> {
    const { marks, recent } = survey;
    // They may lie before the period. Past the limit, search has not been asked about most of them.
    if (!survey.isCut) await marks.settle(held);
    this.#drop(held.filter((message) => marks.stateOf(message) === 'read'));

    const unheld = survey.items.filter(({ messageId }) => !this.#items.has(messageId));
    const { inOrder } = new UnreadList(this.#chat.directory.book, unheld, survey);
    const wanted = inOrder.slice(0, MOST_COUNTED);
    await recent.fetchText(wanted);
    const whole = wanted.flatMap((message) => recent.wholeOf(message) ?? []).reverse();
    await this.#takeItems(whole, whole.filter(survey.isMention));
    this.isCut = survey.isCut || wanted.length < inOrder.length;
    this.#noteUnfound(survey.others);
  }
}

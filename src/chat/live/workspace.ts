import type { AppError } from '../../base/errors.ts';
import { fromMs, type Instant, MINUTE_MS } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import {
  type Conversation,
  isDirectOrGroup,
  type Message,
  type ShownMessage,
  timeOf,
  uniqueMessages,
} from '../../model/records.ts';
import { collect } from '../../paging/paginate.ts';
import { wholeHistory } from '../../service/history.ts';
import { SEARCH_PAGE, searchAll } from '../../service/search.ts';
import { activityOf, INDEX_DELAY, latestFirst } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { Feed } from '../feed/feed.ts';
import { startingAt } from '../feed/position.ts';
import { markIdOf } from '../inbox/own-marks.ts';
import { withoutRead } from '../inbox/read-state.ts';
import { findUnsearched } from '../inbox/unsearched.ts';
import { findMe } from '../names/people.ts';
import { type MessageFilter, mentionFilter } from '../search/local-filter.ts';
import { Marking } from './marking.ts';
import { Poller } from './poller.ts';
import { Schedule } from './schedule.ts';
import { Timeline } from './timeline.ts';
import { CHATS, Unread } from './unread.ts';

/** Conversations that were looked at stay loaded, with their latest messages. */
const KEPT = { timelines: 20, messages: 300 };
const MOST_READ_AT_START = 3;
const MOST_IDS_REMEMBERED = 50_000;
/** Only search notices what was read on another device. It is asked this often, while someone is here to see it. */
const UNREAD_FRESH_MS = 15 * MINUTE_MS;

export interface WorkspaceOptions {
  /** A fixed pace for the open conversation, which lifts the allowance. */
  intervalMs?: number;
  onChange(): void;
  /** Someone else has just written. */
  onArrival(message: ShownMessage, isMention: boolean): void;
}

/** The user's Chat as it is now, for a display that stays open: the conversations, what is unread, and what is open. */
export class Workspace {
  /** The most recently active first. */
  conversations: Conversation[] = [];
  /** When everything was last polled. Undefined until the inbox has been loaded. */
  updatedMs: number | undefined;
  readonly unread: Unread;
  readonly marking: Marking;
  readonly #chat: ChatContext;
  readonly #options: WorkspaceOptions;
  readonly #schedule: Schedule;
  readonly #poller: Poller;
  readonly #mentionsAmong: MessageFilter;
  readonly #timelines = new Map<string, Timeline>();
  /** The messages since `#since` that have been taken note of. Several ways may each bring the same one. */
  readonly #received = new Set<string>();
  readonly #answered = new Map<string, Instant>();
  readonly #startMs: number;
  #open: Timeline[] = [];
  #isRefreshAsked = false;
  #feed: Feed | undefined;
  #feedStart: Instant | undefined;
  #unreadMs = Number.NEGATIVE_INFINITY;

  constructor(chat: ChatContext, options: WorkspaceOptions) {
    this.#chat = chat;
    this.#options = options;
    this.#startMs = chat.clock.now();
    this.#mentionsAmong = mentionFilter(chat);
    this.unread = new Unread(chat);
    this.marking = new Marking(chat, this.unread, (messages) => this.#addUnread(messages));
    this.#schedule = new Schedule(chat.clock, () => chat.budget.used, options.intervalMs);
    this.#poller = new Poller(chat, this.#schedule, {
      all: () => (this.#feed ? this.#pollAll(this.#feed) : this.#load()),
      open: async () => (await this.#polled?.poll()) ?? false,
      isAnyOpen: () => this.#polled !== undefined,
      onPolled: options.onChange,
    });
  }

  /** An export has no inbox, and nothing new arrives in it. */
  get isLive(): boolean {
    return this.#chat.source !== 'archive';
  }

  /** Whether the requests that it starts with are over. */
  get isSettled(): boolean {
    return this.isLive ? this.#feed !== undefined : this.updatedMs !== undefined;
  }

  get problem(): AppError | undefined {
    return this.#poller.problem;
  }

  /** Loads everything, and then keeps it current until the client closes. */
  async run(): Promise<void> {
    if (this.isLive) return this.#poller.run();
    this.conversations = latestFirst((await this.#chat.directory.refresh(undefined)).records);
    this.updatedMs = this.#chat.clock.now();
    this.#options.onChange();
  }

  /** Someone has typed, or the terminal has gained or lost the focus. */
  noteAttention(isHere: boolean): void {
    const before = this.#schedule.attention;
    if (isHere) this.#schedule.noteKey();
    else this.#schedule.isFocused = false;
    if (this.#schedule.attention !== before) this.#poller.wake();
  }

  /** Polls now, what is unread included. */
  refresh(): void {
    this.#isRefreshAsked = true;
    this.#unreadMs = Number.NEGATIVE_INFINITY;
    this.#poller.wake('all');
  }

  /** It may not be loaded yet: `reach` sees to that. */
  timelineOf({ conversationId, threadId }: Place): Timeline {
    const kept = threadId ? undefined : this.#timelines.get(conversationId);
    const timeline =
      kept ?? new Timeline(this.#chat, { conversationId, threadId }, (messages) => this.#receive(messages));
    if (threadId) this.fillThread(timeline);
    return timeline;
  }

  /** A conversation that is loaded from a thread's first message on holds all of that thread. */
  fillThread(thread: Timeline): void {
    const { conversationId, threadId } = thread.place;
    const conversation = this.#timelines.get(conversationId);
    const held = conversation?.hasLater
      ? []
      : (conversation?.messages.filter((one) => one.threadId === threadId) ?? []);
    if (held.some((message) => !message.threadedReply)) thread.fill(held);
  }

  /** These are on the screen: a conversation, and perhaps a thread of it. They are polled most. */
  setOpen(open: Timeline[]): void {
    const isAnother = open[0] !== this.#open[0];
    this.#open = open;
    for (const timeline of open.filter(({ place }) => !place.threadId)) {
      this.#timelines.delete(timeline.place.conversationId);
      this.#timelines.set(timeline.place.conversationId, timeline);
    }
    for (const [id, timeline] of this.#timelines) {
      if (this.#timelines.size > KEPT.timelines) this.#timelines.delete(id);
      if (!open.includes(timeline)) timeline.trim(KEPT.messages);
    }
    const ageMs = this.#chat.clock.now() - (open[0]?.updatedMs ?? Number.POSITIVE_INFINITY);
    if (isAnother) this.#schedule.notePoll('open', true);
    this.#poller.wake(...(isAnother && ageMs > MINUTE_MS / 4 ? (['open'] as const) : []));
  }

  /** For messages that the user has just sent. An answer may well follow. */
  notePosted(posted: ShownMessage[]): void {
    for (const timeline of this.#allTimelines) timeline.add(posted);
    this.#noteReceived(posted);
    for (const message of posted) this.#answered.set(placeId(this.replyPlaceOf(message)), timeOf(message));
    this.#schedule.notePoll('open', true);
    this.#poller.wake();
  }

  /** Whether the user has written after this message, in its thread or chat, through this client. */
  hasAnswered(message: ShownMessage): boolean {
    return (this.#answered.get(placeId(this.replyPlaceOf(message))) ?? 0n) > timeOf(message);
  }

  /** Where a reply to this message goes. Only spaces have threads. */
  replyPlaceOf({ conversationId, threadId }: ShownMessage): Place {
    const { conversationType } = this.#chat.directory.book.conversation(conversationId);
    return { conversationId, threadId: isDirectOrGroup(conversationType) ? undefined : threadId };
  }

  /** A message, and the loaded ones of others that follow it under the same read mark. */
  unreadFrom(message: ShownMessage): ShownMessage[] {
    const mark = markIdOf(message);
    const later = this.#allTimelines.flatMap(({ messages }) =>
      messages.filter((one) => markIdOf(one) === mark && timeOf(one) >= timeOf(message)),
    );
    return uniqueMessages([message, ...later]).filter((one) => !this.#isOwn(one));
  }

  get #allTimelines(): Timeline[] {
    return [...new Set([...this.#timelines.values(), ...this.#open])];
  }

  /** A conversation's poll brings its threads' replies too. */
  get #polled(): Timeline | undefined {
    return this.#open.find((timeline) => !timeline.hasLater);
  }

  /** When this client opened, by the server's clock. */
  get #since(): Instant {
    return this.#feedStart ?? fromMs(this.#chat.serverClock.timeOf(this.#startMs));
  }

  #isOwn({ sender }: Message): boolean {
    return this.#chat.directory.book.isMe(sender);
  }

  /** The conversations with new activity that only search has looked at, so that an app's message may be missing. */
  get unchecked(): number {
    return this.#feed?.postponed ?? 0;
  }

  async #load(): Promise<boolean> {
    const chat = this.#chat;
    const [{ records }] = await Promise.all([chat.directory.refresh(undefined), this.unread.refresh(), findMe(chat)]);
    this.conversations = latestFirst(records);
    this.updatedMs = this.#unreadMs = chat.clock.now();
    this.#options.onChange();

    const [unsearched] = await Promise.all([
      findUnsearched(chat, records, this.unread.summary.inOrder),
      this.#nameChats(),
    ]);
    for (const one of latestFirst(unsearched)) this.unread.unsearched.set(one.conversationId, one);
    // They stay listed as unsearched, so nothing is lost if one cannot be read.
    await this.#readLatest(unsearched).catch(() => {});
    this.#feedStart = this.#since;
    this.#feed = new Feed(chat, startingAt(this.#since), { includes: () => true, wanted: Number.POSITIVE_INFINITY });
    return true;
  }

  /** The client is often opened just after a notification, and search may find that message late or never. */
  async #readLatest(unsearched: Conversation[]): Promise<void> {
    const since = this.#since - INDEX_DELAY;
    const recent = latestFirst(unsearched).filter((one) => (activityOf(one) ?? 0n) >= since);
    const pages = await Promise.all(
      recent
        .slice(0, MOST_READ_AT_START)
        .map(({ conversationId }) => wholeHistory(this.#chat, { conversationId }, { since, until: this.#since })),
    );
    await this.#addUnread(
      await withoutRead(
        this.#chat,
        pages.flatMap(({ records }) => records),
      ),
    );
  }

  /** One search names the chats that were active lately, where their member lists would take a request each. */
  async #nameChats(): Promise<void> {
    const { book, members } = this.#chat.directory;
    const isBlank = ({ conversationId: id }: Conversation): boolean =>
      members.isUnnamed(id) && !book.conversation(id).participants;
    if (this.conversations.slice(0, SEARCH_PAGE / 2).filter(isBlank).length < 2) return;
    const parameters = { conversationTypes: CHATS };
    book.noteMessages((await collect(searchAll(this.#chat, parameters, {}, { limit: SEARCH_PAGE }))).records);
  }

  async #pollAll(feed: Feed): Promise<boolean> {
    const { clock, signal, directory } = this.#chat;
    let hadNews = false;
    const ration = this.#schedule.ration(this.#isRefreshAsked);
    this.#isRefreshAsked = false;
    for await (const { messages } of feed.poll(signal, { ration })) {
      await this.#receive(messages);
      feed.acknowledge(messages);
      hadNews ||= messages.length > 0;
    }
    this.conversations = latestFirst(feed.conversations);
    if (this.#schedule.attention === 'typing' && clock.now() - this.#unreadMs >= UNREAD_FRESH_MS) {
      await this.unread.refresh();
      this.#unreadMs = clock.now();
    }
    this.updatedMs = clock.now();
    await directory.save();
    return hadNews;
  }

  /** Takes note of messages however they came. Those that were sent since this client opened are unread. */
  async #receive(messages: Message[]): Promise<ShownMessage[]> {
    const named = await this.#chat.directory.addNames(messages);
    const since = this.#since;
    const isNew = (message: Message): boolean => timeOf(message) >= since && !this.#received.has(message.messageId);
    const arrived = this.isLive ? named.filter(isNew) : [];
    const mentions = await this.#mentionsAmong(arrived.filter((message) => !this.#isOwn(message)));
    // Another poll may have brought the same ones meanwhile.
    const theirs = arrived.filter((message) => isNew(message) && !this.#isOwn(message));
    this.#noteReceived(arrived);
    this.unread.add(theirs, mentions);
    for (const timeline of this.#allTimelines) timeline.add(named);
    await this.#addUnread(this.unread.following(named).filter((message) => !this.#isOwn(message)));
    for (const message of theirs) this.#options.onArrival(message, mentions.includes(message));
    return named;
  }

  async #addUnread(messages: Message[]): Promise<void> {
    const named = await this.#chat.directory.addNames(messages);
    this.unread.add(named, await this.#mentionsAmong(named.filter((message) => !this.unread.has(message))));
    this.#noteReceived(named);
    for (const timeline of this.#allTimelines) timeline.add(named);
  }

  #noteReceived(messages: Message[]): void {
    for (const { messageId } of messages) this.#received.add(messageId);
    for (const id of this.#received) {
      if (this.#received.size <= MOST_IDS_REMEMBERED) break;
      this.#received.delete(id);
    }
  }
}

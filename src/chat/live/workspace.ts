import { AppError } from '../../base/errors.ts';
import { fromMs, type Instant, MINUTE_MS } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import {
  CHAT_TYPES,
  type Conversation,
  isDirectOrGroup,
  type Message,
  type ShownMessage,
  timeOf,
  uniqueMessages,
} from '../../model/records.ts';
import { collect } from '../../paging/paginate.ts';
import { SEARCH_PAGE, searchAll } from '../../service/search.ts';
import { latestFirst } from '../../sync/activity.ts';
import { Poller, type PollSettings } from '../../sync/poller.ts';
import { Position } from '../../sync/position.ts';
import { markIdOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { type MessageFilter, mentionFilter } from '../search/local-filter.ts';
import { Feed } from '../watch/feed.ts';
import { noteDelay, noteInterval } from '../watch/quota-notes.ts';
import { Marking } from './marking.ts';
import { Timeline } from './timeline.ts';
import { Unread } from './unread.ts';

/** Conversations that were looked at stay loaded, with their latest messages. */
const KEPT = { timelines: 20, messages: 300 };
/** The rows of conversations that a tall terminal shows. */
const TALLEST_LIST = 50;
const MOST_IDS_REMEMBERED = 50_000;
/** Only search notices what was read on another device. It is asked this often, while someone is here to see it. */
const UNREAD_FRESH_MS = 15 * MINUTE_MS;
const AWAY_AFTER_MS = 3 * MINUTE_MS;

export interface WorkspaceOptions {
  /** A fixed pace, which the quota does not change. */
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
  /** Why the latest poll failed. */
  problem: AppError | undefined;
  readonly unread: Unread;
  readonly marking: Marking;
  readonly #chat: ChatContext;
  readonly #options: WorkspaceOptions;
  readonly #poller: Poller;
  readonly #mentionsAmong: MessageFilter;
  readonly #timelines = new Map<string, Timeline>();
  /** The messages since `#since` that have been taken note of. Several ways may each bring the same one. */
  readonly #received = new Set<string>();
  readonly #answered = new Map<string, Instant>();
  readonly #startMs: number;
  #open: Timeline[] = [];
  #keyMs: number;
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
    this.#keyMs = this.#startMs;
    this.#poller = new Poller(chat, {
      intervalMs: options.intervalMs,
      isOnePlace: () => false,
      onDelay: (delay) => noteDelay(chat, delay, this.#feed),
    });
  }

  /** An export has no inbox, and nothing new arrives in it. */
  get isLive(): boolean {
    return this.#chat.source.isLive;
  }

  /** Whether the requests that it starts with are over. */
  get isSettled(): boolean {
    return this.isLive ? this.#feed !== undefined : this.updatedMs !== undefined;
  }

  /** How long until the next poll, if the quota holds it back. */
  get heldBackMs(): number | undefined {
    return this.#poller.delay?.waitMs;
  }

  /** Loads everything, and then keeps it current until the client closes. */
  async run(): Promise<void> {
    if (this.isLive) return this.#keepCurrent();
    this.conversations = latestFirst((await this.#chat.directory.refresh(undefined)).records);
    this.updatedMs = this.#chat.clock.now();
    this.#options.onChange();
  }

  /** Someone has typed, or come back to the terminal. */
  noteKey(): void {
    this.#keyMs = this.#chat.clock.now();
    this.#poller.noteNews();
  }

  /** Polls now, what is unread included. */
  refresh(): void {
    this.#unreadMs = Number.NEGATIVE_INFINITY;
    this.#poller.ask();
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

  /** These are on the screen: a conversation, and perhaps a thread of it. */
  setOpen(open: Timeline[]): void {
    this.#open = open;
    for (const timeline of open.filter(({ place }) => !place.threadId)) {
      this.#timelines.delete(timeline.place.conversationId);
      this.#timelines.set(timeline.place.conversationId, timeline);
    }
    for (const [id, timeline] of this.#timelines) {
      if (this.#timelines.size > KEPT.timelines) this.#timelines.delete(id);
      if (!open.includes(timeline)) timeline.trim(KEPT.messages);
    }
  }

  /** For messages that the user has just sent. */
  notePosted(posted: ShownMessage[]): void {
    for (const timeline of this.#allTimelines) timeline.add(posted);
    this.#noteReceived(posted);
    for (const message of posted) this.#answered.set(placeId(this.replyPlaceOf(message)), timeOf(message));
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

  /** When this client opened, by the server's clock. */
  get #since(): Instant {
    return this.#feedStart ?? fromMs(this.#chat.serverClock.timeOf(this.#startMs));
  }

  #isOwn({ sender }: Message): boolean {
    return this.#chat.directory.book.isMe(sender);
  }

  /** Ends only by throwing: when the client closes, or on a fault of our own. */
  async #keepCurrent(): Promise<void> {
    noteInterval(this.#chat, this.#options.intervalMs);
    this.noteKey();
    for await (const settings of this.#poller.polls()) {
      try {
        await (this.#feed ? this.#poll(this.#feed, settings) : this.#load());
        this.problem = undefined;
      } catch (error) {
        if (this.#chat.signal.aborted || !(error instanceof AppError)) throw error;
        this.problem = error;
        // Polling on after a refused approval would only ask again and again.
        if (error.kind === 'approval') this.#poller.hold();
      }
      this.#options.onChange();
    }
  }

  /** What search finds is shown at once, while the first reading of the week goes on. */
  async #load(): Promise<void> {
    const chat = this.#chat;
    const listing = chat.directory.refresh(undefined).then(({ records }) => {
      this.conversations = latestFirst(records);
    });
    const onSearched = (): void => {
      this.updatedMs = chat.clock.now();
      this.#options.onChange();
    };
    this.#unreadMs = chat.clock.now();
    await Promise.all([listing, this.unread.refresh(onSearched)]);
    await this.#nameChats();
    this.#feedStart = this.#since;
    this.#feed = new Feed(chat, new Position(this.#since), {});
  }

  /** One search names the chats that were active lately, where their member lists would take a request each. */
  async #nameChats(): Promise<void> {
    const { book, members } = this.#chat.directory;
    const isBlank = ({ conversationId: id }: Conversation): boolean =>
      members.isUnnamed(id) && !book.conversation(id).participants;
    // For one chat, its member list is as cheap.
    if (this.conversations.slice(0, TALLEST_LIST).filter(isBlank).length < 2) return;
    const parameters = { conversationTypes: CHAT_TYPES };
    book.noteMessages((await collect(searchAll(this.#chat, parameters, {}, { limit: SEARCH_PAGE }))).records);
  }

  async #poll(feed: Feed, settings: PollSettings): Promise<void> {
    const { clock, directory } = this.#chat;
    for await (const { records } of feed.poll(settings)) {
      const arrived = await this.#receive(records);
      for (const timeline of this.#allTimelines) timeline.addArrived(arrived);
      feed.position.acknowledge(records);
      this.#poller.noteNews();
    }
    this.#poller.noteListed(feed.listedMs);
    this.conversations = latestFirst(feed.conversations);
    this.updatedMs = clock.now();
    await directory.save();
    await Promise.all(this.#open.map((timeline) => timeline.notePolled()));

    const isAnyoneHere = clock.now() - this.#keyMs < AWAY_AFTER_MS;
    if (isAnyoneHere && clock.now() - this.#unreadMs >= UNREAD_FRESH_MS) {
      await this.unread.refresh();
      this.#unreadMs = clock.now();
    }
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

import { AppError } from '../../base/errors.ts';
import { fromMs, type Instant, latest } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import {
  type Conversation,
  isDirectOrGroup,
  type Message,
  type ShownMessage,
  timeOf,
  uniqueMessages,
} from '../../model/records.ts';
import { latestFirst } from '../../sync/activity.ts';
import { Poller, type PollSettings } from '../../sync/poller.ts';
import { Position } from '../../sync/position.ts';
import { markIdOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import type { Tag, Tags } from '../marks/tags.ts';
import { type MessageFilter, mentionFilter } from '../search/local-filter.ts';
import { Feed } from '../watch/feed.ts';
import { fromOthers } from '../watch/from-others.ts';
import { noteDelay, noteInterval } from '../watch/quota-notes.ts';
import { ChatNames } from './chat-names.ts';
import { IgnoredMentions } from './ignored-mentions.ts';
import { Marking } from './marking.ts';
import { BadRule, defaultRule, type NotifyRule, typedRule } from './notify-rule.ts';
import { RecentIds } from './recent-ids.ts';
import type { Timeline } from './timeline.ts';
import { Timelines } from './timelines.ts';
import { Unread } from './unread.ts';
import { Upkeep } from './upkeep.ts';

export interface WorkspaceOptions {
  /** A fixed pace, which the quota does not change. */
  intervalMs?: number;
  /** The query for notifications. By default mentions, direct messages and pinned conversations. */
  when?: string;
  onChange(): void;
  /** Someone else has just written. Each message comes once. */
  onArrival(message: ShownMessage, fitsRule: boolean): void;
  /** The time has come for what was put off. */
  onDue?(tags: Tag[]): void;
}

/** What polls work with, once everything has been loaded. */
interface Following {
  feed: Feed;
  rule: NotifyRule;
  ignoredMentions: IgnoredMentions;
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
  readonly timelines: Timelines;
  readonly chatNames: ChatNames;
  readonly #chat: ChatContext;
  readonly #options: WorkspaceOptions;
  readonly #poller: Poller;
  readonly #upkeep: Upkeep;
  readonly #mentionsAmong: MessageFilter;
  /** Several ways may each bring the same new message. It is made unread once, and announced once. */
  readonly #received = new RecentIds();
  readonly #announced = new RecentIds();
  readonly #answered = new Map<string, Instant>();
  readonly #startMs: number;
  #following: Following | undefined;
  #feedStart: Instant | undefined;
  /** The tags as they were when reminders were last given. */
  #remindedOf: Tags | undefined;

  constructor(chat: ChatContext, options: WorkspaceOptions) {
    this.#chat = chat;
    this.#options = options;
    this.#startMs = chat.clock.now();
    this.#mentionsAmong = mentionFilter(chat);
    this.unread = new Unread(chat, this.#mentionsAmong);
    this.marking = new Marking(chat, this.unread, (messages) => this.#addUnread(messages));
    this.timelines = new Timelines(chat, (messages) => this.#receive(messages));
    this.chatNames = new ChatNames(chat);
    this.#upkeep = new Upkeep(chat, this.unread, this.marking);
    this.#poller = new Poller(chat, {
      intervalMs: options.intervalMs,
      isOnePlace: () => false,
      onDelay: (delay) => noteDelay(chat, delay, this.#following?.feed),
    });
  }

  /** An export has no inbox, and nothing new arrives in it. */
  get isLive(): boolean {
    return this.#chat.source.isLive;
  }

  /** Whether the requests that it starts with are over. */
  get isSettled(): boolean {
    return this.isLive ? this.#following !== undefined : this.updatedMs !== undefined;
  }

  /** How long until the next poll, if the quota holds it back. */
  get heldBackMs(): number | undefined {
    return this.#poller.delay?.waitMs;
  }

  /** The names that the account's own data is filed under. A bare token gains one when a message shows whose it is. */
  get owners(): string[] {
    return this.#chat.data.owners;
  }

  mayRead(conversationId: string): boolean {
    return this.#chat.policy?.mayRead(conversationId) ?? true;
  }

  /** Loads everything, and then keeps it current until the client closes. */
  async run(): Promise<void> {
    if (this.isLive) return this.#keepCurrent();
    this.conversations = latestFirst((await this.#chat.directory.refresh(undefined)).records);
    this.updatedMs = this.#chat.clock.now();
    this.#options.onChange();
  }

  /** Someone has typed. If they are back from elsewhere, this begins to look for what they read there, and returns that work. */
  noteKey(isBack = this.#upkeep.isAway): Promise<void> | undefined {
    this.#upkeep.noteKey();
    this.#poller.noteNews();
    return isBack && this.#following && !this.problem ? this.#upkeep.onReturn() : undefined;
  }

  /** Polls now, what is unread included. */
  refresh(): void {
    this.#upkeep.askForSurvey();
    this.#poller.ask();
  }

  /** These are on the screen: a conversation, and perhaps a thread of it. */
  setOpen(open: Timeline[]): void {
    this.timelines.setOpen(open, (id) => this.#isPolled(id));
  }

  /** For messages that the user has just sent. */
  notePosted(posted: ShownMessage[]): void {
    this.#chat.directory.book.noteMe(posted[0]?.sender);
    this.timelines.add(posted);
    this.#received.add(posted);
    // A poll may have brought them before it was known whose they are.
    this.unread.remove(posted);
    this.#noteOwn(posted);
  }

  /** Whether the user has written after this message, in its thread or chat, since this client opened. */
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
    const later = this.timelines.all.flatMap(({ messages }) =>
      messages.filter((one) => markIdOf(one) === mark && timeOf(one) >= timeOf(message)),
    );
    return uniqueMessages([message, ...later]).filter((one) => !this.#isOwn(one));
  }

  /** When this client opened, by the server's clock. */
  get #since(): Instant {
    return this.#feedStart ?? fromMs(this.#chat.serverClock.timeOf(this.#startMs));
  }

  #isOwn({ sender }: Message): boolean {
    return this.#chat.directory.book.isMe(sender);
  }

  #isIgnored(conversationId: string): boolean {
    return this.unread.settings.ignored.has(conversationId) && !this.#following?.rule.named.has(conversationId);
  }

  #isPolled(conversationId: string): boolean {
    return !this.#isIgnored(conversationId) || this.timelines.isOpen(conversationId);
  }

  /** Ends only by throwing: when the client closes, on a rule that cannot be used, or on a fault of our own. */
  async #keepCurrent(): Promise<void> {
    noteInterval(this.#chat, this.#options.intervalMs);
    this.#poller.noteNews();
    for await (const settings of this.#poller.polls()) {
      try {
        // What was put off comes back in an outage too.
        await (this.#following ? this.#poll(this.#following, settings).finally(() => this.#remind()) : this.#load());
        this.problem = undefined;
      } catch (error) {
        if (this.#chat.signal.aborted || !(error instanceof AppError) || error instanceof BadRule) throw error;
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
    const { when } = this.#options;
    const listing = chat.directory.refresh(undefined).then(({ records }) => {
      this.conversations = latestFirst(records);
    });
    const onSearched = (): void => {
      this.updatedMs = chat.clock.now();
      this.#options.onChange();
    };
    await Promise.all([listing, this.#upkeep.survey(onSearched)]);
    await this.chatNames.findLatest(this.conversations);
    const rule = when ? await typedRule(chat, when) : defaultRule(chat, this.unread.settings.pinned);
    const start = this.#since;
    const feed = new Feed(chat, new Position(start), { includes: (one) => this.#isPolled(one.conversationId) });
    this.#feedStart = start;
    this.#remindedOf = this.unread.tags;
    this.#following = { feed, rule, ignoredMentions: new IgnoredMentions(chat, start) };
  }

  async #poll({ feed, rule, ignoredMentions }: Following, settings: PollSettings): Promise<void> {
    const { clock, directory } = this.#chat;
    for await (const { records } of feed.poll(settings)) {
      await this.#arrive(records, rule);
      feed.position.acknowledge(records);
    }
    this.#poller.noteListed(feed.listedMs);
    this.conversations = latestFirst(feed.conversations);
    this.updatedMs = clock.now();
    this.problem = undefined;
    // Nothing below may keep a notification waiting.
    this.#options.onChange();

    const ignored = this.conversations.filter(({ conversationId }) => this.#isIgnored(conversationId));
    await ignoredMentions.poll(ignored, (mentions) => this.#arrive(mentions, rule));
    await directory.save();
    await Promise.all(this.timelines.open.map((timeline) => timeline.notePolled()));
    await this.#upkeep.afterPoll();
  }

  #remind(): void {
    const [before, tags] = [this.#remindedOf, this.unread.reloadTags()];
    const due = tags.later.filter((tag) => tags.isDue(tag) && !before?.isDue(tag));
    this.#remindedOf = tags;
    if (due.length > 0) this.#options.onDue?.(due);
  }

  /** Whatever can fail comes first, since the next poll then brings the same messages again. */
  async #arrive(messages: Message[], rule: NotifyRule): Promise<void> {
    const named = await this.#receive(messages);
    const isNews = (message: ShownMessage): boolean =>
      !this.#announced.has(message) && (!this.#isIgnored(message.conversationId) || this.unread.isMention(message));
    const news = named.filter((message) => isNews(message) && !this.#isOwn(message));
    const matches = new Set(await rule.matching(news));
    this.#announced.add(news);
    for (const timeline of this.timelines.all) timeline.addArrived(named);
    for (const message of news) this.#options.onArrival(message, matches.has(message));
    if (news.length > 0) this.#poller.noteNews();
  }

  /** Takes note of messages however they came. Those that were sent since this client opened are unread. */
  async #receive(messages: Message[]): Promise<ShownMessage[]> {
    const named = await this.#chat.directory.addNames(messages);
    const since = this.#since;
    const isNew = (message: Message): boolean => timeOf(message) >= since && !this.#received.has(message);
    const arrived = this.isLive ? named.filter(isNew) : [];
    const theirs = new Set(await fromOthers(this.#chat, arrived));
    const mentions = await this.#mentionsAmong([...theirs]);
    // Another poll may have brought the same ones meanwhile.
    this.unread.add(
      arrived.filter((one) => theirs.has(one) && isNew(one)),
      mentions,
    );
    this.#noteOwn(arrived.filter((one) => !theirs.has(one)));
    this.#received.add(arrived);
    this.timelines.add(named);
    return named;
  }

  async #addUnread(messages: Message[]): Promise<void> {
    const named = await this.#chat.directory.addNames(messages);
    this.unread.add(named, await this.#mentionsAmong(named.filter((message) => !this.unread.has(message))));
    this.#received.add(named);
    this.timelines.add(named);
  }

  #noteOwn(messages: ShownMessage[]): void {
    for (const message of messages) {
      const id = placeId(this.replyPlaceOf(message));
      this.#answered.set(id, latest(timeOf(message), this.#answered.get(id)) as Instant);
    }
  }
}

import { MINUTE_MS } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import type { ShownMessage } from '../model/records.ts';
import { InboxView, ResultsView } from './list-views.ts';
import { Pane } from './pane.ts';
import { type Entry, keyOf, type ListEntry, Sidebar } from './sidebar.ts';
import { TimelineView } from './timeline-view.ts';
import type { Item, Scene } from './view.ts';

export type Focus = 'sidebar' | 'main' | 'thread';

/** A list that is opened again sooner than this is shown as it was, since each loading takes requests. */
const LIST_FRESH_MS = 2 * MINUTE_MS;

/** What is open, which pane has the keys, and the ways from one place to another. */
export class Navigator {
  readonly sidebar: Sidebar;
  focus: Focus = 'main';
  /** The list that Esc goes back to. It is on the screen while no conversation is. */
  list: Pane;
  conversation: Pane<TimelineView> | undefined;
  thread: Pane<TimelineView> | undefined;
  /** Whether the place named at the start is still awaited. Until then, the inbox is not what the user means. */
  isOpening = false;
  /** Whether the pane that has the keys fills the screen. */
  isZoomed = false;
  /** The message of the latest notification, until `next` has gone to it. */
  announced: ShownMessage | undefined;
  /** What has been seen in the open conversation, its closed threads included. */
  #seenHere = new Set<string>();
  readonly #scene: Scene;
  readonly #lists = new Map<string, Pane>();
  /** The messages and conversations that `next` need not stop at again. */
  readonly #passed = new Set<string>();
  /** Undefined for a search that was typed. */
  #listEntry: Entry | undefined;

  constructor(scene: Scene, searches: ReadonlyMap<string, string>) {
    this.#scene = scene;
    this.sidebar = new Sidebar(scene, searches);
    const home = this.sidebar.sections[0] as ListEntry;
    this.list = this.#paneOf(home);
    this.#listEntry = home;
  }

  get main(): Pane {
    return this.conversation ?? this.list;
  }

  /** The pane whose message the keys act on. */
  get active(): Pane {
    return (this.focus === 'thread' && this.thread) || this.main;
  }

  get panes(): Pane[] {
    return [this.main, ...(this.thread ? [this.thread] : [])];
  }

  /** The conversation that the keys act on. */
  get conversationId(): string | undefined {
    const { selected } = this.sidebar;
    if (this.focus === 'sidebar' && selected.kind === 'conversation') return selected.id;
    return this.conversation?.view.timeline.place.conversationId ?? this.list.selected?.message.conversationId;
  }

  /** The messages that have been shown since this conversation or list was opened. */
  get seen(): Set<string> {
    return new Set([...(this.conversation ? this.#seenHere : []), ...this.panes.flatMap(({ seen }) => [...seen])]);
  }

  /** Whether a message that arrives comes into sight by itself. */
  isFollowing({ conversationId, threadId, threadedReply }: ShownMessage): boolean {
    const pane = threadedReply ? this.thread : this.conversation;
    const place = pane?.view.timeline.place;
    const isHere = threadedReply ? place?.threadId === threadId : place?.conversationId === conversationId;
    return Boolean(isHere && pane?.isWatched && pane.isFollowing);
  }

  /** Waiting and Later are loaded again when they are open, but for one that is `current` already. */
  noteTagsChanged(current?: ResultsView): void {
    for (const pane of this.#lists.values()) {
      const { view } = pane;
      if (!(view instanceof ResultsView) || view.kind === 'search' || view === current) continue;
      if (pane === this.list) view.reload();
      else view.isStale = true;
    }
  }

  open(entry: Entry): void {
    if (entry.kind === 'conversation') this.openPlace({ conversationId: entry.id });
    else this.openList(this.#paneOf(entry), entry);
  }

  openList(pane: Pane, entry?: Entry): void {
    this.#closeConversation();
    [this.list, this.#listEntry, this.focus] = [pane, entry, 'main'];
    pane.seen.clear();
    if (pane.view instanceof InboxView) this.sort();
    if (entry) this.sidebar.select(entry);
  }

  /** At its first unread message, or else at its end. */
  openPlace({ conversationId, threadId, messageId }: Place): void {
    const { inOrder } = this.#scene.workspace.unread.summary;
    const unread = inOrder.filter((message) => message.conversationId === conversationId && !message.threadedReply);
    const pane = this.#openConversation(conversationId);
    const first = unread.find((message) => !message.mentionsMe) ?? unread[0];
    if (first && !threadId) pane.goTo(first, () => pane.view.firstUnread);
    const reached = pane.view.timeline.reach(threadId ? undefined : first);
    if (threadId) this.#openThread(conversationId, threadId, reached);
    this.#scene.background(
      messageId ? reached.then(() => this.#find({ conversationId, threadId, messageId })) : reached,
    );
  }

  /** Among its neighbours. A reply opens its thread too. */
  openMessage(message: ShownMessage): void {
    const { conversationId, threadId, threadedReply } = message;
    const pane = this.#openConversation(conversationId);
    pane.goTo(message, () => pane.view.firstUnread);
    const reached = pane.view.timeline.reach(message);
    if (threadedReply && threadId) this.#openThread(conversationId, threadId, reached, message);
    this.#scene.background(reached);
  }

  /** Enter. */
  descend(): void {
    const item = this.active.selected;
    if (this.focus === 'sidebar') this.open(this.sidebar.selected);
    else if (item && !this.conversation) this.openMessage(item.message);
    else if (item && this.focus === 'main') this.#unfold(item);
  }

  /** Esc. */
  back(): void {
    const home = this.sidebar.sections[0] as Entry;
    if (this.focus === 'sidebar') this.focus = 'main';
    else if (this.thread) this.#closeThread();
    else if (this.conversation) this.openList(this.list, this.#listEntry);
    else if (this.#listEntry !== home) this.open(home);
  }

  /** `wraps` goes round from the last pane to the first. */
  shiftFocus(step: 1 | -1, wraps: boolean): void {
    const order: Focus[] = ['sidebar', 'main', ...(this.thread ? (['thread'] as const) : [])];
    const at = order.indexOf(this.focus) + step;
    this.focus = order[wraps ? (at + order.length) % order.length : at] ?? this.focus;
  }

  /** Goes to the first unread message that has not been shown in its conversation. It stops at every mention, and first at what was just announced. */
  next(): boolean {
    const { summary } = this.#scene.workspace.unread;
    const { unsearched } = summary;
    const { announced } = this;
    this.announced = undefined;
    if (announced) this.#scene.status.dropAlert();
    if (announced && this.#scene.workspace.unread.mayHave(announced)) {
      this.#passed.add(announced.messageId);
      this.openMessage(announced);
      return true;
    }
    const selected = this.active.selected?.message;
    if (this.conversation && selected && this.#scene.workspace.unread.has(selected) && this.active.readOn())
      return true;
    const seen = this.conversation ? this.seen : new Set<string>();
    for (const { messageId, mentionsMe } of summary.inOrder)
      if (!mentionsMe && seen.has(messageId)) this.#passed.add(messageId);
    const stops = [...summary.inOrder, ...[...unsearched.keys()].filter((id) => !summary.entries.has(id))];
    const idOf = (stop: ShownMessage | string): string => (typeof stop === 'string' ? stop : stop.messageId);
    const fresh = stops.find((stop) => !this.#passed.has(idOf(stop)));
    const stop = fresh ?? stops[0];
    if (!stop) return false;
    if (!fresh) {
      this.#passed.clear();
      this.#scene.status.say('Back at the first unread message. m marks what you have seen as read.');
    }
    this.#passed.add(idOf(stop));
    if (typeof stop === 'string') this.openPlace({ conversationId: stop });
    else this.openMessage(stop);
    return true;
  }

  /** Puts the inbox in order again. */
  sort(): void {
    if (this.list.view instanceof InboxView) this.list.view.sort();
  }

  #paneOf(entry: ListEntry): Pane {
    const scene = this.#scene;
    const view = (): InboxView | ResultsView =>
      entry.kind === 'inbox' ? new InboxView(scene) : new ResultsView(scene, entry.name, entry);
    const pane = this.#lists.get(keyOf(entry)) ?? new Pane(view());
    this.#lists.set(keyOf(entry), pane);
    if (pane.view instanceof ResultsView && !pane.view.isLoading) {
      if (pane.view.isStale || scene.now() - (pane.view.updatedMs ?? 0) > LIST_FRESH_MS) pane.view.reload();
    }
    return pane;
  }

  #openConversation(conversationId: string): Pane<TimelineView> {
    const { workspace } = this.#scene;
    this.#closeThread();
    if (this.conversation?.view.timeline.place.conversationId !== conversationId) {
      this.#closeConversation();
      this.conversation = new Pane(new TimelineView(this.#scene, workspace.timelines.of({ conversationId })), true);
    }
    this.focus = 'main';
    this.sidebar.select({ kind: 'conversation', id: conversationId });
    this.#noteOpen();
    return this.conversation;
  }

  /** `after` is the conversation's loading, which may bring the whole thread with it. */
  #openThread(conversationId: string, threadId: string, after?: Promise<void>, at?: ShownMessage): void {
    const { workspace, background } = this.#scene;
    this.#closeThread();
    const timeline = workspace.timelines.of({ conversationId, threadId });
    const pane = new Pane(new TimelineView(this.#scene, timeline), true);
    if (at) pane.goTo(at, () => pane.view.firstUnread);
    [this.thread, this.focus] = [pane, 'thread'];
    this.#noteOpen();
    background(timeline.reach(at, after && (() => after.then(() => workspace.timelines.fillThread(timeline)))));
  }

  #unfold({ message, replies = [] }: Item): void {
    const { workspace, status } = this.#scene;
    const { conversationId, threadId } = workspace.replyPlaceOf(message);
    const firstUnread = [message, ...replies].find((one) => one.threadedReply && workspace.unread.has(one));
    if (threadId) this.#openThread(conversationId, threadId, undefined, firstUnread);
    else status.say('Only spaces have threads.');
  }

  async #find(place: Place): Promise<void> {
    const opened = this.conversation;
    const message = await this.#scene.client.message(place);
    if (this.conversation === opened) this.openMessage(message);
  }

  #closeThread(): void {
    for (const id of this.thread?.seen ?? []) this.#seenHere.add(id);
    this.thread = undefined;
    if (this.focus === 'thread') this.focus = 'main';
    this.#noteOpen();
  }

  #closeConversation(): void {
    this.isOpening = false;
    [this.conversation, this.thread, this.#seenHere] = [undefined, undefined, new Set()];
    this.#noteOpen();
  }

  #noteOpen(): void {
    this.#scene.workspace.setOpen([this.conversation, this.thread].flatMap((pane) => pane?.view.timeline ?? []));
  }
}

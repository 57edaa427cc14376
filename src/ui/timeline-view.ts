import type { Timeline } from '../chat/live/timeline.ts';
import { line, span } from '../model/body/rich-text.ts';
import { placeName, type ShownMessage } from '../model/records.ts';
import { clockTime, dateOf, shortDay } from '../output/render/dates.ts';
import { senderSpans } from '../output/render/message.ts';
import { unreadNote } from '../output/render/outline.ts';
import { drawerOf } from './drawer.ts';
import { rule } from './text.ts';
import type { Drawn, Item, Scene, View } from './view.ts';

/**
 * Each thread as one item, at its first message that is loaded. A reply that once stood for its thread, and so is in
 * `standing`, keeps its place when the start is loaded. It would otherwise take the cursor along.
 */
function folded(messages: ShownMessage[], standing: Set<string>): Item[] {
  const items: Item[] = [];
  const threads = new Map<string | undefined, Item>();
  for (const message of messages) {
    const head = message.threadedReply && !standing.has(message.messageId) ? threads.get(message.threadId) : undefined;
    if (head) {
      head.replies ??= [];
      head.replies.push(message);
      continue;
    }
    const item = { message };
    items.push(item);
    if (message.threadedReply) standing.add(message.messageId);
    if (message.threadId) threads.set(message.threadId, item);
  }
  return items;
}

/** A conversation with its threads folded, or one thread. */
export class TimelineView implements View {
  readonly timeline: Timeline;
  readonly #scene: Scene;
  readonly #standing = new Set<string>();
  #items: Item[] = [];
  #itemsOf: ShownMessage[] | undefined;
  #firstUnread: { of: unknown[]; item?: Item } = { of: [] };

  constructor(scene: Scene, timeline: Timeline) {
    this.#scene = scene;
    this.timeline = timeline;
  }

  get title(): string {
    const name = placeName(this.timeline.place.conversationId, this.#scene.client.labels);
    return this.#isThread ? `Thread in ${name}` : name;
  }

  get note(): string {
    const { unread } = this.#scene.workspace;
    const { conversationId } = this.timeline.place;
    const entry = unread.summary.entries.get(conversationId);
    if (this.#isThread) {
      const { length } = this.timeline.messages.filter((one) => one.threadedReply && unread.has(one));
      return length > 0 ? `${length} unread` : '';
    }
    const others = unread.summary.unsearched.get(conversationId) ?? 0;
    if (entry) return unreadNote({ ...entry, unread: entry.unread + others });
    return others > 0 ? `${others} maybe unread` : '';
  }

  get items(): Item[] {
    const { messages } = this.timeline;
    if (messages !== this.#itemsOf)
      this.#items = this.#isThread ? messages.map((message) => ({ message })) : folded(messages, this.#standing);
    this.#itemsOf = messages;
    return this.#items;
  }

  get updatedMs(): number | undefined {
    return this.timeline.updatedMs;
  }

  get isAtPresent(): boolean {
    return !this.timeline.hasLater;
  }

  /** Where the new messages begin. In a conversation, a reply's place in time is not where its thread stands. */
  get firstUnread(): Item | undefined {
    const { unread } = this.#scene.workspace;
    const of = [this.items, unread.summary];
    if (of.some((one, index) => one !== this.#firstUnread.of[index])) {
      const isNew = ({ message }: Item): boolean =>
        unread.has(message) && Boolean(message.threadedReply) === this.#isThread;
      this.#firstUnread = { of, item: this.items.find(isNew) };
    }
    return this.#firstUnread.item;
  }

  draw(index: number, width: number): Drawn {
    const { painter } = this.#scene;
    const item = this.items[index] as Item;
    const drawer = drawerOf(this.#scene, width, { transcript: 'history', flat: true });
    const placement = drawer.place(item.message, this.items[index - 1]?.message);
    const thread =
      this.#isThread || !item.message.threadedReply
        ? undefined
        : { start: this.#scene.client.labels.threadStart(item.message.threadId ?? '') };
    const placed = { ...placement, place: undefined, isReply: Boolean(thread), thread };
    const start =
      index === 0 && this.timeline.hasEarlier
        ? [painter.paint([span('Earlier messages load as you scroll up.', 'faint')])]
        : [];
    const headings = drawer.parts.headings(placed);
    return {
      above: [
        ...(index > 0 && headings.length > 0 ? [''] : start),
        ...headings,
        ...(item === this.firstUnread ? [rule(painter, width, 'bad', span('new', 'bad', 'strong'))] : []),
      ],
      body: [...drawer.parts.message(item.message, placed), ...this.#foldLines(item, width, drawer.hang)],
    };
  }

  ending(): string[] {
    const { timeline } = this;
    const say = (text: string): string[] => [this.#scene.painter.paint([span(text, 'faint')])];
    if (timeline.updatedMs === undefined) return say(timeline.isBusy ? 'Loading…' : 'Not loaded. Ctrl-R tries again.');
    if (timeline.hasLater) return ['', ...say('Later messages load as you scroll down. G goes to the latest.')];
    return timeline.messages.length === 0 ? say('Nothing has been said here.') : [];
  }

  loadMore(end: 'start' | 'end'): void {
    const { timeline } = this;
    if (timeline.isBusy || !(end === 'start' ? timeline.hasEarlier : timeline.hasLater)) return;
    this.#scene.background(end === 'start' ? timeline.loadEarlier() : timeline.loadLater());
  }

  reload(): void {
    this.#scene.background(this.timeline.reload());
  }

  get #isThread(): boolean {
    return Boolean(this.timeline.place.threadId);
  }

  #foldLines({ replies = [] }: Item, width: number, hang: string): string[] {
    const { painter, workspace, client } = this.#scene;
    const last = replies.at(-1);
    if (!last) return [];
    const unread = replies.filter((reply) => workspace.unread.has(reply));
    const isMention = unread.some((reply) => workspace.unread.isMention(reply));
    const date = dateOf(last.createTime);
    const day = date && shortDay(date, this.#scene.now());
    const when = date ? `, ${day === 'Today' ? '' : `${day} `}${clockTime(date)}` : '';
    const spans = [
      span(`▸ ${replies.length} ${replies.length === 1 ? 'reply' : 'replies'}`, 'mention'),
      span(unread.length > 0 ? `, ${unread.length} unread${isMention ? ' with a mention' : ''}` : '', 'bad', 'strong'),
      span(`  ${senderSpans(last, client.labels)[0]?.text}${when}`, 'faint'),
    ];
    return painter.indented([line(...spans)], hang, width);
  }
}

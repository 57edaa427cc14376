import type { Place } from '../../model/links.ts';
import type { Message, ShownMessage } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { Timeline } from './timeline.ts';

/** Conversations that were looked at stay loaded, with their latest messages. */
const KEPT = { timelines: 20, messages: 300 };

/** The timelines that are on the screen, and those that lately were. */
export class Timelines {
  /** A conversation, and perhaps a thread of it. */
  open: Timeline[] = [];
  readonly #chat: ChatContext;
  readonly #receive: (messages: Message[]) => Promise<ShownMessage[]>;
  readonly #kept = new Map<string, Timeline>();

  /** `receive` is shown whatever any of them fetches. */
  constructor(chat: ChatContext, receive: (messages: Message[]) => Promise<ShownMessage[]>) {
    this.#chat = chat;
    this.#receive = receive;
  }

  get all(): Timeline[] {
    return [...new Set([...this.#kept.values(), ...this.open])];
  }

  isOpen(conversationId: string): boolean {
    return this.open.some(({ place }) => place.conversationId === conversationId);
  }

  /** It may not be loaded yet: `reach` sees to that. */
  of({ conversationId, threadId }: Place): Timeline {
    const kept = threadId ? undefined : this.#kept.get(conversationId);
    const timeline = kept ?? new Timeline(this.#chat, { conversationId, threadId }, this.#receive);
    if (threadId) this.fillThread(timeline);
    return timeline;
  }

  /** A conversation that is loaded from a thread's first message on holds all of that thread. */
  fillThread(thread: Timeline): void {
    const { conversationId, threadId } = thread.place;
    const conversation = this.#kept.get(conversationId);
    if (!conversation || conversation.hasLater) return;
    const held = conversation.messages.filter((one) => one.threadId === threadId);
    if (held.some((message) => !message.threadedReply)) thread.fill(held);
  }

  /** One that is closed is kept only if `staysCurrent` says that polls go on reading it. */
  setOpen(open: Timeline[], staysCurrent: (conversationId: string) => boolean): void {
    this.open = open;
    for (const timeline of open.filter(({ place }) => !place.threadId)) {
      this.#kept.delete(timeline.place.conversationId);
      this.#kept.set(timeline.place.conversationId, timeline);
    }
    for (const [id, timeline] of this.#kept) {
      if (this.#kept.size > KEPT.timelines || !staysCurrent(id)) this.#kept.delete(id);
      if (!open.includes(timeline)) timeline.trim(KEPT.messages);
    }
  }

  add(messages: ShownMessage[]): void {
    for (const timeline of this.all) timeline.add(messages);
  }
}

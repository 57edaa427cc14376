import { oneOf, optional, record, text } from '../../base/shape.ts';
import { fromMs, type Instant, parseInstant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { isMessage } from '../../model/record-shapes.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

/** What the user has said of a conversation or thread with `done` or `later`. It holds IDs and times, and no text. */
export interface Tag {
  kind: 'done' | 'later';
  /** The conversation or thread. */
  id: string;
  /** When it was given. */
  at: string;
  /** The time of its latest message then. The tag says nothing about later ones. */
  through: string;
  /** For `later`: the message to come back to, and when. */
  message?: Pick<Message, 'messageId' | 'threadId' | 'threadedReply' | 'createTime'>;
  until?: string;
}

const isTag = record<Tag>({
  kind: oneOf('done', 'later'),
  id: text,
  at: text,
  through: text,
  message: optional(isMessage),
  until: optional(text),
});

export const messageOf = ({ id, through, message }: Tag): Message => message ?? { messageId: id, createTime: through };

export const covers = ({ through }: Tag, message: Message): boolean => timeOf(message) <= (parseInstant(through) ?? 0n);

/** Whether it is on this place, or stands for a message of it. */
export const isAbout = (tag: Tag, id: string): boolean => tag.id === id || tag.message?.threadId === id;

/** The tags stand in the order in which they were given, so that undoing one brings back what it had replaced. */
export function changeTags(chat: ChatContext, change: (tags: Tag[]) => Tag[]): Promise<void> {
  return chat.data.update('tags', isTag, change);
}

/** The tags that are in force. */
export class Tags {
  readonly #now: Instant;
  /** The latest for each place. A tag on a conversation stands for its threads too. */
  readonly #byPlace = new Map<string, Tag>();

  readonly #reminders = new Set<Tag>();

  constructor(chat: ChatContext) {
    this.#now = fromMs(chat.serverClock.now());
    for (const tag of chat.data.read('tags', isTag).filter(({ id }) => chat.policy?.mayRead(id) ?? true)) {
      if (tag.kind === 'done') this.#endReminders(tag.id);
      else this.#reminders.add(tag);
      this.#byPlace.set(tag.id, tag);
    }
  }

  /** All that have been put off, whether or not their time has come. */
  get later(): Tag[] {
    return [...this.#byPlace.values()].filter(({ kind }) => kind === 'later');
  }

  isDue({ until }: Tag): boolean {
    return until !== undefined && (parseInstant(until) ?? 0n) <= this.#now;
  }

  /** Whether it is out of the inbox for now. */
  isPutOff(message: Message): boolean {
    return this.#covering(message).some((tag) => tag.kind === 'later' && !this.isDue(tag));
  }

  isDone(message: Message): boolean {
    return this.#covering(message).some(({ kind }) => kind === 'done');
  }

  /** Whether it is off the waiting list for now. */
  isDealtWith(message: Message): boolean {
    return this.#covering(message).some((tag) => !this.isDue(tag));
  }

  #endReminders(id: string): void {
    for (const tag of this.#reminders) {
      if (!isAbout(tag, id) && conversationIdOf(tag.id) !== id) continue;
      this.#reminders.delete(tag);
      if (this.#byPlace.get(tag.id) === tag) this.#byPlace.delete(tag.id);
    }
  }

  #covering(message: Message): Tag[] {
    if (this.#byPlace.size === 0) return [];
    const tags = [message.threadId ?? '', conversationIdOf(message.messageId)].flatMap(
      (id) => this.#byPlace.get(id) ?? [],
    );
    return tags.filter((tag) => covers(tag, message));
  }
}

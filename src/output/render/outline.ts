import { count, grouped } from '../../base/text.ts';
import {
  type InboxEntry,
  type InboxSummary,
  inboxSectionOf,
  type Message,
  placeName,
  type Reason,
  type ShownMessage,
} from '../../model/records.ts';
import { groupThreads } from '../../model/threads.ts';
import type { View } from '../printer.ts';
import { MOST_LINES } from '../words.ts';
import { clockTime, dateOf, longDay, shortDay } from './dates.ts';

type Section = InboxEntry['section'] | Reason;

export const SECTIONS: Record<Section, string> = {
  mentions: 'Mentions',
  direct: 'Direct messages',
  spaces: 'Spaces',
  mention: 'Mentions',
  later: 'Put off',
  group: 'Group chats',
  thread: 'Replies in your threads',
};

const MOST_THREADS_KEPT = 2000;

/** What stands above a message in a transcript, and where the message goes. */
export interface Placement {
  section?: string;
  place?: { name: string; note?: string };
  day?: string;
  isReply: boolean;
  /** For a reply that does not follow its thread's message before it: the thread's first message, if that is known. */
  thread?: { start?: Message };
  /** Its day differs from the last day heading, so it has to show its own. */
  isOffDay: boolean;
}

interface ClosingItem {
  name: string;
  note: string;
}

export function unreadNote({ unread, mentions }: Pick<InboxEntry, 'unread' | 'mentions'>): string {
  return `${unread} unread${mentions > 0 ? `, ${count(mentions, 'mention')}` : ''}`;
}

type OutlineView = Pick<View, 'transcript' | 'flat' | 'inbox' | 'labels' | 'nowMs'>;

/** The structure of a transcript, shared by the terminal, Markdown and HTML. */
export class Outline {
  readonly #view: OutlineView;
  readonly #entries: Map<string, InboxEntry>;
  readonly #shown = new Map<string, number>();
  readonly #starts = new Map<string, Message>();
  #previous: ShownMessage | undefined;
  #section: Section | undefined;
  #day: string | undefined;

  constructor(view: OutlineView) {
    this.#view = view;
    this.#entries = new Map(view.inbox?.conversations.map((entry) => [entry.conversationId, entry]));
  }

  /** Moves each reply up under the first message shown of its thread. */
  arrange(messages: ShownMessage[]): ShownMessage[] {
    if (this.#view.transcript !== 'history' || this.#view.flat) return messages;
    return groupThreads(messages, this.#view.labels).flat();
  }

  place(message: ShownMessage): Placement {
    const previous = this.#previous;
    const { conversationId, threadId = '' } = message;
    const entry = this.#entries.get(conversationId);
    const section =
      this.#view.transcript === 'waiting'
        ? message.reason
        : entry && inboxSectionOf(message.mentionsMe, this.#view.labels.conversation(conversationId).conversationType);
    const isNewSection = section && section !== this.#section;
    const isNewPlace =
      isNewSection || conversationId !== previous?.conversationId || message.stretch !== previous.stretch;
    const isReply = Boolean(message.threadedReply);
    const followsThread = isReply && !isNewPlace && Boolean(threadId) && threadId === previous?.threadId;
    const date = dateOf(message.createTime);
    const day = date && longDay(date);
    // Where the transcript jumps from place to place, each message carries its own day.
    const { transcript, flat, labels } = this.#view;
    const isNewDay =
      day !== this.#day && (transcript === 'live' || (transcript === 'history' && (flat || !followsThread)));

    this.#previous = message;
    this.#section = section;
    if (!isReply && threadId) this.#starts.set(threadId, message);
    for (const id of this.#starts.keys()) {
      if (this.#starts.size <= MOST_THREADS_KEPT) break;
      this.#starts.delete(id);
    }
    if (isNewDay) this.#day = day;
    if (entry) this.#shown.set(conversationId, (this.#shown.get(conversationId) ?? 0) + 1);
    return {
      section: isNewSection ? SECTIONS[section] : undefined,
      place: isNewPlace
        ? {
            name: placeName(conversationId, this.#view.labels),
            note: entry ? unreadNote(entry) : this.#waitingNote(message),
          }
        : undefined,
      day: isNewDay ? day : undefined,
      isReply,
      thread:
        isReply && !followsThread ? { start: this.#starts.get(threadId) ?? labels.threadStart(threadId) } : undefined,
      isOffDay: day !== this.#day,
    };
  }

  #waitingNote({ until, unanswered = [], unansweredCount = 0 }: ShownMessage): string | undefined {
    if (until) return `until ${dayAndTime(until, this.#view.nowMs)}`;
    return unansweredCount > unanswered.length ? `${grouped(unansweredCount)} unanswered` : undefined;
  }

  /** What follows an inbox's messages: lists of conversations, and the total. */
  get closing(): { lists: { title: string; items: ClosingItem[] }[]; total?: string } {
    const { inbox, labels, nowMs } = this.#view;
    const leftOut = [...this.#entries.values()].flatMap((entry) => {
      const shown = this.#shown.get(entry.conversationId) ?? 0;
      const name = placeName(entry.conversationId, labels);
      return shown < entry.unread ? { name, note: `${unreadNote(entry)}${shown > 0 ? `, ${shown} shown` : ''}` } : [];
    });
    const unsearched = (inbox?.unsearched ?? []).map(({ label, count: amount, lastActiveTimestamp }) => ({
      name: label,
      note: `${count(amount, 'message')}, the last ${dayAndTime(lastActiveTimestamp, nowMs)}`,
    }));
    const lists = [
      { title: 'Beyond the limit', items: firstLines(leftOut, inbox?.moreConversations) },
      { title: 'Maybe unread: search cannot see these', items: firstLines(unsearched, inbox?.moreUnsearched) },
    ];
    return { lists: lists.filter(({ items }) => items.length > 0), total: inbox?.total ? totalOf(inbox) : undefined };
  }
}

function dayAndTime(timestamp: string | undefined, nowMs: number): string {
  const date = dateOf(timestamp) ?? new Date(nowMs);
  return `${shortDay(date, nowMs)} ${clockTime(date)}`;
}

/** `unlisted` more are known only by their number. */
function firstLines(items: ClosingItem[], unlisted = 0): ClosingItem[] {
  const more = Math.max(0, items.length - MOST_LINES) + unlisted;
  if (more === 0) return items;
  return [...items.slice(0, MOST_LINES), { name: '…', note: `${count(more, 'more conversation')}` }];
}

export function totalOf({ total, totalComplete, conversations, moreConversations = 0 }: InboxSummary): string {
  const counted = `${grouped(total)} unread in ${count(conversations.length + moreConversations, 'conversation')}.`;
  return totalComplete ? counted : `At least ${counted}`;
}

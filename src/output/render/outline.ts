import { count } from '../../base/text.ts';
import { type InboxEntry, placeName, type ShownMessage } from '../../model/records.ts';
import type { View } from '../printer.ts';
import { dateOf, longDay } from './dates.ts';

const SECTIONS: Record<InboxEntry['section'], string> = {
  mentions: 'Mentions',
  direct: 'Direct messages',
  spaces: 'Spaces',
};

/** What stands above a message in a transcript, and where the message goes. */
export interface Placement {
  section?: string;
  place?: { name: string; note?: string };
  day?: string;
  isReply: boolean;
  /** A reply whose thread begins before what is shown. */
  joinsUnseenThread: boolean;
  /** No day break above it gives its day. */
  isOffDay: boolean;
}

function countsOf({ unread, mentions }: InboxEntry): string {
  return `${unread} unread${mentions > 0 ? `, ${count(mentions, 'mention')}` : ''}`;
}

/** The structure of a transcript, shared by the terminal and Markdown. */
export class Outline {
  readonly #view: View;
  readonly #entries: Map<string, InboxEntry>;
  readonly #shown = new Map<string, number>();
  #previous: ShownMessage | undefined;
  #day: string | undefined;

  constructor(view: View) {
    this.#view = view;
    this.#entries = new Map(view.inbox?.map((entry) => [entry.conversationId, entry]));
  }

  /** Moves each reply up under the first message shown of its thread. */
  arrange(messages: ShownMessage[]): ShownMessage[] {
    if (this.#view.transcript !== 'history') return messages;
    const threads = new Map<string, ShownMessage[]>();
    const groups: ShownMessage[][] = [];
    for (const message of messages) {
      const thread = message.threadedReply ? threads.get(message.threadId ?? '') : undefined;
      if (thread) {
        thread.push(message);
        continue;
      }
      const group = [message];
      groups.push(group);
      if (message.threadId) threads.set(message.threadId, group);
    }
    return groups.flat();
  }

  place(message: ShownMessage): Placement {
    const previous = this.#previous;
    const { conversationId } = message;
    const entry = this.#entries.get(conversationId);
    const isNewPlace = conversationId !== previous?.conversationId || message.stretch !== previous.stretch;
    const isNewSection = entry && entry.section !== this.#entries.get(previous?.conversationId ?? '')?.section;
    const isReply = Boolean(message.threadedReply);
    const followsThread = isReply && !isNewPlace && message.threadId === previous?.threadId;
    const date = dateOf(message.createTime);
    const day = date && longDay(date);
    // Where the transcript jumps from place to place, each message carries its own day.
    const { transcript } = this.#view;
    const isNewDay = day !== this.#day && (transcript === 'live' || (transcript === 'history' && !followsThread));

    this.#previous = message;
    if (isNewDay) this.#day = day;
    if (entry) this.#shown.set(conversationId, (this.#shown.get(conversationId) ?? 0) + 1);
    return {
      section: isNewSection ? SECTIONS[entry.section] : undefined,
      place: isNewPlace
        ? { name: placeName(conversationId, this.#view.labels), note: entry && countsOf(entry) }
        : undefined,
      day: isNewDay ? day : undefined,
      isReply,
      joinsUnseenThread: isReply && !followsThread,
      isOffDay: day !== this.#day,
    };
  }

  /** The inbox's conversations that the limit kept out, in whole or in part. */
  get leftOut(): { name: string; note: string }[] {
    return [...this.#entries.values()].flatMap((entry) => {
      const shown = this.#shown.get(entry.conversationId) ?? 0;
      const name = placeName(entry.conversationId, this.#view.labels);
      return shown < entry.unread ? { name, note: `${countsOf(entry)}${shown > 0 ? `, ${shown} shown` : ''}` } : [];
    });
  }
}

import { twoDigits } from '../base/text.ts';
import { conversationIdOf } from './links.ts';
import type { Conversation, Message, User } from './records.ts';

export type Grouping = 'sender' | 'conversation' | TimeGrouping;
export type TimeGrouping = 'day' | 'week' | 'month' | 'hour';

/** Asks for a list only to count it, so its records need no names and no order. */
export interface Counting {
  by?: Grouping;
}

export type Countable = Partial<Message & Conversation>;

export interface Group {
  key: string;
  count: number;
  sender?: User;
}

/** Every time zone is a whole number of these from UTC. */
export const QUARTER_HOUR_MS = 15 * 60_000;

export const isTimeGrouping = (by: Grouping): by is TimeGrouping => by !== 'sender' && by !== 'conversation';

/** In local time. A week goes by its Monday, and an hour is one of the day's 24. */
export function timeKey(by: TimeGrouping, ms: number): string {
  const date = new Date(ms);
  if (by === 'hour') return twoDigits(date.getHours());
  if (by === 'week') date.setDate(date.getDate() - ((date.getDay() + 6) % 7));
  const month = `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}`;
  return by === 'month' ? month : `${month}-${twoDigits(date.getDate())}`;
}

/** Counts records by group, and keeps none of them. One with no sender or time has the empty key. */
export class Tally {
  total = 0;
  readonly #by: Grouping | undefined;
  readonly #groups = new Map<string, Group>();

  constructor(by: Grouping | undefined) {
    this.#by = by;
  }

  add(record: Countable, count = 1): void {
    this.total += count;
    if (!this.#by || count === 0) return;
    const key = this.#keyOf(this.#by, record);
    const group = this.#groups.get(key) ?? { key, count: 0 };
    this.#groups.set(key, group);
    group.count += count;
    // Some of a person's messages may lack their name or address.
    if (this.#by === 'sender' && !(group.sender?.email && group.sender.displayName))
      group.sender = { ...group.sender, ...record.sender };
  }

  /** Times in order, and others the largest first. */
  get groups(): Group[] {
    const merged = new Map<string, Group>();
    for (const group of this.#groups.values()) {
      const key = group.sender?.email || group.key;
      merged.set(key, { ...group, key, count: group.count + (merged.get(key)?.count ?? 0) });
    }
    const isTime = this.#by && isTimeGrouping(this.#by);
    return [...merged.values()].sort((a, b) => (isTime ? 0 : b.count - a.count) || (a.key < b.key ? -1 : 1));
  }

  #keyOf(by: Grouping, { sender, conversationId, messageId = '', createTime, lastActiveTimestamp }: Countable): string {
    if (by === 'sender') return sender?.userId || sender?.email || '';
    if (by === 'conversation') return conversationId ?? conversationIdOf(messageId);
    const time = createTime || lastActiveTimestamp;
    return time ? timeKey(by, Date.parse(time)) : '';
  }
}

export type LabelledGroup = Group & { label?: string };

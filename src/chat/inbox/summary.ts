import { groupBy } from '../../base/collections.ts';
import { compareInstants } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import {
  type InboxSummary,
  type Labels,
  type Message,
  oldestFirst,
  placeName,
  timeOf,
  type UnsearchedEntry,
} from '../../model/records.ts';
import type { UnreadList } from './unread-list.ts';

/** With a limit, the lists of conversations have this many entries, besides those of the messages shown. */
const MOST_ENTRIES = 200;

export interface Counted {
  list: UnreadList;
  /** What search cannot see, and the inbox does not hold. */
  others: Message[];
  page: Message[];
  putOff: number;
  isComplete: boolean;
  hasLimit: boolean;
}

/** One for each conversation, the most recent first. */
function unsearchedEntries(messages: Message[], labels: Pick<Labels, 'conversation'>): UnsearchedEntry[] {
  const groups = [...groupBy(oldestFirst(messages), conversationOf)];
  return groups
    .map(([conversationId, some]) => ({ conversationId, count: some.length, last: some.at(-1) as Message }))
    .sort((a, b) => compareInstants(timeOf(b.last), timeOf(a.last)))
    .map(({ conversationId, count, last }) => ({
      conversationId,
      label: placeName(conversationId, labels),
      count,
      lastActiveTimestamp: last.createTime,
    }));
}

export function summaryOf(
  { list, others, page, putOff, isComplete, hasLimit }: Counted,
  labels: Pick<Labels, 'conversation'>,
): InboxSummary {
  const most = hasLimit ? MOST_ENTRIES : Number.POSITIVE_INFINITY;
  const onPage = new Set(page.map(conversationOf));
  const { entries } = list;
  const conversations = entries.filter(({ conversationId }, at) => at < most || onPage.has(conversationId));
  const unsearched = unsearchedEntries(others, labels);
  return {
    total: list.all.length,
    totalComplete: isComplete,
    putOff: putOff || undefined,
    conversations,
    unsearched: unsearched.slice(0, most),
    moreConversations: entries.length - conversations.length || undefined,
    moreUnsearched: Math.max(0, unsearched.length - most) || undefined,
  };
}

import { conversationIdOf } from '../model/links.ts';
import {
  CONVERSATION_TYPES,
  type InboxEntry,
  type Message,
  oldestFirst,
  type ShownMessage,
  timeOf,
} from '../model/records.ts';
import type { Page, Shortfall } from '../model/tools.ts';
import type { ChatContext } from './context.ts';
import { wholeHistory } from './history.ts';
import { EVERYTHING, type ListOptions } from './paging/listing.ts';
import { collect, collectPartial, listingOf, paginate } from './paging/paginate.ts';
import { type SearchParameters, searchListing } from './search.ts';

const SECTIONS: InboxEntry['section'][] = ['mentions', 'direct', 'spaces'];

export interface Inbox {
  entries: InboxEntry[];
  shown: Page<ShownMessage>;
  /** What cut the search or a reading short. */
  failure?: unknown;
  /** The messages of each conversation that was read through and fits in `shown` whole. */
  shownWhole: Message[][];
}

interface Group {
  entry: InboxEntry;
  /** Oldest first. */
  messages: Message[];
  isReadThrough?: boolean;
}

function groupUnread(chat: ChatContext, unread: Message[], mentioned: Set<string>): Group[] {
  const byConversation = new Map<string, Message[]>();
  for (const message of oldestFirst(unread)) {
    const id = conversationIdOf(message.messageId);
    byConversation.get(id)?.push(message) ?? byConversation.set(id, [message]);
  }

  const groups = [...byConversation].map(([conversationId, messages]): Group => {
    const { displayName, conversationType } = chat.directory.book.conversation(conversationId);
    const mentions = messages.filter((message) => mentioned.has(message.messageId)).length;
    const isDirect = conversationType === CONVERSATION_TYPES.dm || conversationType === CONVERSATION_TYPES.group;
    const section = mentions > 0 ? 'mentions' : isDirect ? 'direct' : 'spaces';
    return {
      entry: { conversationId, conversationName: displayName, section, unread: messages.length, mentions },
      messages,
    };
  });
  const rank = ({ entry }: Group): number => SECTIONS.indexOf(entry.section);
  const lastTime = ({ messages }: Group): number => Number(timeOf(messages.at(-1) as Message));
  return groups.sort((a, b) => rank(a) - rank(b) || lastTime(b) - lastTime(a));
}

/** Adds what search left out, such as messages from apps. */
async function readThrough(chat: ChatContext, group: Group): Promise<Shortfall | undefined> {
  const since = timeOf(group.messages[0] as Message);
  const { records, shortfall } = await wholeHistory(chat, group.entry, { since });
  const merged = new Map([...records, ...group.messages].map((message) => [message.messageId, message]));
  group.messages = oldestFirst([...merged.values()]);
  group.isReadThrough = !shortfall;
  return shortfall;
}

/** Counts everything unread, and shows up to the limit. `thorough` reads each conversation that might be shown whole. */
export async function loadInbox(chat: ChatContext, options: ListOptions, thorough: boolean): Promise<Inbox> {
  const search = (parameters: SearchParameters): ReturnType<typeof collectPartial<Message>> =>
    collectPartial(
      paginate(chat, searchListing(chat, { isUnread: true, ...parameters }, {}), {
        ...EVERYTHING,
        pageSize: options.pageSize,
      }),
    );
  chat.directory.warm();
  const unread = await search({});
  const mentions = unread.records.length > 0 && !unread.failure ? await search({ mentionsMe: true }) : undefined;
  let failure = unread.failure ?? mentions?.failure;
  let shortfall = unread.shortfall ?? mentions?.shortfall;

  const mentioned = new Set(mentions?.records.map((message) => message.messageId));
  const all = new Map([...(mentions?.records ?? []), ...unread.records].map((message) => [message.messageId, message]));
  await chat.directory.addNames([...all.values()]);
  const groups = groupUnread(chat, [...all.values()], mentioned);

  async function cutToLimit(): Promise<Page<Message> & { whole: Group[] }> {
    const listing = listingOf(
      groups.flatMap((group) => group.messages),
      (message) => message.messageId,
      ['inbox'],
    );
    const page = await collect(paginate(chat, listing, options));
    const ids = new Set(page.records.map((message) => message.messageId));
    return { ...page, whole: groups.filter((group) => group.messages.every((message) => ids.has(message.messageId))) };
  }

  // After a partial search, the oldest unread message of a conversation is not known.
  if (thorough && !failure && !shortfall) {
    for (const outcome of await Promise.allSettled(
      (await cutToLimit()).whole.map((group) => readThrough(chat, group)),
    )) {
      if (outcome.status === 'rejected') failure ??= outcome.reason;
      else shortfall ??= outcome.value;
    }
  }

  const { records, next, whole } = await cutToLimit();
  const named = await chat.directory.addNames(records);
  return {
    entries: groups.map((group) => group.entry),
    shown: {
      records: named.map((message) => ({ ...message, mentionsMe: mentioned.has(message.messageId) })),
      next,
      shortfall,
    },
    failure,
    shownWhole: whole.filter((group) => group.isReadThrough).map((group) => group.messages),
  };
}

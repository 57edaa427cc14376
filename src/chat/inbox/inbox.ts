import { groupBy } from '../../base/collections.ts';
import { compareInstants, contains, type Instant } from '../../base/time.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';
import { matcher } from '../../model/match.ts';
import {
  type Conversation,
  type InboxEntry,
  type InboxSummary,
  inboxSectionOf,
  type Message,
  oldestFirst,
  type ShownMessage,
  timeOf,
  uniqueMessages,
} from '../../model/records.ts';
import { type Page, SEARCH_OMITS } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { activityOf, around } from '../feed/changes.ts';
import { MESSAGE_FACTS } from '../history.ts';
import { findMe } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';
import { idDigest, resume, resumeToken } from '../paging/cursor.ts';
import { EVERYTHING, type ListOptions } from '../paging/listing.ts';
import { collect, collectPartial, listingOf, paginate } from '../paging/paginate.ts';
import { type SearchParameters, searchListing } from '../search/listing.ts';
import { type Backlog, backlogsOf } from './backlog.ts';
import { finishEarlierMarking } from './clear.ts';
import { markPlaceOf } from './own-marks.ts';
import { confirmed, ReadState } from './read-state.ts';
import { findUnsearched } from './unsearched.ts';

const SECTIONS: InboxEntry['section'][] = ['mentions', 'direct', 'spaces'];

export interface InboxScope {
  wheres: string[];
  types: string[];
}

export interface InboxOptions extends InboxScope, ListOptions {
  /** Prepares for `markShown`: whatever could be marked is read, to show what search left out. */
  toMark?: boolean;
}

export interface Inbox extends InboxSummary {
  shown: Page<ShownMessage>;
  /** What cut the search or a reading short. */
  failure?: unknown;
  /** What may be unread in the places that were read. */
  backlogs: Backlog[];
}

export interface UnreadCount extends Omit<Page<never>, 'records'> {
  count: number;
}

/** A conversation's unread messages, oldest first. */
interface Group {
  conversationId: string;
  messages: Message[];
}

function isWithin(places: Place[], message: Message): boolean {
  const isIn = ({ conversationId, threadId }: Place): boolean =>
    threadId ? message.threadId === threadId : conversationIdOf(message.messageId) === conversationId;
  return places.length === 0 || places.some(isIn);
}

/** The pages of a search for unread messages, in each conversation that was named or else everywhere. */
async function* searchUnread(
  chat: ChatContext,
  places: Place[],
  parameters: SearchParameters,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const sources = places.length > 0 ? [...new Set(places.map((place) => place.conversationId))] : undefined;
  const keep = sources && ((messages: Message[]): Message[] => messages.filter((message) => isWithin(places, message)));
  yield* paginate(chat, { ...searchListing(chat, { isUnread: true, ...parameters }, {}), sources, keep }, options);
}

const resolveAll = (chat: ChatContext, wheres: string[]): Promise<Place[]> =>
  Promise.all(wheres.map((where) => resolvePlace(chat, where, 'read')));

/** One request for each hundred unread messages, and no other. */
export async function countUnread(
  chat: ChatContext,
  { wheres, types, ...options }: InboxOptions,
): Promise<UnreadCount> {
  const { records, ...rest } = await collect(
    searchUnread(chat, await resolveAll(chat, wheres), { conversationTypes: types }, options),
  );
  return { count: records.length, ...rest, omits: SEARCH_OMITS };
}

function sectionOf(chat: ChatContext, conversationId: string, isMention: boolean): InboxEntry['section'] {
  return inboxSectionOf(isMention, chat.directory.book.conversation(conversationId).conversationType);
}

/** The mentions themselves, then direct messages, then the rest. Within each, conversation by conversation. */
function inOrderOfImportance(chat: ChatContext, groups: Group[], isMention: (message: Message) => boolean): Message[] {
  const sections = groupBy(
    groups.flatMap((group) => group.messages),
    (message) => sectionOf(chat, conversationIdOf(message.messageId), isMention(message)),
  );
  return SECTIONS.flatMap((section): Message[] => sections.get(section) ?? []);
}

/** A mark cannot skip a message. If mentions fill the page and none can be marked, half of it goes to what holds one up. */
function withProgress(page: Message[], backlogs: Backlog[]): Message[] {
  const ids = new Set(page.map((message) => message.messageId));
  const whole = backlogs.filter((backlog) => backlog.isWhole);
  if (whole.some(({ messages }) => ids.has(messages[0]?.messageId ?? ''))) return page;
  const blocked = whole.find(({ messages }) => messages.some((message) => ids.has(message.messageId)));
  return blocked
    ? uniqueMessages([...page.slice(0, page.length >> 1), ...blocked.messages, ...page]).slice(0, page.length)
    : page;
}

/** Counts everything that search knows to be unread, and shows up to the limit. */
export async function loadInbox(chat: ChatContext, options: InboxOptions): Promise<Inbox> {
  const { directory } = chat;
  const { limit, types, toMark } = options;
  const cursor = listingOf<Message>([], MESSAGE_FACTS.idOf, ['inbox', ...options.wheres, ...types]);
  const given = new Set(options.pageToken ? resume(cursor, options.pageToken).given : []);
  const places = await resolveAll(chat, options.wheres);
  await finishEarlierMarking(chat, Boolean(toMark));
  const search = (parameters: SearchParameters): ReturnType<typeof collectPartial<Message>> =>
    collectPartial(
      searchUnread(
        chat,
        places,
        { conversationTypes: types, ...parameters },
        { ...EVERYTHING, pageSize: options.pageSize },
      ),
    );

  let failure: unknown;
  const orFail = <T>(work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      failure ??= error;
      return undefined;
    });
  const reads = toMark || places.length > 0;
  const [unread, listed] = await Promise.all([
    search({}),
    orFail(directory.refresh(undefined)),
    reads && !chat.isDryRun && orFail(findMe(chat)),
  ]);
  failure = unread.failure ?? failure;
  const inScope = (listed?.records ?? []).filter(
    ({ conversationId, conversationType }) =>
      (places.length === 0 || places.some((place) => place.conversationId === conversationId && !place.threadId)) &&
      (types.length === 0 || types.includes(String(conversationType))),
  );
  const [mentions, unsearched = []] = await Promise.all([
    unread.records.length > 0 && !unread.failure ? search({ mentionsMe: true }) : undefined,
    failure ? undefined : orFail(findUnsearched(chat, inScope, unread.records)),
  ]);
  const isSearchWhole = !(unread.failure || unread.shortfall || mentions?.failure || mentions?.shortfall);
  failure ??= mentions?.failure;

  const found = oldestFirst(uniqueMessages([...unread.records, ...(mentions?.records ?? [])]));
  await directory.addNames(found);
  const mentioned = new Set(mentions?.records.map((message) => message.messageId));
  const isMention = (message: Message): boolean => mentioned.has(message.messageId);
  const lastTime = ({ messages }: Group): Instant => timeOf(messages.at(-1) as Message);
  const rank = ({ conversationId, messages }: Group): number =>
    SECTIONS.indexOf(sectionOf(chat, conversationId, messages.some(isMention)));
  const groups = [...groupBy(found, (message) => conversationIdOf(message.messageId))]
    .map(([conversationId, messages]): Group => ({ conversationId, messages }))
    .sort((a, b) => rank(a) - rank(b) || compareInstants(lastTime(b), lastTime(a)));
  const isGiven = (message: Message): boolean => given.size > 0 && given.has(idDigest(message.messageId));
  const toShow = (): Message[] => inOrderOfImportance(chat, groups, isMention).filter((message) => !isGiven(message));

  let backlogs: Backlog[] = [];
  // After a partial search, the first unread message of a conversation is not known.
  if (reads && isSearchWhole) {
    // Reading only adds messages, so it cannot bring a conversation within the limit that is beyond it now.
    const ids = new Set(
      toShow()
        .slice(0, limit)
        .map((message) => conversationIdOf(message.messageId)),
    );
    const state = new ReadState(chat, found);
    const readGroup = ({ conversationId, messages }: Group): Promise<Backlog[] | undefined>[] => {
      const named = places.filter((place) => place.conversationId === conversationId);
      const threadsOnly = messages.every((message) => markPlaceOf(message).threadId);
      const within = named.length > 0 && named.every((place) => place.threadId) ? named : [{ conversationId }];
      return within.map((place) => orFail(backlogsOf(chat, state, place, messages, { threadsOnly })));
    };
    const read = groups.filter((group) => ids.has(group.conversationId));
    backlogs =
      (await orFail(confirmed(state, () => Promise.all(read.flatMap(readGroup)))))?.flatMap((some) => some ?? []) ?? [];

    const { userId = '', email = '' } = directory.book.me;
    const mentionsMe = matcher({ mentions: [userId, email] });
    for (const group of read) {
      const added = backlogs.flatMap(({ place, messages }) =>
        place.conversationId === group.conversationId ? messages : [],
      );
      for (const message of added.filter(mentionsMe)) mentioned.add(message.messageId);
      group.messages = oldestFirst(uniqueMessages([...added, ...group.messages]).reverse());
    }
  }

  const remaining = toShow();
  const page = toMark ? withProgress(remaining.slice(0, limit), backlogs) : remaining.slice(0, limit);
  const all = groups.flatMap((group) => group.messages);
  const behind = (): string[] => [...all.filter(isGiven), ...page].map((message) => idDigest(message.messageId));
  const isShown = (conversation: Conversation): boolean =>
    backlogs.some(
      ({ place, messages }) =>
        place.conversationId === conversation.conversationId &&
        messages.some((message) => contains(around(activityOf(conversation) ?? 0n), timeOf(message))),
    );
  return {
    total: all.length,
    conversations: groups.map(({ conversationId, messages }) => ({
      conversationId,
      conversationName: directory.book.conversation(conversationId).displayName,
      section: sectionOf(chat, conversationId, messages.some(isMention)),
      unread: messages.length,
      mentions: messages.filter(isMention).length,
    })),
    unsearched: unsearched
      .filter((one) => !isShown(one))
      .map(({ conversationId, lastActiveTimestamp }) => ({ conversationId, lastActiveTimestamp })),
    shown: {
      records: (await directory.addNames(page)).map((message) => ({ ...message, mentionsMe: isMention(message) })),
      next: page.length < remaining.length ? resumeToken(cursor, { positions: [{}], given: behind() }) : undefined,
      shortfall: unread.shortfall ?? mentions?.shortfall,
      omits: SEARCH_OMITS,
    },
    failure,
    backlogs,
  };
}

import { groupBy } from '../../base/collections.ts';
import { DAY_MS, fromMs } from '../../base/time.ts';
import { conversationIdOf, type Place, placeId } from '../../model/links.ts';
import { mentionsAny } from '../../model/people.ts';
import {
  type InboxSummary,
  type Message,
  oldestFirst,
  type ShownMessage,
  uniqueMessages,
} from '../../model/records.ts';
import { omitting, type Page, SEARCH_OMITS } from '../../model/tools.ts';
import { EVERYTHING, type Listing, type ListOptions, PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collectPartial, listingOf, type PartialPage, paginate } from '../../paging/paginate.ts';
import { idDigest, resume, resumeToken } from '../../paging/token.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';
import { type SearchParameters, searchListing } from '../../service/search.ts';
import { withoutShown } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { findMe } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';
import { type Backlog, backlogsOf, canMarkBetween, worthShowing } from './backlog.ts';
import { finishEarlierMarking } from './clear.ts';
import { confirmed, ReadState } from './read-state.ts';
import { findMeWithSecondLook, withSecondLook } from './second-look.ts';
import { notingUnfinished, unfinishedMarking } from './unfinished.ts';
import { UnreadList } from './unread-list.ts';
import { findUnsearched, searchLastDay } from './unsearched.ts';

export interface InboxScope {
  wheres: string[];
  types: string[];
}

export interface InboxOptions extends InboxScope, ListOptions {
  /** Prepares for `markShown`: whatever could be marked is read, to show what search left out. */
  toMark?: boolean;
  /** Gets what will be shown as soon as that is known, so that looking up its labels need not wait for the rest. */
  prepare?(records: { conversationId: string }[]): Promise<void>;
}

export interface Inbox extends InboxSummary {
  shown: Page<ShownMessage>;
  /** What cut the search or a reading short. */
  failure?: unknown;
  /** What may be unread in the places that were read. */
  backlogs: Backlog[];
}

function isWithin(places: Place[], message: Message): boolean {
  const isIn = ({ conversationId, threadId }: Place): boolean =>
    threadId ? message.threadId === threadId : conversationIdOf(message.messageId) === conversationId;
  return places.length === 0 || places.some(isIn);
}

/** A search for unread messages, in each conversation that was named or else everywhere. */
function unreadSearch(chat: ChatContext, places: Place[], parameters: SearchParameters): Listing<Message> {
  const listing = searchListing(chat, { isUnread: true, ...parameters }, {});
  if (places.length === 0) return listing;
  const sources = [...new Set(places.map((place) => place.conversationId))];
  return { ...listing, sources, keep: (messages) => messages.filter((message) => isWithin(places, message)) };
}

const resolveAll = (chat: ChatContext, wheres: string[]): Promise<Place[]> =>
  Promise.all(wheres.map((where) => resolvePlace(chat, where, 'read')));

export async function* findUnread(
  chat: ChatContext,
  { wheres, types, ...options }: InboxOptions,
): AsyncGenerator<Page<Message>> {
  const places = await resolveAll(chat, wheres);
  const listing = unreadSearch(chat, places, { conversationTypes: types });
  const pages = omitting(paginate(chat, listing, options), () => true);
  yield* notingUnfinished(chat, pages, places);
}

/** The fewest messages that a mark can move over: the first, and any that follow too closely to be parted from it. */
function firstStep({ messages }: Backlog): Message[] {
  const end = messages.findIndex((message, at) => at > 0 && canMarkBetween(messages[at - 1] as Message, message));
  return end < 0 ? messages : messages.slice(0, end);
}

/** A mark cannot skip a message. If no mention on the page can be marked, half of the page goes to the messages before one. */
function withProgress(page: Message[], backlogs: Backlog[]): Message[] {
  const ids = new Set(page.map((message) => message.messageId));
  const isOnPage = ({ messageId }: Message): boolean => ids.has(messageId);
  const begun = backlogs.filter(({ isWhole, messages }) => isWhole && messages.some(isOnPage));
  const [blocked] = begun;
  if (!blocked || begun.some((backlog) => firstStep(backlog).every(isOnPage))) return page;
  const least = uniqueMessages([...page.slice(0, page.length >> 1), ...firstStep(blocked)]);
  return uniqueMessages([...least, ...blocked.messages, ...page]).slice(0, Math.max(page.length, least.length));
}

/** Reads the places that are named or half marked, and then whichever conversations `firstPage` reaches into. */
async function readThrough(
  chat: ChatContext,
  list: UnreadList,
  { places, toMark, isOfType }: { places: Place[]; toMark?: boolean; isOfType(conversationId: string): boolean },
  firstPage: () => Message[],
  onError: (error: unknown) => undefined,
): Promise<Backlog[]> {
  const found = groupBy(list.all, (message) => conversationIdOf(message.messageId));
  const state = new ReadState(chat, list.all, { forMarking: toMark });
  const { userId = '', email = '' } = chat.directory.book.me;
  const mentionsMe = mentionsAny([userId, email]);
  const readSince = fromMs(chat.serverClock.reached() - DAY_MS);
  const read = new Set<string>();
  const backlogs: Backlog[] = [];

  function backlogsIn(conversationId: string): Promise<Backlog[] | undefined>[] {
    const named = places.filter((place) => place.conversationId === conversationId);
    const within = named.length > 0 && named.every((place) => place.threadId) ? named : [{ conversationId }];
    return within.map((place) =>
      backlogsOf(chat, state, place, found.get(conversationId) ?? [], { readSince }).catch(onError),
    );
  }

  let first = places.length > 0 ? places : state.halfMarked;
  for (;;) {
    const ids = new Set([
      ...first.map((place) => place.conversationId),
      ...firstPage().map((message) => conversationIdOf(message.messageId)),
    ]);
    const due = [...ids].filter((id) => !read.has(id) && (found.has(id) || isOfType(id)));
    if (due.length === 0) return backlogs;
    for (const id of due) read.add(id);
    first = [];
    const results = await confirmed(state, () => Promise.all(due.flatMap(backlogsIn))).catch(onError);
    for (const backlog of results?.flatMap((some) => some?.map(worthShowing) ?? []) ?? []) {
      const { messages } = backlog;
      list.add(
        backlog.place.conversationId,
        messages,
        messages.filter(mentionsMe),
        Boolean(toMark) && !backlog.isWhole,
      );
      backlogs.push(backlog);
    }
  }
}

/** Counts everything that search knows to be unread, and shows up to the limit. */
export async function loadInbox(chat: ChatContext, options: InboxOptions): Promise<Inbox> {
  const { directory } = chat;
  const { limit, types, toMark } = options;
  if (toMark) chat.policy?.check('write');
  const forTokens = listingOf<Message>([], MESSAGE_FACTS.idOf, ['inbox', ...options.wheres, ...types]);
  const given = new Set(options.pageToken ? resume(forTokens, options.pageToken).given : []);
  const places = await resolveAll(chat, options.wheres);
  const reads = toMark || places.length > 0;
  if (reads && !chat.isDryRun) await (toMark ? findMeWithSecondLook(chat) : findMe(chat));
  if (toMark) await finishEarlierMarking(chat);

  let failure: unknown;
  function onError(error: unknown): undefined {
    failure ??= error;
  }
  function findAll(parameters: SearchParameters): Promise<PartialPage<Message>> {
    const search = unreadSearch(chat, places, { conversationTypes: types, ...parameters });
    const listing = toMark && !parameters.mentionsMe ? withSecondLook(search) : search;
    // An inbox is seldom over ten pages, and cutting so short a search into windows costs more than it saves.
    const paging = limit === Number.POSITIVE_INFINITY ? EVERYTHING : PAGE_BY_PAGE;
    return collectPartial(paginate(chat, listing, { ...paging, pageSize: options.pageSize }));
  }
  const [unread, mentions, listed, recent] = await Promise.all([
    findAll({}),
    findAll({ mentionsMe: true }),
    directory.refresh(undefined).catch(onError),
    places.length === 0 && !chat.isDryRun ? searchLastDay(chat, types).catch(onError) : undefined,
  ]);
  failure = unread.failure ?? failure ?? mentions.failure;
  const whyIncomplete = unread.whyIncomplete ?? mentions.whyIncomplete;
  const isOfType = (conversationId: string): boolean =>
    types.length === 0 || types.includes(String(directory.book.conversation(conversationId).conversationType));
  const inScope = (listed?.records ?? []).filter(
    ({ conversationId }) =>
      isOfType(conversationId) && (places.length === 0 || places.some((place) => placeId(place) === conversationId)),
  );

  const found = oldestFirst(uniqueMessages([...unread.records, ...mentions.records]));
  await directory.addNames(found);
  const list = new UnreadList(directory.book, found, mentions.records);
  const isGiven = (message: Message): boolean => given.size > 0 && given.has(idDigest(message.messageId));
  const toShow = (): Message[] => list.inOrder.filter((message) => !isGiven(message));
  // After a partial search, the first unread message of a conversation is not known.
  const mayRead = reads && !whyIncomplete && !unread.failure && !mentions.failure;
  const [unsearched = [], backlogs] = await Promise.all([
    failure ? undefined : findUnsearched(chat, inScope, unread.records, recent).catch(onError),
    mayRead ? readThrough(chat, list, { places, toMark, isOfType }, () => toShow().slice(0, limit), onError) : [],
    reads || options.prepare?.([...directory.withKnownNames(toShow().slice(0, limit)), ...list.entries]),
  ]);

  const { all } = list;
  const remaining = toShow();
  const page = toMark ? withProgress(remaining.slice(0, limit), backlogs) : remaining.slice(0, limit);
  const behind = (): string[] => [...all.filter(isGiven), ...page].map((message) => idDigest(message.messageId));
  return {
    total: all.length,
    conversations: list.entries,
    unsearched: withoutShown(unsearched, all).map(({ conversationId, lastActiveTimestamp }) => ({
      conversationId,
      lastActiveTimestamp,
    })),
    shown: {
      records: (await directory.addNames(page)).map((message) => ({ ...message, mentionsMe: list.isMention(message) })),
      next: page.length < remaining.length ? resumeToken(forTokens, { positions: [{}], given: behind() }) : undefined,
      whyIncomplete: whyIncomplete ?? unfinishedMarking(chat, places),
      omits: SEARCH_OMITS,
    },
    failure,
    backlogs,
  };
}

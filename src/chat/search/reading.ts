import { isNewestFirst } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { APPS, ME } from '../../model/people.ts';
import { compile, describe, type Term, type Verdict } from '../../model/query/term.ts';
import { type Conversation, isDirectOrGroup, type Message, timeOf } from '../../model/records.ts';
import { omitting, type Page } from '../../model/tools.ts';
import { isCursorOf } from '../../paging/cursor.ts';
import type { Listing, ListOptions, PageRequest } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { prefetch } from '../../paging/prefetch.ts';
import { HISTORY_PAGE, historyListing, MESSAGE_FACTS } from '../../service/history.ts';
import { searchListing } from '../../service/search.ts';
import { isIdleSince, searchIdle } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { emailIn } from '../names/people.ts';
import { isInScope, messageFilter } from './local-filter.ts';
import { noteUnmatchedSpaces, placedTerm, type Query } from './query.ts';

// Searches that read conversations, to find what Google's search leaves out.

/** Without --since, a conversation is read back for 20 full pages. What lies beyond is left to the search. */
const MOST_MESSAGES_READ = 20 * HISTORY_PAGE;

type PlacedQuery = Query & { place: Place };

/** Its page tokens are always cursors, which a later run can tell from those of a search. */
function readingListing(chat: ChatContext, { range, ...query }: Query): Listing<Message> {
  const fetch: Listing<Message>['fetch'] = (request) =>
    historyListing(chat, query.place ?? { conversationId: request.source ?? '' }, range).fetch(request);
  return {
    ...MESSAGE_FACTS,
    fetch,
    largestPage: HISTORY_PAGE,
    query: ['reading', describe(placedTerm(query))],
    range: { ...range, moving: true },
    keep: messageFilter(chat, placedTerm(query)),
  };
}

/** Every match, from reading each conversation that was active in the range. */
export async function* readMatches(
  chat: ChatContext,
  query: Query,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const listing = readingListing(chat, query);
  if (query.place || options.pageToken) return yield* paginate(chat, listing, options);

  const { records, shortfall } = await chat.directory.refresh(undefined);
  noteUnmatchedSpaces(chat, query.term, records);
  const since = query.range.since ?? 0n;
  const inScope = records.filter((conversation) => isInScope(query.term, conversation));
  const idle = inScope.filter((conversation) => isIdleSince(conversation, since));
  const { woken } = await searchIdle(chat, idle, { since, until: query.range.until }, () => true);
  // If one reply has moved nothing, any space may hold another that search cannot see.
  const mayHoldReplies = (one: Conversation): boolean =>
    woken.has(one.conversationId) || (woken.size > 0 && !isDirectOrGroup(one.conversationType));
  const sources = inScope.filter((one) => !isIdleSince(one, since) || mayHoldReplies(one));
  if (shortfall) yield { records: [], shortfall };
  yield* paginate(chat, { ...listing, sources: sources.map((one) => one.conversationId) }, options);
}

/** Reads MOST_MESSAGES_READ, and then searches. A page token says which of the two it belongs to. */
function readingThenSearching(
  reading: Listing<Message>,
  search: Listing<Message>,
  onSearch: () => void,
): Listing<Message> {
  const searched = new WeakSet<Message>();

  async function fetch(request: PageRequest): Promise<Page<Message>> {
    const [, phase, at = '0', token] = /^(read|search) (\d+) (.*)$/s.exec(request.token ?? '') ?? [];
    if (phase === 'search') {
      onSearch();
      const until = BigInt(at);
      const page = await search.fetch({ ...request, range: { ...request.range, until }, token: token || undefined });
      const records = page.records.filter((message) => timeOf(message) < until);
      for (const message of records) searched.add(message);
      return { ...page, records, next: page.next && `search ${at} ${page.next}` };
    }
    const page = await reading.fetch({ ...request, token });
    const read = Number(at) + page.records.length;
    const oldest = page.records.at(-1);
    // The two must meet between instants, so the search takes the whole of the last one.
    const later = page.records.filter((message) => oldest && timeOf(message) > timeOf(oldest));
    if (!page.next || !oldest || read < MOST_MESSAGES_READ || later.length === 0) {
      return { ...page, next: page.next && `read ${read} ${page.next}` };
    }
    return { ...page, records: later, next: `search ${timeOf(later.at(-1) as Message)} ` };
  }

  return {
    ...reading,
    fetch,
    // Windows of time would each begin by reading.
    timeOf: undefined,
    keep: async (messages) =>
      ((messages[0] && searched.has(messages[0]) ? search : reading).keep ?? ((all) => all))(messages),
  };
}

function mayMatchApps(term: Term): boolean {
  const isApp = (person: string): Verdict => person === APPS || (person === ME || emailIn(person) ? false : undefined);
  return (
    compile(
      term,
      ({ kind, value }) =>
        () =>
          kind === 'from' ? isApp(value) : undefined,
    )(undefined) !== false
  );
}

/** Whether the latest page of a conversation shows that search does not see all of it. */
async function showsBlindSpot(
  chat: ChatContext,
  query: PlacedQuery,
  latest: Message[],
  matches: Message[],
  found: Page<Message>,
): Promise<boolean> {
  // A short page is too little to go by.
  if (latest.length < HISTORY_PAGE / 2) return true;
  if (mayMatchApps(query.term) && latest.some(({ sender }) => sender?.userType === 'APP')) return true;

  const ids = new Set(found.records.map((message) => message.messageId));
  const times = found.records.map(timeOf);
  const reach = found.next && isNewestFirst(times) ? times.at(-1) : undefined;
  if (matches.some((message) => !ids.has(message.messageId) && timeOf(message) > (reach ?? -1n))) return true;
  if (found.records.length > 0) return false;

  // Nothing was found, which is also what a muted space looks like.
  const probe = searchListing(chat, { conversationId: query.place.conversationId }, {});
  return (await collect(paginate(chat, probe, { limit: 1 }))).records.length === 0;
}

/** A search of one conversation. Its latest page is read beside the search, and decides which of the two goes on. */
export async function* searchWithin(
  chat: ChatContext,
  query: PlacedQuery,
  serviceSearch: Listing<Message>,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  let [reading, search] = [readingListing(chat, query), serviceSearch];
  let isReading: boolean;
  if (options.pageToken) {
    isReading = isCursorOf(reading, options.pageToken);
  } else {
    const [latestPage, started] = prefetch(reading, options, chat.signal);
    const [foundPage, startedSearch] = prefetch(search, options, chat.signal);
    const [latest, found] = await Promise.all([latestPage, foundPage]);
    chat.directory.book.notePace(query.place, latest, chat.serverClock.now(), query.range);
    // The service may match a word in more ways than we do.
    const hits = new Set(((await search.keep?.(found.records)) ?? found.records).map((message) => message.messageId));
    async function keep(messages: Message[]): Promise<Message[]> {
      const matches = new Set(await started.keep?.(messages));
      return messages.filter((message) => matches.has(message) || hits.has(message.messageId));
    }
    [reading, search] = [{ ...started, keep }, startedSearch];
    isReading = !latest.next || (await showsBlindSpot(chat, query, latest.records, await keep(latest.records), found));
  }

  let restsOnSearch = !isReading;
  if (isReading && query.range.since === undefined) {
    reading = readingThenSearching(reading, search, () => {
      restsOnSearch = true;
    });
  }
  yield* omitting(paginate(chat, isReading ? reading : search, options), () => restsOnSearch);
}

import type { Instant } from '../../base/time.ts';
import { APPS, ME } from '../../model/people.ts';
import type { PlacedQuery } from '../../model/query/query.ts';
import { compile, type Leaf, type Term, type Verdict } from '../../model/query/term.ts';
import { isFromApp, type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { EVERYTHING, type Listing, type PageRequest } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { prefetch } from '../../paging/prefetch.ts';
import { HISTORY_PAGE, MESSAGE_FACTS } from '../../service/history.ts';
import { SEARCH_PAGE, searchListing } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { emailIn } from '../names/people.ts';
import { readingListing } from './reading.ts';

/** Twenty requests: a few seconds, and under a hundredth of a day's quota. */
const MOST_MESSAGES_READ = 20 * HISTORY_PAGE;

/** "read COUNT TOKEN" after that many messages, or "search UNTIL TOKEN". The service's token may be empty. */
const TOKEN = /^(read|search) (\d*) (.*)$/s;

function mayMatchApps(term: Term): boolean {
  function holdsForAnApp({ kind, value }: Leaf): Verdict {
    if (kind !== 'from') return undefined;
    if (value === APPS) return true;
    return value === ME || emailIn(value) ? false : undefined;
  }
  return compile(term, (leaf) => () => holdsForAnApp(leaf))(undefined) !== false;
}

const kept = async ({ keep }: Listing<Message>, messages: Message[]): Promise<Message[]> =>
  (await keep?.(messages)) ?? messages;

/**
 * A search of one conversation, with no start to read back to. Its latest 50 messages are read beside the search. If search
 * misses none of them, it gives the answer. Otherwise the latest 1,000 are read, and search gives what is older.
 */
export class LatestThenSearch {
  /** Whether any page so far came from search. */
  hasSearched = false;
  readonly listing: Listing<Message>;
  search: Listing<Message>;
  #reading: Listing<Message>;
  readonly #chat: ChatContext;
  readonly #query: PlacedQuery;
  readonly #pageSize: number | undefined;
  readonly #fromSearch = new WeakSet<Message>();
  /** The IDs on search's first page. They count as matches, since the service may match a word in more ways. */
  #hits = new Set<string>();
  #isSearchEnough: Promise<boolean> | undefined;

  constructor(chat: ChatContext, query: PlacedQuery, search: Listing<Message>, pageSize: number | undefined) {
    this.#chat = chat;
    this.#query = query;
    this.#pageSize = pageSize;
    this.#reading = readingListing(chat, query);
    this.search = search;
    this.listing = {
      ...MESSAGE_FACTS,
      largestPage: SEARCH_PAGE,
      query: ['latest, then search', this.#reading.query],
      range: this.#reading.range,
      fetch: (request) => this.#fetch(request),
      keep: (messages) => this.#keep(messages),
    };
  }

  isSearchEnough(): Promise<boolean> {
    this.#isSearchEnough ??= this.#compare();
    return this.#isSearchEnough;
  }

  /** Both first pages are kept, for whichever goes on. */
  async #compare(): Promise<boolean> {
    const chat = this.#chat;
    const { place, range, term } = this.#query;
    const pageSize = this.#pageSize;
    const [, reading] = prefetch(this.#reading, { ...EVERYTHING, pageSize }, chat.signal);
    const [firstPage, search] = prefetch(this.search, { ...EVERYTHING, pageSize }, chat.signal);
    this.#reading = reading;
    this.search = search;
    const latest = await collect(paginate(chat, { ...reading, keep: undefined }, { limit: HISTORY_PAGE, pageSize }));
    const found = await firstPage;
    chat.directory.book.notePageSpan(place, latest, chat.serverClock.now(), range);
    this.#hits = new Set((await kept(search, found.records)).map(MESSAGE_FACTS.idOf));

    const isAllRead = !latest.next;
    if (isAllRead) return false;
    if (mayMatchApps(term) && latest.records.some(isFromApp)) return false;
    // A page of search holds twice as many. If it is not newest first, that costs only the reading.
    const matches = await kept(reading, latest.records);
    if (matches.some(({ messageId }) => !this.#hits.has(messageId))) return false;
    return found.records.length > 0 || this.#isSeenBySearch();
  }

  /** Search finds nothing at all in a muted space. */
  async #isSeenBySearch(): Promise<boolean> {
    const anything = searchListing(this.#chat, { conversationId: this.#query.place.conversationId }, {});
    return (await collect(paginate(this.#chat, anything, { limit: 1 }))).records.length > 0;
  }

  async #fetch(request: PageRequest): Promise<Page<Message>> {
    const [, step, number, token] = TOKEN.exec(request.token ?? '') ?? [];
    const resumed = { ...request, token: token || undefined };
    if (step === 'read') return this.#readPage(resumed, Number(number));
    if (step === 'search') return this.#searchPage(resumed, number ? BigInt(number) : undefined);
    return (await this.isSearchEnough()) ? this.#searchPage(request, undefined) : this.#readPage(request, 0);
  }

  async #readPage(request: PageRequest, readBefore: number): Promise<Page<Message>> {
    const page = await this.#reading.fetch(request);
    if (!page.next) return page;
    const read = readBefore + page.records.length;
    // The two must meet between instants, so search takes the whole of the page's last one.
    const oldest = page.records.at(-1);
    const later = page.records.filter((message) => oldest && timeOf(message) > timeOf(oldest));
    const last = later.at(-1);
    if (read < MOST_MESSAGES_READ || !last) return { ...page, next: `read ${read} ${page.next}` };
    return { ...page, records: later, next: `search ${timeOf(last)} ` };
  }

  async #searchPage(request: PageRequest, until: Instant | undefined): Promise<Page<Message>> {
    this.hasSearched = true;
    const page = await this.search.fetch({ ...request, range: { until: until ?? request.range.until } });
    for (const message of page.records) this.#fromSearch.add(message);
    return { ...page, next: page.next && `search ${until ?? ''} ${page.next}` };
  }

  /** The messages are those of one page. */
  async #keep(messages: Message[]): Promise<Message[]> {
    if (messages.some((message) => this.#fromSearch.has(message))) return kept(this.search, messages);
    const matches = new Set(await kept(this.#reading, messages));
    return messages.filter((message) => matches.has(message) || this.#hits.has(message.messageId));
  }
}

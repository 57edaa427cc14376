import type { PlacedQuery } from '../../model/query/query.ts';
import { required, uses } from '../../model/query/term.ts';
import type { Message } from '../../model/records.ts';
import { omitting, type Page } from '../../model/tools.ts';
import { EVERYTHING, type Listing } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { isTokenOf } from '../../paging/token.ts';
import { unionOf } from '../../paging/union.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { LatestThenSearch } from './latest.ts';
import { seeksApps } from './query.ts';
import { readingListing } from './reading.ts';
import { serviceSearch, showEveryCall } from './service-search.ts';

/** How the matches in one place are found. */
interface Way {
  listing: Listing<Message>;
  hasSearched: boolean;
}

function isReadWhole(chat: ChatContext, { term, range, place }: PlacedQuery, { thorough }: SearchOptions): boolean {
  // Only search knows what is unread.
  if (uses(term, 'unread')) return false;
  const hasStart = range.since !== undefined || required(term, 'after').length > 0;
  // Search cannot be asked about one thread, and would have to go through the whole conversation.
  return hasStart || place.threadId !== undefined || thorough || seeksApps(chat, term);
}

async function wayFor(chat: ChatContext, query: PlacedQuery, options: SearchOptions): Promise<Way> {
  if (isReadWhole(chat, query, options)) return { listing: readingListing(chat, query), hasSearched: false };
  if (uses(query.term, 'unread') || chat.isDryRun)
    return { listing: await serviceSearch(chat, query, options), hasSearched: true };
  const search = await serviceSearch(chat, query, { ...options, ...EVERYTHING });
  return new LatestThenSearch(chat, query, search.sources ? unionOf(chat, [search]) : search, options.pageSize);
}

async function* searchPlace(
  chat: ChatContext,
  query: PlacedQuery,
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const way = await wayFor(chat, query, options);
  let { listing } = way;
  if (way instanceof LatestThenSearch) {
    const { pageToken } = options;
    const isSearchAlone = pageToken ? !isTokenOf(listing, pageToken) : await way.isSearchEnough();
    // A search alone can be fetched in windows of time. Reading cannot, as each window would count its own 1,000.
    if (isSearchAlone) return yield* omitting(paginate(chat, way.search, options), () => true);
    listing = { ...listing, timeOf: undefined };
  }
  yield* omitting(paginate(chat, listing, options), () => way.hasSearched);
}

/** What each place would give by itself, merged. */
export async function* searchPlaces(
  chat: ChatContext,
  queries: PlacedQuery[],
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const [first, ...others] = queries;
  if (!first) return yield { records: [] };
  if (others.length === 0) return yield* searchPlace(chat, first, options);
  if (chat.isDryRun)
    await showEveryCall(
      queries.map((query) => collect(searchPlace(chat, query, { ...options, pageToken: undefined }))),
    );

  const ways = await Promise.all(queries.map((query) => wayFor(chat, query, options)));
  // The search of an OR is itself a merge, which does not say that its records have times.
  const listings = ways.map(({ listing }): Listing<Message> => ({ ...listing, ...MESSAGE_FACTS }));
  const merged = unionOf(chat, listings as [Listing<Message>, ...Listing<Message>[]]);
  yield* omitting(paginate(chat, merged, options), () => ways.some((way) => way.hasSearched));
}

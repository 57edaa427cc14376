import { usageError } from '../../base/errors.ts';
import type { Place } from '../../model/links.ts';
import type { Filters } from '../../model/query/filters.ts';
import { describe, placesNamedBy, uses } from '../../model/query/term.ts';
import type { Message } from '../../model/records.ts';
import { omitting, type Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { paginate } from '../../paging/paginate.ts';
import type { ChatContext } from '../context.ts';
import { pagesAt } from '../names/places.ts';
import { noteUnmatchedSpaces, placedTerm, type Query, resolveFilters, seeksApps, splitByPlace } from './query.ts';
import { serviceSearch } from './service-search.ts';

export const ORDERS = ['newest', 'oldest', 'relevance'] as const;

export interface SearchOptions extends ListOptions {
  /** Messages to give on either side of each hit. */
  context?: number;
  /** Reads the conversations, where Google's search would leave some messages out. */
  thorough?: boolean;
  sort?: (typeof ORDERS)[number];
  /** Stops a search of an export, which can take seconds. */
  signal?: AbortSignal;
}

/** Refuses what cannot be found by reading conversations, before any of them is read. */
function checkReading({ term, range }: Query, isPlaced: boolean, thorough: boolean | undefined): void {
  const why = thorough ? '--thorough reads' : "Google's search may leave out apps, so this reads";
  if (uses(term, 'unread')) {
    throw usageError(
      `${why} conversations, which does not show what is unread.`,
      'Leave out --unread, or use `chatmcp read WHERE --unread`.',
    );
  }
  if (!isPlaced && range.since === undefined)
    throw usageError(`${why} every conversation, and needs to know how far back.`, 'Add --since TIME or --in WHERE.');
}

async function* searchLive(chat: ChatContext, query: Query, options: SearchOptions): AsyncGenerator<Page<Message>> {
  const places = splitByPlace(query);
  if (places) return yield* (await import('./places.ts')).searchPlaces(chat, places, options);
  if (options.thorough || seeksApps(chat, query.term))
    return yield* (await import('./reading.ts')).readMatches(chat, query, options);
  yield* omitting(paginate(chat, await serviceSearch(chat, query, options), options), () => true);
}

export async function* searchMessages(
  chat: ChatContext,
  filters: Filters,
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const { archive } = chat;
  const { counting, thorough } = options;
  const isWholeCount = counting && options.limit === Number.POSITIVE_INFINITY && !options.pageToken;
  const sort = isWholeCount ? undefined : options.sort;
  if (sort === 'relevance' && !archive)
    throw usageError(
      'Only an export can be sorted by relevance.',
      'Add --archive FOLDER, or sort by newest or oldest.',
    );
  const { where, ...unplaced } = await resolveFilters(chat, filters);
  const isPlaced = Boolean(where || placesNamedBy(unplaced.term));
  if (!archive && (thorough || seeksApps(chat, unplaced.term))) checkReading(unplaced, isPlaced, thorough);

  async function* hitsIn(place?: Place): AsyncGenerator<Page<Message>> {
    const query = { ...unplaced, place };
    if (archive) {
      noteUnmatchedSpaces(chat, query.term, archive.conversations);
      const search = { term: placedTerm(query), range: query.range, order: sort ?? 'newest', signal: options.signal };
      return yield* isWholeCount ? archive.count(search, counting) : archive.pages(search, options);
    }
    const search = (paging: ListOptions): AsyncGenerator<Page<Message>> =>
      searchLive(chat, query, { ...paging, thorough });
    if (sort !== 'newest' && sort !== 'oldest') return yield* search(options);
    yield* (await import('./sorting.ts')).sorted(search, describe(placedTerm(query)), sort, options);
  }
  const hits = where ? pagesAt(chat, where, hitsIn) : hitsIn();
  yield* options.context === undefined || counting
    ? hits
    : (await import('./neighbours.ts')).withContext(chat, hits, options.context);
}

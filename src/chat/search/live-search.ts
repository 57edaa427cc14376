import { usageError } from '../../base/errors.ts';
import { placedTerm, type Query, splitByPlace } from '../../model/query/query.ts';
import { describe, uses } from '../../model/query/term.ts';
import type { Message } from '../../model/records.ts';
import { omitting, type Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { paginate } from '../../paging/paginate.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { seeksApps } from './query.ts';
import { serviceSearch } from './service-search.ts';

/** Refuses what cannot be found by reading conversations, before any of them is read. */
function checkReading(query: Query, thorough: boolean | undefined): void {
  const why = thorough ? '--thorough reads' : "Google's search may leave out apps, so this reads";
  if (uses(query.term, 'unread')) {
    throw usageError(
      `${why} conversations, which does not show what is unread.`,
      'Leave out --unread, or use `chatmcp read WHERE --unread`.',
    );
  }
  if (!splitByPlace(query) && query.range.since === undefined)
    throw usageError(`${why} every conversation, and needs to know how far back.`, 'Add --since TIME or --in WHERE.');
}

async function* inAnyOrder(chat: ChatContext, query: Query, options: SearchOptions): AsyncGenerator<Page<Message>> {
  const places = splitByPlace(query);
  if (places) return yield* (await import('./places.ts')).searchPlaces(chat, places, options);
  if (options.thorough || seeksApps(chat, query.term))
    return yield* (await import('./reading.ts')).readMatches(chat, query, options);
  yield* omitting(paginate(chat, await serviceSearch(chat, query, options), options), () => true);
}

/** A search of Chat itself: by Google's search, or by reading where that would leave something out. */
export async function* searchLive(
  chat: ChatContext,
  query: Query,
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const { sort, thorough } = options;
  if (thorough || seeksApps(chat, query.term)) checkReading(query, thorough);
  const search = (paging: ListOptions): AsyncGenerator<Page<Message>> =>
    inAnyOrder(chat, query, { ...paging, thorough });
  if (sort !== 'newest' && sort !== 'oldest') return yield* search(options);
  yield* (await import('./sorting.ts')).sorted(search, describe(placedTerm(query)), sort, options);
}

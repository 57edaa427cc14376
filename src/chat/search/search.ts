import type { Place } from '../../model/links.ts';
import type { Filters } from '../../model/query/filters.ts';
import type { Message } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { isWholeCount } from '../../paging/listing.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { pagesAt } from '../names/places.ts';
import { resolveFilters } from './query.ts';

export async function* searchMessages(
  chat: ChatContext,
  filters: Filters,
  options: SearchOptions,
): AsyncGenerator<Page<Message>> {
  const { source } = chat;
  const sort = isWholeCount(options) ? undefined : options.sort;
  if (sort === 'relevance') source.require('relevance');
  const { where, ...query } = await resolveFilters(chat, filters);
  const hitsIn = (place?: Place): AsyncGenerator<Page<Message>> =>
    source.search(chat, { ...query, place }, { ...options, sort });
  const hits = where ? pagesAt(chat, where, hitsIn) : hitsIn();
  if (options.context === undefined || options.counting) return yield* hits;
  yield* (await import('./context.ts')).withContext(chat, hits, options.context);
}

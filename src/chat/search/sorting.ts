import { asError } from '../../base/errors.ts';
import { isNewestFirst } from '../../base/time.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { isCursorOf } from '../../paging/cursor.ts';
import { EVERYTHING, type ListOptions } from '../../paging/listing.ts';
import { collect, listingOf, paginate } from '../../paging/paginate.ts';
import type { ToolContext } from '../../service/context.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';

/** The service cannot sort. So every match is fetched, unless the first ones already come in the order asked for. */
export async function* sorted(
  context: ToolContext,
  search: (options: ListOptions) => Pages<Message>,
  query: unknown,
  order: 'newest' | 'oldest',
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const listed = (messages: Message[]): ReturnType<typeof listingOf<Message>> =>
    listingOf(messages, MESSAGE_FACTS.idOf, [order, query]);
  const { pageToken, pageSize } = options;
  const mayBeSorted = order === 'newest' && !(pageToken && isCursorOf(listed([]), pageToken));
  const first = mayBeSorted ? await collect(search(options)) : undefined;
  if (first && (pageToken || isNewestFirst(first.records.map(timeOf)))) return yield first;

  const all = first && !first.next ? first : await collect(search({ ...EVERYTHING, pageSize }));
  // What is missing might have come first.
  if (all.shortfall && all.records.length > options.limit) throw asError(all.shortfall);
  const records = order === 'oldest' ? oldestFirst(all.records) : oldestFirst(all.records).reverse();
  for await (const page of paginate(context, listed(records), { ...options, pageSize: undefined }))
    yield { ...all, ...page, shortfall: all.shortfall };
}

import { usageError } from '../base/errors.ts';
import { fromMs } from '../base/time.ts';
import { placeId } from '../model/links.ts';
import { leaf } from '../model/query/term.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import { parseRange } from '../model/time-input.ts';
import type { Page } from '../model/tools.ts';
import { EVERYTHING, type ListOptions } from '../paging/listing.ts';
import { collectPartial, paginate } from '../paging/paginate.ts';
import { historyListing } from '../service/history.ts';
import type { ChatContext } from './context.ts';
import { atPlace, pagesAt, resolvePlace } from './names/places.ts';

export interface ReadOptions extends ListOptions {
  since?: string;
  until?: string;
  /** Only what comes after the last message that is known to be read. */
  unread?: boolean;
  /** Then goes on with new messages as they arrive. */
  follow?: boolean;
  /** The reader groups replies by thread, so a history that comes in pages should keep each thread together. */
  byThread?: boolean;
}

export async function* read(chat: ChatContext, where: string, options: ReadOptions): AsyncGenerator<Page<Message>> {
  if (options.follow && chat.source === 'archive')
    throw usageError('Nothing new arrives in an export.', 'Leave out --follow or --archive.');
  const startMs = chat.clock.now();
  const range = await parseRange(options, startMs);
  const { archive } = chat;
  const { counting } = options;
  if (archive && !options.unread && !options.pageToken && options.limit === Number.POSITIVE_INFINITY) {
    const id = placeId(await resolvePlace(chat, where, 'read'));
    return yield* counting
      ? archive.count({ term: leaf('in', id), range, order: 'newest' }, counting)
      : archive.history(id, range, options.byThread);
  }
  if (counting && !archive && !options.unread)
    return yield* pagesAt(chat, where, (at) => paginate(chat, historyListing(chat, at, range), options));
  const [place, { failure, ...page }] = await atPlace(chat, where, async (at) => {
    if (archive && !options.unread) {
      const pages = archive.pages({ term: leaf('in', placeId(at)), range, order: 'newest' }, options);
      return [at, await collectPartial(pages)] as const;
    }
    const listing = options.unread
      ? await (await import('./inbox/unread.ts')).unreadListing(chat, at, range, options)
      : historyListing(chat, at, range);
    return [at, await collectPartial(paginate(chat, listing, options))] as const;
  });
  const records = oldestFirst(page.records);
  const { since, until, unread, follow, pageToken } = options;
  const isLatest = !(since || until || unread || follow || pageToken || counting || failure);
  // A handle in a direct message stands for the whole conversation, whose latest page may lie far beyond its message.
  if (
    isLatest &&
    page.next &&
    place.messageId &&
    !place.threadId &&
    !records.some((one) => one.messageId === place.messageId)
  )
    return yield* (await import('./search/neighbours.ts')).readAround(chat, place, options.limit);
  yield { ...page, records, next: options.follow ? undefined : page.next };
  if (failure) throw failure;
  if (!options.follow) return;

  const last = options.unread ? undefined : records.at(-1);
  const start = last ? timeOf(last) : fromMs(chat.serverClock.timeOf(startMs));
  yield* (await import('./watch/watch.ts')).watchAfter(chat, place, records, start, {
    ...EVERYTHING,
    pageSize: options.pageSize,
  });
}

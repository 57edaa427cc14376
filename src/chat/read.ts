import { startNow } from '../base/collections.ts';
import { usageError } from '../base/errors.ts';
import { formatInstant, fromMs, MICROSECOND } from '../base/time.ts';
import { type Place, placeId } from '../model/links.ts';
import { leaf } from '../model/query/term.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import { parseRange, type TypedRange } from '../model/time-input.ts';
import type { Page, Shortfall } from '../model/tools.ts';
import { EVERYTHING, type ListOptions } from '../paging/listing.ts';
import { collectPartial, oldestFirst as pagesOldestFirst, paginate } from '../paging/paginate.ts';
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

/** What a read has given: its place, and its last messages, oldest first. */
interface Shown {
  place: Place;
  records: Message[];
}

/**
 * A reply is put under its thread only within a page. For any other, the thread's first message is looked up, 25 at
 * most for a page. At this size that is fewer requests than the page itself took, and a second or two of fetching.
 */
const MESSAGES_GROUPED = 2000;

/** Pages joined until they hold `size` records. What has come before a failure is still given. */
async function* joined(pages: AsyncIterable<Page<Message>>, size: number): AsyncGenerator<Page<Message>> {
  let held: Page<Message> = { records: [] };
  try {
    for await (const { records, next, shortfall } of pages) {
      held = { records: held.records.concat(records), next, shortfall: held.shortfall ?? shortfall };
      if (next && held.records.length < size) continue;
      yield held;
      held = { records: [] };
    }
  } catch (error) {
    if (held.records.length > 0) yield held;
    throw error;
  }
}

/** A page holds whole instants, so what is missing begins right after its last message. */
function missingAfter(last: Message): Shortfall {
  const since = formatInstant(timeOf(last) + MICROSECOND);
  return { message: `The later messages are missing. For those, use --since ${since}`, fix: '' };
}

/** All of a live history, given as it comes. */
async function* readAll(
  chat: ChatContext,
  where: string,
  range: TypedRange,
  options: ReadOptions,
): AsyncGenerator<Page<Message>, Shown> {
  const [place, pages] = await atPlace(chat, where, async (at) => {
    const [arrival, started] = startNow(pagesOldestFirst(chat, historyListing(chat, at, range), options));
    await arrival;
    return [at, started] as const;
  });
  let records: Message[] = [];
  let next: string | undefined;
  try {
    for await (const page of joined(pages, options.byThread ? MESSAGES_GROUPED : 1)) {
      if (page.records.length > 0) records = page.records;
      next = options.follow ? undefined : page.next;
      yield { ...page, next };
    }
  } catch (error) {
    const last = records.at(-1);
    if (last) yield { records: [], next, shortfall: missingAfter(last) };
    throw error;
  }
  return { place, records };
}

/** The latest messages. They come newest first, so all are fetched before any is given. */
async function* readLatest(
  chat: ChatContext,
  where: string,
  range: TypedRange,
  options: ReadOptions,
): AsyncGenerator<Page<Message>, Shown> {
  const { archive } = chat;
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
  const { since, until, unread, follow, pageToken, counting } = options;
  const isLatest = !(since || until || unread || follow || pageToken || counting || failure);
  // A handle in a direct message stands for the whole conversation, whose latest page may lie far beyond its message.
  const missesMessage = place.messageId && !place.threadId && !records.some((one) => one.messageId === place.messageId);
  if (isLatest && page.next && missesMessage) {
    yield* (await import('./search/neighbours.ts')).readAround(chat, place, options.limit);
  } else {
    yield { ...page, records, next: follow ? undefined : page.next };
  }
  if (failure) throw failure;
  return { place, records };
}

export async function* read(chat: ChatContext, where: string, options: ReadOptions): AsyncGenerator<Page<Message>> {
  if (options.follow && chat.source === 'archive')
    throw usageError('Nothing new arrives in an export.', 'Leave out --follow or --archive.');
  const startMs = chat.clock.now();
  const range = await parseRange(options, startMs);
  const { archive } = chat;
  const { counting } = options;
  const isAll = options.limit === Number.POSITIVE_INFINITY && !options.unread;
  if (archive && isAll && !options.pageToken) {
    const id = placeId(await resolvePlace(chat, where, 'read'));
    return yield* counting
      ? archive.count({ term: leaf('in', id), range, order: 'newest' }, counting)
      : archive.history(id, range, options.byThread);
  }
  if (counting && !archive && !options.unread)
    return yield* pagesAt(chat, where, (at) => paginate(chat, historyListing(chat, at, range), options));
  const { place, records } = yield* (isAll && !archive ? readAll : readLatest)(chat, where, range, options);
  if (!options.follow) return;

  const last = options.unread ? undefined : records.at(-1);
  const start = last ? timeOf(last) : fromMs(chat.serverClock.timeOf(startMs));
  yield* (await import('./watch/watch.ts')).watchAfter(chat, place, records, start, {
    ...EVERYTHING,
    pageSize: options.pageSize,
  });
}

import { startNow } from '../base/collections.ts';
import { fromMs } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import { LONGEST_THREAD_READ } from '../model/threads.ts';
import { parseRange, type TypedRange } from '../model/time-input.ts';
import type { Page } from '../model/tools.ts';
import { EVERYTHING } from '../paging/listing.ts';
import { collectPartial } from '../paging/paginate.ts';
import type { ChatContext, HistoryOptions } from './context.ts';
import { atPlace, pagesAt } from './names/places.ts';

export interface ReadOptions extends HistoryOptions {
  since?: string;
  until?: string;
  /** Only what comes after the last message that is known to be read. */
  unread?: boolean;
  /** Then goes on with new messages as they arrive. */
  follow?: boolean;
  forMs?: number;
  intervalMs?: number;
  /** The limit is only a default, which a thread may pass. */
  wholeThread?: boolean;
}

/** What a read has given: its place, and its last messages, oldest first. */
interface Shown {
  place: Place;
  records: Message[];
}

/** All the messages, given as they come. */
async function* readAll(
  chat: ChatContext,
  where: string,
  range: TypedRange,
  options: ReadOptions,
): AsyncGenerator<Page<Message>, Shown> {
  const [place, pages] = await atPlace(chat, where, async (at) => {
    const [arrival, started] = startNow(chat.source.history(chat, at, range, options));
    await arrival;
    return [at, started] as const;
  });
  let records: Message[] = [];
  for await (const page of pages) {
    if (page.records.length > 0) records = page.records;
    yield { ...page, next: options.follow ? undefined : page.next, namedId: place.messageId };
  }
  return { place, records };
}

const limitAt = ({ threadId }: Place, { limit, wholeThread }: ReadOptions): number =>
  threadId && wholeThread ? LONGEST_THREAD_READ : limit;

/** The latest page, or what has to take its place so that a message which was named is in it. */
async function withNamed(
  chat: ChatContext,
  place: Place,
  latest: Page<Message>,
  options: ReadOptions,
): Promise<Page<Message>> {
  const { since, until, unread, pageToken, counting, follow, wholeThread } = options;
  const isNarrowed = since || until || unread || pageToken || counting;
  if (isNarrowed || !place.messageId || !latest.next) return latest;
  const { namedMessage, pageHolding } = await import('./threads/around.ts');
  if (follow) {
    const named = await namedMessage(chat, place, latest.records);
    return named && !latest.records.includes(named) ? { ...latest, records: [named, ...latest.records] } : latest;
  }
  return pageHolding(chat, place, latest, {
    limit: limitAt(place, options),
    withThread: wholeThread && !place.threadId,
  });
}

/** The latest messages. They come newest first, so all are fetched before any is given. */
async function* readLatest(
  chat: ChatContext,
  where: string,
  range: TypedRange,
  options: ReadOptions,
): AsyncGenerator<Page<Message>, Shown> {
  const [place, { failure, ...page }] = await atPlace(chat, where, async (at) => {
    const paging = { ...options, limit: limitAt(at, options) };
    const pages = options.unread
      ? await (await import('./inbox/unread.ts')).unreadPages(chat, at, range, paging)
      : chat.source.latest(chat, at, range, paging);
    return [at, await collectPartial(pages)] as const;
  });
  const latest = { ...page, records: oldestFirst(page.records) };
  const shown = failure ? latest : await withNamed(chat, place, latest, options);
  yield { ...shown, next: options.follow ? undefined : shown.next, namedId: place.messageId };
  if (failure) throw failure;
  return { place, records: latest.records };
}

export async function* read(chat: ChatContext, where: string, options: ReadOptions): AsyncGenerator<Page<Message>> {
  if (options.follow) chat.source.require('newMessages');
  const startMs = chat.clock.now();
  const range = await parseRange(options, startMs);
  if (options.counting && !options.unread)
    return yield* pagesAt(chat, where, (at) => chat.source.latest(chat, at, range, options));
  const isAll = options.limit === Number.POSITIVE_INFINITY && !options.unread;
  const { place, records } = yield* (isAll ? readAll : readLatest)(chat, where, range, options);
  if (!options.follow) return;

  const last = options.unread ? undefined : records.at(-1);
  const start = last ? timeOf(last) : fromMs(chat.serverClock.timeOf(startMs));
  yield* (await import('./watch/watch.ts')).watchAfter(chat, place, records, start, {
    ...EVERYTHING,
    pageSize: options.pageSize,
    forMs: options.forMs,
    intervalMs: options.intervalMs,
  });
}

import type { Instant } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import { mergeByTime } from '../paging/merge.ts';
import { reachesBefore, within } from '../service/history.ts';
import { withSureEnd } from '../service/page.ts';
import type { Progress } from './position.ts';
import type { ChangeSource } from './source.ts';

/** The new messages of one place, oldest first: here already, or else still to come in `stream`. */
export interface News extends Page<Message> {
  stream?: AsyncIterable<Page<Message>>;
  /** The time of the latest message that the place has, new or not. */
  newest?: Instant;
}

const isBlank = ({ records, next }: Page<Message>): boolean => records.length === 0 && !next;

async function* onlyNew(pages: Pages<Message>, progress: Progress): AsyncGenerator<Page<Message>> {
  for await (const page of pages) yield { ...page, records: progress.newAmong(page.records) };
}

/** Reads one place back to where it has got. */
export async function newsIn(
  source: ChangeSource,
  place: Place,
  progress: Progress,
  until: Instant | undefined,
): Promise<News> {
  const period = { since: progress.from, until };
  progress.readAt = source.now();

  // Where there may be messages, an empty reply has to come twice.
  const whenEmpty = { size: Number.POSITIVE_INFINITY, expectsRecords: !progress.isEmpty };
  const page = await withSureEnd(() => source.latest(place, until), whenEmpty);
  progress.isEmpty = isBlank(page) && until === undefined;
  const newest = page.records[0] && timeOf(page.records[0]);

  // Only an earlier message proves that the page holds all that is new. It nearly always has one.
  const records = progress.newAmong(oldestFirst(within(period, page.records)));
  const isAll = reachesBefore(page, period.since) || (!page.next && records.length === 0);
  if (isAll) return { records, newest, whyIncomplete: page.whyIncomplete };
  return { records: [], newest, stream: onlyNew(source.history(place, period), progress) };
}

/** The same news, which end at an error in place of throwing it. */
export async function untilError(read: Promise<News>, onError: (error: unknown) => void): Promise<News> {
  async function* guarded(pages: AsyncIterable<Page<Message>>): AsyncGenerator<Page<Message>> {
    try {
      yield* pages;
    } catch (error) {
      onError(error);
    }
  }
  try {
    const news = await read;
    return { ...news, stream: news.stream && guarded(news.stream) };
  } catch (error) {
    onError(error);
    return { records: [] };
  }
}

/** Oldest first. Those that are here already go out as one page, if no stream comes between them. */
export async function* merged(all: News[]): AsyncGenerator<Page<Message>> {
  async function* here(): AsyncGenerator<Page<Message>> {
    const records = oldestFirst(all.flatMap((news) => news.records).reverse());
    yield { records, whyIncomplete: all.find((news) => news.whyIncomplete)?.whyIncomplete };
  }
  const streams = [here(), ...all.flatMap((news) => news.stream ?? [])];
  for await (const page of mergeByTime(streams, timeOf, 'oldest')) {
    if (page.records.length > 0 || page.whyIncomplete) yield page;
  }
}

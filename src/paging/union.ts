import { type Instant, isNewestFirst } from '../base/time.ts';
import type { Page } from '../model/tools.ts';
import { idDigest } from './cursor.ts';
import type { Listing, PageRequest, PagingContext } from './listing.ts';
import { paginate } from './paginate.ts';

/** A merge that is under way, and the records that it gave out which could still come from another listing. */
interface Merge<T> {
  pages: AsyncGenerator<Page<T>>;
  given: Map<string, Instant>;
  isInOrder: boolean;
}

/** Listings that may share records, as one: they are fetched side by side, merged by time, and give each record once. */
export function unionOf<T>(context: PagingContext, listings: [Listing<T>, ...Listing<T>[]]): Listing<T> {
  const [{ idOf, timeOf, largestPage, range }] = listings;
  const query = listings.map((listing) => listing.query);
  const parts = listings.flatMap((listing) => (listing.sources ?? [undefined]).map((source) => ({ listing, source })));
  const origins = new WeakMap<object, Listing<T>>();
  const timeIn = (record: T): Instant => timeOf?.(record) ?? 0n;
  const underWay = new Map<string | undefined, Merge<T>>();

  function start(request: PageRequest): Merge<T> {
    const [, state, digests, pageToken] = /^(sorted|mixed) (\S*) (.*)$/s.exec(request.token ?? '') ?? [];
    const sideBySide: Listing<T> = {
      idOf,
      timeOf,
      largestPage,
      query,
      range: request.range,
      sources: parts.map((_, index) => String(index)),
      async fetch(inner) {
        const { listing, source } = parts[Number(inner.source)] as (typeof parts)[number];
        const page = await listing.fetch({ ...inner, source });
        merge.isInOrder &&= isNewestFirst(page.records.map(timeIn));
        for (const record of page.records) origins.set(record as object, listing);
        return page;
      },
      keep: (records) => origins.get(records[0] ?? {})?.keep?.(records) ?? records,
    };
    const merge: Merge<T> = {
      pages: paginate(context, sideBySide, { limit: Number.MAX_SAFE_INTEGER, pageToken }),
      given: new Map(digests?.match(/[^,]+/g)?.map((digest) => [digest, 0n])),
      isInOrder: state !== 'mixed',
    };
    return merge;
  }

  async function fetch(request: PageRequest): Promise<Page<T>> {
    const merge = (request.token && underWay.get(request.token)) || start(request);
    const { given } = merge;
    underWay.clear();
    for (;;) {
      const { value: page = { records: [] } }: IteratorResult<Page<T>, undefined> = await merge.pages.next();
      const records = page.records.filter((record) => {
        const digest = idDigest(idOf(record));
        return !given.has(digest) && given.set(digest, timeIn(record));
      });
      const last = records.at(-1);
      if (!page.next) return { ...page, records };
      if (!last && !page.shortfall) continue;
      // In order of time, only what shares the last instant can come again.
      for (const [digest, time] of given) if (last && merge.isInOrder && time > timeIn(last)) given.delete(digest);
      const next = `${merge.isInOrder ? 'sorted' : 'mixed'} ${[...given.keys()].join()} ${page.next}`;
      underWay.set(next, merge);
      return { ...page, records, next };
    }
  }

  // Its tokens are always wrapped in a cursor, which brings the range back.
  return { fetch, idOf, largestPage, query, range: { ...range, moving: true } };
}

import type { Page } from '../model/tools.ts';
import { type Listing, PAGE_BY_PAGE, type PageRequest, type PagingContext } from './listing.ts';
import { paginate } from './paginate.ts';

type Listings<T> = [Listing<T>, ...Listing<T>[]];

/** One listing, whose sources are those of all these. */
function sideBySide<T>(listings: Listings<T>): Listing<T> {
  const [{ idOf, timeOf, largestPage }] = listings;
  const parts = listings.flatMap((listing) => (listing.sources ?? [undefined]).map((source) => ({ listing, source })));
  const origins = new WeakMap<object, Listing<T>>();
  return {
    idOf,
    timeOf,
    largestPage,
    query: listings.map((listing) => listing.query),
    sources: parts.map((_, index) => String(index)),
    sourcesOverlap: listings.length > 1,
    async fetch(request) {
      const { listing, source } = parts[Number(request.source)] as (typeof parts)[number];
      const page = await listing.fetch({ ...request, source });
      for (const record of page.records) origins.set(record as object, listing);
      return page;
    },
    keep: (records) => origins.get(records[0] ?? {})?.keep?.(records) ?? records,
  };
}

/** Listings that may share records, as one chain: its pages and tokens are those of their merge. */
export function unionOf<T>(context: PagingContext, listings: Listings<T>): Listing<T> {
  const merged = sideBySide(listings);
  /** So that going on from the last page fetches nothing again. */
  let underWay: { token: string | undefined; pages: AsyncGenerator<Page<T>> } | undefined;

  async function fetch({ range, token }: PageRequest): Promise<Page<T>> {
    // How much is wanted is not known here.
    const options = { ...PAGE_BY_PAGE, pageToken: token };
    const pages =
      token && underWay?.token === token ? underWay.pages : paginate(context, { ...merged, range }, options);
    underWay = undefined;
    for (;;) {
      const { value: page = { records: [] } }: IteratorResult<Page<T>, undefined> = await pages.next();
      if (page.next && page.records.length === 0 && !page.whyIncomplete) continue;
      underWay = { token: page.next, pages };
      return page;
    }
  }

  const { idOf, largestPage, query } = merged;
  // Its tokens are always wrapped in one of our own, which brings the range back.
  return { fetch, idOf, largestPage, query, range: { ...listings[0].range, moving: true } };
}

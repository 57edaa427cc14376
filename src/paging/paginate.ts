import { asError } from '../base/errors.ts';
import { bothOmits, type Omission, type Page, type Pages, type WhyIncomplete } from '../model/tools.ts';
import { inOrder } from './in-order.ts';
import type { Listing, ListOptions, PagingContext } from './listing.ts';
import { type PagingProgress, resume, resumeToken } from './token.ts';
import type { WindowOptions } from './windows.ts';

function begin<T>(listing: Listing<T>, pageToken: string | undefined): PagingProgress & { listing: Listing<T> } {
  if (pageToken) return resume(listing, pageToken);
  const sources = listing.sources ?? [undefined];
  return { listing, positions: sources.map((source) => ({ source })), given: [] };
}

/** The records of a listing, a page at a time. Each page says how to go on from it. */
export async function* paginate<T>(
  context: PagingContext,
  query: Listing<T>,
  options: ListOptions,
): AsyncGenerator<Page<T>> {
  const { listing, ...start } = begin(query, options.pageToken);
  const isBulk =
    options.limit === Number.POSITIVE_INFINITY &&
    context.budget.concurrency > 1 &&
    listing.timeOf &&
    !start.positions.some((position) => position.source);
  if (!isBulk) return yield* inOrder(listing, start, options, context.signal);

  yield* inBulk(context, listing, start, { pageSize: options.pageSize });
}

/**
 * All of a listing that `isNewestFirst`, the other way round. The first records come after a number of requests that
 * grows with the logarithm of its length. A page's token stands for the later records, here and in `paginate`.
 */
export async function* oldestFirst<T>(
  context: PagingContext,
  query: Listing<T>,
  { pageSize, pageToken }: Pick<ListOptions, 'pageSize' | 'pageToken'> = {},
): AsyncGenerator<Page<T>> {
  const { listing, ...start } = begin(query, pageToken);
  yield* inBulk(context, listing, start, { pageSize, isReversed: true });
}

async function* inBulk<T>(
  context: PagingContext,
  listing: Listing<T>,
  start: PagingProgress,
  options: WindowOptions,
): AsyncGenerator<Page<T>> {
  const { inWindows } = await import('./windows.ts');
  for await (const { records, whyIncomplete, rest } of inWindows(context, listing, start, options)) {
    const next = resumeToken(listing, rest);
    yield { records: (await listing.keep?.(records)) ?? records, whyIncomplete, next };
  }
}

/** Records, with the failure that ended them early if there was one. */
export type PartialPage<T> = Page<T> & { failure?: unknown };

/** All the pages as one, as far as they came. */
export async function collectPartial<T>(pages: Pages<T>): Promise<PartialPage<T>> {
  const batches: T[][] = [];
  let next: string | undefined;
  let whyIncomplete: WhyIncomplete | undefined;
  let omits: Omission[] | undefined;
  let asOf: string | undefined;
  try {
    for await (const page of pages) {
      asOf = page.asOf;
      omits = bothOmits(omits, page.omits);
      batches.push(page.records);
      next = page.next;
      whyIncomplete ??= page.whyIncomplete;
    }
  } catch (failure) {
    return { records: batches.flat(), next, whyIncomplete, omits, asOf, failure };
  }
  return { records: batches.flat(), next, whyIncomplete, omits, asOf };
}

/** All the pages as one, or the failure. */
export async function collect<T>(pages: Pages<T>): Promise<Page<T>> {
  const { failure, ...page } = await collectPartial(pages);
  if (failure) throw failure;
  return page;
}

/** As `collect`, for work that would go wrong on a list with something missing. */
export async function collectWhole<T>(pages: Pages<T>): Promise<Page<T>> {
  const page = await collect(pages);
  if (page.whyIncomplete) throw asError(page.whyIncomplete);
  return page;
}

/** A listing over records that are already here, so that it is limited and resumed like any other. */
export function listingOf<T>(records: T[], idOf: (record: T) => string, query: unknown): Listing<T> {
  return { fetch: async () => ({ records }), largestPage: records.length, idOf, query };
}

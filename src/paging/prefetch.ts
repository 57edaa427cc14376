import type { Page } from '../model/tools.ts';
import { pageSizeFor } from './in-order.ts';
import type { Listing, ListOptions, PageRequest } from './listing.ts';

/** Makes a listing's first request now. The listing that comes back answers that request from memory. */
export function prefetch<T>(
  listing: Listing<T>,
  options: ListOptions,
  signal: AbortSignal,
): [Promise<Page<T>>, Listing<T>] {
  const { since, until } = listing.range ?? {};
  const first = listing.fetch({ range: { since, until }, size: pageSizeFor(listing, options), signal });
  // It may turn out not to be wanted.
  first.catch(() => {});
  const isFirst = ({ token, source, range }: PageRequest): boolean =>
    !token && !source && range.since === since && range.until === until;
  return [first, { ...listing, fetch: (request) => (isFirst(request) ? first : listing.fetch(request)) }];
}

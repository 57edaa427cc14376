import { usageError } from '../../base/errors.ts';
import type { Instant } from '../../base/time.ts';
import { placedTerm, type Query } from '../../model/query/query.ts';
import { describe } from '../../model/query/term.ts';
import type { Listing } from '../../paging/listing.ts';
import { listingOf } from '../../paging/paginate.ts';
import { resume, resumeToken } from '../../paging/token.ts';

// A list of threads goes on with the matches up to some time, less those of the threads that it has dealt with.

/** Where a list of threads begins. */
export interface Start {
  /** With its times as the first run resolved them. */
  query: Query;
  /** The same, for the matches that are still to come. */
  rest: Query;
  passed: Iterable<string>;
}

function listingFor(query: Query): Listing<never> {
  return { ...listingOf<never>([], String, ['threads', describe(placedTerm(query))]), range: query.range };
}

export function startOf(query: Query, pageToken: string | undefined): Start {
  if (!pageToken) return { query, rest: query, passed: [] };
  const { listing, positions, given } = resume(listingFor(query), pageToken);
  const until = positions[0]?.window?.until;
  if (until === undefined)
    throw usageError('The --page-token is not from a list of threads.', 'Give it with the same command as before.');
  const { range = {} } = listing;
  return { query: { ...query, range }, rest: { ...query, range: { ...range, until } }, passed: given };
}

/** `time` is that of the latest match that is still to come. */
export function tokenFrom(query: Query, time: Instant, passed: string[]): string | undefined {
  return resumeToken(listingFor(query), { positions: [{ window: { until: time + 1n } }], given: passed });
}

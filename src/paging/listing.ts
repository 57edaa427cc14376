import type { Instant, Range } from '../base/time.ts';
import type { Counting } from '../model/counts.ts';
import type { TypedRange } from '../model/time-input.ts';
import type { Page } from '../model/tools.ts';

/** How many requests may be made at once, and how many are left in all. */
export interface Allowance {
  readonly concurrency: number;
  /** Those of the lanes that no request of this client is using or waiting for. */
  readonly idleLanes: number;
  readonly remaining: number;
}

export interface PagingContext {
  budget: Allowance;
  signal: AbortSignal;
}

export interface PageRequest {
  range: Range;
  size: number;
  signal: AbortSignal;
  token?: string;
  source?: string;
}

/** A paged tool, with the arguments of one query. */
export interface Listing<T> {
  /** Gives no record from outside the request's range. */
  fetch(request: PageRequest): Promise<Page<T>>;
  largestPage: number;
  idOf(record: T): string;
  /** Whatever decides the results, apart from the times. A token of our own is good for the same query only. */
  query: unknown;
  range?: TypedRange;
  /** Given where the tool takes a range of time. */
  timeOf?(record: T): Instant | undefined;
  /** Records are sure to come newest first, and a token still holds when the start of the range is moved. */
  isNewestFirst?: boolean;
  /** The characters of text in a record, where that can be many. */
  lengthOf?(record: T): number;
  /** A filter that the service does not apply. */
  keep?(records: T[]): T[] | Promise<T[]>;
  /** Pages may come with most of their records taken out, so each is asked for in full. */
  isSparse?: boolean;
  /** Where one request cannot cover the query: the parts to fetch one by one and merge by time. */
  sources?: string[];
  /** A record may come from several of the sources. */
  sourcesOverlap?: boolean;
}

/** A place in one chain of page tokens. */
export interface Position {
  source?: string;
  /** The slice of the listing's range that this chain covers. */
  window?: Range;
  token?: string;
}

export interface ListOptions {
  /** Infinity for everything. */
  limit: number;
  pageSize?: number;
  pageToken?: string;
  counting?: Counting;
}

export const EVERYTHING: ListOptions = { limit: Number.POSITIVE_INFINITY };
/** Everything too, but with no page fetched ahead, for a reader that may stop at any page. */
export const PAGE_BY_PAGE: ListOptions = { limit: Number.MAX_SAFE_INTEGER };

/** Whether all of a list is to be counted, so that its order does not matter. */
export function isWholeCount({ counting, limit, pageToken }: ListOptions): boolean {
  return Boolean(counting) && limit === Number.POSITIVE_INFINITY && !pageToken;
}

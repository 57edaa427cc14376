import { uniqueBy } from '../base/collections.ts';
import { compareInstants, type Instant, isNewestFirst, MICROSECOND } from '../base/time.ts';
import type { Page } from '../model/tools.ts';
import type { PagingContext } from './listing.ts';
import { EVERYTHING, type Listing } from './listing.ts';
import { collectPartial, type PartialPage, paginate } from './paginate.ts';

// `inWindows` is patient, since it is made for hundreds of pages. This is for about ten, which a person waits for. As
// there, the order of results decides only where to cut: every window is paged to its own end.

/** A list is long enough to cut if it goes on beyond about this many pages, judged by the times on its first. */
const SCOUTED_PAGES = 7.2;
const WINDOWS = 3;
/** A little under a page, so that a window which has grown still fits into one. */
const SHARE_OF_A_PAGE = 0.93;
const PLAIN_PAGES = 10;
const MOST_CUTS = 14;

/** Times that would cut these records into windows of about a page. A later `gather` of much the same list can use them. */
export function cutsFor<T>({ timeOf, largestPage }: Listing<T>, records: T[]): Instant[] {
  const times = records.flatMap((record) => timeOf?.(record) ?? []).sort((a, b) => compareInstants(b, a));
  const size = Math.floor(largestPage * SHARE_OF_A_PAGE);
  const step = size * Math.ceil(times.length / size / (MOST_CUTS + 1));
  return times.length > 3 * largestPage ? times.filter((_, index) => index > 0 && index % step === 0) : [];
}

/** Cuts that divide the scouted pages evenly, going by the times on the first page. None unless those are in order. */
function guessCuts(times: Instant[], pageSize: number): Instant[] {
  const [newest, oldest] = [times[0] ?? 0n, times.at(-1) ?? 0n];
  if (newest <= oldest || !isNewestFirst(times)) return [];
  const reach = BigInt(Math.round((Number(newest - oldest) / times.length) * pageSize * SCOUTED_PAGES));
  const cuts = Array.from({ length: WINDOWS }, (_, index) => newest - (reach * BigInt(index + 1)) / BigInt(WINDOWS));
  return newest - reach >= 2n * MICROSECOND ? cuts.map((cut) => cut - (cut % MICROSECOND)) : [];
}

/** A whole listing, in no order, in few round trips. `known` are cuts from an earlier time, the latest first. */
export async function gather<T>(
  context: PagingContext,
  listing: Listing<T>,
  pageSize?: number,
  known: Instant[] = [],
): Promise<PartialPage<T>> {
  type Window = AsyncGenerator<Page<T>>;
  const { budget } = context;
  const parts: PartialPage<T>[] = [];

  async function* between(since?: Instant, until?: Instant): Window {
    // A microsecond wider, which is right whether or not the service includes its bounds.
    const range = { since: since && since - MICROSECOND, until: until && until + MICROSECOND };
    // An unlimited fetch cuts windows of its own, which wastes requests on a list of this length.
    const limit = listing.sources ? EVERYTHING.limit : PLAIN_PAGES * listing.largestPage;
    let pageToken: string | undefined;
    for await (const page of paginate(context, { ...listing, range }, { limit, pageSize })) {
      pageToken = page.next;
      yield page;
    }
    if (pageToken) yield* paginate(context, { ...listing, range }, { ...EVERYTHING, pageSize, pageToken });
  }
  const windowsDownTo = (cuts: Instant[]): Window[] => cuts.map((cut, index) => between(cut, cuts[index - 1]));

  async function takePage(window: Window): Promise<Page<T>> {
    const part = await window.next().then(
      ({ value }): PartialPage<T> => value ?? { records: [] },
      (failure: unknown): PartialPage<T> => ({ records: [], failure }),
    );
    parts.push(part);
    return part;
  }

  /** Windows that cover the listing between them, or undefined if it is better paged on as it is. */
  async function split(whole: Window): Promise<Window[] | undefined> {
    const first = await takePage(whole);
    if (!first.next || listing.sources || budget.concurrency <= 1 || budget.remaining <= 4 * MOST_CUTS)
      return undefined;
    if (known.length > 0) return [...windowsDownTo(known), between(undefined, known.at(-1))];

    const times = first.records.flatMap((record) => listing.timeOf?.(record) ?? []);
    const cuts = guessCuts(times, pageSize ?? listing.largestPage);
    if (cuts.length === 0) return undefined;
    // One request beside the second page tells whether the listing reaches beyond the last cut.
    const beyond = between(undefined, cuts.at(-1));
    const [second, scouted] = await Promise.all([takePage(whole), takePage(beyond)]);
    if (second.next && scouted.next) return [...windowsDownTo(cuts), beyond];
    await beyond.return(undefined);
    return undefined;
  }

  const whole = between();
  const windows = await split(whole);
  if (windows) await whole.return(undefined);
  parts.push(...(await Promise.all((windows ?? [whole]).map(collectPartial))));
  const all = parts.flatMap(({ records }) => records);
  return {
    records: uniqueBy(all, listing.idOf),
    shortfall: parts.find((part) => part.shortfall)?.shortfall,
    failure: parts.find((part) => part.failure)?.failure,
  };
}

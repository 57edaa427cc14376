import { compareInstants, type Instant, isNewestFirst, MICROSECOND } from '../../base/time.ts';
import type { Page } from '../../model/tools.ts';
import type { ToolContext } from '../context.ts';
import { EVERYTHING, type Listing } from './listing.ts';
import { collectPartial, paginate } from './paginate.ts';

// `inWindows` is patient, since it is made for hundreds of pages. This is for about ten, which a person waits for. As
// there, the order of results decides only where to cut: every window is paged to its own end.

/** A list that still fills a page this many pages back, by its first page's pace, is long enough to cut. */
const SCOUTED_PAGES = 7.2;
const WINDOWS = 3;
/** A little under a page, so that a window which has grown still fits into one. */
const SHARE_OF_A_PAGE = 0.93;
const MOST_CUTS = 14;

type Gathered<T> = Page<T> & { failure?: unknown };

/** Times that would cut these records into windows of about a page. A later `gather` of much the same list can use them. */
export function cutsFor<T>({ timeOf, largestPage }: Listing<T>, records: T[]): Instant[] {
  const times = records.flatMap((record) => timeOf?.(record) ?? []).sort((a, b) => compareInstants(b, a));
  const size = Math.floor(largestPage * SHARE_OF_A_PAGE);
  const step = size * Math.ceil(times.length / size / (MOST_CUTS + 1));
  return times.length > 3 * largestPage ? times.filter((_, index) => index > 0 && index % step === 0) : [];
}

/** A whole listing, in no order, in few round trips. `known` are cuts from an earlier time, the latest first. */
export async function gather<T>(
  context: ToolContext,
  listing: Listing<T>,
  pageSize?: number,
  known: Instant[] = [],
): Promise<Gathered<T>> {
  const between = (since?: Instant, until?: Instant): AsyncGenerator<Page<T>> => {
    // A hair wider, which is right whether or not the service includes its bounds.
    const range = { since: since && since - MICROSECOND, until: until && until + MICROSECOND };
    return paginate(context, { ...listing, range }, { ...EVERYTHING, pageSize });
  };
  const windows = (cuts: Instant[]): AsyncGenerator<Page<T>>[] =>
    cuts.map((cut, index) => between(cut, cuts[index - 1]));
  const parts: Gathered<T>[] = [];
  async function advance(pages: AsyncGenerator<Page<T>>): Promise<Page<T>> {
    const part = await pages.next().then(
      ({ value }): Gathered<T> => value ?? { records: [] },
      (failure: unknown) => ({ records: [], failure, next: undefined }),
    );
    parts.push(part);
    return part;
  }

  const whole = between();
  let open = [whole];
  const first = await advance(whole);
  const times = first.records.flatMap((record) => listing.timeOf?.(record) ?? []);
  const [newest, oldest] = [times[0] ?? 0n, times.at(-1) ?? 0n];
  const mayCut =
    first.next && !listing.sources && context.budget.concurrency > 1 && context.budget.remaining > 4 * MOST_CUTS;
  if (mayCut && known.length > 0) open = [...windows(known), between(undefined, known.at(-1))];
  else if (mayCut && newest > oldest && isNewestFirst(times)) {
    const reach = BigInt(
      Math.round((Number(newest - oldest) / times.length) * (pageSize ?? listing.largestPage) * SCOUTED_PAGES),
    );
    const cuts = Array.from(
      { length: WINDOWS },
      (_, index) => newest - (reach * BigInt(index + 1)) / BigInt(WINDOWS),
    ).map((cut) => cut - (cut % MICROSECOND));
    const beyond = between(undefined, cuts.at(-1));
    const [second, scouted] = await Promise.all([
      advance(whole),
      (cuts.at(-1) ?? 0n) > MICROSECOND ? advance(beyond) : undefined,
    ]);
    if (second.next && scouted?.next) open = [...windows(cuts), beyond];
    else await beyond.return(undefined);
  }
  if (!open.includes(whole)) await whole.return(undefined);

  parts.push(...(await Promise.all(open.map(collectPartial))));
  return {
    records: [
      ...new Map(parts.flatMap(({ records }) => records).map((record) => [listing.idOf(record), record])).values(),
    ],
    shortfall: parts.find((part) => part.shortfall)?.shortfall,
    failure: parts.find((part) => part.failure)?.failure,
  };
}

import { compareInstants, contains, type Instant, MICROSECOND, MILLISECOND, type Range } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, Shortfall } from '../../model/tools.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { paginate } from '../../paging/paginate.ts';
import type { ToolContext } from '../../service/context.ts';
import { HISTORY_PAGE, historyListing } from '../../service/history.ts';

// The service pages only backwards, and a feed has to go forwards without first fetching all that there is.

const LARGEST_BATCH = 4000;
const SMALLEST_BATCH = 100;
const GROWTH = 4;
/** The messages from which a span's size is judged. */
const SAMPLE = 150;

export interface ForwardOptions {
  /** How many messages are likely to be wanted. Fewer make the first batch smaller, and sooner. */
  wanted: number;
  pageSize?: number;
}

export interface ForwardBatch {
  /** Oldest first. */
  messages: Message[];
  shortfall?: Shortfall;
  isLast?: boolean;
}

/** The time from one message to the next, among the earliest of these. */
function paceOf(newestFirst: Message[]): Instant {
  const times = newestFirst.slice(-HISTORY_PAGE).map(timeOf);
  const pace = ((times[0] ?? 0n) - (times.at(-1) ?? 0n)) / BigInt(times.length);
  return pace > MILLISECOND ? pace - (pace % MICROSECOND) : MILLISECOND;
}

/**
 * A place's messages from a time on, in batches. It pages backwards. If that shows much more to come, it keeps those
 * pages for last, and first reads the time before them in smaller spans. `latest` is a first page that is already here.
 */
export async function* readForward(
  context: ToolContext,
  place: Place,
  range: Range & { since: Instant },
  { wanted, pageSize }: ForwardOptions,
  latest?: Page<Message>,
): AsyncGenerator<ForwardBatch> {
  let size = Math.max(SMALLEST_BATCH, Math.min(wanted, LARGEST_BATCH));
  let wasEmpty = false;

  async function* readSpan(
    since: Instant,
    until: Instant | undefined,
    first?: Page<Message>,
  ): AsyncGenerator<ForwardBatch> {
    let tail: Message[] = [];
    let shortfall: Shortfall | undefined;
    let hasMore = false;
    const isTooMany = (from: Instant): boolean => timeOf(tail.at(-1) as Message) - from > BigInt(size) * paceOf(tail);
    const pages = first
      ? [first]
      : paginate(context, historyListing(context, place, { since, until }), { ...EVERYTHING, pageSize });
    for await (const page of pages) {
      tail = tail.concat(page.records);
      shortfall ??= page.shortfall;
      hasMore = Boolean(page.next);
      // After the first few pages, others are fetched ahead, and would be lost by stopping.
      const isEarly = tail.length - page.records.length < SAMPLE;
      const mayStop = isEarly ? tail.length >= Math.min(SAMPLE, size / 2) : tail.length >= 2 * size;
      if (hasMore && mayStop && isTooMany(since)) break;
    }

    if (hasMore) {
      const oldest = timeOf(tail.at(-1) as Message);
      let from = since;
      while (isTooMany(from)) {
        // An empty span shows that the pace does not hold that far back, so the start is found by halving.
        const step = wasEmpty ? (oldest - from) / 2n : (BigInt(size) * paceOf(tail) * (size < SAMPLE ? 4n : 8n)) / 10n;
        const end = from + step - (step % MICROSECOND);
        yield* readSpan(from, end);
        from = end;
      }
      // The page may have ended among messages of one instant, so all of those are asked for again.
      tail = tail.filter((message) => timeOf(message) > oldest);
      yield* readSpan(from, oldest + 1n);
    }
    wasEmpty = tail.length === 0 && !hasMore;
    yield { messages: oldestFirst(tail), shortfall, isLast: until === range.until };
    if (!wasEmpty) size = Math.min(size * GROWTH, LARGEST_BATCH);
  }

  const inRange = latest?.records.filter((message) => contains(range, timeOf(message))) ?? [];
  const reachesStart = !latest?.next || latest.records.some((message) => timeOf(message) < range.since);
  const isUsable = latest && (reachesStart || inRange.length > 1);
  yield* readSpan(
    range.since,
    range.until,
    isUsable ? { ...latest, records: inRange, next: reachesStart ? undefined : latest.next } : undefined,
  );
}

/** Several places' batches as one stream in order of time. `onEnd` hears of each place when all of it has been taken. */
export async function* mergeForward<Key>(
  sources: Map<Key, AsyncIterator<ForwardBatch> | Iterator<ForwardBatch>>,
  onEnd: (key: Key, error?: unknown) => void,
): AsyncGenerator<ForwardBatch> {
  let readers = [...sources].map(([key, batches]) => ({
    key,
    batches,
    held: [] as Message[],
    isLast: false,
    error: undefined as unknown,
  }));
  while (readers.length > 0) {
    let shortfall: Shortfall | undefined;
    await Promise.all(
      readers.map(async (reader) => {
        try {
          while (reader.held.length === 0 && !reader.isLast) {
            const { value, done } = await reader.batches.next();
            reader.held = done ? [] : value.messages;
            reader.isLast = Boolean(done || value.isLast);
            shortfall ??= value?.shortfall;
          }
        } catch (error) {
          Object.assign(reader, { error, isLast: true });
        }
      }),
    );

    // A message may go out once no place can still bring an earlier one.
    const reaches = readers.flatMap(({ held, isLast }) => (isLast ? [] : timeOf(held.at(-1) as Message)));
    const [reach] = reaches.sort(compareInstants);
    const taken = readers.flatMap(({ held }) => {
      const end = reach === undefined ? -1 : held.findIndex((message) => timeOf(message) > reach);
      return held.splice(0, end < 0 ? held.length : end);
    });
    yield { messages: oldestFirst(taken.reverse()), shortfall };

    const isOver = ({ held, isLast }: (typeof readers)[number]): boolean => isLast && held.length === 0;
    for (const { key, error } of readers.filter(isOver)) onEnd(key, error);
    readers = readers.filter((reader) => !isOver(reader));
  }
}

import type { Instant } from '../base/time.ts';
import { bothOmits, type Page } from '../model/tools.ts';

/** A stream, and how far the merge has come in its current page. */
interface Head<T> {
  pages: AsyncIterator<Page<T>>;
  /** Its place among the streams, which settles ties. */
  rank: number;
  records: T[];
  index: number;
  time: Instant;
}

/**
 * Streams that are each in this order, as one. They start side by side. A merged page ends where some stream's page
 * ends, and only when the reader comes back is that stream asked for more. So a stream that goes on after a `yield`
 * knows that all its records have been dealt with. Records of one instant come in the order of their streams.
 */
export async function* mergeByTime<T>(
  streams: AsyncIterable<Page<T>>[],
  timeOf: (record: T) => Instant,
  order: 'newest' | 'oldest',
): AsyncGenerator<Page<T>> {
  const heads = streams.map(
    (stream, rank): Head<T> => ({ pages: stream[Symbol.asyncIterator](), rank, records: [], index: 0, time: 0n }),
  );
  /** Those that have a record to give. The last one's is next. */
  const queue: Head<T>[] = [];

  function comesBefore(a: Head<T>, b: Head<T>): boolean {
    if (a.time === b.time) return a.rank < b.rank;
    return order === 'newest' ? a.time > b.time : a.time < b.time;
  }

  function enqueue(head: Head<T>): void {
    head.time = timeOf(head.records[head.index] as T);
    let [low, high] = [0, queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (comesBefore(head, queue[middle] as Head<T>)) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, head);
  }

  /** Takes a stream's next page into the queue. Returns the stream if that page was empty. */
  async function refill(head: Head<T>, merged: Page<T>): Promise<Head<T>[]> {
    const { done, value: page } = await head.pages.next();
    if (done) return [];
    merged.whyIncomplete ??= page.whyIncomplete;
    merged.omits = bothOmits(merged.omits, page.omits);
    if (page.records.length === 0) return [head];
    head.records = page.records;
    head.index = 0;
    enqueue(head);
    return [];
  }

  /** Moves records until a stream's page is used up, and returns that stream. */
  function drain(merged: Page<T>): Head<T>[] {
    for (let head = queue.pop(); head; head = queue.pop()) {
      merged.records.push(head.records[head.index] as T);
      head.index++;
      if (head.index === head.records.length) return [head];
      enqueue(head);
    }
    return [];
  }

  try {
    let usedUp = heads;
    while (usedUp.length > 0) {
      const merged: Page<T> = { records: [] };
      const empty = (await Promise.all(usedUp.map((head) => refill(head, merged)))).flat();
      usedUp = empty.length > 0 ? empty : drain(merged);
      if (usedUp.length > 0) yield merged;
    }
  } finally {
    // Not awaited: a stream that is in the middle of a request would end only after it.
    for (const { pages } of heads) pages.return?.().catch(() => {});
  }
}

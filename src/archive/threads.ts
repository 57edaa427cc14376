import { groupBy } from '../base/collections.ts';
import type { Instant } from '../base/time.ts';
import { type Message, timeOf } from '../model/records.ts';
import type { Found, Ref } from './store.ts';

/** Most replies come within this many messages of their thread's start, and so need not be remembered for long. */
const STRETCH = 300;

type Reading = () => AsyncIterable<Found[]>;

/** `isOver` says whether a stretch ends before the next message. */
async function* stretches(
  batches: AsyncIterable<Found[]>,
  isOver: (stretch: Found[], next: Found) => boolean,
): AsyncGenerator<Found[]> {
  let stretch: Found[] = [];
  for await (const batch of batches) {
    for (const found of batch) {
      if (stretch.length > 0 && isOver(stretch, found)) {
        yield stretch;
        stretch = [];
      }
      stretch.push(found);
    }
  }
  yield stretch;
}

/** In the order of their first messages. */
function threadsIn(stretch: Found[]): [Found, ...Found[]][] {
  return [...groupBy(stretch, ({ message }) => message.threadId ?? message).values()];
}

/** Messages in pages, each thread together where it begins. It reads them twice, oldest first, to hold few in memory. */
export async function* inThreadOrder(read: Reading): AsyncGenerator<Message[]> {
  const lateReplies = new Map<string | undefined, Ref[]>();
  const starts: Instant[] = [];
  function isFull(stretch: Found[], { message }: Found): boolean {
    if (stretch.length < STRETCH || timeOf(message) <= timeOf((stretch.at(-1) as Found).message)) return false;
    starts.push(timeOf(message));
    return true;
  }
  for await (const stretch of stretches(read(), isFull)) {
    for (const thread of threadsIn(stretch)) {
      const { threadId, threadedReply } = thread[0].message;
      if (threadId && threadedReply)
        lateReplies.set(threadId, (lateReplies.get(threadId) ?? []).concat(thread.map(({ ref }) => ref)));
    }
  }

  let passed = 0;
  const isAtStart = (_: Found[], { message }: Found): boolean => {
    const start = starts[passed];
    const isStart = start !== undefined && timeOf(message) >= start;
    if (isStart) passed++;
    return isStart;
  };
  for await (const stretch of stretches(read(), isAtStart)) {
    yield threadsIn(stretch).flatMap((thread) => {
      const late = lateReplies.get(thread[0].message.threadId);
      const here = late && thread[0].message.threadedReply ? [] : thread.map(({ message }) => message);
      return here.concat(late?.splice(0).map((ref) => ref.load()) ?? []);
    });
  }
}

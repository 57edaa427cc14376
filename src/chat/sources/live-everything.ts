import { DAY_MS, fromMs } from '../../base/time.ts';
import { type Query, splitByPlace } from '../../model/query/query.ts';
import type { Message } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { isIdleSince } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { searchLive } from '../search/live-search.ts';
import { isInScope } from '../search/local-filter.ts';

/** From a day to all of Chat's history in six periods. */
const WIDENING = 8n;

/** With no start to read back to, ever longer periods are read, so that only conversations active in them cost a request. */
export async function* everythingLive(
  chat: ChatContext,
  query: Query,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const read = (range: Query['range']): AsyncGenerator<Page<Message>> =>
    searchLive(chat, { ...query, range }, { ...options, thorough: true });
  if (query.range.since !== undefined || splitByPlace(query)) return yield* read(query.range);
  if (options.limit === Number.POSITIVE_INFINITY) return yield* read({ ...query.range, since: 0n });

  const { records } = await chat.directory.refresh(undefined);
  const conversations = records.filter((conversation) => isInScope(query.term, conversation));
  let { until } = query.range;
  const end = until ?? fromMs(chat.serverClock.now());
  for (let length = fromMs(DAY_MS); length < end; length *= WIDENING) {
    const since = end - length;
    // Once every conversation has to be read, a start would save nothing.
    if (!conversations.some((one) => isIdleSince(one, since))) break;
    for await (const page of read({ since, until })) yield { ...page, next: page.next ?? 'earlier' };
    until = since;
  }
  yield* read({ since: 0n, until });
}

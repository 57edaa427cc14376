import { fromMs, type Instant } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import type { Conversation, Message } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import { PAGE_BY_PAGE } from '../paging/listing.ts';
import { oldestFirst } from '../paging/paginate.ts';
import type { ToolContext } from '../service/context.ts';
import { HISTORY_PAGE, historyListing, listMessages } from '../service/history.ts';
import { searchAll } from '../service/search.ts';
import type { ServerClock } from '../service/server-clock.ts';
import type { ChangeSource } from './source.ts';

export function latestPage(
  context: ToolContext,
  place: Place,
  until?: Instant,
  pageSize = HISTORY_PAGE,
): Promise<Page<Message>> {
  const size = Math.min(pageSize, HISTORY_PAGE);
  return listMessages(context, place, { range: { until }, size, signal: context.signal });
}

/** For `changes`: asks the service everything. `list` gives its conversations as they are now. */
export function serviceSource(
  context: ToolContext & { serverClock: ServerClock },
  list: () => Promise<Page<Conversation>>,
  pageSize?: number,
): ChangeSource {
  const { serverClock } = context;
  const now = (): Instant => fromMs(serverClock.reached());
  return {
    now,
    async conversations() {
      const { records, whyIncomplete } = await list();
      return { conversations: records, isCut: Boolean(whyIncomplete), listedAt: now() };
    },
    latest: (place, until) => latestPage(context, place, until, pageSize),
    history: (place, period) => oldestFirst(context, historyListing(context, place, period), { pageSize }),
    search: (period) => searchAll(context, {}, period, PAGE_BY_PAGE),
  };
}

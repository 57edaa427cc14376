import { formatInstant, MICROSECOND } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { TypedRange } from '../../model/time-input.ts';
import type { Page, WhyIncomplete } from '../../model/tools.ts';
import { oldestFirst } from '../../paging/paginate.ts';
import { historyListing } from '../../service/history.ts';
import type { ChatContext, HistoryOptions } from '../context.ts';

/**
 * A reply is put under its thread only within a page. For any other, the thread's first message is looked up, 25 at
 * most for a page. At this size that is fewer requests than the page itself took, and a second or two of fetching.
 */
const MESSAGES_GROUPED = 2000;

/** Pages joined until they hold `size` records. What has come before a failure is still given. */
async function* joined(pages: AsyncIterable<Page<Message>>, size: number): AsyncGenerator<Page<Message>> {
  let held: Page<Message> = { records: [] };
  try {
    for await (const { records, next, whyIncomplete } of pages) {
      held = { records: held.records.concat(records), next, whyIncomplete: held.whyIncomplete ?? whyIncomplete };
      if (next && held.records.length < size) continue;
      yield held;
      held = { records: [] };
    }
  } catch (error) {
    if (held.records.length > 0) yield held;
    throw error;
  }
}

/** A page holds whole instants, so what is missing begins right after its last message. */
function missingAfter(last: Message): WhyIncomplete {
  const since = formatInstant(timeOf(last) + MICROSECOND);
  return { message: `The later messages are missing. For those, use --since ${since}`, fix: '' };
}

/** All of a place in Chat itself, oldest first, given as it comes. */
export async function* liveHistory(
  chat: ChatContext,
  place: Place,
  range: TypedRange,
  options: HistoryOptions,
): AsyncGenerator<Page<Message>> {
  const pages = oldestFirst(chat, historyListing(chat, place, range), options);
  let last: Message | undefined;
  let next: string | undefined;
  try {
    for await (const page of joined(pages, options.byThread ? MESSAGES_GROUPED : 1)) {
      last = page.records.at(-1) ?? last;
      next = page.next;
      yield page;
    }
  } catch (error) {
    if (last) yield { records: [], next, whyIncomplete: missingAfter(last) };
    throw error;
  }
}

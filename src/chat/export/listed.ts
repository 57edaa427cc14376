import { type Instant, latest, type Range } from '../../base/time.ts';
import { type Conversation, type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { Chain } from '../../paging/chain.ts';
import type { Listing } from '../../paging/listing.ts';
import type { ToolContext } from '../../service/context.ts';
import { HISTORY_PAGE, historyListing, surePage, timesOf } from '../../service/history.ts';
import { activityOf, isListAhead } from '../../sync/activity.ts';

// What the service lists proves something. What it leaves out, a token or a whole reply, proves nothing.

/** Where the service's list of what was sent before `until` begins: its pages until `isEnough`, or until it ends. */
export async function listFrom(
  context: ToolContext,
  conversationId: string,
  { until, size = HISTORY_PAGE }: { until?: Instant; size?: number },
  isEnough: (listed: Message[]) => boolean,
): Promise<Page<Message>> {
  const place = { conversationId };
  const listing: Listing<Message> = {
    ...historyListing(context, place, { until }),
    fetch: (request) => surePage(context, place, request, ({ records }) => isEnough(records)),
  };
  const chain = new Chain(listing, {});
  const records: Message[] = [];
  for (;;) {
    const page = await chain.advance(size, context.signal);
    records.push(...page.records);
    if (!chain.position || page.whyIncomplete || isEnough(records)) return { ...page, records };
  }
}

/** Whether the list of conversations knows of something later than a conversation's latest page shows. */
export function lacksLatest(conversation: Conversation, page: Message[]): boolean {
  const activity = activityOf(conversation);
  return activity !== undefined && isListAhead(activity, (latest(...page.map(timeOf)) ?? 0n) + 1n);
}

/** The times in which a latest page shows that there is no other message. The next page may have more of its last instant. */
export function coveredPeriod({ records, whyIncomplete }: Page<Message>, isDoubted: boolean): Range | undefined {
  const times = timesOf(records);
  const oldest = times.at(-1);
  if (whyIncomplete || oldest === undefined) return undefined;
  return { since: oldest + 1n, until: isDoubted ? times[0] : undefined };
}

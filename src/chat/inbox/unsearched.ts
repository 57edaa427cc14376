import { compareInstants, DAY_MS, fromMs, HOUR_MS, type Instant, isNewestFirst } from '../../base/time.ts';
import { type Conversation, type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { collect } from '../../paging/paginate.ts';
import { SEARCH_PAGE, searchAll } from '../../service/search.ts';
import { windowOf, withoutShown } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { OwnMarks } from '../marks/own-marks.ts';

type Searched = Page<Message> & { since: Instant };

/** The first search that `findUnsearched` would make, for a caller that can make it before the conversations are listed. */
export async function searchLastDay(chat: ChatContext, conversationTypes: string[] = []): Promise<Searched> {
  const since = fromMs(chat.serverClock.now() - DAY_MS - HOUR_MS);
  return { since, ...(await collect(searchAll(chat, { conversationTypes }, { since }, { limit: SEARCH_PAGE }))) };
}

/** The time after which a search's first page lacks nothing. Undefined if its order does not tell. */
function reachOf({ records, next }: Page<Message>, since: Instant): Instant | undefined {
  if (!next) return since - 1n;
  const times = records.map(timeOf);
  return isNewestFirst(times) ? times.at(-1) : undefined;
}

/** The conversations with activity in the last day that search cannot see. `seen` is what it has shown already. */
export async function findUnsearched(
  chat: ChatContext,
  conversations: Conversation[],
  seen: Message[],
  first?: Searched,
): Promise<Conversation[]> {
  const ownMarks = new OwnMarks(chat);
  const dayAgo = fromMs(chat.serverClock.reached() - DAY_MS);

  const recent = conversations.filter((conversation) => {
    const { since } = windowOf(conversation);
    return since >= dayAgo && (ownMarks.readTo(conversation) ?? 0n) <= since;
  });
  let open = withoutShown(recent, seen).sort((a, b) => compareInstants(windowOf(b).since, windowOf(a).since));
  const unsearched: Conversation[] = [];

  // Results in order of time settle every conversation that they reach past, and the next search starts at the rest.
  for (let made = first; open[0]; made = undefined) {
    const range = { since: windowOf(open.at(-1) ?? open[0]).since, until: windowOf(open[0]).until };
    const page =
      made && made.since <= range.since ? made : await collect(searchAll(chat, {}, range, { limit: SEARCH_PAGE }));
    const reach = reachOf(page, range.since);
    const rest = withoutShown(open, page.records);
    const left = rest.filter((one) => reach === undefined || windowOf(one).since <= reach);
    unsearched.push(...rest.filter((one) => !left.includes(one)));
    const isStuck = reach === undefined || (left[0] === open[0] && !made);
    open = left;
    if (isStuck) break;
  }

  const found = await Promise.all(
    open.map((one) => collect(searchAll(chat, { conversationId: one.conversationId }, windowOf(one), { limit: 1 }))),
  );
  return [...unsearched, ...open.filter((_, index) => found[index]?.records.length === 0)];
}

import { conversationOf } from '../../model/links.ts';
import { placedTerm, type Query } from '../../model/query/query.ts';
import { describe, narrowed, required } from '../../model/query/term.ts';
import { type Conversation, isDirectOrGroup, type Message } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { type Listing, type ListOptions, PAGE_BY_PAGE, type PageRequest } from '../../paging/listing.ts';
import { paginate } from '../../paging/paginate.ts';
import { HISTORY_PAGE, historyListing, MESSAGE_FACTS } from '../../service/history.ts';
import { searchAll } from '../../service/search.ts';
import { isIdleSince, searchIdle } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { isInScope, messageFilter } from './local-filter.ts';
import { noteUnmatchedSpaces } from './query.ts';

// Searches that read conversations, to find what Google's search leaves out.

/** Its page tokens are always our own, which a later run can tell from those of a search. */
export function readingListing(chat: ChatContext, { range, ...query }: Query): Listing<Message> {
  // One of several places may have a period of its own.
  const times = required(query.term, 'after', 'before');
  function fetch(request: PageRequest): Promise<Page<Message>> {
    const history = historyListing(chat, query.place ?? { conversationId: request.source ?? '' }, range);
    const size = Math.min(request.size, HISTORY_PAGE);
    return history.fetch({ ...request, range: narrowed(request.range, times), size });
  }
  return {
    ...MESSAGE_FACTS,
    fetch,
    largestPage: HISTORY_PAGE,
    isNewestFirst: true,
    query: ['reading', describe(placedTerm(query))],
    range: { ...range, moving: true },
    keep: messageFilter(chat, placedTerm(query)),
  };
}

/** Every match, from reading each conversation that was active in the range. */
export async function* readMatches(
  chat: ChatContext,
  query: Query,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const listing = readingListing(chat, query);
  if (options.pageToken) return yield* paginate(chat, listing, options);

  const { records, whyIncomplete } = await chat.directory.refresh(undefined);
  noteUnmatchedSpaces(chat, query.term, records);
  const since = query.range.since ?? 0n;
  const inScope = records.filter((conversation) => isInScope(query.term, conversation));
  const idle = inScope.filter((conversation) => isIdleSince(conversation, since));
  const idleIds = new Set(idle.map((conversation) => conversation.conversationId));
  const search = searchAll(chat, {}, { since, until: query.range.until }, PAGE_BY_PAGE);
  const woken = await searchIdle(search, idle, (message) => idleIds.has(conversationOf(message)));
  // If one reply has moved nothing, any space may hold another that search cannot see.
  const mayHoldReplies = (one: Conversation): boolean =>
    woken.has(one.conversationId) || (woken.size > 0 && !isDirectOrGroup(one.conversationType));
  const sources = inScope.filter((one) => !isIdleSince(one, since) || mayHoldReplies(one));
  if (whyIncomplete) yield { records: [], whyIncomplete };
  yield* paginate(chat, { ...listing, sources: sources.map((one) => one.conversationId) }, options);
}

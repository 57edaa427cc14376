import { hasKind } from '../base/errors.ts';
import { type JsonObject, withoutEmpty } from '../base/json.ts';
import { compareInstants, type Range } from '../base/time.ts';
import { conversationOf } from '../model/links.ts';
import { isMessage } from '../model/record-shapes.ts';
import { type Message, timeOf } from '../model/records.ts';
import type { TypedRange } from '../model/time-input.ts';
import type { CallOptions, Page } from '../model/tools.ts';
import { EVERYTHING, type Listing, type ListOptions, type PageRequest } from '../paging/listing.ts';
import { collectWhole, paginate } from '../paging/paginate.ts';
import { rejectsField } from './advice.ts';
import { endingAt, startingAt } from './bounds.ts';
import type { ToolContext } from './context.ts';
import { MESSAGE_FACTS, within } from './history.ts';
import { pageOf, withSureEnd } from './page.ts';

export const SEARCH_PAGE = 100;
/** For this many conversations, searching each costs less than paging past all the others. */
export const MOST_SEARCHED_APART = 8;

/** The service's search parameters, apart from the times. */
export interface SearchParameters extends JsonObject {
  keywords?: string[];
  conversationId?: string;
  sender?: string;
  isUnread?: boolean;
  hasLink?: boolean;
  mentionsMe?: boolean;
  hasAttachment?: boolean;
  conversationIncludesUser?: string;
  spaceDisplayNames?: string[];
  conversationTypes?: string[];
}

/** A search as the service runs it. Each source is one conversation, searched in place of the named spaces. */
export function searchListing(
  context: ToolContext,
  parameters: SearchParameters,
  range: TypedRange,
  purpose?: CallOptions['purpose'],
): Listing<Message> {
  let sendsAttachmentFilter = parameters.hasAttachment;
  const readable = parameters.conversationId ? undefined : context.readable;

  async function fetch(request: PageRequest): Promise<Page<Message>> {
    const { source, token, size, signal } = request;
    const hasAttachment = sendsAttachmentFilter;
    const searchParameters = withoutEmpty({
      ...parameters,
      ...(source && { conversationId: source, spaceDisplayNames: undefined }),
      hasAttachment,
      ...startingAt(request.range.since),
      ...endingAt(request.range.until),
    });
    const call = {
      name: 'search_messages',
      arguments: withoutEmpty({ searchParameters, pageSize: size, pageToken: token }),
    };
    const ask = async (): Promise<Page<Message>> =>
      pageOf(await context.tools.call(call, { signal, purpose }), 'messages', isMessage);
    try {
      // Finding nothing is usual for a search, but not after a token has promised more.
      const page = await withSureEnd(ask, { size, expectsRecords: token !== undefined });
      return { ...page, records: within(request.range, page.records) };
    } catch (error) {
      // A policy may name a conversation that the user has left.
      if (source && readable?.includes(source) && hasKind(error, 'notFound')) return { records: [] };
      if (!hasAttachment || !rejectsField(error, /has_?attachment/i)) throw error;
      sendsAttachmentFilter = false;
      return fetch(request);
    }
  }

  const listing = {
    fetch,
    largestPage: SEARCH_PAGE,
    query: ['search', withoutEmpty(parameters)],
    range,
    ...MESSAGE_FACTS,
  };
  if (!readable) return listing;
  const isFew = readable.length <= MOST_SEARCHED_APART && !parameters.spaceDisplayNames?.length;
  return { ...listing, sources: isFew ? readable : undefined, isSparse: !isFew };
}

export function searchAll(
  context: ToolContext,
  parameters: SearchParameters,
  range: Range = {},
  options: ListOptions = EVERYTHING,
): AsyncGenerator<Page<Message>> {
  return paginate(context, searchListing(context, parameters, range), options);
}

/** A search of the stretch of time that these messages span, and of their conversation if they share one. */
export function listingAmong(
  context: ToolContext,
  messages: Message[],
  parameters: SearchParameters,
  purpose?: CallOptions['purpose'],
): Listing<Message> {
  const times = messages.map(timeOf).sort(compareInstants);
  const range = { since: times[0] ?? 0n, until: (times.at(-1) ?? 0n) + 1n };
  const ids = [...new Set(messages.map(conversationOf))];
  return searchListing(
    context,
    { ...parameters, conversationId: ids.length === 1 ? ids[0] : undefined },
    range,
    purpose,
  );
}

/** What that search finds, by ID. */
export async function searchAmong(
  context: ToolContext,
  messages: Message[],
  parameters: SearchParameters,
): Promise<Map<string, Message>> {
  const { records } = await collectWhole(paginate(context, listingAmong(context, messages, parameters), EVERYTHING));
  return new Map(records.map((message) => [message.messageId, message]));
}

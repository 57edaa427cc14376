import { AppError } from '../base/errors.ts';
import { withoutEmpty } from '../base/json.ts';
import { contains, fromMs, type Instant, isNewestFirst, parseInstant, type Range, SECOND_MS } from '../base/time.ts';
import { type Place, parsePlace } from '../model/links.ts';
import { isMessage } from '../model/record-shapes.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { TypedRange } from '../model/time-input.ts';
import type { CallOptions, Page } from '../model/tools.ts';
import type { Listing, PageRequest } from '../paging/listing.ts';
import { collect, paginate } from '../paging/paginate.ts';
import { endingAt } from './bounds.ts';
import type { ToolContext } from './context.ts';
import { pageOf, withSureEnd } from './page.ts';

export const HISTORY_PAGE = 50;

export const MESSAGE_FACTS = {
  idOf: (message: Message): string => message.messageId,
  timeOf: (message: Message): Instant | undefined => parseInstant(message.createTime),
  lengthOf: (message: Message): number => message.plaintextBody?.length ?? 0,
};

/** The longest that a message is taken to need, from the time that it bears, until it can be listed. */
export const STORE_DELAY = fromMs(5 * SECOND_MS);

/** The times of those that have one. In a page, the newest is first. */
export function timesOf(messages: Message[]): Instant[] {
  return messages.flatMap(({ createTime }) => parseInstant(createTime) ?? []);
}

/** A message with no time is kept, since nothing shows that it lies outside. */
export function within(range: Range, messages: Message[]): Message[] {
  return messages.filter((message) => !message.createTime || contains(range, timeOf(message)));
}

/** Whatever reads a history relies on its documented order. Only a list that came whole can be put right. */
function newestFirst(page: Page<Message>, isWholeList: boolean): Page<Message> {
  if (isNewestFirst(timesOf(page.records))) return page;
  if (isWholeList) return { ...page, records: oldestFirst(page.records).reverse() };
  throw new AppError(
    'failure',
    'The service did not list messages newest first, as its documentation says that it does.',
    'Nothing that reads a conversation can be trusted until that is mended. Please report it.',
  );
}

/** One request, with its reply taken at its word. */
export async function listMessages(
  context: ToolContext,
  { conversationId, threadId }: Place,
  { range, token, size, signal }: PageRequest,
  purpose?: CallOptions['purpose'],
): Promise<Page<Message>> {
  const args = withoutEmpty({ conversationId, threadId, ...endingAt(range.until), pageSize: size, pageToken: token });
  const result = await context.tools.call({ name: 'list_messages', arguments: args }, { signal, purpose });
  const page = pageOf(result, 'messages', isMessage);
  return newestFirst(page, !token && !page.next && page.records.length < size);
}

/** One page, asked for again if it ends in a doubtful way and is not `isSettled` by what it holds. */
export function surePage(
  context: ToolContext,
  place: Place,
  request: PageRequest,
  isSettled: (page: Page<Message>) => boolean,
  purpose?: CallOptions['purpose'],
): Promise<Page<Message>> {
  // One message alone would not show the order.
  const size = Math.max(request.size, 2);
  const ask = (): Promise<Page<Message>> => listMessages(context, place, { ...request, size }, purpose);
  return withSureEnd(ask, { size, expectsRecords: true }, isSettled);
}

/** Whether a page of a history holds a message from before `since`, which proves that none since is still to come. */
export function reachesBefore({ records }: Page<Message>, since: Instant | undefined): boolean {
  return since !== undefined && records.some((message) => message.createTime && timeOf(message) < since);
}

/**
 * Everything said in a conversation or thread, newest first, including what search does not see. The start of the range
 * is not sent: an earlier message is better proof that the range is over than a missing token is.
 */
export function historyListing(
  context: ToolContext,
  place: Place,
  range: TypedRange,
  purpose?: CallOptions['purpose'],
): Listing<Message> {
  return {
    async fetch(request) {
      const isOver = (page: Page<Message>): boolean => reachesBefore(page, request.range.since);
      const page = await surePage(context, place, request, isOver, purpose);
      return { ...page, records: within(request.range, page.records), next: isOver(page) ? undefined : page.next };
    },
    largestPage: HISTORY_PAGE,
    isNewestFirst: true,
    query: ['history', place.conversationId, place.threadId],
    range,
    ...MESSAGE_FACTS,
  };
}

/** No tool fetches one message, so its thread is read. A conversation without threads may hold it under none. */
export async function findMessage(context: ToolContext, place: Place): Promise<Message> {
  const { conversationId, messageId = '', threadId = parsePlace(messageId)?.threadId } = place;
  const keep = (messages: Message[]): Message[] => messages.filter((message) => message.messageId === messageId);
  for (const where of [...(threadId ? [{ conversationId, threadId }] : []), { conversationId }]) {
    const listing = { ...historyListing(context, where, {}, 'lookup'), keep };
    const [message] = (await collect(paginate(context, listing, { limit: 1 }))).records;
    if (message?.createTime) return message;
  }
  throw new AppError('notFound', `There is no message ${messageId}.`, 'It may have been deleted.');
}

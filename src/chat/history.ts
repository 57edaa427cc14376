import { AppError } from '../base/errors.ts';
import { withoutEmpty } from '../base/json.ts';
import { contains, formatBound, type Instant, MICROSECOND, parseInstant } from '../base/time.ts';
import { type Place, parsePlace } from '../model/links.ts';
import { isMessage } from '../model/record-shapes.ts';
import type { Message } from '../model/records.ts';
import type { TypedRange } from '../model/time-input.ts';
import type { CallOptions, Page } from '../model/tools.ts';
import type { ToolContext } from './context.ts';
import { EVERYTHING, type Listing } from './paging/listing.ts';
import { pageOf } from './paging/page.ts';
import { collect, paginate } from './paging/paginate.ts';

export const HISTORY_PAGE = 50;

export const MESSAGE_FACTS = {
  idOf: (message: Message): string => message.messageId,
  timeOf: (message: Message): Instant | undefined => parseInstant(message.createTime),
  lengthOf: (message: Message): number => message.plaintextBody?.length ?? 0,
};

/** Everything said in a conversation or thread, newest first, including what search does not see. */
export function historyListing(
  context: ToolContext,
  { conversationId, threadId }: Place,
  range: TypedRange,
  purpose?: CallOptions['purpose'],
): Listing<Message> {
  return {
    async fetch({ range: asked, token, size, signal }) {
      const args = withoutEmpty({
        conversationId,
        threadId,
        // This tool probably leaves out a message at its very start time.
        startTime: formatBound(asked.since === undefined ? undefined : asked.since - MICROSECOND),
        endTime: formatBound(asked.until),
        pageSize: size,
        pageToken: token,
      });
      const result = await context.tools.call({ name: 'list_messages', arguments: args }, { signal, purpose });
      const page = pageOf(result, 'messages', isMessage);
      const isInRange = (time: Instant | undefined): boolean => time === undefined || contains(asked, time);
      return { ...page, records: page.records.filter((message) => isInRange(MESSAGE_FACTS.timeOf(message))) };
    },
    largestPage: HISTORY_PAGE,
    query: ['history', conversationId, threadId],
    range,
    ...MESSAGE_FACTS,
  };
}

export function wholeHistory(context: ToolContext, place: Place, range: TypedRange): Promise<Page<Message>> {
  return collect(paginate(context, historyListing(context, place, range), EVERYTHING));
}

/** No tool fetches one message, so its thread is read. A conversation without threads may hold it under none. */
export async function findMessage(context: ToolContext, place: Place): Promise<Message> {
  const { conversationId, messageId = '', threadId = parsePlace(messageId)?.threadId } = place;
  const keep = (messages: Message[]): Message[] => messages.filter((message) => message.messageId === messageId);
  for (const within of [...(threadId ? [{ conversationId, threadId }] : []), { conversationId }]) {
    const listing = { ...historyListing(context, within, {}, 'lookup'), keep };
    const [message] = (await collect(paginate(context, listing, { limit: 1 }))).records;
    if (message?.createTime) return message;
  }
  throw new AppError('notFound', `There is no message ${messageId}.`, 'It may have been deleted.');
}

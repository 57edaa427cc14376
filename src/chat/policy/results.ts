import { objectOf, withoutEmpty } from '../../base/json.ts';
import { isConversation, isMessage } from '../../model/record-shapes.ts';
import { isWithheld, type Message } from '../../model/records.ts';
import type { ToolCall, ToolResult } from '../../model/tools.ts';
import { pageOf } from '../../service/page.ts';

type MayRead = (id: string) => boolean;

/** A quote stays only if it is known to come from where the user may read. A reply quotes its own conversation. */
export function readableMessage(message: Message, mayRead: MayRead): Message {
  const { quotedMessageMetadata: quote } = message;
  if (!quote) return message;
  const origins = [quote.messageId, quote.forwardedMetadata?.conversationId].flatMap((id) => (id ? String(id) : []));
  const isLocal = quote.quoteType === 'REPLY' && !quote.forwardedMetadata;
  if (origins.length > 0 ? origins.every(mayRead) : isLocal) return message;
  return { ...message, quotedMessageMetadata: { quoteType: quote.quoteType, withheld: true } };
}

/** A list is rebuilt from the records that may be read, since any other field of it could hold anything. */
export function readableResult(call: ToolCall, result: ToolResult, mayRead: MayRead, isRaw: boolean): ToolResult {
  // Whether something was dropped is itself a secret, so `omits` goes by what was asked.
  const isWide = call.name.startsWith('search_') && !objectOf(call.arguments.searchParameters).conversationId;
  function rebuilt(key: string, records: object[], nextPageToken: string | undefined): ToolResult {
    const omits = isRaw && (isWide || records.some(isWithheld)) && ['policy'];
    return { ...result, data: withoutEmpty({ [key]: records, nextPageToken, omits }) };
  }

  if (call.name === 'search_conversations') {
    const { records, next } = pageOf(result, 'conversations', isConversation);
    const kept = records.filter(({ conversationId }) => mayRead(conversationId));
    return { ...rebuilt('conversations', kept, next), dropped: records.length - kept.length };
  }
  if (call.name !== 'search_messages' && call.name !== 'list_messages') return result;
  const { records, next } = pageOf(result, 'messages', isMessage);
  const kept = records.flatMap((message) => (mayRead(message.messageId) ? readableMessage(message, mayRead) : []));
  return rebuilt('messages', kept, next);
}

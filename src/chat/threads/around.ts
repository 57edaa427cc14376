import { hasKind } from '../../base/errors.ts';
import { type Place, placeId } from '../../model/links.ts';
import { leaf } from '../../model/query/term.ts';
import type { Message } from '../../model/records.ts';
import { LONGEST_THREAD_READ } from '../../model/threads.ts';
import type { Page } from '../../model/tools.ts';
import { findMessage } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { readThread } from './whole.ts';

const indexIn = (messages: Message[], id: string | undefined): number =>
  messages.findIndex(({ messageId }) => messageId === id);

/** So many messages, with this one as near their middle as can be. */
function centred(messages: Message[], middle: Message, size: number): Message[] {
  const start = indexIn(messages, middle.messageId) - ((size - 1) >> 1);
  const first = Math.max(0, Math.min(start, messages.length - size));
  return messages.slice(first, first + size);
}

/** The message that a place names, unless it has been deleted. */
export async function namedMessage(chat: ChatContext, place: Place, latest: Message[]): Promise<Message | undefined> {
  try {
    return latest[indexIn(latest, place.messageId)] ?? (await findMessage(chat, place));
  } catch (error) {
    if (place.threadId && hasKind(error, 'notFound')) return undefined;
    throw error;
  }
}

/** `limit` messages around these, which follow each other. More, if they are more. */
async function stretchOf(
  chat: ChatContext,
  place: Place,
  named: Message,
  wanted: Message[],
  limit: number,
): Promise<Page<Message>> {
  if (wanted.length >= limit) return { records: centred(wanted, named, LONGEST_THREAD_READ) };
  const middle = wanted[(wanted.length - 1) >> 1] ?? named;
  const neighbours = await chat.source.neighbours(chat, place, limit - 1);
  const records = centred(await neighbours.around(middle), middle, limit);
  return { records, whyIncomplete: neighbours.whyIncomplete };
}

/**
 * A place's latest page if that holds the message which the place names, and otherwise the messages around it.
 * `withThread` asks the same for the message's whole thread, where that is told by time.
 */
export async function pageHolding(
  chat: ChatContext,
  place: Place,
  latest: Page<Message>,
  { limit, withThread }: { limit: number; withThread?: boolean },
): Promise<Page<Message>> {
  const named = await namedMessage(chat, place, latest.records);
  if (!named) return latest;
  if (withThread) await chat.directory.learnOf([place.conversationId], 'lookup');
  const thread = withThread ? await readThread(chat, [named]) : { messages: [named] };
  if (indexIn(latest.records, thread.messages[0]?.messageId) >= 0) return latest;

  const { records, whyIncomplete } = await stretchOf(chat, place, named, thread.messages, limit);
  const fix = place.threadId ? 'For its whole thread, use --all.' : "For the latest, give the conversation's name.";
  const coverage = chat.source.coverage(leaf('in', placeId(place)), {});
  const why = whyIncomplete ?? coverage.whyIncomplete;
  return {
    ...coverage,
    records,
    whyIncomplete: why ?? { message: 'These are only the messages around the one you gave.', fix },
  };
}

import { AppError } from '../base/errors.ts';
import { childOf } from '../base/system.ts';
import { count } from '../base/text.ts';
import { formatInstant, type Instant, MICROSECOND } from '../base/time.ts';
import { conversationIdOf, type Place } from '../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { ToolContext } from './context.ts';
import { wholeHistory } from './history.ts';
import { type MarkResult, mark, markReadCalls, markUnreadCall } from './marks.ts';

export interface Cleared extends MarkResult {
  /** Places where something arrived meanwhile, which stays unread. */
  reopened: string[];
}

/** Marking a conversation leaves its replies unread, so each thread is marked too. */
export function placesOf(messages: Message[]): Place[] {
  const conversationId = conversationIdOf(messages[0]?.messageId ?? '');
  const threadIds = new Set(messages.flatMap((message) => (message.threadedReply && message.threadId) || []));
  return [undefined, ...threadIds].map((threadId) => ({ conversationId, threadId }));
}

/** Where each mark has to go back to, so that what was not shown stays unread. */
async function marksToRestore(context: ToolContext, shown: Message[]): Promise<{ place: Place; from: Instant }[]> {
  const places = placesOf(shown);
  const since = timeOf(shown.at(-1) as Message);
  const now = await wholeHistory(context, places[0] as Place, { since }).catch(() => undefined);
  // When nobody can tell what arrived, a mark just after the last message shown is right either way.
  if (!now || now.shortfall) return places.map((place) => ({ place, from: since + MICROSECOND }));

  const shownIds = new Set(shown.map((message) => message.messageId));
  const arrivals = oldestFirst(now.records).filter((message) => !shownIds.has(message.messageId));
  return places.flatMap((place) => {
    const first = arrivals.find((message) => !place.threadId || message.threadId === place.threadId);
    return first ? { place, from: timeOf(first) } : [];
  });
}

/** Marks conversations that were shown whole. The service marks up to the latest message, seen or not. */
export async function clearInbox(interruptible: ToolContext, conversations: Message[][]): Promise<Cleared> {
  interruptible.signal.throwIfAborted();
  // Stopping between marking and checking could bury a message, so from here on Ctrl-C has to wait.
  const context = { ...interruptible, signal: childOf(new AbortController().signal).signal };
  const places = conversations.flatMap(placesOf);
  const calls = markReadCalls(places);
  context.budget.require(calls.length + conversations.length + places.length);

  const result = await mark(context, calls);
  // Even a call that failed may have moved a mark.
  const restores = (await Promise.all(conversations.map((shown) => marksToRestore(context, shown)))).flat();
  const outcomes = await Promise.all(restores.map(({ place, from }) => mark(context, [markUnreadCall(place, from)])));

  const buried = restores.filter((_, index) => outcomes[index]?.error);
  if (buried.length > 0) {
    const commands = buried.map(
      ({ place, from }) =>
        `  chatmcp mark unread ${place.threadId ?? place.conversationId} --since ${formatInstant(from)}`,
    );
    const cause = outcomes.find((outcome) => outcome.error)?.error;
    throw new AppError(
      cause?.kind ?? 'failure',
      `New messages may be marked read unseen in ${count(buried.length, 'place')}. ${cause?.message}`,
      ['Put the marks back with:', ...commands].join('\n'),
      cause,
    );
  }
  return { ...result, reopened: outcomes.flatMap((outcome) => outcome.marked) };
}

import { conversationIdOf, type Place } from '../base/links.ts';
import { Exit, Problem } from '../base/problem.ts';
import { type Message, oldestFirst, timeOf } from '../base/records.ts';
import { childOf } from '../base/system.ts';
import { count } from '../base/text.ts';
import { formatInstant, type Instant, MICROSECOND } from '../base/time.ts';
import { OutOfRequests } from './allowance.ts';
import type { Caller } from './caller.ts';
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
async function marksToRestore(caller: Caller, shown: Message[]): Promise<{ place: Place; from: Instant }[]> {
  const places = placesOf(shown);
  const since = timeOf(shown.at(-1) as Message);
  const now = await wholeHistory(caller, places[0] as Place, { since }).catch(() => undefined);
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
export async function clearInbox(interruptible: Caller, conversations: Message[][]): Promise<Cleared> {
  interruptible.signal.throwIfAborted();
  // Stopping between marking and checking could bury a message, so from here on Ctrl-C has to wait.
  const caller = { ...interruptible, signal: childOf(new AbortController().signal).signal };
  const places = conversations.flatMap(placesOf);
  const calls = markReadCalls(places);
  const { remaining, used } = caller.allowance;
  if (remaining < calls.length + conversations.length + places.length) throw new OutOfRequests(remaining + used);

  const result = await mark(caller, calls);
  // Even a call that failed may have moved a mark.
  const restores = (await Promise.all(conversations.map((shown) => marksToRestore(caller, shown)))).flat();
  const outcomes = await Promise.all(restores.map(({ place, from }) => mark(caller, [markUnreadCall(place, from)])));

  const buried = restores.filter((_, index) => outcomes[index]?.problem);
  if (buried.length > 0) {
    const commands = buried.map(
      ({ place, from }) =>
        `  chatmcp mark unread ${place.threadId ?? place.conversationId} --since ${formatInstant(from)}`,
    );
    const cause = outcomes.find((outcome) => outcome.problem)?.problem;
    throw new Problem(
      cause?.exitCode ?? Exit.failure,
      `New messages may be marked read unseen in ${count(buried.length, 'place')}. ${cause?.message}`,
      ['Put the marks back with:', ...commands].join('\n'),
      cause,
    );
  }
  return { ...result, reopened: outcomes.flatMap((outcome) => outcome.marked) };
}

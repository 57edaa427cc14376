import { objectOf, textOf, withoutEmpty } from '../base/json.ts';
import type { Place } from '../base/links.ts';
import { asProblem, Exit, Problem } from '../base/problem.ts';
import { type Message, timeOf } from '../base/records.ts';
import { excerpt } from '../base/secrets.ts';
import { count } from '../base/text.ts';
import { formatInstant, type Instant, MICROSECOND } from '../base/time.ts';
import type { ToolCall } from '../base/tools.ts';
import { unreadable } from './advice.ts';
import type { Caller } from './caller.ts';
import { historyListing } from './history.ts';
import { collect, paginate } from './paging/paginate.ts';

const BATCH = 10;

export interface MarkResult {
  marked: string[];
  failed: { id: string; reason: string }[];
  /** What stopped the calls, if something did. */
  problem?: Problem;
}

export function markReadCalls(places: Place[]): ToolCall[] {
  const conversations = [...new Set(places.flatMap((place) => (place.threadId ? [] : place.conversationId)))];
  const threads = [...new Set(places.flatMap((place) => place.threadId ?? []))];
  return Array.from({ length: Math.ceil(Math.max(conversations.length, threads.length) / BATCH) }, (_, index) => {
    const batch = (ids: string[]): string[] => ids.slice(index * BATCH, (index + 1) * BATCH);
    return {
      name: 'mark_as_read',
      arguments: withoutEmpty({ conversationIds: batch(conversations), threadIds: batch(threads) }),
    };
  });
}

/** Leaves unread whatever was sent at `from` or later. */
export function markUnreadCall({ conversationId, threadId }: Place, from: Instant): ToolCall {
  const lastReadTime = formatInstant(from - MICROSECOND);
  return { name: 'mark_as_unread', arguments: { ...(threadId ? { threadId } : { conversationId }), lastReadTime } };
}

/** The IDs in a call, under the field of the reply that would list their failures. */
function entriesOf({ arguments: args }: ToolCall): [failures: string, ids: string[]][] {
  return [
    ['failedConversationReadStates', [args.conversationIds ?? args.conversationId ?? []].flat() as string[]],
    ['failedThreadReadStates', [args.threadIds ?? args.threadId ?? []].flat() as string[]],
  ];
}

/** Makes the calls in turn. A call can succeed while some of its entries fail. */
export async function mark(caller: Caller, calls: ToolCall[]): Promise<MarkResult> {
  const result: MarkResult = { marked: [], failed: [] };
  for (const call of calls) {
    const entries = entriesOf(call);
    try {
      if (result.problem && result.problem.exitCode !== Exit.notFound) throw result.problem;
      const { data } = await caller.tools.call(call, { signal: caller.signal });
      if (entries.some(([field]) => typeof (data[field] ?? {}) !== 'object'))
        throw unreadable('its failures are not a map');
      for (const [field, ids] of entries) {
        for (const [index, id] of ids.entries()) {
          const status = (data[field] as Record<number, unknown> | undefined)?.[index];
          if (status === undefined) result.marked.push(id);
          else result.failed.push({ id, reason: excerpt(textOf(objectOf(status).message) ?? JSON.stringify(status)) });
        }
      }
    } catch (error) {
      result.problem = asProblem(error);
      const reason = result.problem.message;
      result.failed.push(...entries.flatMap(([, ids]) => ids.map((id) => ({ id, reason }))));
    }
  }
  return result;
}

export function markProblem({ failed, problem }: MarkResult): Problem | undefined {
  if (failed.length === 0) return undefined;
  const lines = failed.map(({ id, reason }) => `  ${id}${reason === problem?.message ? '' : `: ${reason}`}`);
  return new Problem(
    problem?.exitCode ?? Exit.failure,
    problem?.message ?? `${count(failed.length, 'item')} could not be marked.`,
    [problem?.fix ?? 'Check that you are still in them.', 'Not marked:', ...lines].join('\n'),
    problem,
  );
}

/** The place and time to mark a message unread from. No tool fetches one message, so its thread is read. */
export async function locate(caller: Caller, place: Place): Promise<{ place: Place; from: Instant }> {
  const { conversationId, messageId } = place;
  const keep = (messages: Message[]): Message[] => messages.filter((message) => message.messageId === messageId);
  // A conversation without threads holds the message under no thread at all.
  for (const within of [place, { conversationId }]) {
    const listing = { ...historyListing(caller, within, {}, 'lookup'), keep };
    const [message] = (await collect(paginate(caller, listing, { limit: 1 }))).records;
    if (!message?.createTime) continue;
    return {
      place: { conversationId, threadId: message.threadedReply ? message.threadId : undefined },
      from: timeOf(message),
    };
  }
  throw new Problem(
    Exit.notFound,
    `There is no message ${messageId}.`,
    'Copy its link again; it may have been deleted.',
  );
}

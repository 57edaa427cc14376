import { type AppError, toAppError } from '../../base/errors.ts';
import { objectOf, textOf, withoutEmpty } from '../../base/json.ts';
import { excerpt } from '../../base/secrets.ts';
import type { Instant } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import type { ToolCall } from '../../model/tools.ts';
import { unreadable } from '../../service/advice.ts';
import { unreadFrom } from '../../service/bounds.ts';
import type { ToolContext } from '../../service/context.ts';
import type { ChatContext } from '../context.ts';
import { CallRefused, DryRunStop } from '../guard.ts';

const BATCH = 10;

export interface MarkResult {
  marked: string[];
  failed: { id: string; reason: string }[];
  /** What stopped the calls, if something did. */
  error?: AppError;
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
  return {
    name: 'mark_as_unread',
    arguments: { ...(threadId ? { threadId } : { conversationId }), ...unreadFrom(from) },
  };
}

/** The IDs in a call, under the field of the reply that would list their failures. */
function entriesOf({ arguments: args }: ToolCall): [failures: string, ids: string[]][] {
  return [
    ['failedConversationReadStates', [args.conversationIds ?? args.conversationId ?? []].flat() as string[]],
    ['failedThreadReadStates', [args.threadIds ?? args.threadId ?? []].flat() as string[]],
  ];
}

/** Makes one call. It can succeed while some of its entries fail. */
async function markOnce(context: ToolContext, call: ToolCall, earlier?: AppError): Promise<MarkResult> {
  const result: MarkResult = { marked: [], failed: [] };
  const entries = entriesOf(call);
  try {
    if (earlier) throw earlier;
    const { data } = await context.tools.call(call, { signal: context.signal });
    if (entries.some(([field]) => typeof (data[field] ?? {}) !== 'object'))
      throw unreadable('its failures are not a map');
    for (const [field, ids] of entries) {
      for (const [index, id] of ids.entries()) {
        const status = (data[field] as Record<number, unknown> | undefined)?.[index];
        if (status === undefined) result.marked.push(id);
        else result.failed.push({ id, reason: excerpt(textOf(objectOf(status).message) ?? JSON.stringify(status)) });
      }
    }
    return result;
  } catch (thrown) {
    if (thrown instanceof CallRefused || thrown instanceof DryRunStop) throw thrown;
    const error = toAppError(thrown);
    return {
      marked: [],
      failed: entries.flatMap(([, ids]) => ids.map((id) => ({ id, reason: error.message }))),
      error,
    };
  }
}

/** The first call goes alone, since whatever stops it, such as a refused approval, would stop them all. */
export async function mark(context: ChatContext, calls: ToolCall[]): Promise<MarkResult> {
  // All or none.
  for (const call of calls) context.policy?.checkCall(call);
  const results: MarkResult[] = [];
  const stopped = (): AppError | undefined =>
    results.map(({ error }) => error).find((error) => error && error.kind !== 'notFound');
  for (const some of [calls.slice(0, 1), calls.slice(1)]) {
    const error = stopped();
    const made = Promise.all(some.map((call) => markOnce(context, call, error)));
    results.push(
      ...(await made.catch((thrown: unknown) =>
        Promise.reject(thrown instanceof DryRunStop ? new DryRunStop(calls) : thrown),
      )),
    );
  }
  return {
    marked: results.flatMap(({ marked }) => marked),
    failed: results.flatMap(({ failed }) => failed),
    error: stopped() ?? results.find(({ error }) => error)?.error,
  };
}

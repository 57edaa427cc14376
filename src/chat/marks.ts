import { type AppError, toAppError, usageError } from '../base/errors.ts';
import { objectOf, textOf, withoutEmpty } from '../base/json.ts';
import { excerpt } from '../base/secrets.ts';
import { formatInstant, type Instant, MICROSECOND } from '../base/time.ts';
import { type Place, placeId } from '../model/links.ts';
import { timeOf } from '../model/records.ts';
import { parseTime } from '../model/time-input.ts';
import type { ToolCall } from '../model/tools.ts';
import { unreadable } from '../service/advice.ts';
import type { ChatContext, ToolContext } from './context.ts';
import { CallRefused, DryRunStop } from './guard.ts';
import { findMessage } from './history.ts';
import { markPlaceOf, OwnMarks } from './inbox/own-marks.ts';
import { resolvePlace } from './names/places.ts';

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
export async function mark(context: ToolContext, calls: ToolCall[]): Promise<MarkResult> {
  const result: MarkResult = { marked: [], failed: [] };
  const notMade: ToolCall[] = [];
  // All or none.
  for (const call of calls) context.policy?.checkCall(call);
  for (const call of calls) {
    const entries = entriesOf(call);
    try {
      if (result.error && result.error.kind !== 'notFound' && notMade.length === 0) throw result.error;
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
    } catch (error) {
      if (error instanceof CallRefused) throw error;
      if (error instanceof DryRunStop) notMade.push(call);
      result.error = toAppError(error);
      const reason = result.error.message;
      result.failed.push(...entries.flatMap(([, ids]) => ids.map((id) => ({ id, reason }))));
    }
  }
  if (notMade.length > 0) throw new DryRunStop(notMade);
  return result;
}

/** The place and time to mark a message unread from. */
async function locate(context: ToolContext, place: Place): Promise<{ place: Place; from: Instant }> {
  const message = await findMessage(context, place);
  return { place: markPlaceOf(message), from: timeOf(message) };
}

/** All of them first, so that one mistyped name changes nothing. */
export async function resolveForWriting(chat: ChatContext, wheres: string[]): Promise<Place[]> {
  const places: Place[] = [];
  for (const where of wheres) places.push(await resolvePlace(chat, where, 'write'));
  return places;
}

export async function markUnread(chat: ChatContext, wheres: string[], since: string | undefined): Promise<MarkResult> {
  const time = since === undefined ? undefined : await parseTime(since, 'since', chat.clock.now());
  const marks: { place: Place; from: Instant }[] = [];
  for (const [index, typed] of (await resolveForWriting(chat, wheres)).entries()) {
    if (time === undefined && !typed.messageId) {
      throw usageError(
        `From where should "${wheres[index]}" be unread?`,
        "Give a message's handle or link, or add --since TIME.",
      );
    }
    marks.push(time === undefined ? await locate(chat, typed) : { place: typed, from: time });
  }
  return moveMarksBack(chat, marks);
}

export async function moveMarksBack(chat: ChatContext, marks: { place: Place; from: Instant }[]): Promise<MarkResult> {
  const result = await mark(
    chat,
    marks.map(({ place, from }) => markUnreadCall(place, from)),
  );
  await new OwnMarks(chat).note(
    marks
      .filter(({ place }) => result.marked.includes(placeId(place)))
      .map(({ place }) => ({ place, readTo: undefined, restoreFrom: undefined, isPartial: false })),
  );
  return result;
}

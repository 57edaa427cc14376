import { AppError, toAppError, usageError } from '../../base/errors.ts';
import { objectOf, textOf, withoutEmpty } from '../../base/json.ts';
import { excerpt } from '../../base/secrets.ts';
import { earliest, fromMs, type Instant } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { timeOf } from '../../model/records.ts';
import { parseTime } from '../../model/time-input.ts';
import type { ToolCall } from '../../model/tools.ts';
import { unreadable } from '../../service/advice.ts';
import { unreadFrom } from '../../service/bounds.ts';
import type { ToolContext } from '../../service/context.ts';
import { findMessage } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import { markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { CallRefused, DryRunStop } from '../guard.ts';
import { findMe } from '../names/people.ts';
import { resolveAll } from '../names/places.ts';
import { type Change, Journal, type Mark, type Marking } from './journal.ts';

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

/** The place and time to mark a message unread from. */
async function locate(context: ToolContext, place: Place): Promise<Mark> {
  const message = await findMessage(context, place);
  return { place: markPlaceOf(message), from: timeOf(message) };
}

export async function markUnread(chat: ChatContext, wheres: string[], since: string | undefined): Promise<MarkResult> {
  const time = since === undefined ? undefined : await parseTime(since, 'since', chat.clock.now());
  const places = await resolveAll(chat, wheres, 'write');
  const vague = time === undefined ? places.findIndex((place) => !place.messageId) : -1;
  if (vague >= 0)
    throw usageError(
      `From where should "${wheres[vague]}" be unread?`,
      "Give a message's handle or link, or add --since TIME.",
    );
  const marks = await Promise.all(
    places.map((place) => (time === undefined ? locate(chat, place) : { place, from: time })),
  );
  return moveMarksBack(chat, marks);
}

export async function moveMarksBack(chat: ChatContext, marks: Mark[]): Promise<MarkResult> {
  // The journal is the account's, whichever token it comes with.
  const [result] = await Promise.all([
    mark(
      chat,
      marks.map(({ place, from }) => markUnreadCall(place, from)),
    ),
    chat.isDryRun || findMe(chat).catch(() => {}),
  ]);
  const journal = new Journal(chat);
  const movedBack = ({ place, from }: Mark): Change => {
    const [readTo, owed] = [journal.readTo(placeId(place)), journal.restoreFrom(placeId(place))];
    // A mark that an unfinished marking left too far forward may have to go back further still.
    const restoreFrom = owed !== undefined && owed < from ? owed : undefined;
    return { place, readTo: readTo && earliest(readTo, from), restoreFrom, isPartial: false, undo: undefined };
  };
  const moved = marks.filter(({ place }) => result.marked.includes(placeId(place)));
  await journal.note(moved.map(movedBack));
  await forgetReached(chat, moved);
  return result;
}

/** Search would show that these marks have gone back, but not in a space that has been muted since it last saw them. */
async function forgetReached(chat: ChatContext, marks: Mark[]): Promise<void> {
  await FactStore.during(chat, async (store) => {
    for (const { place, from } of marks) {
      const facts = store.searchFactsOf(place.conversationId);
      const reached = facts.reached.get(placeId(place));
      if (reached === undefined || reached <= from) continue;
      facts.reached.set(placeId(place), from);
      store.saveSearchFacts(place.conversationId, facts, fromMs(chat.serverClock.reached()));
    }
  });
}

export interface Undone extends MarkResult {
  marking: Marking;
  /** How many messages the marking had cleared there. */
  messages: number;
}

/** Moves the marks of the latest marking back. Those that fail are left for another try. */
export async function undoMarking(chat: ChatContext): Promise<Undone> {
  chat.policy?.check('write');
  chat.source.require('writing');
  await findMe(chat);
  const { latest } = new Journal(chat);
  if (!latest) throw new AppError('notFound', 'There is no marking to undo.', 'To mark by hand: chatmcp mark unread');
  const { marks, ...marking } = latest;
  const result = await moveMarksBack(chat, marks);
  const moved = marks.filter(({ place }) => result.marked.includes(placeId(place)));
  return { ...result, marking, messages: moved.reduce((sum, one) => sum + one.messages, 0) };
}

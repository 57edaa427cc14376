import { uniqueBy } from '../../base/collections.ts';
import { AppError, asError, hasKind, toAppError } from '../../base/errors.ts';
import { fromMs, latest } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Conversation, isDirectOrGroup, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collect, collectWhole, paginate } from '../../paging/paginate.ts';
import { HISTORY_PAGE, historyListing, STORE_DELAY } from '../../service/history.ts';
import { searchListing } from '../../service/search.ts';
import { isIdleSince, latestFirst } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { type MarkResult, mark, markReadCalls, resolveForWriting } from '../marks/marks.ts';
import { markIdOf, markPlaceOf, OwnMarks } from '../marks/own-marks.ts';
import { withSecondLook } from './second-look.ts';

/** `--all` looks for threads that search cannot see in this many of the most recently active spaces. */
const MOST_SPACES_READ = 50;

/** Marks these read with their threads: those where search finds unread replies, and those with replies on the latest page. */
async function markWithThreads(
  chat: ChatContext,
  places: Place[],
  toRead: Place[],
  findUnread: () => Promise<Message[]>,
): Promise<MarkResult> {
  let failure: AppError | undefined;
  // What was asked for is marked even if its threads cannot be found.
  const orNone = (messages: Promise<Message[]>): Promise<Message[]> =>
    messages.catch((error: unknown) => {
      if (!hasKind(error, 'notFound')) failure ??= toAppError(error);
      return [];
    });
  const latestPage = async (place: Place): Promise<Message[]> =>
    (await collect(paginate(chat, historyListing(chat, place, {}, 'lookup'), { limit: HISTORY_PAGE }))).records;
  const messages = (await Promise.all([findUnread(), ...toRead.map(latestPage)].map(orNone))).flat();
  chat.signal.throwIfAborted();

  const all = uniqueBy([...places, ...messages.map(markPlaceOf)], placeId);
  const beforeMs = chat.serverClock.reached();
  const result = await mark(chat, markReadCalls(all));
  // A mark that is remembered as too late would hide a message, and before the first answer there is only our own clock.
  const readTo = fromMs(Math.min(beforeMs, chat.serverClock.reached())) - STORE_DELAY;
  const newest = new Map(oldestFirst(messages).map((message) => [markIdOf(message), timeOf(message) + 1n]));
  const marked = all.filter((place) => result.marked.includes(placeId(place)));
  await new OwnMarks(chat).note(
    marked.map((place) => ({
      place,
      readTo: latest(readTo, newest.get(placeId(place))),
      restoreFrom: undefined,
      isPartial: false,
    })),
  );
  const searchError =
    failure &&
    new AppError(failure.kind, `Unread threads could not be looked for. ${failure.message}`, failure.fix, failure);
  return { ...result, error: result.error ?? searchError };
}

export async function unreadIn(chat: ChatContext, sources?: string[]): Promise<Message[]> {
  const listing = withSecondLook(searchListing(chat, { isUnread: true }, {}, 'lookup'));
  const { records } = await collectWhole(paginate(chat, sources ? { ...listing, sources } : listing, EVERYTHING));
  return records;
}

function mayHaveThreads(chat: ChatContext, { conversationId, threadId }: Place): boolean {
  return !threadId && !isDirectOrGroup(chat.directory.book.conversation(conversationId).conversationType);
}

export async function markRead(chat: ChatContext, wheres: string[]): Promise<MarkResult> {
  const places = await resolveForWriting(chat, wheres);
  const spaces = places.filter((place) => mayHaveThreads(chat, place));
  chat.policy?.check('read', ...spaces.map((place) => place.conversationId));
  return markWithThreads(chat, places, spaces, () =>
    unreadIn(chat, [...new Set(spaces.map((place) => place.conversationId))]),
  );
}

/** Search cannot tell which conversations hold something unread, and marking one costs a tenth of a request. */
export async function markAllRead(chat: ChatContext): Promise<MarkResult> {
  chat.policy?.check('write');
  const unread = unreadIn(chat);
  unread.catch(() => {});
  const { records, whyIncomplete } = await chat.directory.refresh('lookup');
  const ownMarks = new OwnMarks(chat);
  const moved = records.filter((conversation) => !isIdleSince(conversation, ownMarks.readTo(conversation) ?? 0n));
  const placesOf = (conversations: Conversation[]): Place[] =>
    conversations.map(({ conversationId }) => ({ conversationId }));
  const spaces = placesOf(latestFirst(moved)).filter((place) => mayHaveThreads(chat, place));
  const result = await markWithThreads(chat, placesOf(records), spaces.slice(0, MOST_SPACES_READ), () => unread);
  return { ...result, error: result.error ?? (whyIncomplete && asError(whyIncomplete)) };
}

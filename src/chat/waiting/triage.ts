import { uniqueBy } from '../../base/collections.ts';
import { AppError, hasKind } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { compareInstants, formatBound, formatInstant, fromMs, type Instant, parseInstant } from '../../base/time.ts';
import { parseFutureTime } from '../../model/future-time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, placeName, timeOf } from '../../model/records.ts';
import { isThreadedByTime } from '../../model/threads.ts';
import type { Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { findMessage, HISTORY_PAGE, historyListing } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { changeTags, isAbout, type Tag, Tags } from '../marks/tags.ts';
import { findMeByMentions } from '../names/people.ts';
import { resolveAll } from '../names/places.ts';
import { Recent } from '../recent/recent.ts';
import { mentionFilter } from '../search/local-filter.ts';
import { pageOfWaiting, putOff } from './waiting.ts';

// `done` and `later`. They change nothing in Chat, so they only need to read there.

export interface Tagging {
  kind: Tag['kind'];
  wheres: string[];
  /** For `later`, as it was typed. */
  until?: string;
}

type Reach = Pick<Tag, 'id' | 'through' | 'message'>;

/** Tags belong to the account, and to a whole direct message or group chat, whichever of its messages is named. */
async function placesOf(chat: ChatContext, wheres: string[]): Promise<Place[]> {
  const { directory } = chat;
  const [places] = await Promise.all([resolveAll(chat, wheres, 'read'), findMeByMentions(chat)]);
  await directory.learnOf(
    places.map((place) => place.conversationId),
    'lookup',
  );
  return places.map((place) =>
    isThreadedByTime(place.conversationId, directory.book) ? { ...place, threadId: undefined } : place,
  );
}

/** Oldest first. */
async function latestIn(chat: ChatContext, place: Place): Promise<Message[]> {
  const pages = paginate(chat, historyListing(chat, place, {}, 'lookup'), { limit: HISTORY_PAGE });
  return oldestFirst((await collectWhole(pages)).records);
}

/** The last message that goes with one that was named. A later mention may not have been seen, and never does. */
async function lastWith(chat: ChatContext, place: Place, named: Message, messages: Message[]): Promise<Message> {
  const { book } = chat.directory;
  const later = messages.filter((message) => timeOf(message) > timeOf(named));
  const mentions = await mentionFilter(chat)(later.filter(({ sender }) => !book.isMe(sender)));
  const end = later.findIndex((message) => mentions.includes(message));
  const name = placeName(place.conversationId, book);
  if (end >= 0) chat.notify(`You have been mentioned there since, in ${name}. That stays in your lists.`);
  const covered = end < 0 ? later : later.slice(0, end);
  const theirs = covered.filter(({ sender }) => !book.isMe(sender));
  if (theirs.length > 0) chat.notify(`This also covers ${count(theirs.length, 'later message')} in ${name}.`);
  return covered.at(-1) ?? named;
}

/** The place is read, so that a tag goes by its messages and not by our own clock. */
async function reachIn(chat: ChatContext, place: Place): Promise<Reach> {
  const id = placeId(place);
  const messages = await latestIn(chat, place);
  const newest = messages.at(-1);
  if (!newest) throw new AppError('notFound', `There are no messages in ${id}.`, '');
  const named = place.messageId
    ? (messages.find(({ messageId }) => messageId === place.messageId) ?? (await findMessage(chat, place)))
    : undefined;
  const last = named ? await lastWith(chat, place, named, messages) : newest;
  const theirLatest = messages.findLast(({ sender }) => !chat.directory.book.isMe(sender));
  const { messageId, threadId, threadedReply, createTime } = named ?? theirLatest ?? newest;
  return { id, through: formatInstant(timeOf(last)), message: { messageId, threadId, threadedReply, createTime } };
}

/** A reminder outlasts its message and its space, and `done` has to end it all the same. */
function reachOfReminder(chat: ChatContext, place: Place, error: unknown): Reach {
  const reminder = new Tags(chat).later.find((tag) => isAbout(tag, placeId(place)));
  if (!reminder || !hasKind(error, 'notFound')) throw error;
  return { id: placeId(place), through: reminder.through };
}

/** Returns the tags that were given. */
export async function addTags(chat: ChatContext, { kind, wheres, until: typed }: Tagging): Promise<Tag[]> {
  const untilAt = async (nowMs: number): Promise<string | undefined> =>
    formatBound(typed === undefined ? undefined : await parseFutureTime(typed, nowMs));
  const places = uniqueBy(await placesOf(chat, wheres), placeId);
  const reaches = await Promise.all(
    places.map((place) =>
      reachIn(chat, place).catch((error: unknown) =>
        kind === 'done' ? reachOfReminder(chat, place, error) : Promise.reject(error),
      ),
    ),
  );
  // Whether its time has come is judged by the server's clock too.
  const nowMs = chat.serverClock.now();
  const [at, until] = [formatInstant(fromMs(nowMs)), await untilAt(nowMs)];
  const tags = reaches.map(
    ({ message, ...reach }): Tag => ({ kind, ...reach, at, ...(kind === 'later' && { until, message }) }),
  );

  const { userId, email } = chat.directory.book.me;
  if (!userId && !email)
    chat.notify('CHATMCP_TOKEN does not say who you are, and no message does yet, so this holds only for this token.');
  const ids = new Set(tags.map(({ id }) => id));
  await changeTags(chat, (earlier) => {
    // The tag that each replaces is kept, for `--undo`.
    const replaced = earlier.filter((tag) => tag.kind === kind && ids.has(tag.id));
    const kept = new Set(uniqueBy(replaced, ({ id }) => id));
    return [...earlier.filter((tag) => kept.has(tag) || !replaced.includes(tag)), ...tags];
  });
  return tags;
}

/** Takes back the latest tag on each of these places, or else those that were given last, and returns them. */
export async function removeTags(chat: ChatContext, { kind, wheres }: Tagging): Promise<Tag[]> {
  const ids = (await placesOf(chat, wheres)).map(placeId);
  let removed: Tag[] = [];
  await changeTags(chat, (tags) => {
    const ofKind = tags.filter((tag) => tag.kind === kind && (chat.policy?.mayRead(tag.id) ?? true));
    const isWanted = (tag: Tag): boolean =>
      ids.length > 0 ? ids.some((id) => isAbout(tag, id)) : tag.at === ofKind.at(-1)?.at;
    removed = uniqueBy(ofKind.filter(isWanted), ({ id }) => id);
    return tags.filter((tag) => !removed.includes(tag));
  });
  if (removed.length > 0) return removed;
  const what = kind === 'done' ? 'marked as done' : 'put off';
  throw new AppError('notFound', `Nothing ${ids.length > 0 ? 'there ' : ''}has been ${what}.`, '');
}

const NEVER = fromMs(Date.UTC(9999, 11));
const dueAt = ({ until }: Tag): Instant => parseInstant(until) ?? NEVER;

/** What has been put off, the soonest to come back first. */
export async function* laterList(chat: ChatContext, options: ListOptions): AsyncGenerator<Page<Message>> {
  await findMeByMentions(chat);
  const all = new Tags(chat).later.sort((a, b) => compareInstants(dueAt(a), dueAt(b))).map((tag) => putOff(tag));
  const { records, next } = await FactStore.during(chat, (store) =>
    pageOfWaiting(chat, new Recent(chat, store, undefined), all, { ...options, query: ['later'] }),
  );
  yield { records, next };
}

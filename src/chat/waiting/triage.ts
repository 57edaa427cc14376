import { uniqueBy } from '../../base/collections.ts';
import { AppError } from '../../base/errors.ts';
import { compareInstants, formatBound, formatInstant, fromMs, type Instant, parseInstant } from '../../base/time.ts';
import { parseFutureTime } from '../../model/future-time.ts';
import { type Place, placeId } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import { isThreadedByTime } from '../../model/threads.ts';
import type { Page } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { findMessage, HISTORY_PAGE, historyListing } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { changeTags, type Tag, Tags } from '../marks/tags.ts';
import { findMeByMentions } from '../names/people.ts';
import { resolveAll } from '../names/places.ts';
import { Recent } from '../recent/recent.ts';
import { pageOfWaiting, putOff } from './waiting.ts';

// `done` and `later`. They change nothing in Chat, so they only need to read there.

export interface Tagging {
  kind: Tag['kind'];
  wheres: string[];
  /** For `later`, as it was typed. */
  until?: string;
}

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

/** The place is read, so that the tag goes by its latest message and not by our own clock. */
async function tagFor(
  chat: ChatContext,
  place: Place,
  { kind, at, until }: Pick<Tag, 'kind' | 'at' | 'until'>,
): Promise<Tag> {
  const { records } = await collectWhole(
    paginate(chat, historyListing(chat, place, {}, 'lookup'), { limit: HISTORY_PAGE }),
  );
  const [newest] = records;
  const id = placeId(place);
  if (!newest?.createTime) throw new AppError('notFound', `There are no messages in ${id}.`, '');
  if (kind === 'done') return { kind, id, at, through: newest.createTime };

  const isWanted = ({ messageId, sender }: Message): boolean =>
    place.messageId ? messageId === place.messageId : !chat.directory.book.isMe(sender);
  const found = records.find(isWanted) ?? (place.messageId ? await findMessage(chat, place) : newest);
  const { messageId, threadId, threadedReply, createTime } = found;
  return {
    kind,
    id,
    at,
    through: newest.createTime,
    until,
    message: { messageId, threadId, threadedReply, createTime },
  };
}

/** Returns the tags that were given. */
export async function addTags(chat: ChatContext, { kind, wheres, until: typed }: Tagging): Promise<Tag[]> {
  const until = formatBound(typed === undefined ? undefined : await parseFutureTime(typed, chat.clock.now()));
  const places = await placesOf(chat, wheres);
  const at = formatInstant(fromMs(chat.serverClock.now()));
  const tags = await Promise.all(uniqueBy(places, placeId).map((place) => tagFor(chat, place, { kind, at, until })));
  const { userId, email } = chat.directory.book.me;
  if (!userId && !email)
    chat.notify('CHATMCP_TOKEN does not say who you are, and no message does yet, so this holds only for this token.');
  const ids = new Set(tags.map(({ id }) => id));
  await changeTags(chat, (earlier) => [...earlier.filter((tag) => tag.kind !== kind || !ids.has(tag.id)), ...tags]);
  return tags;
}

/** Takes back the tags on these places, or else those that were given last, and returns them. */
export async function removeTags(chat: ChatContext, { kind, wheres }: Tagging): Promise<Tag[]> {
  const ids = new Set((await placesOf(chat, wheres)).map(placeId));
  let removed: Tag[] = [];
  await changeTags(chat, (tags) => {
    const ofKind = tags.filter((tag) => tag.kind === kind && (chat.policy?.mayRead(tag.id) ?? true));
    removed = ofKind.filter((tag) => (ids.size > 0 ? ids.has(tag.id) : tag.at === ofKind.at(-1)?.at));
    return tags.filter((tag) => !removed.includes(tag));
  });
  if (removed.length > 0) return removed;
  const what = kind === 'done' ? 'marked as done' : 'put off';
  throw new AppError('notFound', `Nothing ${ids.size > 0 ? 'there ' : ''}has been ${what}.`, '');
}

const NEVER = fromMs(Date.UTC(9999, 11));

/** What has been put off, the soonest to come back first. */
export async function* laterList(chat: ChatContext, options: ListOptions): AsyncGenerator<Page<Message>> {
  await findMeByMentions(chat);
  const timeOf = ({ until }: Tag): Instant => parseInstant(until) ?? NEVER;
  const all = new Tags(chat).later.sort((a, b) => compareInstants(timeOf(a), timeOf(b))).map((tag) => putOff(tag));
  const { records, next } = await FactStore.during(chat, (store) =>
    pageOfWaiting(chat, new Recent(chat, store, undefined), all, { ...options, query: ['later'] }),
  );
  yield { records, next };
}

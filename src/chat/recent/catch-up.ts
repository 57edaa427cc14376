import { earliest, SECOND_MS } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { type Conversation, isDirectOrGroup, type Message, timeOf } from '../../model/records.ts';
import { type Omission, type Page, SEARCH_OMITS } from '../../model/tools.ts';
import type { FactStore } from '../../store/facts.ts';
import { activityOf, isIdleSince, latestFirst, mayLackMessages } from '../../sync/activity.ts';
import { changes } from '../../sync/changes.ts';
import { Position } from '../../sync/position.ts';
import { serviceSource } from '../../sync/service-source.ts';
import type { ChangeSource } from '../../sync/source.ts';
import { resumeFrom } from '../../sync/stored-reads.ts';
import type { ChatContext } from '../context.ts';
import type { Recent } from './recent.ts';

export interface CatchUp {
  /** The only places to read. They are read whether or not they have moved. */
  places?: Place[];
  includes(conversation: Conversation): boolean;
  /** They are read first, in case the reading reaches its limit. */
  pinned: ReadonlySet<string>;
  /** Search results that the caller has anyway, to tell where a message has moved nothing. */
  found?: Promise<Message[]>;
}

/** Pinned ones, then direct messages and group chats, then spaces; the most recently active first. */
function byImportance(conversations: Conversation[], pinned: ReadonlySet<string>): Conversation[] {
  const rank = ({ conversationId, conversationType }: Conversation): number =>
    Number(!pinned.has(conversationId)) * 2 + Number(!isDirectOrGroup(conversationType));
  return latestFirst(conversations).sort((a, b) => rank(a) - rank(b));
}

/** The position that the stored reads amount to. */
function positionOf(recent: Recent, conversations: Conversation[]): Position {
  const position = new Position(recent.since);
  for (const conversation of conversations) {
    const read = recent.readOf(conversation.conversationId);
    if (!read || resumeFrom(read) < recent.since) continue;
    const progress = position.progressIn(conversation.conversationId);
    progress.readAt = read.readAt;
    progress.activity = read.activity;
    progress.isEmpty = read.since === 0n && read.messages.length === 0;
    position.acknowledge(
      read.messages.filter((one, at, all) => at === all.length - 1 || timeOf(one) >= resumeFrom(read)),
    );
    const activity = activityOf(conversation);
    progress.isDue = activity !== undefined && mayLackMessages(activity, progress);
  }
  return position;
}

/** A source whose reads go to `recent`, which takes each back to what it had, and keeps all that it finds. */
function readingInto(recent: Recent, source: ChangeSource, conversations: Conversation[]): ChangeSource {
  const activities = new Map(conversations.map((one) => [one.conversationId, one.lastActiveTimestamp]));
  const pages = new Map<string, Promise<Message[]>>();
  return {
    ...source,
    async latest(place) {
      const id = place.conversationId;
      const page = pages.get(id) ?? recent.readNew(place, activities.get(id));
      pages.set(id, page);
      return { records: await page };
    },
    history: () => [],
  };
}

async function readMoved(
  chat: ChatContext,
  store: FactStore,
  recent: Recent,
  { includes, pinned, found }: CatchUp,
): Promise<Omission[] | undefined> {
  const service = serviceSource(chat, () => chat.directory.refresh(chat.isDryRun ? 'lookup' : undefined, SECOND_MS));
  const list = await service.conversations();
  const conversations = byImportance(list.conversations, pinned);
  const followed = conversations.filter(includes);
  const position = positionOf(recent, followed);
  const checked = store.checked();
  if (!found && checked && checked.since <= recent.since) position.checkedAt = earliest(checked.at, list.listedAt);

  async function* atHand(): AsyncGenerator<Page<Message>> {
    yield { records: (await found) ?? [] };
  }
  const source = {
    ...readingInto(recent, service, followed),
    conversations: async () => ({ ...list, conversations }),
    search: found ? atHand : service.search,
  };
  for await (const page of changes(source, position, { includes, checksNow: true })) position.acknowledge(page.records);
  recent.failure ??= position.checkFailure?.error;

  const isActive = (one: Conversation): boolean =>
    !isIdleSince(one, recent.since) || (recent.readOf(one.conversationId)?.messages.some(isRecent) ?? false);
  const isRecent = (message: Message): boolean => timeOf(message) >= recent.since;
  await Promise.all(followed.filter(isActive).map(({ conversationId }) => recent.readEarlier({ conversationId })));

  const isAllChecked = !found && !recent.failure && !recent.whyIncomplete;
  if (isAllChecked) store.saveChecked({ since: recent.since, at: position.checkedAt });
  store.expire(list.listedAt);
  // Only the run that reads such a message can tell, and the next may miss one.
  if (position.hasUnmoved) store.noteUnmoved(list.listedAt);
  return list.isCut || position.hasUnmoved || store.hasUnmoved() ? SEARCH_OMITS : undefined;
}

async function readNamed(recent: Recent, places: Place[]): Promise<undefined> {
  await Promise.all(places.map((place) => recent.readNew(place).then(() => recent.readEarlier(place))));
}

/** Brings `recent` up to date. Returns what it may lack all the same, where some messages can be found only by search. */
export function catchUp(
  chat: ChatContext,
  store: FactStore,
  recent: Recent,
  options: CatchUp,
): Promise<Omission[] | undefined> {
  const work = options.places ? readNamed(recent, options.places) : readMoved(chat, store, recent, options);
  chat.onWork(work, () => recent.describe());
  return work;
}

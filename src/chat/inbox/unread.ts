import { contains, type Range } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf, uniqueMessages } from '../../model/records.ts';
import type { Listing, ListOptions } from '../../paging/listing.ts';
import { collectWhole, listingOf } from '../../paging/paginate.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';
import { searchAll } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { findMe } from '../names/people.ts';
import { backlogsOf } from './backlog.ts';
import { confirmed, ReadState } from './read-state.ts';
import { unfinishedMarking } from './unfinished.ts';

/** What may be unread in one place, newest first: what search calls unread, and what it cannot see beside that. */
export async function unreadListing(
  chat: ChatContext,
  place: Place,
  range: Range,
  { limit, pageToken }: ListOptions,
): Promise<Listing<Message>> {
  const [{ records }] = await Promise.all([
    collectWhole(searchAll(chat, { conversationId: place.conversationId, isUnread: true })),
    chat.isDryRun || findMe(chat),
  ]);
  const unread = records.filter(({ threadId }) => !place.threadId || threadId === place.threadId);
  const state = new ReadState(chat, unread);
  const enough = pageToken || range.until !== undefined ? undefined : limit;
  const backlogs = await confirmed(state, () => backlogsOf(chat, state, place, unread, { enough }));

  const messages = uniqueMessages([...backlogs.flatMap((backlog) => backlog.messages), ...unread]).filter((message) =>
    contains(range, timeOf(message)),
  );
  const known = new Set(unread.map((message) => message.messageId));
  const unknown = messages.filter((message) => !known.has(message.messageId)).length;
  if (unknown > 0)
    chat.notify(
      'Some of these may have been read already: only search shows what is unread, and it does not find them.',
    );
  const isCut = backlogs.some((backlog) => !backlog.isWhole) && messages.length <= (enough ?? Number.POSITIVE_INFINITY);
  const page = {
    records: oldestFirst(messages.reverse()).reverse(),
    whyIncomplete: isCut
      ? {
          message: 'Earlier messages may be unread too: none this far back is known to be read.',
          fix: 'Read them without --unread.',
        }
      : unfinishedMarking(chat, [place]),
  };
  return { ...listingOf<Message>([], MESSAGE_FACTS.idOf, ['unread', placeId(place)]), fetch: async () => page };
}

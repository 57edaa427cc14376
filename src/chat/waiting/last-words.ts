import { DAY_MS, fromMs, type Range } from '../../base/time.ts';
import { conversationOf, type Place } from '../../model/links.ts';
import { outlineOf } from '../../model/message-facts.ts';
import { isOneOf, ME } from '../../model/people.ts';
import { CONVERSATION_TYPES, type Message, uniqueMessages } from '../../model/records.ts';
import { type Coverage, type Page, SEARCH_OMITS } from '../../model/tools.ts';
import { PAGE_BY_PAGE } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { type SearchParameters, searchListing } from '../../service/search.ts';
import type { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { findMeByMentions } from '../names/people.ts';
import { catchUp } from '../recent/catch-up.ts';
import type { Recent } from '../recent/recent.ts';
import type { InboxSettings } from '../recent/settings.ts';
import { mentionFilter } from '../search/local-filter.ts';
import { recentPosts } from '../send/recent-posts.ts';
import { isWithin, within } from '../unread/searches.ts';
import { type Exchange, exchangesIn, type Viewpoint } from './exchanges.ts';

/** A thread is the user's if they wrote in it during the period, or with one of so many messages this long before it. */
const EARLIER = { messages: 200, span: fromMs(30 * DAY_MS) };

export interface Surveyed extends Coverage {
  /** Facts can outlast a message, which shows only when its text is fetched. */
  exchangesWithout(deletedIds: Set<string>): Exchange[];
}

/** Finds out who spoke last, from the facts of the period. The search for mentions also reaches what is not read. */
export async function surveyExchanges(
  chat: ChatContext,
  store: FactStore,
  recent: Recent,
  { places, settings }: { places: Place[]; settings: InboxSettings },
): Promise<Surveyed> {
  const { book } = chat.directory;
  function search(parameters: SearchParameters, range: Range, limit = PAGE_BY_PAGE.limit): Promise<Page<Message>> {
    // Within a period, one search past what a policy hides costs less than one of each conversation.
    const listing = { ...searchListing(chat, parameters, range), sources: undefined };
    return collect(paginate(chat, within(places, listing), { limit }));
  }

  // Its answer tells the server's time, by which the usual period goes.
  await chat.directory.refresh(undefined);
  const { since } = recent;
  const inSpaces = { sender: ME, conversationTypes: [CONVERSATION_TYPES.space] };
  const [omits, mentions, earlier] = await Promise.all([
    catchUp(chat, store, recent, {
      places: places.length > 0 ? places : undefined,
      pinned: settings.pinned,
      includes: ({ conversationId }) => !settings.ignored.has(conversationId),
    }),
    search({ mentionsMe: true }, { since }),
    search(inSpaces, { since: since - EARLIER.span, until: since }, EARLIER.messages),
  ]);
  const isAllRead = mentions.records.every((message) => recent.isWhole(conversationOf(message)));
  const answers = isAllRead || places.length > 0 ? { records: [] } : await search({ sender: ME }, { since });
  const mine = [...earlier.records, ...answers.records, ...recentPosts(chat).filter((one) => isWithin(places, one))];
  book.noteMe(mine[0]?.sender);
  await findMeByMentions(chat);
  recent.note(mentions.records);

  const facts = recent.inPeriod;
  const mentioning = await mentionFilter(chat)(facts.filter((one) => one.mentions.length > 0).map(outlineOf));
  const mentionIds = new Set([...mentions.records, ...mentioning].map(({ messageId }) => messageId));
  const myIds = new Set(mine.map(({ messageId }) => messageId));
  const isMe = isOneOf([book.me.userId ?? book.likelyMyUserId ?? '', book.me.email ?? '']);
  const messages = uniqueMessages([...facts.toReversed(), ...mine, ...mentions.records]);
  const viewpoint: Viewpoint = {
    labels: book,
    since,
    isMine: ({ messageId, sender }) => myIds.has(messageId) || isMe(sender),
    isMention: ({ messageId }) => mentionIds.has(messageId),
  };
  return {
    exchangesWithout: (ids) =>
      exchangesIn(
        messages.filter(({ messageId }) => !ids.has(messageId)),
        viewpoint,
      ),
    omits: recent.failure || recent.whyIncomplete ? SEARCH_OMITS : omits,
    whyIncomplete: recent.whyIncomplete ?? mentions.whyIncomplete ?? earlier.whyIncomplete,
  };
}

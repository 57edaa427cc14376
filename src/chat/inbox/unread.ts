import { contains, type Range } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, WhyIncomplete } from '../../model/tools.ts';
import type { ListOptions } from '../../paging/listing.ts';
import { listingOf, paginate } from '../../paging/paginate.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import type { ChatContext } from '../context.ts';
import { NO_SETTINGS } from '../recent/settings.ts';
import { Survey } from '../unread/survey.ts';
import { unfinishedMarking } from './unfinished.ts';

const TOO_FAR_BACK: WhyIncomplete = {
  message: 'Earlier messages may be unread too: none this far back is known to be read.',
  fix: 'Read them without --unread.',
};

async function pagesFrom(
  chat: ChatContext,
  store: FactStore,
  { place, range }: { place: Place; range: Range },
  options: ListOptions,
): Promise<Page<Message>[]> {
  const most = Number.POSITIVE_INFINITY;
  const survey = new Survey(chat, store, { places: [place], types: [], most, settings: NO_SETTINGS });
  await survey.run();
  const enough = options.pageToken || range.until !== undefined ? most : options.limit;
  const needsMore = !survey.failure && survey.items.length - survey.searched.length <= enough;
  const isWhole = needsMore && (await survey.readBack({ isOpenEnded: true, enough }));
  if (survey.failure) throw survey.failure;

  const messages = oldestFirst(survey.items.filter((message) => contains(range, timeOf(message)))).reverse();
  if (messages.some((message) => survey.marks.stateOf(message) === 'unknown'))
    chat.notify(
      'Some of these may have been read already: only search shows what is unread, and it does not find them.',
    );
  const isCut = !isWhole && messages.length <= enough;
  const whyIncomplete = survey.whyIncomplete ?? (isCut ? TOO_FAR_BACK : unfinishedMarking(chat, [place]));

  const pages: Page<Message>[] = [];
  for await (const page of paginate(
    chat,
    listingOf(messages, MESSAGE_FACTS.idOf, ['unread', placeId(place)]),
    options,
  )) {
    await survey.recent.fetchText(page.records);
    pages.push({ ...page, records: page.records.flatMap((one) => survey.recent.wholeOf(one) ?? []), whyIncomplete });
  }
  return pages;
}

/** What is not known to be read in one place, newest first. */
export function unreadPages(
  chat: ChatContext,
  place: Place,
  range: Range,
  options: ListOptions,
): Promise<Page<Message>[]> {
  return FactStore.during(chat, (store) => pagesFrom(chat, store, { place, range }, options));
}

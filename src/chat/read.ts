import { type Message, oldestFirst } from '../model/records.ts';
import { parseRange } from '../model/time-input.ts';
import type { Page } from '../model/tools.ts';
import type { Times } from './client.ts';
import type { ChatContext } from './context.ts';
import { historyListing } from './history.ts';
import { pagesAt } from './names/places.ts';
import type { ListOptions } from './paging/listing.ts';
import { collectPartial, paginate } from './paging/paginate.ts';

export async function* read(
  chat: ChatContext,
  where: string,
  options: ListOptions & Times,
): AsyncGenerator<Page<Message>> {
  const range = await parseRange(options, chat.clock.now());
  const pages = pagesAt(chat, where, (place) => paginate(chat, historyListing(chat, place, range), options));
  const { failure, ...page } = await collectPartial(pages);
  yield { ...page, records: oldestFirst(page.records) };
  if (failure) throw failure;
}

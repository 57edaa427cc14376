import type { Place } from '../base/links.ts';
import { type Message, oldestFirst } from '../base/records.ts';
import type { TypedRange } from '../base/time-input.ts';
import type { Page } from '../base/tools.ts';
import type { Caller } from './caller.ts';
import { historyListing } from './history.ts';
import type { ListOptions } from './paging/listing.ts';
import { paginate, salvage } from './paging/paginate.ts';

/** The latest messages of a place, oldest first. The token goes on to earlier ones. */
export async function* read(
  caller: Caller,
  place: Place,
  range: TypedRange,
  options: ListOptions,
): AsyncGenerator<Page<Message>> {
  const { failure, ...page } = await salvage(paginate(caller, historyListing(caller, place, range), options));
  yield { ...page, records: oldestFirst(page.records) };
  if (failure) throw failure;
}

import { asError } from '../../base/errors.ts';
import { isNearlyNewestFirst } from '../../base/time.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { EVERYTHING, type ListOptions } from '../../paging/listing.ts';
import { collect, listingOf } from '../../paging/paginate.ts';
import { idDigest, resume, resumeToken } from '../../paging/token.ts';
import { MESSAGE_FACTS } from '../../service/history.ts';

/** Ten results in no order of time pass for newest first once in 14,400 searches (5! × 5!). */
export const FEWEST_TO_SHOW_ORDER = 10;

const digestOf = (message: Message): string => idDigest(message.messageId);
const recordsOf = (pages: Page<Message>[]): Message[] => pages.flatMap((page) => page.records);

async function arrayOf(pages: Pages<Message>): Promise<Page<Message>[]> {
  const all: Page<Message>[] = [];
  for await (const page of pages) all.push(page);
  return all;
}

/**
 * The service cannot sort. So every match is fetched, unless the first ones already come in the order asked for, or
 * would but for swapped neighbours. Its token holds the search's own, and what was given out from beyond it.
 */
export async function* sorted(
  search: (options: ListOptions) => Pages<Message>,
  query: unknown,
  order: 'newest' | 'oldest',
  { limit, pageSize, pageToken }: ListOptions,
): AsyncGenerator<Page<Message>> {
  const forTokens = listingOf<Message>([], MESSAGE_FACTS.idOf, [order, query]);
  const start = pageToken ? resume(forTokens, pageToken) : undefined;
  const given = new Set(start?.given);
  let token = start?.positions[0]?.token;

  // One more than is wanted, since that one may belong before the last.
  const enough = Math.max(given.size + limit + 1, FEWEST_TO_SHOW_ORDER);
  let pages = order === 'newest' ? await arrayOf(search({ limit: enough, pageSize, pageToken: token })) : [];
  const isInOrder = order === 'newest' && isNearlyNewestFirst(recordsOf(pages).map(timeOf));
  const isAll = pages.length > 0 && !pages.at(-1)?.next;
  if (!isInOrder && !isAll) pages = await arrayOf(search({ ...EVERYTHING, pageSize, pageToken: token }));

  const { records, whyIncomplete, omits } = await collect(pages);
  // What is missing might have come first.
  if (whyIncomplete && !isInOrder && records.length > limit) throw asError(whyIncomplete);
  const inOrder = order === 'oldest' ? oldestFirst(records) : oldestFirst(records).reverse();
  const fresh = given.size === 0 ? inOrder : inOrder.filter((message) => !given.has(digestOf(message)));
  const shown = fresh.slice(0, limit);
  if (fresh.length <= limit) return yield { records: shown, whyIncomplete, omits };

  for (const message of shown) given.add(digestOf(message));
  for (const page of pages) {
    const digests = page.records.map(digestOf);
    if (!digests.every((digest) => given.has(digest))) break;
    for (const digest of digests) given.delete(digest);
    token = page.next;
  }
  // The search's token may itself be one of ours, so it is always wrapped.
  const next = resumeToken({ ...forTokens, range: { moving: true } }, { positions: [{ token }], given });
  yield { records: shown, whyIncomplete, omits, next };
}

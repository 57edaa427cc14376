import type { Message } from '../../model/records.ts';
import type { Listing } from '../../paging/listing.ts';
import { withSureEnd } from '../../service/page.ts';
import type { ChatContext } from '../context.ts';
import { askWhoIAm, ownMessages } from '../names/people.ts';

// A search that finds nothing is usually believed. Marking would lose messages by a wrong one, so it asks again.

export function withSecondLook(search: Listing<Message>): Listing<Message> {
  const whenEmpty = { size: Number.POSITIVE_INFINITY, expectsRecords: true };
  return { ...search, fetch: (request) => withSureEnd(() => search.fetch(request), whenEmpty) };
}

/** It takes no request once the user is known. */
export async function findMeWithSecondLook(chat: ChatContext): Promise<void> {
  const { userId, email } = chat.directory.book.me;
  if (!userId && !email) await askWhoIAm(chat, 'lookup', withSecondLook(ownMessages(chat, 'lookup')));
}

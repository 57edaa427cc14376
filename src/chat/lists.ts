import type { JsonObject } from '../base/json.ts';
import { chatUrl } from '../model/links.ts';
import { type Conversation, memberOf } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import type { ChatContext } from './context.ts';
import { type ConversationFilter, conversationListing } from './conversations.ts';
import { memberListing } from './members.ts';
import { resolveParticipant } from './names/people.ts';
import { pagesAt } from './names/places.ts';
import type { ListOptions } from './paging/listing.ts';
import { paginate } from './paging/paginate.ts';

// The lists of conversations and of members, as they are given out. What they show goes into the name book.

export async function* findConversations(
  chat: ChatContext,
  filter: ConversationFilter,
  options: ListOptions,
): AsyncGenerator<Page<Conversation>> {
  const participants = [...new Set(filter.participants?.flatMap((person) => resolveParticipant(chat, person) ?? []))];
  const listing = chat.directory.noting(
    conversationListing(chat, { ...filter, participants }, { pageSize: options.pageSize }),
    !filter.query && participants.length === 0,
  );
  for await (const page of paginate(chat, listing, options)) {
    yield {
      ...page,
      records: page.records.map((one) => ({ ...one, url: chatUrl(one.conversationId, one.conversationType) })),
    };
  }
}

export function listMembers(chat: ChatContext, where: string, options: ListOptions): AsyncIterable<Page<JsonObject>> {
  return pagesAt(chat, where, async function* ({ conversationId }) {
    for await (const page of paginate(chat, memberListing(chat, conversationId), options)) {
      for (const membership of page.records) {
        if (!membership.isGroup) chat.directory.book.notePerson(memberOf(membership), conversationId);
      }
      yield page;
    }
  });
}

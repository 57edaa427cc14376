import type { JsonObject } from '../base/json.ts';
import { isEmail, startsWordOf } from '../base/text.ts';
import { chatUrl } from '../model/links.ts';
import { holdsPart } from '../model/names.ts';
import { allOf } from '../model/query/term.ts';
import { type Conversation, memberOf } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import { EVERYTHING, type ListOptions } from '../paging/listing.ts';
import { collect, listingOf, paginate } from '../paging/paginate.ts';
import { type ConversationFilter, conversationListing } from '../service/conversations.ts';
import { memberListing } from '../service/members.ts';
import { latestFirst } from '../sync/activity.ts';
import type { ChatContext } from './context.ts';
import { MOST_MEMBER_LISTS } from './directory/members.ts';
import { findLabels, resolveParticipant } from './names/people.ts';
import { pagesAt } from './names/places.ts';

// The lists of conversations and of members, as they are given out. What they show goes into the name book.

export interface ConversationSearch extends ConversationFilter {
  /** Takes the query for a person's name too, and finds the direct messages and group chats that they are in. */
  byPeople?: boolean;
}

/** What the service's search by name does not find: chats with that person, and names typed a little differently. */
async function matchingHere(chat: ChatContext, query: string, types: string[]): Promise<Page<Conversation>> {
  const { book, members } = chat.directory;
  const { records, whyIncomplete } = await chat.directory.refresh(undefined);
  const listed = latestFirst(
    records.filter((one) => types.length === 0 || types.includes(String(one.conversationType))),
  );
  const incomplete = (): Conversation[] => listed.filter((one) => members.mayLackSomeone(one.conversationId));
  const toAsk = incomplete().filter((one) => members.isUnnamed(one.conversationId));
  await findLabels(chat, toAsk.slice(0, MOST_MEMBER_LISTS));
  const mayBeMore = whyIncomplete || (chat.source.isLive && incomplete().length > 0);
  const isMatch = ({ conversationId, displayName }: Conversation): boolean =>
    holdsPart(displayName, query) ||
    book
      .othersIn(conversationId)
      .some((name) => (isEmail(name) ? name.toLowerCase().startsWith(query.toLowerCase()) : startsWordOf(name, query)));
  const warning = {
    message: 'The members of some chats are not known, so there may be more.',
    fix: 'Run it again to look further, or add --type space.',
  };
  return { records: listed.filter(isMatch), whyIncomplete: mayBeMore ? warning : undefined };
}

/** The most recently active first. The service has no such order, so the whole list is fetched for any page of it. */
export async function* findConversations(
  chat: ChatContext,
  search: ConversationSearch,
  options: ListOptions,
): AsyncGenerator<Page<Conversation>> {
  const { query, types = [], byPeople } = search;
  const participants = [...new Set(search.participants?.flatMap((person) => resolveParticipant(chat, person) ?? []))];
  const listing = chat.directory.noting(
    conversationListing(chat, { query, participants, types }, { pageSize: options.pageSize }),
    !query && participants.length === 0,
  );
  const [found, more] = await Promise.all([
    collect(paginate(chat, listing, EVERYTHING)),
    query && byPeople && participants.length === 0 && !chat.isDryRun ? matchingHere(chat, query, types) : undefined,
  ]);
  const all = new Map([...found.records, ...(more?.records ?? [])].map((one) => [one.conversationId, one]));
  const records = latestFirst([...all.values()]).map((one) => ({
    ...one,
    url: chatUrl(one.conversationId, one.conversationType),
  }));
  const { asOf, omits } = chat.source.coverage(allOf([]), {});
  // Which messages a backup lacks says nothing of its conversations.
  const later = omits?.includes('later') ? ['later' as const] : undefined;
  for await (const page of paginate(chat, listingOf<Conversation>(records, listing.idOf, listing.query), {
    ...options,
    pageSize: undefined,
  })) {
    yield { ...page, asOf, omits: later, whyIncomplete: found.whyIncomplete ?? more?.whyIncomplete };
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

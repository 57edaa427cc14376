import { hasKind } from '../../base/errors.ts';
import { withoutEmpty } from '../../base/json.ts';
import { HOUR_MS } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Criteria, matcher } from '../../model/match.ts';
import { APPS, EVERYONE, isOneOf, mentionedIn } from '../../model/people.ts';
import { type Message, memberOf } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { memberListing } from '../members.ts';
import { emailIn, findMe, findMeByMentions, ME } from '../names/people.ts';
import { EVERYTHING } from '../paging/listing.ts';
import { collect, paginate } from '../paging/paginate.ts';
import { isInScope, type Query } from './filters.ts';
import { searchAmong, searchListing } from './listing.ts';

export type MessageFilter = (messages: Message[]) => Promise<Message[]>;

/** People join and leave group chats, and a watch can run for days. */
const MEMBERS_FRESH_MS = HOUR_MS;

/** Every ID and address that these people are known by. A message may name its sender by ID alone. */
function aliasesOf({ directory: { book } }: ChatContext, people: string[]): string[] {
  const named = people.flatMap((person) =>
    person === ME ? [book.me.userId ?? [], book.me.email ?? []].flat() : person,
  );
  const isNamed = isOneOf(named);
  return [...named, ...book.people.filter(isNamed).flatMap(({ userId, email }) => [userId, email ?? userId])];
}

/** A message may name its sender by ID alone, and only the service can say whose address goes with an ID. */
async function findIds(chat: ChatContext, people: string[]): Promise<void> {
  const { book } = chat.directory;
  for (const email of people.filter((person) => emailIn(person) && !book.people.some(isOneOf([person])))) {
    const [own] = (await collect(paginate(chat, searchListing(chat, { sender: email }, {}, 'lookup'), { limit: 1 })))
      .records;
    book.notePerson({ ...own?.sender, email });
  }
}

/** For a user whose ID nothing shows: drops the messages that search can see and does not call mentions of them. */
async function withoutOthersMentions(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  if (messages.length === 0) return messages;
  const visible = await searchAmong(chat, messages, {});
  const mentions = await searchAmong(chat, messages, { mentionsMe: true });
  const isMine = (message: Message): boolean =>
    mentions.has(message.messageId) || mentionedIn(message).includes(EVERYONE);
  return messages.filter((message) => isMine(message) || !visible.has(message.messageId));
}

/** The matcher, with `me` and other people's aliases filled in as they become known. */
function criteriaFilter(
  chat: ChatContext,
  { from, notFrom = [], ...criteria }: Criteria,
  mentionsMe = false,
): MessageFilter {
  const people = [...(from ?? []), ...notFrom];
  const sendersSeen = new Set<string | undefined>();
  let hasWarned = false;

  return async (messages) => {
    if (messages.length === 0) return messages;
    // Someone who has never written cannot be found; a new sender may be their first message.
    const newSenders = messages.map(({ sender }) => sender).filter((sender) => !sendersSeen.has(sender?.userId));
    if (people.includes(ME) && newSenders.length > 0) await findMe(chat);
    if (newSenders.some((sender) => sender && !sender.email && sender.userType !== 'APP')) await findIds(chat, people);
    for (const sender of newSenders) sendersSeen.add(sender?.userId);
    if (mentionsMe && messages.some((message) => mentionedIn(message).some((id) => id !== EVERYONE)))
      await findMeByMentions(chat);

    const me = aliasesOf(chat, [ME]);
    const mentions = mentionsMe ? (me.length > 0 ? me : 'anyone') : undefined;
    const aliases = { from: from && aliasesOf(chat, from), notFrom: aliasesOf(chat, notFrom) };
    const matches = messages.filter(
      await matcher({ ...criteria, ...aliases, mentions }, (userId) => chat.directory.book.person(userId)),
    );
    if (mentions !== 'anyone') return matches;

    const kept = await withoutOthersMentions(chat, matches);
    if (!hasWarned && kept.some((message) => !mentionedIn(message).includes(EVERYONE))) {
      hasWarned = true;
      chat.notify(
        'CHATMCP_TOKEN does not say who you are, and no message does yet, so some of these may mention others.',
      );
    }
    return kept;
  };
}

function memberCheck(chat: ChatContext, person: string): (conversationId: string) => Promise<boolean> {
  const answers = new Map<string, { isMember: boolean; atMs: number }>();

  async function ask(conversationId: string): Promise<boolean> {
    try {
      const { records } = await collect(paginate(chat, memberListing(chat, conversationId, 'lookup'), EVERYTHING));
      return records.map(memberOf).some(isOneOf(aliasesOf(chat, [person])));
    } catch (error) {
      if (!hasKind(error, 'setup')) throw error;
      // Not every project has that tool.
      const listing = searchListing(chat, { conversationId, conversationIncludesUser: person }, {});
      return (await collect(paginate(chat, listing, { limit: 1 }))).records.length > 0;
    }
  }

  return async (conversationId) => {
    const known = answers.get(conversationId);
    if (known && chat.clock.now() - known.atMs < MEMBERS_FRESH_MS) return known.isMember;
    const isMember = await ask(conversationId);
    answers.set(conversationId, { isMember, atMs: chat.clock.now() });
    return isMember;
  };
}

function conversationFilter(chat: ChatContext, query: Query): MessageFilter {
  const { directory } = chat;
  const hasMember = query.with && memberCheck(chat, query.with);
  return async (messages) => {
    const ids = [...new Set(messages.map((message) => conversationIdOf(message.messageId)))];
    if (ids.some((id) => !directory.book.knows(id))) await directory.refresh('lookup');
    const isWanted = async (conversationId: string): Promise<boolean> =>
      isInScope(query, { ...directory.book.conversation(conversationId), conversationId }) &&
      (!hasMember || hasMember(conversationId));
    const answers = await Promise.all(ids.map(isWanted));
    const wanted = new Set(ids.filter((_, index) => answers[index]));
    return messages.filter((message) => wanted.has(conversationIdOf(message.messageId)));
  };
}

/** What is left to check of messages that Google's search has found; undefined if nothing is. */
export function residualFilter(
  chat: ChatContext,
  { place, sender, notFrom, notIn, hasAttachment }: Query,
): MessageFilter | undefined {
  // The service may ignore hasAttachment.
  const criteria = withoutEmpty({
    threadId: place?.threadId,
    from: sender === APPS && [APPS],
    notFrom,
    notIn,
    hasAttachment,
  });
  return Object.keys(criteria).length > 0 ? criteriaFilter(chat, criteria) : undefined;
}

/** The whole query but its times and `unread`, for messages that were read and not searched for. */
export function wholeFilter(chat: ChatContext, query: Query): MessageFilter {
  const { keywords, place, sender, notFrom, notIn, hasLink, hasAttachment } = query;
  const criteria = {
    keywords,
    threadId: place?.threadId,
    from: sender ? [sender] : undefined,
    notFrom,
    notIn,
    hasLink,
    hasAttachment,
  };
  const byMessage = criteriaFilter(chat, criteria, query.mentionsMe);
  if (query.spaces.length === 0 && query.types.length === 0 && !query.with) return byMessage;
  const byConversation = conversationFilter(chat, query);
  return async (messages) => byConversation(await byMessage(messages));
}

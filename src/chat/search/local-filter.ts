import { hasKind } from '../../base/errors.ts';
import { HOUR_MS } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { isOneOf, ME, mentionedIn, mentionsAny } from '../../model/people.ts';
import { matcher, scopeOf } from '../../model/query/match.ts';
import { type Leaf, leavesOf, type Term, uses, type Verdict } from '../../model/query/term.ts';
import { type Conversation, type Message, memberOf } from '../../model/records.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { memberListing } from '../../service/members.ts';
import { searchAmong, searchListing } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { askWhoIAm, findIds, findMe, findMeByMentions } from '../names/people.ts';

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

/** For a user whose ID nothing shows: drops the messages that search can see and does not call mentions of them. */
async function withoutOthersMentions(chat: ChatContext, messages: Message[]): Promise<Message[]> {
  if (messages.length === 0) return messages;
  const visible = await searchAmong(chat, messages, {});
  const mentions = await searchAmong(chat, messages, { mentionsMe: true });
  return messages.filter(({ messageId }) => mentions.has(messageId) || !visible.has(messageId));
}

export function mentionFilter(chat: ChatContext): MessageFilter {
  let [hasWarned, hasAsked] = [false, false];
  return async (messages) => {
    const ofAll = mentionsAny([]);
    const ofSome = messages.filter((message) => mentionedIn(message).length > 0 && !ofAll(message));
    if (ofSome.length > 0 && !hasAsked && chat.directory.book.isMeAssumed) {
      await askWhoIAm(chat);
      hasAsked = true;
    }
    if (ofSome.length > 0) await findMeByMentions(chat);
    const me = aliasesOf(chat, [ME]);
    if (me.length > 0) return messages.filter(mentionsAny(me));

    const kept = await withoutOthersMentions(chat, ofSome);
    if (!hasWarned && kept.length > 0) {
      hasWarned = true;
      chat.notify(
        'CHATMCP_TOKEN does not say who you are, and no message does yet, so some of these may mention others.',
      );
    }
    return [...messages.filter(ofAll), ...kept];
  };
}

async function hasMember(chat: ChatContext, conversationId: string, person: string): Promise<boolean> {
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

/** Whether a conversation can hold a match, going by its own record. */
export function isInScope(term: Term, conversation: Conversation): boolean {
  return scopeOf(term, { conversation: () => conversation })(conversation.conversationId);
}

/**
 * Matches messages here. What takes a request to know is asked only about the messages that it would decide.
 * `findUnread` picks out the unread ones, where they are not all known to search.
 */
export function messageFilter(chat: ChatContext, term: Term, findUnread?: MessageFilter): MessageFilter {
  const { directory, clock } = chat;
  const valuesOf = (wanted: Leaf['kind']): string[] =>
    leavesOf(term).flatMap(({ kind, value }) => (kind === wanted ? value : []));
  const senders = valuesOf('from');
  const sendersSeen = new Set<string | undefined>();
  const members = new Map<string, { isMember: boolean; atMs: number }>();
  const pickers = {
    mention: mentionFilter(chat),
    unread:
      findUnread ?? (async (some: Message[]) => [...(await searchAmong(chat, some, { isUnread: true })).values()]),
  };

  async function learnSenders(messages: Message[]): Promise<void> {
    // Someone who has never written cannot be found; a new sender may be their first message.
    const unseen = messages.map(({ sender }) => sender).filter((sender) => !sendersSeen.has(sender?.userId));
    if (senders.includes(ME) && unseen.length > 0) await findMe(chat);
    if (unseen.some((sender) => sender && !sender.email && sender.userType !== 'APP')) await findIds(chat, senders);
    for (const sender of unseen) sendersSeen.add(sender?.userId);
  }

  function isWith(conversationId: string, person: string): Verdict {
    const known = members.get(`${conversationId} ${person}`);
    return known && clock.now() - known.atMs < MEMBERS_FRESH_MS ? known.isMember : undefined;
  }

  async function learnMembers(conversationId: string): Promise<void> {
    for (const person of valuesOf('with').filter((one) => isWith(conversationId, one) === undefined)) {
      const isMember = await hasMember(chat, conversationId, person);
      members.set(`${conversationId} ${person}`, { isMember, atMs: clock.now() });
    }
  }

  return async (messages) => {
    if (messages.length === 0) return messages;
    await learnSenders(messages);
    const picked: Partial<Record<keyof typeof pickers, Set<string>>> = {};
    let knowsConversations = false;
    const matches = await matcher(term, {
      nameOf: (userId) => directory.book.person(userId),
      aliasesOf: (person) => aliasesOf(chat, [person]),
      conversation: (id) =>
        knowsConversations || directory.book.knows(id) ? directory.book.conversation(id) : undefined,
      isWith,
      mentionsMe: ({ messageId }) => picked.mention?.has(messageId),
      isUnread: ({ messageId }) => picked.unread?.has(messageId),
    });
    const verdicts = new Map(messages.map((message) => [message, matches(message)]));
    async function settle(
      kinds: Leaf['kind'][],
      learn: (open: Message[], ids: string[]) => Promise<unknown>,
    ): Promise<void> {
      const open = uses(term, ...kinds) ? messages.filter((message) => verdicts.get(message) === undefined) : [];
      if (open.length > 0) await learn(open, [...new Set(open.map(conversationOf))]);
      for (const message of open) verdicts.set(message, matches(message));
    }
    const pick = (kind: keyof typeof pickers): Promise<void> =>
      settle([kind], async (open) => {
        picked[kind] = new Set((await pickers[kind](open)).map(({ messageId }) => messageId));
      });

    await pick('mention');
    await settle(['space', 'type', 'with'], async (_, ids) => {
      if (ids.some((id) => !directory.book.knows(id))) await directory.refresh('lookup');
      knowsConversations = true;
    });
    await settle(['with'], (_, ids) => Promise.all(ids.map(learnMembers)));
    await pick('unread');
    return messages.filter((message) => verdicts.get(message));
  };
}

import { type AppError, hasKind, messageOf, usageError } from '../../base/errors.ts';
import { count, fold } from '../../base/text.ts';
import { withoutHash } from '../../model/names.ts';
import { CONVERSATION_TYPES, type Conversation, isDirect, placeName, type User } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import type { NameBook } from '../directory/book.ts';
import { directMessageWith, peopleIn, refuseOwnAddress } from './by-address.ts';
import {
  ambiguous,
  currentConversations,
  DIRECT_PREFIX,
  groupsLabelled,
  nothingCalled,
  peopleCalled,
  withAddress,
} from './by-name.ts';
import { type Candidate, chooseAmong, exactMatches, placeMatches } from './matching.ts';
import { findMe, personCandidates } from './people.ts';

// The conversation that a name stands for in a write. The name is compared with every conversation that the service
// lists now, so the people of each chat that it could mean have to be known, and those of a match are asked for again.
// What else is in the cache can cause a refusal, and never decides where the write goes.

const GROUP_LABEL = /^Group:|, | \+\d+$/i;
/** Fewer look-ups than this go unmentioned. */
const MANY_LOOK_UPS = 20;

function unsettled(text: string, reason: string): AppError {
  return usageError(`Cannot tell whom "${text}" means. ${reason}`, "Give a person's e-mail address, or an ID or link.");
}

/**
 * A space's exact name means that space, with no look-up of people: scripts send by name from an empty cache, and could
 * not afford a request for each direct message. Anyone can name a space, so one named like a chat's label gains nothing.
 */
function namesSpace(text: string, conversations: Conversation[]): boolean {
  if (text.startsWith('#')) return true;
  if (DIRECT_PREFIX.test(text) || /^Group:/i.test(text)) return false;
  return conversations.some((one) => !isDirect(one) && fold(one.displayName ?? '') === fold(text));
}

/** The chats that go by the names of their people, and that this text could mean. */
function chatsInQuestion(text: string, conversations: Conversation[]): Conversation[] {
  if (namesSpace(text, conversations)) return [];
  const isGroupLabel = GROUP_LABEL.test(text);
  return conversations.filter(
    (one) => !one.displayName && (isDirect(one) || (isGroupLabel && one.conversationType === CONVERSATION_TYPES.group)),
  );
}

/** A direct message has two people, who never change. */
function hasKnownPeople(book: NameBook, conversation: Conversation): boolean {
  const { isWhole, userIds = [] } = book.conversation(conversation.conversationId);
  return isWhole ? userIds.length > 0 : isDirect(conversation) && userIds.length >= 2;
}

function hasNamelessPerson(book: NameBook, { conversationId }: Conversation): boolean {
  const { userIds = [] } = book.conversation(conversationId);
  return book.people.some((one) => userIds.includes(one.userId) && !one.displayName && !one.isApp && !book.isMe(one));
}

/** The conversations that are called exactly so, by their own name or by their people as the book has them. */
function calledExactly(book: NameBook, text: string, conversations: Conversation[]): Conversation[] {
  const isSame = (name: string | undefined, typed: string): boolean => fold(name ?? '') === fold(typed);
  const asTyped = conversations.filter(({ displayName }) => isSame(displayName, text));
  if (text.startsWith('#')) {
    const spaces = conversations.filter((one) => !isDirect(one) && isSame(one.displayName, withoutHash(text)));
    return asTyped.length > 0 ? asTyped : spaces;
  }
  const person = text.replace(DIRECT_PREFIX, '');
  const namedDirect = conversations.filter((one) => isDirect(one) && isSame(one.displayName, person));
  const chats = chatsInQuestion(text, conversations).filter((one) => {
    const { participants } = book.conversation(one.conversationId);
    if (isDirect(one) && book.othersIn(one.conversationId).some((name) => isSame(name, person))) return true;
    return participants && (isSame(participants, text) || isSame(placeName(one.conversationId, book), text));
  });
  return [...new Set([...asTyped, ...namedDirect, ...chats])];
}

/** The member lists that one name needs, each asked for once. */
class MemberLists {
  readonly #chat: ChatContext;
  readonly #text: string;
  readonly #asked = new Map<string, Promise<User[]>>();

  constructor(chat: ChatContext, text: string) {
    this.#chat = chat;
    this.#text = text;
  }

  /** Who is in it now, apart from apps. */
  peopleIn(conversation: Conversation): Promise<User[]> {
    const people = this.#asked.get(conversation.conversationId) ?? this.#ask(conversation);
    this.#asked.set(conversation.conversationId, people);
    return people;
  }

  /** Learns who is in each chat that the name could mean, and who is now in those that it seems to. */
  async learn(conversations: Conversation[]): Promise<void> {
    const chat = this.#chat;
    const { book } = chat.directory;
    const unknown = chatsInQuestion(this.#text, conversations).filter((one) => !hasKnownPeople(book, one));
    const due = unknown.filter(({ conversationId }) => !this.#asked.has(conversationId));
    if (due.length >= MANY_LOOK_UPS) {
      chat.notify(
        `Looking up who is in ${count(due.length, 'chat')}, a request each, in case "${this.#text}" means one. The answers are cached. An address or an ID needs no look-up.`,
      );
    }
    const matches = calledExactly(book, this.#text, conversations).filter((one) => isDirect(one) || !one.displayName);
    // The user is left out of a chat's name.
    const needsMe = !book.knowsMe && (matches.length > 0 || GROUP_LABEL.test(this.#text));
    await Promise.all([needsMe && findMe(chat), ...[...unknown, ...matches].map((one) => this.peopleIn(one))]);
  }

  #ask(conversation: Conversation): Promise<User[]> {
    return peopleIn(this.#chat, conversation).catch((error: unknown) => {
      if (hasKind(error, 'temporary', 'interrupted')) throw error;
      throw unsettled(this.#text, `The people in ${conversation.conversationId} cannot be listed. ${messageOf(error)}`);
    });
  }
}

/** A conversation that has the name. For a direct message, the people in it who may be the one that it is with. */
interface Match extends Candidate {
  conversation: Conversation;
  people: User[];
}

async function matchOf(book: NameBook, lists: MemberLists, text: string, conversation: Conversation): Promise<Match> {
  const id = conversation.conversationId;
  const match = { id, name: placeName(id, book), conversation, people: [] };
  if (!isDirect(conversation)) return match;
  const members = await lists.peopleIn(conversation);
  // The one person in a direct message with an app is the user.
  const others = members.length > 1 ? members.filter((one) => !book.isMe(one)) : [];
  const name = fold(text.replace(DIRECT_PREFIX, ''));
  const called = others.filter(({ displayName = '', email = '' }) => [displayName, email].map(fold).includes(name));
  const [person] = called;
  const label = person?.email ? `${person.displayName ?? match.name} (${person.email})` : match.name;
  return { ...match, name: label, people: person ? called : others };
}

/** Near misses are only listed. */
function noMatch(chat: ChatContext, text: string, conversations: Conversation[]): AppError {
  const { book } = chat.directory;
  const named = conversations.flatMap(({ displayName: name, conversationId: id }) => (name ? { name, id } : []));
  const all = [...named, ...withAddress(personCandidates(chat))];
  for (const { id } of exactMatches(text, all)) refuseOwnAddress(book, id);
  const near = [...placeMatches(text.replace(DIRECT_PREFIX, ''), all), ...groupsLabelled(book, text)];
  if (near.length === 0) return nothingCalled(chat, text);
  return chooseAmong(`No conversation is called exactly "${text}", and a write needs the exact name.`, near);
}

/** Every conversation that has the name, or a refusal if there may be another. */
async function findMatches(
  chat: ChatContext,
  text: string,
  current: Conversation[],
  lists: MemberLists,
): Promise<Match[]> {
  const { book } = chat.directory;
  await lists.learn(current);
  // That may have shown matches, whose people and whose user are then asked for.
  await lists.learn(current);
  const chats = chatsInQuestion(text, current);
  const unknown = chats.find((one) => !hasKnownPeople(book, one));
  if (unknown) throw unsettled(text, `The service does not say who is in ${unknown.conversationId}.`);

  const all = await Promise.all(calledExactly(book, text, current).map((one) => matchOf(book, lists, text, one)));
  const nameless = all.some(({ people }) => people.length > 0) && chats.find((one) => hasNamelessPerson(book, one));
  if (nameless) throw unsettled(text, `The service gives no name for someone in ${nameless.conversationId}.`);
  // A direct message with an app is no rival to a space of that name.
  const rivals = all.filter(({ conversation, people }) => !isDirect(conversation) || people.length > 0);
  return rivals.some(({ conversation }) => !isDirect(conversation)) ? rivals : all;
}

/** People of this name who have been seen, and whom none of the matches reaches. The user may well mean one of them. */
function namesakes(chat: ChatContext, text: string, matches: Match[]): Candidate[] {
  const reached = matches.flatMap(({ people }) => people.flatMap(({ userId, email }) => [userId, email]));
  return peopleCalled(chat, text).filter(({ id }) => !reached.includes(id));
}

/** People join group chats, and a label may be a day old. The check that this returns refuses one whose people have changed. */
function watchingGroup(book: NameBook, text: string): () => void {
  const group = calledExactly(book, text, book.conversations).find((one) => !one.displayName && !isDirect(one));
  if (!group || !hasKnownPeople(book, group)) return () => {};
  const id = group.conversationId;
  const people = (): string => String(book.conversation(id).userIds?.toSorted());
  const before = people();
  return () => {
    if (people() !== before)
      throw chooseAmong(`The people in "${text}" have changed.`, [{ name: placeName(id, book), id }]);
  };
}

/** A write never guesses: the name has to be exact, and is checked against the service. */
export async function nameToWrite(chat: ChatContext, text: string): Promise<string> {
  chat.source.require('writing');
  const { directory } = chat;
  const { book } = directory;
  const lists = new MemberLists(chat, text);
  const refuseChangedGroup = watchingGroup(book, text);
  // What the cached list calls for is asked beside the current one. A failure counts only if that calls for it too.
  if (!book.knows(`spaces/${text}`)) lists.learn(book.conversations).catch(() => {});
  const current = await currentConversations(chat, text);
  if (current.some(({ conversationId }) => conversationId === `spaces/${text}`)) return `spaces/${text}`;
  if (!namesSpace(text, current) && (await directory.refresh('lookup')).whyIncomplete)
    throw unsettled(text, 'The service does not list all your conversations.');

  const matches = await findMatches(chat, text, current, lists);
  refuseChangedGroup();
  const [match] = matches;
  if (!match) throw noMatch(chat, text, current);
  const candidates = [...matches, ...namesakes(chat, text, matches)];
  if (candidates.length > 1) throw ambiguous(text, candidates);

  const { id, name, conversation, people } = match;
  const [person] = people;
  // A bare token may not say whose it is, and then this could be the user's own name.
  if (person && !book.knowsMe && !(person.email && (await directMessageWith(chat, person.email, 'write')) === id))
    throw unsettled(text, 'It is not known which of the people in that direct message you are.');
  if (isDirect(conversation) || !conversation.displayName)
    chat.notify(`Taking "${text}" to mean ${person?.email ? name : `${name} (${id})`}.`);
  return id;
}

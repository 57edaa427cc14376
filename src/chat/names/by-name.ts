import { uniqueBy } from '../../base/collections.ts';
import { type AppError, messageOf } from '../../base/errors.ts';
import { fold } from '../../base/text.ts';
import { MINUTE_MS } from '../../base/time.ts';
import { withoutHash } from '../../model/names.ts';
import { CONVERSATION_TYPES, type Conversation, isDirect, isDirectOrGroup, placeName } from '../../model/records.ts';
import { latestFirst } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import type { NameBook } from '../directory/book.ts';
import { MOST_MEMBER_LISTS } from '../directory/members.ts';
import { directMessageWith } from './by-address.ts';
import { bestMatches, type Candidate, chooseAmong, exactMatches, notFound, placeMatches } from './matching.ts';
import { emailIn, personCandidates } from './people.ts';

// The conversation that a name stands for in a read: a space's, a person's, or the label that a table gave a chat with no name.

/** A space can be renamed and its name given to another. A read checks a name that was cached longer ago than this. */
const NAME_TRUSTED_MS = 5 * MINUTE_MS;
export const DIRECT_PREFIX = /^(DM:\s*|@)/i;
const LABEL = /^(?:(DM|Group):\s*)?(.*?)(?: \+\d+| and others)?$/is;

function shownNames(book: NameBook, text: string): Candidate[] {
  return book.conversations.flatMap(({ conversationId: id }) => {
    const { displayName, participants, conversationType } = book.conversation(id);
    if (id === `spaces/${text}`) return { name: text, id };
    // The table of conversations shows the people alone.
    const names = [placeName(id, book), participants ?? []].flat().map((name) => ({ name, id }));
    const [exact] = displayName || isDirectOrGroup(conversationType) ? exactMatches(text, names) : [];
    return exact ?? (displayName || participants ? names.slice(0, 1) : []);
  });
}

/** The people of exactly this name, which may come as the label of their direct message. */
export function peopleCalled(chat: ChatContext, text: string): Candidate[] {
  const name = text.replace(DIRECT_PREFIX, '');
  const email = name === text ? undefined : emailIn(name);
  const { book } = chat.directory;
  const people = email ? [{ name: email, id: email }] : exactMatches(name, personCandidates(chat));
  const isApp = (id: string): boolean => book.people.some((one) => one.isApp && one.userId === id);
  return people.filter(({ id }) => id !== book.me.userId && id.toLowerCase() !== book.me.email && !isApp(id));
}

/** People whose direct message can be found. */
export const withAddress = (people: Candidate[]): Candidate[] => people.filter(({ id }) => emailIn(id));

/** What the service calls its conversations now, including any like `text` that a cut-off list leaves out. */
export async function currentConversations(chat: ChatContext, text: string): Promise<Conversation[]> {
  const { listed, found } = await chat.directory.lookUp([withoutHash(text)]);
  return uniqueBy([...listed, ...found], (one) => one.conversationId);
}

/** A label can come from a table whose names are not in the cache. This learns who is in the chats that it could mean. */
async function learnLabels(chat: ChatContext, text: string, conversations: Conversation[]): Promise<void> {
  const kind = LABEL.exec(text)?.[1]?.toLowerCase() ?? (/, | and others$/.test(text) ? 'group' : undefined);
  const type = kind && CONVERSATION_TYPES[kind as 'dm' | 'group'];
  const unnamed = latestFirst(conversations).filter((one) => type && !one.displayName && one.conversationType === type);
  await chat.source.learnPeople(
    chat,
    unnamed.slice(0, MOST_MEMBER_LISTS).map(({ conversationId }) => conversationId),
  );
}

/** A group's label names whoever was known to be in it at the time, which may be fewer people than are known now. */
export function groupsLabelled(book: NameBook, text: string): Candidate[] {
  const [, kind, people = ''] = LABEL.exec(text) ?? [];
  if (kind?.toLowerCase() !== 'group' && people === text) return [];
  return book.conversations.flatMap(({ conversationId: id, conversationType }) => {
    const others = conversationType === CONVERSATION_TYPES.group ? book.othersIn(id).map(fold) : [];
    return people.split(', ').every((name) => others.includes(fold(name))) ? { name: placeName(id, book), id } : [];
  });
}

export const ambiguous = (text: string, matches: Candidate[]): AppError =>
  chooseAmong(`"${text}" matches ${matches.length} conversations.`, matches);

function theOne(chat: ChatContext, text: string, matches: Candidate[]): Candidate {
  const [match] = matches;
  if (matches.length > 1) throw ambiguous(text, matches);
  if (match) return match;
  throw nothingCalled(chat, text);
}

export function nothingCalled(chat: ChatContext, text: string): AppError {
  return notFound(
    chat.policy,
    `No conversation is called "${text}".`,
    "The `conversations` command lists them. For a direct message, give the person's e-mail address.",
  );
}

/** Everything that is called exactly so. A person and the direct message that bears their name count once. */
function calledExactly(chat: ChatContext, text: string, conversations: Candidate[]): Candidate[] {
  const { book } = chat.directory;
  const asTyped = exactMatches(text, conversations);
  const exact = asTyped.length > 0 ? asTyped : exactMatches(withoutHash(text), conversations);
  const people = peopleCalled(chat, text);
  const others = exact.filter(({ id }) => !isDirect(book.conversation(id)));
  const hasDirect = others.length < exact.length;
  // A direct message with an app is no rival to a space of that name.
  if (people.length === 0 && others.length > 0) return others;
  if (people.length > 1) return [...others, ...people];
  return hasDirect ? exact : [...exact, ...withAddress(people)];
}

/** A read may guess: a space's exact name, or else a person's or a label, or else a part of a name. */
function matchesToRead(chat: ChatContext, text: string): Candidate[] {
  const { book } = chat.directory;
  const names = shownNames(book, text);
  const spaces = exactMatches(text, names).filter(({ id }) => book.conversation(id).displayName);
  if (spaces.length > 0) return spaces;
  const tries = [calledExactly(chat, text, names), groupsLabelled(book, text), placeMatches(text, names)];
  return tries.find((matches) => matches.length > 0) ?? [];
}

function cachedMatch(chat: ChatContext, text: string): Candidate | undefined {
  const matches = chat.directory.isFresh ? matchesToRead(chat, text) : [];
  return matches.length === 1 ? matches[0] : undefined;
}

/** What the cache takes a name to mean, where a read would check that first. */
export function uncheckedMatch(chat: ChatContext, text: string): Candidate | undefined {
  return chat.directory.isListedWithin(NAME_TRUSTED_MS) ? undefined : cachedMatch(chat, text);
}

export async function nameToRead(chat: ChatContext, text: string): Promise<string> {
  const { directory } = chat;
  if (uncheckedMatch(chat, text)) {
    await directory.refresh(chat.isDryRun ? 'lookup' : 'bestEffort').catch((error: unknown) => {
      chat.signal.throwIfAborted();
      chat.notify(`Going by a cached name, since "${text}" could not be checked. ${messageOf(error)}`);
    });
  }
  if (!cachedMatch(chat, text)) {
    const current = await currentConversations(chat, text);
    if (matchesToRead(chat, text).length === 0) await learnLabels(chat, text, current);
  }
  let matches = matchesToRead(chat, text);
  if (matches.length === 0) matches = bestMatches(text, withAddress(personCandidates(chat)));

  const match = theOne(chat, text, matches);
  const email = emailIn(match.id);
  if (email || exactMatches(withoutHash(text), matches).length + exactMatches(text, matches).length === 0)
    chat.notify(`Taking "${text}" to mean ${match.name} (${match.id}).`);
  return email ? directMessageWith(chat, email, 'read') : match.id;
}

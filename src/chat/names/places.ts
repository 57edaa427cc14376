import { AppError, asError, messageOf, usageError } from '../../base/errors.ts';
import { MINUTE_MS } from '../../base/time.ts';
import { isWebhook, looksLikePlace, type Place, parsePlace } from '../../model/links.ts';
import { withoutHash } from '../../model/names.ts';
import { CONVERSATION_TYPES, type Conversation, placeName } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { allConversations } from '../conversations.ts';
import type { NameBook } from './book.ts';
import { bestMatches, type Candidate, chooseAmong, exactMatches, placeMatches } from './matching.ts';
import { emailIn, personCandidates } from './people.ts';

/** A space can be renamed and its name given to another. A read checks a name that was cached longer ago than this. */
const NAME_TRUSTED_MS = 5 * MINUTE_MS;

export type Intent = 'read' | 'write';

function named(conversations: Conversation[]): Candidate[] {
  return conversations.flatMap(({ displayName, conversationId }) =>
    displayName ? { name: displayName, id: conversationId } : [],
  );
}

function shownNames(book: NameBook, text: string): Candidate[] {
  return book.conversations.flatMap(({ conversationId: id }) => {
    const { displayName, participants } = book.conversation(id);
    if (id === `spaces/${text}`) return { name: text, id };
    if (!displayName && !participants) return [];
    // A person's whole name means the direct message, though they are in group chats too.
    const bare = exactMatches(text, [{ name: participants ?? '', id }]);
    return bare.length > 0 ? bare : { name: placeName(id, book), id };
  });
}

/** People whose direct message can be found. */
function addressBook(chat: ChatContext): Candidate[] {
  return personCandidates(chat).filter(({ id }) => emailIn(id));
}

async function directMessageWith(chat: ChatContext, email: string, intent: Intent): Promise<string> {
  const { book } = chat.directory;
  // The user takes part in every direct message, so their own address could find anyone's.
  if (email === book.me.email?.toLowerCase())
    throw usageError(`${email} is your own address.`, "Give the other person's, or the conversation's link.");
  const cached = intent === 'read' && book.conversations.find(({ directWith }) => directWith === email);
  if (cached) return cached.conversationId;

  const { records, shortfall } = await allConversations(
    chat,
    { participants: [email], types: [CONVERSATION_TYPES.dm] },
    'lookup',
  );
  const [direct] = records;
  if (records.length > 1) {
    const candidates = records.map(({ conversationId, displayName }) => ({
      id: conversationId,
      name: displayName ?? '',
    }));
    throw chooseAmong(`${email} is in ${records.length} direct messages.`, candidates);
  }
  if (!direct) {
    throw (
      (shortfall && asError(shortfall)) ??
      new AppError('notFound', `You have no direct message with ${email}.`, 'Check the address, or start one in Chat.')
    );
  }
  book.noteDirectMessage(direct, email);
  return direct.conversationId;
}

/** What the service calls its conversations now, including any like `text` that a cut-off list leaves out. */
async function currentNames(chat: ChatContext, text: string): Promise<Candidate[]> {
  const { listed, found } = await chat.directory.lookUp([withoutHash(text)]);
  return named([...new Map([...listed, ...found].map((one) => [one.conversationId, one])).values()]);
}

function theOne(text: string, matches: Candidate[]): Candidate {
  const [match] = matches;
  if (matches.length > 1) throw chooseAmong(`"${text}" matches ${matches.length} conversations.`, matches);
  if (match) return match;
  throw new AppError(
    'notFound',
    `No conversation is called "${text}".`,
    "The `conversations` command lists them. For a direct message, give the person's e-mail address.",
  );
}

async function nameToWrite(chat: ChatContext, text: string): Promise<string> {
  const names = await currentNames(chat, text);
  if (chat.directory.book.knows(`spaces/${text}`)) return `spaces/${text}`;
  const asTyped = exactMatches(text, names);
  const exact = asTyped.length > 0 ? asTyped : exactMatches(withoutHash(text), names);
  const near = exact.length > 0 ? [] : placeMatches(text, [...names, ...addressBook(chat)]);
  if (near.length > 0)
    throw chooseAmong(`No conversation is called exactly "${text}", and a write needs the exact name.`, near);
  return theOne(text, exact).id;
}

function cachedMatch({ directory }: ChatContext, text: string): Candidate | undefined {
  const matches = directory.isFresh ? placeMatches(text, shownNames(directory.book, text)) : [];
  return matches.length === 1 ? matches[0] : undefined;
}

async function nameToRead(chat: ChatContext, text: string): Promise<string> {
  const { directory } = chat;
  if (cachedMatch(chat, text) && !directory.isListedWithin(NAME_TRUSTED_MS)) {
    await directory.refresh(chat.isDryRun ? 'lookup' : 'bestEffort').catch((error: unknown) => {
      chat.signal.throwIfAborted();
      chat.notify(`Going by a cached name, since "${text}" could not be checked. ${messageOf(error)}`);
    });
  }
  if (!cachedMatch(chat, text)) await currentNames(chat, text);
  let matches = placeMatches(text, shownNames(directory.book, text));
  if (matches.length === 0) matches = bestMatches(text, addressBook(chat));

  const match = theOne(text, matches);
  const email = emailIn(match.id);
  if (email || exactMatches(withoutHash(text), matches).length + exactMatches(text, matches).length === 0)
    chat.notify(`Taking "${text}" to mean ${match.name} (${match.id}).`);
  return email ? directMessageWith(chat, email, 'read') : match.id;
}

/** Resolves a resource name, a link, an e-mail address or a display name. */
export async function resolvePlace(chat: ChatContext, typed: string, intent: Intent): Promise<Place> {
  const text = typed.trim();
  if (!text) throw usageError('The conversation is empty.', 'Give a name, an e-mail address, an ID or a link.');
  const unwrapped = text.replace(/^<(.*)>$/, '$1');
  if (looksLikePlace(unwrapped)) {
    const place = parsePlace(unwrapped);
    if (place) return place;
    if (isWebhook(unwrapped)) {
      throw usageError(
        'That is a webhook address. It lets whoever has it post to a space as an app, so keep it secret.',
        "chatmcp posts as you: give the space's name, ID or link.",
      );
    }
    throw usageError(
      `"${text.replace(/\?[^#]*/, '?…')}" is not a Chat link or resource name.`,
      'Use "Copy link" in Chat, or an ID such as spaces/AAAA1234.',
    );
  }
  const email = emailIn(text);
  if (email) return { conversationId: await directMessageWith(chat, email, intent) };
  return { conversationId: await (intent === 'write' ? nameToWrite(chat, text) : nameToRead(chat, text)) };
}

/** Does a read at a place. With a cached name, the read starts beside the check, and starts again if that disagrees. */
export async function atPlace<T>(chat: ChatContext, where: string, read: (place: Place) => Promise<T>): Promise<T> {
  const isName = !looksLikePlace(where.trim()) && !emailIn(where.trim());
  const guess = isName && !chat.directory.isListedWithin(NAME_TRUSTED_MS) ? cachedMatch(chat, where) : undefined;
  const early = guess && read({ conversationId: guess.id });
  early?.catch(() => {});
  const place = await resolvePlace(chat, where, 'read');
  return early && place.conversationId === guess?.id ? early : read(place);
}

export async function* pagesAt<T>(
  chat: ChatContext,
  where: string,
  read: (place: Place) => AsyncGenerator<Page<T>>,
): AsyncGenerator<Page<T>> {
  const { pages, first } = await atPlace(chat, where, async (place) => {
    const started = read(place);
    return { pages: started, first: await started.next() };
  });
  try {
    if (!first.done) yield first.value;
    yield* pages;
  } finally {
    await pages.return(undefined);
  }
}

import { looksLikePlace, type Place, parsePlace } from '../../base/links.ts';
import { Exit, Problem, usageProblem } from '../../base/problem.ts';
import { CONVERSATION_TYPES, type Conversation, placeName } from '../../base/records.ts';
import type { Chat } from '../chat.ts';
import { allConversations } from '../conversations.ts';
import type { NameBook } from './book.ts';
import { bestMatches, type Candidate, chooseAmong, exactMatches } from './matching.ts';
import { emailIn, personCandidates } from './people.ts';

export type Intent = 'read' | 'write';

function named(conversations: Conversation[]): Candidate[] {
  return conversations.flatMap(({ displayName, conversationId }) =>
    displayName ? { name: displayName, id: conversationId } : [],
  );
}

function shownNames(book: NameBook, text: string): Candidate[] {
  return book.conversations.flatMap(({ conversationId: id }) => {
    const { displayName, participants } = book.conversation(id);
    if (!displayName && !participants) return [];
    // A person's whole name means the direct message, though they are in group chats too.
    const bare = exactMatches(text, [{ name: participants ?? '', id }]);
    return bare.length > 0 ? bare : { name: placeName(id, book), id };
  });
}

/** People whose direct message can be found. */
function addressBook(chat: Chat): Candidate[] {
  return personCandidates(chat).filter(({ id }) => emailIn(id));
}

async function directMessageWith(chat: Chat, email: string, intent: Intent): Promise<string> {
  const { book } = chat.directory;
  // The user takes part in every direct message, so their own address could find anyone's.
  if (email === book.me.email?.toLowerCase())
    throw usageProblem(`${email} is your own address.`, "Give the other person's, or the conversation's link.");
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
      shortfall ??
      new Problem(
        Exit.notFound,
        `You have no direct message with ${email}.`,
        'Check the address, or start one in Chat.',
      )
    );
  }
  book.noteDirectMessage(direct, email);
  return direct.conversationId;
}

/** What the service calls its conversations now, including any like `text` that a cut-off list leaves out. */
async function currentNames(chat: Chat, text: string): Promise<Candidate[]> {
  const { listed, found } = await chat.directory.lookUp([text]);
  return named([...new Map([...listed, ...found].map((one) => [one.conversationId, one])).values()]);
}

function theOne(text: string, matches: Candidate[]): Candidate {
  const [match] = matches;
  if (matches.length > 1) throw chooseAmong(`"${text}" matches ${matches.length} conversations.`, matches);
  if (match) return match;
  throw new Problem(
    Exit.notFound,
    `No conversation is called "${text}".`,
    "The `conversations` command lists them. For a direct message, give the person's e-mail address.",
  );
}

async function nameToWrite(chat: Chat, text: string): Promise<string> {
  const names = await currentNames(chat, text);
  const exact = exactMatches(text, names);
  const near = exact.length > 0 ? [] : bestMatches(text, [...names, ...addressBook(chat)]);
  if (near.length > 0)
    throw chooseAmong(`No conversation is called exactly "${text}", and a write needs the exact name.`, near);
  return theOne(text, exact).id;
}

async function nameToRead(chat: Chat, text: string): Promise<string> {
  const { book } = chat.directory;
  let matches = chat.directory.isFresh ? bestMatches(text, shownNames(book, text)) : [];
  if (matches.length !== 1) {
    await currentNames(chat, text);
    matches = bestMatches(text, shownNames(book, text));
  }
  if (matches.length === 0) matches = bestMatches(text, addressBook(chat));

  const match = theOne(text, matches);
  const email = emailIn(match.id);
  if (email || exactMatches(text, matches).length === 0)
    chat.notify(`Taking "${text}" to mean ${match.name} (${match.id}).`);
  return email ? directMessageWith(chat, email, 'read') : match.id;
}

/** Resolves a resource name, a link, an e-mail address or a display name. */
export async function resolvePlace(chat: Chat, typed: string, intent: Intent): Promise<Place> {
  const text = typed.trim();
  if (!text) throw usageProblem('The conversation is empty.', 'Give a name, an e-mail address, an ID or a link.');
  const unwrapped = text.replace(/^<(.*)>$/, '$1');
  if (looksLikePlace(unwrapped)) {
    const place = parsePlace(unwrapped);
    if (place) return place;
    throw usageProblem(
      `"${text}" is not a Chat link or resource name.`,
      'Use "Copy link" in Chat, or an ID such as spaces/AAAA1234.',
    );
  }
  const email = emailIn(text);
  if (email) return { conversationId: await directMessageWith(chat, email, intent) };
  return { conversationId: await (intent === 'write' ? nameToWrite(chat, text) : nameToRead(chat, text)) };
}

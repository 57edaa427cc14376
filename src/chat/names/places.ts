import { startNow } from '../../base/collections.ts';
import { AppError, hasKind, usageError } from '../../base/errors.ts';
import { shellWord } from '../../base/text.ts';
import { looksLikeHandle, normalHandle } from '../../model/handles.ts';
import { firstMessageOf, isWebhook, looksLikePlace, type Place, parsePlace, placeId } from '../../model/links.ts';
import { entryNamed } from '../../model/names.ts';
import { isDirectOrGroup, placeName } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { chooseAmong, type Intent } from './matching.ts';
import { emailsIn } from './people.ts';

function parseLink(text: string): Place {
  const place = parsePlace(text);
  if (place) return place;
  if (isWebhook(text)) {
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

function placeOfHandle({ handles, policy, directory }: ChatContext, text: string): Place {
  const [place, ...others] = handles.find(normalHandle(text));
  if (!place) {
    throw new AppError(
      'notFound',
      `No message has been shown as ${text}.`,
      'Check it, or list the message again: a handle lasts 30 days, for the account or demo that showed it.',
    );
  }
  if (others.length === 0) return place;
  const candidates = [place, ...others]
    .filter(({ messageId }) => policy?.mayRead(messageId) ?? true)
    .map(({ messageId, conversationId }) => ({ id: messageId, name: placeName(conversationId, directory.book) }));
  throw chooseAmong(`By rare chance, ${text} fits ${others.length + 1} messages.`, candidates);
}

/** What was typed, with an alias replaced, and without the marks that a table or an e-mail puts around it. */
function meaningOf({ config }: ChatContext, typed: string): string {
  const text = typed.trim().replace(/\s*↳$/, '');
  const meant = entryNamed(config.aliases, text)?.[1] ?? text;
  const unwrapped = meant.replace(/^<(.*)>$/, '$1');
  return looksLikePlace(unwrapped) ? unwrapped : meant;
}

const isName = (text: string): boolean =>
  !looksLikePlace(text) && !looksLikeHandle(text) && emailsIn(text).length === 0;

async function findPlace(chat: ChatContext, text: string, intent: Intent): Promise<Place> {
  if (!text) throw usageError('No conversation was given.', 'Give a name, an e-mail address, an ID or a link.');
  if (looksLikePlace(text)) return parseLink(text);
  if (looksLikeHandle(text)) return placeOfHandle(chat, text);
  const [email, ...others] = text.startsWith('#') ? [] : emailsIn(text);
  const { chatOfExactly, directMessageWith } = await import('./by-address.ts');
  if (email && others.length > 0) return { conversationId: await chatOfExactly(chat, [email, ...others], intent) };
  if (email) return { conversationId: await directMessageWith(chat, email, intent) };
  if (intent === 'write') return { conversationId: await (await import('./to-write.ts')).nameToWrite(chat, text) };
  return { conversationId: await (await import('./by-name.ts')).nameToRead(chat, text) };
}

/** A space can have a name that reads as an address, link or handle. Anyone can name one so, so a write does not take it. */
function spaceInstead({ directory }: ChatContext, text: string, intent: Intent, error: unknown): Place {
  const [space, ...others] = directory.book.conversations.filter(({ displayName }) => displayName === text);
  if (!space || isName(text) || !hasKind(error, 'usage', 'notFound')) throw error;
  if (intent === 'read' && others.length === 0) return { conversationId: space.conversationId };
  throw new AppError(error.kind, error.message, `For the space of that name, give ${shellWord(`#${text}`)}.`);
}

/** Only spaces have threads. A conversation that the service does not list is taken for one. */
export async function hasThreads({ directory }: ChatContext, { conversationId, isDirect }: Place): Promise<boolean> {
  if (isDirect) return false;
  if (!directory.book.knows(conversationId)) await directory.refresh('lookup');
  return !isDirectOrGroup(directory.book.conversation(conversationId).conversationType);
}

/** Where each message is a thread of its own, an answer comes beside it. So its link, ID or handle means the conversation. */
async function withoutLoneThread(chat: ChatContext, place: Place): Promise<Place> {
  const { threadId, ...rest } = place;
  if (!threadId || (await hasThreads(chat, place).catch(() => true))) return place;
  return { ...rest, messageId: place.messageId ?? firstMessageOf(threadId) };
}

/** Resolves a WHERE: a name, a label, an alias, a handle, e-mail addresses, a link or a resource name. */
export async function resolvePlace(chat: ChatContext, typed: string, intent: Intent): Promise<Place> {
  const { policy, directory } = chat;
  const text = meaningOf(chat, typed);
  policy?.check(intent);
  const found = await findPlace(chat, text, intent).catch((error: unknown) => spaceInstead(chat, text, intent, error));
  policy?.check(intent, found.conversationId);
  const place = await withoutLoneThread(chat, found);

  const isIndirect = looksLikeHandle(text) || emailsIn(text).length > 1 || entryNamed(chat.config.aliases, typed);
  if (intent === 'write' && isIndirect) {
    await directory.learnOf([place.conversationId], 'lookup');
    if (!directory.book.conversation(place.conversationId).participants)
      await chat.source.learnPeople(chat, [place.conversationId]).catch(() => {});
    const name = placeName(place.conversationId, directory.book);
    chat.notify(`Taking "${typed.trim()}" to mean ${place.threadId ? 'a thread in ' : ''}${name}.`);
  }
  return place;
}

/** What a place is likely to be, where making sure takes a request. */
async function guessPlace(chat: ChatContext, text: string): Promise<Place | undefined> {
  if (isName(text)) {
    const match = (await import('./by-name.ts')).uncheckedMatch(chat, text);
    return match?.id.startsWith('spaces/') ? { conversationId: match.id } : undefined;
  }
  const place = parsePlace(text);
  return place?.threadId && !place.isDirect && !chat.directory.book.knows(place.conversationId) ? place : undefined;
}

/** All of them first, so that one mistyped name changes nothing. */
export function resolveAll(chat: ChatContext, wheres: string[], intent: Intent): Promise<Place[]> {
  return Promise.all(wheres.map((where) => resolvePlace(chat, where, intent)));
}

/** Does a read at a place. With a guess, the read starts beside the check, and starts again if that disagrees. */
export async function atPlace<T>(chat: ChatContext, where: string, read: (place: Place) => Promise<T>): Promise<T> {
  const guess = await guessPlace(chat, meaningOf(chat, where));
  const early = guess && read(guess);
  early?.catch(() => {});
  const place = await resolvePlace(chat, where, 'read');
  return early && placeId(place) === placeId(guess) ? early : read(place);
}

export async function* pagesAt<T>(
  chat: ChatContext,
  where: string,
  read: (place: Place) => AsyncGenerator<Page<T>>,
): AsyncGenerator<Page<T>> {
  yield* await atPlace(chat, where, async (place) => {
    const [arrival, pages] = startNow(read(place));
    await arrival;
    return pages;
  });
}

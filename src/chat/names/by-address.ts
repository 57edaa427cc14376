import { AppError, asError, usageError } from '../../base/errors.ts';
import { isOneOf } from '../../model/people.ts';
import { CONVERSATION_TYPES, type Conversation, placeName, type User } from '../../model/records.ts';
import { allConversations } from '../../service/conversations.ts';
import type { ChatContext } from '../context.ts';
import type { NameBook } from '../directory/book.ts';
import { chooseAmong, type Intent, notFound } from './matching.ts';
import { findMe } from './people.ts';

// The conversation that one or more e-mail addresses stand for.

/** The user takes part in every direct message, so their own address could find anyone's. */
export function refuseOwnAddress(book: NameBook, email: string): void {
  if (email.toLowerCase() === book.me.email?.toLowerCase())
    throw usageError(`${email} is your own address.`, "Give the other person's, or the conversation's link.");
}

export async function directMessageWith(chat: ChatContext, email: string, intent: Intent): Promise<string> {
  const { book } = chat.directory;
  refuseOwnAddress(book, email);
  const cached = intent === 'read' && book.directMessageWith(email);
  if (cached) return cached;

  const [{ records, whyIncomplete }] = await Promise.all([
    allConversations(chat, { participants: [email], types: [CONVERSATION_TYPES.dm] }, 'lookup'),
    intent === 'write' && findMe(chat, chat.isDryRun ? 'lookup' : 'bestEffort').catch(() => {}),
  ]);
  refuseOwnAddress(book, email);
  const [direct] = records;
  if (records.length > 1) {
    const candidates = records.map(({ conversationId, displayName }) => ({
      id: conversationId,
      name: displayName ?? '',
    }));
    throw chooseAmong(`${email} is in ${records.length} direct messages.`, candidates);
  }
  if (!direct) {
    throw whyIncomplete
      ? asError(whyIncomplete)
      : notFound(chat.policy, `You have no direct message with ${email}.`, 'Check the address, or start one in Chat.');
  }
  book.noteDirectMessage(direct, email);
  return direct.conversationId;
}

export async function peopleIn(chat: ChatContext, { conversationId }: Conversation): Promise<User[]> {
  const members = await chat.directory.members.listNow(conversationId);
  return members.filter(({ userType }) => userType !== 'APP');
}

/** The service finds every group chat that has these people among others, so each one's members are counted. */
export async function chatOfExactly(chat: ChatContext, emails: string[], intent: Intent): Promise<string> {
  const { book } = chat.directory;
  const own = (await findMe(chat)).email?.toLowerCase();
  const participants = emails.filter((email) => email !== own);
  if (participants.length < 2) return directMessageWith(chat, participants[0] ?? emails[0] ?? '', intent);

  // The members of the likely chat are checked beside the search.
  const hasThem = (id: string): boolean =>
    participants.every((email) => book.othersIn(id).some((one) => one.toLowerCase() === email));
  const [likely] = book.conversations
    .filter((one) => one.isWhole && hasThem(one.conversationId))
    .sort((a, b) => (a.userIds?.length ?? 0) - (b.userIds?.length ?? 0));
  const [found, early] = await Promise.all([
    allConversations(chat, { participants, types: [CONVERSATION_TYPES.group] }, 'lookup'),
    likely && peopleIn(chat, likely).catch(() => undefined),
  ]);
  if (found.whyIncomplete) throw asError(found.whyIncomplete);
  book.noteConversations(found.records);
  const groups = await Promise.all(
    found.records.map(async (one) => ({
      ...one,
      people: (one.conversationId === likely?.conversationId && early) || (await peopleIn(chat, one)),
    })),
  );
  // A bare token may not say whose it is. A chat of nobody else shows that the user is among those named.
  const whole = groups.filter(({ people }) => people.length > 0 && people.every(isOneOf(participants)));
  const exact = whole.length > 0 ? whole : groups.filter(({ people }) => people.length === participants.length + 1);
  const candidates = (exact.length > 0 ? exact : groups).map(({ conversationId: id }) => ({
    id,
    name: placeName(id, book),
  }));
  if (exact.length > 1) throw chooseAmong(`${exact.length} group chats have exactly those people.`, candidates);
  if (exact[0]) return exact[0].conversationId;

  const message = `You have no group chat with exactly ${participants.join(', ')}.`;
  if (groups.length === 0) throw notFound(chat.policy, message, 'Check the addresses, or start one in Chat.');
  throw new AppError(
    'notFound',
    `${message} These group chats have other people too.`,
    chooseAmong('', candidates).fix,
  );
}

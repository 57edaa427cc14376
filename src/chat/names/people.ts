import { uniqueBy } from '../../base/collections.ts';
import { usageError } from '../../base/errors.ts';
import { isEmail } from '../../base/text.ts';
import { entryNamed } from '../../model/names.ts';
import { EVERYONE, isOneOf, ME, mentionedIn } from '../../model/people.ts';
import type { Message } from '../../model/records.ts';
import type { CallOptions, Identity } from '../../model/tools.ts';
import type { Listing } from '../../paging/listing.ts';
import { collect, paginate } from '../../paging/paginate.ts';
import { searchListing } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import type { KnownPerson } from '../directory/book.ts';
import { bestMatches, type Candidate, chooseAmong } from './matching.ts';

function knownPeople({ source, directory: { book } }: ChatContext): KnownPerson[] {
  for (const sender of source.senders()) book.notePerson(sender);
  return book.people;
}

/** The service matches an address more reliably than an ID. */
export function personCandidates(chat: ChatContext): Candidate[] {
  const named = knownPeople(chat).flatMap(({ displayName, email, userId }) =>
    displayName ? { name: displayName, id: email ?? userId } : [],
  );
  return uniqueBy(named, (one) => one.id);
}

/** The address in `ana@example.com`, `mailto:ana@example.com` or `Ana <ana@example.com>`. */
export function emailIn(text: string): string | undefined {
  const address = (/<([^<>]+)>$/.exec(text)?.[1] ?? text).replace(/^mailto:/i, '');
  return isEmail(address) && !address.startsWith('users/') ? address.toLowerCase() : undefined;
}

/** The addresses of a list as a mail program writes it, each once. None if anything else stands in it. */
export function emailsIn(text: string): string[] {
  // PowerShell puts a space for each comma that is not in quotes.
  const words = text.trim().split(/\s+/);
  if (words.length > 1 && words.every(isEmail)) return emailsIn(words.join(','));
  const single = /@.*@/s.test(text) ? undefined : emailIn(text);
  const parts = single ? [single] : (text.match(/(?:"[^"]*"|[^,;"\n])+/g) ?? []).filter((part) => part.trim());
  const emails = parts.flatMap((part) => emailIn(part.trim()) ?? []);
  return emails.length === parts.length ? [...new Set(emails)] : [];
}

/** An e-mail address, `users/ID` or `users/me`, unless the text is a name. */
export function personWithoutName(chat: ChatContext, typed: string): string | undefined {
  const text = emailIn(entryNamed(chat.config.aliases, typed)?.[1] ?? '') ?? typed.replace(/ \(app\)$/, '');
  if (/^(users\/|@)?me$/i.test(text)) return ME;
  return /^users\/[\w.@+'-]+$/.test(text) ? text : emailIn(text);
}

/** The one of these people whom a name fits. Undefined if it fits none. */
export function personCalled(chat: ChatContext, text: string, people: Candidate[]): string | undefined {
  const matches = bestMatches(text.replace(/^@| \(app\)$/g, ''), people);
  const [match] = matches;
  if (matches.length > 1) throw chooseAmong(`"${text}" could be any of ${matches.length} people.`, matches);
  if (match) chat.notify(`Taking "${text}" to mean ${match.name} (${match.id}).`);
  return match?.id;
}

/** For a read: an e-mail address, `users/ID` or `users/me`. */
export function resolvePerson(chat: ChatContext, text: string): string {
  const person = personWithoutName(chat, text) ?? personCalled(chat, text, personCandidates(chat));
  if (person) return person;
  throw usageError(`Nobody called "${text}" has appeared in earlier results.`, 'Give their e-mail address.');
}

/** For the parameter that takes addresses only. Undefined for the user, who is in every conversation. */
export function resolveParticipant(chat: ChatContext, text: string): string | undefined {
  const person = resolvePerson(chat, text);
  if (person === ME || person === chat.directory.book.me.email) return undefined;
  const email =
    emailIn(person.replace(/^users\//, '')) ?? knownPeople(chat).find(({ userId }) => userId === person)?.email;
  if (email) return email;
  throw usageError(`No e-mail address is known for ${person}.`, '--participant needs one: give their address.');
}

/** A message may name its sender by ID alone, and only the service can say whose address goes with an ID. */
export async function findIds(chat: ChatContext, people: string[]): Promise<void> {
  const { book } = chat.directory;
  for (const email of people.filter((person) => emailIn(person) && !book.people.some(isOneOf([person])))) {
    const [own] = (await collect(paginate(chat, searchListing(chat, { sender: email }, {}, 'lookup'), { limit: 1 })))
      .records;
    book.notePerson({ ...own?.sender, email });
  }
}

export const ownMessages = (chat: ChatContext, purpose: CallOptions['purpose']): Listing<Message> =>
  searchListing(chat, { sender: ME }, {}, purpose);

/** The sender of the user's own messages is the one sure sign of their ID in Chat. */
export async function askWhoIAm(
  chat: ChatContext,
  purpose: CallOptions['purpose'] = 'lookup',
  search = ownMessages(chat, purpose),
): Promise<void> {
  const { book } = chat.directory;
  // One message would do, but a full page that ends the list is asked for twice.
  const own = await collect(paginate(chat, search, { limit: 1, pageSize: 20 }));
  book.noteMessages(own.records);
  book.noteMe(own.records[0]?.sender);
}

/** A bare token does not say whose it is. */
export async function findMe(chat: ChatContext, purpose: CallOptions['purpose'] = 'lookup'): Promise<Identity> {
  const { book } = chat.directory;
  if (!book.me.userId && !book.me.email) await askWhoIAm(chat, purpose);
  return book.me;
}

/** For a user who has written nothing that search can see: the one person whom all their mentions name. */
export async function findMeByMentions(chat: ChatContext): Promise<void> {
  const { userId, email } = await findMe(chat);
  if (userId || email) return;
  const { records } = await collect(
    paginate(chat, searchListing(chat, { mentionsMe: true }, {}, 'lookup'), { limit: 20 }),
  );
  const lists = records.map(mentionedIn).filter((ids) => ids.length > 0 && !ids.includes(EVERYONE));
  const common = [...new Set(lists[0])].filter(
    (id) => id.startsWith('users/') && lists.every((ids) => ids.includes(id)),
  );
  if (common.length === 1) chat.directory.book.noteMe({ userId: common[0] });
}

/** Finds the names that records lack for display. A conversation's label leaves the user out, so they may be needed too. */
export async function findLabels(chat: ChatContext, records: { conversationId: string }[]): Promise<void> {
  const { members, book } = chat.directory;
  const isUnnamed = records.some(({ conversationId }) => members.isUnnamed(conversationId));
  if ((await members.findFor(records)) && isUnnamed && !book.knowsMe) await findMe(chat, 'bestEffort').catch(() => {});
}

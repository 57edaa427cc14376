import { type AppError, usageError } from '../base/errors.ts';
import { type JsonObject, listOf, textOf } from '../base/json.ts';
import { fold } from '../base/text.ts';
import { CONVERSATION_TYPES, type Conversation, type Message, memberOf, type User } from '../model/records.ts';
import type { ArchiveStore } from './store.ts';

// The service's filters, applied to what an archive holds.

export function unanswerable(what: string, reason: string): AppError {
  return usageError(
    `An export cannot answer ${what}: ${reason}.`,
    'Leave it out, or run the command without --archive.',
  );
}

function isPerson(person: string): (user: User | undefined) => boolean {
  const bare = person.replace(/^users\//, '').toLowerCase();
  return (user) => user?.email?.toLowerCase() === bare || user?.userId?.toLowerCase() === `users/${bare}`;
}

function includesPeople(
  { live }: ArchiveStore,
  people: string[],
  flag: string,
): (conversation: Conversation) => boolean {
  if (!live) throw unanswerable(flag, 'it does not record who is in a conversation');
  return ({ conversationId, conversationType }) =>
    conversationType !== CONVERSATION_TYPES.space &&
    people.every((person) => live.memberships(conversationId).map(memberOf).some(isPerson(person)));
}

function directMessagesWith(store: ArchiveStore, email: string): Conversation[] {
  const direct = store.conversations.filter(({ conversationType }) => conversationType === CONVERSATION_TYPES.dm);
  if (store.live) return direct.filter(includesPeople(store, [email], '--participant'));
  const isThem = isPerson(email);
  const found = direct.filter(({ conversationId }) =>
    [...store.scan(conversationId, email)].some(([{ sender }]) => isThem(sender)),
  );
  if (found.length === 0)
    throw unanswerable(`for ${email}`, 'they wrote in none of its direct messages, and it records no members');
  return found;
}

const namedLike =
  (texts: string[]) =>
  ({ displayName }: Conversation): boolean =>
    texts.some((text) => fold(displayName ?? '').includes(fold(text)));

export function conversationsMatching(store: ArchiveStore, args: JsonObject): Conversation[] {
  const participants = listOf(args.participants).map(String);
  const query = textOf(args.spaceNameQuery);
  let found = store.conversations;
  if (participants.length === 1) found = directMessagesWith(store, String(participants[0]));
  if (participants.length > 1) found = found.filter(includesPeople(store, participants, 'several --participant flags'));
  return query ? found.filter(namedLike([query])) : found;
}

export function conversationsToSearch(store: ArchiveStore, parameters: JsonObject): Conversation[] {
  const { conversationId, conversationIncludesUser: person } = parameters;
  const spaces = listOf(parameters.spaceDisplayNames).map(String);
  const types = listOf(parameters.conversationTypes);
  return store.conversations
    .filter(person ? includesPeople(store, [String(person)], '--with') : () => true)
    .filter((conversation) => !conversationId || conversation.conversationId === conversationId)
    .filter((conversation) => spaces.length === 0 || namedLike(spaces)(conversation))
    .filter((conversation) => types.length === 0 || types.includes(conversation.conversationType));
}

export function wordsOf(parameters: JsonObject): string[] {
  return listOf(parameters.keywords).flatMap((keyword) => String(keyword).match(/\S+/g) ?? []);
}

/** A body as it reads: without its escapes, and with names in place of mention markup. */
function readable(body: string): string {
  const named = body.replace(
    /<\/?chat-user\b([^<>]*)>/g,
    (_, attributes: string) => /name="([^"]*)"/.exec(attributes)?.[1] ?? '',
  );
  return fold(named.replace(/\\([^\p{L}\p{N}])/gu, '$1'));
}

export function messageFilter({ owner, live }: ArchiveStore, parameters: JsonObject): (message: Message) => boolean {
  const tests: ((message: Message) => unknown)[] = [];
  const sender = parameters.sender === 'users/me' ? (owner.userId ?? owner.email) : textOf(parameters.sender);
  const words = wordsOf(parameters).map(fold);
  const noOwner = 'it does not record whose it is';

  if (parameters.sender) {
    if (!sender) throw unanswerable('for "me"', noOwner);
    const isSender = isPerson(sender);
    tests.push((message) => isSender(message.sender));
  }
  if (parameters.isUnread) {
    if (!live) throw unanswerable('what is unread', 'read marks live in Chat and are not exported');
    tests.push(live.isUnread);
  }
  if (parameters.mentionsMe) {
    if (!owner.userId) throw unanswerable('--mentions-me', noOwner);
    const markup = [owner.userId, 'users/all'].map((userId) => `data-user="${userId}"`);
    tests.push(({ plaintextBody }) => markup.some((mention) => plaintextBody?.includes(mention)));
  }
  if (parameters.hasLink) tests.push(({ plaintextBody }) => /https?:\/\//i.test(plaintextBody ?? ''));
  if (parameters.hasAttachment) tests.push(({ attachments }) => attachments?.length);
  if (words.length > 0) {
    const holdsWords = (text: string): boolean => words.every((word) => text.includes(word));
    tests.push(({ plaintextBody }) => {
      const body = plaintextBody ?? '';
      // Folding is the dearest step of a search, and most bodies match without it.
      return (!body.includes('<') && holdsWords(body)) || holdsWords(readable(body));
    });
  }
  return (message) => tests.every((test) => test(message));
}

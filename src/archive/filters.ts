import { type AppError, usageError } from '../base/errors.ts';
import { type JsonObject, listOf, textOf } from '../base/json.ts';
import { fold } from '../base/text.ts';
import { matcher } from '../model/match.ts';
import { isOneOf } from '../model/people.ts';
import { CONVERSATION_TYPES, type Conversation, type Message, memberOf } from '../model/records.ts';
import type { ArchiveStore } from './store.ts';

// The service's filters, applied to what an archive holds.

export function unanswerable(what: string, reason: string): AppError {
  return usageError(
    `An export cannot answer ${what}: ${reason}.`,
    'Leave it out, or run the command without --archive.',
  );
}

function includesPeople(
  { live }: ArchiveStore,
  people: string[],
  flag: string,
): (conversation: Conversation) => boolean {
  if (!live) throw unanswerable(flag, 'it does not record who is in a conversation');
  return ({ conversationId, conversationType }) =>
    conversationType !== CONVERSATION_TYPES.space &&
    people.every((person) =>
      live
        .memberships(conversationId)
        .map(memberOf)
        .some(isOneOf([person])),
    );
}

function directMessagesWith(store: ArchiveStore, email: string): Conversation[] {
  const direct = store.conversations.filter(({ conversationType }) => conversationType === CONVERSATION_TYPES.dm);
  if (store.live) return direct.filter(includesPeople(store, [email], '--participant'));
  const isThem = isOneOf([email]);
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

export async function messageFilter(
  { owner, live }: ArchiveStore,
  parameters: JsonObject,
): Promise<(message: Message) => boolean> {
  const sender = parameters.sender === 'users/me' ? (owner.userId ?? owner.email) : textOf(parameters.sender);
  const noOwner = 'it does not record whose it is';
  if (parameters.sender && !sender) throw unanswerable('for "me"', noOwner);
  if (parameters.mentionsMe && !owner.userId) throw unanswerable('--mentions-me', noOwner);
  if (parameters.isUnread && !live)
    throw unanswerable('what is unread', 'read marks live in Chat and are not exported');

  const matches = await matcher({
    keywords: listOf(parameters.keywords).map(String),
    from: sender ? [sender] : undefined,
    mentions: parameters.mentionsMe ? [owner.userId ?? '', owner.email ?? ''] : undefined,
    hasLink: Boolean(parameters.hasLink),
    hasAttachment: Boolean(parameters.hasAttachment),
  });
  if (!live) return matches;
  return (message) =>
    live.isSearchable(message) && (!parameters.isUnread || live.isUnread(message)) && matches(message);
}

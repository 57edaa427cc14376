import { type AppError, usageError } from '../base/errors.ts';
import { isEmail } from '../base/text.ts';
import { isOneOf, ME, mentionsAny } from '../model/people.ts';
import type { Facts } from '../model/query/match.ts';
import { leavesOf, type Term } from '../model/query/term.ts';
import { memberOf, type User } from '../model/records.ts';
import type { ArchiveStore } from './store.ts';

export function unanswerable(what: string, reason: string): AppError {
  return usageError(
    `An export cannot answer ${what}: ${reason}.`,
    'Only the service can: run the command without --archive.',
  );
}

export function checkAnswerable({ owner, live }: ArchiveStore, term: Term): void {
  const noOwner = 'it does not record which account made it';
  for (const { kind, value } of leavesOf(term)) {
    if (kind === 'from' && value === ME && !owner.userId && !owner.email) throw unanswerable('for "me"', noOwner);
    if (kind === 'mention' && !owner.userId) throw unanswerable('--mentions-me', noOwner);
    if (kind === 'unread' && !live)
      throw unanswerable('what is unread', 'read marks live in Chat and are not exported');
    if (kind === 'with' && !live) throw unanswerable('--with', 'it does not record who is in a conversation');
  }
}

/** What a query may ask of an archive. Who wrote is looked up only if it is asked. */
export function factsOf({ owner, conversations, messages, live }: ArchiveStore): Required<Facts> {
  const byId = new Map(conversations.map((conversation) => [conversation.conversationId, conversation]));
  const idsOf = (user: User): string[] => [user.userId ?? [], user.email ?? []].flat();
  const me = idsOf(owner);
  let named: Map<string | undefined, string> | undefined;
  return {
    nameOf(userId) {
      named ??= new Map(
        messages
          .senders()
          .flatMap(({ userId: id, displayName, email }) =>
            displayName || email ? [[id, displayName || email || '']] : [],
          ),
      );
      return named.get(userId) ?? (userId || undefined);
    },
    aliasesOf(person) {
      const known = person === ME ? me : [person];
      return known.some(isEmail) ? [...known, ...messages.senders().filter(isOneOf(known)).flatMap(idsOf)] : known;
    },
    conversation: (conversationId) => byId.get(conversationId),
    isWith: (conversationId, person) =>
      live
        ?.memberships(conversationId)
        .map(memberOf)
        .some(isOneOf([person])),
    mentionsMe: mentionsAny(me),
    isUnread: (message) => live?.isUnread(message),
  };
}

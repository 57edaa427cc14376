import { hasKind } from '../../base/errors.ts';
import { isOneOf, personKey } from '../../model/people.ts';
import type { User } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { emailIn, findIds } from './people.ts';

/**
 * Whether two people in a conversation, each given by address or ID, are the same. It asks the service only if one is
 * an address, the other an ID, and neither has been seen with both. Undefined if nothing tells.
 */
export async function isSamePerson(
  chat: ChatContext,
  conversationId: string,
  pair: [string, string],
): Promise<boolean | undefined> {
  const { book, members } = chat.directory;
  const [first, second] = pair.map(personKey) as [string, string];
  const addresses = [first, second].filter(emailIn);
  if (addresses.length !== 1) return first === second;

  function verdictOf(users: User[]): boolean | undefined {
    const known = users.filter((user) => user.userId && user.email).filter(isOneOf(pair));
    return known.length > 0 ? known.filter(isOneOf([first])).some(isOneOf([second])) : undefined;
  }

  if (verdictOf(book.people) === undefined) await findIds(chat, addresses);
  const verdict = verdictOf(book.people);
  if (verdict !== undefined) return verdict;
  // A space's owners can hide its members.
  const listed = await members.listNow(conversationId).catch((error: unknown) => {
    if (hasKind(error, 'setup')) return [];
    throw error;
  });
  return verdictOf(listed);
}

import { type AppError, hasKind, messageOf, usageError } from '../../base/errors.ts';
import type { ChatContext } from '../context.ts';
import type { Candidate } from './matching.ts';
import { personCalled } from './people.ts';

const refusal = (message: string): AppError => usageError(message, 'Give their e-mail address.');

/** Whom a name in a mention means: one of the conversation's members as they are now, whatever is in the cache. */
export async function memberCalled(chat: ChatContext, conversationId: string, text: string): Promise<string> {
  const members = await chat.directory.members.listNow(conversationId).catch((error: unknown) => {
    if (hasKind(error, 'temporary', 'interrupted')) throw error;
    throw refusal(`Cannot tell whom "${text}" means, since the members cannot be listed. ${messageOf(error)}`);
  });
  if (members.some(({ displayName, userType }) => !displayName && userType !== 'APP'))
    throw refusal(`Cannot tell whom "${text}" means, since the service does not name every member.`);
  const candidates = members.flatMap(({ displayName: name, email, userId }): Candidate[] => {
    const id = email ?? userId;
    return name && id ? [{ name, id }] : [];
  });
  const person = personCalled(chat, text, candidates);
  if (person) return person;
  throw refusal(`Nobody in that conversation is called "${text}".`);
}

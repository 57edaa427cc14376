import type { Message, User } from './records.ts';

/** Stands for every app, where a person is asked for. */
export const APPS = 'apps';
/** The service takes this for the user. */
export const ME = 'users/me';
export const EVERYONE = 'users/all';

/** An ID or address in the form in which they are compared. */
export const personKey = (person: string | undefined): string => person?.replace(/^users\//, '').toLowerCase() ?? '';

export function isOneOf(people: string[]): (user: User | undefined) => boolean {
  const wanted = new Set(people.map(personKey).filter(Boolean));
  return (user) =>
    wanted.has(personKey(user?.userId)) ||
    wanted.has(personKey(user?.email)) ||
    (wanted.has(APPS) && user?.userType === 'APP');
}

/** The IDs or addresses of those whom a message mentions. */
export function mentionedIn({ plaintextBody }: Message): string[] {
  const tags =
    plaintextBody?.matchAll(/<chat-user\b[^<>]*?data-(?:user|email)="([^"<>]*)"|<(users\/[\w.@+-]+)>/g) ?? [];
  return [...tags].map(([, current, earlier]) => current ?? earlier ?? '');
}

/** Whether a message mentions everyone, or any of these people. */
export function mentionsAny(people: string[]): (message: Message) => boolean {
  const isWanted = isOneOf([EVERYONE, ...people]);
  return (message) => mentionedIn(message).some((userId) => isWanted({ userId }));
}

/** Everyone who wrote one of these, with whatever any of their messages says of them. */
export function sendersOf(messages: Iterable<Message>): User[] {
  const senders = new Map<string | undefined, User>();
  for (const { sender } of messages)
    if (sender) senders.set(sender.userId, { ...senders.get(sender.userId), ...sender });
  return [...senders.values()];
}

import type { Message, User } from './records.ts';

/** Stands for every app, where a person is asked for. */
export const APPS = 'apps';
export const EVERYONE = 'users/all';

const bare = (person: string | undefined): string => person?.replace(/^users\//, '').toLowerCase() ?? '';

export function isOneOf(people: string[]): (user: User | undefined) => boolean {
  const wanted = new Set(people.map(bare).filter(Boolean));
  return (user) =>
    wanted.has(bare(user?.userId)) || wanted.has(bare(user?.email)) || (wanted.has(APPS) && user?.userType === 'APP');
}

/** The IDs or addresses of those whom a message mentions. */
export function mentionedIn({ plaintextBody }: Message): string[] {
  const tags =
    plaintextBody?.matchAll(/<chat-user\b[^<>]*?data-(?:user|email)="([^"<>]*)"|<(users\/[\w.@+-]+)>/g) ?? [];
  return [...tags].map(([, current, earlier]) => current ?? earlier ?? '');
}

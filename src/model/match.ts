import { fold } from '../base/text.ts';
import { conversationIdOf } from './links.ts';
import type { Message, User } from './records.ts';

/** Stands for every app, where a person is asked for. */
export const APPS = 'apps';
export const EVERYONE = 'users/all';

/** What a message has to be like. People are given as addresses, user IDs or APPS. */
export interface Criteria {
  keywords?: string[];
  /** From any of these. */
  from?: string[];
  notFrom?: string[];
  /** Mentions everyone, or any of these. */
  mentions?: string[] | 'anyone';
  threadId?: string;
  /** Conversations and threads. */
  notIn?: string[];
  hasLink?: boolean;
  hasAttachment?: boolean;
}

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

export function wordsOf(keywords: unknown[]): string[] {
  return keywords.flatMap((keyword) => String(keyword).match(/\S+/g) ?? []);
}

/** A body as it reads: without its escapes, and with names in place of mention markup. */
function readable(body: string): string {
  const named = body.replace(
    /<\/?chat-user\b([^<>]*)>/g,
    (_, attributes: string) => /name="([^"]*)"/.exec(attributes)?.[1] ?? '',
  );
  return fold(named.replace(/\\([^\p{L}\p{N}])/gu, '$1'));
}

/** The one test of whether a message matches, for the service's results, `watch` and archives alike. */
export function matcher(criteria: Criteria): (message: Message) => boolean {
  const { from, notFrom, mentions, threadId, notIn } = criteria;
  const words = wordsOf(criteria.keywords ?? []).map(fold);
  const tests: ((message: Message) => unknown)[] = [];

  if (from) {
    const isWanted = isOneOf(from);
    tests.push(({ sender }) => isWanted(sender));
  }
  if (notFrom?.length) {
    const isExcluded = isOneOf(notFrom);
    tests.push(({ sender }) => !isExcluded(sender));
  }
  if (threadId) tests.push((message) => message.threadId === threadId);
  if (notIn?.length) {
    tests.push(
      (message) => !notIn.includes(conversationIdOf(message.messageId)) && !notIn.includes(message.threadId ?? ''),
    );
  }
  if (mentions) {
    const isWanted = mentions === 'anyone' ? () => true : isOneOf([EVERYONE, ...mentions]);
    tests.push((message) => mentionedIn(message).some((userId) => isWanted({ userId })));
  }
  if (criteria.hasLink) tests.push(({ plaintextBody }) => /https?:\/\//i.test(plaintextBody ?? ''));
  if (criteria.hasAttachment) tests.push(({ attachments }) => attachments?.length);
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

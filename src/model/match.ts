import { fold } from '../base/text.ts';
import type { NameOf } from './body/body.ts';
import { conversationIdOf } from './links.ts';
import { EVERYONE, isOneOf, mentionedIn } from './people.ts';
import type { Message } from './records.ts';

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

export function wordsOf(keywords: unknown[]): string[] {
  return keywords.flatMap((keyword) => String(keyword).match(/\S+/g) ?? []);
}

/** The one test of whether a message matches, for the service's results, `watch` and archives alike. */
export async function matcher(
  criteria: Criteria,
  nameOf: NameOf = () => undefined,
): Promise<(message: Message) => boolean> {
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
    const { bodyText } = await import('./body/body.ts');
    tests.push(({ plaintextBody }) => {
      const text = fold(bodyText(plaintextBody, nameOf));
      return words.every((word) => text.includes(word));
    });
  }
  return (message) => tests.every((test) => test(message));
}

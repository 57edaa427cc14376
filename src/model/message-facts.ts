import { mentionedIn } from './people.ts';
import { allOf, anyOf, isLeaf, type Leaf, not, type Term } from './query/term.ts';
import type { Message } from './records.ts';

/** What may be remembered of a message. None of it is the message's text. */
export interface MessageFacts
  extends Pick<Message, 'messageId' | 'threadId' | 'createTime' | 'threadedReply' | 'sender'> {
  /** The IDs or addresses of those whom it mentions. */
  mentions: string[];
}

/** Anyone can type a tag, so what it holds counts only if it has the form of an ID or address. */
const PERSON = /^(users\/[\w.@+'-]{1,100}|[\w.+'-]{1,64}@[\w.-]{1,100})$/;

export function factsOf(message: Message): MessageFacts {
  const { messageId, threadId, createTime, threadedReply, sender } = message;
  return {
    messageId,
    threadId,
    createTime,
    threadedReply,
    sender: sender && { userId: sender.userId, email: sender.email, userType: sender.userType },
    mentions: mentionedIn(message).filter((person) => PERSON.test(person)),
  };
}

export const isFactsOnly = (message: Message): message is MessageFacts => 'mentions' in message;

/** A message with these facts and no words. It matches `withoutText(term)` whenever the real one matches `term`. */
export function outlineOf({ mentions, ...facts }: MessageFacts): Message {
  return { ...facts, plaintextBody: mentions.map((person) => `<chat-user data-user="${person}"/>`).join('') };
}

const TOLD_BY_FACTS: Leaf['kind'][] = ['in', 'space', 'type', 'with', 'from', 'mention', 'reply', 'after', 'before'];

/** The term with the benefit of the doubt given wherever facts cannot tell. */
export function withoutText(term: Term, isNegated = false): Term {
  if (isLeaf(term)) {
    if (TOLD_BY_FACTS.includes(term.kind)) return term;
    return isNegated ? anyOf([]) : allOf([]);
  }
  if (term.kind === 'not') return not(withoutText(term.term, !isNegated));
  return { kind: term.kind, terms: term.terms.map((one) => withoutText(one, isNegated)) };
}

import { AppError, hasKind } from '../../base/errors.ts';
import { contains } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { placedTerm } from '../../model/query/query.ts';
import { anyOf, leaf, soughtIn, type Term } from '../../model/query/term.ts';
import { CONVERSATION_TYPES, type Message, timeOf } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';
import { resolvePlace } from '../names/places.ts';
import { type MessageFilter, messageFilter } from '../search/local-filter.ts';
import { noteUnmatchedSpaces, resolveFilters } from '../search/query.ts';
import { withoutRead } from '../unread/without-read.ts';

/** Which of the messages that arrive are worth a notification. */
export interface NotifyRule {
  matching: MessageFilter;
  /** The conversations that it asks for with `in:`. They are read even if the inbox ignores them. */
  named: ReadonlySet<string>;
}

/** It ends the client, since one that goes on without its rule would be trusted in vain. */
export class BadRule extends AppError {}

function ruleOf(chat: ChatContext, term: Term, isInRange: (message: Message) => boolean): NotifyRule {
  const filter = messageFilter(chat, term, (messages) => withoutRead(chat, messages));
  const places = soughtIn(term).filter(({ kind }) => kind === 'in');
  return {
    matching: (messages) => filter(messages.filter(isInRange)),
    named: new Set(places.map(({ value }) => conversationIdOf(value))),
  };
}

export function defaultRule(chat: ChatContext, pinned: ReadonlySet<string>): NotifyRule {
  const inPinned = [...pinned].map((id) => leaf('in', id));
  return ruleOf(chat, anyOf([leaf('mention'), leaf('type', CONVERSATION_TYPES.dm), ...inPinned]), () => true);
}

export async function typedRule(chat: ChatContext, when: string): Promise<NotifyRule> {
  try {
    const { where, term, range } = await resolveFilters(chat, { query: [when] });
    const place = where ? await resolvePlace(chat, where, 'read') : undefined;
    noteUnmatchedSpaces(chat, term, chat.directory.book.conversations);
    return ruleOf(chat, placedTerm({ place, term }), (message) => contains(range, timeOf(message)));
  } catch (error) {
    if (!hasKind(error, 'usage', 'notFound', 'policy')) throw error;
    throw new BadRule('usage', `[notify] when, in config.toml: ${error.message}`, error.fix, error);
  }
}

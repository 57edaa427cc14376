import { foldAccents, withoutAccents } from '../../base/text.ts';
import type { NameOf } from '../body/body.ts';
import { conversationIdOf } from '../links.ts';
import { holdsPart } from '../names.ts';
import { isOneOf } from '../people.ts';
import { CONVERSATION_TYPES, type Conversation, type Message, timeOf } from '../records.ts';
import { needlesOf } from './needles.ts';
import { compile, type FlagKind, type Leaf, leavesOf, type Term, uses, type Verdict } from './term.ts';

/** What a query may ask that a message does not tell by itself. Whatever is left out cannot be told. */
export interface Facts {
  nameOf?: NameOf;
  /** Every ID and address that a person is known by. */
  aliasesOf?(person: string): string[];
  conversation?(conversationId: string): Pick<Conversation, 'displayName' | 'conversationType'> | undefined;
  isWith?(conversationId: string, person: string): Verdict;
  mentionsMe?(message: Message): Verdict;
  isUnread?(message: Message): Verdict;
}

export type Matcher = (message: Message) => Verdict;

export const FLAG_TESTS: Record<FlagKind, (message: Message) => boolean> = {
  link: ({ plaintextBody }) => /https?:\/\//i.test(plaintextBody ?? ''),
  attachment: ({ attachments }) => Boolean(attachments?.length),
  reply: ({ threadedReply }) => Boolean(threadedReply),
  removed: ({ removed }) => Boolean(removed),
  edited: ({ previous }) => Boolean(previous?.length),
};

/** A leaf's verdict on all the messages of a conversation at once. */
export function conversationTest({ kind, value }: Leaf, facts: Facts): (conversationId: string) => Verdict {
  return (id) => {
    if (kind === 'in') return conversationIdOf(value) === id ? value === id || undefined : false;
    const known = kind === 'space' || kind === 'type' || kind === 'with' ? facts.conversation?.(id) : undefined;
    if (kind === 'with')
      return known?.conversationType === CONVERSATION_TYPES.space ? false : facts.isWith?.(id, value);
    return known && (kind === 'space' ? holdsPart(known.displayName, value) : known.conversationType === value);
  };
}

/** Whether a conversation can hold a match. */
export function scopeOf(term: Term, facts: Facts): (conversationId: string) => boolean {
  const test = compile(term, (leaf) => conversationTest(leaf, facts));
  return (conversationId) => test(conversationId) !== false;
}

export function senderTest({ value }: Leaf, facts: Facts): ReturnType<typeof isOneOf> {
  return isOneOf(facts.aliasesOf?.(value) ?? [value]);
}

/** Keeps the result for the latest message, since several leaves in a row ask for it. */
function remembering<T>(work: (message: Message) => T): (message: Message) => T {
  let latest: Message | undefined;
  let result: T;
  return (message) => {
    if (message !== latest) [latest, result] = [message, work(message)];
    return result;
  };
}

/** The parser of bodies and the engine for patterns load only for a query that needs them. */
async function textTests(term: Term, nameOf: NameOf): Promise<Map<Leaf, Matcher>> {
  const tests = new Map<Leaf, Matcher>();
  if (!uses(term, 'word', 'phrase', 'regex', 'file')) return tests;
  const { visibleParts, searchedParts, fileNamesOf, plainlyShows } = await import('../body/visible.ts');
  const partsOf = remembering((message) => visibleParts(message, nameOf));
  const searchedOf = remembering((message) => searchedParts(message, nameOf));
  const readOf = remembering((message) => searchedOf(message).read.map(foldAccents));
  const typedOf = remembering((message) => searchedOf(message).typed.map(foldAccents));
  const isIn = (texts: string[], needle: string): boolean => texts.some((text) => text.includes(needle));

  function needleTest(needle: string): (message: Message) => boolean {
    if (/^[a-z]+$/.test(needle)) return (message) => plainlyShows(message, needle) || isIn(readOf(message), needle);
    const hasMark = /[!-/:-@[-`{-~]/.test(needle);
    return (message) => isIn(readOf(message), needle) || (hasMark && isIn(typedOf(message), needle));
  }

  for (const leaf of leavesOf(term)) {
    const needles = needlesOf(leaf);
    const needleTests = needles.map(needleTest);
    if (leaf.kind === 'word' || leaf.kind === 'phrase')
      tests.set(leaf, (message) => needleTests.every((test) => test(message)));
    if (leaf.kind === 'file')
      tests.set(leaf, (message) => needles.every((needle) => isIn(fileNamesOf(message).map(foldAccents), needle)));
    if (leaf.kind !== 'regex') continue;
    const pattern = (await import('./pattern.ts')).compilePattern(leaf.value);
    const isFound = (text: string): boolean => {
      const bare = withoutAccents(text);
      return pattern.test(text) || (bare !== text && pattern.test(bare));
    };
    tests.set(leaf, (message) => partsOf(message).some(isFound));
  }
  return tests;
}

function leafTest(leaf: Leaf, facts: Facts): Matcher {
  const { kind, value, at = 0n } = leaf;
  if (kind in FLAG_TESTS) return FLAG_TESTS[kind as FlagKind];
  if (kind === 'unread') return (message) => facts.isUnread?.(message);
  if (kind === 'mention') return (message) => facts.mentionsMe?.(message);
  if (kind === 'after') return (message) => timeOf(message) >= at;
  if (kind === 'before') return (message) => timeOf(message) < at;
  if (kind === 'in' && value !== conversationIdOf(value)) return ({ threadId }) => threadId === value;
  if (kind === 'from') {
    const isWanted = senderTest(leaf, facts);
    return ({ sender }) => isWanted(sender);
  }
  const test = conversationTest(leaf, facts);
  return ({ messageId }) => test(conversationIdOf(messageId));
}

/** The one test of whether a message matches a resolved query, for the service's results, `watch` and archives alike. */
export async function matcher(term: Term, facts: Facts): Promise<Matcher> {
  const texts = await textTests(term, facts.nameOf ?? (() => undefined));
  return compile(term, (leaf) => texts.get(leaf) ?? leafTest(leaf, facts));
}

import { grouped, shellWord } from '../base/text.ts';
import { placesNamedBy, required, type Term, uses } from '../model/query/term.ts';
import type { Omission } from '../model/tools.ts';
import type { ListKey } from './printer.ts';

export const NOUNS: Record<ListKey, string> = {
  messages: 'message',
  threads: 'thread',
  conversations: 'conversation',
  memberships: 'member',
  tools: 'tool',
};

export const replyCount = (amount: number): string => `${grouped(amount)} ${amount === 1 ? 'reply' : 'replies'}`;

/** In the largest unit of which there are two. */
export function durationWords(minutes: number): string {
  if (minutes < 1) return 'under a minute';
  if (minutes < 2 * 60) return `${Math.round(minutes)} min`;
  if (minutes < 2 * 24 * 60) return `${Math.round(minutes / 60)} h`;
  return `${grouped(Math.round(minutes / (24 * 60)))} days`;
}

/** The most lines that an inbox gives to each list of what it does not show. */
export const MOST_LINES = 15;

/** What is said of each thing that a source cannot see, and how to get it. Apps and muted spaces share a sentence. */
export const OMITTED: Record<Omission, string> = {
  apps: 'Search cannot see apps or muted spaces.',
  muted: '',
  earlier: 'This export leaves out earlier messages. To fetch them, run export on it with --everything.',
  later: 'This export may lack later messages. To fetch them, run export on it again.',
  otherConversations:
    'This export holds only some conversations. To fetch the others, run export on it with --everything.',
  policy: 'The policy allows reading only some conversations.',
};

/** How to see what a search for this leaves out. */
export function seeMore(query: Term, since: string | undefined): string {
  const places = placesNamedBy(query);
  if (uses(query, 'unread')) {
    const named = (places ?? []).map((place) => ` --in ${shellWord(place)}`);
    return `for those, run: chatmcp inbox${named.join('')}`;
  }
  const isBounded = places || since || required(query, 'after').length > 0;
  return `for those, add: --thorough${isBounded ? '' : ' --since 7d'}`;
}

/** All of it on one line. The way round search depends on the command, which gives it as `wayRound`. */
export function omissionNote(omits: Omission[], wayRound?: string): string {
  const words = wayRound ? { ...OMITTED, apps: OMITTED.apps.replace(/\.$/, () => `; ${wayRound}`) } : OMITTED;
  // A command to copy comes last, so that nothing runs into it.
  const ordered = omits.toSorted((a, b) => Number(a === 'apps') - Number(b === 'apps'));
  return ordered.flatMap((omission) => words[omission] || []).join(' ');
}

/** The service's enum values in the words that Chat itself uses. */
const WORDS = new Map([
  ['DIRECT_MESSAGE', 'direct message'],
  ['GROUP_CHAT', 'group chat'],
  ['NAMED_SPACE', 'space'],
  ['MANAGER', 'owner'],
  ['ASSISTANT_MANAGER', 'manager'],
  ['HUMAN', 'person'],
]);

/** A value that is new to us still reads as words, and one that is no enum at all is shown as it came. */
export function wordFor(value: unknown): string {
  if (value && typeof value === 'object') return JSON.stringify(value);
  const name = String(value ?? '').replace(/^ROLE_/, '');
  return WORDS.get(name) ?? (name.endsWith('UNSPECIFIED') ? '' : name.toLowerCase().replaceAll('_', ' '));
}

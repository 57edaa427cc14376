import type { Omission } from '../model/tools.ts';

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

/** All of it on one line. The way round search depends on the command, which gives it as `seeMore`. */
export function omissionNote(omits: Omission[], seeMore?: string): string {
  const words = seeMore ? { ...OMITTED, apps: OMITTED.apps.replace(/\.$/, () => `; ${seeMore}`) } : OMITTED;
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

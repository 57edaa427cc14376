import type { Omission } from '../model/tools.ts';

/** What is said of each thing that a source cannot see. Apps and muted spaces share a sentence. */
export const OMITTED: Record<Omission, string> = {
  apps: 'Search cannot see apps or muted spaces.',
  muted: '',
  earlier: 'This export leaves out earlier messages.',
  otherConversations: 'This export holds only some conversations.',
  policy: 'The policy allows reading only some conversations.',
};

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

import { AppError, usageError } from '../../base/errors.ts';
import { fold, startsWordOf } from '../../base/text.ts';
import { holdsPart, withoutHash } from '../../model/names.ts';
import type { Policy } from '../policy/policy.ts';

const MOST_LISTED = 15;

export type Intent = 'read' | 'write';

export interface Candidate {
  name: string;
  /** What to type instead, to mean this one. */
  id: string;
}

export function exactMatches(text: string, candidates: Candidate[]): Candidate[] {
  const wanted = fold(text);
  return candidates.filter(({ name }) => fold(name) === wanted);
}

/** Exact matches, or else those with a word that starts with the text, whatever its accents. */
export function bestMatches(text: string, candidates: Candidate[]): Candidate[] {
  const exact = exactMatches(text, candidates);
  return exact.length > 0 ? exact : candidates.filter(({ name }) => startsWordOf(name, text));
}

/** For a read, which may guess: the best matches as typed, then without a #, then anywhere in a name. */
export function placeMatches(text: string, candidates: Candidate[]): Candidate[] {
  const tries = [bestMatches(text, candidates), bestMatches(withoutHash(text), candidates)];
  return tries.find((matches) => matches.length > 0) ?? candidates.filter(({ name }) => holdsPart(name, text));
}

export function chooseAmong(message: string, candidates: Candidate[]): AppError {
  const lines = candidates.slice(0, MOST_LISTED).map(({ name, id }) => `  ${id}  ${name.replace(/\s+/g, ' ')}`);
  if (candidates.length > MOST_LISTED) lines.push(`  and ${candidates.length - MOST_LISTED} more`);
  return usageError(message, ['Say which, by its whole name or its ID:', ...lines].join('\n'));
}

/** A conversation that the policy hides gets the same answer as one that does not exist, so that neither gives it away. */
export function notFound(policy: Policy | undefined, message: string, fix: string): AppError {
  if (!policy?.rules.read) return new AppError('notFound', message, fix);
  return new AppError('policy', `${message.slice(0, -1)}, among those that the policy allows reading.`, fix);
}

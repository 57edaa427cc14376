import { type AppError, usageError } from '../../base/errors.ts';
import { fold } from '../../base/text.ts';

const MOST_LISTED = 15;

export interface Candidate {
  name: string;
  /** What to type instead, to mean this one. */
  id: string;
}

export function exactMatches(text: string, candidates: Candidate[]): Candidate[] {
  const wanted = fold(text);
  return candidates.filter(({ name }) => fold(name) === wanted);
}

/** Exact matches win over partial ones, which need not have the accents right. */
export function bestMatches(text: string, candidates: Candidate[]): Candidate[] {
  const plain = (words: string): string =>
    fold(words)
      .normalize('NFD')
      .replace(/[\u0300-\u036f]/g, '');
  const wanted = plain(text);
  const exact = exactMatches(text, candidates);
  return exact.length > 0 || !wanted ? exact : candidates.filter(({ name }) => plain(name).includes(wanted));
}

export function chooseAmong(message: string, candidates: Candidate[]): AppError {
  const lines = candidates.slice(0, MOST_LISTED).map(({ name, id }) => `  ${id}  ${name.replace(/\s+/g, ' ')}`);
  if (candidates.length > MOST_LISTED) lines.push(`  and ${candidates.length - MOST_LISTED} more`);
  return usageError(message, ['Say which, by its whole name or its ID:', ...lines].join('\n'));
}

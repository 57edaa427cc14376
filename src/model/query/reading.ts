import { isLeaf, leavesOf, type Term, uses } from './term.ts';

/** A term with nothing left implied. The filters that stand beside its words are left out. */
function spelledOut(term: Term, isInner = false): string {
  if (isLeaf(term)) return term.kind === 'word' || term.kind === 'phrase' ? `"${term.value}"` : `${term.kind} filter`;
  if (term.kind === 'not') return `NOT ${spelledOut(term.term, true)}`;
  const parts = term.terms.filter((one) => term.kind === 'or' || isInner || hasWords(one));
  if (parts.length === 1 && parts[0]) return spelledOut(parts[0], isInner);
  const text = parts.map((one) => spelledOut(one, true)).join(` ${term.kind.toUpperCase()} `);
  return isInner ? `(${text})` : text;
}

const hasWords = (term: Term): boolean => uses(term, 'word', 'phrase');

/** Whether some of its words are negated, or are sides of an OR. */
function hasSyntax(term: Term): boolean {
  if (isLeaf(term)) return false;
  return term.kind === 'and' ? term.terms.some(hasSyntax) : hasWords(term);
}

/** For a search that found nothing: how its words were read, if that may not be how they were meant. */
export function readingOf(term: Term): string | undefined {
  const dashed = leavesOf(term).find(({ kind, value }) => kind === 'word' && /^-\d/.test(value));
  const advice = [
    ...(hasSyntax(term) ? ['To search for the text itself, put it after -k.'] : []),
    ...(dashed ? [`To leave out ${dashed.value.slice(1)}, put NOT in place of its dash.`] : []),
  ];
  return advice.length > 0 ? `The query was read as ${spelledOut(term)}. ${advice.join(' ')}` : undefined;
}

import { earliest, type Instant, latest, type Range } from '../../base/time.ts';

// A query as a tree. Flags and operators both become one, and everything that filters messages works on it.

type TextKind = 'word' | 'phrase' | 'regex';
export type FlagKind = 'link' | 'attachment' | 'reply' | 'removed' | 'edited';
type TimeKind = 'after' | 'before';
type ConversationKind = 'in' | 'with' | 'space' | 'type';

export interface Leaf {
  kind: TextKind | FlagKind | TimeKind | ConversationKind | 'file' | 'from' | 'unread' | 'mention';
  /** As it was typed. Once the tree is resolved, a person or place is an ID or address. */
  value: string;
  /** What a time stands for, once it is resolved. */
  at?: Instant;
  /** For an operator: the query with its place marked, for an error. */
  marked?: string;
}

export type Term = Leaf | { kind: 'and' | 'or'; terms: Term[] } | { kind: 'not'; term: Term };

/** Undefined where there is not enough to go by. */
export type Verdict = boolean | undefined;

export const leaf = (kind: Leaf['kind'], value = ''): Leaf => ({ kind, value });
export const not = (term: Term): Term => (term.kind === 'not' ? term.term : { kind: 'not', term });
export const isLeaf = (term: Term): term is Leaf => 'value' in term;

function joined(kind: 'and' | 'or', terms: Term[]): Term {
  const flat = terms.flatMap((term) => partsOf(kind, term));
  return flat.length === 1 ? (flat[0] as Term) : { kind, terms: flat };
}

/** With no terms it matches everything. */
export const allOf = (terms: Term[]): Term => joined('and', terms);
export const anyOf = (terms: Term[]): Term => joined('or', terms);

export function partsOf(kind: 'and' | 'or', term: Term): Term[] {
  return 'terms' in term && term.kind === kind ? term.terms : [term];
}

/** The leaves of these kinds that every match has to meet. */
export function required(term: Term, ...kinds: Leaf['kind'][]): Leaf[] {
  return partsOf('and', term)
    .filter(isLeaf)
    .filter(({ kind }) => kinds.includes(kind));
}

export function without(term: Term, leaves: Term[]): Term {
  return allOf(partsOf('and', term).filter((part) => !leaves.includes(part)));
}

export function leavesOf(term: Term): Leaf[] {
  if (isLeaf(term)) return [term];
  return term.kind === 'not' ? leavesOf(term.term) : term.terms.flatMap(leavesOf);
}

export function uses(term: Term, ...kinds: Leaf['kind'][]): boolean {
  return leavesOf(term).some(({ kind }) => kinds.includes(kind));
}

/** The leaves that are not negated. */
export function soughtIn(term: Term, isNegated = false): Leaf[] {
  if (isLeaf(term)) return isNegated ? [] : [term];
  return term.kind === 'not' ? soughtIn(term.term, !isNegated) : term.terms.flatMap((one) => soughtIn(one, isNegated));
}

/** The `in` values of which every match meets at least one. Undefined if a match can lie anywhere. */
export function placesNamedBy(term: Term, isNegated = false): string[] | undefined {
  if (isLeaf(term)) return term.kind === 'in' && !isNegated ? [term.value] : undefined;
  if (term.kind === 'not') return placesNamedBy(term.term, !isNegated);
  const confined = term.terms.map((one) => placesNamedBy(one, isNegated)).filter((places) => places !== undefined);
  // Where a match meets every part, any one part confines it. The one with the fewest places is the least to read.
  const meetsEveryPart = term.kind === (isNegated ? 'or' : 'and');
  if (meetsEveryPart) return confined.toSorted((a, b) => a.length - b.length)[0];
  return confined.length === term.terms.length ? [...new Set(confined.flat())] : undefined;
}

export function mapLeaves(term: Term, change: (leaf: Leaf) => Term): Term {
  if (isLeaf(term)) return change(term);
  if (term.kind === 'not') return not(mapLeaves(term.term, change));
  return joined(
    term.kind,
    term.terms.map((one) => mapLeaves(one, change)),
  );
}

/** What is left to check once the verdicts of some leaves are known, or the verdict if they settle it. */
export function assuming(term: Term, verdictOf: (leaf: Leaf) => Verdict): Term | boolean {
  if (isLeaf(term)) return verdictOf(term) ?? term;
  if (term.kind === 'not') {
    const inner = assuming(term.term, verdictOf);
    return typeof inner === 'boolean' ? !inner : not(inner);
  }
  const decisive = term.kind === 'or';
  const parts = term.terms.map((one) => assuming(one, verdictOf));
  if (parts.includes(decisive)) return decisive;
  const open = parts.filter((part) => typeof part !== 'boolean');
  return open.length > 0 ? joined(term.kind, open) : !decisive;
}

/** Joins the tests of the leaves into one. A leaf that cannot tell leaves the verdict open only if the others do too. */
export function compile<T>(term: Term, testOf: (leaf: Leaf) => (subject: T) => Verdict): (subject: T) => Verdict {
  if (isLeaf(term)) return testOf(term);
  if (term.kind === 'not') {
    const test = compile(term.term, testOf);
    return (subject) => {
      const verdict = test(subject);
      return verdict === undefined ? verdict : !verdict;
    };
  }
  const decisive = term.kind === 'or';
  // Reading a body costs more than any other test.
  const cost = (one: Term): number => Number(uses(one, 'word', 'phrase')) + 2 * Number(uses(one, 'regex'));
  const tests = term.terms.toSorted((a, b) => cost(a) - cost(b)).map((one) => compile(one, testOf));
  return (subject) => {
    let result: Verdict = !decisive;
    for (const test of tests) {
      const verdict = test(subject);
      if (verdict === decisive) return verdict;
      if (verdict === undefined) result = verdict;
    }
    return result;
  };
}

/** A range, narrowed by resolved times. */
export function narrowed(range: Range, times: Leaf[]): Range {
  let { since, until } = range;
  for (const { kind, at = 0n } of times) {
    if (kind === 'after') since = latest(at, since);
    else until = earliest(at, until);
  }
  return { since, until };
}

/** The same text for the same question, whatever the order of its parts and whenever it is asked. */
export function describe(term: Term): string {
  if (isLeaf(term)) return `${term.kind}:${JSON.stringify(term.value)}`;
  return `${term.kind}(${term.kind === 'not' ? describe(term.term) : term.terms.map(describe).sort().join(' ')})`;
}

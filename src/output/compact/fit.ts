import type { Block, Entry } from './entries.ts';
import { type Cuts, NO_CUTS } from './writer.ts';

/** Two or three sentences. Rather than shorten texts further, messages are left out. */
const SHORTEST_TEXT = 200;

/** From the middle outwards, and without the two ends. Each comes with its distance from the nearer one. */
function inner<T>(items: T[]): { item: T; depth: number }[] {
  return items
    .map((item, index) => ({ item, depth: Math.min(index, items.length - 1 - index) }))
    .filter(({ depth }) => depth > 0);
}

const deepestFirst = <T>(items: { item: T; depth: number }[]): T[] =>
  items.sort((a, b) => b.depth - a.depth).map(({ item }) => item);

/** The entries in the order in which they are left out, in steps. The longest threads give way first. */
function stepsOf(blocks: Block[], blocksInTurn: Block[]): Entry[][] {
  const others = blocks.flatMap(({ entries }) => inner(entries).filter(({ item }) => !item.isHit));
  const hits = blocks.flatMap(({ entries }) => inner(entries.filter(({ isHit }) => isHit)));
  const singles = [...deepestFirst(others), ...deepestFirst(hits)];
  return [...singles.map((entry) => [entry]), ...blocksInTurn.map(({ entries }) => entries)];
}

/** The order in which a history's blocks are left out: from the middle, and the one that was asked for last. */
export function middleFirst(blocks: Block[]): Block[] {
  const ordered = [...new Set([...deepestFirst(inner(blocks)), ...blocks])];
  const hasHit = ({ entries }: Block): number => Number(entries.some(({ isHit }) => isHit));
  return ordered.sort((a, b) => hasHit(a) - hasHit(b));
}

/** Of the numbers from `good` towards `bad`, the farthest that passes. Undefined if `good` itself does not. */
function farthest(good: number, bad: number, passes: (value: number) => boolean): number | undefined {
  if (!passes(good)) return undefined;
  let [passed, failed] = [good, bad];
  while (Math.abs(failed - passed) > 1) {
    const middle = Math.floor((passed + failed) / 2);
    if (passes(middle)) passed = middle;
    else failed = middle;
  }
  return passed;
}

/**
 * The least cutting that fits, found by halving: long texts, then the middles of threads, then whole blocks in the order
 * given. Undefined if not even one block does.
 */
export function fit(
  blocks: Block[],
  blocksInTurn: Block[],
  maxChars: number,
  fits: (cuts: Cuts) => boolean,
): Cuts | undefined {
  if (fits(NO_CUTS)) return NO_CUTS;
  const steps = stepsOf(blocks, blocksInTurn);
  const stepOf = new Map<Entry, number>();
  for (const [step, entries] of steps.entries()) {
    for (const entry of entries) if (!stepOf.has(entry)) stepOf.set(entry, step);
  }
  const cutsOf = (longestText: number, taken: number): Cuts => ({
    longestText,
    isDropped: (entry) => (stepOf.get(entry) ?? 0) < taken,
  });

  const allButOne = steps.length - 1;
  const taken = farthest(allButOne, -1, (some) => fits(cutsOf(SHORTEST_TEXT, some)));
  // What room the last step has left over goes back to the texts.
  const shortest = taken === undefined ? 0 : SHORTEST_TEXT;
  const longest = farthest(shortest, maxChars, (length) => fits(cutsOf(length, taken ?? allButOne)));
  return longest === undefined ? undefined : cutsOf(longest, taken ?? allButOne);
}

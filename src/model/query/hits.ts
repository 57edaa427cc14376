import { foldAccents } from '../../base/text.ts';
import { needlesOf } from './needles.ts';
import { soughtIn, type Term } from './term.ts';

/** Where a text holds what was searched for: starts and ends, in order, with none overlapping. */
export type HitFinder = (text: string) => [start: number, end: number][];

/** A character with its accents, or a run of white space. */
const UNIT = /\s+|[\s\S][\p{M}\u1160-\u11ff\uff9e\uff9f]*/gu;

/** The folded text, and for each of its characters the span of the text that it came from. */
function foldWithPlaces(text: string): { folded: string; places: [number, number][] } {
  const places: [number, number][] = [];
  let folded = '';
  for (const { 0: unit, index } of text.matchAll(UNIT)) {
    folded += unit.trim() ? foldAccents(unit) : ' ';
    while (places.length < folded.length) places.push([index, index + unit.length]);
  }
  return { folded, places };
}

function needleHits(text: string, needles: string[]): [number, number][] {
  const whole = foldAccents(text);
  const present = needles.filter((needle) => whole.includes(needle));
  if (present.length === 0) return [];
  const { folded, places } = foldWithPlaces(text);
  const hits: [number, number][] = [];
  for (const needle of present) {
    for (let at = folded.indexOf(needle); at >= 0; at = folded.indexOf(needle, at + needle.length))
      hits.push([places[at]?.[0] ?? 0, places[at + needle.length - 1]?.[1] ?? 0]);
  }
  return hits;
}

/** Undefined for a query that seeks no text. */
export async function hitFinder(term: Term): Promise<HitFinder | undefined> {
  const sought = soughtIn(term);
  const needles = sought.flatMap(needlesOf).filter(Boolean);
  const patterns = await Promise.all(
    sought
      .filter(({ kind }) => kind === 'regex')
      .map(async ({ value }) => (await import('./pattern.ts')).compilePattern(value)),
  );
  if (needles.length + patterns.length === 0) return undefined;
  return (text) => {
    const hits = needleHits(text, needles);
    for (const pattern of patterns) {
      for (const search = pattern.matcher(text); search.find(); ) hits.push([search.start(), search.end()]);
    }
    const merged: [number, number][] = [];
    for (const [start, end] of hits.sort((a, b) => a[0] - b[0])) {
      const last = merged.at(-1);
      if (last && start <= last[1]) last[1] = Math.max(last[1], end);
      else if (end > start) merged.push([start, end]);
    }
    return merged;
  };
}

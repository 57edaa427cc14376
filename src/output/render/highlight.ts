import { type Line, line, type Span, span } from '../../model/body/rich-text.ts';
import type { HitFinder } from '../../model/query/hits.ts';

/** A message with more than this is cut down to what stands around its matches. */
const LONG = { lines: 12, characters: 800 };
const MOST_LINES = 6;
const AROUND = 120;
const GAP = span('…', 'faint');

const textOf = ({ spans }: Line): string => spans.map(({ text }) => text).join('');
const isMatch = ({ styles }: Span): boolean => styles?.includes('match') ?? false;

/** A match may begin in one span and end in another. */
export function highlighted(whole: Line, findHits: HitFinder): Line {
  const edges = findHits(textOf(whole)).flat();
  if (edges.length === 0) return whole;
  const spans: Span[] = [];
  let [at, passed] = [0, 0];
  for (const one of whole.spans) {
    for (const start = at, end = at + one.text.length; at < end; ) {
      while ((edges[passed] ?? Number.POSITIVE_INFINITY) <= at) passed++;
      const to = Math.min(end, edges[passed] ?? end);
      spans.push({ ...one, text: one.text.slice(at - start, to - start), styles: passed % 2 ? ['match'] : one.styles });
      at = to;
    }
  }
  return { ...whole, spans };
}

/** Cuts a line at spaces, so that no address is broken, or in text that has none between any two characters. */
function around(whole: Line): Line {
  const text = textOf(whole);
  if (whole.isCode || text.length <= 3 * AROUND) return whole;
  const hit = textOf(line(...whole.spans.slice(0, Math.max(0, whole.spans.findIndex(isMatch))))).length;
  const edges = [...text.matchAll(/ |(?=[\u3000-\u9fff])/g)].map(({ index }) => index);
  const from = edges.findLast((edge) => edge <= hit - AROUND) ?? 0;
  const to = edges.find((edge) => edge >= hit + 2 * AROUND) ?? text.length;
  let end = 0;
  const spans = whole.spans.flatMap((one) => {
    const start = end;
    end += one.text.length;
    return end > from && start < to ? { ...one, text: one.text.slice(Math.max(0, from - start), to - start) } : [];
  });
  return { ...whole, spans: [...(from > 0 ? [GAP] : []), ...spans, ...(to < text.length ? [span(' '), GAP] : [])] };
}

/** The matching part of a long message whose lines are highlighted. A short one, or one with no match, stays whole. */
export function excerpt(lines: Line[]): Line[] {
  const isLong = lines.length > LONG.lines || lines.map(textOf).join('').length > LONG.characters;
  const hits = lines.flatMap(({ spans }, index) => (spans.some(isMatch) ? index : []));
  if (!isLong || hits.length === 0) return lines;
  const neighbours = hits.flatMap((index) => [index - 1, index + 1]).filter((index) => lines[index]);
  const kept = [...new Set([...hits, ...neighbours])].slice(0, MOST_LINES).sort((a, b) => a - b);
  return [
    ...kept.flatMap((index, place) => [
      ...(index > (kept[place - 1] ?? -1) + 1 ? [line(GAP)] : []),
      around(lines[index] as Line),
    ]),
    ...(kept.includes(lines.length - 1) ? [] : [line(GAP)]),
  ];
}

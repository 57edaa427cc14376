import type { Span } from './rich-text.ts';
import { charactersOf, widthOf } from './width.ts';

/** The start and end of each line: broken between words, and inside one only when it is longer than a line. */
function breaks(text: string, width: number): [number, number][] {
  const lines: [number, number][] = [];
  let [start, end, used] = [0, 0, 0];
  function breakAt(next: number): void {
    if (end > start) lines.push([start, end]);
    [start, end, used] = [next, next, 0];
  }

  for (const { 0: word, index } of text.matchAll(/[^ ]+/g)) {
    const [gap, needed] = [index - end, widthOf(word)];
    const isBreakable = needed > width;
    if (used + gap + (isBreakable ? 2 : needed) > width) breakAt(index);
    used += index - end;
    end = index;
    for (const piece of isBreakable ? charactersOf(word) : [word]) {
      const pieceWidth = isBreakable ? widthOf(piece) : needed;
      if (used + pieceWidth > width) breakAt(end);
      used += pieceWidth;
      end += piece.length;
    }
  }
  breakAt(end);
  return lines;
}

export function wrap(spans: Span[], width: number): Span[][] {
  const text = spans.map((one) => one.text).join('');
  if (text.length <= width && widthOf(text) <= width) return [spans];

  let [first, firstStart] = [0, 0];
  return breaks(text, width).map(([start, end]) => {
    const parts: Span[] = [];
    for (let [index, at] = [first, firstStart]; at < end; index++) {
      const current = spans[index] as Span;
      [first, firstStart] = [index, at];
      if (at + current.text.length > start)
        parts.push({ ...current, text: current.text.slice(Math.max(0, start - at), end - at) });
      at += current.text.length;
    }
    return parts;
  });
}

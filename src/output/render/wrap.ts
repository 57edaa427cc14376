import { type Span, span } from '../../model/body/rich-text.ts';
import { charactersOf, widthOf } from './width.ts';

// Our own code and not a library, because it has to carry styles and links across lines in linear time.

/** A web or e-mail address, which could not be clicked or copied if it were broken. */
export const ADDRESS = /:\/\/\S|\w\.[a-z]{2,24}\/|\w@[\w-]{1,63}\.\w/i;

/** Chinese and Japanese have no spaces, so an address there is only a part of a word. */
function piecesOf(word: string): string[] {
  const parts = /^[\x21-\x7e]+$/.test(word)
    ? [word]
    : word.split(/(?<=[、。，（）「」])|(?=[、。，（）「」])|(?<=[\u2e80-\ud7af])(?=https?:\/\/)/);
  return parts.flatMap((part) => (ADDRESS.test(part) ? part : charactersOf(part)));
}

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
    const pieces = needed > width ? piecesOf(word) : [word];
    const isBreakable = pieces.length > 1;
    if (used + gap + (isBreakable ? 2 : needed) > width) breakAt(index);
    used += index - end;
    end = index;
    for (const piece of pieces) {
      const pieceWidth = isBreakable ? widthOf(piece) : needed;
      if (isBreakable && used + pieceWidth > width) breakAt(end);
      used += pieceWidth;
      end += piece.length;
    }
  }
  breakAt(end);
  return lines;
}

/** As much of a text as fits on one line, and whether that leaves any out. */
export function firstLine(text: string, width: number): { text: string; isCut: boolean } {
  const [fitting = [], ...cut] = wrap([span(text)], width);
  return { text: fitting.map((one) => one.text).join(''), isCut: cut.length > 0 };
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

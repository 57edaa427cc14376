import { matchAt } from '../../base/text.ts';

// An address is taken whole before its marks are looked at, or `/**a**` in it would be bold.

const SCHEME = /[a-z][a-z0-9+.-]{0,30}$/i;
/** One character of an address, or one escape. */
const UNIT = /\\[!-/:;=?@[-_{-~]|(?!\\[<>`"])[^\s<>`"“”、。，（）「」]/y;
const CLOSERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };
const PUNCTUATION = ".,;:!?'\\";

/** An address ends before the bracket that it stands in, and before what ends the sentence or closes `openMarks`. */
function endOfAddress(text: string, start: number, openMarks: string): number {
  const open: Record<string, number> = { '(': 0, '[': 0, '{': 0 };
  let end = start;
  for (let unit = matchAt(UNIT, text, end)?.[0]; unit; unit = matchAt(UNIT, text, end)?.[0]) {
    const character = unit.slice(-1);
    const opener = CLOSERS[character];
    if (character in open) open[character] = (open[character] ?? 0) + 1;
    if (opener && !open[opener]) break;
    if (opener) open[opener] = (open[opener] ?? 0) - 1;
    end += unit.length;
  }
  const isMark = (at: number): boolean => openMarks.includes(text.charAt(at)) && text[at - 1] !== '\\';
  while (end > start && (PUNCTUATION.includes(text.charAt(end - 1)) || isMark(end - 1))) end--;
  return end;
}

/** The start and end of the address whose `://` is at `colon`. It starts no earlier than `from`. */
export function addressAround(text: string, from: number, colon: number, openMarks = ''): [number, number] | undefined {
  const scheme = SCHEME.exec(text.slice(Math.max(from, colon - 31), colon))?.[0];
  if (!scheme) return undefined;
  const rest = colon + '://'.length;
  const end = endOfAddress(text, rest, openMarks);
  return end > rest ? [colon - scheme.length, end] : undefined;
}

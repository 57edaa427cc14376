import { eastAsianWidth } from 'get-east-asian-width';
import stringWidth from 'string-width';

/** Latin, Greek, Cyrillic and the punctuation that we print: one column for each code unit. */
const ALL_NARROW =
  /^[\x20-\x7e\xa0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027\u2190-\u2193\u21b3\u2500-\u259f]*$/;
/** Code points that join with their neighbours or take no room: marks, joiners, flags, skin tones, Hangul parts. */
const JOINS =
  /[\p{M}\p{Cf}\u{1f1e6}-\u{1f1ff}\u1100-\u11ff\u3164\ua960-\ua97f\ud7b0-\ud7ff\uff9e-\uffa0]|[\u{1f3fb}-\u{1f3ff}]/u;
const INVISIBLE = /\x1b(\[[\d;]*m|\]8;;[^\x1b]*\x1b\\)|\u200e/g;
const MOST_REMEMBERED = 20_000;
/** Node 20 takes quadratic time to segment a long string. */
const SEGMENTED_AT_ONCE = 256;

const remembered = new Map<string, number>();
let segmenter: Intl.Segmenter | undefined;

function joinedWidth(word: string): number {
  if (word.length <= SEGMENTED_AT_ONCE) return stringWidth(word);
  return charactersOf(word).reduce((sum, character) => sum + wordWidth(character), 0);
}

function wordWidth(word: string): number {
  if (ALL_NARROW.test(word)) return word.length;
  let width = remembered.get(word);
  if (width !== undefined) return width;
  width = JOINS.test(word)
    ? joinedWidth(word)
    : [...word].reduce((sum, one) => sum + eastAsianWidth(one.codePointAt(0) ?? 0), 0);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(word, width);
  return width;
}

/** The columns that text takes. The build has cli-table3 measure with this too, so that the two never disagree. */
export function widthOf(styled: string): number {
  if (ALL_NARROW.test(styled)) return styled.length;
  const text = styled.replace(INVISIBLE, '');
  return ALL_NARROW.test(text) ? text.length : text.split(' ').reduce((sum, word) => sum + wordWidth(word) + 1, -1);
}

/** Splits text into what a reader sees as single characters. */
export function charactersOf(text: string): string[] {
  if (!JOINS.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmentsOf(segmenter, text), ({ segment }) => segment);
}

/** What the segmenter gives, in time and memory that are in proportion to the text. */
export function* segmentsOf(by: Intl.Segmenter, text: string): Iterable<Intl.SegmentData> {
  for (let index = 0; index < text.length; ) {
    const cut = index + SEGMENTED_AT_ONCE;
    const end = (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut + 1 : cut;
    const piece = [...by.segment(text.slice(index, end))];
    // The last one may have been cut in two.
    if (end < text.length && piece.length > 1) piece.pop();
    for (const { segment, isWordLike } of piece) {
      yield { segment, index, input: text, isWordLike };
      index += segment.length;
    }
  }
}

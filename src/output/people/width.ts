import stringWidth from 'string-width';

/** Latin, Greek, Cyrillic and the punctuation that we print: one column for each code unit. */
const ALL_NARROW =
  /^[\x20-\x7e\xa0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027\u2190-\u2193\u21b3\u2500-\u259f]*$/;
const ESCAPES = /\x1b(\[[\d;]*m|\]8;;[^\x1b]*\x1b\\)/g;
const MOST_REMEMBERED = 20_000;
/** Node 20 takes quadratic time to segment a long string. */
const SEGMENTED_AT_ONCE = 256;

const remembered = new Map<string, number>();
let segmenter: Intl.Segmenter | undefined;

function wordWidth(word: string): number {
  if (ALL_NARROW.test(word)) return word.length;
  let width = remembered.get(word);
  if (width !== undefined) return width;
  width =
    word.length <= SEGMENTED_AT_ONCE
      ? stringWidth(word)
      : charactersOf(word).reduce((sum, one) => sum + wordWidth(one), 0);
  if (remembered.size >= MOST_REMEMBERED) remembered.clear();
  remembered.set(word, width);
  return width;
}

/** The columns that text takes. The build has cli-table3 measure with this too, so that the two never disagree. */
export function widthOf(styled: string): number {
  const text = styled.includes('\x1b') ? styled.replace(ESCAPES, '') : styled;
  if (ALL_NARROW.test(text)) return text.length;
  return text.split(' ').reduce((sum, word) => sum + wordWidth(word) + 1, -1);
}

/** Splits text into what a reader sees as single characters. */
export function charactersOf(text: string): string[] {
  if (ALL_NARROW.test(text)) return text.split('');
  segmenter ??= new Intl.Segmenter();
  const characters: string[] = [];
  for (let start = 0; start < text.length; ) {
    const piece = Array.from(segmenter.segment(text.slice(start, start + SEGMENTED_AT_ONCE)), ({ segment }) => segment);
    // The last one may have been cut in two.
    if (start + SEGMENTED_AT_ONCE < text.length && piece.length > 1) piece.pop();
    for (const character of piece) start += character.length;
    characters.push(...piece);
  }
  return characters;
}

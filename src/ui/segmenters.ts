import { getGraphemeSegmenter, getWordSegmenter } from '@earendil-works/pi-tui/dist/utils.js';
import { charactersOf, segmentsOf } from '../output/render/width.ts';

/** In code units. The longest emoji has 15. */
const LONGEST_CHARACTER = 16;

function* characterSegments(input: string): Iterable<Intl.SegmentData> {
  let index = 0;
  for (const character of charactersOf(input)) {
    // The editor recurses without end on a character that is wider than a row, as a long run of marks can be.
    for (const segment of character.length > LONGEST_CHARACTER ? [...character] : [character]) {
      yield { segment, index, input };
      index += segment.length;
    }
  }
}

/**
 * The library segments whole lines, and Node 20 gives each segment its own copy of the line: gigabytes, for one long
 * message. Its two segmenters are shared by all its parts, and it only ever iterates over what they return.
 */
export function segmentInPieces(): void {
  const words = new Intl.Segmenter(undefined, { granularity: 'word' });
  Object.assign(getGraphemeSegmenter(), { segment: characterSegments });
  Object.assign(getWordSegmenter(), { segment: (text: string) => segmentsOf(words, text) });
}

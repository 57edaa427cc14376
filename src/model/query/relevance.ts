import { foldAccents } from '../../base/text.ts';
import type { NameOf } from '../body/body.ts';
import { visibleParts } from '../body/visible.ts';
import type { Message } from '../records.ts';
import { needlesOf } from './needles.ts';
import { soughtIn, type Term } from './term.ts';

const USUAL_LENGTH = 100;
/** What a hit inside a longer word is worth. */
const PART_OF_A_WORD = 0.3;
const LETTER = /[\p{L}\p{N}]/u;

function weightIn(text: string, needle: string): number {
  let weight = 0;
  for (let at = text.indexOf(needle); needle && at >= 0; at = text.indexOf(needle, at + needle.length)) {
    weight += LETTER.test(text.charAt(at - 1) + text.charAt(at + needle.length)) ? PART_OF_A_WORD : 1;
  }
  return weight;
}

/** As BM25 ranks, less its weights for rare words: more of the words, more often, in a shorter message. */
export function relevanceTo(term: Term, nameOf: NameOf): (message: Message) => number {
  const needles = [...new Set(soughtIn(term).flatMap(needlesOf))];
  return (message) => {
    const text = foldAccents(visibleParts(message, nameOf).join('\n'));
    const damping = 0.3 + (0.9 * text.length) / USUAL_LENGTH;
    return needles
      .map((needle) => weightIn(text, needle))
      .reduce((sum, weight) => sum + weight / (weight + damping), 0);
  };
}

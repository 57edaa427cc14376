import { crc32 } from 'node:zlib';
import { personKey } from '../../model/people.ts';

// Messages and queries are cut into the same pieces. Where a text holds a query's text, each piece of the query lies
// inside a piece of the text, which is what lets the index propose every match.

/** A word; a run in a script without spaces, or of symbols; or one mark of punctuation. */
const PIECE = /[a-z0-9\u0080-\u0dff]+|[^\0-\u0dff]+|[!-~]/g;

/** Tokens that are not text. No word has an underscore. Two values may share a token, which only costs a candidate. */
export const TOKENS = {
  /** For a message that is a candidate for any text. */
  anyText: '_any',
  /** For a message with words that a reader may not see: the ID in a mention that has no name, or a word in markup. */
  unsure: '_unsure',
  flag: (kind: string): string => `_is${kind}`,
  file: (id: number): string => `_f${id}`,
  sender: (id: number): string => `_s${id}`,
  mention: (person: string): string => `_m${crc32(personKey(person))}`,
  nameOf: (userId: string): string => `_n${crc32(userId)}`,
  thread: (threadId: string): string => `_t${crc32(threadId) % 65_536}`,
};

export function piecesOf(folded: string): string[] {
  return folded.match(PIECE) ?? [];
}

export function isWord(piece: string): boolean {
  const code = piece.charCodeAt(0);
  return code >= 0x80 ? code <= 0xdff : (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39);
}

/** Every three letters in a row. */
export function gramsOf(word: string): string[] {
  return Array.from({ length: word.length - 2 }, (_, at) => word.slice(at, at + 3));
}

/** For a piece that is no word: each character, and each two in a row. */
export function tokensOfRun(run: string): string[] {
  if (run.charCodeAt(0) < 0x80) return [`_p${run.charCodeAt(0)}`];
  return [...run].flatMap((one, at, all) => (at > 0 ? [one, all[at - 1] + one] : one));
}

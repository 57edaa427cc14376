import { foldAccents } from '../../base/text.ts';
import { searchedParts } from '../../model/body/visible.ts';
import { mentionedIn } from '../../model/people.ts';
import { FLAG_TESTS } from '../../model/query/match.ts';
import type { Message } from '../../model/records.ts';
import { gramsOf, isWord, piecesOf, TOKENS, tokensOfRun } from './pieces.ts';

// Tokens are whole words, and a part of a word is looked up in the vocabulary. Trigrams would make several times as many
// entries, and cannot find one or two letters. Scripts without spaces have no words to list, so they give characters and
// pairs. A word that is only in markup is a token too, since a search with marks in it looks at the text as typed.

/** Stands for the name in a mention that has none. The name may become known, or change, after the message is indexed. */
const SOME_NAME = '\ue000';
const NAME_RUNS_ON = /\ue000[^\0-/:-@[-`{-\x7f]/;
const LONGEST_WORD = 24;
const FLAGS = Object.entries(FLAG_TESTS);

const piecesIn = (parts: string[]): string[] => piecesOf(foldAccents(parts.join(' ')));

/** The tokens of a message's text and facts. `onWord` gets those that belong in the vocabulary. */
export function tokensOf(message: Message, onWord: (word: string) => void): string[] {
  const tokens: string[] = [];
  const nameless: string[] = [];
  const { read, typed } = searchedParts(message, (userId) => (userId && nameless.push(userId) ? SOME_NAME : undefined));
  if (nameless.length > 0 && [...read, ...typed].some((part) => NAME_RUNS_ON.test(part))) tokens.push(TOKENS.anyText);
  for (const userId of nameless) tokens.push(TOKENS.nameOf(userId), TOKENS.unsure);

  const pieces = piecesIn(nameless.length > 0 ? [...read, ...nameless] : read);
  const seen = new Set(typed.length > 0 ? pieces : []);
  const typedPieces = piecesIn(typed).filter((piece) => !seen.has(piece));
  if (typedPieces.some(isWord)) tokens.push(TOKENS.unsure);

  for (const piece of pieces.concat(typedPieces)) {
    if (!isWord(piece)) {
      for (const token of tokensOfRun(piece)) tokens.push(token);
    } else if (piece.length <= 3 || (piece.length <= LONGEST_WORD && !/\d/.test(piece))) {
      onWord(piece);
      tokens.push(piece);
    } else {
      // Numbers and hashes would fill the vocabulary without end.
      for (const gram of gramsOf(piece)) {
        onWord(gram);
        tokens.push(gram);
      }
    }
  }

  for (const [kind, test] of FLAGS) if (test(message)) tokens.push(TOKENS.flag(kind));
  if (message.plaintextBody?.includes('<'))
    for (const person of mentionedIn(message)) tokens.push(TOKENS.mention(person));
  if (message.threadId) tokens.push(TOKENS.thread(message.threadId));
  return tokens;
}

import { foldAccents } from '../../base/text.ts';
import { searchedParts } from '../../model/body/visible.ts';
import { mentionedIn } from '../../model/people.ts';
import { FLAG_TESTS } from '../../model/query/match.ts';
import type { Message } from '../../model/records.ts';
import { gramsOf, isWord, piecesOf, TOKENS, tokensOfRun } from './pieces.ts';

/** Stands for the name in a mention that has none. The name may become known, or change, after the message is indexed. */
const SOME_NAME = '\ue000';
const NAME_RUNS_ON = /\ue000[^\0-/:-@[-`{-\x7f]/;
const LONGEST_WORD = 24;
const FLAGS = Object.entries(FLAG_TESTS);

/** The tokens of a message's text and facts. `onWord` gets those that belong in the vocabulary. */
export function tokensOf(message: Message, onWord: (word: string) => void): string[] {
  const tokens: string[] = [];
  const nameless: string[] = [];
  const parts = searchedParts(message, (userId) => (userId && nameless.push(userId) ? SOME_NAME : undefined));
  if (nameless.length > 0 && parts.some((part) => NAME_RUNS_ON.test(part))) tokens.push(TOKENS.anyText);
  for (const userId of nameless) tokens.push(TOKENS.nameOf(userId), TOKENS.nameless);

  for (const part of nameless.length > 0 ? [...parts, ...nameless] : parts) {
    for (const piece of piecesOf(foldAccents(part))) {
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
  }

  for (const [kind, test] of FLAGS) if (test(message)) tokens.push(TOKENS.flag(kind));
  if (message.plaintextBody?.includes('<'))
    for (const person of mentionedIn(message)) tokens.push(TOKENS.mention(person));
  if (message.threadId) tokens.push(TOKENS.thread(message.threadId));
  return tokens;
}

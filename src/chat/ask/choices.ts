import { usageError } from '../../base/errors.ts';
import { fold } from '../../base/text.ts';
import { linesAsText, parseBody } from '../../model/body/body.ts';
import type { Message } from '../../model/records.ts';

/** A question mark is not among them, since "yes?" agrees to nothing. */
const CLOSING_MARKS = '.!,。।۔ ';

function keyOf(text: string): string {
  const folded = fold(text);
  let end = folded.length;
  while (end > 0 && CLOSING_MARKS.includes(folded.charAt(end - 1))) end--;
  return folded.slice(0, end);
}

/** Gives a function that says which of the choices a message is, if it is one. */
export function choiceReader(choices: string[]): (message: Message) => string | undefined {
  const byKey = new Map(choices.map((choice) => [keyOf(choice), choice]));
  if (byKey.has('') || byKey.size < choices.length) {
    throw usageError(
      'The choices have to differ in more than case and closing punctuation, and none may be empty.',
      'Give them as in --choices ship,wait.',
    );
  }
  return ({ plaintextBody = '' }) => {
    const lines = parseBody(plaintextBody, () => undefined);
    const isStruckOut = lines.some(({ spans }) => spans.some(({ styles }) => styles?.includes('struck')));
    return isStruckOut ? undefined : byKey.get(keyOf(linesAsText(lines)));
  };
}

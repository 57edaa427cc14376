import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';

const CAUSES: Record<string, string> = {
  InvalidCommentToken: 'JSON has no comments',
  CommaExpected: 'a comma is missing',
  ColonExpected: 'a colon is missing',
  ValueExpected: 'a value is missing',
  PropertyNameExpected: 'a name in double quotes is missing',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more after the end',
  UnexpectedEndOfString: 'a string is not closed on its line',
  InvalidEscapeCharacter: 'a backslash has to be doubled',
  InvalidCharacter: 'a string holds a tab or another control character',
};

/** Where and why a text is not JSON. It quotes none of the text, which may hold secrets. */
export function jsonFault(text: string): string {
  if (!text.trim()) return 'it is empty';
  const errors: ParseError[] = [];
  try {
    parse(text, errors, { disallowComments: true });
  } catch {
    return 'it is nested too deeply';
  }
  const { offset = 0, error } = errors[0] ?? {};
  const before = text.slice(0, offset).trimEnd();
  const found = text.charAt(offset);
  const isTrailingComma = before.endsWith(',') && /[}\]]/.test(found);
  const lines = text.slice(0, isTrailingComma ? before.length - 1 : offset).split('\n');

  let cause = (error && CAUSES[printParseErrorCode(error)]) ?? 'names and text need double quotes around them';
  if (isTrailingComma) cause = `there is a trailing comma before ${found}`;
  else if (/[“”„‘’']/.test(found)) cause = `${found} should be a straight double quote`;
  else if (/[^\S \t\n\r]|\p{Cf}/u.test(found))
    cause = `there is an invisible character, U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return `at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}, ${cause}`;
}

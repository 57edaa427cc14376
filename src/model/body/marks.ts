import type { Style } from './rich-text.ts';

// The rule for marks: a mark is markup only where it could hardly be anything else. Everywhere else it is text.
//
// Chat's messages are Markdown, but people paste globs, diffs and arithmetic into them, and we cannot know that Google
// escapes those. A spare star costs little, and a lost one changes a command. So these, and no others, are markup:
//
//   emphasis   two equal marks around whole words: *a*, _a_, **a**, ~~a~~, __a b__
//   code       backticks that pair on one line; a fence; an indented block
//   link       [words](address) or <address>, where the address has a scheme
//   heading    two or more hashes before a title
//   list       "- ", "* ", or numbers that count up from "1. "; not in a diff or a cron line
//   quote      "> "
//   tag        Chat's own, such as <chat-user>
//
// blocks.ts and inline.ts find them by the tests below. body.ts shows all the rest, and escape.ts escapes all the rest.
// No Markdown parser is used: the rule is narrower than Markdown, and a parser forgets how a text was typed.

export const EMPHASIS: Record<string, Style[]> = {
  '*': ['emphasis'],
  _: ['emphasis'],
  '**': ['strong'],
  __: ['strong'],
  '***': ['strong', 'emphasis'],
  ___: ['strong', 'emphasis'],
  '~~': ['struck'],
};

/** Two equal marks, with some of the text on each side. Markup between them is given as a letter. */
export interface Pair {
  marks: string;
  before: string;
  inner: string;
  after: string;
}

// Single marks and underscores are common in code, so they need a space outside and a word inside.
const SPACE_BEFORE = /(^|[\s—–…、。，：！？（「])([([“‘«¿¡_]|\*\*|~~)*$/;
const SPACE_AFTER = /^([.,;:!?)\]"”’»_]|['’]s|\*\*|~~)*($|[\s—–…、。，：！？）」])/;
const WORD_FIRST = /^[(“‘«¿¡@#]?[\p{L}\p{N}\p{So}]/u;
/** `.*` ends a glob or a pattern, so a full stop counts only after several words. */
const WORD_LAST = /([\p{L}\p{N}\p{M}\p{So}%][!?:,)"”’»…。！？]*|\s\S*[\p{L}\p{N})]\.+)$/u;

// Double marks need only not touch a word outside. Scripts without spaces have no such edge to go by.
const OPERAND_BEFORE = /(?![\u0e00-\u0eff\u2e80-\ud7af])[\p{L}\p{N})\]\\]$/u;
const OPERAND_AFTER = /^(?![\u0e00-\u0eff\u2e80-\ud7af])([\p{L}\p{N}(]|-\d)/u;

const isDouble = (marks: string): boolean => marks.length > 1 && !marks.startsWith('_');

export function mayOpen(marks: string, before: string): boolean {
  return isDouble(marks) ? !OPERAND_BEFORE.test(before) : SPACE_BEFORE.test(before);
}

export function isEmphasis({ marks, before, inner, after }: Pair): boolean {
  // As in `int *p = (int*) q`.
  if (inner.lastIndexOf('(') > inner.lastIndexOf(')')) return false;
  // As in a masked address, `***.***.1.2`.
  if (!/[\p{L}\p{N}\p{So}]/u.test(inner)) return false;
  const opens = mayOpen(marks, before);
  if (isDouble(marks)) {
    const closes = !OPERAND_AFTER.test(after);
    // Letters alone may be the start or the end of a word. A slash makes a glob.
    return /^\p{L}+$/u.test(inner) ? opens || closes : opens && closes && !/^[\s/]|[\s/\\]$/.test(inner);
  }
  // As in `__init__` and `*test_data*`.
  const isName = !inner.includes(' ') && (marks.length > 1 || /[./_=|\\]/.test(inner));
  const isWords = WORD_FIRST.test(inner) && WORD_LAST.test(inner.slice(-100)) && !inner.includes('\n');
  return opens && isWords && !isName && SPACE_AFTER.test(after);
}

/** A single mark may touch another only if that one is markup too. These are the texts that touch a pair. */
export function touchesSpareMark(marks: string, before: string, after: string): boolean {
  return !isDouble(marks) && /[*_~]/.test(before.slice(-1) + after.slice(0, 1));
}

/** One backtick inside a word is an apostrophe, and after `name=` or a backslash it belongs to a shell. */
export function mayOpenCode(marks: string, before: string): boolean {
  return marks.length > 1 || !/([a-z\d]=?|\\)$/i.test(before);
}

/** Not `handlers[0](event)` or `vector<std::string>`. */
export function isAddress(target: string): boolean {
  return /^([a-z][a-z\d+.-]{0,30}:\/\/|mailto:|tel:|www\.)\S/i.test(target);
}

/** One hash begins a comment or means "number", and hashes at both ends make a banner. */
export const HEADING = /^ {0,3}#{2,6} +(?=[^\s\p{Ll}])(?!.*#\s*$)/u;

export const QUOTE = /^ {0,3}>( |$)/;

/** A star before two fields of numbers and stars begins a cron line. */
export const LIST_ITEM = /^ {0,3}(?:-|\*(?!(?:\s+[\d*/,-]+(?!\S)){2})|(?<number>[1-9]\d{0,8})\.) {1,4}(?=\S)/;

/** A line of a diff, or the start of a comment. The dashes and stars on the lines around it make no list. */
export const PASTED_LINE = /^(\+|@@ |--- \S|\s*\/\*)/;

const ESCAPE = /\\([!-/:-@[-`{-~])/g;
/** The escapes that any writer of Markdown needs. */
const NEEDED_ESCAPE = /\\([*_~`[\]<>&#]|\\(?![\p{L}\p{N}]))/gu;

/** As in the shrug, or `C:\*.*`: whoever escaped one star or underscore would have escaped the other. */
function isHalfEscaped(word: string, bare: string): boolean {
  const unescapedMarks = bare.replace(/(?<=[\p{L}\p{N}])[*_]+(?=[\p{L}\p{N}])/gu, '');
  return (
    !word.startsWith('\\') && ['*', '_'].some((mark) => word.includes(`\\${mark}`) && unescapedMarks.includes(mark))
  );
}

function unescapedWord(word: string): string {
  if (!word.includes('\\')) return word;
  const bare = word.replace(ESCAPE, ' ');
  if (isHalfEscaped(word, bare)) return word;
  // A backslash before a letter shows a pattern or a path, such as `\d+\.\d+`.
  return word.replace(/\\[\p{L}\p{N}]/u.test(bare) ? NEEDED_ESCAPE : ESCAPE, '$1');
}

/** In text from Chat, a backslash before a mark is an escape, unless its word shows that somebody typed it. */
export function unescaped(text: string): string {
  return text.includes('\\') ? text.replace(/\S+/g, unescapedWord) : text;
}

/** Chat marks a line break with a backslash. After a space, one continues a shell command. */
export function withoutBreakMark(line: string): string {
  let start = line.length;
  while (line[start - 1] === '\\') start--;
  const count = line.length - start;
  const isTyped = count % 2 === 0 || (count === 1 && line[start - 1] === ' ');
  return isTyped ? line : line.slice(0, -1);
}

/**
 * Markdown drops a line's indent, unless its first space or tab is an entity. Any other entity is text. Outside a diff,
 * one space is a slip and no indent.
 */
export function escapedIndent(line: string, isPasted: boolean): string {
  if (!isPasted && /^ [^ \t]/.test(line)) return line;
  return line.replace(/^[ \t]/, (found) => `&#${found.charCodeAt(0)};`);
}

/** A server that knows no entities may have escaped that one in its turn. */
export function unescapedIndent(line: string): string {
  return line.replace(/^\\?&\\?#(32|x20|9|x9)\\?;/, (_, code) => String.fromCharCode(Number(`0${code}`)));
}

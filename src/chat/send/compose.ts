import MarkdownIt, { type Token } from 'markdown-it';
import stripAnsi from 'strip-ansi';
import { usageError } from '../../base/errors.ts';
import { fenceFor } from '../../model/body/rich-text.ts';
import { checkSize } from './size.ts';

/** A backslash would show inside code, and the service might not honour it. An invisible joiner breaks the tag anywhere. */
const BROKEN_TAG = '<\u2060';
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** A title, link or other string for the terminal, up to its terminator. */
const CONTROL_STRING = /\x1b[\]P^_][^\x07\x1b\n]*(\x07|\x1b\\)/g;

const MOST_LINES = 100_000;

export interface Content {
  text: string;
  /** Follows the text, which is then its headline. */
  body?: string;
  /** Fences the body, or the text if there is none, as code in this language. Empty for no language. */
  code?: string;
  /** Leaves the text exactly as it is, mention markup included. */
  raw?: boolean;
  /** Allows a text that needs several messages. */
  split?: boolean;
}

let blockParser: InstanceType<typeof MarkdownIt> | undefined;

/** The paragraphs and code blocks of standard Markdown, with their lines. */
export function blocksOf(text: string): Token[] {
  blockParser ??= new MarkdownIt().disable(['table', 'reference', 'inline']);
  return blockParser.parse(text, {});
}

/** The numbers of the lines of a paragraph that end inside a code span. */
function linesEndingInCode(paragraph: string): Set<number> {
  const runs = paragraph
    .split('\n')
    .flatMap((text, line) => (text.match(/(?<![\\`])`+/g) ?? []).map((run) => ({ run, line })));
  const lastOf = new Map(runs.map(({ run }, index) => [run, index]));
  const inside = new Set<number>();
  let open: (typeof runs)[number] | undefined;
  for (const [index, one] of runs.entries()) {
    if (open?.run === one.run) {
      for (let { line } = open; line < one.line; line++) inside.add(line);
      open = undefined;
    } else if (!open && lastOf.get(one.run) !== index) open = one;
  }
  return inside;
}

/** Markdown runs a paragraph's lines together. Two trailing spaces keep them apart, and are harmless if it does not. */
function withLineBreaks(text: string): string {
  if (!text.includes('\n')) return text;
  const lines = text.split('\n');
  for (const { type, map, content } of blocksOf(text)) {
    if (type !== 'inline' || !map) continue;
    const inCode = linesEndingInCode(content);
    for (let index = map[0]; index < map[1] - 1; index++) {
      const line = lines[index] ?? '';
      // A backslash right after a word is Markdown's own break. After a space it continues a shell command.
      if (!inCode.has(index - map[0]) && !/( {2}|[^\s\\]\\)$/.test(line.slice(-2))) lines[index] = `${line}  `;
    }
  }
  return lines.join('\n');
}

export function withoutEscapes(text: string): string {
  return stripAnsi(text.replace(CONTROL_STRING, '')).replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}

/** The Markdown that will read in Chat as the content reads here. */
export function compose({ text, body, code, raw, split }: Content): string {
  if (code && !/^[\w+#.-]{1,20}$/.test(code))
    throw usageError(`"${code}" is not the name of a language.`, 'Give one such as --code=sh, or --code alone.');
  const parts = [text, body ?? '']
    .map((part) => (raw ? part : withoutEscapes(part).trimEnd()))
    .filter((part) => part.trim());
  if (parts.length === 0)
    throw usageError('The message is empty.', 'Give its text as arguments, with --file, or on standard input.');
  // A headline alone is no code, even if the log that it announces is empty.
  const isCode = code !== undefined && (body === undefined || !text.trim() || parts.length > 1);
  const fence = fenceFor(parts.at(-1) ?? '', 3);
  const whole = (isCode ? parts.with(-1, `${fence}${code}\n${parts.at(-1)}\n${fence}`) : parts).join('\n\n');
  // Before the parser, which takes over a kilobyte for each item of a list.
  if (!split) checkSize(whole);
  else if (whole.split('\n', MOST_LINES + 1).length > MOST_LINES)
    throw usageError('The text has over 100,000 lines, which is too many to split.', 'Send a part of it, or a link.');
  return raw ? whole : withLineBreaks(whole).replace(/<(?=\s{0,20}(chat-user|users\/))/gi, BROKEN_TAG);
}

import stripAnsi from 'strip-ansi';
import { usageError } from '../../base/errors.ts';
import { toMarkdown } from '../../model/body/escape.ts';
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

export function withoutEscapes(text: string): string {
  return stripAnsi(text.replace(CONTROL_STRING, '')).replace(/\r\n?/g, '\n').replace(CONTROLS, '');
}

function withoutMentions(text: string): string {
  return text.replace(/<(?=\s{0,20}(chat-user|users\/))/gi, BROKEN_TAG);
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
  const prose = (isCode ? parts.slice(0, -1) : parts).join('\n\n');
  const fence = fenceFor(parts.at(-1) ?? '', 3);
  const fenced = isCode ? `${fence}${code}\n${parts.at(-1)}\n${fence}` : '';
  const joined = (...blocks: string[]): string => blocks.filter(Boolean).join('\n\n');
  const whole = joined(prose, fenced);
  // Before its marks are read, which takes far more memory than the text.
  if (!split) checkSize(whole);
  else if (whole.split('\n', MOST_LINES + 1).length > MOST_LINES)
    throw usageError('The text has over 100,000 lines, which is too many to split.', 'Send a part of it, or a link.');
  return raw ? whole : joined(toMarkdown(withoutMentions(prose)), withoutMentions(fenced));
}

import type { SourceLine } from './blocks.ts';
import { unescapedIndent, withoutBreakMark } from './marks.ts';

/** The service wraps a body's paragraphs at this width. */
const WRAP_COLUMN = 80;
/** A line shorter than this keeps its break even before a word that would not have fitted. */
const SHORTEST_FULL_LINE = 50;
const HARD_BREAK = /( {2}|(?<!\\)(\\\\)*\\)$/;
const DIFF_LINE = /^([-+]| \S)/;

function isFull({ lead, text }: SourceLine, next: string): boolean {
  const line = lead + text;
  if (line.length < SHORTEST_FULL_LINE || HARD_BREAK.test(line.slice(-100))) return false;
  if (DIFF_LINE.test(text) && DIFF_LINE.test(next)) return false;
  // The service leaves a line too long only where it could not break it.
  if (line.length > WRAP_COLUMN) return !line.trim().includes(' ') || /<chat-|\]\(/.test(line);
  return line.length + 1 + (/\S+/.exec(next)?.[0].length ?? 0) > WRAP_COLUMN;
}

/**
 * A paragraph's lines as they were written: joined where the service broke them, and without its marks for a break.
 * `isFollowed` says that another block comes on the very next line.
 */
export function unwrap(lines: SourceLine[], isFollowed: boolean): SourceLine[] {
  const written: SourceLine[] = [];
  for (const [index, line] of lines.entries()) {
    const hasBreak = isFollowed || index < lines.length - 1;
    const text = (hasBreak ? withoutBreakMark(line.text) : line.text).trimEnd();
    const [previous, last] = [lines[index - 1], written.at(-1)];
    if (previous && last && isFull(previous, line.text)) last.text += ` ${text.trimStart()}`;
    else written.push({ ...line, text: unescapedIndent(text) });
  }
  return written;
}

/** The service wraps a body's paragraphs at this width. */
const WRAP_COLUMN = 80;
/** A line shorter than this keeps its break even before a word that would not have fitted. */
const SHORTEST_FULL_LINE = 50;
const HARD_BREAK = /( {2}|(?<!\\)(\\\\)*\\)$/;

function isFull(line: string, next: string): boolean {
  if (line.length < SHORTEST_FULL_LINE || !next.trim() || HARD_BREAK.test(line.slice(-100))) return false;
  // The service leaves a line too long only where it could not break it.
  if (line.length > WRAP_COLUMN) return !line.trim().includes(' ') || /<chat-|\]\(/.test(line);
  return line.length + 1 + (/\S+/.exec(next)?.[0].length ?? 0) > WRAP_COLUMN;
}

/** Joins the lines that the service broke. `asSent` are the same lines with the markers of their quote or list. */
export function unwrap(lines: string[], asSent: string[] = lines): string {
  const isJoined = (index: number): boolean => isFull(asSent[index] ?? '', lines[index + 1] ?? '');
  return lines
    .map((line, index) => {
      const text = index > 0 && isJoined(index - 1) ? line.trimStart() : line;
      return index === lines.length - 1 ? text : isJoined(index) ? `${text.trimEnd()} ` : `${text}\n`;
    })
    .join('');
}

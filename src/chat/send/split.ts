import { usageError } from '../../base/errors.ts';
import { type Block, blocksOf } from '../../model/body/blocks.ts';

/** A longer fence could not be repeated on every part. */
const LONGEST_FENCE = 1000;

interface Fence {
  opening: string;
  closing: string;
}

const bytesOf = (text: string): number => Buffer.byteLength(text);

/** For each line of a block, the fence that is open after it. */
function fencesIn(block: Block): (Fence | undefined)[] {
  if (block.kind !== 'fence') return block.lines.map(() => undefined);
  const { lines, margin, marks, info, isClosed } = block;
  if (marks.length > LONGEST_FENCE)
    throw usageError('The text has a code fence too long to split.', 'Send it in parts yourself.');
  // A later part has no list to go on with, but it keeps the indent and any quote.
  const closing = lines[0].indent + margin + marks;
  const fence = { opening: closing + (/^[\w+#.-]{1,20}$/.exec(info)?.[0] ?? ''), closing };
  return lines.map((_, index) => (isClosed && index === lines.length - 1 ? undefined : fence));
}

/**
 * As much of the start of a line as fits, and never half a character or half an escape. If it can, it ends before a
 * word, since a mark at the start of the next part might begin a list or a quote.
 */
function startOf(line: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(line, new Uint8Array(bytes));
  const spaces = [...line.slice(0, read + 1).matchAll(/ (?=[\p{L}\\]|\d+ )/gu)];
  const word = (spaces.findLast(({ index }) => index < read)?.index ?? 0) + 1;
  if (word > read / 2) return line.slice(0, word);
  let backslashes = 0;
  while (line[read - 1 - backslashes] === '\\') backslashes++;
  return line.slice(0, read - (backslashes % 2));
}

/** Parts of at most `mostBytes`, cut at line ends where a line fits. A code block that is cut is closed and reopened. */
export function split(text: string, mostBytes: number): string[] {
  const lines = text.split('\n');
  const fences = blocksOf(text).flatMap(fencesIn);
  const parts: string[] = [];
  let current: string[] = [];
  let size = 0;
  let hasText = false;

  function add(line: string): void {
    current.push(line);
    size += bytesOf(line) + 1;
  }
  function cut(fence: Fence | undefined): void {
    parts.push([...current, ...(fence ? [fence.closing] : [])].join('\n'));
    [current, size, hasText] = [[], 0, false];
    if (fence) add(fence.opening);
  }

  for (const [index, line] of lines.entries()) {
    const [before, after] = [fences[index - 1], fences[index]];
    // The room for a closing fence was kept all along.
    const room = (): number => mostBytes - size - (after ? bytesOf(after.closing) + 1 : 0);
    // A block's opening fence goes with its first line.
    const along = after && after !== before ? Math.min(bytesOf(lines[index + 1] ?? '') + 1, mostBytes / 2) : 0;
    if (hasText && bytesOf(line) + along > room()) cut(before);
    let rest = line;
    while (bytesOf(rest) > room()) {
      const start = startOf(rest, room());
      add(start);
      rest = rest.slice(start.length);
      cut(after ?? before);
    }
    add(rest);
    hasText ||= !after || after === before;
  }
  parts.push(current.join('\n'));
  return parts.filter((part) => part.trim());
}

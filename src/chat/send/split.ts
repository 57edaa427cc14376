import { usageError } from '../../base/errors.ts';
import { blocksOf } from './compose.ts';

/** A longer fence could not be repeated on every part. */
const LONGEST_FENCE = 1000;

interface Fence {
  opening: string;
  closing: string;
}

const bytesOf = (text: string): number => Buffer.byteLength(text);

/** For each line, the fence that is open after it. */
function fencesIn(text: string, lines: string[]): (Fence | undefined)[] {
  const open: (Fence | undefined)[] = [];
  for (const { type, map, markup, info, content } of blocksOf(text)) {
    if (type !== 'fence' || !map) continue;
    if (markup.length > LONGEST_FENCE)
      throw usageError('The text has a code fence too long to split.', 'Send it in parts yourself.');
    // A later part has no list to go on with, but it keeps the indent and any quote.
    const indent = (lines[map[0]] ?? '').slice(0, lines[map[0]]?.indexOf(markup)).replace(/[^>\s]/g, ' ');
    const fence = { opening: indent + markup + (/^[\w+#.-]{1,20}$/.exec(info)?.[0] ?? ''), closing: indent + markup };
    const contentLines = content.split('\n').length - Number(content === '' || content.endsWith('\n'));
    for (let index = map[0]; index <= map[0] + contentLines; index++) open[index] = fence;
  }
  return open;
}

/** As much of the start of a line as fits: up to a space if there is one, and never half a character. */
function startOf(line: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(line, new Uint8Array(bytes));
  const space = line.lastIndexOf(' ', read - 1) + 1;
  return line.slice(0, space > read / 2 ? space : read);
}

/** Parts of at most `mostBytes`, cut at line ends where a line fits. A code block that is cut is closed and reopened. */
export function split(text: string, mostBytes: number): string[] {
  const lines = text.split('\n');
  const fences = fencesIn(text, lines);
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

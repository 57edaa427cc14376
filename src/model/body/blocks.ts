import { HEADING, LIST_ITEM, PASTED_LINE, QUOTE } from './marks.ts';

// Cuts a text into blocks. Unlike a Markdown parser it keeps each line as it was typed, to be shown or escaped.

/** Deeper markers are text. */
const MOST_NESTING = 10;
const TAB_WIDTH = 4;
const FENCE = /^( {0,3})(`{3,}(?!.*`)|~{3,})(.*)$/;
const CLOSING_FENCE = /^ {0,3}(`{3,}|~{3,})\s*$/;

export interface SourceLine {
  /** The markers and indents of the quotes and lists that it is in. */
  lead: string;
  /** What a further line would need, to be in the same ones. */
  indent: string;
  text: string;
}

export interface Fence {
  kind: 'fence';
  /** The opening, the code, and the closing if there is one. */
  lines: [SourceLine, ...SourceLine[]];
  margin: string;
  marks: string;
  /** What follows the opening marks. */
  info: string;
  isClosed: boolean;
}

export type Block =
  Fence | { kind: 'paragraph' | 'heading' | 'indented' | 'blank'; lines: [SourceLine, ...SourceLine[]] };

/** A quote, or an item of a list. */
interface Container {
  indent: string;
  number?: number;
}

/** A line, as far as its containers have been read. */
interface Entered {
  lead: string;
  text: string;
  containers: Container[];
}

const IN_QUOTE: Container = { indent: '> ' };

/** The text with spaces for the tabs that indent it. */
function spaced({ lead, text }: Entered): string {
  const [margin = ''] = /^[ \t]*/.exec(text) ?? [];
  let column = lead.length;
  for (const one of margin) column += one === '\t' ? TAB_WIDTH - (column % TAB_WIDTH) : 1;
  return ' '.repeat(column - lead.length) + text.slice(margin.length);
}

function enter(line: Entered, marker: string, container: Container): void {
  line.lead += marker;
  line.text = line.text.slice(marker.length);
  line.containers.push(container);
}

/** Reads a line's way into as many of the open containers as it goes on with. */
function enterOpen(text: string, open: Container[]): Entered {
  const line: Entered = { lead: '', text, containers: [] };
  for (const container of open) {
    if (container === IN_QUOTE) {
      const marker = QUOTE.exec(line.text)?.[0];
      if (!marker) break;
      enter(line, marker, container);
    } else if (line.text.startsWith(container.indent)) enter(line, container.indent, container);
    else if (!line.text.trim()) enter(line, line.text, container);
    else if (spaced(line).startsWith(container.indent)) {
      line.text = spaced(line);
      enter(line, container.indent, container);
    } else break;
  }
  return line;
}

/** Reads the quotes that a line begins, and one item. Markdown would renumber an item that does not count on. */
function enterNew(line: Entered, open: Container[], mayBeList: boolean): void {
  const before = open[line.containers.length];
  const depth = line.containers.length;
  while (line.containers.length < MOST_NESTING) {
    const marker = QUOTE.exec(line.text)?.[0];
    if (!marker) break;
    enter(line, marker, IN_QUOTE);
  }
  const item = mayBeList && line.containers.length < MOST_NESTING && LIST_ITEM.exec(line.text);
  if (!item) return;
  const number = item.groups?.number === undefined ? undefined : Number(item.groups.number);
  const previous = line.containers.length === depth ? (before?.number ?? 0) : 0;
  if (number === undefined || number === previous + 1)
    enter(line, item[0], { indent: ' '.repeat(item[0].length), number });
}

/** For each line, whether it lies between two blank lines or fences together with a pasted one. */
function pastedLines(lines: string[]): boolean[] {
  const isPasted = lines.map(() => false);
  let start = 0;
  for (let end = 0; end <= lines.length; end++) {
    if (!/^\s*($|```)/.test(lines[end] ?? '')) continue;
    if (lines.slice(start, end).some((text) => PASTED_LINE.test(text))) isPasted.fill(true, start, end);
    start = end + 1;
  }
  return isPasted;
}

function sourceLine({ lead, text, containers }: Entered): SourceLine {
  return { lead, text, indent: containers.map(({ indent }) => indent).join('') };
}

/** A row of tildes is also an underline, so it opens a fence only if another could close it. */
function blockFrom(entered: Entered, mayBeTildeFence: boolean): Block {
  const lines: Block['lines'] = [sourceLine(entered)];
  if (!entered.text.trim()) return { kind: 'blank', lines };
  if (spaced(entered).startsWith('    ')) return { kind: 'indented', lines };
  const [, margin = '', marks, info = ''] = FENCE.exec(entered.text) ?? [];
  if (marks && (marks.startsWith('`') || mayBeTildeFence))
    return { kind: 'fence', lines, margin, marks, info: info.trim(), isClosed: false };
  return { kind: HEADING.test(entered.text) ? 'heading' : 'paragraph', lines };
}

/** Every line of the text is in one of the blocks. */
export function blocksOf(source: string): Block[] {
  const lines = source.split('\n');
  const isPasted = pastedLines(lines);
  const lastTildes = lines.findLastIndex((text) => /^[\s>]*~{3,}\s*$/.test(text));
  const blocks: Block[] = [];
  let open: Container[] = [];

  for (const [index, text] of lines.entries()) {
    const last = blocks.at(-1);
    const line = enterOpen(text, open);
    const depth = line.containers.length;
    if (last?.kind === 'fence' && !last.isClosed && depth === open.length) {
      last.lines.push(sourceLine(line));
      last.isClosed = CLOSING_FENCE.exec(line.text)?.[1]?.startsWith(last.marks) ?? false;
      continue;
    }
    enterNew(line, open, !isPasted[index]);
    const block = blockFrom(line, index < lastTildes);
    const isText = block.kind === 'paragraph' || block.kind === 'indented';
    // A paragraph goes on, and its containers stay open, even if this line leaves out their markers.
    if (last?.kind === 'paragraph' && isText && line.containers.length === depth) last.lines.push(block.lines[0]);
    else {
      blocks.push(block);
      open = line.containers;
    }
  }
  return blocks;
}

export function codeIn({ lines, isClosed }: Fence): SourceLine[] {
  return lines.slice(1, isClosed ? -1 : undefined);
}

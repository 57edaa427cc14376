import { type Block, blocksOf, type Fence, type SourceLine } from './blocks.ts';
import { piecesOf } from './inline.ts';
import { isLanguage } from './languages.ts';
import { escapedIndent, PASTED_LINE } from './marks.ts';
import { type Piece, withLabel } from './pieces.ts';

// The rule for marks, the other way: whatever it leaves as text is escaped, where standard Markdown could see markup.

/** Underscores inside a word, and `<` or `&` that begin no tag or entity, are safe as they are. */
const MARK = /(?<=[\p{L}\p{N}])_+(?=[\p{L}\p{N}])|([\\`*_~]|<(?=[\w/!?]|[^\s<>]{0,64}@|$)|&(?=#?\w{1,32};))/gu;
/** The place for a backslash in a line that would begin a heading, quote, list, rule or underline. */
const BLOCK_START = /^ ?(?:\d{1,9}(?=[.)](?:\s|$))|(?=#{1,6}(?:\s|$)|>|[-+](?:\s|$)|-[-\s]*$|=+\s*$))/;

function escapedMarks(text: string): string {
  return text.replace(MARK, (found, mark) => (mark ? `\\${mark}` : found));
}

/** A backslash might become a part of an address, so one that has marks is kept whole in angle brackets. */
function wholeAddress(piece: Piece): string {
  const { source } = piece;
  if (!source.includes('|')) return `<${source}>`;
  // `<address|words>` is Chat's earlier form of a link.
  return `[${escapedPieces([piece], true)}](<${source.replace(/[\\&]/g, '\\$&')}>)`;
}

function escapedPieces(pieces: Piece[], isLabel = false): string {
  // Brackets mean something only before a target or a definition, and so `[INFO] started` needs no backslash.
  const mayBeLink = isLabel || pieces.some(({ kind, source }) => kind === 'text' && /\][(:]/.test(source));
  const escaped = (text: string): string =>
    mayBeLink ? escapedMarks(text).replace(/[[\]]/g, '\\$&') : escapedMarks(text);

  function written(piece: Piece): string {
    const { kind, source } = piece;
    if (kind === 'link') return withLabel(piece, escapedPieces(piece.label, true));
    if (kind === 'text' || (kind === 'address' && isLabel)) return escaped(source);
    const hasMarks = kind === 'address' && (escaped(source) !== source || source.includes(']('));
    return hasMarks ? wholeAddress(piece) : source;
  }
  const parts = pieces.map(written);
  // An exclamation mark would make the link after it an image.
  const isBeforeLink = (index: number): boolean => pieces[index]?.kind === 'text' && parts[index + 1]?.[0] === '[';
  return parts.map((part, index) => (isBeforeLink(index) ? part.replace(/!$/, '\\!') : part)).join('');
}

/** Markdown runs a paragraph's lines together. Two trailing spaces keep them apart, and are harmless if it does not. */
function paragraphLines(lines: SourceLine[]): string[] {
  const texts = escapedPieces(piecesOf(lines.map(({ text }) => text).join('\n'), 'typed')).split('\n');
  const isPasted = lines.some(({ text }) => PASTED_LINE.test(text));
  return texts.map((text, index) => {
    const needsBreak = index < lines.length - 1 && !text.endsWith('  ');
    return `${lines[index]?.lead}${escapedIndent(text, isPasted).replace(BLOCK_START, '$&\\')}${needsBreak ? '  ' : ''}`;
  });
}

const asTyped = ({ lead, text }: SourceLine): string => lead + text;

/** Markdown would hide code that begins right after the fence, and a fence that nothing follows. */
function fenceLines({ lines, margin, marks, info }: Fence): string[] {
  const [{ lead, indent }, ...rest] = lines;
  if (!info && rest.length === 0) return [lead + margin + escapedMarks(marks)];
  if (!info || isLanguage(info)) return lines.map(asTyped);
  return [lead + margin + marks, indent + margin + info, ...rest.map(asTyped)];
}

function blockLines(block: Block): string[] {
  if (block.kind === 'fence') return fenceLines(block);
  if (block.kind === 'paragraph') return paragraphLines(block.lines);
  const [{ lead, text }] = block.lines;
  return [lead + (block.kind === 'heading' ? escapedPieces(piecesOf(text, 'typed')) : text)];
}

/** Standard Markdown that reads as the text would be shown here. */
export function toMarkdown(typed: string): string {
  return blocksOf(typed).flatMap(blockLines).join('\n');
}

import { safeLine, safeText } from '../../base/safe-text.ts';
import { EVERYONE } from '../people.ts';
import type { Quote } from '../records.ts';
import { addressAround } from './addresses.ts';
import { type Block, blocksOf, codeIn, type Fence, type SourceLine } from './blocks.ts';
import { piecesOf } from './inline.ts';
import { isLanguage } from './languages.ts';
import { HEADING, unescaped } from './marks.ts';
import { type Link, type Mention, type Piece, withLabel } from './pieces.ts';
import type { Line, Span, Style } from './rich-text.ts';
import { unwrap } from './unwrap.ts';

// The one reading of a message's text. Every format, the `text` field and matching come from it.

export type NameOf = (userId: string) => string | undefined;

/** Most messages have none of these, and read as they are. */
const MAY_READ_OTHERWISE = /[\\`*_~[<\n#]/;

/** A body's lines as they read, and its parts as they came, with their marks and backslashes but without Chat's tags. */
interface Reading {
  lines: Line[];
  typed: string[];
}

function mentionName({ userId = '', email, name }: Mention, nameOf: NameOf): string {
  const shown = name || (userId === EVERYONE ? 'all' : nameOf(userId)) || email || userId;
  return safeLine(`@${shown.replace(/^@/, '') || 'someone'}`);
}

function pieceText(piece: Piece, nameOf: NameOf): string {
  if (piece.kind === 'text' || piece.kind === 'address') return unescaped(piece.source);
  if (piece.kind === 'code') return piece.text;
  if (piece.kind === 'tag') return safeLine(piece.text);
  if (piece.kind === 'mention') return mentionName(piece.mention, nameOf);
  return piece.kind === 'link' ? spanText(linkSpan(piece, nameOf)) : '';
}

function typedText(piece: Piece, nameOf: NameOf): string {
  if (piece.kind === 'tag' || piece.kind === 'mention') return pieceText(piece, nameOf);
  if (piece.kind !== 'link') return piece.source;
  return withLabel(piece, piece.label.map((one) => typedText(one, nameOf)).join(''));
}

function linkSpan({ label, address: target }: Link, nameOf: NameOf): Span {
  const address = safeLine(target);
  const text = safeLine(label.map((piece) => pieceText(piece, nameOf)).join(''));
  const isOwnAddress = !text.trim() || text === address || `mailto:${text}` === address;
  return { text: text.trim() ? text : address, address, showsAddress: isOwnAddress ? undefined : 'always' };
}

function spanOf(piece: Piece, styles: Style[], nameOf: NameOf): Span {
  if (piece.kind === 'link') return { ...linkSpan(piece, nameOf), styles };
  const text = pieceText(piece, nameOf);
  if (piece.kind === 'address') return { text, styles, address: text };
  return { text, styles: piece.kind === 'code' || piece.kind === 'mention' ? [...styles, piece.kind] : styles };
}

function readParagraph(source: SourceLine[], base: Style[], nameOf: NameOf): Reading {
  const pieces = piecesOf(source.map(({ text }) => text).join('\n'), 'chat');
  const open = [base];
  let spans: Span[] = [];
  let at = 0;
  const lines: Line[] = [{ spans, lead: source[0]?.lead, indent: source[0]?.indent }];

  for (const piece of pieces) {
    if (piece.kind === 'opening') open.push([...new Set([...(open.at(-1) ?? []), ...piece.styles])]);
    if (piece.kind === 'closing') open.pop();
    const span = spanOf(piece, open.at(-1) ?? [], nameOf);
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index > 0) {
        at++;
        spans = [];
        lines.push({ spans, lead: source[at]?.lead, indent: source[at]?.indent, goesOn: true });
      }
      if (text) spans.push({ ...span, text });
    }
    // A link or tag that runs over several lines is shown on the first.
    if (piece.kind !== 'text') at += piece.source.split('\n').length - 1;
  }
  return { lines, typed: [(source[0]?.lead ?? '') + pieces.map((piece) => typedText(piece, nameOf)).join('')] };
}

function codeLine(text: string, lead: string, indent: string, language?: string): Line {
  return { spans: [{ text, styles: ['code'] }], lead, indent, isCode: true, language };
}

function readFence(fence: Fence): Reading {
  const { lines, margin, marks, info, isClosed } = fence;
  const [{ lead, indent }] = lines;
  const marginPattern = new RegExp(`^ {0,${margin.length}}`);
  const code = codeIn(fence).map(({ text }) => text.replace(marginPattern, ''));
  // People start their code right after the fence, where Markdown expects only the name of a language.
  const language = code.length > 0 && isLanguage(info) ? info : undefined;
  if (info && !language) code.unshift(info);
  if (code.length === 0) code.push(isClosed ? '' : marks);
  return {
    lines: code.map((text, at) => (at === 0 ? codeLine(text, lead, indent, language) : codeLine(text, indent, indent))),
    typed: [lines.map(({ text }) => text).join('\n')],
  };
}

function readBlock(block: Block, next: Block | undefined, nameOf: NameOf): Reading {
  if (block.kind === 'fence') return readFence(block);
  const [{ lead, indent, text }] = block.lines;
  if (block.kind === 'blank') return { lines: [{ spans: [], lead: lead.trimEnd(), indent }], typed: [lead.trimEnd()] };
  // Chat's own code comes in fences, so this is typed text, which may have been escaped.
  if (block.kind === 'indented') return { lines: [codeLine(unescaped(text), lead, indent)], typed: [lead + text] };
  const lines = unwrap(block.lines, next !== undefined && next.kind !== 'blank');
  if (block.kind === 'paragraph') return readParagraph(lines, [], nameOf);
  const title = lines.map((line) => ({ ...line, text: line.text.replace(HEADING, '') }));
  const heading = readParagraph(title, ['strong'], nameOf);
  return { ...heading, typed: [`${HEADING.exec(text)?.[0]}${heading.typed}`] };
}

function read(source: string, nameOf: NameOf): Reading {
  const readings = blocksOf(source).map((block, index, blocks) => readBlock(block, blocks[index + 1], nameOf));
  return { lines: readings.flatMap(({ lines }) => lines), typed: readings.flatMap(({ typed }) => typed) };
}

function textSpans(text: string): Span[] {
  const spans: Span[] = [];
  let at = 0;
  for (const { index } of text.matchAll(/:\/\//g)) {
    const [start, end] = addressAround(text, at, index) ?? [];
    if (start === undefined || end === undefined) continue;
    if (start > at) spans.push({ text: text.slice(at, start) });
    spans.push({ text: text.slice(start, end), address: text.slice(start, end) });
    at = end;
  }
  return at < text.length ? [...spans, { text: text.slice(at) }] : spans;
}

/** Text that is not Markdown, with its addresses picked out. */
export function plainLines(text: string): Line[] {
  return safeText(text)
    .split('\n')
    .map((part) => ({ spans: textSpans(part) }));
}

/** A message's Markdown as lines of styled text. */
export function parseBody(markdown: string, nameOf: NameOf): Line[] {
  return read(safeText(markdown).trimEnd(), nameOf).lines;
}

function spanText({ text, address, showsAddress }: Span): string {
  return showsAddress ? `${text} (${address})` : text;
}

export function linesAsText(lines: Line[]): string {
  return lines.map(({ lead = '', spans }) => lead + spans.map(spanText).join('')).join('\n');
}

/** A body as it reads, and then as it was typed if that differs. */
export function bodyTexts(markdown: string | undefined, nameOf: NameOf): [string, ...string[]] {
  const source = safeText(markdown ?? '').trimEnd();
  if (!MAY_READ_OTHERWISE.test(source)) return [source];
  const { lines, typed } = read(source, nameOf);
  const [text, asTyped] = [linesAsText(lines), typed.join('\n')];
  return text === asTyped ? [text] : [text, asTyped];
}

/** A body as it reads: no markup, names for mentions, and each link's address after its words. */
export function bodyText(markdown: string | undefined, nameOf: NameOf): string {
  return bodyTexts(markdown, nameOf)[0];
}

/** A reply quotes plain text, and a forward quotes Markdown. */
export function isMarkdownQuote({ quoteType, plaintextBody = '' }: Quote): boolean {
  return quoteType === 'FORWARD' || /<\/?chat-|<users\//.test(plaintextBody);
}

export function parseQuote(quote: Quote, nameOf: NameOf): Line[] {
  if (!quote.plaintextBody) return [];
  return isMarkdownQuote(quote) ? parseBody(quote.plaintextBody, nameOf) : plainLines(quote.plaintextBody);
}

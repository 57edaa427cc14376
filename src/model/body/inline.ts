import { matchAt } from '../../base/text.ts';
import { addressAround } from './addresses.ts';
import { EMPHASIS, isAddress, isEmphasis, mayOpen, mayOpenCode, touchesSpareMark } from './marks.ts';
import { decoded, type Piece } from './pieces.ts';
import { tagAt } from './tags.ts';

// Cuts a paragraph into text and markup, in one pass and in time that is in step with its length.

/** Text from Chat may have escapes. In text that is yet to be sent, a backslash is a backslash. */
export type Origin = 'chat' | 'typed';

const MARKS = /`+|\*+|_+|~+|<|(?<!\S)!\[|\[|:\/\//;
const NEXT: Record<Origin, RegExp> = {
  typed: new RegExp(MARKS, 'g'),
  chat: new RegExp(`\\\\[!-/:-@[-\`{-~]|${MARKS.source}`, 'g'),
};
const LABEL = String.raw`(?:\\.|[^[\]\\]|\[[^[\]]{0,500}\]){0,2000}`;
const TARGET = String.raw`<([^<>\n]+)>|((?:\\.|[^\s()<>\\]|\([^\s()<>]{0,500}\))+)`;
const LINK = new RegExp(String.raw`(!?\[)(${LABEL})\]\( *(?:${TARGET})(?: +"[^"\n]{0,500}")? *\)`, 'y');
const ANGLED_ADDRESS = /<([^\s<>]+)>/y;
/** How much text on each side of a mark can bear on it. */
const CONTEXT = 12;

/** A run of marks that has no partner yet. */
interface Unpaired {
  index: number;
  before: string;
}

function linkAt(text: string, at: number, origin: Origin): Piece | undefined {
  const [source, opening = '', label = '', angled, plain = ''] = matchAt(LINK, text, at) ?? [];
  const address = decoded(angled ?? plain);
  if (!source || !isAddress(address)) return undefined;
  return { kind: 'link', source, address, label: piecesOf(label, origin), labelAt: opening.length };
}

function angledAddressAt(text: string, at: number): Piece | undefined {
  const [source, address = ''] = matchAt(ANGLED_ADDRESS, text, at) ?? [];
  return source && address.includes(':') && isAddress(address)
    ? { kind: 'link', source, address, label: [], labelAt: 0 }
    : undefined;
}

/** For each run of backticks, by its start: the start of the next one of its length on its line. */
function backtickPartners(text: string): Map<number, number> {
  const partners = new Map<number, number>();
  const latest = new Map<string, number>();
  for (const { 0: run, index } of text.matchAll(/`+|\n/g)) {
    const earlier = latest.get(run);
    if (run === '\n') latest.clear();
    else latest.set(run, index);
    if (earlier !== undefined) partners.set(earlier, index);
  }
  return partners;
}

function withTextJoined(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (piece.kind === 'text' && last?.kind === 'text') last.source += piece.source;
    else joined.push(piece);
  }
  return joined;
}

class Scanner {
  readonly #text: string;
  readonly #origin: Origin;
  readonly #pieces: Piece[] = [];
  /** Only the latest of each kind, since a run pairs with the next one like it or with none. */
  readonly #unpaired = new Map<string, Unpaired>();
  /** The places in `#pieces` of each emphasis, with the inner before the outer. */
  readonly #pairs: [opening: number, closing: number][] = [];
  #partners: Map<number, number> | undefined;
  /** Where the pieces so far end. */
  #end = 0;

  constructor(text: string, origin: Origin) {
    this.#text = text;
    this.#origin = origin;
  }

  scan(): Piece[] {
    for (let at = 0; ; ) {
      const found = matchAt(NEXT[this.#origin], this.#text, at);
      if (!found) break;
      this.#read(found[0], found.index);
      at = Math.max(this.#end, found.index + found[0].length);
    }
    this.#addTextUpTo(this.#text.length);
    this.#undoDoubtfulPairs();
    return withTextJoined(this.#pieces);
  }

  /** Only at the end is it known which marks have stayed text. */
  #undoDoubtfulPairs(): void {
    const pieces = this.#pieces;
    const textAt = (index: number): string => (pieces[index]?.kind === 'text' ? pieces[index].source : '');
    for (const [opening, closing] of this.#pairs.toReversed()) {
      const source = pieces[opening]?.source ?? '';
      if (!touchesSpareMark(source, textAt(opening - 1), textAt(closing + 1))) continue;
      pieces[opening] = { kind: 'text', source };
      pieces[closing] = { kind: 'text', source };
    }
  }

  #read(marks: string, at: number): void {
    const text = this.#text;
    if (marks === '://') this.#readAddress(at);
    else if (marks === '<') this.#add(tagAt(text, at) ?? angledAddressAt(text, at), at);
    else if (marks === '[' || marks === '![') this.#add(linkAt(text, at, this.#origin), at);
    else if (marks.startsWith('`')) this.#add(this.#codeAt(marks, at), at);
    else if (marks in EMPHASIS) this.#readEmphasis(marks, at);
  }

  #before(at: number): string {
    return this.#text.slice(Math.max(0, at - CONTEXT), at);
  }

  #addTextUpTo(at: number): void {
    if (at > this.#end) this.#pieces.push({ kind: 'text', source: this.#text.slice(this.#end, at) });
  }

  #add(piece: Piece | undefined, at: number): void {
    if (!piece) return;
    this.#addTextUpTo(at);
    this.#pieces.push(piece);
    this.#end = at + piece.source.length;
  }

  #readAddress(colon: number): void {
    const openMarks = [...this.#unpaired].flatMap(([marks, { before }]) => (mayOpen(marks, before) ? marks : []));
    const [start, end] = addressAround(this.#text, this.#end, colon, openMarks.join('')) ?? [];
    if (start !== undefined) this.#add({ kind: 'address', source: this.#text.slice(start, end) }, start);
  }

  #codeAt(marks: string, at: number): Piece | undefined {
    this.#partners ??= backtickPartners(this.#text);
    const closing = this.#partners.get(at);
    if (closing === undefined || !mayOpenCode(marks, this.#before(at))) return undefined;
    const code = this.#text.slice(at + marks.length, closing);
    const isPadded = code.startsWith(' ') && code.endsWith(' ') && code.trim();
    return { kind: 'code', source: marks + code + marks, text: isPadded ? code.slice(1, -1) : code };
  }

  /** Three stars can be two runs, as in `**a *b***` and `***a* b**`. Gives the length of the first. */
  #firstRunOf(marks: string, at: number): number {
    if (marks !== '***' || this.#unpaired.has(marks)) return marks.length;
    const [single, double] = [this.#unpaired.get('*'), this.#unpaired.get('**')];
    if (single && double) return single.index > double.index ? 1 : 2;
    const next = matchAt(/\*+/g, this.#text, at + marks.length)?.[0].length ?? 3;
    return next < 3 ? 3 - next : 3;
  }

  #readEmphasis(run: string, at: number): void {
    const first = this.#firstRunOf(run, at);
    this.#readRun(run.slice(0, first), at);
    if (first < run.length) this.#readRun(run.slice(first), at + first);
  }

  #readRun(marks: string, at: number): void {
    this.#add({ kind: 'text', source: marks }, at);
    const index = this.#pieces.length - 1;
    const opening = this.#unpaired.get(marks);
    this.#unpaired.set(marks, { index, before: this.#before(at) });
    if (!opening) return;
    const between = this.#pieces.slice(opening.index + 1, index);
    const inner = between.map(({ kind, source }) => (kind === 'text' ? source : 'x')).join('');
    const after = this.#text.slice(this.#end, this.#end + CONTEXT);
    if (!isEmphasis({ marks, before: opening.before, inner, after })) return;
    this.#pieces[opening.index] = { kind: 'opening', source: marks, styles: EMPHASIS[marks] ?? [] };
    this.#pieces[index] = { kind: 'closing', source: marks };
    this.#pairs.push([opening.index, index]);
    for (const [other, one] of this.#unpaired) if (one.index >= opening.index) this.#unpaired.delete(other);
  }
}

export function piecesOf(text: string, origin: Origin): Piece[] {
  return MARKS.test(text) ? new Scanner(text, origin).scan() : [{ kind: 'text', source: text }];
}

import { Chalk, type ChalkInstance } from 'chalk';
import { safeLine } from '../../base/safe-text.ts';
import { type Line, type Span, type Style, safeHref, span } from '../../model/body/rich-text.ts';
import type { HitFinder } from '../../model/query/hits.ts';
import type { Terminal } from '../terminal.ts';
import { highlighted } from './highlight.ts';
import { widthOf } from './width.ts';
import { wrap } from './wrap.ts';

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Keeps a terminal that reorders text from joining two right-to-left cells and swapping their columns. */
const LEFT_TO_RIGHT_MARK = '\u200e';

const TAB_WIDTH = 8;

export interface Painted {
  text: string;
  /** The columns by which it, or the block of code that it is in, is too wide. */
  excess: number;
}

/** Moves a line that would start at `column` left until it fits. What is wider than the screen is the terminal's to wrap. */
export function outdented({ text, excess }: Painted, column: number): string {
  return ' '.repeat(Math.max(0, column - excess)) + text;
}

/** Tab stops count from the start of the text, wherever on the screen that is. */
function withoutTabs(spans: Span[]): Span[] {
  if (!spans.some(({ text }) => text.includes('\t'))) return spans;
  let column = 0;
  return spans.map((one) => ({
    ...one,
    text: one.text.replace(/\t|[^\t]+/g, (part) => {
      const text = part === '\t' ? ' '.repeat(TAB_WIDTH - (column % TAB_WIDTH)) : part;
      column += widthOf(text);
      return text;
    }),
  }));
}

/** Turns styled text into what a terminal shows. */
export class Painter {
  readonly #terminal: Terminal;
  readonly #looks: Record<Style | 'link', ChalkInstance>;
  readonly #findHits: HitFinder | undefined;

  constructor(terminal: Terminal, findHits?: HitFinder) {
    const chalk = new Chalk({ level: terminal.hasColor ? 1 : 0 });
    this.#terminal = terminal;
    this.#findHits = findHits;
    this.#looks = {
      strong: chalk.bold,
      emphasis: chalk.italic,
      struck: chalk.strikethrough,
      code: chalk.green,
      mention: chalk.cyan,
      match: chalk.black.bgYellow,
      faint: chalk.dim,
      person: chalk.bold,
      place: chalk.magenta,
      good: chalk.green,
      bad: chalk.red,
      link: chalk.underline,
    };
  }

  paint(spans: Span[]): string {
    const painted = spans.map((one) => this.#paintSpan(one)).join('');
    return RIGHT_TO_LEFT.test(painted) ? LEFT_TO_RIGHT_MARK + painted + LEFT_TO_RIGHT_MARK : painted;
  }

  /** Wrapped and painted. Only an address or a line of code can be wider than `width`, since those are never broken. */
  lines(lines: Line[], width: number): Painted[] {
    const labelled = lines.flatMap((one): Line[] =>
      one.language
        ? [
            { ...one, spans: [span(one.language, 'faint')] },
            { ...one, lead: one.indent },
          ]
        : [one],
    );
    const painted = labelled.flatMap(({ spans, lead = '', indent = '', isCode, isQuoted }) => {
      const hasBar = isQuoted && !this.#terminal.isDumb;
      const [first, rest] = [lead, indent].map((markers) =>
        (hasBar ? markers.replace('>', '│') : markers).slice(-Math.floor(width / 2)),
      ) as [string, string];
      const wrapped = isCode
        ? [withoutTabs(spans)]
        : wrap(withoutTabs(spans.flatMap((one) => this.#withAddress(one))), width - first.length);
      return wrapped.map((parts, index) => ({
        text: this.#paintSpan({ text: index === 0 ? first : rest, styles: ['faint'] }) + this.paint(parts),
        excess: Math.max(0, first.length + widthOf(parts.map(({ text }) => text).join('')) - width),
        isCode,
      }));
    });
    // A block of code moves as one, so that its columns stay in line.
    for (let start = 0, end = 0; start < painted.length; start = Math.max(end, start + 1)) {
      let excess = 0;
      for (end = start; painted[end]?.isCode; end++) excess = Math.max(excess, painted[end]?.excess ?? 0);
      for (const one of painted.slice(start, end)) one.excess = excess;
    }
    return painted;
  }

  /** Lines behind a painted prefix, on a screen of this width. */
  indented(lines: Line[], prefix: string, width: number): string[] {
    const column = widthOf(prefix);
    // A transcript is narrower than a wide screen, and what cannot be broken may use all of that.
    const spare = Math.max(0, this.#terminal.width - width);
    return this.lines(lines, width - column).map(({ text, excess }) =>
      (excess > spare ? outdented({ text, excess: excess - spare }, column) : prefix + text).trimEnd(),
    );
  }

  highlight(lines: Line[]): Line[] {
    const findHits = this.#findHits;
    if (!findHits) return lines;
    const spelledOut = (one: Span): Span[] =>
      this.#withAddress(one).map((part) => ({ ...part, showsAddress: undefined }));
    return lines.map((one) => highlighted({ ...one, spans: one.spans.flatMap(spelledOut) }, findHits));
  }

  #withAddress(one: Span): Span[] {
    const { address, showsAddress } = one;
    const isShown = showsAddress === 'always' || (showsAddress && !this.#terminal.hasLinks);
    return isShown && address
      ? [one, { text: ' ' }, { text: `(${safeLine(address)})`, styles: ['faint'], address }]
      : [one];
  }

  #paintSpan({ text, styles = [], address }: Span): string {
    if (!text) return '';
    const styled = styles.reduce((result, style) => this.#looks[style](result), text);
    const href = safeHref(address);
    if (!href) return styled;
    const shown = styles.length === 0 ? this.#looks.link(styled) : styled;
    return this.#terminal.hasLinks ? `\x1b]8;;${href}\x1b\\${shown}\x1b]8;;\x1b\\` : shown;
  }
}

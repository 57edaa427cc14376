import { Chalk, type ChalkInstance } from 'chalk';
import { escapeRegExp } from '../../base/text.ts';
import type { Terminal } from '../terminal.ts';
import { type Line, type Span, type Style, span } from './rich-text.ts';
import { wrap } from './wrap.ts';

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
/** Keeps a terminal that reorders text from joining two right-to-left cells and swapping their columns. */
const LEFT_TO_RIGHT_MARK = '\u200e';

/** Turns styled text into what a terminal shows. */
export class Painter {
  readonly #terminal: Terminal;
  readonly #looks: Record<Style | 'link', ChalkInstance>;
  readonly #keywords: RegExp | undefined;

  constructor(terminal: Terminal, keywords: string[] = []) {
    const chalk = new Chalk({ level: terminal.hasColor ? 1 : 0 });
    const words = keywords.flatMap((keyword) => keyword.match(/[^\s"]+/g) ?? []).sort((a, b) => b.length - a.length);
    this.#terminal = terminal;
    this.#keywords =
      words.length > 0 && terminal.hasColor ? new RegExp(`(${words.map(escapeRegExp).join('|')})`, 'iu') : undefined;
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

  /** Wrapped and painted, none wider than `width`. */
  lines(lines: Line[], width: number): string[] {
    const labelled = lines.flatMap((one): Line[] =>
      one.language
        ? [
            { ...one, spans: [span(one.language, 'faint')] },
            { ...one, lead: one.indent },
          ]
        : [one],
    );
    return labelled.flatMap(({ spans, lead = '', indent = '' }) => {
      const room = Math.floor(width / 2);
      const [first, rest] = [lead, indent].map((markers) =>
        markers.slice(-room).replaceAll('>', '│').replaceAll('-', '•'),
      ) as [string, string];
      const wrapped = wrap(
        spans.flatMap((one) => this.#withAddress(one)),
        width - first.length,
      );
      return wrapped.map(
        (parts, index) => this.#paintSpan({ text: index === 0 ? first : rest, styles: ['faint'] }) + this.paint(parts),
      );
    });
  }

  highlight(lines: Line[]): Line[] {
    const keywords = this.#keywords;
    if (!keywords) return lines;
    const split = (one: Span): Span[] =>
      one.text
        .split(keywords)
        .map((text, index) => ({ ...one, text, showsHref: undefined, styles: index % 2 ? ['match'] : one.styles }));
    return lines.map((one) => ({ ...one, spans: one.spans.flatMap((part) => this.#withAddress(part)).flatMap(split) }));
  }

  #withAddress(one: Span): Span[] {
    const isShown = one.showsHref === 'always' || (one.showsHref && !this.#terminal.hasLinks);
    return isShown && one.href
      ? [one, { text: ' ' }, { text: `(${one.href})`, styles: ['faint'], href: one.href }]
      : [one];
  }

  #paintSpan({ text, styles = [], href }: Span): string {
    if (!text) return '';
    const styled = styles.reduce((result, style) => this.#looks[style](result), text);
    if (!href) return styled;
    const shown = styles.length === 0 ? this.#looks.link(styled) : styled;
    return this.#terminal.hasLinks ? `\x1b]8;;${href}\x1b\\${shown}\x1b]8;;\x1b\\` : shown;
  }
}

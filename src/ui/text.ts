import { type EditorTheme, truncateToWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { type Span, type Style, span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import { widthOf } from '../output/render/width.ts';

// Painted text, made to fit. The terminal's own 16 colours are used, and no background, so any theme reads well.

/** One line of exactly this width. */
export function fitted(painted: string, width: number): string {
  const spare = width - widthOf(painted);
  return spare >= 0 ? painted + ' '.repeat(spare) : truncateToWidth(painted, Math.max(0, width), '…', true);
}

/** The left part gives way. */
export function spread(left: string, right: string, width: number): string {
  return fitted(fitted(left, width - widthOf(right)) + right, width);
}

/** A transcript never breaks an address or a line of code, but a pane has no terminal to wrap them for it. */
export function broken(lines: string[], width: number): string[] {
  return lines.flatMap((line) => (widthOf(line) > width ? wrapTextWithAnsi(line, width) : line));
}

/** A horizontal line with words set into it. */
export function rule(painter: Painter, width: number, style: Style, ...words: Span[]): string {
  const start = painter.paint(words.length > 0 ? [span('── ', style), ...words, span(' ')] : []);
  const spare = width - widthOf(start);
  return spare < 0 ? fitted(start, width) : start + painter.paint([span('─'.repeat(spare), style)]);
}

/** The mark beside the selected row. It tells which pane has the keys by its shape too, for screens with no colour. */
export function gutter(painter: Painter, isSelected: boolean, isFocused: boolean): string {
  return isSelected ? painter.paint([isFocused ? span('▌', 'mention') : span('┆', 'faint')]) : ' ';
}

export function editorTheme(painter: Painter): EditorTheme {
  const as = (style: Style) => (text: string) => painter.paint([{ text, styles: [style] }]);
  const faint = as('faint');
  return {
    borderColor: faint,
    selectList: {
      selectedPrefix: as('mention'),
      selectedText: as('mention'),
      description: faint,
      scrollInfo: faint,
      noMatch: faint,
    },
  };
}

import Table from 'cli-table3';
import { type Line, line, span } from '../../model/body/rich-text.ts';
import type { Printer } from '../printer.ts';
import type { Column } from './columns.ts';
import { outdented, type Painted, type Painter } from './painter.ts';
import { widthOf } from './width.ts';
import { ADDRESS } from './wrap.ts';

const GAP = 2;
const NARROWEST_COLUMN = 6;
/** cli-table3 takes quadratic time in its rows. */
const ROWS_IN_A_TABLE = 25;

/** Stands in for a line that cli-table3 would cut off. No text that is safe to print holds this character. */
const WIDE_LINE = '\u2028';

const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const CHARS = { ...Object.fromEntries(BORDERS.split(' ').map((part) => [part, ''])), middle: ' '.repeat(GAP) };

function naturalWidth(cell: Line[]): number {
  return cell.reduce(
    (widest, { spans, lead = '' }) => Math.max(widest, widthOf(lead + spans.map((one) => one.text).join(''))),
    0,
  );
}

function addressWidth(cell: Line[]): number {
  const words = cell.flatMap(({ spans }) => spans.flatMap(({ text }) => text.split(' ')));
  return words.reduce((widest, word) => (ADDRESS.test(word) ? Math.max(widest, widthOf(word)) : widest), 0);
}

/** Takes from the widest column until all fit; the last column gets what is left. Undefined if they cannot fit. */
function fitWidths<T>(columns: Column<T>[], rows: Line[][][], total: number): number[] | undefined {
  const room = total - GAP * (columns.length - 1);
  const widestOf = (index: number, measure: (cell: Line[]) => number): number =>
    Math.max(0, ...rows.map((row) => measure(row[index] ?? [])));
  // Only the last column can let an address run on.
  const unbreakable = columns.map((_, index) => (index < columns.length - 1 ? widestOf(index, addressWidth) : 0));
  const widths = columns.map(({ title, widest = room, narrowest = 2 }, index) =>
    Math.max(
      unbreakable[index] ?? 0,
      Math.min(widest, Math.max(narrowest, widthOf(title), widestOf(index, naturalWidth))),
    ),
  );
  let spare = room - widths.reduce((sum, width) => sum + width, 0);
  for (; spare < 0; spare++) {
    const yielding = widths.map((width, index) =>
      width > Math.max(NARROWEST_COLUMN, unbreakable[index] ?? 0) ? width : 0,
    );
    if (Math.max(...yielding) === 0) return undefined;
    const index = yielding.lastIndexOf(Math.max(...yielding));
    widths[index] = (widths[index] ?? 0) - 1;
  }
  return widths.with(-1, (widths.at(-1) ?? 0) + spare);
}

function drawRows(rows: Painted[][][], widths: number[], isSpaced: boolean): string {
  const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 0, compact: true };
  const table = new Table({ chars: CHARS, colWidths: widths, style });
  const isWide = ({ excess }: Painted): boolean => excess > 0;
  const wide = rows.flat(2).filter(isWide);
  const cellText = (cell: Painted[]): string => cell.map((one) => (isWide(one) ? WIDE_LINE : one.text)).join('\n');
  for (const row of rows) table.push(row.map((cell) => (isSpaced ? '\n' : '') + cellText(cell)));

  const lastColumn = widths.slice(0, -1).reduce((sum, width) => sum + width + GAP, 0);
  let taken = 0;
  const lines = table
    .toString()
    .split('\n')
    .map((text) => {
      const [left = '', right] = text.split(WIDE_LINE);
      if (right === undefined) return text.trimEnd();
      return (left.trim() && `${left.trimEnd()}\n`) + outdented(wide[taken++] as Painted, lastColumn);
    });
  return `${lines.join('\n')}\n`;
}

/** A borderless table. The first rows fix the widths, so that later ones line up as they arrive. */
export function tablePrinter<T>(
  columns: Column<T>[],
  painter: Painter,
  width: number,
  { isSpaced = false } = {},
): Printer<T> {
  let widths: number[] | undefined;
  const asCard = (row: Line[][]): string =>
    `${columns.flatMap(({ title }, index) => painter.indented([line(span(`${title}:`, 'faint')), ...(row[index] ?? [])], '', width)).join('\n')}\n\n`;

  function draw(rows: Line[][][], fixed: number[], spaced: boolean): string {
    let text = '';
    let pending: Painted[][][] = [];
    const flush = (): void => {
      text += pending.length > 0 ? drawRows(pending, fixed, spaced) : '';
      pending = [];
    };
    for (const row of rows) {
      const cells = row.map((cell, index) => painter.lines(cell, fixed[index] ?? 0));
      const fits = cells.slice(0, -1).every((cell) => cell.every(({ excess }) => excess === 0));
      if (!fits || pending.length === ROWS_IN_A_TABLE) flush();
      if (fits) pending.push(cells);
      else text += `\n${asCard(row)}`;
    }
    flush();
    return text;
  }

  return {
    rows(records) {
      const rows = records.map((record) => columns.map((column) => column.cell(record)));
      const header = widths ? [] : [columns.map(({ title }) => [line(span(title, 'faint'))])];
      widths ??= fitWidths(columns, rows, width);
      return widths ? draw(header, widths, false) + draw(rows, widths, isSpaced) : rows.map(asCard).join('');
    },
    end: () => '',
  };
}

import Table from 'cli-table3';
import type { Printer } from '../printer.ts';
import type { Column } from './columns.ts';
import type { Painter } from './painter.ts';
import { type Line, line, span } from './rich-text.ts';
import { widthOf } from './width.ts';

const GAP = 2;
const NARROWEST_COLUMN = 6;
/** cli-table3 takes quadratic time in its rows. */
const ROWS_IN_A_TABLE = 25;

const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const CHARS = { ...Object.fromEntries(BORDERS.split(' ').map((part) => [part, ''])), middle: ' '.repeat(GAP) };

function naturalWidth(cell: Line[]): number {
  return cell.reduce(
    (widest, { spans, lead = '' }) => Math.max(widest, widthOf(lead + spans.map((one) => one.text).join(''))),
    0,
  );
}

/** Takes from the widest column until all fit; the last column gets what is left. Undefined if they cannot fit. */
function fitWidths<T>(columns: Column<T>[], rows: Line[][][], total: number): number[] | undefined {
  const room = total - GAP * (columns.length - 1);
  if (room < NARROWEST_COLUMN * columns.length) return undefined;
  const widths = columns.map(({ title, widest, narrowest = 2 }, index) => {
    const natural = Math.max(narrowest, widthOf(title), ...rows.map((row) => naturalWidth(row[index] ?? [])));
    return Math.min(natural, widest ?? room);
  });
  let spare = room - widths.reduce((sum, width) => sum + width, 0);
  for (; spare < 0; spare++) widths[widths.lastIndexOf(Math.max(...widths))] = Math.max(...widths) - 1;
  return widths.with(-1, (widths.at(-1) ?? 0) + spare);
}

function drawRows(rows: Line[][][], widths: number[], painter: Painter, isSpaced: boolean): string {
  let text = '';
  for (let start = 0; start < rows.length; start += ROWS_IN_A_TABLE) {
    const style = { head: [], border: [], 'padding-left': 0, 'padding-right': 0, compact: true };
    const table = new Table({ chars: CHARS, colWidths: widths, style });
    for (const row of rows.slice(start, start + ROWS_IN_A_TABLE)) {
      table.push(row.map((cell, index) => (isSpaced ? '\n' : '') + painter.lines(cell, widths[index] ?? 0).join('\n')));
    }
    text += `${table
      .toString()
      .split('\n')
      .map((one) => one.trimEnd())
      .join('\n')}\n`;
  }
  return text;
}

/** A borderless table. The first rows fix the widths, so that later ones line up as they arrive. */
export function tablePrinter<T>(
  columns: Column<T>[],
  painter: Painter,
  width: number,
  { isSpaced = false } = {},
): Printer<T> {
  let widths: number[] | undefined;
  const asCard = (row: Line[][]): string[] => [
    ...columns.flatMap(({ title }, index) =>
      painter.lines([line(span(`${title}:`, 'faint')), ...(row[index] ?? [])], width),
    ),
    '',
  ];
  return {
    rows(records) {
      const rows = records.map((record) => columns.map((column) => column.cell(record)));
      const header = widths ? [] : [columns.map(({ title }) => [line(span(title, 'faint'))])];
      widths ??= fitWidths(columns, rows, width);
      if (!widths) return `${rows.flatMap(asCard).join('\n')}\n`;
      return drawRows(header, widths, painter, false) + drawRows(rows, widths, painter, isSpaced);
    },
    end: () => '',
  };
}

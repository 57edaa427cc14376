import { stringify } from 'csv-stringify/sync';
import { safeText } from '../base/safe-text.ts';
import { fieldReader } from './fields.ts';
import type { Printer } from './printer.ts';

/** Spreadsheets trim a cell before they look for a formula, and some split an unquoted one at a semicolon or tab. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^\t/;
const OPTIONS = { quoted_match: /[;\t]/ };

/** Without it, Excel reads the file in the system's old code page. */
const BYTE_ORDER_MARK = '\ufeff';

function cell(text: string): string {
  const safe = safeText(text);
  return FORMULA.test(safe) ? `'${safe}` : safe;
}

/** Rows that are added to a file go under the header that it has. */
export function csvPrinter(fields: string[], isAppended = false): Printer<object> {
  const readers = fields.map(fieldReader);
  const header = isAppended ? [] : [fields.map(cell)];
  const rows = (records: object[]): string =>
    (header.length > 0 ? BYTE_ORDER_MARK : '') +
    stringify([...header.splice(0), ...records.map((record) => readers.map((read) => cell(read(record))))], OPTIONS);
  return { rows, end: () => rows([]) };
}

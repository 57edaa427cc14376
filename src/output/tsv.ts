import { safeText } from '../base/safe-text.ts';
import { fieldReader } from './fields.ts';
import type { Printer } from './printer.ts';

const ESCAPES: Record<string, string> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n' };

export function tsvPrinter(fields: string[]): Printer<object> {
  const readers = fields.map(fieldReader);
  const cell = (text: string): string => safeText(text).replace(/[\\\t\n]/g, (found) => ESCAPES[found] ?? found);
  return {
    rows: (records) => records.map((record) => `${readers.map((read) => cell(read(record))).join('\t')}\n`).join(''),
    end: () => '',
  };
}

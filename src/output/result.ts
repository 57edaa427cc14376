import type { JsonObject } from '../base/json.ts';
import { safeJson, safeText } from '../base/safe-text.ts';
import type { WhyIncomplete } from '../model/tools.ts';
import { delimitedPrinter } from './choose-printer.ts';
import { fieldPicker } from './fields.ts';
import { jsonLinesPrinter } from './json.ts';
import { isForPeople, type Printer, type Setting } from './printer.ts';

/** The outcome of a command that gives no list. */
export interface Result {
  /** What a script gets. */
  value: JsonObject;
  /** What a person gets. It is made safe unless `isPainted`. */
  text: string;
  isPainted?: boolean;
  /** JSON holds the value under this name. */
  key?: string;
  /** Stands beside that in JSON. */
  beside?: JsonObject;
  /** The fields for CSV and TSV, where they are not simply all of them. */
  columns?: string[];
  /** The fields that such a value can have. With these, a field that is mistyped gets a note. */
  knownFields?: string[];
  whyIncomplete?: WhyIncomplete;
}

export async function resultPrinter(
  { value, text, isPainted, key, beside, columns }: Result,
  setting: Setting,
): Promise<Printer<object>> {
  const { format, fields, terminal } = setting;
  if (format === 'csv' || format === 'tsv' || (fields && isForPeople(format))) {
    return delimitedPrinter(setting, fields ?? columns ?? Object.keys(value));
  }
  if (format === 'jsonl') return jsonLinesPrinter({ fields });
  const picked = fieldPicker(fields)(value);
  const json = (): string => safeJson(key ? { [key]: picked, ...beside } : picked, terminal.isTTY ? 2 : undefined);
  const forPeople = (): string => (isPainted ? text : safeText(text));
  const shown = isForPeople(format) ? forPeople() : json();
  return { rows: () => shown && `${shown}\n`, end: () => '' };
}

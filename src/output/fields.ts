import { isObject } from '../base/json.ts';
import { FIELD_NAMES } from './field-names.ts';

// A field is a dotted path. One that passes through a list, such as attachments.filename, applies to each item.

function valueAt(value: unknown, [step, ...rest]: string[]): unknown {
  if (step === undefined) return value;
  if (Array.isArray(value)) return value.flatMap((item) => valueAt(item, [step, ...rest]) ?? []);
  return isObject(value) && Object.hasOwn(value, step) ? valueAt(value[step], rest) : undefined;
}

function asText(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value) && !value.some(isObject)) return value.map(asText).join(', ');
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Reads one field as the text of a cell. */
export function fieldReader(field: string): (record: unknown) => string {
  const path = field.split('.');
  return (record) => asText(valueAt(record, path));
}

function pick(value: unknown, paths: string[][]): unknown {
  if (paths.some((path) => path.length === 0)) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, paths));
  if (!isObject(value)) return undefined;
  const keys = [...new Set(paths.map(([key = '']) => key))].filter((key) => Object.hasOwn(value, key));
  const within = (key: string): string[][] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  return Object.fromEntries(keys.map((key) => [key, pick(value[key], within(key))]));
}

/** Keeps only these fields of a record, nested as they were. */
export function fieldPicker(fields: string[] | undefined): (record: object) => object {
  const paths = fields?.map((field) => field.split('.'));
  return (record) => (paths ? (pick(record, paths) as object) : record);
}

/** The fields that are probably mistyped. None can be refused, since the service adds new ones without notice. */
export function unknownFields(fields: string[], records: object[], known = FIELD_NAMES.messages): string[] {
  const isPresent = (field: string): boolean =>
    records.some((record) => [valueAt(record, field.split('.')) ?? []].flat().length > 0);
  return fields.filter((field) => !known.includes(field) && !isPresent(field));
}

/** Lists what could have been meant: the fields of a record, and those beside an unknown one that lies deeper. */
export function unknownFieldsNote(fields: string[], records: object[], known: string[]): string | undefined {
  const unknown = unknownFields(fields, records, known);
  if (unknown.length === 0) return undefined;
  const parentOf = (field: string): string => field.slice(0, field.lastIndexOf('.') + 1);
  const parents = ['', ...unknown.map(parentOf)];
  const names = [...Object.keys(records[0] ?? {}), ...known.filter((field) => parents.includes(parentOf(field)))];
  return `These records have no ${unknown.join(', ')}. They have: ${[...new Set(names)].join(', ')}`;
}

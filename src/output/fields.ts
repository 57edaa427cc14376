import { isObject } from '../base/json.ts';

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

/** Fields that records often lack, or that are added only for output. */
const OFTEN_ABSENT =
  /^(attachments|reactionSummaries|quotedMessageMetadata|previous)\b|^(text|removed|quotedText|previousText|label|handle|attachmentList|reactionList|threadId|threadedReply|conversationName|plaintextBody|(sender\.|member\.|user\.)?(displayName|email|userId|userType))$/;

/** The fields that are probably mistyped. None can be refused, since the service adds new ones without notice. */
export function unknownFields(fields: string[], records: object[]): string[] {
  return fields.filter(
    (field) => !OFTEN_ABSENT.test(field) && !records.some((record) => valueAt(record, field.split('.')) !== undefined),
  );
}

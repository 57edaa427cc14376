import { isObject, type JsonObject, objectOf, parseJson } from '../base/json.ts';
import { POSTED_FIELDS } from './field-names.ts';

// An expression for a record is easily given a document, and the other way round. jq then says only `null`.

/** What a document has only at times. */
const OPTIONAL_MEMBERS = [
  'nextPageToken',
  'omits',
  'asOf',
  'repeated',
  'groupMemberships',
  'pausedUntil',
  'until',
  'moreConversations',
  'moreUnsearched',
];
const FIRST_FIELD = /(?<=(?:\.|\.\[\s*"|\{\s*))[A-Za-z_]\w*/;

function sketchOf(value: unknown): string {
  if (Array.isArray(value)) return '[…]';
  return isObject(value) ? '{…}' : '…';
}

function shapeOf(document: JsonObject): string {
  const members = Object.entries(document).map(([name, value]) => `"${name}": ${sketchOf(value)}`);
  return `{${members.join(', ')}}`;
}

/** The path to a field that lies one level down. */
function pathTo(field: string, document: JsonObject): string | undefined {
  const has = (value: unknown): boolean => Object.hasOwn(objectOf(value), field);
  const [name, holder] = Object.entries(document).find(([, value]) => [value].flat().some(has)) ?? [];
  return name && `.${name}${Array.isArray(holder) ? '[]' : ''}.${field}`;
}

/** Says what the input is like, if it lacks the field that the expression begins with. */
export function shapeNote(expression: string, json: string, isLines: boolean): string | undefined {
  const [field] = FIRST_FIELD.exec(expression) ?? [];
  const inputs = (isLines ? json.trim().split('\n') : [json]).map((text) => objectOf(parseJson(text)));
  const [first = {}] = inputs;
  const optional = isLines ? POSTED_FIELDS : OPTIONAL_MEMBERS;
  if (!field || optional.includes(field) || inputs.some((input) => Object.hasOwn(input, field))) return undefined;
  const path = pathTo(field, first);
  const what = isLines ? 'each record in turn, and these have' : 'the whole document, which has';
  return `--jq gets ${what} no .${field}: ${shapeOf(first)}${path ? `\nTry ${path}` : ''}`;
}

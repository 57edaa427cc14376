import { parse, TomlError } from 'smol-toml';
import * as v from 'valibot';
import { groupBy } from '../../base/collections.ts';
import { usageError } from '../../base/errors.ts';
import { isObject, type JsonObject, objectOf } from '../../base/json.ts';
import { escapeRegExp, fold } from '../../base/text.ts';
import { readText } from '../../base/text-input.ts';

const LARGEST_FILE = 64 * 1024;

/** The schema library would take a list or a date for a table. */
const isTable = v.custom<JsonObject>((value) => isObject(value) && !(value instanceof Date), 'must be a table');

function table<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.GenericSchema<JsonObject, v.InferOutput<v.StrictObjectSchema<Entries, string>>> {
  const fault = `is not a setting. The settings here are ${Object.keys(entries).join(', ')}`;
  return v.pipe(isTable, v.strictObject(entries, fault) as never);
}

const NAME = v.pipe(v.string(), v.regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u, 'must be named with one word'));
const TEXT = v.pipe(v.string('must be text in quotes'), v.trim(), v.nonEmpty('is empty'));
const NAMED_TEXTS = v.optional(v.pipe(isTable, v.record(NAME, TEXT)));
const ID_FAULT = ({ received }: v.BaseIssue<unknown>): string =>
  `has ${received}, which is no ID such as "spaces/AAAA1234". \`chatmcp conversations --fields conversationId,label\` lists them`;
const IDS = v.optional(
  v.array(v.pipe(v.string(ID_FAULT), v.regex(/^spaces\/[\w-]+$/, ID_FAULT)), 'must be a list: ["spaces/AAAA1234"]'),
);
const PLACES = v.optional(v.array(TEXT, 'must be a list: ["Alerts"]'));
const REQUESTS_FAULT = 'must be a whole number of 1 or more, without quotes, such as 5000';
const REQUESTS = v.pipe(v.number(REQUESTS_FAULT), v.integer(REQUESTS_FAULT), v.minValue(1, REQUESTS_FAULT));

const SCHEMA = table({
  aliases: NAMED_TEXTS,
  searches: NAMED_TEXTS,
  inbox: v.optional(table({ pinned: PLACES, ignore: PLACES })),
  notify: v.optional(table({ when: v.optional(TEXT), exec: v.optional(TEXT) })),
  policy: v.optional(table({ read_only: v.optional(v.boolean('must be true or false')), read: IDS, write: IDS })),
  quota: v.optional(table({ daily: v.optional(REQUESTS) })),
});

/** For a setting that stands in the wrong table. */
const TABLE_OF = new Map(
  Object.entries({
    read_only: 'policy',
    read: 'policy',
    write: 'policy',
    daily: 'quota',
    pinned: 'inbox',
    ignore: 'inbox',
    when: 'notify',
    exec: 'notify',
  }),
);

export type ConfigFile = v.InferOutput<typeof SCHEMA>;

/** The parser gives no line numbers. So this is the last line that names the key while the text above does not set it. */
function lineOf(text: string, keys: string[]): number {
  const lines = text.split('\n');
  const names = new RegExp(`(^|[\\s"'[{.,])${escapeRegExp(keys.at(-1) ?? '')}["']?\\s*[=.\\]]`);
  let found = 0;
  for (const index of lines.keys()) {
    if (!names.test(lines[index] ?? '')) continue;
    try {
      const above: unknown = parse(lines.slice(0, index).join('\n'));
      if (keys.reduce((part, key) => objectOf(part)[key], above) !== undefined) break;
    } catch {
      // The line is inside a value that spans several.
    }
    found = index;
  }
  return found + 1;
}

/** For a line that looks right. */
const HINTS: [RegExp, string][] = [
  [/[“”‘’]/, 'TOML needs straight quotes. '],
  [/[^\S \t\r]|\p{Cf}/u, 'The line has a no-break space or another invisible character: type it again. '],
];

export async function readConfigFile(path: string): Promise<ConfigFile> {
  const text = await readText(path, LARGEST_FILE);
  function fault(line: number, message: string): Error {
    const shown = text.split('\n')[line - 1]?.slice(0, 200) ?? '';
    const hint = HINTS.find(([pattern]) => pattern.test(shown))?.[1] ?? '';
    return usageError(`${path}, line ${line}: ${message}.\n  ${shown}`, `${hint}Nothing runs until it is corrected.`);
  }

  let parsed: unknown;
  try {
    parsed = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw fault(error.line, error.message.replace(/\n.*/s, '').replace(/^Invalid TOML document/, 'not valid TOML'));
  }
  const { output, issues } = v.safeParse(SCHEMA, parsed, { abortEarly: true });
  if (!issues) {
    for (const section of ['aliases', 'searches'] as const) {
      const [, twice] =
        [...groupBy(Object.keys(output[section] ?? {}), fold).values()].find((names) => names.length > 1) ?? [];
      if (twice)
        throw fault(lineOf(text, [section, twice]), `${section}.${twice} is there twice, since case does not count`);
    }
    return output;
  }
  const keys = (issues[0].path ?? []).flatMap(({ key }) => (typeof key === 'string' ? key : []));
  const [{ path: steps, input, message }] = issues;
  const keyLine = lineOf(text, keys);
  // An item of a list may stand lines below its key.
  const isItem = typeof steps?.at(-1)?.key === 'number';
  const below = isItem
    ? text
        .split('\n')
        .slice(keyLine - 1)
        .findIndex((one) => new RegExp(`["']${escapeRegExp(String(input))}["']`).test(one))
    : 0;
  const home = TABLE_OF.get(keys.at(-1) ?? '');
  const hint = home && keys[0] !== home ? `. It belongs under [${home}]` : '';
  throw fault(keyLine + Math.max(0, below), `${keys.join('.')} ${message}${hint}`);
}

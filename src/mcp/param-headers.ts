import { type JsonObject, objectOf } from '../base/json.ts';

// A tool's schema can mark an argument with `x-mcp-header`. Its value is then sent as a header too.

const MARK = 'x-mcp-header';
const HEADER_NAME = /^[!#$%&'*+.^`|~\w-]+$/;
const ALLOWED_TYPES: unknown[] = ['string', 'integer', 'boolean'];
/** Keywords whose values are data, in which the mark means nothing. */
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples'];

export interface MarkedParam {
  header: string;
  path: string[];
}

interface Mark {
  header: unknown;
  type: unknown;
  /** Undefined unless only `properties` lead to it. */
  path?: string[];
}

function marksIn(schema: unknown, path: string[] | undefined): Mark[] {
  if (typeof schema !== 'object' || schema === null) return [];
  return Object.entries(schema).flatMap(([keyword, value]): Mark[] => {
    if (keyword === MARK) return [{ header: value, type: objectOf(schema).type, path }];
    if (keyword !== 'properties') return DATA_KEYWORDS.includes(keyword) ? [] : marksIn(value, undefined);
    return Object.entries(objectOf(value)).flatMap(([name, inner]) => marksIn(inner, path && [...path, name]));
  });
}

/** Undefined if a mark breaks the protocol's rules, which bars the whole tool. */
export function markedParams(inputSchema: unknown): MarkedParam[] | undefined {
  const params = new Map<string, MarkedParam>();
  for (const { header, type, path } of marksIn(inputSchema, [])) {
    const isValid = typeof header === 'string' && HEADER_NAME.test(header) && ALLOWED_TYPES.includes(type);
    if (!isValid || !path?.length || params.has(header.toLowerCase())) return undefined;
    params.set(header.toLowerCase(), { header: header.toLowerCase(), path });
  }
  return [...params.values()];
}

function encoded(text: string): string {
  const isSafe = /^[\x20-\x7e]*$/.test(text) && text === text.trim() && !text.startsWith('=?base64?');
  return isSafe ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

export function paramHeaders(params: MarkedParam[], args: JsonObject): Record<string, string> {
  return Object.fromEntries(
    params.flatMap(({ header, path }) => {
      const value = path.reduce<unknown>((holder, name) => objectOf(holder)[name], args);
      return value === undefined || typeof value === 'object' ? [] : [[`mcp-param-${header}`, encoded(String(value))]];
    }),
  );
}

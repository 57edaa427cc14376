import type { JsonObject } from '../base/json.ts';
import type { Shape } from '../base/record-shapes.ts';
import type { Clock } from '../base/system.ts';
import type { Page, ToolResult, Tools } from '../base/tools.ts';
import { unreadable } from './advice.ts';
import type { Allowance } from './allowance.ts';

/** What it takes to call a tool. */
export interface Caller {
  tools: Tools;
  allowance: Allowance;
  clock: Clock;
  signal: AbortSignal;
  /** Tells the user something that is not data. */
  notify(text: string): void;
}

const PAGE_FIELDS = ['nextPageToken', 'nextCursor', 'omittedContent'];

/** An empty result is `{}`. One that holds only some other list or an error must not pass for that. */
function looksMisplaced(data: JsonObject): boolean {
  const isContent = (value: unknown): boolean => Array.isArray(value) && value.length > 0;
  return 'error' in data || Object.entries(data).some(([key, value]) => !PAGE_FIELDS.includes(key) && isContent(value));
}

export function pageOf<T>({ data, shortfall }: ToolResult, key: string, isRecord: Shape<T>): Page<T> {
  const records = data[key] ?? [];
  const next = data.nextPageToken ?? data.nextCursor ?? '';
  if (!Array.isArray(records) || !records.every(isRecord))
    throw unreadable(`its ${key} are not in the documented form`);
  if (typeof next !== 'string') throw unreadable('its page token is not text');
  if (!(key in data) && !next && looksMisplaced(data)) throw unreadable(`it holds something other than ${key}`);
  return { records, next: next || undefined, shortfall };
}

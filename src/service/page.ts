import type { JsonObject } from '../base/json.ts';
import type { Shape } from '../base/shape.ts';
import type { Page, ToolResult } from '../model/tools.ts';
import { unreadable } from './advice.ts';

const PAGE_FIELDS = ['nextPageToken', 'nextCursor', 'omittedContent', 'groupMemberships'];

/** An empty result is `{}`. One that holds only some other list or an error must not pass for that. */
function looksMisplaced(data: JsonObject): boolean {
  const isContent = (value: unknown): boolean => Array.isArray(value) && value.length > 0;
  return 'error' in data || Object.entries(data).some(([key, value]) => !PAGE_FIELDS.includes(key) && isContent(value));
}

export function pageOf<T>({ data, whyIncomplete }: ToolResult, key: string, isRecord: Shape<T>): Page<T> {
  const records = data[key] ?? [];
  // Google's empty token is the end, while MCP's empty cursor is a cursor.
  const next = (data.nextPageToken === '' ? undefined : data.nextPageToken) ?? data.nextCursor ?? undefined;
  if (!Array.isArray(records) || !records.every(isRecord))
    throw unreadable(`its ${key} are not in the documented form`);
  if (next !== undefined && typeof next !== 'string') throw unreadable('its page token is not text');
  if (!(key in data) && next === undefined && looksMisplaced(data))
    throw unreadable(`it holds something other than ${key}`);
  return { records, next, whyIncomplete };
}

/**
 * Asks a second time if a list ends in a doubtful way: with a full page, which may have lost its token, or with an
 * empty reply where `expectsRecords`. A short page with no token looks like every true end, and is believed. So is
 * a page that `isSettled` by other evidence.
 */
export async function withSureEnd<T>(
  ask: () => Promise<Page<T>>,
  { size, expectsRecords }: { size: number; expectsRecords: boolean },
  isSettled: (page: Page<T>) => boolean = () => false,
): Promise<Page<T>> {
  const first = await ask();
  const isDoubtful = first.records.length === 0 ? expectsRecords : first.records.length >= size;
  if (first.next !== undefined || first.whyIncomplete || isSettled(first) || !isDoubtful) return first;
  const second = await ask();
  return second.next !== undefined || second.records.length >= first.records.length ? second : first;
}

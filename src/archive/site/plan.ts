import { twoDigits } from '../../base/text.ts';
import type { PageName } from '../../model/site.ts';
import type { LineTable } from './lines.ts';

// Which of a conversation's messages go on which page. A message is given by its row in the table.

/** The most bytes of records on a page: about 500 usual messages, and fewer long ones. */
const PAGE_BYTES = 250_000;
/** The search reads pages in files of this much. Each file costs a browser time, and each change rewrites a whole one. */
const SEARCH_FILE_BYTES = 2 * PAGE_BYTES;

const UNDATED = Number.NEGATIVE_INFINITY;
const NONE = -1;

/** The replies of one month to a thread that began before it. */
interface LateReplies {
  start: number;
  first: number;
  count: number;
}

export interface PlannedPage extends PageName {
  rows: number[];
  /** The start of the thread that goes on from the page before. */
  continued?: number;
  lateReplies: LateReplies[];
  bytes: number;
}

export interface Plan {
  pages: PlannedPage[];
  /** The pages of each search file. */
  searchFiles: PlannedPage[][];
  /** Every row, oldest first. */
  inOrder: Int32Array;
  fileOf(row: number): string;
}

interface Month {
  starts: number[];
  lateReplies: LateReplies[];
}

/** In the local zone, counted from the year 0. */
function monthAt(ms: number): number {
  const date = new Date(ms);
  return ms === 0 ? UNDATED : date.getFullYear() * 12 + date.getMonth();
}

const monthName = (month: number): string =>
  month === UNDATED ? 'undated' : `${Math.floor(month / 12)}-${twoDigits((month % 12) + 1)}`;

interface Threads {
  /** The first row of each, oldest first. */
  starts: Int32Array;
  rowsFrom(start: number): number[];
}

/** For a million messages, a Map and a list for each thread would take hundreds of megabytes. */
function threadsOf(table: LineTable, inOrder: Int32Array): Threads {
  const next = new Int32Array(table.count).fill(NONE);
  // A hash table of each thread's latest row so far. It is at most half full.
  const latest = new Int32Array(2 * table.count).fill(NONE);
  function slotOf(thread: number): number {
    let slot = thread % latest.length;
    while (latest[slot] !== NONE && table.thread(latest[slot] as number) !== thread) slot = (slot + 1) % latest.length;
    return slot;
  }

  const starts = new Int32Array(table.count);
  let count = 0;
  for (const row of inOrder) {
    const slot = slotOf(table.thread(row));
    const before = latest[slot] as number;
    if (before === NONE) starts[count++] = row;
    else next[before] = row;
    latest[slot] = row;
  }
  function rowsFrom(start: number): number[] {
    const rows: number[] = [];
    for (let row = start; row !== NONE; row = next[row] as number) rows.push(row);
    return rows;
  }
  return { starts: starts.subarray(0, count), rowsFrom };
}

/** Oldest first. */
function monthsOf(table: LineTable, { starts, rowsFrom }: Threads): [number, Month][] {
  const months = new Map<number, Month>();
  function entryOf(month: number): Month {
    if (!months.has(month)) months.set(month, { starts: [], lateReplies: [] });
    return months.get(month) as Month;
  }
  for (const start of starts) {
    const begun = monthAt(table.ms(start));
    entryOf(begun).starts.push(start);
    for (const row of rowsFrom(start).slice(1)) {
      const month = monthAt(table.ms(row));
      if (month === begun) continue;
      const { lateReplies } = entryOf(month);
      const last = lateReplies.at(-1);
      if (last?.start === start) last.count++;
      else lateReplies.push({ start, first: row, count: 1 });
    }
  }
  return [...months].sort(([a], [b]) => a - b);
}

/** A thread is cut only if it is longer than a page. */
function pagesOf(table: LineTable, month: string, held: Month, { rowsFrom }: Threads): PlannedPage[] {
  const pages: PlannedPage[] = [];
  function pageFor(bytes: number, continued?: number): PlannedPage {
    const last = pages.at(-1);
    if (last && (last.bytes === 0 || last.bytes + bytes <= PAGE_BYTES)) return last;
    const part = pages.length + 1;
    const file = part === 1 ? `${month}.html` : `${month}-${part}.html`;
    pages.push({ file, month, part, rows: [], continued, lateReplies: [], bytes: 0 });
    return pages.at(-1) as PlannedPage;
  }

  for (const late of held.lateReplies) {
    const page = pageFor(table.length(late.start));
    page.lateReplies.push(late);
    page.bytes += table.length(late.start);
  }
  for (const start of held.starts) {
    const rows = rowsFrom(start);
    pageFor(rows.reduce((sum, row) => sum + table.length(row), 0));
    for (const row of rows) {
      const page = pageFor(table.length(row), start);
      page.rows.push(row);
      page.bytes += table.length(row);
    }
  }
  return pages;
}

function searchFilesOf(pages: PlannedPage[]): PlannedPage[][] {
  const files: PlannedPage[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const page of pages.filter(({ rows }) => rows.length > 0)) {
    if (bytes + page.bytes > SEARCH_FILE_BYTES) {
      files.push([]);
      bytes = 0;
    }
    files.at(-1)?.push(page);
    bytes += page.bytes;
  }
  return files;
}

/** A thread is whole on a page of the month in which it began. Each later month that has replies to it points there. */
export function planOf(table: LineTable): Plan {
  const inOrder = new Int32Array(table.count).map((_, row) => row);
  // Chat lists messages newest first, so of two from one instant, the later line was sent first.
  inOrder.sort((a, b) => table.ms(a) - table.ms(b) || b - a);
  const threads = threadsOf(table, inOrder);
  const months = monthsOf(table, threads);
  const pages = months.flatMap(([month, held]) => pagesOf(table, monthName(month), held, threads));
  const pageOfRow = new Int32Array(table.count);
  for (const [index, { rows }] of pages.entries()) for (const row of rows) pageOfRow[row] = index;
  const fileOf = (row: number): string => (pages[pageOfRow[row] as number] as PlannedPage).file;
  return { pages, searchFiles: searchFilesOf(pages), inOrder, fileOf };
}

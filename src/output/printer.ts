import type { JsonObject } from '../base/json.ts';
import type { Range } from '../base/time.ts';
import type { Term } from '../model/query/term.ts';
import type { InboxSummary, Labels } from '../model/records.ts';
import type { Coverage, Identity, Omission } from '../model/tools.ts';
import type { Terminal } from './terminal.ts';

export const FORMATS = ['table', 'json', 'jsonl', 'markdown', 'csv', 'tsv', 'compact', 'html'] as const;
export type Format = (typeof FORMATS)[number];

/** About 10,000 tokens, which the common hosts of agents accept from a tool. */
export const USUAL_MAX_CHARS = 40_000;
/** Enough for the last line to say that everything was cut. */
export const LEAST_MAX_CHARS = 100;

export type ListKey = 'messages' | 'threads' | 'conversations' | 'memberships' | 'tools';

/** What the flags and the terminal decide of any output. */
export interface Setting {
  format: Format;
  terminal: Terminal;
  fields?: string[];
  /** Bounds the compact format. With none, or 0, it is written as it comes. */
  maxChars?: number;
  /** The output goes to the end of a file that has something in it. */
  isAppended?: boolean;
}

/** What was asked for, for a document that has to say so. */
export interface Request {
  subject: string;
  account: Identity;
  places: { name: string; id: string }[];
  period: Range;
  /** The rest of the filters. */
  query: Term;
  /** It goes on from a page token. */
  isContinued: boolean;
}

/** How a list is to be shown. */
export interface View extends Setting {
  key: ListKey;
  nowMs: number;
  labels: Labels;
  /** The fields that `--fields` or `--jq` names. */
  namedFields?: string[];
  /** Messages as a transcript of this kind, where the format is for people. */
  transcript?: 'history' | 'context' | 'inbox' | 'waiting' | 'live';
  /** Keeps a history in strict order of time, where replies would go under their threads. */
  flat?: boolean;
  /** Threads come with all their messages. */
  full?: boolean;
  /** Leaves out handles, for a file that will be kept after they expire. */
  isLasting?: boolean;
  /** The records come from an export, and so may be marked as removed. */
  isFromExport?: boolean;
  /** What was searched for, to show where it matched. */
  query?: Term;
  /** How to see what search cannot. */
  seeMore?: string;
  inbox?: InboxSummary;
  /** For HTML, once the list has begun to arrive. */
  request?: Request;
}

export interface Ending extends JsonObject {
  complete: boolean;
  omits?: Omission[];
  asOf?: string;
  nextPageToken?: string;
}

/** Turns records into text, a batch at a time. */
export interface Printer<T> {
  /** Reorders a whole page before it is printed. `namedId` is the message that was asked for. */
  arrange?(records: T[], namedId?: string): T[];
  /** Hears what a page lacks, before its records are printed. */
  notePage?(page: Coverage): void;
  rows(records: T[]): string;
  end(ending: Ending): string;
  /** After the end: whether a message was shortened or left out. */
  isCut?: (messageId: string) => boolean;
}

export function isForPeople(format: Format): boolean {
  return ['table', 'markdown', 'compact', 'html'].includes(format);
}

import { join } from 'node:path';
import { digest, foldAccents } from '../base/text.ts';
import { loadRange, type StoredRange } from '../base/time.ts';
import { SITE_FOLDER } from '../model/site.ts';

// docs/export.md lists these files, and the types below give their fields. Whatever a release wrote, every later one
// has to open.

export const FORMAT = 1;
export const MANIFEST = 'export.json';
/** Nothing else records the account and the scope. */
export const SPARE_MANIFEST = 'state/export.spare';
export const CONVERSATIONS = 'conversations.jsonl';

/** What an export is limited to. An absent field means no limit. */
export interface Scope {
  conversations?: string[];
  since?: string;
}

export interface Manifest {
  format: number;
  /** Absent when the export was made with a bare token. */
  account?: string;
  userId?: string;
  scope?: Scope;
  /** Whether the list of conversations was fetched whole. */
  listed: boolean;
  /** Conversations that a run set out to read and did not finish. */
  unfinished: string[];
  /** Messages up to this time have been looked for in conversations that seemed idle. */
  checkedTo?: string;
  /** When a --refresh that has not ended began. */
  refresh?: string;
  /** The time, by the server's clock, up to which the list of conversations and all that are in it were last read. */
  asOf?: string;
  /** The same for each conversation, by its ID. */
  conversationsAsOf?: Record<string, string>;
  /** The folder `site` is ours, and is kept up to date for as long as it is there. */
  hasSite?: boolean;
}

/** A stretch of time still to be read. It has no page token, which may expire, or skip a message after a deletion. */
export type Gap = StoredRange;

/** Whether to read the one is to read all of the other. */
export function spans(outer: Gap, inner: Gap): boolean {
  const [wide, narrow] = [loadRange(outer), loadRange(inner)];
  const reachesEnd = wide.until === undefined || (narrow.until !== undefined && narrow.until <= wide.until);
  return reachesEnd && (wide.since ?? 0n) <= (narrow.since ?? 0n);
}

export interface Copy {
  /** The length of the file as it was written. A file of another length has to be looked into. */
  bytes: number;
  count: number;
  /** Absent when the copy goes back to the beginning. */
  since?: string;
  /** In a draft: where the period that it reads again ends. */
  until?: string;
  newest?: string;
  /** The conversation's last activity when its newest messages were last asked for. */
  activity?: string;
  missing: Gap[];
  /** How many of its messages the service no longer has. */
  removed?: number;
  /** How many have earlier wordings. */
  edited?: number;
  /** How many lack a quote, because the policy of the run that fetched them did not allow reading it. */
  withheld?: number;
  /** The --refresh that made this copy. */
  refresh?: string;
}

export interface ConversationState {
  conversationId: string;
  /** The base name of its files. It stays when the space is renamed, and is empty until the first one is written. */
  name: string;
  copy: Copy;
  /** A new copy that --refresh is still reading. */
  draft?: Copy;
  /** Its latest page has to be read again, whatever its last activity says. */
  isDue?: boolean;
  /** Its latest page has seemed wrong ever `since`, while the conversation's last activity was this. */
  doubt?: { since: string; activity?: string };
  transcriptBytes?: number;
}

export const pathsOf = (
  folder: string,
  name: string,
): Record<'copy' | 'draft' | 'state' | 'damaged' | 'transcript' | 'site' | 'siteRecord' | 'siteLines', string> => ({
  copy: join(folder, 'messages', `${name}.jsonl`),
  draft: join(folder, 'state', `${name}.draft`),
  state: join(folder, 'state', `${name}.json`),
  damaged: join(folder, 'state', `${name}.damaged`),
  transcript: join(folder, 'transcripts', `${name}.md`),
  site: join(folder, SITE_FOLDER, name),
  siteRecord: join(folder, 'state', `${name}.site`),
  siteLines: join(folder, 'state', `${name}.lines`),
});

/** Safe on every file system. The digest keeps apart spaces of one name, and IDs that differ only in case. */
export function fileNameFor(conversationId: string, label = ''): string {
  const words = foldAccents(label).match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  return `${[...(words?.join('-') ?? 'chat')].slice(0, 40).join('')}-${digest(conversationId, 10)}`;
}

export function isFileOf(name: string, conversationId: string): boolean {
  return name.endsWith(`-${digest(conversationId, 10)}`);
}

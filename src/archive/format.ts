import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AppError, usageError } from '../base/errors.ts';
import { isObject, type JsonObject, objectOf, parseJson } from '../base/json.ts';
import { namesIn, readIfPresent } from '../base/private-files.ts';
import { digest } from '../base/text.ts';
import type { StoredRange } from '../base/time.ts';
import { isConversation } from '../model/record-shapes.ts';
import type { Conversation } from '../model/records.ts';

// docs/export.md describes these files. Whatever a release wrote, every later one has to open.

export const FORMAT = 1;
export const MANIFEST = 'export.json';
export const CONVERSATIONS = 'conversations.jsonl';

export interface Manifest {
  format: number;
  /** Absent when the export was made with a bare token. */
  account?: string;
  userId?: string;
  /** Whether the list of conversations was fetched whole. */
  listed: boolean;
  /** Conversations that a run set out to read and did not finish. */
  unfinished: string[];
  /** Messages up to this time have been looked for in conversations that seemed idle. */
  checkedTo?: string;
  /** When a --refresh that has not ended began. */
  refresh?: string;
}

/** A stretch of time still to be read, and how far the reading got. */
export interface Gap extends StoredRange {
  token?: string;
  pages?: number;
}

export interface Copy {
  /** The length of the file that is safely written. Anything after it is a leftover. */
  bytes: number;
  count: number;
  /** Absent when the copy goes back to the beginning. */
  since?: string;
  newest?: string;
  /** The conversation's last activity when its newest messages were last asked for. */
  activity?: string;
  missing: Gap[];
  /** The --refresh that made this copy. */
  refresh?: string;
}

export interface ConversationState {
  conversationId: string;
  /** The base name of its files. It stays when the space is renamed. */
  name: string;
  copy: Copy;
  /** A new copy that --refresh is still reading. */
  draft?: Copy;
}

export const pathsOf = (folder: string, name: string): Record<'copy' | 'draft' | 'state' | 'transcript', string> => ({
  copy: join(folder, 'messages', `${name}.jsonl`),
  draft: join(folder, 'state', `${name}.draft`),
  state: join(folder, 'state', `${name}.json`),
  transcript: join(folder, 'transcripts', `${name}.md`),
});

/** Safe on every file system. The digest keeps apart spaces of one name, and IDs that differ only in case. */
export function fileNameFor({ conversationId, displayName }: Conversation): string {
  const words = (displayName ?? '')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return `${words?.join('-').slice(0, 40) ?? 'chat'}-${digest(conversationId, 10)}`;
}

function damaged(path: string): AppError {
  return new AppError('failure', `${path} is damaged.`, 'Restore it from a backup, or export into a new folder.');
}

export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, MANIFEST);
  const text = readIfPresent(path);
  if (text === undefined) return undefined;
  const manifest = objectOf(parseJson(text));
  if (typeof manifest.format === 'number' && manifest.format > FORMAT) {
    throw usageError(
      `${folder} is an export in format ${manifest.format}, newer than this chatmcp.`,
      'Update chatmcp.',
    );
  }
  if (manifest.format !== FORMAT || !Array.isArray(manifest.unfinished)) {
    throw usageError(`${path} is damaged, or not chatmcp's.`, 'Restore it from a backup, or use another folder.');
  }
  return manifest as unknown as Manifest;
}

export function readConversations(folder: string): Conversation[] {
  const path = join(folder, CONVERSATIONS);
  const records = (readIfPresent(path) ?? '')
    .split('\n')
    .filter((line) => line.trim())
    .map(parseJson);
  if (!records.every(isConversation)) throw damaged(path);
  return records;
}

function isCopy(value: unknown): value is Copy & JsonObject {
  return isObject(value) && typeof value.bytes === 'number' && Array.isArray(value.missing);
}

function readState(folder: string, name: string): ConversationState {
  const paths = pathsOf(folder, name);
  const { conversationId, copy, draft } = objectOf(parseJson(readIfPresent(paths.state) ?? ''));
  if (typeof conversationId !== 'string' || !isCopy(copy)) throw damaged(paths.state);
  if (!isCopy(draft)) return { conversationId, name, copy };
  // A run can die between moving a whole draft into place and recording that it did.
  const wasMoved = draft.missing.length === 0 && !existsSync(paths.draft);
  return wasMoved ? { conversationId, name, copy: draft } : { conversationId, name, copy, draft };
}

export function readStates(folder: string): Map<string, ConversationState> {
  const names = namesIn(join(folder, 'state')).flatMap((file) => /^([^.]+)\.json$/.exec(file)?.[1] ?? []);
  return new Map(names.map((name) => readState(folder, name)).map((state) => [state.conversationId, state]));
}

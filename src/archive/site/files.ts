import { readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../base/json.ts';
import { namesIn, readIfPresent, writePrivateFile } from '../../base/private-files.ts';
import { boolean, dictionary, either, list, number, optional, record, text } from '../../base/shape.ts';
import type { NameOf } from '../../model/body/body.ts';
import type { User } from '../../model/records.ts';
import {
  anchorOf,
  anchorsIn,
  FRONT_PAGE,
  type SearchFile,
  SITE_FOLDER,
  type SiteEntry,
  type SitePlace,
} from '../../model/site.ts';
import { pathsOf } from '../format.ts';
import { stampOf } from '../message-file.ts';
import type { ExportWriter } from '../writer.ts';

/** What an export writes in a conversation's folder, also if it is killed half-way. Any other file is the user's. */
const OUR_FILE = /^((index|undated(-\d+)?|\d+-\d\d(-\d+)?)\.html|search-\d+\.js)(\.\d+)?$/;
const OUR_FOLDER = /^[^.]+-[0-9a-f]{10}$/;
const FRONT_LEFTOVER = /^index\.html\.\d+$/;

export const searchFileName = (index: number): string => `search-${index + 1}.js`;

/** A file of a conversation's folder, before it is written. */
export interface SiteFile {
  name: string;
  /** A digest of all that its text depends on, but for the names of those who are mentioned. */
  basis: string;
  text(): string;
}

interface FileRecord {
  basis: string;
  stamp: string;
  /** The IDs that it shows for want of a name. */
  unnamed?: string[];
}

/** What a conversation's folder was made from, and how it was left. */
export interface SiteRecord {
  basis: string;
  entry: SiteEntry;
  files: Record<string, FileRecord>;
}

const isRecord = record<SiteRecord>({
  basis: text,
  entry: record<SiteEntry>({
    place: record<SitePlace>({
      conversationId: text,
      conversationType: optional(either(text, number)),
      folder: text,
      title: text,
      since: optional(text),
      isUnfinished: boolean,
      hasWithheld: boolean,
    }),
    count: number,
    oldestMs: optional(number),
    newestMs: optional(number),
    people: list(record<User>({ userId: optional(text), displayName: optional(text), email: optional(text) })),
    searchFiles: list(record<SearchFile>({ file: text, newestMs: number })),
  }),
  files: dictionary(record<FileRecord>({ basis: text, stamp: text, unnamed: optional(list(text)) })),
});

export const stampAt = (path: string): string => stampOf(statSync(path, { throwIfNoEntry: false }));

function ourFilesIn(folder: string): string[] {
  return namesIn(folder).filter((name) => OUR_FILE.test(name));
}

/** Without the files that lack a name which is now known. Undefined if there is none, or it is damaged. */
export function readRecord(folder: string, name: string, nameOf: NameOf): SiteRecord | undefined {
  const stored = parseJson(readIfPresent(pathsOf(folder, name).siteRecord) ?? '');
  if (!isRecord(stored)) return undefined;
  const files = Object.entries(stored.files).filter(([, { unnamed }]) => !unnamed?.some(nameOf));
  return { ...stored, files: Object.fromEntries(files) };
}

/** Whether a conversation's folder holds the recorded files and no others, each as it was written. */
export function isAsRecorded(folder: string, name: string, { files }: SiteRecord): boolean {
  const { site } = pathsOf(folder, name);
  const names = ourFilesIn(site);
  return (
    names.length === Object.keys(files).length && names.every((one) => stampAt(join(site, one)) === files[one]?.stamp)
  );
}

/**
 * Makes a conversation's folder hold the `wanted` files, and writes only those that it does not hold already. `unnamed`
 * fills with the IDs that have no name while a text is made.
 */
export async function saveFiles(
  writer: ExportWriter,
  name: string,
  { wanted, before, unnamed }: { wanted: SiteFile[]; before?: SiteRecord; unnamed: Set<string> },
  signal: AbortSignal,
): Promise<SiteRecord['files']> {
  const { site } = writer.pathsToWrite(name);
  const files: SiteRecord['files'] = {};
  for (const { name: file, basis, text: textOf } of wanted) {
    const path = join(site, file);
    const known = before?.files[file];
    if (known?.basis === basis && known.stamp === stampAt(path)) {
      files[file] = known;
      continue;
    }
    signal.throwIfAborted();
    unnamed.clear();
    // A file that a power cut spoils no longer has its stamp, and is written again.
    await writePrivateFile(join(writer.pathsToWrite(name).site, file), textOf(), { flush: false });
    files[file] = { basis, stamp: stampAt(path), unnamed: unnamed.size > 0 ? [...unnamed] : undefined };
  }
  for (const file of ourFilesIn(site)) if (!files[file]) rmSync(join(site, file));
  return files;
}

export function saveRecord(writer: ExportWriter, name: string, made: SiteRecord): Promise<void> {
  return writePrivateFile(writer.pathsToWrite(name).siteRecord, JSON.stringify(made), { flush: false });
}

function deleteFolder(writer: ExportWriter, name: string): void {
  const { site, siteRecord, siteLines } = writer.pathsToWrite(name);
  const files = ourFilesIn(site).map((file) => join(site, file));
  for (const path of [...files, siteRecord, siteLines]) rmSync(path, { force: true });
  if (files.length > 0 && namesIn(site).length === 0) rmdirSync(site);
}

/** Also deletes the pages of conversations that the user has taken out of the backup. */
export async function saveFront(writer: ExportWriter, page: string): Promise<void> {
  const site = join(writer.folder, SITE_FOLDER);
  const held = new Set([...writer.states.values()].map(({ name }) => name));
  for (const name of namesIn(site)) {
    if (FRONT_LEFTOVER.test(name)) rmSync(join(site, name));
    if (OUR_FOLDER.test(name) && !held.has(name)) deleteFolder(writer, name);
  }
  const path = join(site, FRONT_PAGE);
  if (readIfPresent(path) !== page) await writePrivateFile(path, page);
}

/** Deletes each file of a conversation's folder that shows one of these messages. */
export function deleteFilesShowing(site: string, messageIds: string[]): void {
  const anchors = new Set(messageIds.map(anchorOf));
  for (const name of ourFilesIn(site)) {
    const path = join(site, name);
    if (anchorsIn(readFileSync(path, 'latin1')).some((anchor) => anchors.has(anchor))) rmSync(path);
  }
}

/** Together they hold the words of every message that the folder shows. */
export function searchFilesIn(site: string): string[] {
  return ourFilesIn(site).flatMap((name) => (name.endsWith('.js') ? join(site, name) : []));
}

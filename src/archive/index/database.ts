import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, PRIVATE_FOLDER, readIfPresent } from '../../base/private-files.ts';
import { VERSION } from '../../base/version.ts';
import { type Database, openDatabase, requireSqlite } from '../../store/sqlite.ts';
import { MessageFile, stampOf, type Tally } from '../message-file.ts';

// A backup's index: an FTS5 table of tokens, and a table that says where each message's line is. It only proposes
// candidates. Each is read from its file, checked against its checksum, and given to the matcher.
// Positions of words are not stored. That keeps it small, but a rare phrase of common words has many candidates.

/** Raise the number when the tables, the tokens or the reading of a body change. Any other index is built anew. */
const LAYOUT = `4 ${VERSION}`;
/** How long a search waits for a run that is writing the index, before it reads the files instead. */
const WAIT_MS = 2000;

/** A line's ID is its message's second times this, plus a slot. So the order of IDs is the order of time. */
export const SLOTS = 65_536;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS disk.about (layout TEXT, generation INTEGER, dropped INTEGER);
  INSERT INTO about SELECT '${LAYOUT}', 0, 0 WHERE NOT EXISTS (SELECT * FROM about);
  CREATE TABLE IF NOT EXISTS disk.files (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp TEXT, bytes INTEGER, checksum INTEGER, count INTEGER, faults INTEGER
  );
  CREATE TABLE IF NOT EXISTS disk.lines (
    id INTEGER PRIMARY KEY, file INTEGER, start INTEGER, length INTEGER, checksum INTEGER
  );
  CREATE TABLE IF NOT EXISTS disk.senders (id INTEGER PRIMARY KEY, user TEXT UNIQUE);
  CREATE TABLE IF NOT EXISTS disk.vocabulary (words BLOB);
  CREATE VIRTUAL TABLE IF NOT EXISTS disk.tokens
    USING fts5(text, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'");
`;

/** How much of a message file is in the index. */
export interface IndexedFile extends Tally {
  id: number;
  name: string;
  stamp: string;
  bytes: number;
  checksum: number;
}

interface About {
  layout: string;
  /** Counts the transactions. */
  generation: number;
  /** Lines that are gone from their files. Their words stay in the index until it is built anew. */
  dropped: number;
}

export class IndexOutdated extends Error {}

const pathsIn = (folder: string): Record<'home' | 'database' | 'seal', string> => ({
  home: join(folder, 'index'),
  database: join(folder, 'index', 'search.db'),
  seal: join(folder, 'index', 'seal'),
});

export function deleteIndex(folder: string): void {
  rmSync(pathsIn(folder).home, { recursive: true, force: true });
}

export function aboutIndex(database: Database): About {
  return database.prepare('SELECT * FROM about').get() as About;
}

export function indexedFiles(database: Database): Map<string, IndexedFile> {
  return new Map((database.prepare('SELECT * FROM files').all() as IndexedFile[]).map((file) => [file.name, file]));
}

/** Each sender's number, and their record as JSON. */
export function indexedSenders(database: Database): { id: number; user: string }[] {
  return database.prepare('SELECT * FROM senders').all() as { id: number; user: string }[];
}

/**
 * SQLite does not notice every changed byte, and a changed word would lose matches without a sign. So a checksum is kept
 * beside the database. It is worked out only when the file has changed. False if something other than a transaction changed it.
 */
export function checkSeal(folder: string, database: Database): boolean {
  const paths = pathsIn(folder);
  const { generation } = aboutIndex(database);
  const [sealed, checksum, stamp] = readIfPresent(paths.seal)?.split(',') ?? [];
  if (stamp === stampOf(statSync(paths.database))) return true;
  const file = new MessageFile(paths.database);
  const { stats } = file;
  const [actual, actualStamp] = [file.checksum(0, stats?.size ?? 0), stampOf(stats)];
  file.close();
  if (stamp && sealed === String(generation) && checksum !== String(actual)) return false;
  try {
    writeFileSync(paths.seal, [generation, actual, actualStamp].join(), { mode: PRIVATE_FILE });
  } catch {
    // In a read-only folder, each run checks anew.
  }
  return true;
}

/** Makes an empty index if there is none. */
export function openIndexDatabase(folder: string): Database {
  requireSqlite();
  const paths = pathsIn(folder);
  if (!existsSync(join(paths.home, '.gitignore'))) {
    mkdirSync(paths.home, { recursive: true, mode: PRIVATE_FOLDER });
    writeFileSync(join(paths.home, '.gitignore'), '*\n', { mode: PRIVATE_FILE });
  }
  const database = openDatabase(paths.database, WAIT_MS);
  try {
    if (!database.prepare('SELECT name FROM disk.sqlite_schema').get())
      database.exec(`PRAGMA disk.auto_vacuum = FULL; BEGIN IMMEDIATE; ${SCHEMA} COMMIT`);
    if (aboutIndex(database)?.layout !== LAYOUT || !checkSeal(folder, database)) throw new IndexOutdated();
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { AppError, errorCode } from '../base/errors.ts';
import { PRIVATE_FILE } from '../base/private-files.ts';

// The add-on is pinned in package.json to its last version that runs on Node 20.

/** The part of `node:sqlite` that we use. The add-on has the same interface, but may not be there to take types from. */
export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

export interface Statement {
  run(...values: unknown[]): { changes: number | bigint; lastInsertRowid: number | bigint };
  get(...values: unknown[]): unknown;
  all(...values: unknown[]): unknown[];
  iterate(...values: unknown[]): IterableIterator<unknown>;
}

interface Sqlite {
  DatabaseSync: new (path: string, options: { timeout: number }) => Database;
}

export class NoSqlite extends AppError {
  constructor() {
    super(
      'setup',
      'This Node has no suitable SQLite, and the add-on @photostructure/sqlite cannot be loaded.',
      'Node 24 has its own, and so does Node 22 from 22.16.',
    );
  }
}

const CODES = { busy: [5, 6], damaged: [11, 26] };

export function isSqliteError(error: unknown, kind: keyof typeof CODES): boolean {
  const { errcode } = (error ?? {}) as { errcode?: number };
  return errcode !== undefined && CODES[kind].includes(errcode & 0xff);
}

/** Node warns on stderr, as it loads the module, that it is experimental. */
function loadQuietly(name: string): unknown {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule(name);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * FTS5 and `timeout` came with Node 22.16 and 24, and concat_ws with SQLite 3.44. A distribution may build Node against
 * an SQLite of its own, so Node's version does not tell.
 */
function hasAllWeUse({ DatabaseSync }: Sqlite): boolean {
  const database = new DatabaseSync(':memory:', { timeout: 1 });
  try {
    database.prepare("SELECT fts5_source_id(), concat_ws('', '')");
    return (database.prepare('PRAGMA busy_timeout').get() as { timeout: number }).timeout === 1;
  } catch {
    return false;
  } finally {
    database.close();
  }
}

function findSqlite(): Sqlite | undefined {
  const own = loadQuietly('node:sqlite') as Sqlite | undefined;
  if (own && hasAllWeUse(own)) return own;
  // The bundle is CommonJS, and the sources are not.
  const load = typeof require === 'function' ? require : createRequire(import.meta.filename);
  try {
    return load('@photostructure/sqlite');
  } catch {
    // It was not installed, or has no binary for this platform.
    return undefined;
  }
}

let sqlite: Sqlite | undefined;

/** Node's own SQLite, or else the optional add-on. Throws `NoSqlite` where there is neither. */
export function requireSqlite(): Sqlite {
  sqlite ??= findSqlite();
  if (!sqlite) throw new NoSqlite();
  return sqlite;
}

/** If SQLite refuses, closing the connection still lets go of the file in the end. */
function detach(database: Database): void {
  try {
    // A savepoint makes sure that there is a transaction to roll back.
    database.exec('SAVEPOINT closing; ROLLBACK; DETACH disk');
  } catch {}
  database.close();
}

/**
 * `timeout` is how many milliseconds it waits for another process that is writing. Throws `NoSqlite`, too.
 *
 * The file is attached as the schema `disk`, which each CREATE and PRAGMA has to name. The add-on would keep a main
 * file open until its statements were collected as garbage, and Windows cannot delete a database that is open.
 */
export function openDatabase(path: string, timeout: number): Database {
  const { DatabaseSync } = requireSqlite();
  try {
    // SQLite would let others read a new file.
    writeFileSync(path, '', { mode: PRIVATE_FILE, flag: 'wx' });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  const database = new DatabaseSync(':memory:', { timeout });
  try {
    database.prepare('ATTACH ? AS disk').run(path);
  } catch (error) {
    database.close();
    throw error;
  }
  return {
    exec: (sql) => database.exec(sql),
    prepare: (sql) => database.prepare(sql),
    close: () => detach(database),
  };
}

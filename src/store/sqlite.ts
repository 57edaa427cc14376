import { writeFileSync } from 'node:fs';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { errorCode } from '../base/errors.ts';
import { PRIVATE_FILE } from '../base/private-files.ts';

export type Database = DatabaseSyncInstance;

const CODES = { busy: [5, 6], damaged: [11, 26] };

export function isSqliteError(error: unknown, kind: keyof typeof CODES): boolean {
  const { errcode } = (error ?? {}) as { errcode?: number };
  return errcode !== undefined && CODES[kind].includes(errcode & 0xff);
}

/** `timeout` is how many milliseconds it waits for another process that is writing. */
export function openDatabase(path: string, timeout: number): Database {
  try {
    // SQLite would let others read a new file.
    writeFileSync(path, '', { mode: PRIVATE_FILE, flag: 'wx' });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  return new DatabaseSync(path, { timeout });
}

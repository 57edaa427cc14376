import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../base/errors.ts';
import type { Lock } from '../base/lock.ts';
import { isSqliteError, openDatabase } from '../store/sqlite.ts';

const LOCK = '.lock';

/**
 * The operating system holds this lock, through a transaction on an empty database. So it lasts through a suspension of
 * any length, and ends the moment that the process does.
 */
export function lockFolder(folder: string): Lock {
  const path = join(folder, LOCK);
  const inode = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  if (statSync(path, { throwIfNoEntry: false })?.size) truncateSync(path);
  const database = openDatabase(path, 0);
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (!isSqliteError(error, 'busy')) throw error;
    throw new AppError('temporary', `Another export is running in ${folder}.`, 'Let it finish, or stop it first.');
  }
  const held = inode();
  return {
    check() {
      if (inode() !== held)
        throw new AppError('temporary', `${path} was removed, so another export may be writing.`, '');
    },
    release: () => database.close(),
  };
}

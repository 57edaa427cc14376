import { inSteps, type TaskContext } from '../../base/system.ts';
import { grouped } from '../../base/text.ts';
import { type Database, isSqliteError } from '../../store/sqlite.ts';
import { LineChanged, type MessageFile } from '../message-file.ts';
import { checkSeal, deleteIndex, IndexOutdated, openIndexDatabase } from './database.ts';
import { IndexSearch, type NamedFile } from './search.ts';
import { staleFiles } from './stale.ts';

const MEGABYTE = 1_000_000;
/** Less than this is indexed in about a second. */
const NOTICEABLE_BYTES = 25 * MEGABYTE;

async function bringUpToDate(
  folder: string,
  database: Database,
  files: Map<string, MessageFile>,
  task: TaskContext,
): Promise<void> {
  const { names, bytes } = staleFiles(folder, database, files);
  if (names.length === 0) return;
  const { update } = await import('./update.ts');
  if (bytes > NOTICEABLE_BYTES)
    task.notify(`Indexing ${grouped(Math.round(bytes / MEGABYTE))} MB of messages in ${folder}.`);
  let done = 0;
  const work = (async (): Promise<void> => {
    for await (const step of inSteps(update(folder, database, files), task.signal)) done += step;
  })();
  task.onWork(work, () => `Indexing messages: ${Math.min(99, Math.floor((100 * done) / (bytes || 1)))}%`);
  await work;
  checkSeal(folder, database);
}

async function openOnce(folder: string, files: Map<string, NamedFile>, task: TaskContext): Promise<IndexSearch> {
  const database = openIndexDatabase(folder);
  try {
    await bringUpToDate(folder, database, new Map([...files.values()].map(({ name, file }) => [name, file])), task);
    return new IndexSearch(database, files);
  } catch (error) {
    database.close();
    throw error;
  }
}

/** A folder's index, up to date with these conversations' files. One that is damaged or outdated is built anew. */
export async function openIndex(
  folder: string,
  files: Map<string, NamedFile>,
  task: TaskContext,
): Promise<IndexSearch> {
  try {
    return await openOnce(folder, files, task);
  } catch (error) {
    if (!(error instanceof IndexOutdated || isSqliteError(error, 'damaged'))) throw error;
    deleteIndex(folder);
    return openOnce(folder, files, task);
  }
}

/** Called after a failed search. If a line differs from the index though no file has changed, the index is damaged. */
export function dropIfDamaged(folder: string, error: unknown, areFilesUnchanged: boolean): void {
  try {
    if (isSqliteError(error, 'damaged') || (error instanceof LineChanged && areFilesUnchanged)) deleteIndex(folder);
  } catch {
    // In a read-only folder, each run finds the damage anew.
  }
}

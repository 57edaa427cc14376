import { existsSync, statSync } from 'node:fs';
import type { Database } from '../../store/sqlite.ts';
import { pathsOf } from '../format.ts';
import { type MessageFile, stampOf } from '../message-file.ts';
import { aboutIndex, IndexOutdated, indexedFiles } from './database.ts';

/** The files that have changed since they were indexed, and about how many bytes there are to add. */
export function staleFiles(
  folder: string,
  database: Database,
  files: Map<string, MessageFile>,
): { names: string[]; bytes: number } {
  const indexed = indexedFiles(database);
  const count = [...indexed.values()].reduce((sum, file) => sum + file.count, 0);
  // One that this run does not know may have been added by an export just now.
  const isGone = (name: string): boolean => !files.has(name) && !existsSync(pathsOf(folder, name).copy);
  if ([...indexed.keys()].some(isGone) || aboutIndex(database).dropped > count) throw new IndexOutdated();
  const stale = { names: [] as string[], bytes: 0 };
  for (const [name, { path }] of files) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stampOf(stats) === indexed.get(name)?.stamp) continue;
    stale.names.push(name);
    stale.bytes += Math.max(0, (stats?.size ?? 0) - (indexed.get(name)?.bytes ?? 0));
  }
  return stale;
}

import { rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from './json.ts';
import { namesIn, readIfPresent, userFolder, writePrivateFile } from './private-files.ts';
import type { Clock, Env } from './system.ts';
import { digest } from './text.ts';
import { DAY_MS } from './time.ts';

/** Google's terms let a tool keep derived data for 30 days. */
export const CACHE_LIFETIME_MS = 30 * DAY_MS;

/** A JSON file that only saves work, so no trouble with it is an error. */
export interface CacheFile {
  /** Undefined where the cache is in memory. */
  path?: string;
  read(): unknown;
  /** False if it could not be written. The file's lifetime counts from `createdMs`. */
  write(value: unknown, createdMs?: number): Promise<boolean>;
}

type Now = Pick<Clock, 'now'>;

/** Opens a topic's file, or the one of this `name`. `owner` and `clock` replace those that the cache was opened with. */
export type Cache = (
  topic: string,
  options?: { name?: string; owner?: string; clock?: Now; extension?: string },
) => CacheFile;

/** For the demo and archives. It lasts only for this run, so a named file, which is meant for a later run, is refused. */
export function memoryCache(): Cache {
  const topics = new Map<string, unknown>();
  return (topic, { name, owner } = {}) => ({
    read: () => topics.get(`${topic} ${owner}`),
    write: async (value) => !name && Boolean(topics.set(`${topic} ${owner}`, value)),
  });
}

export const prefixOf = (owner: string): string => `${digest(owner, 24)}-`;

export function removeExpired(folder: string, clock: Now): void {
  for (const file of namesIn(folder).map((name) => join(folder, name))) {
    const ageMs = clock.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (ageMs >= CACHE_LIFETIME_MS) rmSync(file, { force: true });
  }
}

function cacheFile(folder: string, path: string, clock: Now): CacheFile {
  return {
    path,
    read() {
      try {
        return parseJson(readIfPresent(path) ?? '');
      } catch {
        return undefined;
      }
    },
    async write(value, createdMs = clock.now()) {
      try {
        await writePrivateFile(path, JSON.stringify(value), { flush: false });
        // Dated by its oldest entry, so that the files of tokens long gone can be dropped unopened.
        utimesSync(path, new Date(), new Date(createdMs));
        removeExpired(folder, clock);
        return true;
      } catch {
        return false;
      }
    },
  };
}

/** Keeps each owner's files apart, and within them each source's. */
export function openCache(env: Env, clock: Clock, owner: string, source: string): Cache {
  const root = userFolder('cache', env);
  return (topic, { name = '', owner: other = owner, clock: dating = clock, extension = 'json' } = {}) =>
    cacheFile(
      join(root, topic),
      join(root, topic, `${prefixOf(other)}${digest(source, 8)}${name}.${extension}`),
      dating,
    );
}

export function clearCache(env: Env, owner: string): void {
  const root = userFolder('cache', env);
  for (const folder of namesIn(root).map((topic) => join(root, topic))) {
    for (const name of namesIn(folder))
      if (name.startsWith(prefixOf(owner))) rmSync(join(folder, name), { force: true });
  }
}

import { appendFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE_LIFETIME_MS, prefixOf } from './cache.ts';
import { namesIn, PRIVATE_FILE, PRIVATE_FOLDER, userFolder } from './private-files.ts';
import type { Clock, Env } from './system.ts';
import { DAY_MS } from './time.ts';

/** Lines in the cache, in a file for each day. Runs only ever append, so those side by side lose nothing and need no lock. */
export interface CacheLog {
  append(lines: string[]): void;
  /** The latest first. */
  linesStarting(prefix: string): Iterable<string>;
}

/** `readable` says whose lines are read. As with any cache, no trouble with a file is an error. */
export function openCacheLog(
  env: Env,
  clock: Clock,
  topic: string,
  owner: string,
  readable: { only?: string[]; except?: string[] },
): CacheLog {
  const folder = (): string => join(userFolder('cache', env), topic);
  const dayOf = (name: string): number => Number(/-(\d+)\.jsonl$/.exec(name)?.[1]);
  const isExpired = (name: string): boolean => clock.now() - dayOf(name) * DAY_MS >= CACHE_LIFETIME_MS;
  const isOf = (name: string, owners: string[]): boolean => owners.some((one) => name.startsWith(prefixOf(one)));
  let current = '';

  function orNothing<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch {
      return undefined;
    }
  }

  return {
    append(lines) {
      const name = `${prefixOf(owner)}${Math.floor(clock.now() / DAY_MS)}.jsonl`;
      orNothing(() => {
        if (name !== current) {
          mkdirSync(folder(), { recursive: true, mode: PRIVATE_FOLDER });
          for (const old of namesIn(folder()).filter(isExpired)) rmSync(join(folder(), old), { force: true });
        }
        // The break comes first, so that a line which a killed run left unfinished spoils no other.
        appendFileSync(join(folder(), name), `\n${lines.join('\n')}`, { mode: PRIVATE_FILE });
        current = name;
      });
    },
    *linesStarting(prefix) {
      const { only, except = [] } = readable;
      const names = (orNothing(() => namesIn(folder())) ?? [])
        .filter((name) => !isExpired(name) && (!only || isOf(name, only)) && !isOf(name, except))
        .sort((a, b) => dayOf(b) - dayOf(a));
      for (const name of names) {
        const bytes = orNothing(() => readFileSync(join(folder(), name))) ?? Buffer.alloc(0);
        for (let at = bytes.length; at > 0; ) {
          at = bytes.lastIndexOf(`\n${prefix}`, at - 1);
          const end = bytes.indexOf('\n', at + 1);
          if (at >= 0) yield bytes.toString('utf8', at + 1, end < 0 ? undefined : end);
        }
      }
    },
  };
}

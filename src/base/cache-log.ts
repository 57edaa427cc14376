import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { CACHE_LIFETIME_MS, prefixOf } from './cache.ts';
import { parseJson } from './json.ts';
import { namesIn, PRIVATE_FILE, PRIVATE_FOLDER, userFolder } from './private-files.ts';
import type { Clock, Env } from './system.ts';
import { DAY_MS } from './time.ts';

/** JSON lines in the cache, in a file for each day. Runs only ever append, so those side by side lose nothing and need no lock. */
export interface CacheLog {
  /** False if they could not be written. */
  append(lines: string[], atMs?: number): boolean;
  /** The latest first. */
  linesStarting(prefix: string): Iterable<string>;
  /** The owner's lines of one day from a position on, which is 0 or an earlier `end`. */
  linesFrom(day: number, position: number): { lines: string[]; end: number };
}

export interface CacheLogOptions {
  /** Whose lines `linesStarting` reads. */
  only?: string[];
  except?: string[];
  /** Which days' files go when a new one begins. By default, those past the cache's lifetime. */
  daysToDrop?(days: number[], today: number): number[];
}

export const dayAt = (ms: number): number => Math.floor(ms / DAY_MS);

const dayOf = (name: string): number => Number(/-(\d+)\.jsonl$/.exec(name)?.[1]);
const isExpired = (day: number, today: number): boolean => (today - day) * DAY_MS >= CACHE_LIFETIME_MS;
const expiredDays = (days: number[], today: number): number[] => days.filter((day) => isExpired(day, today));
const isOf = (name: string, owners: string[]): boolean => owners.some((one) => name.startsWith(prefixOf(one)));

function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function readPart(path: string, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(end - start);
  const file = openSync(path, 'r');
  try {
    return bytes.subarray(0, readSync(file, bytes, { position: start }));
  } finally {
    closeSync(file);
  }
}

function linesFrom(path: string, position: number): { lines: string[]; end: number } {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  // A shorter file is a new one: somebody has emptied the cache.
  const start = size < position ? 0 : position;
  if (start === size) return { lines: [], end: size };
  const bytes = readPart(path, start, size);
  // The last line may still be on its way, and is then left for the next time.
  const lastBreak = Math.max(0, bytes.lastIndexOf('\n'));
  const length = parseJson(bytes.toString('utf8', lastBreak)) === undefined ? lastBreak : bytes.length;
  return { lines: bytes.toString('utf8', 0, length).split('\n').filter(Boolean), end: start + length };
}

/** As with any cache, no trouble with a file is an error. */
export function openCacheLog(
  env: Env,
  clock: Clock,
  topic: string,
  owner: string,
  { only, except = [], daysToDrop = expiredDays }: CacheLogOptions,
): CacheLog {
  const folder = (): string => join(userFolder('cache', env), topic);
  let pathStart: string | undefined;

  function pathOf(day: number): string {
    pathStart ??= join(folder(), prefixOf(owner));
    return `${pathStart}${day}.jsonl`;
  }

  function beginDay(today: number): void {
    mkdirSync(folder(), { recursive: true, mode: PRIVATE_FOLDER });
    const names = namesIn(folder());
    const dropped = daysToDrop([...new Set(names.map(dayOf))], today);
    for (const name of names) if (dropped.includes(dayOf(name))) rmSync(join(folder(), name), { force: true });
  }

  return {
    append(lines, atMs = clock.now()) {
      try {
        const path = pathOf(dayAt(atMs));
        if (!existsSync(path)) beginDay(dayAt(atMs));
        // The break comes first, so that a line which a killed run left unfinished spoils no other.
        appendFileSync(path, `\n${lines.join('\n')}`, { mode: PRIVATE_FILE });
        return true;
      } catch {
        return false;
      }
    },
    *linesStarting(prefix) {
      const today = dayAt(clock.now());
      const names = (orNothing(() => namesIn(folder())) ?? [])
        .filter((name) => !isExpired(dayOf(name), today) && (!only || isOf(name, only)) && !isOf(name, except))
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
    linesFrom: (day, position) => orNothing(() => linesFrom(pathOf(day), position)) ?? { lines: [], end: position },
  };
}

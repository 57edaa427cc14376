import { type CacheFile, openCache } from '../base/cache.ts';
import { type CacheLog, dayAt, openCacheLog } from '../base/cache-log.ts';
import { listOf, objectOf, parseJson } from '../base/json.ts';
import type { Clock, Env } from '../base/system.ts';
import { DAY_MS, HOUR_MS } from '../base/time.ts';

/** Google's free allowance for a Cloud project. */
export const DEFAULT_DAILY = 5000;
/** The share of the day's quota that bulk fetches and polls may use. The rest is for typed commands. */
export const BULK_SHARE = 0.9;

/**
 * What is dated up to this far ahead counts at once, since clocks get corrected. What is dated later was written while
 * the clock was wrong, and waits for its time, so that nothing counts for much more than a day.
 */
const CLOCK_SLACK_MS = HOUR_MS;
/** Two would do. The others are room for days that a wrong clock has made up. */
const DAYS_KEPT = 7;

/** A `quick` entry is no further request: it puts an earlier one down to quickness, as of a quick poll. */
type Kind = 'request' | 'quick';

interface Entry {
  atMs: number;
  command: string;
}

/** One day's entries in order of time, and how far its file has been read. */
type Day = Record<Kind, Entry[]> & { position: number };

interface Pause {
  fromMs: number;
  untilMs: number;
}

export interface LedgerFiles {
  log: CacheLog;
  /** Apart from the log, so that a search can look at it cheaply. */
  pause: CacheFile;
}

/** By number and not by age, so that a clock that jumps ahead wipes nothing. */
function daysToDrop(days: number[], today: number): number[] {
  const earlier = days.filter((day) => day < today).sort((a, b) => b - a);
  return earlier.slice(DAYS_KEPT);
}

/** They belong to no account, so signing out leaves them. */
export function ledgerFiles(env: Env, clock: Clock, endpoint: URL, project = ''): LedgerFiles {
  const owner = `${endpoint.origin} ${project}`;
  return {
    log: openCacheLog(env, clock, 'ledger', owner, { daysToDrop }),
    pause: openCache(env, clock, owner, '')('pauses'),
  };
}

function countUpTo(entries: Entry[], ms: number): number {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle] as Entry).atMs <= ms) low = middle + 1;
    else high = middle;
  }
  return low;
}

function insert(entries: Entry[], entry: Entry): void {
  entries.splice(countUpTo(entries, entry.atMs), 0, entry);
}

/**
 * The requests that all processes on this machine have made for one Cloud project in the last 24 hours. Whatever cannot
 * be written to `files` is kept in memory. Nothing is read until somebody asks, and then only what is new.
 */
export class Ledger {
  readonly daily: number;
  readonly #command: string;
  readonly #clock: Clock;
  readonly #files: LedgerFiles | undefined;
  readonly #days = new Map<number, Day>();
  #ownRequests = 0;
  #unsavedPause: Partial<Pause> | undefined;

  constructor(
    clock: Clock,
    { daily = DEFAULT_DAILY, command = 'other' }: { daily?: number; command?: string },
    files?: LedgerFiles,
  ) {
    this.daily = daily;
    this.#command = command;
    this.#clock = clock;
    this.#files = files;
  }

  get used(): number {
    return this.#count('request');
  }

  /** How many of the requests were put down to quickness. */
  get quickUsed(): number {
    return this.#count('quick');
  }

  /** How many requests were ever noted through this object. */
  get ownRequests(): number {
    return this.#ownRequests;
  }

  /** The busiest first. */
  get byCommand(): { key: string; count: number }[] {
    const counts = new Map<string, number>();
    for (const { command } of this.#counted('request', this.#clock.now()))
      counts.set(command, (counts.get(command) ?? 0) + 1);
    const groups = [...counts].map(([key, count]) => ({ key, count }));
    return groups.sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1));
  }

  noteRequest(): void {
    this.#ownRequests++;
    this.#note('request', 1);
  }

  /** Puts so many requests, which are already in `used`, down to quick polls. */
  noteQuick(requests: number): void {
    if (requests > 0) this.#note('quick', requests);
  }

  /** If no more requests were made. */
  msUntilUsedFallsTo(count: number): number {
    const nowMs = this.#clock.now();
    const lastToGo = this.#counted('request', nowMs).at(-1 - Math.max(0, Math.floor(count)));
    return lastToGo ? lastToGo.atMs + DAY_MS - nowMs : 0;
  }

  /** How much longer Google has said that the quota is spent; 0 if it has not. */
  get pausedMs(): number {
    const { fromMs, untilMs } = objectOf(this.#unsavedPause ?? this.#files?.pause.read());
    if (typeof fromMs !== 'number' || typeof untilMs !== 'number') return 0;
    const nowMs = this.#clock.now();
    return nowMs + CLOCK_SLACK_MS < fromMs ? 0 : Math.max(0, untilMs - nowMs);
  }

  /** For a day at most, since the quota is a day's. */
  pause(ms: number): Promise<void> {
    const fromMs = this.#clock.now();
    return this.#savePause({ fromMs, untilMs: fromMs + Math.min(ms, DAY_MS) });
  }

  endPause(): Promise<void> {
    return this.#savePause({});
  }

  async #savePause(pause: Partial<Pause>): Promise<void> {
    this.#unsavedPause = pause;
    const isSaved = await this.#files?.pause.write(pause);
    if (isSaved && this.#unsavedPause === pause) this.#unsavedPause = undefined;
  }

  #note(kind: Kind, times: number): void {
    const atMs = this.#clock.now();
    const command = this.#command;
    const lines = Array.from({ length: times }, () => JSON.stringify([atMs, kind, command]));
    if (this.#files?.log.append(lines, atMs)) return;
    for (const _ of lines) insert(this.#day(dayAt(atMs))[kind], { atMs, command });
  }

  #day(number: number): Day {
    const known = this.#days.get(number);
    if (known) return known;
    for (const old of daysToDrop([...this.#days.keys()], number)) this.#days.delete(old);
    const day = { request: [], quick: [], position: 0 };
    this.#days.set(number, day);
    return day;
  }

  #currentDay(number: number): Day {
    const day = this.#day(number);
    if (!this.#files) return day;
    const { lines, end } = this.#files.log.linesFrom(number, day.position);
    day.position = end;
    for (const line of lines) {
      const [atMs, kind, command] = listOf(parseJson(line));
      const isWhole =
        typeof atMs === 'number' && (kind === 'request' || kind === 'quick') && typeof command === 'string';
      if (isWhole) insert(day[kind], { atMs, command });
    }
    return day;
  }

  /** Of each day's entries, the stretch that counts now. */
  #spans(kind: Kind, nowMs: number): { entries: Entry[]; start: number; end: number }[] {
    const [afterMs, untilMs] = [nowMs - DAY_MS, nowMs + CLOCK_SLACK_MS];
    const spans = [];
    for (let number = dayAt(afterMs); number <= dayAt(untilMs); number++) {
      const entries = this.#currentDay(number)[kind];
      spans.push({ entries, start: countUpTo(entries, afterMs), end: countUpTo(entries, untilMs) });
    }
    return spans;
  }

  /** It is asked at every request of a bulk fetch, so it copies nothing. */
  #count(kind: Kind): number {
    return this.#spans(kind, this.#clock.now()).reduce((sum, { start, end }) => sum + end - start, 0);
  }

  /** The entries that count now, oldest first. */
  #counted(kind: Kind, nowMs: number): Entry[] {
    return this.#spans(kind, nowMs).flatMap(({ entries, start, end }) => entries.slice(start, end));
  }
}

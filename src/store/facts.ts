import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { CACHE_LIFETIME_MS, type Cache, removeExpired } from '../base/cache.ts';
import { objectOf } from '../base/json.ts';
import { PRIVATE_FOLDER } from '../base/private-files.ts';
import type { Clock } from '../base/system.ts';
import { type Instant, SECOND_MS, toMs } from '../base/time.ts';
import type { MessageFacts } from '../model/message-facts.ts';
import type { Conversation } from '../model/records.ts';
import { type Database, isSqliteError, openDatabase, requireSqlite } from './sqlite.ts';

/** Transactions here take about a millisecond, so a store that is busy for this long is locked. */
const BUSY_MS = SECOND_MS / 4;

/** Nothing here is worth waiting for the disk: what a power cut damages is noticed, and dropped. */
const SCHEMA = `
  PRAGMA disk.synchronous = OFF;
  PRAGMA disk.secure_delete = ON;
  CREATE TABLE IF NOT EXISTS disk.entries (key TEXT PRIMARY KEY, json TEXT, checksum INTEGER, at_ms INTEGER);
  CREATE INDEX IF NOT EXISTS disk.by_age ON entries (at_ms);`;

export interface StoredList {
  conversations: Conversation[];
  isCut: boolean;
  /** By the server's clock, and by this machine's. */
  listedAt: Instant;
  listedMs: number;
}

/** What reading a place found. Facts stand in for a read only over a period that was read whole. */
export interface StoredRead {
  /** The conversation's last activity at the time. */
  activity?: string;
  /** `messages`, oldest first, hold all that there were from this time on when the read began at `readAt`. */
  since: Instant;
  readAt: Instant;
  messages: MessageFacts[];
}

/** A poller keeps only the `latest` page, so that it stays cheap. An inbox keeps all that is `recent`. */
export type ReadKind = 'latest' | 'recent';

/** What search has shown of one conversation. */
export interface SearchFacts {
  /** For each read mark, the time just after the latest message that search found and did not call unread. */
  reached: Map<string, Instant>;
  /** The IDs and times of the messages that it leaves out. */
  omitted: Map<string, Instant>;
}

type AsJson<T> = { [Key in keyof T]: AsJsonValue<T[Key]> };
type AsJsonValue<T> = T extends Instant ? string : T extends Map<string, Instant> ? [string, string][] : T;

function asJson(_key: string, value: unknown): unknown {
  if (value instanceof Map) return [...value];
  return typeof value === 'bigint' ? String(value) : value;
}

const timesIn = (entries: [string, string][] = []): Map<string, Instant> =>
  new Map(entries.map(([id, time]) => [id, BigInt(time)]));

/**
 * What the processes of one account tell each other, in one SQLite file. It never holds a message's text. It only saves
 * requests: a store that is missing, damaged, locked or read-only knows nothing, and that is never an error.
 */
export class FactStore {
  readonly #path: string | undefined;
  readonly #clock: Clock;
  #database: Database | undefined;
  /** After any trouble it is left alone until the next turn, so that a poll waits for a lock only once. */
  #hasFailed = false;

  /** The file is opened on first use. A cache that is in memory gives a store that knows nothing. */
  constructor(cache: Cache, clock: Clock) {
    this.#path = cache('facts', { extension: 'sqlite' }).path;
    this.#clock = clock;
  }

  /** For one piece of work. Between them a store is closed, so that it can be deleted on any system. */
  static async during<T>(
    { cache, clock }: { cache: Cache; clock: Clock },
    work: (store: FactStore) => Promise<T>,
  ): Promise<T> {
    const store = new FactStore(cache, clock);
    return work(store).finally(() => store.close());
  }

  list(): StoredList | undefined {
    const stored = this.#get<StoredList>('list');
    return stored && { ...stored, listedAt: BigInt(stored.listedAt) };
  }

  saveList({ conversations, ...list }: StoredList): void {
    // A field that we do not know could hold text.
    const known = conversations.map(({ conversationId, displayName, conversationType, lastActiveTimestamp }) => ({
      conversationId,
      displayName,
      conversationType,
      lastActiveTimestamp,
    }));
    this.#set('list', { ...list, conversations: known }, list.listedAt);
    this.expire(list.listedAt);
  }

  /** Drops what was learnt more than 30 days before `now`. */
  expire(now: Instant): void {
    const expiredMs = toMs(now) - CACHE_LIFETIME_MS;
    this.#attempt((database) => database.prepare('DELETE FROM entries WHERE at_ms < ?').run(expiredMs));
  }

  readOf(kind: ReadKind, placeId: string): StoredRead | undefined {
    const stored = this.#get<StoredRead>(`${kind} ${placeId}`);
    return stored && { ...stored, since: BigInt(stored.since), readAt: BigInt(stored.readAt) };
  }

  /** It takes the place of what was known there. */
  saveRead(kind: ReadKind, placeId: string, read: StoredRead): void {
    this.#set(`${kind} ${placeId}`, read, read.readAt);
  }

  searchFactsOf(conversationId: string): SearchFacts {
    const stored = this.#get<SearchFacts>(`search ${conversationId}`);
    return { reached: timesIn(stored?.reached), omitted: timesIn(stored?.omitted) };
  }

  saveSearchFacts(conversationId: string, facts: SearchFacts, now: Instant): void {
    this.#set(`search ${conversationId}`, facts, now);
  }

  /** When the `recent` reads were last checked for messages that moved nothing, and from when on. */
  checked(): { since: Instant; at: Instant } | undefined {
    const stored = this.#get<{ since: Instant; at: Instant }>('checked');
    return stored && { since: BigInt(stored.since), at: BigInt(stored.at) };
  }

  saveChecked(checked: { since: Instant; at: Instant }): void {
    this.#set('checked', checked, checked.at);
  }

  /** Whether a message has been met that did not move its conversation's last activity. */
  hasUnmoved(): boolean {
    return this.#get('unmoved') !== undefined;
  }

  noteUnmoved(now: Instant): void {
    this.#set('unmoved', {}, now);
  }

  /** Takes the turn to poll until `untilMs`, unless another process has it at `nowMs`. */
  takeTurn(nowMs: number, untilMs: number): boolean {
    this.#hasFailed = false;
    // A turn that ends later than ours would was taken while the clock was ahead.
    const sql = `INSERT INTO entries (key, at_ms) VALUES ('turn', :untilMs)
      ON CONFLICT DO UPDATE SET at_ms = :untilMs WHERE at_ms NOT BETWEEN :nowMs + 1 AND :untilMs`;
    return this.#attempt((database) => database.prepare(sql).run({ nowMs, untilMs }).changes) !== 0;
  }

  endTurn(untilMs: number): void {
    this.#attempt((database) => database.prepare("DELETE FROM entries WHERE key = 'turn' AND at_ms = ?").run(untilMs));
  }

  close(): void {
    this.#database?.close();
    this.#database = undefined;
  }

  /** SQLite does not notice damage inside a row, so each has a checksum. */
  #get<T>(key: string): AsJson<T> | undefined {
    const sql = 'SELECT json, checksum FROM entries WHERE key = ?';
    const { json, checksum } = objectOf(this.#attempt((database) => database.prepare(sql).get(key)));
    return typeof json === 'string' && crc32(key + json) === checksum ? JSON.parse(json) : undefined;
  }

  #set(key: string, value: object, learntAt: Instant): void {
    const json = JSON.stringify(value, asJson);
    this.#attempt((database) =>
      database.prepare('REPLACE INTO entries VALUES (?, ?, ?, ?)').run(key, json, crc32(key + json), toMs(learntAt)),
    );
  }

  #attempt<T>(work: (database: Database) => T): T | undefined {
    if (!this.#path || this.#hasFailed) return undefined;
    try {
      return work(this.#database ?? this.#open(this.#path));
    } catch (error) {
      this.#hasFailed = true;
      this.close();
      if (isSqliteError(error, 'damaged')) discard(this.#path);
      return undefined;
    }
  }

  #open(path: string): Database {
    requireSqlite();
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    // The stores of tokens that are long gone.
    removeExpired(dirname(path), this.#clock);
    this.#database = openDatabase(path, BUSY_MS);
    this.#database.exec(SCHEMA);
    return this.#database;
  }
}

function discard(path: string): void {
  try {
    for (const suffix of ['', '-journal']) rmSync(path + suffix, { force: true });
  } catch {
    // Then it goes on knowing nothing.
  }
}

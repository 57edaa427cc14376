import { crc32 } from 'node:zlib';
import { AppError } from '../../base/errors.ts';
import type { Message } from '../../model/records.ts';
import type { Database } from '../../store/sqlite.ts';
import { type Line, type MessageFile, messageIn, stampOf } from '../message-file.ts';
import { type IndexedFile, indexedFiles, indexedSenders, SLOTS } from './database.ts';
import { TOKENS } from './pieces.ts';
import { staleFiles } from './stale.ts';
import { tokensOf } from './tokens.ts';
import { Vocabulary } from './vocabulary.ts';

// A changed file is noticed by its size and time. If its old part has the same checksum, only the new part is added.
// Otherwise its lines are matched to the rows by checksum, so that an edit re-indexes one message.

/** FTS5 is fast only while IDs rise, so this much is gathered and sorted before it is added. */
const BATCH_BYTES = 8 * 1024 * 1024;
const LINES_AT_A_TIME = 2000;

interface Entry {
  ms: number;
  place: [file: number, start: number, length: number, checksum: number];
  tokens: string;
}

/** One transaction's worth of additions. */
class Additions {
  readonly #database: Database;
  readonly #words: Set<string>;
  readonly #newWords: string[] = [];
  readonly #senders: Map<string, number>;
  #entries: Entry[] = [];
  #bytes = 0;

  constructor(database: Database) {
    this.#database = database;
    this.#words = new Set(new Vocabulary(database).words);
    this.#senders = new Map(indexedSenders(database).map(({ id, user }) => [user, id]));
  }

  add(file: number, message: Message, { bytes, start }: Line): void {
    const tokens = tokensOf(message, this.#noteWord);
    tokens.push(TOKENS.file(file), TOKENS.sender(this.#senderId(message)));
    const ms = Date.parse(message.createTime ?? '') || 0;
    this.#entries.push({ ms, place: [file, start, bytes.length, crc32(bytes) | 0], tokens: tokens.join(' ') });
    this.#bytes += bytes.length;
    if (this.#bytes >= BATCH_BYTES) this.#flush();
  }

  finish(): void {
    this.#flush();
    Vocabulary.add(this.#database, this.#newWords);
  }

  readonly #noteWord = (word: string): void => {
    if (this.#words.has(word)) return;
    // A copy, since a slice would keep its whole message in memory.
    const copy = Buffer.from(word).toString();
    this.#words.add(copy);
    this.#newWords.push(copy);
  };

  #senderId({ sender }: Message): number {
    const { userId, displayName, email, userType } = sender ?? {};
    const user = JSON.stringify({ userId, displayName, email, userType });
    if (!this.#senders.has(user)) {
      const { lastInsertRowid } = this.#database.prepare('INSERT INTO senders (user) VALUES (?)').run(user);
      this.#senders.set(user, Number(lastInsertRowid));
    }
    return this.#senders.get(user) as number;
  }

  #flush(): void {
    const addLine = this.#database.prepare('INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?, ?)');
    const addTokens = this.#database.prepare('INSERT INTO tokens (rowid, text) VALUES (?, ?)');
    let id = Number.NEGATIVE_INFINITY;
    for (const { ms, place, tokens } of this.#entries.sort((a, b) => a.ms - b.ms)) {
      const first = Math.floor(ms / 1000) * SLOTS;
      for (id = Math.max(id + 1, first); id < first + SLOTS && !addLine.run(id, ...place).changes; ) id++;
      if (id >= first + SLOTS) throw new AppError('failure', 'Over 65,536 messages were sent in one second.', '');
      addTokens.run(id, tokens);
    }
    [this.#entries, this.#bytes] = [[], 0];
  }
}

/** The lines that the index has of a file, by their content. Those of a rewritten file are mostly still there. */
function linesOf(database: Database, file: number): Map<number, number> {
  const rows = database.prepare('SELECT id, length, checksum FROM lines WHERE file = ? ORDER BY start').iterate(file);
  const ids = new Map<number, number>();
  for (const { id, length, checksum } of rows as Iterable<Record<'id' | 'length' | 'checksum', number>>) {
    const key = keyOf(length, checksum);
    // Where two cannot be told apart, both are dropped and added anew.
    ids.set(key, ids.has(key) ? Number.NaN : id);
  }
  return ids;
}

const keyOf = (length: number, checksum: number): number => (length % 2 ** 20) * 2 ** 32 + (checksum >>> 0);

/** Yields its progress: the bytes read since the previous yield. */
function* updateFile(
  database: Database,
  additions: Additions,
  file: MessageFile,
  before: IndexedFile,
): Generator<number> {
  const size = file.stats?.size ?? 0;
  const isAppended = size >= before.bytes && file.checksum(0, before.bytes) === before.checksum;
  const start = isAppended ? before : { ...before, bytes: 0, checksum: 0, count: 0, faults: 0 };
  const earlier = isAppended ? undefined : linesOf(database, before.id);
  // A line keeps its ID when it is dropped, so that no other message inherits its tokens.
  if (earlier) database.prepare('UPDATE lines SET file = 0 WHERE file = ?').run(before.id);
  const move = database.prepare('UPDATE lines SET file = ?, start = ? WHERE id = ? AND file = 0');
  let { bytes, count, faults } = start;
  let [reported, kept] = [bytes, 0];

  for (const line of file.lines(bytes)) {
    const id = earlier?.get(keyOf(line.bytes.length, crc32(line.bytes)));
    const isKept = Boolean(id && move.run(before.id, line.start, id).changes);
    const message = isKept ? undefined : messageIn(line.bytes);
    if (!isKept && !message && line.isOpen) break;
    if (message) additions.add(before.id, message, line);
    if (isKept || message) count++;
    else faults++;
    kept += Number(isKept);
    bytes = line.end;
    if ((count + faults) % LINES_AT_A_TIME === 0) {
      yield bytes - reported;
      reported = bytes;
    }
  }
  database
    .prepare('UPDATE files SET stamp = ?, bytes = ?, checksum = ?, count = ?, faults = ? WHERE id = ?')
    .run(stampOf(file.stats), bytes, file.checksum(start.bytes, bytes, start.checksum), count, faults, before.id);
  if (earlier) database.prepare('UPDATE about SET dropped = dropped + ?').run(before.count - kept);
  yield bytes - reported;
}

/** Brings the index up to date in one transaction, which is undone if the database is closed first. */
export function* update(folder: string, database: Database, files: Map<string, MessageFile>): Generator<number> {
  database.exec('PRAGMA disk.cache_size = -32000; BEGIN IMMEDIATE');
  database.exec("INSERT INTO tokens (tokens, rank) VALUES ('hashsize', 16000000)");
  const additions = new Additions(database);
  const addFile = database.prepare("INSERT OR IGNORE INTO files VALUES (NULL, ?, 'new', 0, 0, 0, 0)");
  // Another run may have done some of the work while this one waited.
  const { names } = staleFiles(folder, database, files);
  for (const name of names) addFile.run(name);
  const indexed = indexedFiles(database);
  for (const name of names) {
    const file = files.get(name) as MessageFile;
    yield* file.whileOpen(updateFile(database, additions, file, indexed.get(name) as IndexedFile));
  }
  additions.finish();
  database.exec('UPDATE about SET generation = generation + 1; COMMIT; PRAGMA disk.cache_size = -2000');
}

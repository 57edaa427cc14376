import { compareInstants, contains, type Instant, toMs } from '../../base/time.ts';
import type { Counting } from '../../model/counts.ts';
import { type Message, timeOf, type User } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import type { Database } from '../../store/sqlite.ts';
import { type MessageFile, StoredLine, type Tally } from '../message-file.ts';
import type { Found, Lookup, MessageSource } from '../store.ts';
import { countRows, type Rows } from './count.ts';
import { aboutIndex, type IndexedFile, indexedFiles, indexedSenders, SLOTS } from './database.ts';
import { type Expression, expressionOf, type Known, sureExpressionOf } from './expression.ts';
import { Vocabulary } from './vocabulary.ts';

/** Most questions need only the first few candidates. */
const FIRST_BATCH = 32;
const LARGEST_BATCH = 4096;
/** The fewer messages are alive at once, the less time goes on collecting garbage. */
const MOST_HELD = 32;
const FARTHEST_SECOND = 2 ** 37 - 1;

type Row = [id: number, file: number, start: number, length: number, checksum: number];

const secondOf = (row: Row | undefined): number => Math.floor((row?.[0] ?? 0) / SLOTS);
const secondAt = (time: Instant): number =>
  Math.max(-FARTHEST_SECOND, Math.min(FARTHEST_SECOND, Math.floor(toMs(time) / 1000)));

/** A conversation's messages, and the name of their file. */
export interface NamedFile {
  name: string;
  file: MessageFile;
}

/** Finds messages through an index that is up to date. It proposes the candidates, and the matcher decides. */
export class IndexSearch implements MessageSource {
  readonly #database: Database;
  readonly #known: Known;
  readonly #tallies = new Map<string, IndexedFile>();
  readonly #files = new Map<number, { conversationId: string; file: MessageFile; rank: number }>();
  readonly #statements = new Map<string, ReturnType<Database['prepare']>>();
  readonly #indexedFiles: number;
  #vocabulary: Vocabulary | undefined;

  constructor(database: Database, files: Map<string, NamedFile>) {
    const indexed = indexedFiles(database);
    for (const [conversationId, { name, file }] of files) {
      const known = indexed.get(name) as IndexedFile;
      this.#tallies.set(conversationId, known);
      this.#files.set(known.id, { conversationId, file, rank: this.#files.size });
    }
    this.#database = database;
    this.#indexedFiles = indexed.size;
    this.#known = {
      vocabulary: () => {
        this.#vocabulary ??= new Vocabulary(database);
        return this.#vocabulary;
      },
      senders: new Map(indexedSenders(database).map(({ id, user }) => [id, JSON.parse(user)])),
      files: new Map([...this.#tallies].map(([conversationId, { id }]) => [conversationId, id])),
    };
  }

  senders(): User[] {
    return [...this.#known.senders.values()];
  }

  tally(conversationId: string): (Tally & { stamp: string }) | undefined {
    return this.#tallies.get(conversationId);
  }

  get hasDroppedLines(): boolean {
    return aboutIndex(this.#database).dropped > 0;
  }

  /** A batch holds whole seconds. */
  *find(lookup: Lookup, expression = expressionOf(lookup.term, lookup.facts, this.#known)): Generator<Found[]> {
    const { range, isOldestFirst } = lookup;
    let first = range.since === undefined ? -FARTHEST_SECOND : secondAt(range.since) - 1;
    let last = range.until === undefined ? FARTHEST_SECOND : secondAt(range.until);
    const edges = [first, first + 1, last - 1, last];

    for (let size = FIRST_BATCH, isOver = !expression; !isOver; ) {
      const rows = this.#rows(expression, first, last, isOldestFirst, size);
      const open = secondOf(rows.at(-1));
      isOver = rows.length < size;
      const whole = isOver ? rows : rows.filter((row) => secondOf(row) !== open);
      let found: Found[] = [];
      for (let at = 0, end = 0; at < whole.length; at = end) {
        const second = secondOf(whole[at]);
        while (end < whole.length && secondOf(whole[end]) === second) end++;
        for (const one of this.#matchesIn(whole.slice(at, end), lookup))
          if (!edges.includes(second) || contains(range, timeOf(one.message))) found.push(one);
        if (found.length < MOST_HELD) continue;
        yield found;
        found = [];
      }
      yield found;
      if (isOldestFirst) first = open;
      else last = open;
      size = whole.length === 0 ? size * 4 : Math.min(LARGEST_BATCH, size * 2);
    }
  }

  count(lookup: Lookup, { by }: Counting): Iterable<Page<Message>> | undefined {
    const { term, facts, range, conversationIds } = lookup;
    const [possible, sure] = [expressionOf, sureExpressionOf].map((of) => of(term, facts, this.#known));
    if (!sure || (possible === true && sure !== true)) return undefined;
    const files = [...this.#files].flatMap(([id, { conversationId }]) =>
      conversationIds.has(conversationId) ? id : [],
    );
    const isEveryRow = files.length === this.#indexedFiles && !this.hasDroppedLines;
    const [first, end] = [
      secondAt(range.since ?? 0n),
      range.until === undefined ? FARTHEST_SECOND : secondAt(range.until),
    ];
    const rows: Rows = {
      expression: sure,
      ids: [BigInt(first * SLOTS), BigInt(end * SLOTS - 1)],
      files: isEveryRow ? undefined : files,
    };
    const counted = countRows(this.#database, this.#known, rows, by);
    const unsure = this.find(lookup, sure !== true && sure !== possible && `${possible} NOT ${sure}`);
    return (function* () {
      for (const alike of counted) yield { records: [], alike };
      for (const batch of unsure) yield { records: batch.map(({ message }) => message) };
    })();
  }

  close(): void {
    this.#database.close();
  }

  #rows(expression: Expression, first: number, last: number, isOldestFirst: boolean, size: number): Row[] {
    const isAll = expression === true;
    const [id, source] = isAll
      ? ['id', 'lines WHERE']
      : ['tokens.rowid', 'tokens CROSS JOIN lines ON id = tokens.rowid WHERE tokens MATCH ? AND'];
    // One joined string reaches JavaScript several times faster than the separate rows would.
    const sql = `SELECT group_concat(concat_ws(',', id, file, start, length, checksum), '],[') AS rows FROM (
      SELECT lines.* FROM ${source} ${id} BETWEEN ? AND ? ORDER BY ${id} ${isOldestFirst ? '' : 'DESC'} LIMIT ?)`;
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    // FTS5 ignores a bound that is not an integer by type.
    const bounds = [BigInt(first * SLOTS), BigInt((last + 1) * SLOTS - 1), size];
    const [{ rows }] = statement.all(...(isAll ? [] : [expression]), ...bounds) as [{ rows: string | null }];
    return rows ? JSON.parse(`[[${rows}]]`) : [];
  }

  /** For the rows of one second. Messages of one instant keep the order that their files have. */
  #matchesIn(rows: Row[], { conversationIds, matches, isOldestFirst }: Lookup): Found[] {
    const rankOf = ([, file]: Row): number => this.#files.get(file)?.rank ?? 0;
    const found: Found[] = [];
    if (rows.length > 1) rows.sort((a, b) => rankOf(a) - rankOf(b) || a[2] - b[2]);
    for (const [, file, start, length, checksum] of rows) {
      const known = this.#files.get(file);
      if (!known || !conversationIds.has(known.conversationId)) continue;
      const ref = new StoredLine(known.file, start, length, checksum);
      const message = ref.load();
      if (matches(message)) found.push({ message, ref });
    }
    if (found.length < 2) return found;
    const seen = new Set<string>();
    const sorted = found
      .filter(({ message: { messageId } }) => !seen.has(messageId) && seen.add(messageId))
      .map((one) => ({ ...one, time: timeOf(one.message) }))
      .sort((a, b) => compareInstants(b.time, a.time));
    return isOldestFirst ? sorted.reverse() : sorted;
  }
}

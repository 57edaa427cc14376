import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { PRIVATE_FILE, unlessMissing } from '../../base/private-files.ts';
import { MICROSECOND } from '../../base/time.ts';
import { type Message, timeOf } from '../../model/records.ts';
import { threadKey } from '../../model/threads.ts';
import { type MessageFile, messageIn, StoredLine } from '../message-file.ts';

const COLUMNS = { start: 0, length: 1, checksum: 2, microseconds: 3, thread: 4, sender: 5 };
const WIDTH = Object.keys(COLUMNS).length;
const CELL_BYTES = Float64Array.BYTES_PER_ELEMENT;
/** A file begins with the checksum of its rows, started from this. Raise it when the columns change. */
const LAYOUT = 1;

/** 48 bits, which a cell holds exactly. */
const numberFor = (key: string): number => Number.parseInt(hash('sha1', key).slice(0, 12), 16);
const bytesOf = (cells: Float64Array): Uint8Array => new Uint8Array(cells.buffer, cells.byteOffset, cells.byteLength);

/** The rows of a saved table, or none if it is missing or damaged. */
function savedCells(path: string): Float64Array {
  const bytes = unlessMissing(() => readFileSync(path)) ?? Buffer.alloc(0);
  const isWhole = bytes.length >= CELL_BYTES && bytes.readDoubleLE() === crc32(bytes.subarray(CELL_BYTES), LAYOUT);
  if (!isWhole) return new Float64Array();
  return new Float64Array(bytes.buffer, bytes.byteOffset + CELL_BYTES, bytes.length / CELL_BYTES - 1);
}

/**
 * A row of numbers for each message of a file: all that it takes to lay out pages and to tell which have changed, and
 * no words. Parsing a large conversation again for one new message would take seconds.
 */
export class LineTable {
  readonly count: number;
  readonly #file: MessageFile;
  readonly #cells: Float64Array;

  private constructor(file: MessageFile, cells: Float64Array) {
    this.#file = file;
    this.#cells = cells;
    this.count = cells.length / WIDTH;
  }

  /** Parses only the lines that differ from the table at `path`, and saves the new table there. */
  static update(file: MessageFile, expected: number, path: string): LineTable {
    const before = savedCells(path);
    let cells = new Float64Array(expected * WIDTH);
    let at = 0;
    for (const { bytes, start } of file.lines()) {
      const checksum = crc32(bytes);
      const isKnown = before[at + COLUMNS.length] === bytes.length && before[at + COLUMNS.checksum] === checksum;
      const message = isKnown ? undefined : messageIn(bytes);
      if (!isKnown && !message) continue;
      if (at === cells.length) cells = widened(cells);
      if (message) cells.set(factsOf(message), at + COLUMNS.microseconds);
      else for (let cell = at + COLUMNS.microseconds; cell < at + WIDTH; cell++) cells[cell] = before[cell] as number;
      cells[at + COLUMNS.start] = start;
      cells[at + COLUMNS.length] = bytes.length;
      cells[at + COLUMNS.checksum] = checksum;
      at += WIDTH;
    }
    cells = cells.subarray(0, at);
    const head = Buffer.alloc(CELL_BYTES);
    head.writeDoubleLE(crc32(bytesOf(cells), LAYOUT));
    writeFileSync(path, head, { mode: PRIVATE_FILE });
    writeFileSync(path, bytesOf(cells), { flag: 'a' });
    return new LineTable(file, cells);
  }

  readonly length = (row: number): number => this.#cell(row, COLUMNS.length);
  readonly checksum = (row: number): number => this.#cell(row, COLUMNS.checksum);
  /** With the microseconds as a fraction. 0 for a message that has no time. */
  readonly ms = (row: number): number => this.#cell(row, COLUMNS.microseconds) / 1000;
  readonly thread = (row: number): number => this.#cell(row, COLUMNS.thread);
  readonly sender = (row: number): number => this.#cell(row, COLUMNS.sender);

  load(row: number): Message {
    return new StoredLine(this.#file, this.#cell(row, COLUMNS.start), this.length(row), this.checksum(row)).load();
  }

  #cell(row: number, column: number): number {
    return this.#cells[row * WIDTH + column] as number;
  }
}

/** The last three columns. */
function factsOf(message: Message): number[] {
  const { userId, email, displayName } = message.sender ?? {};
  const sender = userId ?? email ?? displayName ?? '';
  return [Number(timeOf(message) / MICROSECOND), numberFor(threadKey(message)), numberFor(sender)];
}

function widened(cells: Float64Array): Float64Array<ArrayBuffer> {
  const wider = new Float64Array(2 * cells.length + WIDTH);
  wider.set(cells);
  return wider;
}

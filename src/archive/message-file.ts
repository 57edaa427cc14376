import { closeSync, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { parseJson } from '../base/json.ts';
import { unlessMissing } from '../base/private-files.ts';
import { isMessage } from '../model/record-shapes.ts';
import type { Message } from '../model/records.ts';

const CHUNK_BYTES = 1024 * 1024;
/** Messages that are read one after another mostly lie close together, on either side. */
const BLOCK_BYTES = 16 * 1024;
/** Some systems allow a process only 256. */
const MOST_OPEN = 200;
const [NEWLINE, RETURN] = [0x0a, 0x0d];
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const NO_BLOCK = { start: 0, bytes: Buffer.alloc(0) as Buffer, space: Buffer.alloc(0) as Buffer };

/** A line that is not empty, without its line end. Its bytes are valid only until the next line is read. */
export interface Line {
  bytes: Buffer;
  start: number;
  /** Where the next line begins. */
  end: number;
  /** It has no line end, so a run may have been killed while writing it, or be writing it now. */
  isOpen: boolean;
}

/** How many messages a file holds, and how many lines that are not messages. */
export interface Tally {
  count: number;
  faults: number;
}

/** Tells whether a file has changed. */
export const stampOf = (stats: Stats | undefined): string => (stats ? `${stats.size} ${stats.mtimeMs}` : '');

export function messageIn(bytes: Buffer): Message | undefined {
  const value = parseJson(bytes.toString());
  return isMessage(value) ? value : undefined;
}

/**
 * A file of messages. It opens on first use and stays open, so it is seldom disturbed when an export replaces it. On
 * Windows that would keep every export from replacing it, so there it is open only while it is read.
 */
export class MessageFile {
  static readonly #inUse = new Set<MessageFile>();
  readonly path: string;
  #opened: { descriptor?: number; stats?: Stats } | undefined;
  #block = NO_BLOCK;
  #holds = 0;

  constructor(path: string) {
    this.path = path;
  }

  static sizeOf(path: string): number {
    return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  static tallyOf(path: string): Tally {
    const [file, tally] = [new MessageFile(path), { count: 0, faults: 0 }];
    for (const _ of file.messages(tally));
    file.close();
    return tally;
  }

  /** As it was when opened. Undefined if it is missing, which reads as empty. */
  get stats(): Stats | undefined {
    const { stats } = this.#open();
    this.#letGo();
    return stats;
  }

  /** For reads that have to see one version of the file. */
  *whileOpen<T>(reads: Iterable<T>): Generator<T> {
    this.#holds++;
    try {
      yield* reads;
    } finally {
      this.#holds--;
      this.#letGo();
    }
  }

  lines(from = 0): Generator<Line> {
    // It may be of an earlier version than these lines.
    this.#block = NO_BLOCK;
    return this.whileOpen(this.#lines(from));
  }

  /** Counts the lines into `tally` as it goes. An unfinished last line is not a fault. */
  *messages(tally: Tally = { count: 0, faults: 0 }): Generator<[Message, Line]> {
    for (const line of this.lines()) {
      const message = messageIn(line.bytes);
      if (message) {
        tally.count++;
        yield [message, line];
      } else if (!line.isOpen) tally.faults++;
    }
  }

  /** The bytes are valid only until the next call. */
  bytesAt(start: number, length: number): Buffer {
    let block = this.#block;
    if (start < block.start || start + length > block.start + block.bytes.length) {
      const from = start - (start % BLOCK_BYTES);
      const size = Math.max(BLOCK_BYTES + 2048, start + length - from);
      const space = block.space.length === size ? block.space : Buffer.allocUnsafe(size);
      block = { start: from, bytes: this.#read(space, from), space };
      this.#block = block;
    }
    return block.bytes.subarray(start - block.start, start - block.start + length);
  }

  /** `earlier` is the checksum of what comes before `from`. */
  checksum(from: number, to: number, earlier = 0): number {
    const space = Buffer.allocUnsafe(Math.min(to - from, CHUNK_BYTES));
    let sum = earlier;
    for (let offset = from; offset < to; offset += space.length)
      sum = crc32(this.#read(space.subarray(0, to - offset), offset), sum);
    return sum;
  }

  close(): void {
    if (this.#opened?.descriptor !== undefined) closeSync(this.#opened.descriptor);
    this.#opened = undefined;
    MessageFile.#inUse.delete(this);
  }

  *#lines(from: number): Generator<Line> {
    const to = this.stats?.size ?? 0;
    let space = Buffer.allocUnsafe(Math.max(0, Math.min(to - from, CHUNK_BYTES)));
    for (let offset = from; offset < to; ) {
      const chunk = this.#read(space.subarray(0, to - offset), offset);
      const isLast = chunk.length < space.length || offset + chunk.length === to;
      let at = offset === 0 && chunk.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0;
      while (at < chunk.length) {
        const newline = chunk.indexOf(NEWLINE, at);
        if (newline < 0 && !isLast) break;
        let stop = newline < 0 ? chunk.length : newline;
        while (stop > at && chunk[stop - 1] === RETURN) stop--;
        const next = newline < 0 ? chunk.length : newline + 1;
        if (stop > at)
          yield { bytes: chunk.subarray(at, stop), start: offset + at, end: offset + next, isOpen: newline < 0 };
        at = next;
      }
      if (isLast) return;
      if (at <= 3) space = Buffer.allocUnsafe(space.length * 2);
      offset += at;
    }
  }

  #letGo(): void {
    if (process.platform === 'win32' && this.#holds === 0) this.close();
  }

  #open(): { descriptor?: number; stats?: Stats } {
    if (this.#opened) return this.#opened;
    const [oldest] = MessageFile.#inUse.add(this);
    if (MessageFile.#inUse.size > MOST_OPEN) oldest?.close();
    const descriptor = unlessMissing(() => openSync(this.path, 'r'));
    this.#opened = { descriptor, stats: descriptor === undefined ? undefined : fstatSync(descriptor) };
    return this.#opened;
  }

  #read(space: Buffer, offset: number): Buffer {
    const { descriptor } = this.#open();
    const length = descriptor === undefined ? 0 : readSync(descriptor, space, 0, space.length, offset);
    this.#letGo();
    return space.subarray(0, length);
  }
}

/** The line is no longer what it was when its place was noted. */
export class LineChanged extends Error {}

/** A message, by its place in a file. */
export class StoredLine {
  readonly file: MessageFile;
  readonly start: number;
  readonly length: number;
  readonly checksum: number;

  constructor(file: MessageFile, start: number, length: number, checksum: number) {
    this.file = file;
    this.start = start;
    this.length = length;
    this.checksum = checksum | 0;
  }

  static of(file: MessageFile, { start, bytes }: Line): StoredLine {
    return new StoredLine(file, start, bytes.length, crc32(bytes));
  }

  load(): Message {
    const bytes = this.file.bytesAt(this.start, this.length);
    if ((crc32(bytes) | 0) !== this.checksum)
      throw new LineChanged(`${this.file.path} changed while it was being read.`);
    return JSON.parse(bytes.toString());
  }
}

import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { AppError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { isMessage } from '../model/record-shapes.ts';
import type { Message } from '../model/records.ts';

const CHUNK_BYTES = 1024 * 1024;
const READ_AHEAD_BYTES = 32 * 1024;
const NEWLINE = 0x0a;

/** Where a message is stored, so that it need not be held in memory. */
export interface FileLine {
  path: string;
  start: number;
  length: number;
}

/**
 * A pattern over UTF-8 bytes that finds every line holding the word, in any case or Unicode form. Searching the bytes
 * and parsing only those lines is what makes a search several times faster than parsing them all.
 */
export function bytePattern(word: string): RegExp | undefined {
  const [letters] = (word.normalize('NFC').match(/[\p{L}\p{N}]+/gu) ?? []).sort((a, b) => b.length - a.length);
  if (!letters) return undefined;
  const bytesOf = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');
  const alternatives = [...letters].slice(0, 32).map((letter) => {
    const cases = [letter, letter.toLowerCase(), letter.toUpperCase(), ...(/[σς]/iu.test(letter) ? 'σς' : '')];
    return `(?:${[...new Set(cases.flatMap((form) => [form, form.normalize('NFD')]))].map(bytesOf).join('|')})`;
  });
  return new RegExp(alternatives.join(''), 'g');
}

function damaged(path: string, detail: string): AppError {
  return new AppError('failure', `${path} ${detail}.`, 'Fetch it anew: run the same export command with --refresh.');
}

function parseLine(bytes: Buffer, start: number, length: number, path: string): Message {
  const message = parseJson(bytes.toString('utf8', start, start + length));
  if (!isMessage(message)) throw damaged(path, 'holds a line that is not a message');
  return message;
}

/** The messages in the first `size` bytes of a file; with a pattern, only those whose line it matches. */
export function* scan(path: string, size: number, pattern?: RegExp): Generator<[Message, FileLine]> {
  if (size === 0) return;
  if (!existsSync(path)) throw damaged(path, 'is missing');
  const file = openSync(path, 'r');
  try {
    let buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
    for (let offset = 0; offset < size; ) {
      const wanted = Math.min(buffer.length, size - offset);
      const chunk = buffer.subarray(0, readSync(file, buffer, 0, wanted, offset));
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (chunk.length < wanted || (offset + wanted === size && end < wanted))
        throw damaged(path, 'was changed or cut short');
      if (end === 0) buffer = Buffer.allocUnsafe(buffer.length * 2);

      const haystack = pattern && chunk.toString('latin1', 0, end);
      for (let start = 0; start < end; ) {
        if (pattern && haystack) {
          pattern.lastIndex = start;
          const match = pattern.exec(haystack);
          if (!match) break;
          start = haystack.lastIndexOf('\n', match.index) + 1;
        }
        const length = chunk.indexOf(NEWLINE, start) - start;
        yield [parseLine(chunk, start, length, path), { path, start: offset + start, length }];
        start += length + 1;
      }
      offset += end;
    }
  } finally {
    closeSync(file);
  }
}

function readBytes({ path, start, length }: FileLine): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes, 0, length, start));
  } finally {
    closeSync(file);
  }
}

/** Lines that lie close together are read in one go. */
export function readLines(lines: FileLine[]): Message[] {
  const blocks = new Map<string, { start: number; bytes: Buffer }>();
  return lines.map(({ path, start, length }) => {
    let block = blocks.get(path);
    if (!block || start < block.start || start + length > block.start + block.bytes.length) {
      block = { start, bytes: readBytes({ path, start, length: Math.max(length, READ_AHEAD_BYTES) }) };
      blocks.set(path, block);
    }
    return parseLine(block.bytes, start - block.start, length, path);
  });
}

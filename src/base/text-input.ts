import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { AppError, errorCode, messageOf, usageError } from './errors.ts';

const KIB = 1024;
const LARGEST_INPUT = KIB * KIB;

const sizeText = (bytes: number): string => (bytes < LARGEST_INPUT ? `${bytes / KIB} KiB` : `${bytes / KIB / KIB} MiB`);

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission was denied',
};

/** The text of a file or stream that a user supplied, whatever byte-order mark and line ends it was saved with. */
export async function readText(source: string | Readable, largest = LARGEST_INPUT): Promise<string> {
  const label = typeof source === 'string' ? source : 'standard input';
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof source === 'string' ? createReadStream(source) : source) {
      size += chunk.length;
      if (size > largest) throw usageError(`Cannot use ${label}: it is over ${sizeText(largest)}.`, 'Make it smaller.');
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw usageError(`Cannot read ${label}: ${CAUSES[errorCode(error) ?? ''] ?? messageOf(error)}.`, 'Check the path.');
  }

  const bytes = Buffer.concat(chunks);
  const text = legacyHookDecode(bytes);
  if (text.includes('\0') || (text.includes('\ufffd') && !isUtf8(bytes))) {
    throw usageError(`Cannot use ${label}: it is not UTF-8 text.`, 'Save it as UTF-8 and try again.');
  }
  return text.replace(/\r\n?/g, '\n');
}

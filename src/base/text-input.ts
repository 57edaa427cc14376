import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { AppError, errorCode, messageOf, usageError } from './errors.ts';

const LARGEST_INPUT = 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission was denied',
};

/** The text of a file or stream that a user supplied, whatever byte-order mark and line ends it was saved with. */
export async function readText(source: string | Readable): Promise<string> {
  const label = typeof source === 'string' ? source : 'standard input';
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof source === 'string' ? createReadStream(source) : source) {
      size += chunk.length;
      if (size > LARGEST_INPUT) throw usageError(`Cannot use ${label}: it is over 1 MiB.`, 'Give a smaller input.');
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

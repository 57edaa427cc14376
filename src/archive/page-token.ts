import { crc32 } from 'node:zlib';
import { usageError } from '../base/errors.ts';
import { objectOf, parseJson, textOf } from '../base/json.ts';
import { loadRange, type Range, storeRange } from '../base/time.ts';

/** Where a search goes on: in this range, after so many matches. It holds when messages are added later. */
export interface Bookmark {
  range: Range;
  skip: number;
}

export function tokenFor(question: string, { range, skip }: Bookmark): string {
  return Buffer.from(JSON.stringify({ question: crc32(question), ...storeRange(range), skip })).toString('base64url');
}

export function bookmarkIn(token: string, question: string): Bookmark {
  const { question: asked, since, until, skip } = objectOf(parseJson(Buffer.from(token, 'base64url').toString()));
  if (asked !== crc32(question) || !Number.isSafeInteger(skip)) {
    throw usageError(
      'The page token is not from this export, or comes from another query.',
      'Give the complete token, with the same command and filters as before.',
    );
  }
  return { range: loadRange({ since: textOf(since), until: textOf(until) }), skip: Number(skip) };
}

import { sha256 } from '@noble/hashes/sha2.js';

/** The form in which names and keywords are compared: one case, one Unicode form, plain spaces, quotes and dashes. */
export function fold(text: string): string {
  return text
    .normalize('NFKC')
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replace(/[‘’‚]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u200b\u200e\u200f\ufeff]|\ufe0f/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

const NOT_ASCII = /[^\0-\x7f]/;
/** Letters whose stroke is no separate mark. */
const STROKED: Record<string, string> = { ø: 'o', Ø: 'O', ł: 'l', Ł: 'L', đ: 'd', Đ: 'D' };

/** Also without the vowel points of Hebrew and Arabic. */
export function withoutAccents(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text
    .normalize('NFD')
    .replace(/[\u0300-\u036f\u05b0-\u05bc\u064b-\u0652]|[øØłŁđĐ]/g, (found) => STROKED[found] ?? '')
    .normalize('NFC');
}

/** As `fold`, and without the accents that people leave out when they type. */
export function foldAccents(text: string): string {
  if (NOT_ASCII.test(text)) return withoutAccents(fold(text));
  return text
    .toLowerCase()
    .replace(/[\t-\r]\s*| \s+/g, ' ')
    .trim();
}

/** Whether a word of the name starts with `part`. Scripts that are written without spaces have no word to start. */
export function startsWordOf(name: string, part: string): boolean {
  const [whole, wanted] = [foldAccents(name), foldAccents(part)];
  if (!wanted || !whole.includes(wanted)) return false;
  return (
    /^[^\p{L}\p{N}]|^[\u0e00-\u0eff\u2e80-\ud7af]/u.test(wanted) ||
    new RegExp(`(?<![\\p{L}\\p{N}])${escapeRegExp(wanted)}`, 'u').test(whole)
  );
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

export const twoDigits = (value: number): string => String(value).padStart(2, '0');

export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** A value as one word of a command that we suggest. */
export function shellWord(value: string): string {
  return /^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`;
}

export function isEmail(text: string): boolean {
  return /^[^\s@<>",;]+@[^\s@<>",;]+$/.test(text);
}

export function digest(text: string, length: number): string {
  // node:crypto takes longer to load than all the digests of a usual run take to work out.
  return Buffer.from(sha256(Buffer.from(text)))
    .toString('hex')
    .slice(0, length);
}

import { sha256 } from '@noble/hashes/sha2.js';
import { baseLetters } from './letters.ts';

/** Soft hyphens, joiners, marks of direction and the like. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const NOT_ASCII = /[^\0-\x7f]/;

/** The form in which names and keywords are compared: one case, one Unicode form, plain spaces, quotes and dashes. */
export function fold(text: string): string {
  // Lower case comes first too, since the capital ẞ reaches "ss" only by way of ß.
  return text
    .replace(INVISIBLE, '')
    .normalize('NFKC')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replace(/[‘’‚‛ʻʼ]/g, "'")
    .replace(/[“”„‟«»]/g, '"')
    .replace(/\p{Dash}/gu, '-')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Also without invisible marks, and with one form for letters that readers take for the same. Case may be lost. */
export function withoutAccents(text: string): string {
  return NOT_ASCII.test(text) ? baseLetters(text.replace(INVISIBLE, '')) : text;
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

/**
 * Nothing tells cmd.exe from PowerShell, and both know double quotes. Where one of them would still expand something,
 * the word has PowerShell's escapes. cmd.exe then passes on a stray backtick, but runs nothing.
 */
function windowsWord(value: string): string {
  if (/^(?!@)[\w@+=:./\\-]+$/.test(value)) return value;
  const expanded = /%.*%/s.test(value) ? /[$`“”„%]/g : /[$`“”„]/g;
  const escaped = value.replace(expanded, '`$&');
  // Backslashes are special only before a quote.
  return `"${escaped.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '""')}"`;
}

/** A value as one word of a command that we suggest. Git Bash and its like set MSYSTEM. */
export function shellWord(value: string): string {
  if (process.platform === 'win32' && !process.env.MSYSTEM) return windowsWord(value);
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

/** Runs a sticky or global pattern from this position. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

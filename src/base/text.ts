import { sha256 } from '@noble/hashes/sha2.js';

/** The form in which names and keywords are compared: one case, one Unicode form, plain spaces and quotes. */
export function fold(text: string): string {
  return text
    .normalize('NFKC')
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replace(/[‘’]/g, "'")
    .replace(/[\u200b\u200e\u200f\ufeff]|\ufe0f/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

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

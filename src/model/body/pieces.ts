import type { Style } from './rich-text.ts';

export interface Mention {
  userId?: string;
  email?: string;
  name?: string;
}

/** A part of a paragraph. The sources of its pieces, joined, are the paragraph. */
export type Piece = { source: string } & (
  | { kind: 'text' | 'address' | 'closing' }
  | { kind: 'opening'; styles: Style[] }
  | { kind: 'code' | 'tag'; text: string }
  | { kind: 'mention'; mention: Mention }
  | { kind: 'link'; address: string; label: Piece[]; labelAt: number }
);

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\xa0' };

function entityValue(name: string): string | undefined {
  const code = Number(name.replace('#', '0'));
  return name.startsWith('#') && code <= 0x10ffff ? String.fromCodePoint(code) : ENTITIES[name];
}

/** The value of a tag's attribute or a link's target. There, backslashes and entities are always escapes. */
export function decoded(value: string): string {
  return value.replace(
    /\\([!-/:-@[-`{-~])|&(amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
    (found, mark, name) => mark ?? entityValue(name) ?? found,
  );
}

export type Link = Piece & { kind: 'link' };

/** The link's source, with other words in place of its label's. */
export function withLabel({ source, label, labelAt }: Link, words: string): string {
  const length = label.reduce((sum, piece) => sum + piece.source.length, 0);
  return source.slice(0, labelAt) + words + source.slice(labelAt + length);
}

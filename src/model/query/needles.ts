import { foldAccents } from '../../base/text.ts';
import type { Leaf } from './term.ts';

/** The folded texts that a message has to hold, all of them, to meet a leaf. */
export function needlesOf({ kind, value }: Leaf): string[] {
  if (kind === 'word') return foldAccents(value).split(' ');
  return kind === 'phrase' || kind === 'file' ? [foldAccents(value)] : [];
}

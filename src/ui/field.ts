import { Input } from '@earendil-works/pi-tui';
import { safeLine } from '../base/safe-text.ts';

/** More than any query or name needs. */
const LONGEST_LINE = 1000;

/** Somewhere that text can be typed or pasted. */
export interface Field {
  /** How many more bytes it takes. */
  readonly room: number;
  paste(text: string): void;
}

/** A field of one line. */
export class LineField extends Input implements Field {
  override focused = true;

  get room(): number {
    return LONGEST_LINE - Buffer.byteLength(this.getValue());
  }

  paste(text: string): void {
    this.handleInput(`\x1b[200~${safeLine(text)}\x1b[201~`);
  }
}

const PASTE = { start: '\x1b[200~', end: '\x1b[201~' };
/** A key with a name, or one of the terminal's reports. A second Esc in front stands for Alt. */
const SEQUENCE = /\x1b\x1b?(?:\[M.{3}|\[\[[A-E]|\[[0-?]*[$@-~]|O\d*[@-~]|[\]P_][^\x07\x1b]{0,256}(?:\x07|\x1b\\))/su;
/** WezTerm sends a plain Esc, and then its release as a sequence. */
const RELEASED_ESC = /\x1b(?=\x1b\[27;)/;
const KEY = new RegExp(`${RELEASED_ESC.source}|${SEQUENCE.source}|\\x1b.|.`, 'gsu');
const UNFINISHED = /\x1b\x1b?(?:\[M.{0,2}|\[\[|\[[0-?]*|O\d*|[\]P_][^\x07\x1b]{0,256}\x1b?)?$/su;
/** No finger types this much of a sequence, so its rest is sure to come. */
const BEGUN = /\x1b\[[0-?]+$/;

/** What follows sooner than this belongs to the same key or paste. Vim waits as long after an Esc. */
const GAP_MS = 100;
/** For what the terminal has begun and must finish, over a link that stalls. */
const STALL_MS = 3000;

/** In code units. Far more than a message, even with colours in it. */
const MOST_KEPT = 1_000_000;

export interface Paste {
  text: string;
  /** What came after `text`, in a paste that is too large to keep. */
  droppedBytes: number;
  isMarked: boolean;
}

export interface Receiver {
  key(data: string): void;
  paste(paste: Paste): void;
  /** Whether these keys, which came in one read, are a paste that the terminal did not mark. */
  isPaste(keys: string[]): boolean;
}

/** Cuts what the terminal sends into whole keys and whole pastes, wherever its reads happen to end. */
export class Keyboard {
  readonly #receiver: Receiver;
  /** The end of the last read, if the next may complete it. */
  #held = '';
  #paste: Paste | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(receiver: Receiver) {
    this.#receiver = receiver;
  }

  read(chunk: string): void {
    const data = this.#held + chunk;
    this.#held = UNFINISHED.exec(data)?.[0] ?? '';
    this.#take(data.slice(0, data.length - this.#held.length));
    this.#awaitMore();
  }

  /** Forgets what is unfinished. */
  reset(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#held = '';
    this.#paste = undefined;
  }

  #take(data: string): void {
    const parts = data.split(/(\x1b\[20[01]~)/);
    for (const [index, part] of parts.entries()) {
      if (part === PASTE.start) this.#beginPaste(true);
      else if (part === PASTE.end) this.#endPaste();
      else if (part) this.#takeText(part, parts[index + 1] === PASTE.end);
    }
  }

  /** `endsPaste` tells the rest of a paste from keys, even if its start was given up on. */
  #takeText(text: string, endsPaste: boolean): void {
    const keys = this.#paste ? [] : (text.match(KEY) ?? []);
    if (!this.#paste && (endsPaste || this.#receiver.isPaste(keys))) this.#beginPaste(false);
    if (!this.#paste) for (const key of keys) this.#receiver.key(key);
    else if (this.#paste.text.length < MOST_KEPT) this.#paste.text += text;
    else this.#paste.droppedBytes += Buffer.byteLength(text);
  }

  #beginPaste(isMarked: boolean): void {
    this.#paste = { text: '', droppedBytes: 0, ...this.#paste, isMarked };
  }

  #endPaste(): void {
    const paste = this.#paste;
    this.#paste = undefined;
    if (paste?.text) this.#receiver.paste(paste);
  }

  #awaitMore(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#held && !this.#paste) return;
    const waitMs = this.#paste?.isMarked || BEGUN.test(this.#held) ? STALL_MS : GAP_MS;
    // After a busy moment, timers run before the input that came meanwhile is read.
    const timer = setTimeout(() => setImmediate(() => this.#timer === timer && this.#flush()), waitMs);
    this.#timer = timer;
  }

  #flush(): void {
    const held = this.#held;
    this.#held = '';
    this.#take(held);
    this.#endPaste();
  }
}

import { type Component, isKeyRelease, ProcessTerminal, setCapabilities, TuiAltScreen } from '@earendil-works/pi-tui';
import { safeLine } from '../base/safe-text.ts';

/** Reports of focus, and the terminal's stack of titles. */
const MODES = { on: '\x1b[?1004h\x1b[22;0t', off: '\x1b[?1004l\x1b[23;0t' };
const FOCUS: Record<string, boolean> = { '\x1b[I': true, '\x1b[O': false };
const PASTE = /^\x1b\[200~(.*)\x1b\[201~$/s;
/** Nobody types two lines within one read. A terminal that does not mark its pastes sends them so. */
const UNMARKED_PASTE = /[^\r\n]{2}[\r\n]+[^\r\n]{2}/;
const PASTE_GAP_MS = 50;

export interface Input {
  key(data: string): void;
  paste(text: string): void;
  focus(hasFocus: boolean): void;
}

/** Hands all input to one receiver. The library would keep some keys, and the reports of focus, for itself. */
class DirectTerminal extends ProcessTerminal {
  receive: (data: string) => void = () => {};

  override start(_onInput: unknown, onResize: () => void): void {
    super.start((data) => this.receive(data), onResize);
  }
}

/** The terminal, for as long as the program has it. */
export class Screen {
  readonly tui: TuiAltScreen;
  readonly #terminal = new DirectTerminal();
  #input: Input | undefined;
  #isOn = false;
  #isDue = false;
  #title = '';
  #pasteUntilMs = 0;
  #pasted: string | undefined;

  constructor(hasLinks: boolean) {
    // Left to find these out, the library would run tmux and question the terminal.
    setCapabilities({ images: null, trueColor: false, hyperlinks: hasLinks });
    // Without the mouse, the terminal's own selecting and its links keep working.
    this.tui = new TuiAltScreen(this.#terminal, true, undefined, { mouse: false });
    this.tui.setSuspendSignalHandler(() => this.suspend());
    this.#terminal.receive = (data) => this.#receive(data);
  }

  get rows(): number {
    return this.#terminal.rows;
  }

  show(root: Component, input: Input): void {
    this.#input = input;
    this.tui.setLayoutRoot(root);
    this.#start();
  }

  /** Draws once whatever has been typed or has arrived by then is dealt with. */
  redraw(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      this.#isDue = false;
      if (this.#isOn) this.tui.renderNow();
    });
  }

  /** For a screen that something else has written on. */
  repaint(): void {
    this.tui.renderNow(true);
  }

  stop(): void {
    if (!this.#isOn) return;
    this.#isOn = false;
    process.stdin.off('data', this.#noteChunk);
    process.off('exit', this.#resetModes);
    this.#resetModes();
    this.tui.stop({ preserveScreen: true });
  }

  /** Gives the terminal to another program meanwhile. */
  async lend<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    this.stop();
    return work().finally(() => signal.aborted || this.#start());
  }

  /** Ctrl-Z. The signal goes to the whole job, as the terminal's own would, and returns once that is continued. */
  suspend(): void {
    if (process.platform === 'win32') return;
    this.stop();
    process.kill(0, 'SIGTSTP');
    this.#start();
  }

  setTitle(title: string): void {
    if (this.#isOn && title !== this.#title) this.#terminal.setTitle(safeLine(title));
    this.#title = title;
  }

  ring(): void {
    if (this.#isOn) this.#terminal.write('\x07');
  }

  /** Through the terminal, which also works over SSH. Not every terminal allows it. */
  copy(text: string): void {
    this.#terminal.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  }

  #start(): void {
    this.#isOn = true;
    this.#title = '';
    this.#terminal.write(MODES.on);
    process.on('exit', this.#resetModes);
    process.stdin.prependListener('data', this.#noteChunk);
    this.tui.start();
    this.tui.renderNow(true);
  }

  readonly #resetModes = (): void => this.#terminal.write(MODES.off);

  /** Sees each read before the library cuts it into keys. */
  readonly #noteChunk = (chunk: string): void => {
    if (chunk.includes('\x1b') || (Date.now() >= this.#pasteUntilMs && !UNMARKED_PASTE.test(chunk))) return;
    this.#pasteUntilMs = Date.now() + PASTE_GAP_MS;
    this.#pasted = '';
    process.nextTick(() => {
      const text = this.#pasted;
      this.#pasted = undefined;
      if (text) this.#input?.paste(text);
      this.redraw();
    });
  };

  #receive(data: string): void {
    const pasted = PASTE.exec(data)?.[1];
    if (pasted !== undefined) this.#input?.paste(pasted);
    else if (this.#pasted !== undefined) this.#pasted += data;
    else if (data in FOCUS) this.#input?.focus(FOCUS[data] === true);
    else if (!isKeyRelease(data)) this.#input?.key(data);
    this.redraw();
  }
}

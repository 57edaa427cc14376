import { type Component, isKeyRelease, ProcessTerminal, setCapabilities, TuiAltScreen } from '@earendil-works/pi-tui';
import { safeLine } from '../base/safe-text.ts';
import { TITLE_STACK, titleOf } from '../output/notify/notice.ts';
import { Keyboard, type Receiver } from './keyboard.ts';
import { segmentInPieces } from './segmenters.ts';
import { startWatchdog } from './watchdog.ts';

/** Reports of focus, and the terminal's stack of titles. */
const MODES = { on: `\x1b[?1004h${TITLE_STACK.push}`, off: `\x1b[?1004l${TITLE_STACK.pop}` };
/** Ends a frame, and undoes the library's modes: pastes, two keyboard protocols, wrapping, the screen and the cursor. */
const LIBRARY_MODES_OFF = '\x1b[?2026l\x1b[?2004l\x1b[<u\x1b[>4;0m\x1b[?7h\x1b[?1049l\x1b[?25h';
const FOCUS: Record<string, boolean> = { '\x1b[I': true, '\x1b[O': false };
/** The library looks at these: plain characters, and the keys and replies of the keyboard protocol that it arranges. */
const FOR_THE_LIBRARY = /^[^\x1b]|^\x1b\[[\d:;?]*[cu]$/;

export interface Input extends Receiver {
  focus(hasFocus: boolean): void;
}

/**
 * Hands all input to one receiver. The library would keep some keys, and the reports of focus, for itself. It would
 * also find an Esc in a sequence that comes in two reads, or with Alt.
 */
class DirectTerminal extends ProcessTerminal {
  readonly #input: Input;
  readonly #keyboard: Keyboard;
  #library: ((key: string) => void) | undefined;

  constructor(input: Input) {
    super();
    this.#input = input;
    this.#keyboard = new Keyboard({ ...input, key: (key) => this.#route(key) });
  }

  override start(_onInput: unknown, onResize: () => void): void {
    super.start((key) => this.#receive(key), onResize);
    this.#library = process.stdin.listeners('data').at(-1) as (key: string) => void;
    process.stdin.on('data', this.#read).off('data', this.#library);
  }

  override stop(): void {
    this.#library = undefined;
    this.#keyboard.reset();
    process.stdin.off('data', this.#read);
    super.stop();
  }

  readonly #read = (chunk: string): void => this.#keyboard.read(chunk);

  #route(key: string): void {
    // An earlier key of the same read may have given the terminal away.
    if (!this.#library) return;
    if (FOR_THE_LIBRARY.test(key)) this.#library(key);
    else this.#receive(key);
  }

  #receive(key: string): void {
    if (key in FOCUS) this.#input.focus(FOCUS[key] === true);
    else if (!isKeyRelease(key)) this.#input.key(key);
  }
}

/** The terminal, for as long as the program has it. */
export class Screen {
  readonly tui: TuiAltScreen;
  readonly #terminal: DirectTerminal;
  readonly #lastWords: string;
  #stopWatchdog = (): void => {};
  #isOn = false;
  #isDue = false;
  #title = '';

  /** `lastWords` are left on the terminal if the process dies while it has it. */
  constructor(hasLinks: boolean, lastWords: string, input: Input) {
    this.#lastWords = `${LIBRARY_MODES_OFF}${MODES.off}\r\n${safeLine(lastWords)}\r\n`;
    segmentInPieces();
    this.#terminal = new DirectTerminal(input);
    // Left to find these out, the library would run tmux and question the terminal.
    setCapabilities({ images: null, trueColor: false, hyperlinks: hasLinks });
    // Without the mouse, the terminal's own selecting and its links keep working.
    this.tui = new TuiAltScreen(this.#terminal, true, undefined, { mouse: false });
    this.tui.setSuspendSignalHandler(() => this.suspend());
  }

  /** False while another program has the terminal. */
  get isOn(): boolean {
    return this.#isOn;
  }

  get rows(): number {
    return this.#terminal.rows;
  }

  show(root: Component): void {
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
    if (this.#isOn && title !== this.#title) this.#terminal.write(titleOf(title));
    this.#title = title;
  }

  /** For the bell and the like. They draw nothing, so they go out even while an editor has the terminal. */
  alert(sequence: string): void {
    this.#terminal.write(sequence);
  }

  /** Through the terminal, which also works over SSH. Not every terminal allows it. */
  copy(text: string): void {
    this.#terminal.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  }

  #start(): void {
    this.#isOn = true;
    this.#title = '';
    this.#stopWatchdog = startWatchdog(this.#lastWords);
    this.#terminal.write(MODES.on);
    process.on('exit', this.#resetModes);
    this.tui.start();
    this.tui.renderNow(true);
  }

  readonly #resetModes = (): void => {
    this.#stopWatchdog();
    this.#terminal.write(MODES.off);
  };
}

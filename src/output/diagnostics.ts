import { safeLine, safeText } from '../base/safe-text.ts';
import { redact } from '../base/secrets.ts';
import type { Screen, System } from '../base/system.ts';
import { type Sink, streamSink } from './sink.ts';

const TICK_MS = 100;
const TICKS_BEFORE_SHOWING = 4;
const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const ERASE_LINE = '\r\x1b[K';
const DIM = '\x1b[2m';
const UNDIM = '\x1b[22m';

/** Everything that goes to stderr: notes, errors, and on a terminal a progress line. */
export class Diagnostics {
  /** What the status line says. */
  describeWork: () => string = () => 'Working';
  readonly #system: System;
  #sink: Sink | undefined;
  #written: Promise<void> = Promise.resolve();
  #deferred: string[] = [];
  #holds = 0;
  #busy = 0;
  #ticks = 0;
  #isShowing = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(system: System) {
    this.#system = system;
  }

  say(text: string, { isDim = false } = {}): void {
    const safe = safeText(redact(text));
    const line = isDim ? `${DIM}${safe}${UNDIM}\n` : `${safe}\n`;
    this.clearStatus();
    if (this.#holds > 0) this.#deferred.push(line);
    else this.#write(line);
  }

  /** Shows the status line if the work takes a while. */
  during<T>(work: Promise<T>): Promise<T> {
    this.#busy++;
    this.#timer ??= setInterval(() => this.#tick(this.#system.stderr), TICK_MS).unref();
    return work.finally(() => this.#busy--);
  }

  /** As `during`, with a status line of its own. */
  describing(work: Promise<unknown>, describe: () => string): void {
    const earlier = this.describeWork;
    this.describeWork = describe;
    this.during(work)
      .catch(() => {})
      .finally(() => {
        this.describeWork = earlier;
      });
  }

  /** Keeps off the terminal, for a pager or a prompt, until the returned function is called. */
  hold(): () => void {
    this.clearStatus();
    this.#holds++;
    return () => {
      if (--this.#holds === 0) this.#write(this.#deferred.splice(0).join(''));
    };
  }

  clearStatus(): void {
    if (this.#isShowing) this.#write(ERASE_LINE);
    this.#isShowing = false;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.clearStatus();
    await this.#written;
  }

  #tick(screen: Screen): void {
    if (!screen.isTTY || this.#system.env.TERM === 'dumb' || this.#busy === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      // A long fetch is idle for moments between its requests, and its line should come back without the first delay.
      this.#ticks = this.#isShowing ? TICKS_BEFORE_SHOWING : 0;
      this.clearStatus();
    } else if (++this.#ticks >= TICKS_BEFORE_SHOWING && this.#holds === 0) {
      const line = `${FRAMES[this.#ticks % FRAMES.length]} ${safeLine(this.describeWork())}`;
      this.#write(ERASE_LINE + line.slice(0, (screen.columns || 80) - 1));
      this.#isShowing = true;
    }
  }

  #write(text: string): void {
    this.#sink ??= streamSink(this.#system.stderr, this.#system.interrupt);
    // With stderr gone there is nowhere left to complain.
    this.#written = this.#sink.write(text).catch(() => {});
  }
}

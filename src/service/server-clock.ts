import type { Clock } from '../base/system.ts';
import { SECOND_MS } from '../base/time.ts';

/** The server's time, from the Date headers of its answers. Until it has answered, our own clock stands in. */
export class ServerClock {
  readonly #clock: Clock;
  #offsetMs = 0;
  #lastDateMs: number | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** How far the server's clock is ahead of ours; undefined before its first answer. */
  get offsetMs(): number | undefined {
    return this.#lastDateMs === undefined ? undefined : this.#offsetMs;
  }

  /** An estimate, which is wrong while our clock jumps. */
  now(): number {
    return this.#clock.now() + this.#offsetMs;
  }

  /** A time that the server has surely reached, whatever our clock does. Use it for whatever could skip a message. */
  reached(): number {
    return this.#lastDateMs ?? this.#clock.now();
  }

  /** What the server's clock said when ours said `ms`, at some time before the latest answer. */
  timeOf(ms: number): number {
    return Math.min(ms + this.#offsetMs, this.reached() + SECOND_MS);
  }

  note(date: string, sentMs: number): void {
    const serverMs = Date.parse(date);
    if (Number.isNaN(serverMs)) return;
    this.#lastDateMs = serverMs;
    // The header has whole seconds, and was written at some time during the exchange.
    const least = serverMs - this.#clock.now();
    const most = serverMs + SECOND_MS - sentMs;
    // Too early a time may show a message from before the start, where too late a one would miss a new message.
    if (this.#offsetMs < least || this.#offsetMs > most) this.#offsetMs = least;
  }
}

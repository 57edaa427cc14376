import type { Clock } from '../base/system.ts';
import { SECOND_MS } from '../base/time.ts';

/** The server's time, from the Date headers of its answers. */
export class ServerClock {
  /** How far the server's clock is ahead of ours; undefined before its first answer. */
  offsetMs: number | undefined;
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  note(date: string, sentMs: number): void {
    const serverMs = Date.parse(date);
    if (Number.isNaN(serverMs)) return;
    // The header has whole seconds, and was written at some time during the exchange.
    const [least, most] = [serverMs - this.#clock.now(), serverMs + SECOND_MS - sentMs];
    // Too early a time may show a message from before the start, where too late a one would miss a new message.
    const known = this.offsetMs ?? 0;
    this.offsetMs = known >= least && known <= most ? known : least;
  }
}

import type { Clock } from '../../base/system.ts';
import { MINUTE_MS, SECOND_MS } from '../../base/time.ts';
import type { Ration } from '../feed/priority.ts';

export type Poll = 'open' | 'all';
type Attention = 'typing' | 'idle' | 'away';

/** One request is earned in this time, and so many can be saved up. Eight hours then come to about 950. */
const MS_A_REQUEST = 36 * SECOND_MS;
const MOST_SAVED = 150;
const READS_WHEN_ASKED = 30;
const IDLE_AFTER_MS = 3 * MINUTE_MS;
const LONGEST_WAIT_MS = 10 * MINUTE_MS;
const SLOWING = 1.5;

/** The wait just after news, and the longest that it grows to while there is none. */
const WAITS_S: Record<Poll, Record<Attention, [number, number]>> = {
  open: { typing: [4, 20], idle: [8, 60], away: [30, 90] },
  all: { typing: [12, 45], idle: [45, 90], away: [90, 120] },
};

/** Waits that spend requests about as fast as they are earned. The open conversation is `quiet` after four empty polls. */
const THRIFTY_WAITS_S = { open: 60, quiet: 130, all: 170 };

/** When to poll the open conversation, and when everything: by who is looking, and by what is left of the allowance. */
export class Schedule {
  isFocused = true;
  readonly #clock: Clock;
  readonly #used: () => number;
  readonly #fixedMs: number | undefined;
  readonly #last: Record<Poll, { atMs: number; quiet: number }>;
  #keyMs: number;
  #saved = MOST_SAVED;
  #counted: { atMs: number; used: number };

  /** `used` counts every request, so what the user does slows the polls down too. `fixedMs` lifts the allowance. */
  constructor(clock: Clock, used: () => number, fixedMs?: number) {
    const atMs = clock.now();
    this.#clock = clock;
    this.#used = used;
    this.#fixedMs = fixedMs;
    this.#keyMs = atMs;
    this.#counted = { atMs, used: 0 };
    this.#last = { open: { atMs, quiet: 0 }, all: { atMs, quiet: 0 } };
  }

  get attention(): Attention {
    if (!this.isFocused) return 'away';
    return this.#clock.now() - this.#keyMs < IDLE_AFTER_MS ? 'typing' : 'idle';
  }

  noteKey(): void {
    this.#keyMs = this.#clock.now();
    this.isFocused = true;
  }

  notePoll(poll: Poll, hadNews: boolean): void {
    this.#last[poll] = { atMs: this.#clock.now(), quiet: hadNews ? 0 : this.#last[poll].quiet + 1 };
  }

  dueMs(poll: Poll): number {
    const { atMs, quiet } = this.#last[poll];
    if (this.#fixedMs) return atMs + this.#fixedMs * (poll === 'open' ? 1 : 2);
    const [least, most] = WAITS_S[poll][this.attention];
    const wantedMs = Math.min(most, least * SLOWING ** quiet) * SECOND_MS;
    const thriftyMs = THRIFTY_WAITS_S[poll === 'open' && quiet > 3 ? 'quiet' : poll] * SECOND_MS * this.#pressure;
    return atMs + Math.min(LONGEST_WAIT_MS, Math.max(wantedMs, thriftyMs));
  }

  /**
   * With little saved, one search stands in for reading each conversation in which people wrote. One is still read at
   * each poll, or an app's message that a person has answered would never be found.
   */
  ration(isAsked: boolean): Ration | undefined {
    const pressure = this.#pressure;
    if (this.#fixedMs) return undefined;
    if (isAsked) return { all: READS_WHEN_ASKED, accountedFor: READS_WHEN_ASKED };
    return pressure > 0 ? { all: pressure > 1.8 ? 2 : 5, accountedFor: 1 } : { all: 20, accountedFor: 10 };
  }

  /** 0 while two thirds are saved, 1 at a third, and rising from there. */
  get #pressure(): number {
    const [atMs, used] = [this.#clock.now(), this.#used()];
    const earned = (atMs - this.#counted.atMs) / MS_A_REQUEST;
    this.#saved = Math.min(MOST_SAVED, this.#saved + earned) - (used - this.#counted.used);
    this.#counted = { atMs, used };
    return Math.max(0, 2 - (3 * this.#saved) / MOST_SAVED);
  }
}

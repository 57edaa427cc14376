import { AppError } from '../../base/errors.ts';
import { childOf, DONE } from '../../base/system.ts';
import { retryAfterMs } from '../../mcp/retry.ts';
import type { ToolContext } from '../../service/context.ts';
import type { Poll, Schedule } from './schedule.ts';

export interface Polls {
  /** Each says whether there was news. */
  all(): Promise<boolean>;
  open(): Promise<boolean>;
  isAnyOpen(): boolean;
  onPolled(): void;
}

/** Makes each poll when it is due, and waits out whatever goes wrong. Between polls it only sleeps. */
export class Poller {
  /** Why the latest poll failed. */
  problem: AppError | undefined;
  readonly #context: ToolContext;
  readonly #schedule: Schedule;
  readonly #polls: Polls;
  readonly #asked = new Set<Poll>(['all']);
  #notBeforeMs = 0;
  #sleep: AbortController | undefined;

  constructor(context: ToolContext, schedule: Schedule, polls: Polls) {
    this.#context = context;
    this.#schedule = schedule;
    this.#polls = polls;
  }

  /** Has it look at the schedule again. The polls named are made at once. */
  wake(...polls: Poll[]): void {
    for (const poll of polls) this.#asked.add(poll);
    this.#sleep?.abort(DONE);
  }

  /** Ends only by throwing: when the client closes, or on a fault of our own. */
  async run(): Promise<never> {
    const { clock, signal } = this.#context;
    for (;;) {
      signal.throwIfAborted();
      const dueOf = (poll: Poll): number =>
        this.#asked.has(poll) ? 0 : Math.max(this.#notBeforeMs, this.#schedule.dueMs(poll));
      const poll = this.#polls.isAnyOpen() && dueOf('open') < dueOf('all') ? 'open' : 'all';
      const waitMs = dueOf(poll) - clock.now();
      if (waitMs <= 0) {
        await this.#make(poll);
        continue;
      }
      this.#sleep = childOf(signal);
      await clock.sleep(waitMs, this.#sleep.signal).catch(() => {});
      this.#sleep.abort(DONE);
    }
  }

  async #make(poll: Poll): Promise<void> {
    const { clock, signal } = this.#context;
    let hadNews = false;
    this.#asked.delete(poll);
    try {
      hadNews = await this.#polls[poll]();
      [this.problem, this.#notBeforeMs] = [undefined, 0];
    } catch (error) {
      if (signal.aborted || !(error instanceof AppError)) throw error;
      this.problem = error;
      // Polling on after a refused approval would only ask again and again.
      const pauseMs = error.kind === 'approval' ? Number.POSITIVE_INFINITY : retryAfterMs(error.cause, clock.now());
      this.#notBeforeMs = clock.now() + (pauseMs ?? 0);
    }
    this.#schedule.notePoll(poll, hadNews);
    this.#polls.onPolled();
  }
}

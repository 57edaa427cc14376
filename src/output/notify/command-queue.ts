import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../base/errors.ts';
import { withDeadline } from '../../base/system.ts';
import { MINUTE_MS, SECOND_MS } from '../../base/time.ts';
import type { Labels, ShownMessage } from '../../model/records.ts';
import { type Exec, runCommand } from '../exec.ts';

/** A command that hangs must not hold up the next page, so after this long the next one starts beside it. */
const TURN_MS = 5 * SECOND_MS;
const LONGEST_MINUTES = 5;

/** Runs a command for each message, in order and in the background. One that fails does not stop the others. */
export class CommandQueue {
  /** The messages whose command has not ended. */
  unfinished = 0;
  readonly #exec: Exec;
  readonly #labels: Labels;
  readonly #onFailure: (how: string, message: ShownMessage) => void;
  readonly #inTurn = pLimit(1);

  constructor(exec: Exec, labels: Labels, onFailure: (how: string, message: ShownMessage) => void) {
    this.#exec = exec;
    this.#labels = labels;
    this.#onFailure = onFailure;
  }

  add(message: ShownMessage): void {
    this.unfinished++;
    this.#inTurn(() => Promise.race([this.#run(message), sleep(TURN_MS, undefined, { ref: false })]));
  }

  async #run(message: ShownMessage): Promise<void> {
    const exec = this.#exec;
    const late = (): Error => new Error(`It was stopped after ${LONGEST_MINUTES} minutes.`);
    const failure = await withDeadline(exec.signal, LONGEST_MINUTES * MINUTE_MS, late, (signal) =>
      runCommand({ ...exec, signal }, message, this.#labels),
    ).catch((error: unknown) => `failed (${messageOf(error)})`);
    this.unfinished--;
    if (failure && !exec.signal.aborted) this.#onFailure(failure, message);
  }
}

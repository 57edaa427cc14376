import { setMaxListeners } from 'node:events';
import type { Readable, Writable } from 'node:stream';

export type Env = Record<string, string | undefined>;

export type Screen = Writable & { isTTY?: boolean; columns?: number; rows?: number };

export interface Clock {
  now(): number;
  /** Rejects with the signal's reason when it aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

/** What a run takes from the process around it. */
export interface System {
  env: Env;
  stdin: Readable & { isTTY?: boolean };
  stdout: Screen;
  stderr: Screen;
  clock: Clock;
  /** Aborts on Ctrl-C, SIGTERM and SIGHUP. */
  interrupt: AbortSignal;
}

/** Settles as `work` does, or rejects as soon as the signal aborts. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A plain reason, since the default one is an exception that takes time to make. */
export const DONE = 'done';

/** Unlike `AbortSignal.any` on Node 20, this leaves nothing behind on a long-lived parent once it is aborted. */
export function childOf(parent: AbortSignal): AbortController {
  const child = new AbortController();
  // Every request in flight listens, which is more than Node expects.
  setMaxListeners(0, child.signal);
  const follow = (): void => child.abort(parent.reason);
  if (parent.aborted) follow();
  else parent.addEventListener('abort', follow, { once: true });
  child.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow), { once: true });
  return child;
}

/** Runs `work` under a signal that aborts with `late()` after `ms` of real time, and in any case once `work` is over. */
export async function withDeadline<T>(
  parent: AbortSignal,
  ms: number,
  late: () => Error,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const child = childOf(parent);
  const timer = setTimeout(() => child.abort(late()), Math.min(ms, LONGEST_TIMER_MS));
  try {
    return await abortable(work(child.signal), child.signal);
  } finally {
    clearTimeout(timer);
    child.abort(DONE);
  }
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const realClock: Clock = {
  now: () => Date.now(),
  sleep(ms, signal) {
    let timer: NodeJS.Timeout | undefined;
    const elapsed = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS));
    });
    return abortable(elapsed, signal).finally(() => clearTimeout(timer));
  },
};

/** What long local work, such as indexing, needs in order to be cancelled and to report progress. */
export interface TaskContext {
  signal: AbortSignal;
  /** Tells the user something that is not data. */
  notify(text: string): void;
  /** Shows that the work is going on, for as long as it is. */
  onWork(work: Promise<unknown>, describe: () => string): void;
}

const LONGEST_STEP_MS = 30;

/** Ctrl-C is only heard while the program waits, so work that never has to wait pauses now and then. */
export async function* inSteps<T>(steps: Iterable<T>, signal: AbortSignal): AsyncGenerator<T> {
  let pausedMs = Date.now();
  for (const step of steps) {
    yield step;
    if (Date.now() - pausedMs < LONGEST_STEP_MS) continue;
    await new Promise(setImmediate);
    signal.throwIfAborted();
    pausedMs = Date.now();
  }
}

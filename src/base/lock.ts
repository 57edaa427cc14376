import { existsSync, readFileSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { AppError, type ErrorKind, errorCode, hasKind } from './errors.ts';
import { namesIn, PRIVATE_FILE } from './private-files.ts';
import { digest } from './text.ts';
import { MINUTE_MS, SECOND_MS } from './time.ts';

const HEARTBEAT_MS = 10 * SECOND_MS;
/** Where we cannot tell whether its process still lives, a lock with no heartbeat for this long is stale. */
const SILENCE_MS = { here: 60 * MINUTE_MS, elsewhere: MINUTE_MS };
/** Runs that collide both give way, so each waits a random part of this before it tries again. */
const RETRY_MS = 100;
/** What follows the stem in a lock's name: the process ID, the machine, and when the process started, if known. */
const HOLDER = /^-(\d+)-([0-9a-f]+)(?:_(\d+))?$/;

export interface Lock {
  /** Call before each write. Throws if another run has taken over, as it may while this one is suspended. */
  check(): void;
  release(): void;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** Only Linux tells. The start sets a process apart from a later one with the same ID. */
function statusOf(pid: number): { start?: string; isZombie: boolean } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // These are fields 3 and 22 in proc(5). Field 2 is the name, in brackets, and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { isZombie: fields[0] === 'Z', start: fields[19] };
  } catch {
    return undefined;
  }
}

function isHeld(path: string, holder: { pid: number; isHere: boolean; start?: string }): boolean {
  const silentMs = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (!holder.isHere) return silentMs < SILENCE_MS.elsewhere;
  const status = statusOf(holder.pid);
  if (status && holder.start) return status.start === holder.start && !status.isZombie;
  return isRunning(holder.pid) && silentMs < SILENCE_MS.here;
}

/**
 * Takes the lock named `stem`, or throws with `conflict` as the message. Each run writes its own file and then looks
 * for others, so two can never both proceed, and a killed run's file is seen to be stale at once. `lostKind` is the
 * kind of error for a lock that was taken over. The default is one that a polling loop does not retry.
 */
export function takeLock(folder: string, stem: string, conflict: string, lostKind: ErrorKind = 'usage'): Lock {
  const machine = digest(hostname(), 8);
  const ownStart = statusOf(process.pid)?.start;
  const own = join(folder, `${stem}-${process.pid}-${machine}${ownStart ? `_${ownStart}` : ''}`);
  writeFileSync(own, '', { mode: PRIVATE_FILE });

  for (const name of namesIn(folder).filter((name) => name.startsWith(stem))) {
    const [, pid, host, start] = HOLDER.exec(name.slice(stem.length)) ?? [];
    const path = join(folder, name);
    if (!pid || path === own) continue;
    const isHere = host === machine;
    if (isHeld(path, { pid: Number(pid), isHere, start })) {
      rmSync(own, { force: true });
      const holder = isHere ? `process ${pid}` : `process ${pid} on another machine`;
      throw new AppError('temporary', `${conflict} (${holder}).`, 'Let it finish, or stop it first.');
    }
    rmSync(path, { force: true });
  }

  const heartbeat = setInterval(() => utimes(own, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  return {
    check() {
      if (!existsSync(own)) throw new AppError(lostKind, `${conflict}, or may be: this run has lost its lock.`, '');
    },
    release() {
      clearInterval(heartbeat);
      rmSync(own, { force: true });
    },
  };
}

/** As `takeLock`, but waits up to `waitMs` for its turn. */
export async function awaitLock(
  folder: string,
  stem: string,
  conflict: string,
  { waitMs, signal }: { waitMs: number; signal: AbortSignal },
): Promise<Lock> {
  const deadline = performance.now() + waitMs;
  for (;;) {
    signal.throwIfAborted();
    try {
      return takeLock(folder, stem, conflict);
    } catch (error) {
      if (!hasKind(error, 'temporary') || performance.now() >= deadline) throw error;
    }
    await setTimeout(Math.random() * RETRY_MS);
  }
}

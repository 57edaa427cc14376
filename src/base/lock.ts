import { existsSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { AppError, errorCode } from './errors.ts';
import { namesIn, PRIVATE_FILE } from './private-files.ts';
import { digest } from './text.ts';
import { MINUTE_MS, SECOND_MS } from './time.ts';

const HEARTBEAT_MS = 10 * SECOND_MS;
/** A lock with no heartbeat for this long is stale. A process ID alone cannot tell: it may be reused, or on another machine. */
const SILENCE_MS = { here: 60 * MINUTE_MS, elsewhere: MINUTE_MS };

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

export interface Lock {
  /** Throws if another run has taken over, as it may while this one is suspended. */
  check(): void;
  release(): void;
}

/**
 * Takes the lock named `stem`, or throws with `conflict` as the message. Each run writes its own file and then looks
 * for others, so two can never both proceed, and a killed run's file is seen to be stale at once.
 */
export function takeLock(folder: string, stem: string, conflict: string): Lock {
  const machine = digest(hostname(), 8);
  const own = join(folder, `${stem}-${process.pid}-${machine}`);
  writeFileSync(own, '', { mode: PRIVATE_FILE });

  for (const name of namesIn(folder)) {
    const [, pid, host] = (name.startsWith(stem) && /^-(\d+)-(\w+)$/.exec(name.slice(stem.length))) || [];
    const path = join(folder, name);
    if (!pid || path === own) continue;
    const silentMs = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    const isHeld =
      host === machine ? silentMs < SILENCE_MS.here && isRunning(Number(pid)) : silentMs < SILENCE_MS.elsewhere;
    rmSync(isHeld ? own : path, { force: true });
    if (isHeld) {
      throw new AppError('temporary', `${conflict} (process ${pid}).`, 'Let it finish, or stop it first.');
    }
  }

  const heartbeat = setInterval(() => utimes(own, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  return {
    check() {
      if (!existsSync(own)) throw new AppError('usage', `${conflict}: it took over while this run was suspended.`, '');
    },
    release() {
      clearInterval(heartbeat);
      rmSync(own, { force: true });
    },
  };
}

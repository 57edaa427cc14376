import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { errorCode } from './problem.ts';
import type { Env } from './system.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

const HOMES = {
  config: { xdg: 'XDG_CONFIG_HOME', unix: '.config', mac: 'Library/Application Support', windows: 'APPDATA' },
  cache: { xdg: 'XDG_CACHE_HOME', unix: '.cache', mac: 'Library/Caches', windows: 'LOCALAPPDATA' },
};

export function userFolder(kind: keyof typeof HOMES, env: Env): string {
  const { xdg, unix, mac, windows } = HOMES[kind];
  const chosen = env[xdg] || (process.platform === 'win32' ? env[windows] : undefined);
  if (chosen && isAbsolute(chosen)) return join(chosen, 'chatmcp');
  return join(env.HOME || homedir(), process.platform === 'darwin' ? mac : unix, 'chatmcp');
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
  chmodSync(path, PRIVATE_FOLDER);
}

/** A reader sees the old file or the new one, never a part. */
export async function writePrivateFile(path: string, text: string, { fsync = true } = {}): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  await writeFileAtomic(path, text, { mode: PRIVATE_FILE, fsync });
}

export function writePrivateJson(path: string, value: unknown): Promise<void> {
  return writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readIfPresent(path: string): string | undefined {
  return unlessMissing(() => new TextDecoder().decode(readFileSync(path)));
}

export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

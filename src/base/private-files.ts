import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFile } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { errorCode, mayBeOpenElsewhere } from './errors.ts';
import type { Env } from './system.ts';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

/** Long enough for another run or a virus scanner to read a file. */
const REPLACE_WAIT_MS = 3000;
const REPLACE_RETRY_MS = 20;

const HOMES = {
  config: { xdg: 'XDG_CONFIG_HOME', unix: '.config', mac: 'Library/Application Support', windows: 'APPDATA' },
  data: { xdg: 'XDG_DATA_HOME', unix: '.local/share', mac: 'Library/Application Support', windows: 'APPDATA' },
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

/** Windows refuses to replace a file while any program has it open. */
async function replace(path: string, replacement: string): Promise<void> {
  for (let waitedMs = 0; ; waitedMs += REPLACE_RETRY_MS) {
    try {
      return renameSync(replacement, path);
    } catch (error) {
      if (!mayBeOpenElsewhere(error) || waitedMs >= REPLACE_WAIT_MS) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, REPLACE_RETRY_MS));
  }
}

/**
 * A reader sees the old file or the new one, never a part. write-file-atomic is not used because it ignores a short
 * write, and so puts a truncated file in place when the disk fills.
 */
export async function writePrivateFile(
  path: string,
  text: string | AsyncIterable<string>,
  { flush = true } = {},
): Promise<void> {
  const temporary = `${path}.${process.pid}${Math.floor(Math.random() * 1e9)}`;
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
  try {
    const options = { mode: PRIVATE_FILE, flag: 'wx', flush };
    if (typeof text === 'string') await promisify(writeFile)(temporary, text, options);
    else await (await import('node:fs/promises')).writeFile(temporary, text, options);
    await replace(path, temporary);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export function writePrivateJson(path: string, value: unknown): Promise<void> {
  return writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

export function unlessMissing<T>(read: () => T): T | undefined {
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

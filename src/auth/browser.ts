import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Env } from '../base/system.ts';

function opener({ BROWSER }: Env): string[] {
  const chosen = BROWSER?.trim();
  if (chosen)
    return existsSync(chosen)
      ? [chosen]
      : (chosen.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
  if (process.platform === 'darwin') return ['open'];
  // `start` would hand the link to cmd.exe, which reads its ampersands as commands.
  return process.platform === 'win32' ? ['rundll32', 'url.dll,FileProtocolHandler'] : ['xdg-open'];
}

/** An opener that has not failed by then is taken to be the browser itself. */
const OPENING_MS = 1000;

export function hasBrowser({ BROWSER, DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME }: Env): boolean {
  const hasDesktop = process.platform === 'darwin' || process.platform === 'win32';
  return hasDesktop || Boolean(BROWSER?.trim() || DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME);
}

/** False if no browser could be started. That is no error, since the link is printed too. */
export function openBrowser(url: string, env: Env): Promise<boolean> {
  const [command = '', ...args] = opener(env);
  const withUrl = args.includes('%s') ? args.map((arg) => (arg === '%s' ? url : arg)) : [...args, url];
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, OPENING_MS, true);
    const settle = (code: unknown): void => {
      clearTimeout(timer);
      resolve(code === 0);
    };
    spawn(command, withUrl, { env, stdio: 'ignore', detached: true }).on('error', settle).on('exit', settle).unref();
  });
}

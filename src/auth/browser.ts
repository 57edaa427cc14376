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

/** Having no browser is no error, since the link is printed too. */
export function openBrowser(url: string, env: Env): void {
  const [command = '', ...args] = opener(env);
  const withUrl = args.includes('%s') ? args.map((arg) => (arg === '%s' ? url : arg)) : [...args, url];
  spawn(command, withUrl, { env, stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

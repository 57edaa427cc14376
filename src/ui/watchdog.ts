import { spawn, spawnSync } from 'node:child_process';

/** Its input ends only when this process does. */
const SCRIPT = 'read -r _; stty "$1" </dev/tty; printf %s "$2" >/dev/tty';

/**
 * Leaves a shell waiting, to put the terminal back as it is now and write `lastWords` on it, should this process die
 * with no chance to: out of memory, say, or killed. The returned function ends that shell.
 */
export function startWatchdog(lastWords: string): () => void {
  if (process.platform === 'win32') return () => {};
  const modes = spawnSync('/bin/sh', ['-c', 'stty -g </dev/tty'], { encoding: 'utf8' }).stdout?.trim() ?? '';
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'sh', modes, lastWords], { stdio: ['pipe', 'ignore', 'ignore'] });
  shell.on('error', () => {});
  return () => shell.kill('SIGKILL');
}

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { safeJson } from '../base/safe-text.ts';
import type { Env } from '../base/system.ts';
import type { Labels, ShownMessage } from '../model/records.ts';
import { fieldAdder } from './computed-fields.ts';

const IS_WINDOWS = process.platform === 'win32';

export interface Exec {
  /** A line for the shell, as the user wrote it. Nothing from a message is ever put into it. */
  command: string;
  env: Env;
  /** Where it runs; by default, where we do. */
  folder?: string;
  /** Where its stdout and stderr go: to ours, nowhere, or to an open file. */
  output: 'inherit' | 'ignore' | number;
  /** When this aborts, the command gets the signal that the reason names, or else SIGTERM. */
  signal: AbortSignal;
}

/** The command runs in a process group of its own, since a shell does not pass signals on, and all of that is signalled. */
function forPosixShell(command: string): string {
  return [
    // If we are killed, file 3 closes with no line on it, and the command is stopped too.
    '(read -r _ <&3 || kill 0) >/dev/null 2>&1 &',
    // A signal ends this shell only after the command has ended.
    "trap 'exit 1' INT TERM HUP;",
    // Node's stdin for a child is a socket, which cannot be opened as /dev/stdin. cat makes it a pipe.
    `command -p cat | { ${command}\n} 3<&-`,
  ].join(' ');
}

function start({ command, env, folder, output }: Exec, handle: string): ChildProcess {
  const child = spawn(IS_WINDOWS ? command : forPosixShell(command), {
    shell: true,
    cwd: folder,
    env: { ...env, CHATMCP_HANDLE: handle },
    stdio: ['pipe', output, output, 'pipe'],
    detached: !IS_WINDOWS,
  });
  const lifeline = child.stdio[3] as Writable | undefined;
  lifeline?.on('error', () => {});
  return child.once('exit', () => lifeline?.end('\n'));
}

function stop({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    process.kill(IS_WINDOWS ? pid : -pid, signal);
  } catch {
    // It has just ended.
  }
}

/**
 * Runs a command for one message, whose record it gets as a line of JSON on stdin. Resolves to undefined after exit 0,
 * and otherwise to how it ended, such as "exited with 3". If `signal` aborts, it waits for the command, and then throws.
 */
export async function runCommand(exec: Exec, message: ShownMessage, labels: Labels): Promise<string | undefined> {
  const { signal } = exec;
  const addFields = await fieldAdder({ key: 'messages', labels }, ['text', 'label', 'handle']);
  const record = addFields?.(message);
  // The command may use the handle at once.
  labels.saveHandles();

  signal.throwIfAborted();
  const child = start(exec, labels.handle(message));
  const passOn = (): void => stop(child, signal.reason?.signal ?? 'SIGTERM');
  signal.addEventListener('abort', passOn);
  // A command need not read its input.
  child.stdin?.on('error', () => {}).end(`${safeJson(record)}\n`);
  const [code, killedBy] = await once(child, 'exit').finally(() => signal.removeEventListener('abort', passOn));
  // Many programs exit 0 when they are told to stop, with their work undone.
  signal.throwIfAborted();
  if (killedBy) return `was ended by ${killedBy}`;
  return code === 0 ? undefined : `exited with ${code}`;
}

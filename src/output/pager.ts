import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Env } from '../base/system.ts';
import type { Diagnostics } from './diagnostics.ts';
import { type Sink, streamSink } from './sink.ts';

const IS_WINDOWS = process.platform === 'win32';
/** How a shell exits when it cannot run a command. */
const SHELL_FAILURES = IS_WINDOWS ? [1, 9009] : [126, 127];

interface Pager extends Pick<Sink, 'write'> {
  /** Waits until the user has left it. False if the shell could not run it. */
  end(): Promise<boolean>;
}

/** Undefined when the pager is not installed. */
async function startPager(command: string, env: Env, diagnostics: Diagnostics): Promise<Pager | undefined> {
  const needsShell = IS_WINDOWS || /[^\w\s./-]/.test(command);
  const [program = '', ...args] = needsShell ? [command] : command.split(/\s+/);
  // Whatever the user's own settings, less has to pass colours through.
  const pagerEnv = { ...env, LESS: env.LESS ? `-R ${env.LESS}` : 'FRX' };
  const child = spawn(program, args, { shell: needsShell, env: pagerEnv, stdio: ['pipe', 'inherit', 'inherit'] });
  if (!(await once(child, 'spawn').catch(() => undefined))) return undefined;

  const release = diagnostics.hold();
  // Ctrl-C is one of the pager's own keys, and leaving before the pager does would wreck the terminal.
  const stay = (): void => {};
  process.on('SIGINT', stay);
  const leave = (): void => void child.kill();
  process.on('SIGTERM', leave).on('SIGHUP', leave);
  const exited = once(child, 'exit').finally(() =>
    process.off('SIGINT', stay).off('SIGTERM', leave).off('SIGHUP', leave),
  );
  let ended: Promise<boolean> | undefined;
  return {
    write: streamSink(child.stdin).write,
    end() {
      child.stdin.end();
      ended ??= exited.finally(release).then(([code]) => !SHELL_FAILURES.includes(code));
      return ended;
    },
  };
}

/**
 * Holds output until it is known whether it fits the screen, and sends it through the pager if it does not. If the pager
 * cannot be run, all of it goes to the screen.
 */
export function pagedSink(screen: Sink, rows: number, env: Env, diagnostics: Diagnostics): Sink {
  const command = (env.PAGER ?? (IS_WINDOWS ? '' : 'less')).trim();
  if (!command || command === 'cat' || env.TERM === 'dumb') return screen;
  // What the pager got stays here too, since a shell tells only by its exit that it found no pager.
  let held = '';
  let pager: Pager | undefined;
  let hasNoPager = false;

  function doWithout(): Promise<void> {
    hasNoPager = true;
    return screen.write(held);
  }

  async function page(running: Pager, text: string): Promise<void> {
    try {
      await running.write(text);
    } catch (error) {
      if (await running.end()) throw error;
      await doWithout();
    }
  }

  return {
    async write(text) {
      if (hasNoPager) return screen.write(text);
      held += text;
      if (pager) return page(pager, text);
      if (held.split('\n', rows).length < rows) return;
      pager = await startPager(command, env, diagnostics);
      await (pager ? page(pager, held) : doWithout());
    },
    async close() {
      if (!hasNoPager && !(await pager?.end())) await doWithout();
    },
  };
}

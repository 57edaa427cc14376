import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { AppError } from '../base/errors.ts';
import type { Env } from '../base/system.ts';
import type { Diagnostics } from './diagnostics.ts';
import { type Sink, streamSink } from './sink.ts';

const SHELL_FAILURES = [126, 127];

/** Undefined when the pager is not installed. */
async function startPager(command: string, env: Env, diagnostics: Diagnostics): Promise<Sink | undefined> {
  const needsShell = process.platform === 'win32' || /[^\w\s./-]/.test(command);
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
  return {
    write: streamSink(child.stdin).write,
    async close() {
      child.stdin.end();
      const [code] = await exited.finally(release);
      if (SHELL_FAILURES.includes(code)) {
        throw new AppError(
          'failure',
          `The pager could not be run: ${command}`,
          'Correct PAGER, or set it to an empty string to turn paging off.',
        );
      }
    },
  };
}

/** Holds output until it is known whether it fits the screen, and sends it through the pager if it does not. */
export function pagedSink(screen: Sink, rows: number, env: Env, diagnostics: Diagnostics): Sink {
  const command = (env.PAGER ?? (process.platform === 'win32' ? '' : 'less')).trim();
  if (!command || command === 'cat' || env.TERM === 'dumb') return screen;
  let held = '';
  let target: Sink | undefined;
  return {
    async write(text) {
      if (target) return target.write(text);
      held += text;
      if (held.split('\n', rows).length < rows) return;
      target = (await startPager(command, env, diagnostics)) ?? screen;
      await target.write(held);
    },
    close: () => (target ? target.close() : screen.write(held)),
  };
}

import { AppError } from '../base/errors.ts';
import type { Labels, ShownMessage } from '../model/records.ts';
import type { Pages } from '../model/tools.ts';
import { type Exec, runCommand } from '../output/exec.ts';
import type { Printed } from '../output/print-list.ts';
import { commandEnv } from './shared/command-env.ts';
import type { Run } from './shared/run.ts';

function howToGoOn({ createTime }: ShownMessage, hasCursor: boolean): string {
  if (hasCursor) return 'The next run with this cursor file begins with that message.';
  return createTime ? `To go on from that message, add: --since ${createTime}` : '';
}

/** Runs the command for each message in turn, and stops at the first that it fails for. */
export async function execEach(
  run: Run,
  labels: Labels,
  pages: Pages<ShownMessage>,
  { command, hasCursor }: { command: string; hasCursor: boolean },
): Promise<Printed> {
  const exec: Exec = { command, env: commandEnv(run), output: 'inherit', signal: run.signal };
  const handled: Printed = { count: 0 };
  for await (const { records, whyIncomplete } of pages) {
    for (const message of records) {
      const failure = await runCommand(exec, message, labels).finally(run.diagnostics.hold());
      if (failure)
        throw new AppError('failure', `The command ${failure} for ${message.url}`, howToGoOn(message, hasCursor));
    }
    handled.count += records.length;
    handled.whyIncomplete ??= whyIncomplete;
  }
  return handled;
}

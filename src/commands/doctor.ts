import type { Command } from 'commander';
import { AppError } from '../base/errors.ts';
import { VERSION } from '../base/version.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

async function doctor(run: Run): Promise<void> {
  run.refuseOfflineFlags('doctor checks the real set-up');
  // The checklist is for pasting into a bug report, so a pipe gets it too.
  const format = run.output.format('table');
  const { checkSetUp } = await import('../chat/checks.ts');
  const checks = await run.diagnostics.during(checkSetUp(run.clientSettings));
  run.signal.throwIfAborted();
  const failure = checks.find((check) => check.status === 'failed');
  const about = { version: VERSION, node: process.version, platform: process.platform };
  const { checklist } = await import('../output/render/checklist.ts');
  const text = `chatmcp ${about.version}, Node ${about.node}, ${about.platform}\n${checklist(checks, run.output.terminal)}`;
  await run.output.result({ value: { ok: !failure, ...about, checks }, text, isPainted: true }, format);
  if (failure) throw new AppError(failure.kind ?? 'failure', `The first check that failed: ${failure.name}.`, '');
}

export function addDoctor(program: Command, run: Run): void {
  withExamples(program.command('doctor'), 'chatmcp doctor', 'chatmcp doctor --json')
    .summary('check your set-up')
    .description('Check your sign-in and your connection to Google Chat, and suggest fixes.')
    .action(() => doctor(run));
}

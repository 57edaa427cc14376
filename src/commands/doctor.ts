import type { Command } from 'commander';
import { AppError } from '../base/errors.ts';
import { VERSION } from '../base/version.ts';
import type { Check } from '../model/check.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

/** Of the forty requests that `--deep` may take. The set-up needs two, unless one has to be made again. */
const MOST_REQUESTS = { setUp: 4, assumptions: 36 };

/** These can quote the account, its project or a path, and the deep report is for pasting in public. */
function withoutDetails({ name, status, kind }: Check): Check {
  const detail = status === 'ok' ? 'Fine.' : '`chatmcp doctor` without --deep says more.';
  return { name, status: status === 'note' ? 'ok' : status, detail, kind };
}

async function findChecks(run: Run, isDeep: boolean): Promise<Check[]> {
  const { checkSetUp } = await import('../chat/doctor/set-up.ts');
  if (!isDeep) return checkSetUp(run.clientSettings);
  const setUp = await checkSetUp({ maxRequests: MOST_REQUESTS.setUp, ...run.clientSettings });
  const canRead = setUp.some(({ name, status }) => name === 'authenticated call' && status === 'ok');
  const client = canRead ? await run.openClient({ maxRequests: MOST_REQUESTS.assumptions }) : undefined;
  return [...setUp.map(withoutDetails), ...((await client?.testAssumptions()) ?? [])];
}

async function doctor(run: Run, { deep = false }: { deep?: boolean }): Promise<void> {
  run.refuseOfflineFlags('doctor checks the real set-up');
  // The checklist is for pasting into a bug report, so a pipe gets it too.
  const format = run.output.format('table');
  const checks = await run.diagnostics.during(findChecks(run, deep));
  run.signal.throwIfAborted();
  const failure = checks.find((check) => check.status === 'failed');
  const about = { version: VERSION, node: process.version, platform: process.platform };
  const { checklist } = await import('../output/render/checklist.ts');
  const text = `chatmcp ${about.version}, Node ${about.node}, ${about.platform}\n${checklist(checks, run.output.terminal)}`;
  await run.output.result({ value: { ok: !failure, ...about, checks }, text, isPainted: true }, format);
  if (failure) throw new AppError(failure.kind ?? 'failure', `The first check that failed: ${failure.name}.`, '');
}

export function addDoctor(program: Command, run: Run): void {
  withExamples(program.command('doctor'), 'chatmcp doctor', 'chatmcp doctor --deep', 'chatmcp doctor --json')
    .summary('check your set-up')
    .description('Check your sign-in and your connection to Google Chat, and suggest fixes.')
    .option(
      '--deep',
      'also test what chatmcp assumes about Google, by reading a few of your conversations; at most 40 requests, and a report with no text, names or IDs',
    )
    .action((flags: { deep?: boolean }) => doctor(run, flags));
}

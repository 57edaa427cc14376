import type { Command } from 'commander';
import { version } from '../../package.json';
import type { Check } from '../base/check.ts';
import { Exit, Problem, usageProblem } from '../base/problem.ts';
import { redact } from '../base/secrets.ts';
import { allowanceFor, serviceFor } from './shared/connect.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';
import { showResult } from './shared/show.ts';

async function runChecks(run: Run): Promise<Check[]> {
  const { endpoint, authContext } = run;
  const [{ checkSignIn }, { checkService }] = await Promise.all([
    import('../auth/checks.ts'),
    import('../chat/checks.ts'),
  ]);
  const { checks, credentials } = await checkSignIn(authContext, run.flags.account, endpoint);
  const allowance = allowanceFor(run);
  const caller = { ...authContext, tools: serviceFor(run, credentials, allowance), allowance };
  const proxy = authContext.network.proxyFor(endpoint);
  const route = `${endpoint.origin}${endpoint.protocol === 'https:' ? ' over TLS' : ''}${proxy ? `, with HTTPS_PROXY at ${proxy.host}` : ''}`;
  return [...checks, ...(await checkService(caller, route, Boolean(credentials)))];
}

async function doctor(run: Run): Promise<void> {
  const { flags } = run;
  if (flags.demo || flags.archive || flags.dryRun) {
    throw usageProblem(
      'doctor checks the real set-up, so it does not go with --demo, --archive or --dry-run.',
      'Leave the flag out.',
    );
  }
  // The checklist is for pasting into a bug report, so a pipe gets it too.
  const format = run.format('table');
  const found = await run.diagnostics.during(runChecks(run));
  run.signal.throwIfAborted();
  const checks = found.map((check) => ({
    ...check,
    detail: redact(check.detail),
    fix: check.fix && redact(check.fix),
  }));
  const failure = checks.find((check) => check.status === 'failed');
  const about = { version, node: process.version, platform: process.platform };
  const { checklist } = await import('../output/people/checklist.ts');
  const text = `chatmcp ${about.version}, Node ${about.node}, ${about.platform}\n${checklist(checks, run.terminal)}`;
  await showResult(run, { value: { ok: !failure, ...about, checks }, text, isPainted: true }, format);
  if (failure) throw new Problem(failure.exitCode ?? Exit.failure, `The first check that failed: ${failure.name}.`, '');
}

export function addDoctor(program: Command, run: Run): void {
  withExamples(program.command('doctor'), 'chatmcp doctor', 'chatmcp doctor --json')
    .description('check the set-up, and say how to fix what is wrong')
    .action(() => doctor(run));
}

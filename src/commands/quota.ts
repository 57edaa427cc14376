import type { Command } from 'commander';
import { usageError } from '../base/errors.ts';
import { count, grouped } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import { BULK_SHARE } from '../store/ledger.ts';
import { withExamples } from './shared/help.ts';
import type { Run } from './shared/run.ts';

function summaryOf(daily: number, used: number, pausedMs: number): string {
  const percent = Math.floor((used * 100) / daily);
  const lines = [`${grouped(used)} of ${count(daily, 'request')} used in the last 24 hours (${percent}%).`];
  if (pausedMs > 0)
    lines.push(
      `Google says that the quota is spent. Try again in ${count(Math.ceil(pausedMs / MINUTE_MS), 'minute')}.`,
    );
  if (used >= Math.floor(daily * BULK_SHARE))
    lines.push('The last tenth is for typed commands, so bulk fetches stop early and polls slow down.');
  return lines.join('\n');
}

async function showQuota(run: Run): Promise<void> {
  const { output, flags, system } = run;
  if (flags.archive) throw usageError('A backup uses no quota.', 'Leave out --archive.');
  const { daily, byCommand, pausedMs } = (await run.openClient()).ledger;
  // Not the ledger's own sum, which another process may have raised by now.
  const used = byCommand.reduce((sum, group) => sum + group.count, 0);
  const pausedUntil = pausedMs > 0 ? new Date(system.clock.now() + pausedMs).toISOString() : undefined;
  const summary = summaryOf(daily, used, pausedMs);

  const format = output.format();
  if (flags.fields || format === 'json' || format === 'jsonl')
    return output.result({ value: { daily, used, byCommand, pausedUntil }, text: summary });

  const { countsPrinter } = await import('../output/counts.ts');
  // Commands are charted as senders are: by name, the busiest first.
  const printer = await countsPrinter('sender', output.setting(), { complete: true });
  const groups = byCommand.map((group) => ({ ...group, label: group.key }));
  if (!output.isLaidOut) {
    if (pausedMs > 0) run.diagnostics.say(summary);
    return output.write(printer, groups);
  }
  if (groups.length === 0) return output.text(`${summary}\n`);
  await output.text(`${summary}\n\n${printer.rows(groups)}`);
}

export function addQuota(program: Command, run: Run): void {
  withExamples(program.command('quota'), 'chatmcp quota', 'chatmcp quota --jq ".daily - .used"')
    .summary("show what has used the day's requests")
    .description(
      'Show how many requests chatmcp has made on this machine for your Cloud project in the last 24 hours, and which commands made them. This makes no request. To change the limit, set [quota] daily in config.toml.',
    )
    .action(() => showQuota(run));
}

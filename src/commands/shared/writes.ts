import { usageProblem } from '../../base/problem.ts';
import type { ToolCall } from '../../base/tools.ts';
import { Rehearsal } from '../../chat/rehearsal.ts';
import type { Run } from './run.ts';

/** Comes before every write. Only a real run against the service gets past it. */
export function beforeWriting({ flags }: Run, calls: ToolCall[]): void {
  if (flags.archive) throw usageProblem('An export can only be read.', 'Run the command without --archive.');
  if (flags.dryRun || flags.demo) throw new Rehearsal(calls);
}

import type { ShowOptions } from '../../chat/client.ts';
import { DEFAULT_LIMIT, type ListFlags } from './flags.ts';
import type { Run } from './run.ts';

export function listOptions(run: Run, { all, limit = DEFAULT_LIMIT, pageSize, pageToken }: ListFlags): ShowOptions {
  return { limit: all ? Number.POSITIVE_INFINITY : limit, pageSize, pageToken, labels: run.output.showsLabels };
}

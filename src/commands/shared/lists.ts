import type { Client, ShowOptions } from '../../chat/client.ts';
import type { Counting } from '../../model/counts.ts';
import { DEFAULT_LIMIT, type Pages } from '../../model/tools.ts';
import type { ListFlags } from './flags.ts';
import type { ListView } from './output.ts';
import type { Run } from './run.ts';

export const countingOf = ({ count, countBy: by }: ListFlags): Counting | undefined =>
  count || by ? { by } : undefined;

export function listOptions(run: Run, flags: ListFlags): ShowOptions {
  const counting = countingOf(flags);
  const { all, pageSize, pageToken, limit = all || counting ? Number.POSITIVE_INFINITY : DEFAULT_LIMIT } = flags;
  return { limit, pageSize, pageToken, counting, labels: run.output.showsLabels };
}

/** Prints a list, or its count. */
export async function showList<T extends object>(
  run: Run,
  client: Client,
  view: Omit<ListView, 'labels'>,
  pages: Pages<T>,
  flags: ListFlags,
): Promise<void> {
  const labelled = { ...view, labels: client.labels };
  if (countingOf(flags)) return (await import('./counts.ts')).showCounts(run, client, labelled, pages, flags);
  return run.output.list(labelled, pages, flags);
}

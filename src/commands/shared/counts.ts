import type { Client } from '../../chat/client.ts';
import type { Countable } from '../../model/counts.ts';
import type { Pages } from '../../model/tools.ts';
import type { ListFlags } from './flags.ts';
import type { ListView } from './output.ts';
import type { Run } from './run.ts';

/** Prints how many records a list has, in all or by group, in the list's place. */
export async function showCounts(
  { output, diagnostics }: Run,
  client: Client,
  view: ListView,
  pages: Pages<Countable>,
  flags: ListFlags,
): Promise<void> {
  const { countBy: by } = flags;
  const format = output.format();
  const { groups, ...counted } = await client.count(pages, { by, labels: output.showsLabels });
  const { count, next, omits, shortfall, failure } = counted;
  const ending = { complete: !next && !shortfall && !failure, omits };

  if (by) {
    const { countsPrinter } = await import('../../output/counts.ts');
    await output.write(await countsPrinter(by, output.setting(format), ending), groups);
  } else {
    await output.result({ value: { count, ...ending }, text: String(count), columns: ['count'] });
  }
  if (next && !failure) diagnostics.say('The count stops at --limit. There are more.');
  // A zero speaks for itself, and a status bar should not get a sentence beside it.
  output.reportList({ ...view, isQuiet: !by }, { ...counted, next: undefined }, flags);
}

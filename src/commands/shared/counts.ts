import type { Client } from '../../chat/client.ts';
import type { Countable } from '../../model/counts.ts';
import type { Pages } from '../../model/tools.ts';
import { isForPeople } from '../../output/printer.ts';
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
  // A script may give the same --fields to every command, so fields that a count lacks are ignored.
  const own = by ? ['key', 'label', 'count'] : ['count', 'complete', 'omits', 'asOf'];
  const setting = output.setting(format);
  const { fields: given } = setting;
  const chosen = given ?? (by && output.namedFields.includes('label') ? own : undefined);
  const fields = chosen?.every((field) => own.includes(field)) ? chosen : undefined;
  const labels = isForPeople(format) || fields?.includes('label');
  const { groups, ...counted } = await client.count(pages, { by, labels });
  const { count, next, omits, asOf, whyIncomplete, failure } = counted;
  const ending = { complete: !next && !whyIncomplete && !failure, omits, asOf };

  if (by) {
    const { countsPrinter } = await import('../../output/counts.ts');
    await output.write(await countsPrinter(by, { ...setting, fields }, ending), groups);
  } else {
    await output.result({ value: { count, ...ending }, text: String(count), columns: ['count'] }, format, { fields });
  }
  if (next && !failure) diagnostics.say('The count stops at --limit. There are more.');
  // A zero speaks for itself, and a status bar should not get a sentence beside it.
  output.reportList({ ...view, isQuiet: !by }, { ...counted, next: undefined }, flags);
}

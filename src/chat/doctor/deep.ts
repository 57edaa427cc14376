import { hasKind, toAppError } from '../../base/errors.ts';
import type { Check } from '../../model/check.ts';
import { BudgetExhausted } from '../../service/request-budget.ts';
import type { ChatContext } from '../context.ts';
import { ACTIVITY } from './activity.ts';
import type { Assumption } from './assumption.ts';
import { LISTS } from './lists.ts';
import { MY_ID, RECORDS } from './records.ts';
import { Sample } from './sample.ts';
import { SEARCH } from './search.ts';

/** In the order in which they are tested. Some use what an earlier one has fetched. */
const ASSUMPTIONS = [MY_ID, ...LISTS, ...ACTIVITY, ...SEARCH, ...RECORDS];

const REPORT = 'Please report it with this output.';

/** Google's own words may quote an ID, so only the kind of error is told. */
function whyNot(error: unknown): string {
  if (hasKind(error, 'interrupted', 'approval')) throw error;
  if (error instanceof BudgetExhausted) return 'The limit on requests was reached.';
  return `A request failed (${toAppError(error).kind}).`;
}

async function checkOf({ name, needs, otherwise, test }: Assumption, sample: Sample): Promise<Check> {
  try {
    const finding = await test(sample);
    if (!finding) return { name, status: 'skipped', detail: `Cannot tell. It takes ${needs}.` };
    if (finding.holds) return { name, status: 'ok', detail: finding.seen };
    return { name, status: 'failed', detail: finding.seen, fix: `${otherwise} ${REPORT}`, kind: 'failure' };
  } catch (error) {
    return { name, status: 'skipped', detail: `Cannot tell. ${whyNot(error)}` };
  }
}

/** Tests on the user's own conversations what reading can test of docs/service.md. It writes nothing. */
export async function testAssumptions(chat: ChatContext): Promise<Check[]> {
  const sample = new Sample(chat);
  const checks: Check[] = [];
  try {
    await sample.load();
  } catch (error) {
    const detail = `Not all the conversations could be read. ${whyNot(error)}`;
    const fix = '`chatmcp read` on your latest conversations shows the error in full.';
    if (!(error instanceof BudgetExhausted))
      checks.push({ name: 'sample', status: 'failed', detail, fix, kind: toAppError(error).kind });
  }
  for (const assumption of ASSUMPTIONS) checks.push(await checkOf(assumption, sample));
  return checks;
}

import type { Copy } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { hasKind } from '../../base/errors.ts';
import { formatBound, latest, parseInstant } from '../../base/time.ts';
import type { Shortfall } from '../../model/tools.ts';
import type { ToolContext } from '../context.ts';
import { historyListing } from '../history.ts';
import { loadPosition, storePosition } from '../paging/cursor.ts';
import { inWindows, type WindowOptions } from '../paging/windows.ts';
import type { Job } from './plan.ts';

/** Reads a job's gaps, recording its progress after every batch. Returns why the copy is not whole, if it is not. */
export async function fill(
  context: ToolContext,
  writer: ExportWriter,
  { state, slot }: Job,
  paging: WindowOptions,
  onAdded: (count: number) => void,
): Promise<Shortfall | undefined> {
  let copy = state[slot] as Copy;
  let shortfall: Shortfall | undefined;
  const ids = await writer.reopen(state.name, slot, copy);
  const listing = historyListing(context, { conversationId: state.conversationId }, {});

  async function readGaps(): Promise<void> {
    const start = { positions: copy.missing.map(loadPosition), given: [] };
    for await (const batch of inWindows(context, listing, start, { ...paging, dropsRepeats: true })) {
      const added = batch.records.filter(({ messageId }) => !ids.has(messageId) && ids.add(messageId));
      const bytes = await writer.append(state.name, slot, added);
      shortfall ??= batch.shortfall;
      copy = {
        ...copy,
        bytes: copy.bytes + bytes,
        count: copy.count + added.length,
        newest: formatBound(
          latest(parseInstant(copy.newest), ...added.map((message) => parseInstant(message.createTime))),
        ),
        // What was held back is asked for again by the next run.
        missing: shortfall ? copy.missing : batch.rest.positions.map(storePosition),
      };
      await writer.saveState({ ...state, [slot]: copy });
      onAdded(added.length);
    }
  }

  try {
    await readGaps();
  } catch (error) {
    // A page token from an earlier run may have expired. Its window is then read from the start.
    if (!hasKind(error, 'usage', 'failure') || !state[slot]?.missing.some((gap) => gap.token)) throw error;
    copy = { ...copy, missing: copy.missing.map(({ since, until }) => ({ since, until })) };
    await readGaps();
  }
  if (slot === 'draft' && !shortfall) await writer.promoteDraft({ ...state, draft: copy });
  return shortfall;
}

import { finishDraft } from '../../archive/draft.ts';
import type { Copy } from '../../archive/format.ts';
import type { Slot } from '../../archive/writer.ts';
import { digest } from '../../base/text.ts';
import { earliest, type Instant } from '../../base/time.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { WhyIncomplete } from '../../model/tools.ts';
import { GapReader } from './gaps.ts';
import type { ExportRun } from './run.ts';

/** The same for a held message and a listed one, unless the held one has to be revised. */
const digestOf = ({ previous, ...message }: Message): string => digest(JSON.stringify(message), 16);

/** Reads a copy's gaps, recording its progress after every batch. Returns what was held back, if anything was. */
async function readGaps(run: ExportRun, conversationId: string, slot: Slot): Promise<WhyIncomplete | undefined> {
  const { chat, writer, progress } = run;
  const gaps = (writer.stateOf(conversationId)[slot] as Copy).missing;
  if (gaps.length === 0) return undefined;
  const digests = new Map<string, string>();
  let oldest: Instant | undefined;
  for (const message of writer.messagesIn(writer.stateOf(conversationId).name, slot)) {
    digests.set(message.messageId, digestOf(message));
    if (message.createTime && !message.removed) oldest = earliest(timeOf(message), oldest);
  }

  // To change a held message is to write its whole file, so the changes wait for the end, and the progress with them.
  const changed = new Map<string, Message>();
  let whyIncomplete: WhyIncomplete | undefined;
  let missing = gaps;
  try {
    for await (const batch of new GapReader(chat, conversationId).read(gaps, oldest, run.pageSize)) {
      const added: Message[] = [];
      for (const message of batch.records) {
        const [before, now] = [digests.get(message.messageId), digestOf(message)];
        if (before === now) continue;
        if (before && slot === 'copy') changed.set(message.messageId, message);
        else added.push(message);
        digests.set(message.messageId, now);
      }
      const copy = await writer.append(conversationId, slot, added);
      progress.added += added.length;
      whyIncomplete ??= batch.whyIncomplete;
      // What was held back is asked for again by the next run.
      if (!whyIncomplete) missing = batch.missing;
      await writer.saveCopy(conversationId, slot, changed.size > 0 ? copy : { ...copy, missing });
    }
  } finally {
    if (changed.size > 0) {
      const updated = await writer.revise(conversationId, changed);
      progress.updated += updated;
      await writer.saveCopy(conversationId, slot, { ...writer.stateOf(conversationId).copy, missing });
    }
  }
  return whyIncomplete;
}

/** Reads what is left of a conversation's refresh, and its gaps. Returns what was held back, if anything was. */
export async function fill(run: ExportRun, conversationId: string): Promise<WhyIncomplete | undefined> {
  const { writer } = run;
  const state = writer.states.get(conversationId);
  if (!state) return undefined;
  if (state.draft) {
    // A run that died may have left a file under this name.
    writer.trimDraft(state.name, state.draft.bytes);
    const heldBack = await readGaps(run, conversationId, 'draft');
    if (heldBack) return heldBack;
    await finishDraft(writer, writer.stateOf(conversationId));
  }
  return readGaps(run, conversationId, 'copy');
}

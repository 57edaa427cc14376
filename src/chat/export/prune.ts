import { rmSync } from 'node:fs';
import type { ConversationState } from '../../archive/format.ts';
import type { Damage } from '../../archive/mend.ts';
import { deleteFrom } from '../../archive/prune.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import type { Conversation } from '../../model/records.ts';
import type { ToolContext } from '../../service/context.ts';
import type { Outcome } from './outcome.ts';
import { SecondRead } from './second-read.ts';

export interface Pruned {
  pruned: number;
  /** How many messages lost their earlier wordings. */
  prunedEdits: number;
  /** Marked as removed, and kept because no second read confirmed it. */
  unconfirmed: number;
}

/**
 * Deletes the earlier wordings of these conversations, and the marked messages that a second read confirms are gone.
 * One that the read finds is restored. Only the `listed` conversations can be asked about.
 */
export async function prune(
  context: ToolContext,
  writer: ExportWriter,
  { states, listed, justMended }: { states: ConversationState[]; listed: Conversation[]; justMended: Damage[] },
  outcome: Outcome,
): Promise<Pruned> {
  const totals = { pruned: 0, prunedEdits: 0, unconfirmed: 0 };

  async function goneFrom({ conversationId, name, copy }: ConversationState): Promise<Set<string>> {
    const conversation = listed.find((one) => one.conversationId === conversationId);
    if (!conversation || !copy.removed) return new Set();
    const read = new SecondRead(context, conversation, writer.messagesIn(name, 'copy'));
    await outcome.attempt(conversation, () => read.run());
    if (read.found.size > 0) await writer.revise(conversationId, read.found);
    return read.gone;
  }

  async function pruneOne(before: ConversationState): Promise<void> {
    const gone = await goneFrom(before);
    const state = writer.stateOf(before.conversationId);
    if (gone.size > 0 || state.copy.edited) await deleteFrom(writer, state, gone);
    totals.pruned += gone.size;
    totals.prunedEdits += state.copy.edited ?? 0;
    // The user has yet to hear of what this run set aside.
    if (!justMended.some(({ conversationId }) => conversationId === state.conversationId))
      rmSync(writer.pathsToWrite(state.name).damaged, { force: true });
  }

  for (const state of states) {
    // A refresh that stopped half-way has yet to say what is gone, and would bring the old words back.
    if (!state.draft) await pruneOne(state);
    totals.unconfirmed += writer.stateOf(state.conversationId).copy.removed ?? 0;
  }
  return totals;
}

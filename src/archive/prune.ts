import { existsSync, rmSync, truncateSync } from 'node:fs';
import type { Message } from '../model/records.ts';
import { deleteIndex } from './index/database.ts';
import type { Damage } from './mend.ts';
import type { ExportWriter } from './writer.ts';

/** Deletes the messages that are marked removed, and all else that may hold their words. Returns how many there were. */
export async function prune(
  writer: ExportWriter,
  justMended: Damage[],
  isChosen: (conversationId: string) => boolean,
): Promise<number> {
  let pruned = 0;
  function* kept(name: string): Generator<Message> {
    for (const message of writer.messagesIn(name, 'copy')) {
      if (message.removed) pruned++;
      else yield message;
    }
  }

  const chosen = [...writer.states.values()].filter(({ conversationId }) => isChosen(conversationId));
  // First, so that a run that dies half-way leaves no words behind of the messages that are already gone.
  if (chosen.some(({ copy }) => copy.removed)) deleteIndex(writer.folder);
  for (const state of chosen) {
    const paths = writer.pathsToWrite(state.name);
    if (state.copy.removed) {
      if (existsSync(paths.transcript)) truncateSync(paths.transcript);
      await writer.dropDraft(await writer.rewrite({ ...state, draft: undefined }, kept(state.name)));
    }
    // The user has yet to hear of what this run set aside.
    if (!justMended.some(({ conversationId }) => conversationId === state.conversationId))
      rmSync(paths.damaged, { force: true });
  }
  return pruned;
}

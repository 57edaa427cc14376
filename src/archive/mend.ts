import { isDamaged } from './contents.ts';
import { type ConversationState, pathsOf } from './format.ts';
import { MessageFile, type Tally } from './message-file.ts';
import type { ExportWriter } from './writer.ts';

/**
 * Puts every message file in the form that its state records, with all the whole records that it holds. A conversation
 * that has lost any is set to be read again. Returns the paths of the damaged files.
 */
export async function mend(
  writer: ExportWriter,
  tallyOf: (conversationId: string) => Tally | undefined,
): Promise<string[]> {
  const paths = writer.damaged.map(({ path }) => path);
  for (const state of [...writer.states.values()]) {
    const { conversationId, name, copy } = state;
    const path = pathsOf(writer.folder, name).copy;
    const isAsRecorded = MessageFile.sizeOf(path) === copy.bytes && !isDamaged(copy, tallyOf(conversationId));
    if (isAsRecorded && !writer.damaged.some((one) => one.conversationId === conversationId)) continue;

    let mended: ConversationState = state;
    if (isDamaged(copy, MessageFile.tallyOf(path))) {
      paths.push(path);
      mended = { ...state, copy: { ...copy, missing: [{ since: copy.since }] } };
      // First, so that the loss is not forgotten if this run dies.
      await writer.saveState(mended);
    }
    await writer.rewrite(mended, writer.messagesIn(name, 'copy'));
  }
  return paths;
}

import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { PRIVATE_FILE } from '../base/private-files.ts';
import { isDamaged } from './contents.ts';
import { pathsOf } from './format.ts';
import { MessageFile, messageIn, type Tally } from './message-file.ts';
import { searchFilesIn } from './site/files.ts';
import type { ExportWriter } from './writer.ts';

export interface Damage {
  path: string;
  /** For a conversation's own file. */
  conversationId?: string;
  /** How many of the messages that were written to it are gone. */
  lost?: number;
}

/** Whatever could not be read, and the transcript and the site as they were, may be all that is left of a message. */
function setAside(writer: ExportWriter, name: string): void {
  const paths = writer.pathsToWrite(name);
  const file = new MessageFile(paths.copy);
  const keep = (bytes: Buffer): void =>
    appendFileSync(paths.damaged, Buffer.concat([bytes, Buffer.from('\n')]), { mode: PRIVATE_FILE });
  for (const { bytes } of file.lines()) if (!messageIn(bytes)) keep(bytes);
  file.close();
  if (existsSync(paths.transcript)) keep(readFileSync(paths.transcript));
  for (const path of searchFilesIn(paths.site)) keep(readFileSync(path));
}

/**
 * Puts every message file in the form that its state records, with all the whole records that it holds. A conversation
 * that has lost any is set to be read again, if `canRead` it.
 */
export async function mend(
  writer: ExportWriter,
  tallyOf: (conversationId: string) => Tally | undefined,
  canRead: (conversationId: string) => boolean,
): Promise<Damage[]> {
  const found: Damage[] = [...writer.damaged];
  for (const state of [...writer.states.values()]) {
    const { conversationId, name, copy } = state;
    const path = pathsOf(writer.folder, name).copy;
    const isStateLost = writer.damaged.some((one) => one.conversationId === conversationId);
    if (!isStateLost && MessageFile.sizeOf(path) === copy.bytes && !isDamaged(copy, tallyOf(conversationId))) continue;

    const tally = MessageFile.tallyOf(path);
    const isFileDamaged = isDamaged(copy, tally);
    if (isFileDamaged) found.push({ path, conversationId, lost: Math.max(0, copy.count - tally.count) });
    let mended = state;
    if (isStateLost || isFileDamaged) {
      setAside(writer, name);
      const missing = canRead(conversationId) ? [{ since: copy.since }] : isStateLost ? [] : copy.missing;
      mended = { ...state, copy: { ...copy, missing } };
      // First, so that the loss is not forgotten if this run dies.
      await writer.saveState(mended);
    }
    await writer.rewrite(mended, writer.messagesIn(name, 'copy'));
  }
  return found;
}

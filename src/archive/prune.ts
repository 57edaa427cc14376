import { existsSync, rmSync, truncateSync } from 'node:fs';
import type { Message } from '../model/records.ts';
import type { ConversationState } from './format.ts';
import { deleteIndex } from './index/database.ts';
import { deleteFilesShowing } from './site/files.ts';
import type { ExportWriter } from './writer.ts';

/** Deletes these messages of a conversation, its earlier wordings, and all else that may hold their words. */
export async function deleteFrom(writer: ExportWriter, state: ConversationState, gone: Set<string>): Promise<void> {
  function* kept(): Generator<Message> {
    for (const { previous, ...message } of writer.messagesIn(state.name, 'copy')) {
      if (!gone.has(message.messageId)) yield message;
    }
  }

  function* losingWords(): Generator<string> {
    for (const { messageId, previous } of writer.messagesIn(state.name, 'copy')) {
      if (previous || gone.has(messageId)) yield messageId;
    }
  }

  const paths = writer.pathsToWrite(state.name);
  // These go first, so that a run that dies half-way leaves no words behind of what is already deleted.
  deleteIndex(writer.folder);
  if (existsSync(paths.transcript)) truncateSync(paths.transcript);
  if (existsSync(paths.site)) deleteFilesShowing(paths.site, [...losingWords()]);
  rmSync(paths.draft, { force: true });
  await writer.rewrite(state, kept());
}

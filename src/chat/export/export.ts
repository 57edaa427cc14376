import { checkFolder, ExportWriter } from '../../archive/writer.ts';
import { usageError } from '../../base/errors.ts';
import { writePrivateFile } from '../../base/private-files.ts';
import { type Conversation, oldestFirst, type ShownMessage } from '../../model/records.ts';
import { parseRange } from '../../model/time-input.ts';
import type { ChatContext } from '../context.ts';
import { type ExportProgress, type ExportResult, exportConversations, selectConversations } from './update.ts';

export interface ExportOptions {
  /** Only these conversations. */
  wheres: string[];
  since?: string;
  refresh?: boolean;
  pageSize?: number;
  /** Writes a transcript of every conversation. Those that exist are kept up to date anyway. */
  transcripts?: boolean;
  renderTranscript(messages: ShownMessage[]): Promise<string>;
  /** Gets the counters once, which then keep moving. */
  onStart?(progress: ExportProgress): void;
}

export interface ExportSummary extends ExportResult {
  conversations: number;
  messages: number;
  fetched: number;
}

async function writeTranscripts(
  { directory, signal }: ChatContext,
  writer: ExportWriter,
  conversations: Conversation[],
  { transcripts = false, renderTranscript }: ExportOptions,
): Promise<void> {
  for (const { conversationId } of conversations) {
    const state = writer.states.get(conversationId);
    const path = state?.copy.missing.length === 0 && writer.staleTranscript(state, transcripts);
    if (!state || !path) continue;
    signal.throwIfAborted();
    const messages = oldestFirst(writer.messagesOf(state));
    directory.book.noteMessages(messages);
    await writePrivateFile(path, await renderTranscript(directory.withKnownNames(messages)));
  }
}

export async function exportTo(chat: ChatContext, folder: string, options: ExportOptions): Promise<ExportSummary> {
  if (chat.source === 'archive')
    throw usageError('An export cannot be made from an archive.', 'Copy the folder instead.');
  if (!folder.trim()) throw usageError('The folder is empty.', 'Give the path of a folder.');
  const { since } = await parseRange(options, chat.clock.now());
  const exporter = { ...chat.identity, isDemo: chat.source === 'demo' };
  checkFolder(folder, exporter);
  const selected = await selectConversations(chat, options.wheres);

  const writer = new ExportWriter(folder, exporter);
  try {
    const progress = { due: 0, done: 0, added: 0 };
    options.onStart?.(progress);
    const result = await exportConversations(chat, writer, selected, { ...options, since }, progress);
    if (!chat.signal.aborted) await writeTranscripts(chat, writer, selected.records, options);
    const messages = [...writer.states.values()].reduce((sum, { copy }) => sum + copy.count, 0);
    return { ...result, conversations: writer.states.size, messages, fetched: progress.added };
  } finally {
    writer.close();
  }
}

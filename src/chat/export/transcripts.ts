import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Archive } from '../../archive/archive.ts';
import { type ConversationState, pathsOf } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { writePrivateFile } from '../../base/private-files.ts';
import type { ShownMessage } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

export interface TranscriptOptions {
  /** Writes a transcript of every conversation. Those that exist are kept up to date anyway. */
  transcripts?: boolean;
  /** Gives the function that turns one conversation's messages into text, a batch at a time. */
  startTranscript(): Promise<(messages: ShownMessage[]) => string>;
}

function isDue(folder: string, { name, transcriptBytes }: ConversationState, isWanted: boolean): boolean {
  const paths = pathsOf(folder, name);
  const [copy, transcript] = [paths.copy, paths.transcript].map((path) => statSync(path, { throwIfNoEntry: false }));
  // To delete the folder of transcripts is to want no more of them.
  if (!transcript) return isWanted || (transcriptBytes !== undefined && existsSync(dirname(paths.transcript)));
  return transcript.size !== transcriptBytes || transcript.ctimeMs <= (copy?.ctimeMs ?? 0);
}

/** New ones are written only for the conversations in `wanted`, and only once those are whole. */
export async function writeTranscripts(
  { directory }: ChatContext,
  writer: ExportWriter,
  archive: Archive,
  wanted: Set<string>,
  { transcripts = false, startTranscript }: TranscriptOptions,
): Promise<void> {
  async function* textOf(conversationId: string): AsyncGenerator<string> {
    const render = await startTranscript();
    for await (const { records } of archive.history(conversationId, {}, true)) {
      directory.book.noteMessages(records);
      yield render(directory.withKnownNames(records));
    }
  }

  const due = [...writer.states.values()].filter((state) =>
    isDue(writer.folder, state, transcripts && wanted.has(state.conversationId) && state.copy.missing.length === 0),
  );
  if (due.length === 0) return;
  directory.book.noteConversations(archive.conversations);
  for (const sender of archive.senders()) directory.book.notePerson(sender);
  for (const state of due) {
    const path = writer.pathsToWrite(state.name).transcript;
    await writePrivateFile(path, textOf(state.conversationId));
    await writer.saveState({ ...state, transcriptBytes: statSync(path).size });
  }
}

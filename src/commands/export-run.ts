import { checkFolder, ExportWriter } from '../archive/writer.ts';
import { writePrivateFile } from '../base/private-files.ts';
import { Problem, usageProblem } from '../base/problem.ts';
import { type Conversation, oldestFirst } from '../base/records.ts';
import { count } from '../base/text.ts';
import { parseRange } from '../base/time-input.ts';
import type { Chat } from '../chat/chat.ts';
import {
  type ExportProgress,
  type ExportResult,
  exportConversations,
  selectConversations,
} from '../chat/export/export.ts';
import { choosePrinter } from '../output/choose-printer.ts';
import { safeLine } from '../output/safe-text.ts';
import { connect } from './shared/connect.ts';
import type { Run } from './shared/run.ts';
import { showResult } from './shared/show.ts';

interface Flags {
  conversation?: string[];
  since?: string;
  refresh?: boolean;
  pageSize?: number;
}

async function writeTranscripts(
  run: Run,
  chat: Chat,
  writer: ExportWriter,
  conversations: Conversation[],
): Promise<void> {
  const { directory } = chat;
  for (const { conversationId } of conversations) {
    const state = writer.states.get(conversationId);
    const path = state?.copy.missing.length === 0 && writer.staleTranscript(state, run.format() === 'markdown');
    if (!state || !path) continue;
    run.signal.throwIfAborted();
    const messages = oldestFirst(writer.messagesOf(state));
    directory.book.noteMessages(messages);
    const view = {
      key: 'messages',
      format: 'markdown',
      transcript: 'history',
      terminal: run.terminal,
      nowMs: chat.clock.now(),
    } as const;
    const printer = await choosePrinter({ ...view, labels: directory.book });
    const named = directory.withKnownNames(messages);
    await writePrivateFile(path, printer.rows(printer.arrange?.(named) ?? named));
  }
}

async function report(
  run: Run,
  chat: Chat,
  writer: ExportWriter,
  progress: ExportProgress,
  result: ExportResult,
): Promise<void> {
  const failed = result.failed.map(({ conversation: { conversationId, displayName }, problem }) => ({
    conversationId,
    displayName,
    reason: problem.message,
  }));
  const problem = result.problem ?? result.failed[0]?.problem;
  const value = {
    folder: writer.folder,
    conversations: writer.states.size,
    messages: [...writer.states.values()].reduce((sum, { copy }) => sum + copy.count, 0),
    fetched: progress.added,
    requests: chat.allowance.used,
    failed,
    complete: !problem,
  };
  const holds = `${value.folder} holds ${count(value.messages, 'message')} from ${count(value.conversations, 'conversation')}`;
  await showResult(run, {
    value,
    text: `${holds} (${count(value.fetched, 'message')} fetched with ${count(value.requests, 'request')}).`,
  });

  for (const { conversationId, displayName, reason } of failed) {
    chat.notify(`Not exported whole: ${safeLine(displayName ?? 'a conversation')} (${conversationId}). ${reason}`);
  }
  if (!problem) return;
  const message = result.problem?.message ?? `${count(failed.length, 'conversation')} failed.`;
  throw new Problem(
    problem.exitCode,
    `The export is incomplete. ${message}`,
    `${problem.fix} The same command goes on from here.`.trim(),
    problem,
  );
}

export async function exportTo(run: Run, folder: string, flags: Flags): Promise<void> {
  if (run.flags.archive) throw usageProblem('An export cannot be made from an archive.', 'Copy the folder instead.');
  if (!folder.trim()) throw usageProblem('The folder is empty.', 'Give the path of a folder.');
  const { since } = await parseRange(flags, run.system.clock.now());
  const chat = await connect(run);
  const exporter = { ...chat.identity, isDemo: Boolean(run.flags.demo) };
  checkFolder(folder, exporter);
  const selected = await selectConversations(chat, flags.conversation ?? []);

  const writer = new ExportWriter(folder, exporter);
  try {
    const progress = { due: 0, done: 0, added: 0 };
    run.diagnostics.describeWork = () =>
      `${progress.done} of ${count(progress.due, 'conversation')}, ${count(progress.added, 'message')}, ${count(chat.allowance.used, 'request')}`;
    const result = await exportConversations(chat, writer, selected, { ...flags, since }, progress);
    if (!run.signal.aborted) await writeTranscripts(run, chat, writer, selected.records);
    await report(run, chat, writer, progress, result);
  } finally {
    writer.close();
  }
}

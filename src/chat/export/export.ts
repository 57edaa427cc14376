import { Archive } from '../../archive/archive.ts';
import { FolderMessages } from '../../archive/folder-messages.ts';
import type { Scope } from '../../archive/format.ts';
import { mend } from '../../archive/mend.ts';
import { prune } from '../../archive/prune.ts';
import { checkFolder, ExportWriter } from '../../archive/writer.ts';
import { usageError } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { parseInstant } from '../../base/time.ts';
import { parseRange } from '../../model/time-input.ts';
import type { ChatContext } from '../context.ts';
import { resolveChosen, scopeAfter, selectConversations } from './scope.ts';
import { type TranscriptOptions, writeTranscripts } from './transcripts.ts';
import { type ExportProgress, type ExportResult, exportConversations } from './update.ts';

export interface ExportOptions extends TranscriptOptions {
  /** Only these conversations. */
  wheres: string[];
  since?: string;
  /** Lifts the folder's scope. */
  everything?: boolean;
  refresh?: boolean;
  /** Deletes the messages that the service is known to have no longer. */
  prune?: boolean;
  pageSize?: number;
  /** Gets the counters once, which then keep moving. */
  onStart?(progress: ExportProgress): void;
}

export interface ExportSummary extends ExportResult {
  conversations: number;
  messages: number;
  fetched: number;
  updated: number;
  /** Of `messages`, those that the service no longer has. */
  removed: number;
  pruned: number;
}

/** Does work on the folder as it is now, with its index up to date. */
async function withArchive<T>(
  chat: ChatContext,
  { folder, states, conversations }: ExportWriter,
  work: (archive: Archive, messages: FolderMessages) => Promise<T>,
): Promise<T> {
  const messages = await FolderMessages.open(folder, states.values(), chat);
  try {
    return await work(new Archive({ owner: {}, conversations, messages }, chat.signal), messages);
  } finally {
    messages.close();
  }
}

function describeScope({ conversations, since }: Scope): string {
  return [conversations && count(conversations.length, 'conversation'), since && `messages since ${since}`]
    .filter(Boolean)
    .join(', and ');
}

export async function exportTo(chat: ChatContext, folder: string, options: ExportOptions): Promise<ExportSummary> {
  if (chat.source === 'archive')
    throw usageError('An export cannot be made from an archive.', 'Copy the folder instead.');
  if (!folder.trim()) throw usageError('The folder is empty.', 'Give the path of a folder.');
  const asked = await parseRange(options, chat.clock.now());
  const exporter = { ...chat.identity, isDemo: chat.source === 'demo' };
  checkFolder(folder, exporter);
  const listed = await chat.directory.refresh(undefined);
  const chosen = await resolveChosen(chat, options.wheres, listed);

  const writer = new ExportWriter(folder, exporter);
  try {
    const scope = scopeAfter(writer, { chosen, since: asked.since, everything: options.everything });
    if ((scope.conversations && chosen.length === 0) || (scope.since && !options.since))
      chat.notify(`${folder} keeps to ${describeScope(scope)}. --everything lifts that.`);
    await writer.saveManifest({ scope });
    const damaged = await withArchive(chat, writer, (_, messages) => mend(writer, (id) => messages.tally(id)));
    for (const path of damaged)
      chat.notify(`${path} was missing, cut short or damaged. It is being mended from what the service still has.`);

    const progress = { due: 0, done: 0, added: 0, updated: 0 };
    options.onStart?.(progress);
    const selected = selectConversations(
      listed,
      chosen.length > 0 ? chosen : scope.conversations,
      writer.conversations,
    );
    // A run for some conversations of a wider folder says nothing about the rest.
    const coversScope = chosen.length === 0 || scope.conversations?.length === chosen.length;
    const run = { ...options, since: asked.since ?? parseInstant(scope.since), coversScope };
    const result = await withArchive(chat, writer, (held) =>
      exportConversations(chat, writer, held, selected, run, progress),
    );

    let pruned = 0;
    if (!chat.signal.aborted) {
      if (options.prune) pruned = await prune(writer, (id) => chosen.length === 0 || chosen.includes(id));
      const wanted = new Set(selected.records.map(({ conversationId }) => conversationId));
      await withArchive(chat, writer, (archive) => writeTranscripts(chat, writer, archive, wanted, options));
    }
    const total = (key: 'count' | 'removed'): number =>
      [...writer.states.values()].reduce((sum, { copy }) => sum + (copy[key] ?? 0), 0);
    const held = { conversations: writer.states.size, messages: total('count'), removed: total('removed') };
    return { ...result, ...held, fetched: progress.added, updated: progress.updated, pruned };
  } finally {
    writer.close();
  }
}

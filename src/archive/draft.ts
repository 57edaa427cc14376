import { groupBy } from '../base/collections.ts';
import { formatInstant, loadRange, parseInstant, type Range } from '../base/time.ts';
import type { Message } from '../model/records.ts';
import { conversationAsOf } from './as-of.ts';
import { type ConversationState, type Copy, pathsOf, spans } from './format.ts';
import { MessageFile, StoredLine } from './message-file.ts';
import { revised, unlisted } from './revise.ts';
import type { ExportWriter } from './writer.ts';

// A draft holds what a refresh has read, in the order read. A message that changed meanwhile is in it again.

/** The copy's messages with the draft's changes, and then those that only the draft has. */
function* merged(
  writer: ExportWriter,
  { conversationId, name }: ConversationState,
  covered?: Range,
): Generator<Message> {
  const asOf = conversationAsOf(writer, conversationId);
  const draft = new MessageFile(pathsOf(writer.folder, name).draft);
  const withChanges = (first: Message, later: { line: StoredLine }[]): Message =>
    later.reduce((held, { line }) => revised(held, line.load(), asOf), first);
  try {
    const lines = Array.from(draft.messages(), ([{ messageId }, line]) => ({
      messageId,
      line: StoredLine.of(draft, line),
    }));
    const unmerged = groupBy(lines, ({ messageId }) => messageId);
    for (const held of writer.messagesIn(name, 'copy')) {
      const listed = unmerged.get(held.messageId);
      unmerged.delete(held.messageId);
      yield listed ? withChanges(held, listed) : unlisted(held, covered);
    }
    for (const [first, ...later] of unmerged.values()) if (first) yield withChanges(first.line.load(), later);
  } finally {
    draft.close();
  }
}

/** For a draft that is whole: a message of its period that it lacks is marked as removed. */
export async function finishDraft(writer: ExportWriter, state: ConversationState): Promise<void> {
  const { draft, copy, ...rest } = state;
  const { since, until, refresh } = draft as Copy;
  const missing = copy.missing.filter((gap) => !spans({ since, until }, gap));
  const messages = merged(writer, state, loadRange({ since, until }));
  await writer.dropDraft(await writer.rewrite({ ...rest, copy: { ...copy, missing, refresh } }, messages));
}

/** For a refresh that will not go on. What it has read is kept, and nothing is judged by it. */
export async function abandonDraft(writer: ExportWriter, state: ConversationState): Promise<void> {
  const { draft, copy } = state;
  const missing = [...copy.missing];
  const [heldTo = 0n, readTo = 0n] = [copy.newest, draft?.newest].map(parseInstant);
  // Earlier releases read new messages into the draft too, and may have stopped short of where the copy ends.
  if (readTo > heldTo) missing.push({ since: copy.newest ?? copy.since, until: formatInstant(readTo + 1n) });
  const widened = { ...state, copy: { ...copy, missing } };
  await writer.saveState(widened);
  await writer.dropDraft(await writer.rewrite(widened, merged(writer, state)));
}

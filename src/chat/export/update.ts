import pLimit from 'p-limit';
import { conversationAsOf } from '../../archive/as-of.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { toAppError } from '../../base/errors.ts';
import { earliest, formatBound, formatInstant, type Instant, parseInstant } from '../../base/time.ts';
import type { Conversation } from '../../model/records.ts';
import { hasMoved } from '../../sync/activity.ts';
import { fill } from './fill.ts';
import { takeNews } from './news.ts';
import type { ExportRun } from './run.ts';
import { widest } from './scope.ts';

/** Leaves a gap for what a wider --since takes in. */
async function widen(writer: ExportWriter, conversationId: string, since: Instant | undefined): Promise<void> {
  const copy = writer.states.get(conversationId)?.copy;
  const start = parseInstant(copy?.since);
  if (!copy || widest(start, since) === start) return;
  const gap = { since: formatBound(since), until: copy.since };
  await writer.saveCopy(conversationId, 'copy', { ...copy, since: gap.since, missing: [...copy.missing, gap] });
}

/** Records which conversations are known to have something that is not in a gap and not held. */
function saveUnfinished(writer: ExportWriter, conversations: Conversation[], current: Set<string>): Promise<void> {
  const unfinished = new Set(writer.manifest.unfinished);
  for (const conversation of conversations) {
    const { conversationId } = conversation;
    const state = writer.states.get(conversationId);
    if (current.has(conversationId)) unfinished.delete(conversationId);
    else if (!state || state.isDue || hasMoved(conversation, state.copy.activity)) unfinished.add(conversationId);
  }
  return writer.saveManifest({ unfinished: [...unfinished] });
}

function noteAsOf({ writer, listedAt }: ExportRun, ids: string[], current: Set<string>, isForAll: boolean): void {
  const { manifest } = writer;
  const whole = ids.filter((id) => current.has(id) && writer.stateOf(id).copy.missing.length === 0);
  const times = Object.fromEntries(whole.map((id) => [id, formatInstant(listedAt)]));
  manifest.conversationsAsOf = { ...manifest.conversationsAsOf, ...times };
  // One that has never been read has no time. It is unfinished, and every answer says so.
  const known = ids.flatMap((id) => conversationAsOf(writer, id) ?? []);
  if (isForAll && (known.length > 0 || ids.length === 0)) manifest.asOf = formatInstant(earliest(listedAt, ...known));
}

/** Brings these conversations up to date. `isForAll` if they are all that the folder is meant to hold. */
export async function update(run: ExportRun, conversations: Conversation[], isForAll: boolean): Promise<void> {
  const { chat, writer, progress, outcome } = run;
  const ids = conversations.map(({ conversationId }) => conversationId);
  const inTurn = pLimit(chat.budget.concurrency);
  const fillOne = (conversation: Conversation): Promise<void> =>
    outcome.attempt(conversation, async () => {
      const heldBack = await fill(run, conversation.conversationId);
      if (heldBack) outcome.fail(conversation, heldBack);
    });

  writer.manifest.checkedTo ??= formatInstant(run.listedAt);
  await writer.saveConversations(conversations);
  await saveUnfinished(writer, conversations, new Set());
  for (const id of ids) await widen(writer, id, run.since);

  // Work that an earlier run left comes first, so that a small --max-requests gets there in the end.
  await inTurn.map(conversations, fillOne);
  if (outcome.error) return;
  const failedBefore = new Set(outcome.failed.keys());
  const { current, error } = await takeNews(run, conversations);
  await inTurn.map(conversations, async (conversation) => {
    if (!failedBefore.has(conversation.conversationId)) await fillOne(conversation);
    progress.done++;
  });

  if (error) outcome.error ??= toAppError(error);
  // The conversations outside this run have yet to be checked from the earlier time on.
  else if (isForAll) writer.manifest.checkedTo = formatInstant(run.listedAt);
  noteAsOf(run, ids, current, isForAll && writer.manifest.listed);
  await saveUnfinished(writer, conversations, current);
}

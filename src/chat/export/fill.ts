import type { Archive } from '../../archive/archive.ts';
import { finishDraft } from '../../archive/draft.ts';
import type { Copy, Gap } from '../../archive/format.ts';
import type { ExportWriter, Slot } from '../../archive/writer.ts';
import { hasKind } from '../../base/errors.ts';
import { digest } from '../../base/text.ts';
import { earliest, type Instant, parseInstant } from '../../base/time.ts';
import { type Message, timeOf } from '../../model/records.ts';
import type { Shortfall } from '../../model/tools.ts';
import type { ChatContext } from '../context.ts';
import { GapReader } from './gaps.ts';
import { isTopUp, takeLatestPage } from './latest-page.ts';
import { emptyCopy, type Job } from './plan.ts';

export interface Counts {
  added: number;
  /** Held messages that were found changed, gone or back. */
  updated: number;
}

/** What the jobs of one run share. */
export interface ExportRun {
  chat: ChatContext;
  writer: ExportWriter;
  /** The folder as it was when the run began. */
  held: Archive;
  pageSize?: number;
  counts: Counts;
}

/** The same for a held message and a listed one, unless the held one has to be revised. */
const digestOf = ({ previous, ...message }: Message): string => digest(JSON.stringify(message), 16);

/** Reads a copy's gaps, recording its progress after every batch. Returns what was held back, if anything was. */
async function fillGaps(
  run: ExportRun,
  conversationId: string,
  slot: Slot,
  gaps: Gap[],
): Promise<Shortfall | undefined> {
  const { chat, writer, counts } = run;
  const digests = new Map<string, string>();
  let oldest: Instant | undefined;
  for (const message of writer.messagesIn(writer.stateOf(conversationId).name, slot)) {
    digests.set(message.messageId, digestOf(message));
    if (message.createTime && !message.removed) oldest = earliest(timeOf(message), oldest);
  }

  // To change a held message is to write its whole file, so the changes wait for the end, and the progress with them.
  const changed = new Map<string, Message>();
  let shortfall: Shortfall | undefined;
  let missing = gaps;
  try {
    for await (const batch of new GapReader(chat, conversationId).read(gaps, oldest, run.pageSize)) {
      const added: Message[] = [];
      for (const message of batch.records) {
        const [before, now] = [digests.get(message.messageId), digestOf(message)];
        if (before === now) continue;
        if (before && slot === 'copy') changed.set(message.messageId, message);
        else added.push(message);
        digests.set(message.messageId, now);
      }
      const copy = await writer.append(conversationId, slot, added);
      counts.added += added.length;
      shortfall ??= batch.shortfall;
      // What was held back is asked for again by the next run.
      if (!shortfall) missing = batch.missing;
      await writer.saveCopy(conversationId, slot, changed.size > 0 ? copy : { ...copy, missing });
    }
  } finally {
    if (changed.size > 0) {
      const updated = await writer.revise(conversationId, changed);
      counts.updated += updated;
      await writer.saveCopy(conversationId, slot, { ...writer.stateOf(conversationId).copy, missing });
    }
  }
  return shortfall;
}

/** Does a job. Returns why the copy is not whole, if it is not. */
export async function fill(run: ExportRun, job: Job): Promise<Shortfall | undefined> {
  const { writer } = run;
  const { slot, conversation } = job;
  const { conversationId } = conversation;
  let { state } = job;
  const gaps = (): Gap[] => (writer.stateOf(conversationId)[slot] as Copy).missing;

  if (slot === 'draft' && state.draft && !writer.reopenDraft(state.name, state.draft)) {
    const { since, refresh } = state.draft;
    state = { ...state, draft: { ...emptyCopy(conversation, parseInstant(since)), refresh } };
    await writer.dropDraft(state);
  }
  const latest = state[slot]?.missing.some(isTopUp) ? await takeLatestPage(run, { ...job, state }) : undefined;
  if (!latest) await writer.saveState(state);
  else if (!latest.covered) return latest.shortfall;

  const stored = gaps();
  let heldBack: Shortfall | undefined;
  try {
    if (stored.length > 0) heldBack = await fillGaps(run, conversationId, slot, stored);
  } catch (error) {
    // A page token from an earlier run may have expired. Its window is then read from the start.
    if (!hasKind(error, 'usage', 'failure') || 'syscall' in error || !stored.some((gap) => gap.token)) throw error;
    const anew = gaps().map(({ since, until }) => ({ since, until }));
    heldBack = await fillGaps(run, conversationId, slot, anew);
  }
  if (slot === 'draft' && !heldBack) await finishDraft(writer, writer.stateOf(conversationId), latest?.covered?.until);
  return heldBack ?? latest?.shortfall;
}

import pLimit from 'p-limit';
import type { Archive } from '../../archive/archive.ts';
import type { Copy } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { type AppError, asError, toAppError } from '../../base/errors.ts';
import { formatBound, formatInstant, fromMs, type Instant, latest, parseInstant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Conversation, type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { PAGE_BY_PAGE } from '../../paging/listing.ts';
import { failsEverywhere } from '../../service/advice.ts';
import { searchAll } from '../../service/search.ts';
import { INDEX_DELAY, searchIdle } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { type Counts, fill } from './fill.ts';
import { type Job, planJob } from './plan.ts';

export interface ExportProgress extends Counts {
  /** Conversations that need reading, and how many of them are done. */
  due: number;
  done: number;
}

export interface ExportResult {
  failed: { conversation: Conversation; error: AppError }[];
  /** What ended the run early, or left the list of conversations short. */
  error?: AppError;
}

/** Finds the idle conversations that hold messages which the export lacks, and stops counting them as idle. */
async function wakeIdle(chat: ChatContext, writer: ExportWriter, checkedTo: Instant): Promise<Set<string>> {
  const copyOf = (message: Message): Copy | undefined => writer.states.get(conversationIdOf(message.messageId))?.copy;
  const isNew = (message: Message): boolean =>
    timeOf(message) > (parseInstant(copyOf(message)?.newest ?? copyOf(message)?.since) ?? 0n);
  // Those outside this run count too, since the next one will not search this stretch again.
  const held = [...writer.states.keys()].map((conversationId) => ({ conversationId }));
  const reached = fromMs(chat.serverClock.reached());
  const woken = await searchIdle(searchAll(chat, {}, { since: checkedTo - INDEX_DELAY }, PAGE_BY_PAGE), held, isNew);
  for (const id of woken) {
    const state = writer.states.get(id);
    if (state) await writer.saveState({ ...state, copy: { ...state.copy, activity: undefined } });
  }
  await writer.saveManifest({ checkedTo: formatBound(latest(checkedTo, reached)) });
  return woken;
}

/** Brings the chosen conversations up to date. One that fails does not stop the others. */
export async function exportConversations(
  chat: ChatContext,
  writer: ExportWriter,
  held: Archive,
  { records: conversations, shortfall }: Page<Conversation>,
  options: { since?: Instant; refresh?: boolean; pageSize?: number; coversScope: boolean },
  progress: ExportProgress,
): Promise<ExportResult> {
  const { manifest } = writer;
  const refresh = options.refresh ? (manifest.refresh ?? formatInstant(fromMs(chat.clock.now()))) : undefined;
  const lastActivity = latest(...conversations.map((conversation) => parseInstant(conversation.lastActiveTimestamp)));
  const ids = new Set(conversations.map((conversation) => conversation.conversationId));
  const unfinished = new Set(manifest.unfinished.filter((id) => !ids.has(id)));
  const result: ExportResult = { failed: [] };
  const plan = (some: Conversation[]): Job[] =>
    some.flatMap((one) => planJob(writer, one, options.since, { refresh, mayReadAll: !chat.policy?.rules.read }) ?? []);

  async function runJob(job: Job): Promise<void> {
    const { conversation } = job;
    try {
      if (result.error) return;
      const heldBack = await fill(
        { chat, writer, held, paging: { pageSize: options.pageSize }, counts: progress },
        job,
      );
      if (heldBack) return void result.failed.push({ conversation, error: asError(heldBack) });
      unfinished.delete(conversation.conversationId);
      progress.done++;
    } catch (error) {
      if (failsEverywhere(error)) result.error ??= toAppError(error);
      else result.failed.push({ conversation, error: toAppError(error) });
    }
  }

  async function runJobs(jobs: Job[]): Promise<void> {
    for (const { conversation, slot } of jobs) if (slot === 'copy') unfinished.add(conversation.conversationId);
    await writer.saveManifest({ unfinished: [...unfinished] });
    progress.due += jobs.length;
    // Work that an earlier run left comes first, so that a small --max-requests gets there in the end.
    const isTopUp = ({ state }: Job): number =>
      Number(writer.states.get(state.conversationId)?.copy.missing.length === 0);
    await pLimit(chat.budget.concurrency).map(
      jobs.toSorted((a, b) => isTopUp(a) - isTopUp(b)),
      runJob,
    );
  }

  // Any other run ends a refresh that was cut short, since a later one has to see what was edited in between.
  if (refresh && manifest.refresh) chat.notify(`Going on with the refresh that began at ${refresh}.`);
  await writer.saveManifest({ refresh, checkedTo: manifest.checkedTo ?? formatBound(lastActivity) });
  for (const state of writer.states.values())
    if (state.draft && state.draft.refresh !== refresh) await writer.dropDraft(state);
  await writer.saveConversations(conversations);
  if (options.coversScope) manifest.listed = !shortfall;
  try {
    const jobs = plan(conversations);
    const due = new Set(jobs.map((job) => job.conversation));
    const idle = conversations.filter((conversation) => !due.has(conversation));
    const readsEveryNewest =
      [...writer.states.keys()].every((id) => ids.has(id)) && idle.length === 0 && !manifest.unfinished.length;
    await runJobs(jobs);

    const checkedTo = parseInstant(manifest.checkedTo);
    if (!result.error && idle.length > 0 && checkedTo !== undefined) {
      const woken = await wakeIdle(chat, writer, checkedTo);
      await runJobs(plan(idle.filter((conversation) => woken.has(conversation.conversationId))));
    } else if (readsEveryNewest && unfinished.size === 0) {
      manifest.checkedTo = formatBound(latest(checkedTo, lastActivity));
    }
  } catch (error) {
    result.error ??= toAppError(error);
  }

  const isRefreshOver = refresh && !result.error;
  await writer
    .saveManifest({ unfinished: [...unfinished], refresh: isRefreshOver ? undefined : manifest.refresh })
    .catch((error: unknown) => {
      result.error ??= toAppError(error);
    });
  return { ...result, error: result.error ?? (shortfall && asError(shortfall)) };
}

import pLimit from 'p-limit';
import type { Archive } from '../../archive/archive.ts';
import { conversationAsOf } from '../../archive/as-of.ts';
import type { Copy } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { toAppError } from '../../base/errors.ts';
import { earliest, formatBound, formatInstant, fromMs, type Instant, latest, parseInstant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Conversation, type Message, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { PAGE_BY_PAGE } from '../../paging/listing.ts';
import { searchAll } from '../../service/search.ts';
import { INDEX_DELAY, searchIdle } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { type Counts, fill } from './fill.ts';
import type { Outcome } from './outcome.ts';
import { type Job, planJob } from './plan.ts';

export interface ExportProgress extends Counts {
  /** Conversations that need reading, and how many of them are done. */
  due: number;
  done: number;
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
  options: {
    since?: Instant;
    refresh?: string;
    pageSize?: number;
    coversScope: boolean;
    isForAll: boolean;
    listedAt: Instant;
  },
  progress: ExportProgress,
  outcome: Outcome,
): Promise<void> {
  const { manifest } = writer;
  const { refresh } = options;
  const lastActivity = latest(...conversations.map((conversation) => parseInstant(conversation.lastActiveTimestamp)));
  const ids = new Set(conversations.map((conversation) => conversation.conversationId));
  const unfinished = new Set(manifest.unfinished.filter((id) => !ids.has(id)));
  const done = new Set<string>();
  const plan = (some: Conversation[]): Job[] =>
    some.flatMap((one) => planJob(writer, one, options.since, { refresh, mayReadAll: !chat.policy?.rules.read }) ?? []);

  const runJob = (job: Job): Promise<void> =>
    outcome.attempt(job.conversation, async () => {
      const shortfall = await fill({ chat, writer, held, pageSize: options.pageSize, counts: progress }, job);
      if (shortfall) unfinished.add(job.conversation.conversationId);
      if (shortfall) return outcome.fail(job.conversation, shortfall);
      unfinished.delete(job.conversation.conversationId);
      done.add(job.conversation.conversationId);
      progress.done++;
    });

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

  await writer.saveManifest({ checkedTo: manifest.checkedTo ?? formatBound(lastActivity) });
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
    if (!outcome.error && idle.length > 0 && checkedTo !== undefined) {
      const woken = await wakeIdle(chat, writer, checkedTo);
      await runJobs(plan(idle.filter((conversation) => woken.has(conversation.conversationId))));
    } else if (readsEveryNewest && unfinished.size === 0) {
      manifest.checkedTo = formatBound(latest(checkedTo, lastActivity));
    }
    if (!outcome.error)
      for (const { conversationId } of idle) if (!unfinished.has(conversationId)) done.add(conversationId);
  } catch (error) {
    outcome.error ??= toAppError(error);
  }

  const times = [...done].map((id) => [id, formatInstant(options.listedAt)]);
  manifest.conversationsAsOf = { ...manifest.conversationsAsOf, ...Object.fromEntries(times) };
  if (options.isForAll && !shortfall) {
    // One that has never been read has no time. It is unfinished, and every answer says so.
    const known = [...ids].flatMap((id) => conversationAsOf(writer, id) ?? []);
    if (known.length > 0 || ids.size === 0) manifest.asOf = formatInstant(earliest(options.listedAt, ...known));
  }

  await writer.saveManifest({ unfinished: [...unfinished] }).catch((error: unknown) => {
    outcome.error ??= toAppError(error);
  });
}

import pLimit from 'p-limit';
import type { Archive } from '../../archive/archive.ts';
import { type Instant, latest, parseInstant } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { allOf } from '../../model/query/term.ts';
import { type Conversation, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { INDEX_DELAY } from '../../sync/activity.ts';
import { changes } from '../../sync/changes.ts';
import { OVERLAP, Position, Progress } from '../../sync/position.ts';
import { serviceSource } from '../../sync/service-source.ts';
import type { ChangeSource } from '../../sync/source.ts';
import { heldSince, needsRefresh, takeLatestPage } from './latest-page.ts';
import type { ExportRun } from './run.ts';

/** Where the folder stands. Whatever is older than a conversation's latest message is held, or lies in a gap. */
async function positionOf(run: ExportRun, held: Archive, conversations: Conversation[]): Promise<Position> {
  const { writer } = run;
  const position = new Position(parseInstant(writer.manifest.checkedTo) ?? run.listedAt);
  for (const { conversationId } of conversations) {
    const state = writer.states.get(conversationId);
    const [since, newest] = state ? [state.copy.since, state.copy.newest].map(parseInstant) : [run.since];
    const progress = new Progress(latest(since, newest && newest - OVERLAP, 0n) as Instant);
    progress.activity = state?.copy.activity;
    progress.isDue = !state?.copy.activity || state.isDue || state.copy.missing.length > 0 || needsRefresh(run, state);
    position.conversations.set(conversationId, progress);
  }
  // The search will find these again.
  for (const message of await heldSince(held, allOf([]), position.checkedAt - INDEX_DELAY))
    position.conversations.get(conversationOf(message))?.seen.set(message.messageId, timeOf(message));
  return position;
}

export interface News {
  /** The conversations that were shown to have nothing newer than what is now held or lies in a gap. */
  current: Set<string>;
  /** Set if the idle conversations could not be checked. */
  error?: unknown;
}

/**
 * Follows the conversations for one poll. Each latest page is stored whole as it comes, since it also shows edits and
 * removals. Whatever is new below it becomes a gap, which is read side by side and survives a stop like any other.
 */
export async function takeNews(run: ExportRun, conversations: Conversation[]): Promise<News> {
  const { chat, writer, outcome } = run;
  const held = await run.reader.archive();
  const position = await positionOf(run, held, conversations);
  const byId = new Map(conversations.map((one) => [one.conversationId, one]));
  const pages = new Map<string, Promise<Page<Message>>>();
  const news: News = { current: new Set() };
  const inTurn = pLimit(chat.budget.concurrency);

  async function take(conversationId: string): Promise<Page<Message>> {
    const conversation = byId.get(conversationId) as Conversation;
    try {
      if (outcome.error) throw outcome.error;
      const page = await takeLatestPage(run, held, conversation, position.progressIn(conversationId).from);
      if (page.whyIncomplete) outcome.fail(conversation, page.whyIncomplete);
      else news.current.add(conversationId);
      return page;
    } catch (error) {
      outcome.note(conversation, error);
      throw error;
    }
  }

  function latestPage(conversationId: string): Promise<Page<Message>> {
    const page = pages.get(conversationId) ?? inTurn(take, conversationId);
    pages.set(conversationId, page);
    return page;
  }

  const source: ChangeSource = {
    ...serviceSource(chat, async () => ({ records: conversations })),
    latest: ({ conversationId }) => latestPage(conversationId),
    async *history({ conversationId }) {
      yield { records: oldestFirst((await latestPage(conversationId)).records) };
    },
  };
  try {
    for await (const { records } of changes(source, position, { checksNow: true })) position.acknowledge(records);
    if (position.checkFailure) throw position.checkFailure.error;
    for (const id of byId.keys()) if (!pages.has(id)) news.current.add(id);
  } catch (error) {
    news.error = error;
  }

  for (const id of pages.keys()) {
    const state = writer.states.get(id);
    const { activity, isDue, isEmpty } = position.progressIn(id);
    // An empty reply proves nothing, however long it has been believed.
    const staysDue = isDue || isEmpty || !news.current.has(id);
    if (state) await writer.saveState({ ...state, isDue: staysDue, copy: { ...state.copy, activity } });
  }
  return news;
}

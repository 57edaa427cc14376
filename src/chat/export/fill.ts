import type { Archive } from '../../archive/archive.ts';
import { type ConversationState, type Copy, fileNameFor, type Gap } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import { hasKind } from '../../base/errors.ts';
import { type Instant, loadRange, parseInstant, type Range } from '../../base/time.ts';
import { leaf } from '../../model/query/term.ts';
import { isDirectOrGroup, isWithheld, type Message, placeName, type Quote, timeOf } from '../../model/records.ts';
import type { Shortfall } from '../../model/tools.ts';
import { loadPosition, storePosition } from '../../paging/cursor.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { inWindows, type WindowOptions } from '../../paging/windows.ts';
import { HISTORY_PAGE, historyListing } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { findLabels } from '../names/people.ts';
import { changesIn, coveredBy, gapsLeft, isTopUp, withHeldQuote } from './latest-page.ts';
import { emptyCopy, type Job } from './plan.ts';
import { widest } from './scope.ts';

export interface Counts {
  added: number;
  /** Held messages that were edited, or found to be gone, on a latest page. */
  updated: number;
}

/** What the jobs of one run share. */
export interface ExportRun {
  chat: ChatContext;
  writer: ExportWriter;
  /** The folder as it was when the run began. */
  held: Archive;
  paging: WindowOptions;
  counts: Counts;
}

async function* heldIn({ held }: ExportRun, conversationId: string, range: Range): AsyncGenerator<Message> {
  if (!held.conversations.some((one) => one.conversationId === conversationId)) return;
  const search = { term: leaf('in', conversationId), range, order: 'newest' } as const;
  for await (const { records } of held.pages(search, EVERYTHING)) yield* records;
}

/** A chat with no name goes by the people who wrote in it, which takes no request, or else by its members. */
async function newFileName({ chat }: ExportRun, { conversation }: Job, first: Message[]): Promise<string> {
  const { book } = chat.directory;
  const { conversationId, displayName, conversationType } = conversation;
  if (displayName || !isDirectOrGroup(conversationType)) return fileNameFor(conversationId, displayName);
  book.noteMessages(first);
  if (first.length > 0 && !book.conversation(conversationId).participants) await findLabels(chat, [conversation]);
  return fileNameFor(conversationId, placeName(conversationId, book));
}

async function takeLatestPage(run: ExportRun, state: ConversationState, ids: Set<string>): Promise<ConversationState> {
  const { chat, writer, paging, counts } = run;
  const { conversationId, name, copy } = state;
  const size = Math.min(paging.pageSize ?? HISTORY_PAGE, HISTORY_PAGE);
  const range = { since: parseInstant(copy.since) };
  const page = await historyListing(chat, { conversationId }, {}).fetch({ range, size, signal: chat.signal });
  const covered = coveredBy(page, copy);
  const since = page.records.map(timeOf).reduce<Instant | undefined>(widest, covered ? covered.since : 2n ** 63n);
  const held: Message[] = [];
  for await (const message of heldIn(run, conversationId, { since })) held.push(message);
  for (const { messageId } of held) ids.add(messageId);

  const changes = changesIn(page.records, held, covered);
  function* changed(): Generator<Message> {
    for (const message of writer.messagesIn(name, 'copy')) yield changes.get(message.messageId) ?? message;
  }
  const edited = changes.size > 0 ? await writer.rewrite(state, changed()) : state;
  const added = page.records.filter(({ messageId }) => !ids.has(messageId) && ids.add(messageId));
  const grown = await writer.append(name, 'copy', edited.copy, added);
  const next = { ...edited, copy: { ...grown, missing: covered ? gapsLeft(copy.missing, covered) : copy.missing } };
  await writer.saveState(next);
  counts.updated += changes.size;
  counts.added += added.length;
  return next;
}

/** The new copy takes the old one's place, and keeps each message that the service no longer has. */
async function finishRefresh(writer: ExportWriter, { draft, ...state }: ConversationState): Promise<void> {
  let quotes: Map<string, Quote> | undefined;
  function heldQuote(messageId: string): Quote | undefined {
    if (!quotes) {
      quotes = new Map();
      for (const { messageId: id, quotedMessageMetadata: quote } of writer.messagesIn(state.name, 'copy'))
        if (quote) quotes.set(id, quote);
    }
    return quotes.get(messageId);
  }
  function* merged(): Generator<Message> {
    for (const message of writer.messagesIn(state.name, 'draft'))
      yield isWithheld(message) ? withHeldQuote(message, heldQuote(message.messageId)) : message;
    for (const message of writer.messagesIn(state.name, 'copy')) yield { ...message, removed: true };
  }
  await writer.dropDraft(await writer.rewrite({ ...state, copy: draft as Copy }, merged()));
}

/** Reads a job's gaps, recording its progress after every batch. Returns why the copy is not whole, if it is not. */
export async function fill(run: ExportRun, job: Job): Promise<Shortfall | undefined> {
  const { chat, writer, paging, counts } = run;
  const { slot, conversation } = job;
  const { conversationId } = conversation;
  let { state } = job;
  let ids = new Set<string>();
  let shortfall: Shortfall | undefined;

  if (slot === 'draft') {
    const draft = state.draft as Copy;
    const kept = writer.reopenDraft(state.name, draft);
    if (kept) ids = kept;
    else state = { ...state, draft: { ...emptyCopy(conversation, parseInstant(draft.since)), refresh: draft.refresh } };
    if (!kept) await writer.dropDraft(state);
  } else if (state.copy.count > 0) {
    // Before the page is taken, since the file may be replaced then.
    for (const gap of state.copy.missing)
      for await (const { messageId } of heldIn(run, conversationId, loadRange(gap))) ids.add(messageId);
    if (state.copy.missing.some(isTopUp)) state = await takeLatestPage(run, state, ids);
  }

  async function readGaps(gaps: Gap[]): Promise<void> {
    const listing = historyListing(chat, { conversationId }, {});
    const start = { positions: gaps.map(loadPosition), given: [] };
    for await (const batch of inWindows(chat, listing, start, paging)) {
      if (!state.name) {
        state = { ...state, name: await newFileName(run, job, batch.records) };
        await writer.saveState(state);
      }
      const added = batch.records.filter(({ messageId }) => !ids.has(messageId) && ids.add(messageId));
      const copy = await writer.append(state.name, slot, state[slot] as Copy, added);
      shortfall ??= batch.shortfall;
      // What was held back is asked for again by the next run.
      state = {
        ...state,
        [slot]: { ...copy, missing: shortfall ? copy.missing : batch.rest.positions.map(storePosition) },
      };
      await writer.saveState(state);
      counts.added += added.length;
    }
  }

  const { missing } = state[slot] as Copy;
  try {
    await readGaps(missing);
  } catch (error) {
    // A page token from an earlier run may have expired. Its window is then read from the start.
    if (!hasKind(error, 'usage', 'failure') || 'syscall' in error || !missing.some((gap) => gap.token)) throw error;
    await readGaps((state[slot] as Copy).missing.map(({ since, until }) => ({ since, until })));
  }
  if (slot === 'draft' && !shortfall) await finishRefresh(writer, state);
  return shortfall;
}

import { isDeepStrictEqual } from 'node:util';
import type { Archive } from '../../archive/archive.ts';
import { conversationAsOf } from '../../archive/as-of.ts';
import { type ConversationState, type Copy, fileNameFor, type Gap, spans } from '../../archive/format.ts';
import { judged } from '../../archive/revise.ts';
import { AppError } from '../../base/errors.ts';
import {
  contains,
  earliest,
  formatBound,
  formatInstant,
  fromMs,
  HOUR_MS,
  type Instant,
  parseInstant,
  type Range,
} from '../../base/time.ts';
import { leaf, type Term } from '../../model/query/term.ts';
import { type Conversation, isDirectOrGroup, type Message, placeName, timeOf } from '../../model/records.ts';
import type { Page, WhyIncomplete } from '../../model/tools.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collect } from '../../paging/paginate.ts';
import { HISTORY_PAGE, within } from '../../service/history.ts';
import { findLabels } from '../names/people.ts';
import { coveredPeriod, lacksLatest, listFrom } from './listed.ts';
import type { ExportRun } from './run.ts';

// A conversation that is read anyway has its latest page taken whole. That shows recent edits for no further request.

/**
 * A conversation can be emptied, and its last activity can outlive the message that made it. Only time tells that from a
 * fault, so a doubtful reply is believed once a run this much later has had it too.
 */
const DOUBT_LASTS = fromMs(HOUR_MS);
const DOUBT_FIX = 'Each run asks again, and one that gets the same answer an hour from now believes it.';

export async function heldSince(held: Archive, term: Term, since: Instant | undefined): Promise<Message[]> {
  return (await collect(held.pages({ term, range: { since }, order: 'newest' }, EVERYTHING))).records;
}

/** A chat with no name goes by the people who wrote in it, which takes no request, or else by its members. */
async function newFileName({ chat }: ExportRun, conversation: Conversation, first: Message[]): Promise<string> {
  const { book } = chat.directory;
  const { conversationId, displayName, conversationType } = conversation;
  if (displayName || !isDirectOrGroup(conversationType)) return fileNameFor(conversationId, displayName);
  book.noteMessages(first);
  if (first.length > 0 && !book.conversation(conversationId).participants) await findLabels(chat, [conversation]);
  return fileNameFor(conversationId, placeName(conversationId, book));
}

/** What speaks against a latest page. A newest message is often deleted, so that alone fails no run. */
function doubtAbout(
  page: Message[],
  conversation: Conversation,
  { copy }: ConversationState,
): WhyIncomplete | undefined {
  if (page.length === 0 && copy.count > (copy.removed ?? 0))
    return new AppError('temporary', 'Chat listed no messages, though it had some before.', DOUBT_FIX);
  if (!lacksLatest(conversation, page)) return undefined;
  return { message: 'Chat listed no message from the time of its last activity.', fix: DOUBT_FIX };
}

/** Brings the held messages up to date with the page, and gives those of the page that are not held. */
async function reviseHeld(
  { writer, progress }: ExportRun,
  archive: Archive,
  conversationId: string,
  page: Message[],
  covered: Range | undefined,
): Promise<Message[]> {
  if (writer.stateOf(conversationId).copy.count === 0 || (!covered && page.length === 0)) return page;
  const since = page.map(timeOf).reduce<Instant | undefined>((oldest, time) => earliest(time, oldest), covered?.since);
  const held = await heldSince(archive, leaf('in', conversationId), since);
  const listed = new Map(page.map((message) => [message.messageId, message]));
  const asOf = conversationAsOf(writer, conversationId);
  const isChanged = (message: Message): boolean => !isDeepStrictEqual(judged(message, listed, covered, asOf), message);
  if (held.some(isChanged)) {
    const changed = await writer.revise(conversationId, listed, covered);
    progress.updated += changed;
  }
  const ids = new Set(held.map(({ messageId }) => messageId));
  return page.filter(({ messageId }) => !ids.has(messageId));
}

/** A copy's gaps after a page that `covered` so much, where everything before `from` is held or in a gap already. */
function gapsAfter({ missing, since }: Copy, from: Instant, covered: Range | undefined): Gap[] {
  // Only the page of an emptied conversation covers all time.
  if (covered && covered.since === undefined) return [];
  const gap = { since: from > 0n ? formatInstant(from) : since, until: formatBound(covered?.since) };
  const isNeeded = contains({ until: covered?.since }, from) && !missing.some((other) => spans(other, gap));
  return isNeeded ? [...missing, gap] : missing;
}

/** Whether all of it has to be read again, and that has yet to begin. */
export function needsRefresh({ chat, refresh }: ExportRun, { copy, draft }: ConversationState): boolean {
  const hasQuotesToFetch = Boolean(copy.withheld) && !chat.policy?.rules.read;
  return !draft && (hasQuotesToFetch || (refresh !== undefined && copy.refresh !== refresh));
}

/** A refresh reads what lies below the latest page. */
function withRefresh(state: ConversationState, covered: Range, refresh: string | undefined): ConversationState {
  const { since } = state.copy;
  const isCovered = covered.since === undefined || covered.since <= (parseInstant(since) ?? 0n);
  if (isCovered) return { ...state, copy: { ...state.copy, refresh } };
  const period = { since, until: formatBound(covered.since) };
  return { ...state, draft: { bytes: 0, count: 0, ...period, missing: [period], refresh } };
}

/**
 * Stores a conversation's latest page, and leaves a gap for whatever lies between `from` and that page. The page has
 * `whyIncomplete` if it is doubted.
 */
export async function takeLatestPage(
  run: ExportRun,
  held: Archive,
  conversation: Conversation,
  from: Instant,
): Promise<Page<Message>> {
  const { chat, writer, listedAt, refresh, progress } = run;
  const { conversationId, lastActiveTimestamp: activity } = conversation;
  const size = Math.max(2, Math.min(run.pageSize ?? HISTORY_PAGE, HISTORY_PAGE));
  const page = await listFrom(chat, conversationId, { size }, (listed) => listed.length > 0);
  const state: ConversationState = writer.states.get(conversationId) ?? {
    conversationId,
    name: await newFileName(run, conversation, page.records),
    copy: { bytes: 0, count: 0, since: formatBound(run.since), missing: [], refresh },
  };

  const objection = doubtAbout(page.records, conversation, state);
  const isSame = state.doubt !== undefined && state.doubt.activity === activity;
  const doubt = objection && (isSame ? state.doubt : { activity, since: formatInstant(listedAt) });
  const isDoubted = doubt !== undefined && listedAt - (parseInstant(doubt.since) ?? listedAt) < DOUBT_LASTS;
  const whyIncomplete = page.whyIncomplete ?? (isDoubted ? objection : undefined);
  const isBlank = page.records.length === 0;
  const covered = isBlank && !whyIncomplete ? {} : coveredPeriod(page, isDoubted);

  // The gap is recorded first: once the page is stored, nothing else tells where the copy ended.
  const missing = isBlank && whyIncomplete ? state.copy.missing : gapsAfter(state.copy, from, covered);
  await writer.saveState({ ...state, doubt, isDue: true, copy: { ...state.copy, missing } });
  const records = within({ since: parseInstant(state.copy.since) }, page.records);
  // What a refresh read in an earlier run must not pass for later than this.
  if (state.draft)
    await writer.saveCopy(conversationId, 'draft', await writer.append(conversationId, 'draft', records));
  const added = await reviseHeld(run, held, conversationId, records, covered);
  const next = { ...writer.stateOf(conversationId), copy: await writer.append(conversationId, 'copy', added) };
  await writer.saveState(covered && needsRefresh(run, state) ? withRefresh(next, covered, refresh) : next);
  progress.added += added.length;
  return { ...page, whyIncomplete };
}

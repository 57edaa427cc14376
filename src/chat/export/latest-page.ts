import { isDeepStrictEqual } from 'node:util';
import { conversationAsOf } from '../../archive/as-of.ts';
import { type ConversationState, fileNameFor, type Gap } from '../../archive/format.ts';
import { judged } from '../../archive/revise.ts';
import { AppError } from '../../base/errors.ts';
import { earliest, formatInstant, fromMs, HOUR_MS, type Instant, parseInstant, type Range } from '../../base/time.ts';
import { leaf } from '../../model/query/term.ts';
import { type Conversation, isDirectOrGroup, type Message, placeName, timeOf } from '../../model/records.ts';
import type { Page, Shortfall } from '../../model/tools.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { HISTORY_PAGE, STORE_DELAY, within } from '../../service/history.ts';
import { activityOf } from '../../sync/activity.ts';
import { findLabels } from '../names/people.ts';
import type { ExportRun } from './fill.ts';
import { coveredPeriod, isListAhead, listFrom } from './listed.ts';
import type { Job } from './plan.ts';

// A conversation that is read anyway has its latest page taken whole. That shows recent edits for no further request.

/**
 * A conversation can be emptied, and its last activity can outlive the message that made it. Only time tells that from a
 * fault, so a doubtful reply is believed once a run this much later has had it too.
 */
const DOUBT_LASTS = fromMs(HOUR_MS);
const DOUBT_FIX = 'Each run asks again, and one that gets the same answer an hour from now believes it.';

export const isTopUp = (gap: Gap): boolean => !gap.until && !gap.token;

async function heldSince({ held }: ExportRun, conversationId: string, since?: Instant): Promise<Message[]> {
  if (!held.conversations.some((one) => one.conversationId === conversationId)) return [];
  const search = { term: leaf('in', conversationId), range: { since }, order: 'newest' } as const;
  const messages: Message[] = [];
  for await (const { records } of held.pages(search, EVERYTHING)) messages.push(...records);
  return messages;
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
function doubtAbout(page: Message[], conversation: Conversation, { copy }: ConversationState): Shortfall | undefined {
  if (page.length === 0 && copy.count > (copy.removed ?? 0))
    return new AppError('temporary', 'Chat listed no messages, though it had some before.', DOUBT_FIX);
  if (!isListAhead(conversation, page)) return undefined;
  return { message: 'Chat listed no message from the time of its last activity.', fix: DOUBT_FIX };
}

/** The gaps that are left below a page that covers everything `since`. */
function gapsBelow(gaps: Gap[], since: Instant | undefined): Gap[] {
  if (since === undefined) return [];
  return gaps.flatMap((gap) => {
    if (!isTopUp(gap)) return gap;
    return (parseInstant(gap.since) ?? 0n) >= since ? [] : { since: gap.since, until: formatInstant(since) };
  });
}

/** Brings the held messages up to date with the page, and gives those of the page that are not held. */
async function reviseHeld(
  run: ExportRun,
  { conversationId }: Conversation,
  page: Message[],
  covered?: Range,
): Promise<Message[]> {
  const { writer, counts } = run;
  const since = page.map(timeOf).reduce<Instant | undefined>((oldest, time) => earliest(time, oldest), covered?.since);
  const held = await heldSince(run, conversationId, since);
  const listed = new Map(page.map((message) => [message.messageId, message]));
  const asOf = conversationAsOf(writer, conversationId);
  const isChanged = (message: Message): boolean => !isDeepStrictEqual(judged(message, listed, covered, asOf), message);
  if (held.some(isChanged)) {
    const changed = await writer.revise(conversationId, listed, covered);
    counts.updated += changed;
  }
  const ids = new Set(held.map(({ messageId }) => messageId));
  return page.filter(({ messageId }) => !ids.has(messageId));
}

export interface LatestPage {
  /** Why the conversation stays due. */
  shortfall?: Shortfall;
  /** What the page shows to hold no other message. */
  covered?: Range;
}

/** Stores a conversation's latest page, and leaves a gap for whatever may be new and is not on it. */
export async function takeLatestPage(run: ExportRun, { conversation, state, slot }: Job): Promise<LatestPage> {
  const { chat, writer, counts } = run;
  const { conversationId, lastActiveTimestamp: activity } = conversation;
  const now = fromMs(chat.serverClock.reached());
  const size = Math.max(2, Math.min(run.pageSize ?? HISTORY_PAGE, HISTORY_PAGE));
  const page: Page<Message> = await listFrom(chat, conversationId, { size }, (listed) => listed.length > 0);

  const objection = doubtAbout(page.records, conversation, state);
  const isSame = state.doubt !== undefined && state.doubt.activity === activity;
  const doubt = objection && (isSame ? state.doubt : { activity, since: formatInstant(now) });
  const isDoubted = doubt !== undefined && now - (parseInstant(doubt.since) ?? now) < DOUBT_LASTS;
  const shortfall = page.shortfall ?? (isDoubted ? objection : undefined);
  const isEmptied = page.records.length === 0 && !shortfall;
  const covered = isEmptied ? {} : coveredPeriod(page, isDoubted);

  // The gaps are recorded first: once the page is stored, nothing else tells where the copy ended.
  const name = state.name || (await newFileName(run, conversation, page.records));
  await writer.saveState({ ...state, name, doubt });
  const { since } = state[slot] ?? state.copy;
  let added = within({ since: parseInstant(since) }, page.records);
  if (slot === 'copy' && (covered || added.length > 0)) added = await reviseHeld(run, conversation, added, covered);
  const copy = await writer.append(conversationId, slot, added);
  counts.added += added.length;

  // An earlier message may not have been stored yet, and storing it will not move the last activity.
  const isSettled = !shortfall && now >= (activityOf(conversation) ?? 0n) + STORE_DELAY;
  const missing = covered ? gapsBelow(copy.missing, covered.since) : copy.missing;
  await writer.saveCopy(conversationId, slot, { ...copy, missing, activity: isSettled ? activity : undefined });
  return { shortfall, covered };
}

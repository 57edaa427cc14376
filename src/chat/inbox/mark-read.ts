import { groupBy, uniqueBy } from '../../base/collections.ts';
import { AppError, asError, hasKind, toAppError } from '../../base/errors.ts';
import { fromMs, type Instant, latest } from '../../base/time.ts';
import { conversationIdOf, type Place, placeId } from '../../model/links.ts';
import { isDirectOrGroup, type Keep, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Tools } from '../../model/tools.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { Journal } from '../marks/journal.ts';
import { type MarkResult, mark, markReadCalls } from '../marks/marks.ts';
import { finishEarlierMarking } from '../marks/restore.ts';
import { resolveAll } from '../names/places.ts';
import { inboxSettings, NO_SETTINGS } from '../recent/settings.ts';
import type { Backlog } from '../unread/backlog.ts';
import { findMeWithSecondLook } from '../unread/second-look.ts';
import { Survey, type SurveyScope } from '../unread/survey.ts';
import { markShown } from './clear.ts';

export interface MarkAllOptions {
  types: string[];
  keep: Keep[];
}

export interface MarkedRead extends MarkResult {
  /** What was not known to be read, and now is. Those that search cannot see may lack their text. */
  messages: Message[];
  /** How many of them mention the user, and how many others were left unread on purpose. */
  mentions: number;
  kept: number;
}

/** What is unread has to be known before it is marked: for its threads, and for `mark undo`. So a dry run asks too. */
async function surveyed(
  chat: ChatContext,
  store: FactStore,
  scope: Pick<SurveyScope, 'places' | 'types' | 'settings'>,
): Promise<Survey> {
  const tools: Tools = {
    ...chat.tools,
    call: (call, options) => chat.tools.call(call, { ...options, purpose: 'lookup' }),
  };
  const whole = { most: Number.POSITIVE_INFINITY, isForMarking: true, findsMentions: true, searchesIgnored: true };
  const survey = new Survey({ ...chat, tools }, store, { ...scope, ...whole });
  await survey.run();
  chat.signal.throwIfAborted();
  return survey;
}

const notRead = (survey: Survey): Message[] => oldestFirst([...survey.searched, ...survey.unsearched.toReversed()]);

function shortfallOf({ failure, whyIncomplete }: Survey, what: string): AppError | undefined {
  // Marking itself reports a place that is not there.
  if (hasKind(failure, 'notFound')) return undefined;
  const cause = failure ? toAppError(failure) : whyIncomplete && asError(whyIncomplete);
  return cause && new AppError(cause.kind, `${what} ${cause.message}`, cause.fix, cause);
}

/** Marks these read up to their latest messages, with the threads that have something unread. */
async function markWhole(chat: ChatContext, command: string, places: Place[], survey?: Survey): Promise<MarkedRead> {
  const ids = new Set(places.map(placeId));
  const isAsked = (message: Message): boolean =>
    ids.has(markIdOf(message)) || ids.has(conversationIdOf(message.messageId));
  const unread = groupBy(survey ? notRead(survey).filter(isAsked) : [], markIdOf);
  const undos = [...unread.values()].map((some) => ({
    place: markPlaceOf(some[0]),
    from: timeOf(some[0]),
    messages: some.length,
  }));
  const all = uniqueBy([...places, ...undos.map(({ place }) => place)], placeId);
  const calls = markReadCalls(all);
  for (const call of calls) chat.policy?.checkCall(call);
  const journal = new Journal(chat);
  await journal.begin(command, undos, []);

  const beforeMs = chat.serverClock.reached();
  const result = await mark(chat, calls);
  // A mark that is remembered as too late would hide a message, and before the first answer there is only our own clock.
  const settled = fromMs(Math.min(beforeMs, chat.serverClock.reached())) - STORE_DELAY;
  function readTo(place: Place): Instant | undefined {
    const last = unread.get(placeId(place))?.at(-1);
    return latest(settled, last && timeOf(last) + 1n);
  }
  const isMarked = new Set(result.marked);
  const marked = all.filter((place) => isMarked.has(placeId(place)));
  await journal.note(
    marked.map((place) => ({ place, readTo: readTo(place), restoreFrom: undefined, isPartial: false })),
  );

  const messages = marked.flatMap((place) => unread.get(placeId(place)) ?? []);
  // What was asked for is marked even if its threads cannot be found.
  const error = result.error ?? (survey && shortfallOf(survey, 'Some unread threads may not have been found.'));
  return { ...result, error, messages, mentions: survey ? messages.filter(survey.isMention).length : 0, kept: 0 };
}

export async function markRead(chat: ChatContext, wheres: string[]): Promise<MarkedRead> {
  const places = await resolveAll(chat, wheres, 'write');
  const mayHaveThreads = ({ conversationId, threadId }: Place): boolean =>
    !threadId && !isDirectOrGroup(chat.directory.book.conversation(conversationId).conversationType);
  chat.policy?.check('read', ...places.filter(mayHaveThreads).map((place) => place.conversationId));
  chat.source.require('writing');
  const readable = places.filter((place) => chat.policy?.mayRead(place.conversationId) ?? true);
  const command = 'mark read';
  if (readable.length === 0) return markWhole(chat, command, places);

  return FactStore.during(chat, async (store) => {
    const survey = await surveyed(chat, store, { places: readable, types: [], settings: NO_SETTINGS });
    if (survey.hasSearched) await survey.widen().catch(survey.noteFailure);
    return markWhole(chat, command, places, survey);
  });
}

/** A mark is one point in time, so whatever follows a kept message under its mark is kept too. */
async function markAllBut(chat: ChatContext, command: string, survey: Survey, keep: Keep[]): Promise<MarkedRead> {
  const error = survey.hasSearched
    ? undefined
    : shortfallOf(survey, 'Nothing was marked, as what to keep is not known.');
  if (error) throw error;
  function isKept(message: Message): boolean {
    const id = conversationIdOf(message.messageId);
    if (keep.includes('mentions') && (survey.isMention(message) || survey.recent.isShort(id))) return true;
    if (keep.includes('pinned') && survey.pinned.has(id)) return true;
    return keep.includes('dms') && isDirectOrGroup(chat.directory.book.conversation(id).conversationType);
  }
  const unread = notRead(survey);
  const backlogs = [...groupBy(unread, markIdOf).values()].map(
    (messages): Backlog => ({
      place: markPlaceOf(messages[0]),
      messages,
      // The mark has to move in Chat, even if that makes a kept message unread which had been read there.
      unreadFrom: timeOf(messages[0]),
      isWhole: true,
      unsettledFrom: survey.startedAt - STORE_DELAY,
    }),
  );
  const shown = unread.filter((message) => !isKept(message));
  const { messages, ...result } = await markShown(chat, { command, backlogs, shown, trustsActivity: true });
  return {
    ...result,
    error: result.error ?? shortfallOf(survey, 'Conversations that could not be read for mentions were not marked.'),
    messages,
    mentions: messages.filter(survey.isMention).length,
    kept: unread.length - messages.length,
  };
}

export async function markAllRead(chat: ChatContext, { types, keep }: MarkAllOptions): Promise<MarkedRead> {
  chat.policy?.check('write');
  chat.source.require('writing');
  const command = `mark read --all${keep.length > 0 ? ` --keep ${keep.join(',')}` : ''}`;
  const [{ records, whyIncomplete }, settings] = await Promise.all([
    chat.directory.refresh('lookup'),
    inboxSettings(chat),
  ]);
  if (keep.length > 0 && !chat.isDryRun) {
    await findMeWithSecondLook(chat);
    await finishEarlierMarking(chat);
  }
  return FactStore.during(chat, async (store) => {
    const survey = await surveyed(chat, store, { places: [], types, settings });
    if (keep.length > 0) return markAllBut(chat, command, survey, keep);
    // Something may be unread from before the period, and marking a conversation costs a tenth of a request.
    const listed = records.filter(
      ({ conversationType }) => types.length === 0 || types.includes(String(conversationType)),
    );
    const ids = [
      ...listed.map((one) => one.conversationId),
      ...survey.searched.map((one) => conversationIdOf(one.messageId)),
    ];
    const result = await markWhole(
      chat,
      command,
      [...new Set(ids)].map((conversationId) => ({ conversationId })),
      survey,
    );
    return { ...result, error: result.error ?? (whyIncomplete && asError(whyIncomplete)) };
  });
}

import { groupBy, uniqueBy } from '../../base/collections.ts';
import { AppError, asError, hasKind, toAppError } from '../../base/errors.ts';
import { earliest, fromMs, type Instant, latest } from '../../base/time.ts';
import { conversationOf, type Place, placeId } from '../../model/links.ts';
import { isDirectOrGroup, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Tools } from '../../model/tools.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import { isIdleSince } from '../../sync/activity.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { Journal, type Undo } from '../marks/journal.ts';
import { type MarkResult, mark, markReadCalls } from '../marks/marks.ts';
import { resolveAll } from '../names/places.ts';
import { NO_SETTINGS } from '../recent/settings.ts';
import { Survey, type SurveyScope } from '../unread/survey.ts';

export interface MarkedRead extends MarkResult {
  /** What was not known to be read, and now is. Those that search cannot see may lack their text. */
  messages: Message[];
  /** How many of them mention the user, and how many others were left unread on purpose. */
  mentions: number;
  kept: number;
}

/** What is unread has to be known before it is marked: for its threads, and for `mark undo`. So a dry run asks too. */
export async function surveyed(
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

export const notRead = (survey: Survey): Message[] =>
  oldestFirst([...survey.searched, ...survey.unsearched.toReversed()]);

export function shortfallOf({ failure, whyIncomplete }: Survey, what: string): AppError | undefined {
  const cause = failure ? toAppError(failure) : whyIncomplete && asError(whyIncomplete);
  return cause && new AppError(cause.kind, `${what} ${cause.message}`, cause.fix, cause);
}

/** For each mark, back to the first message that is not known to be read, or that an unfinished marking has hidden. */
function undosOf(places: Place[], unread: Map<string, Message[]>, journal: Journal): Undo[] {
  return places.flatMap((place) => {
    const messages = unread.get(placeId(place)) ?? [];
    const [from, other] = [messages[0] && timeOf(messages[0]), journal.restoreFrom(placeId(place))].filter(
      (time) => time !== undefined,
    );
    return from === undefined ? [] : { place, from: earliest(from, other), messages: messages.length };
  });
}

/** A mark also passes what the survey has not seen: what came after it, and what lies where it did not read. */
async function undosOfUnseen(chat: ChatContext, places: Place[], survey: Survey, journal: Journal): Promise<Undo[]> {
  const { records = [] } = (await chat.directory.refresh('bestEffort', 0).catch(() => undefined)) ?? {};
  const listed = new Map(records.map((one) => [one.conversationId, one]));
  return places.flatMap((place) => {
    const { conversationId } = place;
    const wasRead = survey.covers(conversationId) && !survey.recent.isShort(conversationId);
    const from = wasRead
      ? survey.startedAt - STORE_DELAY
      : (latest(survey.recent.since, journal.readTo(placeId(place))) as Instant);
    const conversation = listed.get(conversationId);
    const hasNews = conversation?.lastActiveTimestamp && !isIdleSince(conversation, from);
    return hasNews ? { place, from, messages: 0 } : [];
  });
}

/** Marks these read up to their latest messages, with the threads that have something unread. */
export async function markWhole(
  chat: ChatContext,
  command: string,
  places: Place[],
  survey?: Survey,
): Promise<MarkedRead> {
  const ids = new Set(places.map(placeId));
  const isAsked = (message: Message): boolean => ids.has(markIdOf(message)) || ids.has(conversationOf(message));
  const unread = groupBy(survey ? notRead(survey).filter(isAsked) : [], markIdOf);
  const all = uniqueBy([...places, ...[...unread.values()].map(([first]) => markPlaceOf(first))], placeId);
  const calls = markReadCalls(all);
  for (const call of calls) chat.policy?.checkCall(call);
  const journal = new Journal(chat);
  const undos = undosOf(all, unread, journal);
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
  const hasUndo = new Set(undos.map(({ place }) => place));
  const others = marked.filter((place) => !hasUndo.has(place));
  const unseen = survey && others.length > 0 ? await undosOfUnseen(chat, others, survey, journal) : [];
  const moved = marked.map((place) => ({ place, readTo: readTo(place), restoreFrom: undefined, isPartial: false }));
  await journal.end([...moved, ...journal.undoing(unseen)], result);

  const messages = marked.flatMap((place) => unread.get(placeId(place)) ?? []);
  // What was asked for is marked even if its threads cannot be found. Marking itself reports a place that is not there.
  const isShort = survey && !hasKind(survey.failure, 'notFound');
  const error =
    result.error ?? (isShort ? shortfallOf(survey, 'Some unread threads may not have been found.') : undefined);
  return { ...result, error, messages, mentions: survey ? messages.filter(survey.isMention).length : 0, kept: 0 };
}

export async function markRead(chat: ChatContext, wheres: string[]): Promise<MarkedRead> {
  const places = await resolveAll(chat, wheres, 'write');
  const mayHaveThreads = ({ conversationId, threadId }: Place): boolean =>
    !threadId && !isDirectOrGroup(chat.directory.book.conversation(conversationId).conversationType);
  chat.policy?.check('read', ...places.filter(mayHaveThreads).map((place) => place.conversationId));
  chat.source.require('writing');
  const readable = places.filter((place) => chat.policy?.mayRead(place.conversationId) ?? true);
  if (readable.length === 0) return markWhole(chat, 'mark read', places);

  return FactStore.during(chat, async (store) => {
    const survey = await surveyed(chat, store, { places: readable, types: [], settings: NO_SETTINGS });
    await survey.widen().catch(survey.noteFailure);
    return markWhole(chat, 'mark read', places, survey);
  });
}

import { groupBy } from '../../base/collections.ts';
import { AppError, hasKind } from '../../base/errors.ts';
import { childOf } from '../../base/system.ts';
import {
  compareInstants,
  contains,
  earliest,
  formatInstant,
  fromMs,
  type Instant,
  SECOND_MS,
  toMs,
} from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { STORE_DELAY, wholeHistory } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { type MarkResult, mark, markReadCalls, markUnreadCall } from '../marks/marks.ts';
import { markIdOf, OwnMarks } from '../marks/own-marks.ts';
import { type Backlog, canMarkBetween } from './backlog.ts';

// The service can only mark a place read up to its latest message, and then move the mark back. Between those two calls
// messages are marked read unseen, so the second is written down first and must not be given up lightly.

const RESTORE_TRIES = 3;
const RESTORE_WAIT_MS = 5 * SECOND_MS;

export interface Cleared extends MarkResult {
  /** The messages that are now marked read, and how many of the inbox are not. */
  messages: Message[];
  left: number;
  /** Places where something arrived meanwhile, which stays unread. */
  reopened: string[];
  /** Places that were not marked, because nothing in reach is known to be read. */
  unsafe: string[];
}

/** What has been shown of an inbox of `total` messages. */
interface Shown {
  shown: Page<Message>;
  backlogs: Backlog[];
  total: number;
}

/** Where a read mark is to be: just before `from`. */
interface Mark {
  place: Place;
  from: Instant;
}

interface Plan extends Mark {
  shown: Message[];
  /** Before this, every message is known to have been shown. It is earlier than `from` if the last ones are very new. */
  sureUntil: Instant;
  /** Whether messages follow that were not shown. */
  isPartial: boolean;
  /** The mark may already be further on, and would be moved back. So only our own record of it moves. */
  isOnlyNoted: boolean;
}

/** A mark can move only over the unbroken run of shown messages that a backlog begins with. */
function planFor({ place, messages, known, unsettledFrom }: Backlog, shownIds: Set<string>): Plan[] {
  const hidden = messages.find((message) => !shownIds.has(message.messageId));
  const shown = messages.filter((message) => !hidden || canMarkBetween(message, hidden));
  const last = shown.at(-1);
  if (!last) return [];
  const from = hidden ? timeOf(hidden) : timeOf(last) + 1n;
  const isPartial = Boolean(hidden);
  const isOnlyNoted = isPartial && !known.some((message) => timeOf(message) <= timeOf(last));
  return [{ place, shown, from, sureUntil: earliest(from, unsettledFrom), isPartial, isOnlyNoted }];
}

/** A history since some time, with all that a mark which was just set can have passed. Undefined if it cannot be read. */
async function settledHistory(chat: ChatContext, place: Place, since?: Instant): Promise<Message[] | undefined> {
  async function read(): Promise<Message[] | undefined> {
    const page = await wholeHistory(chat, place, { since }).catch(() => undefined);
    return page && !page.whyIncomplete ? oldestFirst(page.records) : undefined;
  }
  const askedAt = fromMs(chat.serverClock.reached());
  const messages = await read();
  const newest = messages?.at(-1);
  const wait = newest ? timeOf(newest) + STORE_DELAY - askedAt : 0n;
  if (wait <= 0n) return messages;
  // The mark may be on the newest message, and an earlier one may still be on its way into the store.
  await chat.clock.sleep(toMs(earliest(wait, STORE_DELAY)) + 1, chat.signal);
  return read();
}

/** The marks of one conversation that have to go back because something has arrived since it was read. */
async function arrivals(chat: ChatContext, plans: [Plan, ...Plan[]], shownIds: Set<string>): Promise<Mark[]> {
  const [since] = plans.map(({ sureUntil }) => sureUntil).sort(compareInstants);
  const within = plans.length === 1 ? plans[0].place : { conversationId: plans[0].place.conversationId };
  const messages = await settledHistory(chat, within, since);
  // When nobody can tell what arrived, this is right either way.
  if (!messages) return plans.map(({ place, sureUntil }) => ({ place, from: sureUntil }));

  const unseen = messages.filter(
    ({ sender, messageId }) => !chat.directory.book.isMe(sender) && !shownIds.has(messageId),
  );
  return plans.flatMap(({ place, from, sureUntil, isPartial }) => {
    const range = { since: sureUntil, until: isPartial ? from : undefined };
    const first = unseen.find((message) => markIdOf(message) === placeId(place) && contains(range, timeOf(message)));
    return first ? { place, from: timeOf(first) } : [];
  });
}

/** Moves marks back, and throws the commands that would if it cannot. */
async function restore(chat: ChatContext, ownMarks: OwnMarks, marks: Mark[]): Promise<void> {
  let left = marks;
  let cause: AppError | undefined;
  for (
    let tries = 0;
    left.length > 0 && tries < RESTORE_TRIES && (!cause || hasKind(cause, 'temporary', 'failure'));
    tries++
  ) {
    if (cause) await chat.clock.sleep(RESTORE_WAIT_MS, chat.signal);
    const errors = await Promise.all(
      left.map(async ({ place, from }) => (await mark(chat, [markUnreadCall(place, from)])).error),
    );
    const isDone = (index: number): boolean => !errors[index] || errors[index].kind === 'notFound';
    await ownMarks.note(
      left.filter((_, index) => isDone(index)).map(({ place }) => ({ place, restoreFrom: undefined })),
    );
    cause = errors.find((_, index) => !isDone(index));
    left = left.filter((_, index) => !isDone(index));
  }
  if (!cause) return;
  const commands = left.map(
    ({ place, from }) => `  chatmcp mark unread ${placeId(place)} --since ${formatInstant(from)}`,
  );
  throw new AppError(
    cause.kind,
    `Messages may be marked read unseen in ${left.length === 1 ? 'a conversation or thread' : `${left.length} conversations or threads`}. ${cause.message}`,
    [
      'These commands mark them unread again. The next `chatmcp inbox --mark-read` on this machine will try to as well.',
      ...commands,
    ].join('\n'),
    cause,
  );
}

/** Deals with the marks that a run left too far forward when it was killed or lost the network. */
export function finishEarlierMarking(chat: ChatContext): Promise<void> {
  const ownMarks = new OwnMarks(chat);
  return restore(chat, ownMarks, ownMarks.unfinished);
}

/** Whether its conversation was read, and nothing under this mark may be unread. */
function hasNothingLeft({ backlogs }: Shown, place: Place): boolean {
  const here = backlogs.filter((backlog) => backlog.place.conversationId === place.conversationId);
  return here.length > 0 && !here.some((backlog) => placeId(backlog.place) === placeId(place));
}

/** Marks read what an inbox has shown, and nothing else. */
export async function markShown(interruptible: ChatContext, inbox: Shown): Promise<Cleared> {
  interruptible.signal.throwIfAborted();
  // From here on an interrupt has to wait.
  const chat = { ...interruptible, signal: childOf(new AbortController().signal).signal };
  const shownIds = new Set(inbox.shown.records.map((message) => message.messageId));
  const allPlans = inbox.backlogs.flatMap((backlog) => (backlog.isWhole ? planFor(backlog, shownIds) : []));
  const plans = allPlans.filter((plan) => !plan.isOnlyNoted);
  const partial = plans.filter((plan) => plan.isPartial);
  const toCheck = groupBy(
    allPlans.filter((plan) => !plan.isPartial || plan.sureUntil < plan.from),
    ({ place }) => place.conversationId,
  );
  const calls = markReadCalls(plans.map((plan) => plan.place));
  chat.policy?.check('write', ...allPlans.map(({ place }) => place.conversationId));
  chat.budget.require(calls.length + toCheck.size + plans.length + Math.min(1, partial.length));

  // This hides nothing, and proves that marking unread is allowed before anything depends on it.
  if (partial[0] && chat.writes === 'made')
    await chat.tools.call(markUnreadCall(partial[0].place, partial[0].from), { signal: chat.signal });
  // The next run needs to know whose marks these are, even if this one is killed.
  await chat.directory.save();
  const ownMarks = new OwnMarks(chat);
  if (!(await ownMarks.note(plans.map(({ place, sureUntil }) => ({ place, restoreFrom: sureUntil }))))) {
    throw new AppError(
      'failure',
      'Nothing was marked read: the cache cannot be written, and without a record there an interruption could hide messages.',
      "Make chatmcp's cache folder writable, or set XDG_CACHE_HOME to a folder that is.",
    );
  }
  const result = await mark(chat, calls);

  // Even a call that failed may have moved a mark.
  const arrived = (await Promise.all([...toCheck.values()].map((some) => arrivals(chat, some, shownIds)))).flat();
  const toRestore = new Map([...partial, ...arrived].map((one) => [placeId(one.place), one]));
  const isMarked = ({ place, isOnlyNoted }: Plan): boolean => isOnlyNoted || result.marked.includes(placeId(place));
  const isPaged = Boolean(inbox.shown.next);
  const isNoted = await ownMarks.note([
    ...(isPaged ? [] : ownMarks.paged.map((place) => ({ place, isPaged }))),
    ...ownMarks.halfMarked
      .filter((place) => hasNothingLeft(inbox, place))
      .map((place) => ({ place, isPartial: false })),
    ...allPlans.map((plan) => {
      const { place, from, isPartial } = plan;
      const restoreFrom = toRestore.get(placeId(place))?.from;
      return { place, restoreFrom, ...(isMarked(plan) && { readTo: earliest(from, restoreFrom), isPartial, isPaged }) };
    }),
  ]);
  await restore(chat, ownMarks, [...toRestore.values()]);

  const done = (isNoted ? allPlans : plans).filter(isMarked);
  if (allPlans.length > plans.length && !isNoted)
    chat.notify(
      'The cache cannot be written, so the next run will show the same messages. Add --all to get past them.',
    );
  const messages = done.flatMap(({ place, shown }) => {
    const until = toRestore.get(placeId(place))?.from;
    return shown.filter((message) => contains({ until }, timeOf(message)));
  });
  return {
    ...result,
    messages,
    left: inbox.total - messages.length,
    reopened: arrived.map(({ place }) => placeId(place)),
    unsafe: inbox.backlogs.flatMap(({ place, isWhole }) => (isWhole ? [] : placeId(place))),
  };
}

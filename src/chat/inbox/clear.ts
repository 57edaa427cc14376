import { groupBy } from '../../base/collections.ts';
import { AppError, hasKind } from '../../base/errors.ts';
import { childOf } from '../../base/system.ts';
import { compareInstants, earliest, formatInstant, type Instant, MICROSECOND, SECOND_MS } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { wholeHistory } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { type MarkResult, mark, markReadCalls, markUnreadCall } from '../marks.ts';
import type { Backlog } from './backlog.ts';
import type { Inbox } from './inbox.ts';
import { markIdOf, OwnMarks } from './own-marks.ts';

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

type Shown = Pick<Inbox, 'backlogs' | 'total'> & { shown: Page<Message> };

/** Where a read mark is to be: just before `from`. */
interface Mark {
  place: Place;
  from: Instant;
}

interface Plan extends Mark {
  shown: Message[];
  /** Whether messages follow that were not shown. */
  isPartial: boolean;
  /** The mark may already be further on, and would be moved back. So only our own record of it moves. */
  isOnlyNoted: boolean;
}

/** A mark can move only over the unbroken run of shown messages that a backlog begins with. */
function planFor({ place, messages, known }: Backlog, shownIds: Set<string>): Plan[] {
  const hidden = messages.find((message) => !shownIds.has(message.messageId));
  const shown = messages.filter((message) => !hidden || timeOf(message) < timeOf(hidden));
  const last = shown.at(-1);
  return last
    ? [
        {
          place,
          shown,
          from: hidden ? timeOf(hidden) : timeOf(last) + MICROSECOND,
          isPartial: Boolean(hidden),
          isOnlyNoted: Boolean(hidden) && !known.some((message) => timeOf(message) <= timeOf(last)),
        },
      ]
    : [];
}

/** The marks of one conversation that have to go back because something has arrived since it was read. */
async function arrivals(chat: ChatContext, plans: [Plan, ...Plan[]]): Promise<Mark[]> {
  const [since] = plans.map(({ from }) => from - MICROSECOND).sort(compareInstants);
  const within = plans.length === 1 ? plans[0].place : { conversationId: plans[0].place.conversationId };
  const now = await wholeHistory(chat, within, { since }).catch(() => undefined);
  // When nobody can tell what arrived, a mark just after the last message shown is right either way.
  if (!now || now.shortfall) return plans;

  const others = oldestFirst(now.records.filter(({ sender }) => !chat.directory.book.isMe(sender)));
  return plans.flatMap(({ place, from, shown }) => {
    const shownIds = new Set(shown.map((message) => message.messageId));
    const first = others.find(
      (message) =>
        markIdOf(message) === placeId(place) &&
        timeOf(message) >= from - MICROSECOND &&
        !shownIds.has(message.messageId),
    );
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
export async function finishEarlierMarking(chat: ChatContext, mayWrite: boolean): Promise<void> {
  const ownMarks = new OwnMarks(chat);
  const { unfinished } = ownMarks;
  if (unfinished.length === 0) return;
  if (mayWrite) return restore(chat, ownMarks, unfinished);
  chat.notify(
    'An earlier --mark-read did not finish, so unread messages may be missing here. Run it again to get them back.',
  );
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
  const whole = groupBy(
    plans.filter((plan) => !plan.isPartial),
    ({ place }) => place.conversationId,
  );
  const calls = markReadCalls(plans.map((plan) => plan.place));
  chat.policy?.check('write', ...allPlans.map(({ place }) => place.conversationId));
  chat.budget.require(calls.length + whole.size + plans.length + Math.min(1, partial.length));

  // This hides nothing, and proves that marking unread is allowed before anything depends on it.
  if (partial[0] && chat.source === 'service')
    await chat.tools.call(markUnreadCall(partial[0].place, partial[0].from), { signal: chat.signal });
  // The next run needs to know whose marks these are, even if this one is killed.
  await chat.directory.save();
  const ownMarks = new OwnMarks(chat);
  await ownMarks.note(plans.map(({ place, from }) => ({ place, restoreFrom: from })));
  const result = await mark(chat, calls);

  // Even a call that failed may have moved a mark.
  const arrived = (await Promise.all([...whole.values()].map((some) => arrivals(chat, some)))).flat();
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
  const messages = done.flatMap((plan) => plan.shown);
  return {
    ...result,
    messages,
    left: inbox.total - messages.length,
    reopened: arrived.map(({ place }) => placeId(place)),
    unsafe: inbox.backlogs.flatMap(({ place, isWhole }) => (isWhole ? [] : placeId(place))),
  };
}

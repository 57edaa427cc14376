import { groupBy } from '../../base/collections.ts';
import { childOf } from '../../base/system.ts';
import { compareInstants, contains, earliest, fromMs, type Instant, toMs } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { isDirectOrGroup, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { isIdleSince } from '../../sync/activity.ts';
import { markIdOf } from '../../sync/read-state.ts';
import { Stretch } from '../../sync/stretch.ts';
import type { ChatContext } from '../context.ts';
import { type Change, Journal, type Mark, type Undo } from '../marks/journal.ts';
import { type MarkResult, mark, markReadCalls, markUnreadCall } from '../marks/marks.ts';
import { restore } from '../marks/restore.ts';
import { type Backlog, canMarkBefore } from '../unread/backlog.ts';

// The service can only mark a place read up to its latest message, and then move the mark back. Between those two calls
// messages are marked read unseen, so the second is written down first and must not be given up lightly.

export interface Cleared extends MarkResult {
  /** The messages that are now marked read. */
  messages: Message[];
  /** Places where something arrived meanwhile, which stays unread. */
  reopened: string[];
  /** Places that were not marked, because nothing in reach is known to be read. */
  unsafe: string[];
}

export interface Clearing {
  /** What `mark undo` calls it. */
  command: string;
  backlogs: Backlog[];
  /** The messages that may be marked. */
  shown: Message[];
  /** Looks for what arrived meanwhile only in conversations that have moved, and not in each one that was marked. */
  trustsActivity?: boolean;
}

interface Plan extends Mark {
  shown: [Message, ...Message[]];
  unsettledFrom: Instant;
  /** Before this, every message is known to have been shown. It is earlier than `from` if the last ones are very new. */
  sureUntil: Instant;
  /** Whether messages may follow that were not shown. */
  isPartial: boolean;
  /**
   * The mark may already be further on, and would be moved back. So only our own record of it moves, but never over a
   * mention or a direct message: Chat and the inbox must not disagree about those.
   */
  isOnlyNoted: boolean;
}

function isForMe({ directory: { book } }: ChatContext, { conversationId }: Place, messages: Message[]): boolean {
  const { conversationType } = book.conversation(conversationId);
  return isDirectOrGroup(conversationType) || messages.some((message) => book.mentionsMe(message));
}

/** A mark can move only over the unbroken run of shown messages that a backlog begins with. */
function planFor(chat: ChatContext, backlog: Backlog, shownIds: Set<string>): Plan[] {
  const { place, messages, unreadFrom, until, unsettledFrom } = backlog;
  const hidden = messages.find((message) => !shownIds.has(message.messageId));
  const end = hidden ? timeOf(hidden) : until;
  const [first, ...others] = messages.filter((message) => end === undefined || canMarkBefore(message, end));
  if (!first) return [];
  const last = others.at(-1) ?? first;
  const from = end ?? timeOf(last) + 1n;
  const isPartial = end !== undefined;
  const mayBeRead = unreadFrom === undefined || timeOf(last) < unreadFrom;
  const isOnlyNoted = isPartial && mayBeRead && !isForMe(chat, place, [first, ...others]);
  const sureUntil = earliest(from, unsettledFrom);
  return [{ place, shown: [first, ...others], from, unsettledFrom, sureUntil, isPartial, isOnlyNoted }];
}

/** The latest messages, with all that a mark which was just set can have passed. Undefined if they cannot be read. */
async function settledHistory(chat: ChatContext, place: Place, since: Instant): Promise<Message[] | undefined> {
  async function read(): Promise<Message[] | undefined> {
    const stretch = await new Stretch(chat, place).growTo(since).catch(() => undefined);
    return stretch && !stretch.whyIncomplete ? oldestFirst(stretch.messages) : undefined;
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

const unsettledFromOf = (plans: [Plan, ...Plan[]]): Instant =>
  plans.map((plan) => plan.unsettledFrom).sort(compareInstants)[0] as Instant;

/** The marks of one conversation that have to go back because something has arrived since it was read. */
async function arrivals(chat: ChatContext, plans: [Plan, ...Plan[]], shownIds: Set<string>): Promise<Mark[]> {
  const within = plans.length === 1 ? plans[0].place : { conversationId: plans[0].place.conversationId };
  const messages = await settledHistory(chat, within, unsettledFromOf(plans));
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

/** The conversations whose plans these are, less those that a new list shows to have been idle since they were read. */
async function onlyMoved(chat: ChatContext, groups: Map<string, [Plan, ...Plan[]]>): Promise<[Plan, ...Plan[]][]> {
  const { records = [] } = (await chat.directory.refresh(undefined, 0).catch(() => undefined)) ?? {};
  const listed = new Map(records.map((one) => [one.conversationId, one]));
  return [...groups]
    .filter(
      ([conversationId, plans]) =>
        !isIdleSince(listed.get(conversationId) ?? { conversationId }, unsettledFromOf(plans)),
    )
    .map(([, plans]) => plans);
}

const undoOf = ({ place, shown }: Plan): Undo => ({ place, from: timeOf(shown[0]), messages: shown.length });

/** Marks read what has been shown of some backlogs, and nothing else. */
export async function markShown(interruptible: ChatContext, clearing: Clearing): Promise<Cleared> {
  interruptible.signal.throwIfAborted();
  // From here on an interrupt has to wait.
  const chat = { ...interruptible, signal: childOf(new AbortController().signal).signal };
  const { command, backlogs, trustsActivity } = clearing;
  const shownIds = new Set(clearing.shown.map((message) => message.messageId));
  const allPlans = backlogs.flatMap((backlog) => (backlog.isWhole ? planFor(chat, backlog, shownIds) : []));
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
  if (partial[0] && chat.writes === 'made' && !chat.isDryRun)
    await chat.tools.call(markUnreadCall(partial[0].place, partial[0].from), { signal: chat.signal });
  // The next run needs to know whose marks these are, even if this one is killed.
  await chat.directory.save();
  const journal = new Journal(chat);
  const restores = plans.map(({ place, sureUntil }) => ({ place, from: sureUntil }));
  await journal.begin(command, allPlans.map(undoOf), restores);
  const result = await mark(chat, calls);

  // Even a call that failed may have moved a mark.
  const groups = trustsActivity && toCheck.size > 1 ? await onlyMoved(chat, toCheck) : [...toCheck.values()];
  const arrived = (await Promise.all(groups.map((some) => arrivals(chat, some, shownIds)))).flat();
  const toRestore = new Map([...partial, ...arrived].map((one) => [placeId(one.place), one]));
  const marked = new Set(result.marked);
  const isMarked = ({ place, isOnlyNoted }: Plan): boolean => isOnlyNoted || marked.has(placeId(place));
  function outcomeOf(plan: Plan): Change {
    const { place, from, isPartial } = plan;
    const restoreFrom = toRestore.get(placeId(place))?.from;
    return { place, restoreFrom, ...(isMarked(plan) && { readTo: earliest(from, restoreFrom), isPartial }) };
  }
  const emptied = backlogs.filter(({ isWhole, until, messages }) => isWhole && !until && messages.length === 0);
  const outcomes = [...allPlans.map(outcomeOf), ...emptied.map(({ place }) => ({ place, isPartial: false }))];
  // If this cannot be noted, the journal still has the marks as unfinished, which is safe.
  await journal.end(outcomes, result).finally(() => restore(chat, journal, [...toRestore.values()]));

  const messages = allPlans.filter(isMarked).flatMap(({ place, shown }) => {
    const until = toRestore.get(placeId(place))?.from;
    return shown.filter((message) => contains({ until }, timeOf(message)));
  });
  return {
    ...result,
    messages,
    reopened: arrived.map(({ place }) => placeId(place)),
    unsafe: backlogs.flatMap(({ place, isWhole, messages }) =>
      isWhole || messages.length === 0 ? [] : placeId(place),
    ),
  };
}

import { AppError, usageError } from '../../base/errors.ts';
import { earliest, fromMs } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { timeOf } from '../../model/records.ts';
import { parseTime } from '../../model/time-input.ts';
import type { ToolContext } from '../../service/context.ts';
import { findMessage } from '../../service/history.ts';
import { FactStore } from '../../store/facts.ts';
import { markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { findMeByMentions } from '../names/people.ts';
import { resolveAll } from '../names/places.ts';
import { type Change, Journal, type Mark, type Marking } from './journal.ts';
import { type MarkResult, mark, markUnreadCall } from './marks.ts';

/** The place and time to mark a message unread from. */
async function locate(context: ToolContext, place: Place): Promise<Mark> {
  const message = await findMessage(context, place);
  return { place: markPlaceOf(message), from: timeOf(message) };
}

export async function markUnread(chat: ChatContext, wheres: string[], since: string | undefined): Promise<MarkResult> {
  const time = since === undefined ? undefined : await parseTime(since, 'since', chat.clock.now());
  const places = await resolveAll(chat, wheres, 'write');
  const vague = time === undefined ? places.findIndex((place) => !place.messageId) : -1;
  if (vague >= 0)
    throw usageError(
      `From where should "${wheres[vague]}" be unread?`,
      "Give a message's handle or link, or add --since TIME.",
    );
  const marks = await Promise.all(
    places.map((place) => (time === undefined ? locate(chat, place) : { place, from: time })),
  );
  return moveMarksBack(chat, marks);
}

export async function moveMarksBack(chat: ChatContext, marks: Mark[]): Promise<MarkResult> {
  // The journal is the account's, whichever token it comes with.
  const [result] = await Promise.all([
    mark(
      chat,
      marks.map(({ place, from }) => markUnreadCall(place, from)),
    ),
    chat.isDryRun || findMeByMentions(chat).catch(() => {}),
  ]);
  const journal = new Journal(chat);
  const movedBack = ({ place, from }: Mark): Change => {
    const [readTo, owed] = [journal.readTo(placeId(place)), journal.restoreFrom(placeId(place))];
    // A mark that an unfinished marking left too far forward may have to go back further still.
    const restoreFrom = owed !== undefined && owed < from ? owed : undefined;
    return { place, readTo: readTo && earliest(readTo, from), restoreFrom, isPartial: false, undo: undefined };
  };
  const moved = marks.filter(({ place }) => result.marked.includes(placeId(place)));
  await journal.note(moved.map(movedBack));
  await forgetReached(chat, moved);
  return result;
}

/** Search would show that these marks have gone back, but not in a space that has been muted since it last saw them. */
async function forgetReached(chat: ChatContext, marks: Mark[]): Promise<void> {
  await FactStore.during(chat, async (store) => {
    for (const { place, from } of marks) {
      const facts = store.searchFactsOf(place.conversationId);
      const reached = facts.reached.get(placeId(place));
      if (reached === undefined || reached <= from) continue;
      facts.reached.set(placeId(place), from);
      store.saveSearchFacts(place.conversationId, facts, fromMs(chat.serverClock.reached()));
    }
  });
}

export interface Undone extends MarkResult {
  marking: Marking;
  /** How many messages the marking had cleared there. */
  messages: number;
}

/** Moves the marks of the latest marking back. Those that fail are left for another try. */
export async function undoMarking(chat: ChatContext): Promise<Undone> {
  chat.policy?.check('write');
  chat.source.require('writing');
  await findMeByMentions(chat);
  const { latest } = new Journal(chat);
  if (!latest) throw new AppError('notFound', 'There is no marking to undo.', 'To mark by hand: chatmcp mark unread');
  const { marks, ...marking } = latest;
  const result = await moveMarksBack(chat, marks);
  const moved = marks.filter(({ place }) => result.marked.includes(placeId(place)));
  return { ...result, marking, messages: moved.reduce((sum, one) => sum + one.messages, 0) };
}

import { groupBy } from '../../base/collections.ts';
import { contains, latest } from '../../base/time.ts';
import { conversationOf, type Place, placeId } from '../../model/links.ts';
import { type Message, timeOf, uniqueMessages } from '../../model/records.ts';
import type { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { Journal } from '../marks/journal.ts';
import { type Backlog, canMarkBefore, readBacklogs, type Wanted } from '../unread/backlog.ts';
import { ReadMarks } from '../unread/read-marks.ts';
import { isWithin } from '../unread/searches.ts';
import type { Survey } from '../unread/survey.ts';
import type { UnreadList } from './unread-list.ts';

// A mark cannot skip a message. So a page that is to be marked has to show all that its conversations begin with, what
// search cannot see included. Only the marks on the page are read, and only as far as the page could reach.

export interface PageToMark {
  page: Message[];
  backlogs: Backlog[];
}

/** The fewest messages that a mark can move over: the first, and any that follow too closely to be parted from it. */
function firstStep({ messages }: Backlog): Message[] {
  const end = messages.findIndex((one, at) => at > 0 && canMarkBefore(messages[at - 1] as Message, timeOf(one)));
  return end < 0 ? messages : messages.slice(0, end);
}

/** If no mention on the page can be marked, half of the page goes to the messages before one. */
function withProgress(page: Message[], backlogs: Backlog[]): Message[] {
  const ids = new Set(page.map((message) => message.messageId));
  const markIds = new Set(page.map(markIdOf));
  const isOnPage = ({ messageId }: Message): boolean => ids.has(messageId);
  const begun = backlogs.filter(
    ({ place, isWhole, messages }) => isWhole && messages[0] && markIds.has(placeId(place)),
  );
  const [blocked] = begun;
  if (!blocked || begun.some((backlog) => firstStep(backlog).every(isOnPage))) return page;
  const least = uniqueMessages([...page.slice(0, page.length >> 1), ...firstStep(blocked)]);
  return uniqueMessages([...least, ...blocked.messages, ...page]).slice(0, Math.max(page.length, least.length));
}

/** A mark's backlog has to hold its first message, and all that could be on a page with its conversation's first. */
function wantedFor(message: Message, list: UnreadList, limit: number): Wanted {
  const here = list.in(conversationOf(message));
  const first = here.find((one) => markIdOf(one) === markIdOf(message)) ?? message;
  const last = here[limit - 1];
  return { place: markPlaceOf(message), through: last && latest(timeOf(first), timeOf(last)) };
}

/** The fresh reading has the last word on the time that it covers. */
function takeIn(list: UnreadList, { place, messages, isWhole, until }: Backlog): void {
  const listed = list.in(place.conversationId).filter((message) => markIdOf(message) === placeId(place));
  const ids = new Set(messages.map(({ messageId }) => messageId));
  list.add(place.conversationId, messages);
  if (isWhole) list.remove(listed.filter((one) => !ids.has(one.messageId) && contains({ until }, timeOf(one))));
  else list.noteUnmarkable([...listed, ...messages]);
}

/** Reads whatever `firstPage` reaches into. That adds messages to the list, so the page is then worked out anew. */
export async function pageToMark(
  chat: ChatContext,
  store: FactStore,
  survey: Survey,
  { list, limit, firstPage }: { list: UnreadList; limit: number; firstPage(): Message[] },
  isWanted: (message: Message) => boolean,
): Promise<PageToMark> {
  const marks = new ReadMarks(chat, store, { isForMarking: true });
  const opened = new Set<string>();
  const read = new Set<string>();
  const backlogs: Backlog[] = [];

  async function open(conversationId: string): Promise<void> {
    opened.add(conversationId);
    const messages = await survey.beginningOf(conversationId, limit).catch(survey.noteFailure);
    list.add(conversationId, (messages ?? []).filter(isWanted));
  }

  async function readMarks(wanted: Wanted[]): Promise<void> {
    for (const { place } of wanted) read.add(placeId(place));
    marks.noteUnread(survey.searched);
    const options = { since: survey.recent.since, onError: survey.noteFailure };
    const found = (await readBacklogs(chat, marks, wanted, options).catch(survey.noteFailure)) ?? [];
    await survey.add(found.flatMap((backlog) => backlog.messages));
    for (const backlog of found) takeIn(list, backlog);
    backlogs.push(...found);
  }

  const isInPlaces = ({ conversationId, threadId }: Place): boolean =>
    isWithin(survey.places, { messageId: conversationId, threadId });
  // Where the last page ended, only what search cannot see may be left, and that may lie before the period.
  const halfMarked = new Journal(chat).halfMarked.filter(
    (place) => survey.covers(place.conversationId) && isInPlaces(place),
  );
  await Promise.all([...new Set(halfMarked.map((place) => place.conversationId))].map(open));
  await readMarks(halfMarked.filter((place) => list.in(place.conversationId).length === 0).map((place) => ({ place })));
  for (;;) {
    const page = firstPage();
    const closed = [...new Set(page.map(conversationOf))].filter((id) => !opened.has(id));
    const due = [...groupBy(page, markIdOf)].filter(([id]) => !read.has(id));
    if (closed.length > 0) await Promise.all(closed.map(open));
    else if (due.length > 0) await readMarks(due.map(([, [message]]) => wantedFor(message, list, limit)));
    else return { page: withProgress(page, backlogs), backlogs };
  }
}

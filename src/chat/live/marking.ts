import pLimit from 'p-limit';
import { groupBy } from '../../base/collections.ts';
import { type AppError, toAppError } from '../../base/errors.ts';
import { contains, earliest, fromMs, latest } from '../../base/time.ts';
import { conversationIdOf, placeId } from '../../model/links.ts';
import { isFactsOnly } from '../../model/message-facts.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { markShown } from '../inbox/clear.ts';
import { markAllRead } from '../inbox/mark-all.ts';
import { type MarkedRead, markRead } from '../inbox/mark-read.ts';
import type { MarkResult } from '../marks/marks.ts';
import { moveMarksBack } from '../marks/move-back.ts';
import { finishEarlierMarking } from '../marks/restore.ts';
import { USUAL_PERIOD_MS } from '../recent/recent.ts';
import { type Backlog, readBacklogs } from '../unread/backlog.ts';
import { ReadMarks } from '../unread/read-marks.ts';
import { findMeWithSecondLook } from '../unread/second-look.ts';
import type { Unread } from './unread.ts';

export interface Marked {
  /** What was unread and is now read. */
  messages: Message[];
  /** What was seen in the inbox and has left it, but stays unread behind a message that was not seen. */
  setAside: Message[];
  /** Conversations that were not marked, because nothing in reach is known to be read. */
  unsafe: string[];
  error?: AppError;
}

function errorOf({ error, failed: [failure] }: MarkResult): AppError | undefined {
  return error ?? (failure && toAppError(new Error(`Not everything could be marked: ${failure.reason}`)));
}

/** Those of a backlog that stand before one that has been seen, and have not been seen themselves. */
function inTheWay({ messages }: Backlog, seen: ReadonlySet<string>): Message[] {
  const end = messages.findLastIndex(({ messageId }) => seen.has(messageId));
  return messages.slice(0, end + 1).filter(({ messageId }) => !seen.has(messageId));
}

/** Those of `held` that a fresh reading no longer has: they were read elsewhere, or deleted. */
function readElsewhere({ place, messages, isWhole, until, unsettledFrom }: Backlog, held: Message[]): Message[] {
  const ids = new Set(messages.map(({ messageId }) => messageId));
  const isCovered = (message: Message): boolean =>
    markIdOf(message) === placeId(place) && contains({ until: until ?? unsettledFrom }, timeOf(message));
  return isWhole ? held.filter((message) => isCovered(message) && !ids.has(message.messageId)) : [];
}

/** Of a mark's messages, those that it can move over: the seen ones that they begin with. */
function passable(messages: Message[], seen: ReadonlySet<string>): Message[] {
  const inOrder = oldestFirst(messages.toReversed());
  const end = inOrder.findIndex(({ messageId }) => !seen.has(messageId));
  return end < 0 ? inOrder : inOrder.slice(0, end);
}

/** Moves read marks, one change at a time, and keeps what is held as unread in step. */
export class Marking {
  /** Counts the changes that have begun. */
  begun = 0;
  readonly #chat: ChatContext;
  readonly #unread: Unread;
  readonly #addUnread: (messages: Message[]) => Promise<unknown>;
  readonly #inTurn = pLimit(1);

  constructor(chat: ChatContext, unread: Unread, addUnread: (messages: Message[]) => Promise<unknown>) {
    this.#chat = chat;
    this.#unread = unread;
    this.#addUnread = addUnread;
  }

  get isBusy(): boolean {
    return this.#inTurn.activeCount + this.#inTurn.pendingCount > 0;
  }

  /** A mark may be too far forward until its change is over, so a client waits for this before it closes. */
  settled(): Promise<void> {
    return this.#inTurn(() => {});
  }

  /**
   * As `inbox --mark-read`: each mark is read back to what is known to be read, and moved as far as was seen. With
   * `setsAside`, whatever was seen and cannot be marked leaves the inbox all the same, and is marked once it can be.
   */
  markSeen(conversationIds: string[], shown: ReadonlySet<string>, { setsAside = false } = {}): Promise<Marked> {
    return this.#change(async () => {
      const [chat, unread] = [this.#chat, this.#unread];
      const seen = new Set([...shown, ...unread.setAside]);
      const isSeen = ({ messageId }: Message): boolean => seen.has(messageId);
      const here = unread.in(conversationIds);
      chat.policy?.check('write', ...here.filter(isSeen).map(({ messageId }) => messageId));
      // A mark that an unseen message is known to hold back is not worth a request.
      const held = [...groupBy(here, markIdOf).values()].flatMap((some) => passable(some, seen));
      const { backlogs, failure } = await this.#backlogsOf(held);
      const found = backlogs.flatMap((backlog) => inTheWay(backlog, seen)).filter((one) => !unread.has(one));
      const toMark = backlogs.flatMap(({ messages }) => messages.filter(isSeen));
      const result = await markShown(chat, { command: 'ui', backlogs, shown: toMark });
      await this.#addUnread(found);
      unread.remove([...result.messages, ...backlogs.flatMap((backlog) => readElsewhere(backlog, held))]);

      const error = errorOf(result) ?? failure;
      const left = here.filter((one) => isSeen(one) && unread.has(one) && !unread.setAside.has(one.messageId));
      const setAside = setsAside && !error ? left : [];
      unread.putAside(setAside);
      return { messages: result.messages, setAside, unsafe: [...new Set(result.unsafe.map(conversationIdOf))], error };
    });
  }

  /** As `mark read`: all of a conversation and its threads, seen or not. */
  markWhole(conversationId: string): Promise<Marked> {
    return this.#change(async () => {
      const held = this.#unread.in([conversationId]);
      const result = await markRead(this.#chat, [conversationId]);
      const marked = new Set(result.marked);
      return this.#noteMarked(result, result.error ? held.filter((one) => marked.has(markIdOf(one))) : held);
    });
  }

  /** As `mark read --all --keep mentions,dms`. Those that were set aside have been seen, so they are not kept. */
  markAll(): Promise<Marked> {
    return this.#change(async () => {
      const seen = new Set(this.#unread.setAside);
      const result = await markAllRead(this.#chat, { types: [], keep: ['mentions', 'dms'], seen });
      const marked = new Set(result.messages.map(({ messageId }) => messageId));
      return this.#noteMarked(
        result,
        this.#unread.all.filter(({ messageId }) => marked.has(messageId)),
      );
    });
  }

  /** Moves each of their marks back to before the first of them, and returns the ones that are unread again. */
  markUnread(messages: Message[]): Promise<Marked> {
    return this.#change(async () => {
      const groups = [...groupBy(oldestFirst(messages.toReversed()), markIdOf)];
      const marks = groups.map(([, [first]]) => ({ place: markPlaceOf(first), from: timeOf(first) }));
      const result = await moveMarksBack(this.#chat, marks);
      const unread = groups.flatMap(([id, some]) => (result.marked.includes(id) ? some : []));
      const textless = unread.filter(isFactsOnly);
      this.#unread.addOthers(textless);
      await this.#addUnread(unread.filter((message) => !isFactsOnly(message)));
      // A survey fetches the text of those that belong in the inbox.
      if (textless.some((one) => one.mentions.length > 0 || this.#unread.matters(one))) await this.#unread.refresh();
      return { messages: unread, setAside: [], unsafe: [], error: errorOf(result) };
    });
  }

  #change(work: () => Promise<Marked>): Promise<Marked> {
    this.begun++;
    return this.#inTurn(work);
  }

  /** What was `held` has its text, which an undo needs. So it stands in for the same message in the result. */
  #noteMarked(result: MarkedRead, held: Message[]): Marked {
    const ids = new Set(held.map(({ messageId }) => messageId));
    const messages = [...held, ...result.messages.filter(({ messageId }) => !ids.has(messageId))];
    this.#unread.remove(messages);
    return { messages, setAside: [], unsafe: [], error: errorOf(result) };
  }

  async #backlogsOf(messages: Message[]): Promise<{ backlogs: Backlog[]; failure?: AppError }> {
    const chat = this.#chat;
    await findMeWithSecondLook(chat);
    await finishEarlierMarking(chat);
    const wanted = [...groupBy(messages, markIdOf).values()].map((some) => ({
      place: markPlaceOf(some[0]),
      through: latest(...some.map(timeOf)),
    }));
    const since = earliest(fromMs(chat.serverClock.reached() - USUAL_PERIOD_MS), ...messages.map(timeOf));
    let failure: AppError | undefined;
    function onError(error: unknown): void {
      failure ??= toAppError(error);
    }
    const backlogs = await FactStore.during(chat, (store) =>
      readBacklogs(chat, new ReadMarks(chat, store, { isForMarking: true }), wanted, { since, onError }),
    );
    return { backlogs, failure };
  }
}

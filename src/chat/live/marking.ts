import pLimit from 'p-limit';
import { groupBy } from '../../base/collections.ts';
import { type AppError, toAppError } from '../../base/errors.ts';
import { contains, earliest, fromMs, latest } from '../../base/time.ts';
import { conversationIdOf, placeId } from '../../model/links.ts';
import { isFactsOnly } from '../../model/message-facts.ts';
import { type Message, oldestFirst, timeOf, uniqueMessages } from '../../model/records.ts';
import { FactStore } from '../../store/facts.ts';
import { markIdOf, markPlaceOf } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { markShown } from '../inbox/clear.ts';
import { markRead } from '../inbox/mark-read.ts';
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
  /** Messages that have not been seen, and kept a mark from getting to one that has. They are now in the inbox. */
  found: number;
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

/** Moves read marks, one change at a time, and keeps what is held as unread in step. */
export class Marking {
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
    return this.#inTurn.activeCount > 0;
  }

  /** A mark may be too far forward until its change is over, so a client waits for this before it closes. */
  settled(): Promise<void> {
    return this.#inTurn(() => {});
  }

  /** As `inbox --mark-read`: each mark is read back to what is known to be read, and moved as far as was seen. */
  markSeen(conversationIds: string[], seen: ReadonlySet<string>): Promise<Marked> {
    return this.#inTurn(async () => {
      const chat = this.#chat;
      const held = this.#unread.in(conversationIds).filter(({ messageId }) => seen.has(messageId));
      chat.policy?.check('write', ...held.map(({ messageId }) => messageId));
      const { backlogs, failure } = await this.#backlogsOf(held);
      const listed = new Set(this.#unread.summary.inOrder.map(({ messageId }) => messageId));
      const found = backlogs.flatMap((backlog) => inTheWay(backlog, seen)).filter((one) => !listed.has(one.messageId));
      const shown = backlogs.flatMap(({ messages }) => messages.filter(({ messageId }) => seen.has(messageId)));
      const result = await markShown(chat, { command: 'ui', backlogs, shown });
      await this.#addUnread(found);
      this.#unread.remove([...result.messages, ...backlogs.flatMap((backlog) => readElsewhere(backlog, held))]);
      const unsafe = [...new Set(result.unsafe.map(conversationIdOf))];
      return { messages: result.messages, found: found.length, unsafe, error: errorOf(result) ?? failure };
    });
  }

  /** As `mark read`: all of a conversation and its threads, seen or not. */
  markWhole(conversationId: string): Promise<Marked> {
    return this.#inTurn(async () => {
      const held = this.#unread.in([conversationId]);
      const result = await markRead(this.#chat, [conversationId]);
      const marked = new Set(result.marked);
      const messages = uniqueMessages([...result.messages, ...held.filter((one) => marked.has(markIdOf(one)))]);
      this.#unread.remove(result.error ? messages : [...messages, ...held]);
      return { messages, found: 0, unsafe: [], error: errorOf(result) };
    });
  }

  /** Moves each of their marks back to before the first of them, and returns the ones that are unread again. */
  markUnread(messages: Message[]): Promise<Marked> {
    return this.#inTurn(async () => {
      const groups = [...groupBy(oldestFirst(messages.toReversed()), markIdOf)];
      const marks = groups.map(([, [first]]) => ({ place: markPlaceOf(first), from: timeOf(first) }));
      const result = await moveMarksBack(this.#chat, marks);
      const unread = groups.flatMap(([id, some]) => (result.marked.includes(id) ? some : []));
      this.#unread.addOthers(unread.filter(isFactsOnly));
      await this.#addUnread(unread.filter((message) => !isFactsOnly(message)));
      return { messages: unread, found: 0, unsafe: [], error: errorOf(result) };
    });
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

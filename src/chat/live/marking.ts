import pLimit from 'p-limit';
import { groupBy } from '../../base/collections.ts';
import { type AppError, toAppError } from '../../base/errors.ts';
import { DAY_MS, fromMs } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import { type Message, oldestFirst, type ShownMessage, timeOf } from '../../model/records.ts';
import { SEARCH_PAGE } from '../../service/search.ts';
import type { ChatContext } from '../context.ts';
import { type Backlog, backlogsOf, worthShowing } from '../inbox/backlog.ts';
import { finishEarlierMarking, markShown } from '../inbox/clear.ts';
import { markRead, unreadIn } from '../inbox/mark-read.ts';
import { confirmed, ReadState } from '../inbox/read-state.ts';
import { findMeWithSecondLook } from '../inbox/second-look.ts';
import { type MarkResult, moveMarksBack } from '../marks/marks.ts';
import { markIdOf, markPlaceOf } from '../marks/own-marks.ts';
import type { Unread } from './unread.ts';

export interface Marked {
  /** What was unread and is now read. */
  messages: Message[];
  /** Unread messages that came to light, and were not marked because they have not been seen. */
  found: number;
  /** Conversations that were not marked, because nothing in reach is known to be read. */
  unsafe: string[];
  error?: AppError;
}

function errorOf({ error, failed: [failure] }: MarkResult): AppError | undefined {
  return error ?? (failure && toAppError(new Error(`Not everything could be marked: ${failure.reason}`)));
}

/** Moves read marks, one change at a time, and keeps what is held as unread in step. */
export class Marking {
  readonly #chat: ChatContext;
  readonly #unread: Unread;
  readonly #addUnread: (messages: Message[]) => Promise<unknown>;
  readonly #inTurn = pLimit(1);
  /** The marks that this client has set. They tell where to read back to, where search sees nothing. */
  readonly #own = new Set<string>();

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

  /** As `inbox --mark-read`: each conversation is read back to what is known to be read, and marked as far as it was seen. */
  markSeen(conversationIds: string[], seen: ReadonlySet<string>): Promise<Marked> {
    return this.#inTurn(async () => {
      const chat = this.#chat;
      const touched = new Set([...seen].map(conversationIdOf));
      chat.policy?.check('write', ...conversationIds.filter((id) => touched.has(id)));
      const startedAt = fromMs(chat.serverClock.now());
      const backlogs = await this.#backlogsIn(conversationIds);
      const all = backlogs.flatMap((backlog) => backlog.messages);
      const found = all.filter((message) => !this.#unread.has(message) && !seen.has(message.messageId));
      const ids = new Set(all.map(({ messageId }) => messageId));
      const unsafe = [...new Set(backlogs.flatMap(({ place, isWhole }) => (isWhole ? [] : place.conversationId)))];
      // What is in no backlog has been read elsewhere, unless its thread was never looked at.
      const stale = this.#held(conversationIds).filter(
        (one) =>
          !ids.has(one.messageId) &&
          timeOf(one) < startedAt &&
          seen.has(one.messageId) &&
          !unsafe.includes(one.conversationId),
      );
      await this.#addUnread(all);
      for (const id of conversationIds) this.#unread.unsearched.delete(id);

      const records = all.filter(({ messageId }) => seen.has(messageId));
      const result = await markShown(chat, { shown: { records }, backlogs, total: all.length });
      for (const message of result.messages) this.#own.add(markIdOf(message));
      this.#unread.remove([...result.messages, ...stale]);
      return { messages: result.messages, found: found.length, unsafe, error: errorOf(result) };
    });
  }

  /** As `mark read`: all of a conversation and its threads, seen or not. */
  markWhole(conversationId: string): Promise<Marked> {
    return this.#inTurn(async () => {
      const held = this.#held([conversationId]);
      const threads = held.flatMap((message) => markPlaceOf(message).threadId ?? []);
      const result = await markRead(this.#chat, [conversationId, ...new Set(threads)]);
      const messages = held.filter((message) => result.marked.includes(markIdOf(message)));
      for (const id of result.marked) this.#own.add(id);
      this.#unread.remove(messages);
      if (result.marked.includes(conversationId)) this.#unread.unsearched.delete(conversationId);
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
      await this.#addUnread(unread);
      return { messages: unread, found: 0, unsafe: [], error: errorOf(result) };
    });
  }

  #held(conversationIds: string[]): ShownMessage[] {
    return this.#unread.summary.inOrder.filter(({ conversationId }) => conversationIds.includes(conversationId));
  }

  async #backlogsIn(conversationIds: string[]): Promise<Backlog[]> {
    const chat = this.#chat;
    await findMeWithSecondLook(chat);
    await finishEarlierMarking(chat);
    const pages = Math.ceil(this.#unread.summary.inOrder.length / SEARCH_PAGE);
    const isEverywhereCheaper = !this.#unread.isCut && pages < conversationIds.length;
    const searched = await unreadIn(chat, isEverywhereCheaper ? undefined : conversationIds);
    const found = groupBy(searched, ({ messageId }) => conversationIdOf(messageId));
    const state = new ReadState(chat, searched, { forMarking: true, trusted: this.#own });
    const readSince = fromMs(chat.serverClock.reached() - DAY_MS);

    const backlogsOfOne = (conversationId: string): Promise<Backlog[]> => {
      // Search does not see every reply that has arrived here.
      const threadIds = this.#held([conversationId]).flatMap((message) => markPlaceOf(message).threadId ?? []);
      return backlogsOf(chat, state, { conversationId }, found.get(conversationId) ?? [], { readSince, threadIds });
    };
    const backlogs = await confirmed(state, () => Promise.all(conversationIds.map(backlogsOfOne)));
    return backlogs.flat().map(worthShowing);
  }
}

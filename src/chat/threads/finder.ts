import { compareInstants, type Instant } from '../../base/time.ts';
import { conversationIdOf } from '../../model/links.ts';
import type { Query } from '../../model/query/query.ts';
import { type Message, timeOf } from '../../model/records.ts';
import {
  groupThreads,
  isThreadedByTime,
  lastOf,
  THREAD_GAP,
  type ThreadMessages,
  threadKey,
} from '../../model/threads.ts';
import { idDigest } from '../../paging/token.ts';
import type { ChatContext } from '../context.ts';
import { type Batch, takesEveryMessage } from './matches.ts';
import { readThread, type WholeThread } from './whole.ts';

/** By their last messages, the latest first. */
export function latestFirst<T extends Message>(threads: ThreadMessages<T>[]): ThreadMessages<T>[] {
  return threads
    .map((thread) => ({ thread, time: timeOf(lastOf(thread)), key: threadKey(thread[0]) }))
    .sort((a, b) => compareInstants(b.time, a.time) || (a.key < b.key ? -1 : 1))
    .map(({ thread }) => thread);
}

/** Turns matches, which come the latest first, into whole threads, each once. */
export class ThreadFinder {
  /** Whether the matches are all that was written from some time on, so that a thread's latest match is its last message. */
  readonly hasEveryMessage: boolean;
  readonly #chat: ChatContext;
  readonly #since: Instant | undefined;
  /** Digests of the threads that earlier runs have dealt with. */
  readonly #passedBefore: Set<string>;
  /** The threads that were dealt with and may still have matches to come, each with the time that it began, if known. */
  readonly #passed = new Map<string, Instant | undefined>();
  /** In a direct message or group chat, a match can belong to no earlier thread than the last one that was found. */
  readonly #lastFound = new Map<string, Promise<WholeThread>>();

  constructor(chat: ChatContext, query: Query, passedBefore: Iterable<string>) {
    this.#chat = chat;
    this.#since = query.range.since;
    this.#passedBefore = new Set(passedBefore);
    this.hasEveryMessage = takesEveryMessage(query) && query.range.until === undefined;
  }

  /** For a page token. */
  get passed(): string[] {
    return [...this.#passedBefore, ...[...this.#passed.keys()].map(idDigest)];
  }

  /** The matches by thread, the latest first. */
  async group({ records }: Batch): Promise<ThreadMessages[]> {
    const { directory } = this.#chat;
    const conversationIds = records.map(({ messageId }) => conversationIdOf(messageId));
    if (!conversationIds.every((id) => directory.book.knows(id))) {
      // Unlike a name, a conversation's type cannot be done without.
      await directory.refresh('lookup');
      directory.book.noteUnlisted(conversationIds);
    }
    return latestFirst(groupThreads(records, directory.book));
  }

  /** Whether these matches are known, with no request, to lie in a thread that was dealt with. */
  async arePassed(matches: ThreadMessages): Promise<boolean> {
    if (this.#isByTime(matches)) return Boolean(await this.#holding(this.#lastFoundFor(matches), matches));
    return this.#isPassed(matches);
  }

  /** Reads the thread of these matches, unless they are all of it. For a mere count, a space's thread need not be whole. */
  find(matches: ThreadMessages, batch: Batch, isCounted: boolean): Promise<WholeThread> {
    const [first] = matches;
    if (!this.#isByTime(matches)) {
      const isEnough = isCounted || (this.hasEveryMessage && !first.threadedReply);
      return isEnough ? Promise.resolve({ messages: matches }) : readThread(this.#chat, matches);
    }
    const knownFrom = batch.nextTime ?? this.#since;
    const isAll = this.hasEveryMessage && (knownFrom === undefined || knownFrom <= timeOf(first) - THREAD_GAP);
    const found = this.#holding(this.#lastFoundFor(matches), matches).then(
      (last) => last ?? (isAll ? { messages: matches } : readThread(this.#chat, matches)),
    );
    this.#lastFound.set(conversationIdOf(first.messageId), found);
    return found;
  }

  /** Notes that a thread is dealt with. False if it already was. */
  pass(thread: ThreadMessages): boolean {
    if (this.#isPassed(thread)) return false;
    const [first] = thread;
    this.#passed.set(threadKey(first), first.threadedReply ? undefined : timeOf(first));
    return true;
  }

  /** Once no match later than this is still to come. */
  forgetAfter(time: Instant): void {
    for (const [key, began] of this.#passed) if (began !== undefined && began > time) this.#passed.delete(key);
  }

  #isPassed([first]: ThreadMessages): boolean {
    const key = threadKey(first);
    return this.#passed.has(key) || (this.#passedBefore.size > 0 && this.#passedBefore.has(idDigest(key)));
  }

  #isByTime([{ messageId }]: ThreadMessages): boolean {
    return isThreadedByTime(conversationIdOf(messageId), this.#chat.directory.book);
  }

  #lastFoundFor([{ messageId }]: ThreadMessages): Promise<WholeThread> | undefined {
    return this.#lastFound.get(conversationIdOf(messageId));
  }

  async #holding(found: Promise<WholeThread> | undefined, [match]: ThreadMessages): Promise<WholeThread | undefined> {
    const thread = await found;
    return thread && timeOf(thread.messages[0]) <= timeOf(match) ? thread : undefined;
  }
}

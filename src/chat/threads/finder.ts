import { compareInstants, type Instant } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import { groupThreads, isThreadedByTime, THREAD_GAP, type ThreadMessages, threadKey } from '../../model/threads.ts';
import { idDigest } from '../../paging/token.ts';
import type { ChatContext } from '../context.ts';
import type { Batch } from './matches.ts';
import type { Start } from './token.ts';
import { readThread, type WholeThread } from './whole.ts';

/** Some messages of a thread, and the time by which it is ordered. */
export interface Timed {
  messages: ThreadMessages;
  time: Instant;
}

/** What is known of a thread that has a hit. Its time is that of the latest one. */
export interface Candidate extends Timed {
  isWhole: boolean;
}

export function latestFirst<T extends Timed>(threads: T[]): T[] {
  const byKey = (a: T, b: T): number => (threadKey(a.messages[0]) < threadKey(b.messages[0]) ? -1 : 1);
  return threads.sort((a, b) => compareInstants(b.time, a.time) || byKey(a, b));
}

/** Turns hits, which come the latest first, into whole threads, each once. */
export class ThreadFinder {
  readonly #chat: ChatContext;
  readonly #since: Instant | undefined;
  /** Digests of the threads that earlier runs have dealt with. */
  readonly #passedBefore: Set<string>;
  /** The threads that were dealt with and may still have hits to come, each with the time that it began, if known. */
  readonly #passed = new Map<string, Instant | undefined>();
  /** In a direct message or group chat, a hit lies either in the last thread that was found, or before it. */
  readonly #lastFound = new Map<string, Promise<WholeThread>>();
  /** Where batches have every message: those of the threads whose beginning is still to come. */
  #unfinished: Message[] = [];

  constructor(chat: ChatContext, { rest, passed }: Start) {
    this.#chat = chat;
    this.#since = rest.range.since;
    this.#passedBefore = new Set(passed);
  }

  /** For a page token. */
  get passed(): string[] {
    return [...this.#passedBefore, ...[...this.#passed.keys()].map(idDigest)];
  }

  /** The threads of a batch's hits, the latest first. */
  async candidatesIn(batch: Batch): Promise<Candidate[]> {
    await this.#learnTypes(batch.records);
    const threads = groupThreads([...batch.records, ...this.#unfinished], this.#chat.directory.book);
    const whole = new Set(batch.hasEveryMessage ? threads.filter((one) => this.#hasBeginning(one, batch)) : []);
    this.#unfinished = batch.hasEveryMessage ? threads.filter((one) => !whole.has(one)).flat() : [];

    const hits = new Set(batch.hits);
    const candidates = threads.flatMap((messages) => {
      const hit = messages.findLast((message) => hits.has(message));
      return hit ? { messages, time: timeOf(hit), isWhole: whole.has(messages) } : [];
    });
    return latestFirst(candidates);
  }

  /** Whether it is known, with no request, to have been dealt with. */
  async isPassed({ messages }: Candidate): Promise<boolean> {
    return this.#isByTime(messages) ? Boolean(await this.#foundWith(messages)) : this.#hasPassed(messages);
  }

  /** Reads the thread, unless all of it is known. For a mere count, a space's thread is told by its ID alone. */
  async find({ messages, isWhole }: Candidate, isCounted: boolean): Promise<WholeThread> {
    if (!this.#isByTime(messages)) return isWhole || isCounted ? { messages } : readThread(this.#chat, messages);
    const found = this.#foundWith(messages).then(
      (thread) => thread ?? (isWhole ? { messages } : readThread(this.#chat, messages)),
    );
    this.#lastFound.set(conversationOf(messages[0]), found);
    return found;
  }

  /** Notes that a thread is dealt with. False if it already was. */
  pass(thread: ThreadMessages): boolean {
    if (this.#hasPassed(thread)) return false;
    const [first] = thread;
    this.#passed.set(threadKey(first), first.threadedReply ? undefined : timeOf(first));
    return true;
  }

  /** Once no hit later than this is still to come. */
  forgetAfter(time: Instant): void {
    for (const [key, began] of this.#passed) if (began !== undefined && began > time) this.#passed.delete(key);
  }

  /** Unlike a name, a conversation's type cannot be done without. */
  async #learnTypes(messages: Message[]): Promise<void> {
    const { directory } = this.#chat;
    const conversationIds = messages.map(conversationOf);
    if (conversationIds.every((id) => directory.book.knows(id))) return;
    await directory.refresh('lookup');
    directory.book.noteUnlisted(conversationIds);
  }

  #hasBeginning(thread: ThreadMessages, { nextTime = this.#since }: Batch): boolean {
    const [first] = thread;
    if (!this.#isByTime(thread)) return !first.threadedReply;
    return nextTime === undefined || nextTime <= timeOf(first) - THREAD_GAP;
  }

  #hasPassed([first]: ThreadMessages): boolean {
    const key = threadKey(first);
    return this.#passed.has(key) || (this.#passedBefore.size > 0 && this.#passedBefore.has(idDigest(key)));
  }

  #isByTime(thread: ThreadMessages): boolean {
    return isThreadedByTime(conversationOf(thread[0]), this.#chat.directory.book);
  }

  /** The last thread that was found in their conversation, if it holds these messages. */
  async #foundWith(messages: ThreadMessages): Promise<WholeThread | undefined> {
    const thread = await this.#lastFound.get(conversationOf(messages[0]));
    return thread && timeOf(thread.messages[0]) <= timeOf(messages[0]) ? thread : undefined;
  }
}

import type { Instant } from '../../base/time.ts';
import { timeOf } from '../../model/records.ts';
import { firstReplyIn, lastOf, type ThreadMessages } from '../../model/threads.ts';
import { bothOmits, type Coverage, type Page } from '../../model/tools.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { type Candidate, latestFirst, ThreadFinder, type Timed } from './finder.ts';
import { type Batch, matchesOf, takesEveryMessage } from './matches.ts';
import { type Start, tokenFrom } from './token.ts';

// Matches come in batches, the latest first, and the finder groups them. The list stops at the first thread too many. Its
// page token holds that thread's time, and digests of the threads that may match again.

/** Enough to keep every lane busy, and few to waste if one of them fails. */
const READ_AT_A_TIME = 100;

export interface ThreadOptions
  extends Pick<SearchOptions, 'limit' | 'pageSize' | 'pageToken' | 'counting' | 'thorough'> {
  /** Only threads that no other person has answered. */
  unanswered?: boolean;
  /** Gives each thread's messages too. */
  full?: boolean;
}

/**
 * The threads with the latest matches, as many as the limit allows, in the order of their last messages. To choose
 * them by their last messages too would mean reading every thread that has a match.
 */
export class ThreadList {
  readonly #chat: ChatContext;
  readonly #start: Start;
  readonly #options: ThreadOptions;
  readonly #finder: ThreadFinder;
  readonly #coverage: Coverage = {};
  #found: Timed[] = [];
  #wanted: number;
  /** The time of the latest match that has not been dealt with. */
  #nextTime: Instant | undefined;

  constructor(chat: ChatContext, start: Start, options: ThreadOptions) {
    this.#chat = chat;
    this.#start = start;
    this.#options = options;
    this.#finder = new ThreadFinder(chat, start);
    this.#wanted = options.limit;
  }

  async *pages(): AsyncGenerator<Page<ThreadMessages>> {
    const { limit, counting } = this.#options;
    const { rest } = this.#start;
    // Unless each thread's last message is a hit, one that is found later may have to come first.
    const isInOrder = takesEveryMessage(rest) && rest.range.until === undefined;
    const isStreamed = limit === Number.POSITIVE_INFINITY && (counting || isInOrder);
    try {
      for await (const batch of matchesOf(this.#chat, rest, this.#options)) {
        const hasMore = await this.#take(batch);
        if (hasMore) break;
        this.#nextTime = batch.nextTime;
        if (batch.nextTime === undefined) break;
        this.#finder.forgetAfter(batch.nextTime);
        if (isStreamed && this.#found.length > 0) yield this.#page();
      }
    } catch (failure) {
      const hasAny = this.#found.length > 0 || (isStreamed && this.#nextTime !== undefined);
      if (hasAny) yield { ...this.#page(), next: this.#token() };
      throw failure;
    }
    yield { ...this.#page(), next: this.#token() };
  }

  /** Takes a batch's threads. True if it holds one more than is wanted. */
  async #take(batch: Batch): Promise<boolean> {
    this.#note(batch);
    let some: Candidate[] = [];
    for (const candidate of await this.#finder.candidatesIn(batch)) {
      // Reading these settles how many more are wanted, and whether this one is among them.
      if (some.length > 0 && some.length >= Math.min(this.#wanted, READ_AT_A_TIME)) {
        await this.#read(some);
        some = [];
      }
      if (await this.#finder.isPassed(candidate)) continue;
      if (some.length === 0) this.#nextTime = candidate.time;
      if (this.#wanted === 0) return true;
      some.push(candidate);
    }
    await this.#read(some);
    return false;
  }

  async #read(candidates: Candidate[]): Promise<void> {
    const { counting, unanswered } = this.#options;
    const isCounted = Boolean(counting) && !unanswered && (counting?.by ?? 'conversation') === 'conversation';
    const reads = candidates.map((candidate) => this.#finder.find(candidate, isCounted));
    for (const outcome of await Promise.allSettled(reads)) {
      if (outcome.status === 'rejected') throw outcome.reason;
      const { messages, ...coverage } = outcome.value;
      this.#note(coverage);
      const isNew = this.#finder.pass(messages);
      if (!isNew || (unanswered && firstReplyIn(messages))) continue;
      this.#found.push({ messages, time: timeOf(lastOf(messages)) });
      this.#wanted--;
    }
  }

  #note({ omits, asOf, whyIncomplete }: Coverage): void {
    const coverage = this.#coverage;
    coverage.omits = bothOmits(coverage.omits, omits);
    coverage.asOf ??= asOf;
    coverage.whyIncomplete ??= whyIncomplete;
  }

  #page(): Page<ThreadMessages> {
    const records = latestFirst(this.#found).map(({ messages }) => messages);
    this.#found = [];
    return { records, ...this.#coverage };
  }

  #token(): string | undefined {
    if (this.#nextTime === undefined) return undefined;
    this.#finder.forgetAfter(this.#nextTime);
    return tokenFrom(this.#start.query, this.#nextTime, this.#finder.passed);
  }
}

import type { Instant } from '../../base/time.ts';
import { timeOf } from '../../model/records.ts';
import { firstReplyIn, lastOf, type ThreadMessages } from '../../model/threads.ts';
import { bothOmits, type Coverage, type Page } from '../../model/tools.ts';
import type { ChatContext, SearchOptions } from '../context.ts';
import { latestFirst, ThreadFinder } from './finder.ts';
import { type Batch, matchesOf } from './matches.ts';
import { type Start, tokenFrom } from './token.ts';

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
  #found: ThreadMessages[] = [];
  #wanted: number;
  /** The time of the latest match that has not been dealt with. */
  #nextTime: Instant | undefined;

  constructor(chat: ChatContext, start: Start, options: ThreadOptions) {
    this.#chat = chat;
    this.#start = start;
    this.#options = options;
    this.#finder = new ThreadFinder(chat, start.rest, start.passed);
    this.#wanted = options.limit;
  }

  async *pages(): AsyncGenerator<Page<ThreadMessages>> {
    const { limit, counting } = this.#options;
    // Otherwise a thread that is found later may have to come first.
    const isStreamed = limit === Number.POSITIVE_INFINITY && (counting || this.#finder.hasEveryMessage);
    try {
      for await (const batch of matchesOf(this.#chat, this.#start.rest, this.#options)) {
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
    const groups = await this.#finder.group(batch);
    let some: ThreadMessages[] = [];
    for (const matches of groups) {
      // Those that are waiting to be read may turn out to hold these matches, so they come first.
      if (some.length > 0 && some.length >= Math.min(this.#wanted, READ_AT_A_TIME)) {
        await this.#read(some, batch);
        some = [];
      }
      if (await this.#finder.arePassed(matches)) continue;
      if (some.length === 0) this.#nextTime = timeOf(lastOf(matches));
      if (this.#wanted === 0) return true;
      some.push(matches);
    }
    await this.#read(some, batch);
    return false;
  }

  async #read(groups: ThreadMessages[], batch: Batch): Promise<void> {
    const { counting, unanswered } = this.#options;
    const isCounted = Boolean(counting) && !unanswered && (counting?.by ?? 'conversation') === 'conversation';
    const reads = groups.map((matches) => this.#finder.find(matches, batch, isCounted));
    for (const outcome of await Promise.allSettled(reads)) {
      if (outcome.status === 'rejected') throw outcome.reason;
      const { messages, ...coverage } = outcome.value;
      this.#note(coverage);
      const isNew = this.#finder.pass(messages);
      if (!isNew || (unanswered && firstReplyIn(messages))) continue;
      this.#found.push(messages);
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
    const records = latestFirst(this.#found);
    this.#found = [];
    return { records, ...this.#coverage };
  }

  #token(): string | undefined {
    if (this.#nextTime === undefined) return undefined;
    this.#finder.forgetAfter(this.#nextTime);
    return tokenFrom(this.#start.query, this.#nextTime, this.#finder.passed);
  }
}

import { AppError, hasKind } from '../../base/errors.ts';
import { NetworkError } from '../../base/http.ts';
import { withDeadline } from '../../base/system.ts';
import { type Instant, SECOND_MS, toMs } from '../../base/time.ts';
import type { Message } from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { Poller, type PollSettings } from '../../sync/poller.ts';
import type { ChatContext } from '../context.ts';
import type { MessageFilter } from '../search/local-filter.ts';
import type { CursorFile } from './cursor-file.ts';
import type { Feed } from './feed.ts';
import { noteDelay, noteInterval } from './quota-notes.ts';

/** How long a poll may go without an answer after --for has ended. */
const GRACE_MS = 10 * SECOND_MS;

export interface WatchOptions {
  limit: number;
  pageSize?: number;
  /** A fixed pace, which the quota does not change. */
  intervalMs?: number;
  forMs?: number;
  once?: boolean;
  cursor?: CursorFile;
  /** Gives each message a page of its own, so that the cursor moves after each. */
  oneByOne?: boolean;
  /** Leaves out the user's own messages, unless the query asks for them. */
  skipsOwn?: boolean;
  /** Polls quickly from the start, as it does after a message. */
  expectsNews?: boolean;
}

export interface Followed {
  feed: Feed;
  keep: MessageFilter;
  until?: Instant;
}

/** Waits out what can pass, and says so once. */
class Outage {
  error: AppError | undefined;
  readonly #chat: ChatContext;
  #hasWorked = false;

  constructor(chat: ChatContext) {
    this.#chat = chat;
  }

  end(): void {
    if (this.error) this.#chat.notify('The service is answering again.');
    this.error = undefined;
    this.#hasWorked = true;
  }

  /** Throws what will not pass. */
  begin(error: unknown): void {
    // From an endpoint that has worked, nonsense or a strange certificate is what a network's login page looks like.
    const isInterposed = this.#hasWorked && (hasKind(error, 'failure') || error instanceof NetworkError);
    const mayPass = (hasKind(error, 'temporary') || isInterposed) && this.#chat.budget.remaining >= 1;
    if (!(error instanceof AppError) || !mayPass) throw error;
    if (!this.error) this.#chat.notify(`${error.message} Still watching, and will catch up.`);
    this.error = error;
  }
}

/** A watch from its first poll to its last. */
class Watch {
  readonly #chat: ChatContext;
  readonly #open: () => Promise<Followed>;
  readonly #options: WatchOptions;
  readonly #deadlineMs: number;
  readonly #outage: Outage;
  readonly #poller: Poller;
  #followed: Followed | undefined;
  #serverEndMs = Number.POSITIVE_INFINITY;
  #given = 0;

  constructor(chat: ChatContext, open: () => Promise<Followed>, options: WatchOptions) {
    this.#chat = chat;
    this.#open = open;
    this.#options = options;
    this.#deadlineMs = chat.clock.now() + (options.forMs ?? Number.POSITIVE_INFINITY);
    this.#outage = new Outage(chat);
    this.#poller = new Poller(chat, {
      intervalMs: options.intervalMs,
      isOnePlace: () => Boolean(this.#followed?.feed.isOnePlace),
      msLeft: () => this.#msToWait(),
      onDelay: (delay) => noteDelay(chat, delay, this.#followed?.feed),
    });
  }

  async *run(): AsyncGenerator<Page<Message>> {
    const { once, limit, intervalMs, forMs, expectsNews } = this.#options;
    const outage = this.#outage;
    noteInterval(this.#chat, intervalMs, forMs);
    if (expectsNews) this.#poller.noteNews();
    for await (const settings of this.#poller.polls()) {
      let isLast: boolean;
      try {
        const followed = this.#followed ?? (await this.#start());
        isLast = Boolean(once) || this.#msLeft(this.#chat.serverClock.reached()) <= 0;
        yield* this.#poll(followed, settings, isLast);
        outage.end();
      } catch (error) {
        if (once) throw error;
        outage.begin(error);
        isLast = this.#msLeft(this.#chat.serverClock.now()) <= 0;
      }
      if (isLast || this.#given === limit) break;
    }
    if (outage.error && this.#given < limit) throw outage.error;
  }

  async #start(): Promise<Followed> {
    const followed = await this.#inTime(this.#open());
    const { forMs = Number.POSITIVE_INFINITY } = this.#options;
    // A message sent just before --until takes a moment to be stored.
    const untilMs = followed.until === undefined ? Number.POSITIVE_INFINITY : toMs(followed.until + STORE_DELAY);
    // Our own clock ends --for. The server's does a little later, in case ours has gone back.
    this.#serverEndMs = Math.min(untilMs, this.#chat.serverClock.reached() + forMs + GRACE_MS);
    this.#followed = followed;
    return followed;
  }

  #msLeft(serverMs: number): number {
    return Math.min(this.#deadlineMs - this.#chat.clock.now(), this.#serverEndMs - serverMs);
  }

  /** Only an answer shows that the server has reached the end, and its time has whole seconds. So there is always a wait. */
  #msToWait(): number {
    return this.#msLeft(Math.min(this.#chat.serverClock.now(), this.#serverEndMs - SECOND_MS));
  }

  /** Once --for has ended, a service that keeps quiet is not waited for. */
  #inTime<T>(work: Promise<T>): Promise<T> {
    const { clock, signal } = this.#chat;
    const late = (): Error =>
      this.#outage.error ?? new AppError('temporary', 'The service did not answer in time.', 'Run it again.');
    return withDeadline(signal, Math.max(0, this.#deadlineMs - clock.now()) + GRACE_MS, late, () => work);
  }

  async *#poll({ feed, keep }: Followed, settings: PollSettings, isLast: boolean): AsyncGenerator<Page<Message>> {
    const { cursor, limit, oneByOne } = this.#options;
    // With no cursor file, no later run will make up for what this one leaves out.
    const checksNow = settings.checksNow || (isLast && !cursor);
    const pages = feed.poll({ checksNow, maxListAgeMs: isLast ? 0 : settings.maxListAgeMs });
    try {
      while (this.#given < limit) {
        const { done, value: page } = await this.#inTime(pages.next());
        if (done) break;
        const records = (await keep(page.records)).slice(0, limit - this.#given);
        const batches = oneByOne && records.length > 0 ? records.map((message) => [message]) : [records];
        for (const batch of batches) {
          yield { records: batch, whyIncomplete: page.whyIncomplete };
          this.#given += batch.length;
          if (batch.length > 0) this.#poller.noteNews();
          const isPageDone = batch === batches.at(-1) && this.#given < limit;
          feed.position.acknowledge(isPageDone ? page.records : upTo(batch.at(-1), page.records));
          await cursor?.update(feed.position);
        }
      }
    } finally {
      // Not awaited: it may be in the middle of a request that is not being answered.
      pages.return(undefined).catch(() => {});
    }
    await cursor?.update(feed.position);
    this.#poller.noteListed(feed.listedMs);
    const isEnd = isLast || this.#given === limit;
    yield { records: [], omits: feed.omits, whyIncomplete: isEnd ? feed.failure : undefined };
  }
}

/** The messages up to and including `last`. */
function upTo(last: Message | undefined, messages: Message[]): Message[] {
  return messages.slice(0, messages.indexOf(last as Message) + 1);
}

/** Polls a feed until the options say to stop. `open` is tried again for as long as an outage keeps it from starting. */
export function follow(
  chat: ChatContext,
  open: () => Promise<Followed>,
  options: WatchOptions,
): AsyncGenerator<Page<Message>> {
  return new Watch(chat, open, options).run();
}

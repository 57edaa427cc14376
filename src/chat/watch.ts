import { AppError, hasKind } from '../base/errors.ts';
import { withDeadline } from '../base/system.ts';
import { DAY_MS, fromMs, type Instant, latest, MICROSECOND, MINUTE_MS, SECOND_MS, toMs } from '../base/time.ts';
import { retryAfterMs } from '../mcp/retry.ts';
import { type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import type { ChatContext } from './context.ts';
import { EVERYTHING, type Listing } from './paging/listing.ts';
import { collect, paginate } from './paging/paginate.ts';

/** Each poll reaches back this far before the one before it, for messages that are indexed late. */
const OVERLAP_MS = 5 * MINUTE_MS;
const QUICKEST_MS = 5 * SECOND_MS;
const SLOWEST_MS = 70 * SECOND_MS;
const SLOWING = 1.25;
/** These two add up to under 1,500 requests in any day, with room for the retries of one poll. */
const BURST_REQUESTS = 150;
const REQUESTS_A_DAY = 1300;
/** How long a poll may run on after --for has ended. */
const GRACE_MS = 10 * SECOND_MS;

export interface WatchOptions {
  /** When the command began, before any name was looked up. */
  startMs: number;
  limit: number;
  pageSize?: number;
  intervalMs?: number;
  forMs?: number;
}

/** Quick while messages arrive, slow when idle, and within the day's budget either way. */
class Pace {
  #waitMs = QUICKEST_MS;
  #credit = BURST_REQUESTS;
  #used = 0;
  #atMs: number;

  constructor(nowMs: number) {
    this.#atMs = nowMs;
  }

  waitAfter(foundAny: boolean, used: number, nowMs: number): number {
    const msForOne = DAY_MS / REQUESTS_A_DAY;
    this.#credit = Math.min(BURST_REQUESTS, this.#credit + (nowMs - this.#atMs) / msForOne) - (used - this.#used);
    this.#used = used;
    this.#atMs = nowMs;
    this.#waitMs = foundAny ? QUICKEST_MS : Math.min(SLOWEST_MS, this.#waitMs * SLOWING);
    return Math.max(this.#waitMs, (1 - this.#credit) * msForOne);
  }
}

/** Gives each matching message once, oldest first, from the listing's `since` or else from now. */
export async function* watch(
  chat: ChatContext,
  listing: Listing<Message>,
  options: WatchOptions,
): AsyncGenerator<Page<Message>> {
  const { clock, budget } = chat;
  const { since: floor = fromMs(options.startMs), until } = listing.range ?? {};
  const deadlineMs = options.startMs + (options.forMs ?? Number.POSITIVE_INFINITY);
  const endMs = Math.min(deadlineMs, until === undefined ? deadlineMs : toMs(until));
  const pace = new Pace(clock.now());
  const seen = new Map<string, Instant>();
  let since = floor;
  let wanted = options.limit;
  let outage: AppError | undefined;
  let hasPolled = false;

  async function poll(signal: AbortSignal): Promise<Page<Message>> {
    const startedMs = clock.now();
    const range = { since: since - MICROSECOND, until };
    const page = await collect(
      paginate({ ...chat, signal }, { ...listing, range }, { ...EVERYTHING, pageSize: options.pageSize }),
    );
    const isNew = (message: Message): boolean =>
      !seen.has(message.messageId) && (!message.createTime || timeOf(message) >= since);
    const records = oldestFirst(page.records.filter(isNew));

    // Only a poll that succeeded moves the window, so an outage or a closed lid loses nothing.
    since = latest(since, fromMs(startedMs - OVERLAP_MS)) ?? since;
    for (const message of records)
      seen.set(message.messageId, message.createTime ? timeOf(message) : fromMs(startedMs + DAY_MS));
    for (const [id, time] of seen) if (time < since) seen.delete(id);
    return { records, shortfall: page.shortfall };
  }

  for (;;) {
    let found: Page<Message> = { records: [] };
    const isLastPoll = clock.now() >= endMs;
    try {
      const late = (): Error =>
        outage ?? new AppError('temporary', 'The service did not answer in time.', 'Run it again.');
      found = await withDeadline(chat.signal, Math.max(0, deadlineMs - clock.now()) + GRACE_MS, late, poll);
      if (outage) chat.notify('The service is answering again.');
      outage = undefined;
      hasPolled = true;
    } catch (error) {
      // A reply that makes no sense, from an endpoint that has worked, is what a network's login page looks like.
      if (!hasKind(error, 'temporary', ...(hasPolled ? (['failure'] as const) : [])) || budget.remaining < 1)
        throw error;
      if (!outage) chat.notify(`${error.message} Still watching; nothing will be missed.`);
      outage = error;
    }

    const records = found.records.slice(0, wanted);
    wanted -= records.length;
    yield { records, shortfall: found.shortfall };
    if (wanted === 0) return;
    if (isLastPoll || (outage && clock.now() >= endMs)) break;

    const paceMs = options.intervalMs ?? pace.waitAfter(records.length > 0, budget.used, clock.now());
    const askedMs = retryAfterMs(outage?.cause, clock.now()) ?? 0;
    await clock.sleep(Math.max(0, Math.min(Math.max(paceMs, askedMs), endMs - clock.now())), chat.signal);
  }
  if (outage) throw outage;
}

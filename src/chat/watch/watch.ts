import { AppError, hasKind, usageError } from '../../base/errors.ts';
import { NetworkError } from '../../base/http.ts';
import { childOf, DONE, withDeadline } from '../../base/system.ts';
import { count, digest } from '../../base/text.ts';
import { fromMs, HOUR_MS, type Instant, MINUTE_MS, SECOND_MS, toMs } from '../../base/time.ts';
import { retryAfterMs } from '../../mcp/retry.ts';
import type { Place } from '../../model/links.ts';
import type { Filters } from '../../model/query/filters.ts';
import { allOf, describe } from '../../model/query/term.ts';
import type { Message } from '../../model/records.ts';
import { type Page, SEARCH_OMITS } from '../../model/tools.ts';
import { HISTORY_PAGE, historyListing } from '../../service/history.ts';
import type { ChatContext } from '../context.ts';
import { Feed } from '../feed/feed.ts';
import { startingAt } from '../feed/position.ts';
import { withoutRead } from '../inbox/read-state.ts';
import { findMe } from '../names/people.ts';
import { resolvePlace } from '../names/places.ts';
import { isInScope, type MessageFilter, messageFilter } from '../search/local-filter.ts';
import { noteUnmatchedSpaces, placedTerm, type Query, resolveFilters } from '../search/query.ts';
import type { CursorFile, CursorOwner } from './cursor-file.ts';
import { Pace } from './pace.ts';

/** How long a poll may go without an answer after --for has ended. */
const GRACE_MS = 10 * SECOND_MS;
/** Idle conversations that the last poll reads, since no later sweep will. */
const LAST_SWEEPS = 10;
const QUIET_AFTER_NOTICE_MS = HOUR_MS;

export interface WatchOptions {
  limit: number;
  pageSize?: number;
  /** A fixed pace, which lifts the day's budget. */
  intervalMs?: number;
  forMs?: number;
  once?: boolean;
  cursor?: CursorFile;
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
    if (
      !(error instanceof AppError) ||
      !(error.kind === 'temporary' || isInterposed) ||
      this.#chat.budget.remaining < 1
    )
      throw error;
    if (!this.error) this.#chat.notify(`${error.message} Still watching, and will catch up.`);
    this.error = error;
  }
}

async function ownerOf(chat: ChatContext, query: Query): Promise<CursorOwner> {
  return { filters: digest(describe(placedTerm(query)), 16), source: chat.origin, ...(await findMe(chat)) };
}

/** Makes the first request, which also tells the server's time, and starts the feed by that. */
async function openFeed(
  chat: ChatContext,
  filters: Filters,
  options: WatchOptions,
  startMs: number,
): Promise<[Feed, Query]> {
  const { where, term } = await resolveFilters(chat, filters);
  const place = where ? await resolvePlace(chat, where, 'read') : undefined;
  const listing = place && historyListing(chat, place, {});
  const latest = await listing?.fetch({
    range: {},
    size: Math.min(options.pageSize ?? HISTORY_PAGE, HISTORY_PAGE),
    signal: chat.signal,
  });
  if (!place) noteUnmatchedSpaces(chat, term, (await chat.directory.refresh(undefined)).records);

  const serverStartMs = chat.serverClock.timeOf(startMs);
  const query = { ...(await resolveFilters({ ...chat, notify() {} }, filters, serverStartMs)), place };
  const { cursor } = options;
  const position = cursor?.load(await ownerOf(chat, query)) ?? startingAt(query.range.since ?? fromMs(serverStartMs));
  await cursor?.update(position);
  const feed = new Feed(chat, position, {
    place,
    latest,
    includes: (conversation) => isInScope(term, conversation),
    until: query.range.until,
    wanted: options.limit,
    pageSize: options.pageSize,
  });
  return [feed, query];
}

/** Polls a feed until the options say to stop. `open` is tried again for as long as an outage keeps it from starting. */
async function* follow(
  chat: ChatContext,
  open: () => Promise<[Feed, Query]>,
  options: WatchOptions,
): AsyncGenerator<Page<Message>> {
  const { clock, budget, notify } = chat;
  const { cursor, once, intervalMs, limit } = options;
  const deadlineMs = clock.now() + (options.forMs ?? Number.POSITIVE_INFINITY);
  const pace = new Pace(clock);
  const outage = new Outage(chat);
  const noticedMs = new Map<string, number>();
  let opened: { feed: Feed; keep: MessageFilter; until?: Instant } | undefined;
  let given = 0;
  let hasCaughtUp = false;

  function notice(text: string): void {
    if (clock.now() - (noticedMs.get(text) ?? Number.NEGATIVE_INFINITY) > QUIET_AFTER_NOTICE_MS) notify(text);
    noticedMs.set(text, clock.now());
  }

  function msLeft(): number {
    const untilMs =
      opened?.until === undefined ? Number.POSITIVE_INFINITY : toMs(opened.until) + 1 - chat.serverClock.now();
    return Math.min(deadlineMs - clock.now(), untilMs);
  }

  /** Once --for has ended, a service that keeps quiet is not waited for. */
  function inTime<T>(work: Promise<T>): Promise<T> {
    const late = (): Error =>
      outage.error ?? new AppError('temporary', 'The service did not answer in time.', 'Run it again.');
    return withDeadline(chat.signal, Math.max(0, deadlineMs - clock.now()) + GRACE_MS, late, () => work);
  }

  async function* poll({ feed, keep }: NonNullable<typeof opened>, isLast: boolean): AsyncGenerator<Page<Message>> {
    const isPaced = intervalMs === undefined && hasCaughtUp && !isLast;
    const stop = childOf(chat.signal);
    const batches = feed.poll(stop.signal, {
      isClose: intervalMs !== undefined,
      isLast,
      sweeps: isLast && !cursor ? LAST_SWEEPS : 0,
      ration: isPaced ? pace.ration(feed.postponed) : undefined,
    });
    try {
      for (let step = await inTime(batches.next()); !step.done; step = await inTime(batches.next())) {
        const { messages, shortfall } = step.value;
        const records = (await keep(messages)).slice(0, limit - given);
        if (shortfall) notice(shortfall.message);
        yield { records, shortfall };
        given += records.length;
        feed.acknowledge(given < limit ? messages : messages.slice(0, messages.indexOf(records.at(-1) as Message) + 1));
        await cursor?.update(feed.position);
        if (given === limit) return;
      }
    } finally {
      stop.abort(DONE);
    }
    await cursor?.update(feed.position);
    if (feed.isListCut)
      notice('The service did not list every conversation. In the others, only what search finds will be shown.');
    yield {
      records: [],
      omits: feed.isListCut ? SEARCH_OMITS : undefined,
      shortfall: isLast ? feed.failure : undefined,
    };
  }

  for (;;) {
    const [usedBefore, givenBefore, isCatchUp] = [budget.used, given, !hasCaughtUp];
    let isLast = Boolean(once) || msLeft() <= 0;
    try {
      if (!opened) {
        const [feed, query] = await inTime(open());
        opened = {
          feed,
          keep: messageFilter(chat, placedTerm(query), (messages) => withoutRead(chat, messages)),
          until: query.range.until,
        };
        isLast ||= msLeft() <= 0;
      }
      yield* poll(opened, isLast);
      outage.end();
      hasCaughtUp = true;
    } catch (error) {
      if (once) throw error;
      outage.begin(error);
    }
    if (given === limit || isLast || (outage.error && msLeft() <= 0)) break;

    // A catch-up is what was asked for, and does not slow down what follows it.
    if (!isCatchUp || given === givenBefore) pace.spend(budget.used - usedBefore);
    const { idleCost = 1, postponed = 0 } = opened?.feed ?? {};
    const { ms, isForBudget } =
      intervalMs === undefined
        ? pace.wait(given > givenBefore, idleCost, postponed)
        : { ms: intervalMs, isForBudget: false };
    if (isForBudget && !outage.error)
      notice(
        'Polling less often, at least every 5 minutes, to keep to the budget of 2,500 requests a day. --interval sets a pace of your own.',
      );
    if (postponed > 0)
      notice(
        "To save requests, some conversations are being read late. Apps' messages there may come late and out of order.",
      );
    const askedMs = retryAfterMs(outage.error?.cause, clock.now()) ?? 0;
    if (askedMs > ms) notify(`The service asks for a pause of ${count(Math.ceil(askedMs / MINUTE_MS), 'minute')}.`);
    await clock.sleep(Math.max(0, Math.min(Math.max(ms, askedMs), msLeft())), chat.signal);
  }
  if (outage.error && given < limit) throw outage.error;
}

/** Gives each matching message once, oldest first: from the cursor, or else from `since`, or else from now. */
export function watch(chat: ChatContext, filters: Filters, options: WatchOptions): AsyncGenerator<Page<Message>> {
  if (chat.source === 'archive')
    throw usageError('Nothing new arrives in an export.', 'Use `messages`, or leave out --archive.');
  const startMs = options.cursor?.firstTryMs ?? chat.clock.now();
  const open = (): Promise<[Feed, Query]> =>
    openFeed(chat, filters, options, startMs).catch(async (error: unknown) => {
      if (!hasKind(error, 'usage', 'notFound')) await options.cursor?.noteFailedStart(startMs);
      throw error;
    });
  return follow(chat, open, options);
}

/** Goes on after the messages that a read of this place has just shown. */
export function watchAfter(
  chat: ChatContext,
  place: Place,
  shown: Message[],
  start: Instant,
  options: WatchOptions,
): AsyncGenerator<Page<Message>> {
  const feed = new Feed(chat, startingAt(start), {
    place,
    includes: () => true,
    wanted: options.limit,
    pageSize: options.pageSize,
  });
  feed.acknowledge(shown);
  return follow(chat, async () => [feed, { term: allOf([]), place, range: {} }], options);
}

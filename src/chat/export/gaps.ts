import type { Gap } from '../../archive/format.ts';
import { uniqueBy } from '../../base/collections.ts';
import { AppError } from '../../base/errors.ts';
import { earliest, type Instant, loadRange, MILLISECOND, type Range, storeRange } from '../../base/time.ts';
import type { Message } from '../../model/records.ts';
import type { Page, WhyIncomplete } from '../../model/tools.ts';
import type { PageRequest, Position } from '../../paging/listing.ts';
import { inWindows } from '../../paging/windows.ts';
import type { ToolContext } from '../../service/context.ts';
import {
  HISTORY_PAGE,
  historyListing,
  listMessages,
  reachesBefore,
  surePage,
  timesOf,
  within,
} from '../../service/history.ts';
import { widest } from './scope.ts';

/** As for any doubtful reply, the service gets one more chance. */
const TRIES = 2;

export interface GapBatch {
  records: Message[];
  whyIncomplete?: WhyIncomplete;
  /** What is still to be read after these records. */
  missing: Gap[];
}

const endsEarly = (): AppError =>
  new AppError('temporary', 'Chat ended its list of messages early, and did so again when asked for the rest.', '');

/** What is left of a period after its `oldest` message so far. Other messages may share that instant. */
const upTo = ({ since, until }: Range, oldest: Instant | undefined): Range => ({
  since,
  until: oldest === undefined ? until : earliest(oldest + 1n, until),
});

/**
 * Reads periods of one conversation, and takes none for whole without proof. The proof is a message from before the
 * period. A list that just ends claims that the conversation begins there. That is believed only if a request that
 * starts at the oldest message lists it and no earlier one, and a request for only what is earlier lists nothing.
 */
export class GapReader {
  readonly #context: ToolContext;
  readonly #conversationId: string;
  /** The periods whose list ended without proof. */
  #unproved: Range[] = [];
  /** For each page token, the time of the oldest message on the pages before it. */
  readonly #oldestBefore = new Map<string, Instant | undefined>();
  #oldestListed: Instant | undefined;
  /** The time of the conversation's first message, once that is believed. */
  #beginning: Instant | undefined;

  constructor(context: ToolContext, conversationId: string) {
    this.#context = context;
    this.#conversationId = conversationId;
  }

  /** `oldestHeld` says where to look for the beginning, in case these gaps hold nothing. */
  async *read(gaps: Gap[], oldestHeld: Instant | undefined, pageSize?: number): AsyncGenerator<GapBatch> {
    const history = historyListing(this.#context, { conversationId: this.#conversationId }, {});
    const listing = { ...history, fetch: (request: PageRequest) => this.#fetch(request) };
    const tries = new Map<string | undefined, number>();
    let hint = oldestHeld;

    for (let todo = gaps; todo.length > 0; hint = undefined) {
      this.#unproved = [];
      const start = { positions: todo.map((gap) => ({ window: loadRange(gap) })), given: [] };
      for await (const { rest, ...batch } of inWindows(this.#context, listing, start, { pageSize })) {
        // A window that was fetched ahead can be among both.
        const missing = [...rest.positions.map((one) => this.#restOf(one)), ...this.#unproved].map(storeRange);
        yield { ...batch, missing: uniqueBy(missing, (gap) => JSON.stringify(gap)) };
      }
      if (this.#unproved.length === 0) return;

      todo = this.#toAskAgain(hint).map(storeRange);
      yield { records: [], missing: todo };
      for (const until of new Set(todo.map((gap) => gap.until))) tries.set(until, (tries.get(until) ?? 0) + 1);
      if ([...tries.values()].some((count) => count > TRIES)) throw endsEarly();
    }
  }

  /** What a window has yet to give, as a period. */
  #restOf({ window = {}, token }: Position): Range {
    return upTo(window, this.#oldestBefore.get(`${window.until} ${token}`));
  }

  async #fetch(request: PageRequest): Promise<Page<Message>> {
    const { range, token } = request;
    const oldestOf = (page: Page<Message>): Instant | undefined =>
      timesOf(page.records).at(-1) ?? this.#oldestBefore.get(`${range.until} ${token}`);
    const claimsBeginning = (page: Page<Message>): boolean => {
      const oldest = oldestOf(page);
      return oldest !== undefined && oldest + 1n === range.until;
    };

    const place = { conversationId: this.#conversationId };
    const page = await surePage(this.#context, place, request, (first) => !claimsBeginning(first));
    const records = within(range, page.records);
    const oldest = oldestOf(page);
    if (oldest !== undefined) this.#oldestListed = earliest(oldest, this.#oldestListed);
    if (reachesBefore(page, range.since)) return { ...page, records, next: undefined };

    if (page.next) {
      this.#oldestBefore.set(`${range.until} ${page.next}`, oldest);
    } else if (
      !page.whyIncomplete &&
      claimsBeginning(page) &&
      !(await this.#listsEarlier(oldest as Instant, request))
    ) {
      this.#beginning = oldest;
    } else if (!page.whyIncomplete) {
      this.#unproved.push(upTo(range, oldest));
    }
    return { ...page, records };
  }

  /** Asks in a way that leaves out the message at `time`, so that a page which is cut short cannot end with it again. */
  async #listsEarlier(time: Instant, { signal }: PageRequest): Promise<boolean> {
    const request = { range: { until: time - MILLISECOND }, size: HISTORY_PAGE, signal };
    const page = await listMessages(this.#context, { conversationId: this.#conversationId }, request);
    return reachesBefore(page, time);
  }

  /** A period that ends after the oldest known message is read again. One request from that message settles the others. */
  #toAskAgain(hint: Instant | undefined): Range[] {
    const oldest = this.#oldestListed === undefined ? hint : earliest(this.#oldestListed, hint);
    const until = oldest === undefined ? undefined : oldest + 1n;
    const isEarlier = (period: Range): boolean =>
      until === undefined || (period.until !== undefined && period.until <= until);
    const earlier = this.#unproved.filter(isEarlier);
    const later = this.#unproved.filter((period) => !isEarlier(period));
    if (earlier.length === 0 || (oldest !== undefined && oldest === this.#beginning)) return later;
    return [...later, { since: earlier.map(({ since }) => since).reduce(widest), until }];
  }
}

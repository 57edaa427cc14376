import { earliest, fromMs, type Instant } from '../base/time.ts';
import type { Place } from '../model/links.ts';
import type { Message } from '../model/records.ts';
import type { WhyIncomplete } from '../model/tools.ts';
import { Chain } from '../paging/chain.ts';
import type { ToolContext } from '../service/context.ts';
import { HISTORY_PAGE, historyListing, timesOf } from '../service/history.ts';
import type { ServerClock } from '../service/server-clock.ts';

type Context = ToolContext & { serverClock: ServerClock };

/** An unbroken piece of a place's history, which grows backwards a page at a time. */
export class Stretch {
  /** Where it ends, if not at the present. */
  readonly until: Instant | undefined;
  /** Newest first. */
  readonly messages: Message[] = [];
  /** It holds every message from this time on, and 0 if it goes back to the beginning. */
  since: Instant | undefined;
  /** When the first request began, by the server's clock. */
  readAt: Instant;
  whyIncomplete: WhyIncomplete | undefined;
  readonly #context: Context;
  readonly #chain: Chain<Message>;

  constructor(context: Context, place: Place, until?: Instant) {
    this.until = until;
    this.readAt = fromMs(context.serverClock.reached());
    this.#context = context;
    this.#chain = new Chain(historyListing(context, place, { until }), {});
  }

  reaches(time: Instant): boolean {
    return this.since !== undefined && (this.since === 0n || this.since <= time);
  }

  /** Fetches one more page. */
  async grow(): Promise<void> {
    const { serverClock, signal } = this.#context;
    const { records, next, whyIncomplete } = await this.#chain.advance(HISTORY_PAGE, signal);
    // Before the first answer there was only our own clock.
    this.readAt = earliest(this.readAt, fromMs(serverClock.reached()));
    this.whyIncomplete ??= whyIncomplete;
    this.messages.push(...records);
    const oldest = timesOf(records).at(-1);
    // The next page may have more messages of the oldest one's instant.
    if (next === undefined) this.since = 0n;
    else if (oldest !== undefined) this.since = oldest + 1n;
  }

  async growTo(time: Instant): Promise<this> {
    while (!this.reaches(time)) await this.grow();
    return this;
  }
}

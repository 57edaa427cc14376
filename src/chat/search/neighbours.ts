import { DAY_MS, fromMs, HOUR_MS, type Instant, MICROSECOND, MINUTE_MS, type Range, toMs } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { isDirectOrGroup, type Message, oldestFirst, timeOf } from '../../model/records.ts';
import type { Page, WhyIncomplete } from '../../model/tools.ts';
import { Chain } from '../../paging/chain.ts';
import { collect, oldestFirst as pagesOldestFirst, paginate } from '../../paging/paginate.ts';
import { historyListing } from '../../service/history.ts';
import type { ChatContext, Neighbours } from '../context.ts';

/** From minutes to a year in six steps. */
const WIDENING = 6n;
/** For a space of which nothing is known. People answer within it, and seldom fill a page in it. */
const USUAL_STEP_MS = 20 * MINUTE_MS;

/** Consecutive messages of one conversation or thread, oldest first. */
interface Segment {
  messages: Message[];
  reachesFirst: boolean;
  reachesLast: boolean;
}

/** Finds neighbours in one conversation or thread. The tool pages only backwards, so later messages take some finding. */
export class LiveNeighbours implements Neighbours {
  whyIncomplete: WhyIncomplete | undefined;
  readonly #context: ChatContext;
  readonly #place: Place;
  readonly #count: number;
  #latest: Promise<Page<Message>> | undefined;

  constructor(context: ChatContext, place: Place, count: number) {
    this.#context = context;
    this.#place = place;
    this.#count = count;
  }

  async around(hit: Message): Promise<Message[]> {
    // The latest page serves every hit in a short thread or a quiet conversation, and shows how busy any other is.
    this.#latest ??= this.#onePage({});
    const time = timeOf(hit);
    const guess = this.#guessStep(time);
    const [latest, early] = await Promise.all([this.#latest, guess && this.#onePage({ until: time + guess })]);
    this.#context.directory.book.notePageSpan(this.#place, latest, this.#context.serverClock.now());
    const step = this.#stepFor(latest.records);
    const covers = (page: Page<Message>): boolean =>
      !page.next || page.records.some((message) => timeOf(message) < time);

    let fetched: Segment = { messages: oldestFirst(latest.records), reachesFirst: !latest.next, reachesLast: true };
    let from = time + step;
    if (!covers(latest)) {
      const isEarlyUsable = early && covers(early);
      if (isEarlyUsable) from = time + (guess as Instant);
      let page = isEarlyUsable ? early : await this.#onePage({ until: from });
      if (!covers(page)) {
        from = time + MICROSECOND;
        page = await this.#page({ until: from }, covers);
      }
      fetched = { messages: oldestFirst(page.records), reachesFirst: !page.next, reachesLast: false };
    }

    const isHit = (message: Message): boolean => message.messageId === hit.messageId;
    let messages = fetched.messages.some(isHit)
      ? fetched.messages
      : oldestFirst([hit, ...fetched.messages.toReversed()]);
    const before = messages.findIndex(isHit);
    const after = messages.length - before - 1;
    const [earlier, later] = await Promise.all([
      fetched.reachesFirst || before >= this.#count ? [] : this.#earlierThan(messages, this.#count - before),
      fetched.reachesLast || after >= this.#count
        ? []
        : this.#firstFrom(from, this.#count - after, step, latest.records),
    ]);
    messages = [...earlier, ...messages, ...later];
    const index = messages.findIndex(isHit);
    return messages.slice(Math.max(0, index - this.#count), index + this.#count + 1);
  }

  /** For a hit that probably lies before the latest page: how far past it to ask at once, without waiting for that page. */
  #guessStep(time: Instant): Instant | undefined {
    const { directory, serverClock } = this.#context;
    const { pageSpanMs, quietPageStartMs, conversationType } = directory.book.conversation(this.#place.conversationId);
    const ageMs = serverClock.now() - toMs(time);
    if (this.#place.threadId || pageSpanMs === 0 || (quietPageStartMs && toMs(time) > quietPageStartMs))
      return undefined;
    if (pageSpanMs) return ageMs > pageSpanMs ? fromMs(pageSpanMs / 2) || undefined : undefined;
    return ageMs > DAY_MS && !isDirectOrGroup(conversationType) ? fromMs(USUAL_STEP_MS) : undefined;
  }

  /** About the time that half a page spans. */
  #stepFor(sample: Message[]): Instant {
    const times = sample.map(timeOf);
    const span = (times[0] ?? 0n) - (times.at(-1) ?? 0n);
    return span > 2n * MICROSECOND ? (span / (2n * MICROSECOND)) * MICROSECOND : fromMs(HOUR_MS);
  }

  async #earlierThan(known: Message[], wanted: number): Promise<Message[]> {
    const ids = new Set(known.map((message) => message.messageId));
    const listing = historyListing(this.#context, this.#place, { until: timeOf(known[0] as Message) + MICROSECOND });
    const keep = (messages: Message[]): Message[] => messages.filter((message) => !ids.has(message.messageId));
    return oldestFirst(
      this.#note(await collect(paginate(this.#context, { ...listing, keep }, { limit: wanted }))).records,
    );
  }

  /** The oldest messages from a time on. Each period is longer than the last, and the first usually has them in a page. */
  async #firstFrom(start: Instant, wanted: number, firstStep: Instant, latest: Message[]): Promise<Message[]> {
    const end = latest[0] ? timeOf(latest[0]) : start;
    let found: Message[] = [];
    let since: Instant | undefined = start;
    for (let step = firstStep; since !== undefined; step *= WIDENING) {
      const until: Instant | undefined = since + step > end ? undefined : since + step;
      const listing = historyListing(this.#context, this.#place, { since, until });
      for await (const page of pagesOldestFirst(this.#context, listing)) {
        found = found.concat(this.#note(page).records);
        if (found.length >= wanted) return found;
      }
      since = until;
    }
    return found;
  }

  #onePage(range: Range): Promise<Page<Message>> {
    return this.#page(range, (page) => !page.next || page.records.length > 0);
  }

  async #page(range: Range, isEnough: (page: Page<Message>) => boolean): Promise<Page<Message>> {
    const listing = historyListing(this.#context, this.#place, range);
    const chain = new Chain(listing, {});
    let sofar: Page<Message> = { records: [] };
    do {
      const page = this.#note(await chain.advance(listing.largestPage, this.#context.signal));
      sofar = { records: sofar.records.concat(page.records), next: page.next };
    } while (!isEnough(sofar));
    return sofar;
  }

  #note(page: Page<Message>): Page<Message> {
    this.whyIncomplete ??= page.whyIncomplete;
    return page;
  }
}

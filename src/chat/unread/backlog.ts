import { groupBy } from '../../base/collections.ts';
import { asError } from '../../base/errors.ts';
import { contains, type Instant, MILLISECOND, parseInstant } from '../../base/time.ts';
import { type Place, placeId } from '../../model/links.ts';
import { type Message, oldestFirst, timeOf } from '../../model/records.ts';
import { unreadFrom } from '../../service/bounds.ts';
import { STORE_DELAY } from '../../service/history.ts';
import { markIdOf } from '../../sync/read-state.ts';
import { Stretch } from '../../sync/stretch.ts';
import type { ChatContext } from '../context.ts';
import type { ReadMarks } from './read-marks.ts';

/** How far back a place is read beyond its first unread message, in search of one that is known to be read. */
const MOST_PAGES_BACK = 20;

/** What is not known to be read under one read mark, as a fresh reading shows. */
export interface Backlog {
  place: Place;
  /** Oldest first. */
  messages: Message[];
  /** The time from which they are known to be unread. */
  unreadFrom?: Instant;
  /** Whether it goes back to what is known to be read, or to the beginning. Only then is marking safe. */
  isWhole: boolean;
  /** Where it ends, if later messages were not read. */
  until?: Instant;
  /** A message from this time on may have been stored only after the reading. */
  unsettledFrom: Instant;
}

export interface Wanted {
  place: Place;
  /** The time of the latest message that it has to hold. */
  through?: Instant;
}

export interface BacklogOptions {
  /** Where nothing is known of a mark, nothing earlier than this is looked at. */
  since?: Instant;
  /** Stops the reading once it has more messages than this. */
  enough?: number;
  /** Gets what keeps a place from being read. Such a place has no backlog. */
  onError(error: unknown): void;
}

/** One mark's messages, read backwards. */
class Reading {
  readonly place: Place;
  readonly stretch: Stretch;
  readonly #marks: ReadMarks;
  readonly #id: string;
  #pagesBack = 0;

  constructor(place: Place, stretch: Stretch, marks: ReadMarks) {
    this.place = place;
    this.stretch = stretch;
    this.#marks = marks;
    this.#id = placeId(place);
  }

  get messages(): Message[] {
    return this.stretch.messages.filter((one) => markIdOf(one) === this.#id && this.#marks.stateOf(one) !== 'read');
  }

  get isWhole(): boolean {
    const { threadId } = this.place;
    const hasStart = this.stretch.messages.some((one) => one.threadId === threadId && !one.threadedReply);
    return this.stretch.reaches(this.#marks.readBefore(this.#id) ?? 0n) || (Boolean(threadId) && hasStart);
  }

  /** Whether to fetch another page. With nothing known of the mark, there is no sign that going on would end. */
  goesOn({ since, enough = Number.POSITIVE_INFINITY }: BacklogOptions): boolean {
    if (this.isWhole || this.messages.length > enough) return false;
    const unreadFrom = this.#marks.unreadFrom(this.#id);
    const goal = unreadFrom ?? since;
    if (goal !== undefined && !this.stretch.reaches(goal)) return true;
    if (since !== undefined && (unreadFrom ?? this.#marks.readBefore(this.#id)) === undefined) return false;
    return ++this.#pagesBack < MOST_PAGES_BACK;
  }

  /** If it is not known where they begin, unknown messages from before `since` would only bury the rest. */
  backlog(since: Instant | undefined): Backlog {
    const { place, stretch, messages, isWhole } = this;
    const counts = (message: Message): boolean =>
      isWhole || contains({ since }, timeOf(message)) || this.#marks.stateOf(message) === 'unread';
    return {
      place,
      messages: oldestFirst(messages.filter(counts)),
      unreadFrom: this.#marks.unreadFrom(this.#id),
      isWhole,
      until: stretch.until,
      unsettledFrom: stretch.readAt - STORE_DELAY,
    };
  }
}

async function grown(stretch: Stretch): Promise<Stretch> {
  await stretch.grow();
  if (stretch.whyIncomplete) throw asError(stretch.whyIncomplete);
  return stretch;
}

/** From the present if the latest page gets to `through`, and otherwise from there, so that later messages cost nothing. */
async function firstPage(
  chat: ChatContext,
  { place, through }: Wanted,
  latestPage?: Promise<Stretch>,
): Promise<Stretch> {
  const page = await (latestPage ?? grown(new Stretch(chat, place)));
  if (through === undefined || page.reaches(through)) return page;
  // A mark is set to the millisecond, and has to fit between that message and the end.
  return grown(new Stretch(chat, place, through + 2n * MILLISECOND));
}

/** A thread that begins on its conversation's latest page needs no request of its own. */
function firstPagesIn(chat: ChatContext, all: [Wanted, ...Wanted[]]): Promise<Stretch>[] {
  const { conversationId } = all[0].place;
  const latestPage = all.length > 1 ? grown(new Stretch(chat, { conversationId })) : undefined;
  return all.map(async (wanted) => {
    const { threadId } = wanted.place;
    const page = await latestPage;
    const hasAll = !threadId || page?.messages.some((one) => one.threadId === threadId && !one.threadedReply);
    return firstPage(chat, wanted, hasAll ? latestPage : undefined);
  });
}

/** Reads each mark's messages back to what is known to be read. They go in step, so that they share their searches. */
export async function readBacklogs(
  chat: ChatContext,
  marks: ReadMarks,
  wanted: Wanted[],
  options: BacklogOptions,
): Promise<Backlog[]> {
  const readings = new Set<Reading>();
  const begun = [...groupBy(wanted, ({ place }) => place.conversationId).values()].flatMap((some) =>
    firstPagesIn(chat, some).map(async (stretch, at) => {
      readings.add(new Reading((some[at] as Wanted).place, await stretch, marks));
    }),
  );
  await Promise.all(begun.map((one) => one.catch(options.onError)));

  for (let open = [...readings]; open.length > 0; ) {
    await marks.settle(open.flatMap((reading) => reading.messages));
    open = open.filter((reading) => readings.has(reading) && reading.goesOn(options));
    const fetches = open.map((reading) =>
      grown(reading.stretch).catch((error: unknown) => {
        readings.delete(reading);
        options.onError(error);
      }),
    );
    await Promise.all(fetches);
  }
  return [...readings].map((reading) => reading.backlog(options.since));
}

/** Whether a mark that leaves unread what was sent at `from` can have this message read. It is set to the millisecond. */
export function canMarkBefore(message: Message, from: Instant): boolean {
  return timeOf(message) <= (parseInstant(unreadFrom(from).lastReadTime) as Instant);
}

import { CACHE_LIFETIME_MS } from '../../base/cache.ts';
import { groupBy } from '../../base/collections.ts';
import { asError } from '../../base/errors.ts';
import { earliest, fromMs, HOUR_MS, type Instant, latest } from '../../base/time.ts';
import { conversationIdOf, conversationOf } from '../../model/links.ts';
import { type Message, timeOf } from '../../model/records.ts';
import { Chain } from '../../paging/chain.ts';
import { EVERYTHING, type Listing } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { listingAmong, SEARCH_PAGE } from '../../service/search.ts';
import type { FactStore, SearchFacts } from '../../store/facts.ts';
import { markIdOf, type ReadBounds, type ReadState, readBefore, readState } from '../../sync/read-state.ts';
import type { ChatContext } from '../context.ts';
import { Journal } from '../marks/journal.ts';
import { findMe } from '../names/people.ts';
import { findMeWithSecondLook, withSecondLook } from './second-look.ts';

/**
 * Search is asked about a message that it does not find until the message is this old. If it finds one later still,
 * and that is read by then, it stays unknown until a later one is read.
 */
const OMITTED_AFTER = fromMs(HOUR_MS);

export interface ReadMarksOptions {
  /** Trusts no earlier run's search, and asks twice where one wrong answer would mark something unseen. */
  isForMarking?: boolean;
  /** The messages that are given may be followed by others, which can show that they are read. */
  looksAhead?: boolean;
}

/**
 * Gathers what `readState` needs to know of the read marks. Only search can tell, and a message that it does not call
 * unread may just be one that it cannot see. So a mark has passed a message only if search finds it, and afterwards
 * does not call it unread, or if chatmcp itself has set the mark. In the other order, a message that was indexed
 * between the two searches would pass for read. A stored proof is dropped when search shows that the mark has gone back.
 */
export class ReadMarks {
  readonly #chat: ChatContext;
  readonly #store: FactStore;
  readonly #options: ReadMarksOptions;
  readonly #facts = new Map<string, SearchFacts>();
  readonly #unreadFrom = new Map<string, Instant>();
  /** Like the `reached` of the stored facts, but from this run. */
  readonly #reached = new Map<string, Instant>();
  readonly #asked = new Set<string>();
  readonly #bounds = new Map<string, ReadBounds>();
  readonly #changed = new Set<string>();
  readonly #journal: Journal;

  /** The user has to be known by now, if they can be, since the journal is theirs. */
  constructor(chat: ChatContext, store: FactStore, options: ReadMarksOptions = {}) {
    this.#chat = chat;
    this.#store = store;
    this.#options = options;
    this.#journal = new Journal(chat);
  }

  stateOf(message: Message): ReadState {
    return readState(message, this.#boundsOf(markIdOf(message)));
  }

  /** Everything earlier under this mark is known to be read. */
  readBefore(markId: string): Instant | undefined {
    return readBefore(this.#boundsOf(markId));
  }

  unreadFrom(markId: string): Instant | undefined {
    return this.#unreadFrom.get(markId);
  }

  isOmitted(message: Message): boolean {
    return this.#factsIn(conversationOf(message)).omitted.has(message.messageId);
  }

  /** For what search has just called unread. */
  noteUnread(messages: Message[]): void {
    for (const message of messages.filter(({ createTime }) => createTime)) {
      const id = markIdOf(message);
      const { omitted, reached } = this.#factsIn(conversationOf(message));
      this.#unreadFrom.set(id, earliest(timeOf(message), this.#unreadFrom.get(id)));
      this.#bounds.delete(id);
      const hasGoneBack = timeOf(message) < (reached.get(id) ?? 0n);
      if (hasGoneBack) reached.delete(id);
      const wasOmitted = omitted.delete(message.messageId);
      if (hasGoneBack || wasOmitted) this.#changed.add(conversationOf(message));
    }
  }

  /** Asks search about those of these whose state is unknown, and stores what it shows. */
  async settle(messages: Message[]): Promise<void> {
    try {
      await this.#ask(messages);
    } finally {
      this.#save();
    }
  }

  #boundsOf(markId: string): ReadBounds {
    const known = this.#bounds.get(markId);
    if (known) return known;
    const stored = this.#options.isForMarking ? undefined : this.#factsIn(conversationIdOf(markId)).reached.get(markId);
    const bounds: ReadBounds = {
      isMe: (sender) => this.#chat.directory.book.isMe(sender),
      unreadFrom: this.#unreadFrom.get(markId),
      reached: [this.#journal.readTo(markId), stored, this.#reached.get(markId)].filter((time) => time !== undefined),
    };
    this.#bounds.set(markId, bounds);
    return bounds;
  }

  #factsIn(conversationId: string): SearchFacts {
    const facts = this.#facts.get(conversationId) ?? this.#store.searchFactsOf(conversationId);
    this.#facts.set(conversationId, facts);
    return facts;
  }

  #toAsk(messages: Message[]): Message[] {
    return this.#unknown(messages).filter((message) => !this.#asked.has(message.messageId) && !this.isOmitted(message));
  }

  #unknown(messages: Message[]): Message[] {
    return messages.filter((message) => message.createTime && this.stateOf(message) === 'unknown');
  }

  #searchAmong(messages: Message[], isUnread?: true): Listing<Message> {
    const listing = listingAmong(this.#chat, messages, { isUnread });
    return this.#options.looksAhead && !isUnread ? { ...listing, range: { since: listing.range?.since } } : listing;
  }

  /**
   * One search covers the time that these span, with whatever else was said then. So it is given up for a search of
   * each conversation, or of each thread, once it has taken as many requests as those would.
   */
  async #ask(messages: Message[]): Promise<void> {
    const asked = this.#toAsk(messages);
    if (asked.length === 0) return;
    const open = latestUnderEachMark(asked);
    const markIds = new Set(open.keys());
    const partOf = new Set([...markIds].map(conversationIdOf)).size > 1 ? conversationIdOf : (markId: string) => markId;
    const chain = new Chain(this.#searchAmong(asked), {});
    const found: Message[] = [];
    for (let pages = 1; open.size > 0 && chain.position; pages++) {
      const page = await chain.advance(SEARCH_PAGE, this.#chat.signal);
      if (page.whyIncomplete) throw asError(page.whyIncomplete);
      found.push(...page.records.filter((message) => markIds.has(markIdOf(message))));
      // If the latest under a mark is read, so are the others.
      for (const [id, time] of latestUnderEachMark(this.#unknown(page.records))) {
        if (time >= (open.get(id) ?? time)) open.delete(id);
      }
      if (markIds.size > 1 && pages >= new Set([...open.keys()].map(partOf)).size) break;
    }

    for (const { messageId } of found) this.#asked.add(messageId);
    if (!chain.position) this.#noteOmitted(asked.filter(({ messageId }) => !this.#asked.has(messageId)));
    await this.#confirm(this.#unknown(found));
    const parts = groupBy(this.#toAsk(asked), (message) => partOf(markIdOf(message)));
    await Promise.all([...parts.values()].map((part) => this.#ask(part)));
  }

  #noteOmitted(messages: Message[]): void {
    const indexedBy = fromMs(this.#chat.serverClock.reached()) - OMITTED_AFTER;
    for (const message of messages) {
      this.#asked.add(message.messageId);
      if (timeOf(message) >= indexedBy) continue;
      this.#factsIn(conversationOf(message)).omitted.set(message.messageId, timeOf(message));
      this.#changed.add(conversationOf(message));
    }
  }

  /** A search for unread messages that came before these were found could have missed one that was indexed in between. */
  async #confirm(found: Message[]): Promise<void> {
    if (found.length === 0) return;
    const chat = this.#chat;
    const { isForMarking } = this.#options;
    const search = this.#searchAmong(found, true);
    const [unread] = await Promise.all([
      collectWhole(paginate(chat, isForMarking ? withSecondLook(search) : search, EVERYTHING)),
      isForMarking ? findMeWithSecondLook(chat) : findMe(chat),
    ]);
    this.noteUnread(unread.records);
    for (const [id, time] of latestUnderEachMark(this.#unknown(found))) {
      this.#reached.set(id, time + 1n);
      this.#factsIn(conversationIdOf(id)).reached.set(id, time + 1n);
      this.#bounds.delete(id);
      this.#changed.add(conversationIdOf(id));
    }
  }

  #save(): void {
    const now = fromMs(this.#chat.serverClock.reached());
    const recent = (times: Map<string, Instant>): Map<string, Instant> =>
      new Map([...times].filter(([, time]) => time > now - fromMs(CACHE_LIFETIME_MS)));
    for (const id of this.#changed) {
      const { reached, omitted } = this.#factsIn(id);
      this.#store.saveSearchFacts(id, { reached: recent(reached), omitted: recent(omitted) }, now);
    }
    this.#changed.clear();
  }
}

function latestUnderEachMark(messages: Message[]): Map<string, Instant> {
  const times = new Map<string, Instant>();
  for (const message of messages) {
    const id = markIdOf(message);
    times.set(id, latest(timeOf(message), times.get(id)) as Instant);
  }
  return times;
}

import { asError, messageOf } from '../../base/errors.ts';
import { DAY_MS, fromMs, SECOND_MS } from '../../base/time.ts';
import { chatUrl, conversationOf } from '../../model/links.ts';
import { type Conversation, type Message, type ShownMessage, timeOf } from '../../model/records.ts';
import type { CallOptions, Identity, Page, Pages } from '../../model/tools.ts';
import type { Listing } from '../../paging/listing.ts';
import type { ToolContext } from '../../service/context.ts';
import { allConversations } from '../../service/conversations.ts';
import { NameBook } from './book.ts';
import type { NameStore } from './cache.ts';
import { MemberNames, RETRY_AFTER_MS } from './members.ts';

/** Cached names label results for this long, and are a first guess at what a typed name means. */
const LABELS_FRESH_MS = DAY_MS;
/** A list this recent counts as current. */
const JUST_LISTED_MS = 5 * SECOND_MS;

interface ListRequest {
  result: Promise<Page<Conversation>>;
  purpose: CallOptions['purpose'];
  startedMs: number;
  endedMs?: number;
  hasFailed?: boolean;
}

/** Keeps the name book filled, with as few requests as will do. */
export class Directory {
  readonly book: NameBook;
  readonly members: MemberNames;
  readonly #context: ToolContext;
  readonly #store: NameStore;
  #listed: ListRequest | undefined;
  #hasWarned = false;

  constructor(context: ToolContext, store: NameStore, identity: Identity) {
    this.#context = context;
    this.#store = store;
    this.book = new NameBook(store.load(), identity);
    this.members = new MemberNames(context, this.book);
  }

  get isFresh(): boolean {
    return this.isListedWithin(LABELS_FRESH_MS);
  }

  isListedWithin(ms: number): boolean {
    const age = this.#context.clock.now() - (this.book.listedAt ?? Number.NEGATIVE_INFINITY);
    return age >= 0 && age < ms;
  }

  /** The conversations as the service lists them. A request that is under way, or younger than `maxAgeMs`, is shared. */
  async refresh(purpose: CallOptions['purpose'], maxAgeMs = JUST_LISTED_MS): Promise<Page<Conversation>> {
    const { clock } = this.#context;
    const earlier = this.#listed;
    // A clock that has gone back must not make an old list look new.
    const ageMs = earlier?.endedMs === undefined ? -1 : Math.abs(clock.now() - earlier.endedMs);
    if (earlier?.hasFailed && purpose === 'bestEffort' && ageMs < RETRY_AFTER_MS) return earlier.result;
    if (earlier && !earlier.hasFailed && ageMs < maxAgeMs) {
      // A best-effort request gives up easily, so its failure is not the last word for a caller that needs the list.
      if (earlier.purpose !== 'bestEffort' || purpose === 'bestEffort') return earlier.result;
      const page = await earlier.result.catch(() => undefined);
      if (page) return page;
    }

    const result = allConversations(this.#context, {}, purpose).then(
      (page) => {
        request.endedMs = clock.now();
        this.book.expire(clock.now());
        this.book.noteListing(page.records, !page.whyIncomplete, clock.now());
        return page;
      },
      (error: unknown) => {
        Object.assign(request, { endedMs: clock.now(), hasFailed: true });
        throw error;
      },
    );
    const request: ListRequest = { result, purpose, startedMs: clock.now() };
    this.#listed = request;
    return result;
  }

  /** The service's current list and, where that is cut off, what a search for each name finds. */
  async lookUp(names: string[]): Promise<{ listed: Conversation[]; found: Conversation[] }> {
    const { records: listed, whyIncomplete } = await this.refresh('lookup');
    let found: Conversation[] = [];
    for (const query of whyIncomplete ? names : []) {
      const page = await allConversations(this.#context, { query }, 'lookup');
      if (page.whyIncomplete) throw asError(page.whyIncomplete);
      found = found.concat(page.records);
    }
    this.book.noteConversations(found);
    return { listed, found };
  }

  /** The listing, with what it fetches noted. `isUnfiltered` lets a list that fits one page count as the whole. */
  noting(listing: Listing<Conversation>, isUnfiltered: boolean): Listing<Conversation> {
    return {
      ...listing,
      fetch: async (request) => {
        const page = await listing.fetch(request);
        const isWhole = isUnfiltered && !request.token && !page.next && !page.whyIncomplete;
        if (isWhole) this.book.noteListing(page.records, true, this.#context.clock.now());
        else this.book.noteConversations(page.records);
        return page;
      },
    };
  }

  /** Starts the look-up that a cold cache needs, to run beside the request that has just begun. */
  warm(): void {
    if (!this.isFresh) setImmediate(() => this.refresh('bestEffort').catch(() => {}));
  }

  /** Lists the conversations if any of these is not known. Their names and kinds can be done without. */
  async learnOf(conversationIds: string[], purpose: CallOptions['purpose']): Promise<void> {
    if (conversationIds.some((id) => !this.book.knows(id))) await this.refresh(purpose).catch(() => {});
  }

  /** Adds chatmcp's own fields, looking the conversations up if any is new. */
  async addNames(messages: Message[]): Promise<ShownMessage[]> {
    const { book } = this;
    const unknown = messages.filter((message) => !book.knows(conversationOf(message)));
    if (unknown.length > 0 || (messages.length > 0 && !this.isFresh)) await this.#learn(unknown);
    book.noteMessages(messages);
    return this.withKnownNames(messages);
  }

  withKnownNames(messages: Message[]): ShownMessage[] {
    return messages.map((message) => {
      const conversationId = conversationOf(message);
      const { displayName, conversationType } = this.book.conversation(conversationId);
      const url = chatUrl(message.messageId, conversationType);
      return Object.assign({}, message, { conversationId, url }, displayName && { conversationName: displayName });
    });
  }

  /** Pages of messages, with the fields that chatmcp adds. */
  async *named(pages: Pages<Message>): AsyncGenerator<Page<ShownMessage>> {
    this.warm();
    for await (const page of pages) yield { ...page, records: await this.addNames(page.records) };
  }

  async save(): Promise<void> {
    if (!this.book.isChanged) return;
    this.book.isChanged = false;
    await this.#store.save(this.book.contents);
  }

  async #learn(unknown: Message[]): Promise<void> {
    // An earlier list says nothing about a conversation that has appeared since.
    const listedAt = fromMs(this.#listed?.startedMs ?? 0);
    const isOutdated = unknown.some((message) => timeOf(message) >= listedAt);
    try {
      await this.refresh('bestEffort', isOutdated ? 0 : RETRY_AFTER_MS);
      this.book.noteUnlisted(unknown.map(conversationOf));
      this.#hasWarned = false;
    } catch (error) {
      const { signal, notify } = this.#context;
      if (!this.#hasWarned && !signal.aborted) notify(`Names of conversations may be missing. ${messageOf(error)}`);
      this.#hasWarned = true;
    }
  }
}

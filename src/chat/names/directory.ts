import { chatUrl, conversationIdOf } from '../../base/links.ts';
import { messageOf } from '../../base/problem.ts';
import {
  CONVERSATION_TYPES,
  type Conversation,
  type Message,
  memberOf,
  type ShownMessage,
  timeOf,
} from '../../base/records.ts';
import { DAY_MS, fromMs, MINUTE_MS } from '../../base/time.ts';
import type { CallOptions, Identity, Page, Pages } from '../../base/tools.ts';
import type { Caller } from '../caller.ts';
import { allConversations } from '../conversations.ts';
import { memberListing } from '../members.ts';
import { Chain } from '../paging/chain.ts';
import type { Listing } from '../paging/listing.ts';
import { NameBook } from './book.ts';
import type { NameStore } from './cache.ts';

/** After this long a renamed space is noticed. */
const LIST_FRESH_MS = DAY_MS;
/** A run lists the conversations once; only one that goes on for this long may list them again. */
const RELIST_AFTER_MS = 10 * MINUTE_MS;

interface Listed {
  result: Promise<Page<Conversation>>;
  purpose: CallOptions['purpose'];
  atMs: number;
}

/** Keeps the name book filled, with as few requests as will do. */
export class Directory {
  readonly book: NameBook;
  readonly #caller: Caller;
  readonly #store: NameStore;
  #listed: Listed | undefined;
  #hasFailed = false;

  constructor(caller: Caller, store: NameStore, identity: Identity) {
    this.#caller = caller;
    this.#store = store;
    this.book = new NameBook(store.load(), identity);
  }

  get isFresh(): boolean {
    const age = this.#caller.clock.now() - (this.book.listedAt ?? Number.NEGATIVE_INFINITY);
    return age >= 0 && age < LIST_FRESH_MS;
  }

  /** The conversations as the service lists them in this run. */
  async refresh(purpose: CallOptions['purpose'], { again = false } = {}): Promise<Page<Conversation>> {
    const { clock } = this.#caller;
    const earlier = this.#listed;
    if (earlier && !again && clock.now() - earlier.atMs < RELIST_AFTER_MS) {
      // A nicety gives up easily, so its failure is not the last word for a caller that needs the list.
      if (earlier.purpose !== 'nicety' || purpose === 'nicety') return earlier.result;
      const page = await earlier.result.catch(() => undefined);
      if (page) return page;
    }
    const result = allConversations(this.#caller, {}, purpose).then((page) => {
      this.book.noteListing(page.records, !page.shortfall, clock.now());
      return page;
    });
    this.#listed = { result, purpose, atMs: clock.now() };
    return result;
  }

  /** The service's current list and, where that is cut off, what a search for each name finds. */
  async lookUp(names: string[]): Promise<{ listed: Conversation[]; found: Conversation[] }> {
    const { records: listed, shortfall } = await this.refresh('lookup');
    let found: Conversation[] = [];
    for (const query of shortfall ? names : []) {
      const page = await allConversations(this.#caller, { query }, 'lookup');
      if (page.shortfall) throw page.shortfall;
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
        const isWhole = isUnfiltered && !request.token && !page.next && !page.shortfall;
        if (isWhole) this.book.noteListing(page.records, true, this.#caller.clock.now());
        else this.book.noteConversations(page.records);
        return page;
      },
    };
  }

  /** Starts the look-up that a cold cache needs, to run beside the request that has just begun. */
  warm(): void {
    if (!this.isFresh) setImmediate(() => this.refresh('nicety').catch(() => {}));
  }

  /** Adds chatmcp's own fields, looking the conversations up if any is new. */
  async addNames(messages: Message[]): Promise<ShownMessage[]> {
    const { book } = this;
    const unknown = messages.filter((message) => !book.knows(conversationIdOf(message.messageId)));
    if (unknown.length > 0 || (messages.length > 0 && !this.isFresh)) await this.#learn(unknown);
    book.noteMessages(messages);
    return this.withKnownNames(messages);
  }

  withKnownNames(messages: Message[]): ShownMessage[] {
    return messages.map((message) => {
      const conversationId = conversationIdOf(message.messageId);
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

  /** Finds who is in the conversations that have no name and no known sender, at one request each. */
  async findParticipants(conversationIds: string[]): Promise<void> {
    const nameless = [...new Set(conversationIds)].filter((id) => {
      const { displayName, participants, membersAsked, conversationType } = this.book.conversation(id);
      return (
        !displayName &&
        !participants &&
        !membersAsked &&
        conversationType &&
        conversationType !== CONVERSATION_TYPES.space
      );
    });
    await Promise.allSettled(
      nameless.map(async (id) => {
        const listing = memberListing(this.#caller, id, 'nicety');
        const { records } = await new Chain(listing, {}).advance(listing.largestPage, this.#caller.signal);
        this.book.noteMembers(id, records.map(memberOf));
      }),
    );
  }

  async save(): Promise<void> {
    if (!this.book.isChanged) return;
    this.book.isChanged = false;
    await this.#store.save(this.book.contents);
  }

  async #learn(unknown: Message[]): Promise<void> {
    // A list from earlier in the run says nothing about a conversation that has appeared since.
    const listedAt = this.#listed && fromMs(this.#listed.atMs);
    const again = !this.#hasFailed && listedAt !== undefined && unknown.some((message) => timeOf(message) >= listedAt);
    try {
      await this.refresh('nicety', { again });
      this.book.noteUnlisted(unknown.map((message) => conversationIdOf(message.messageId)));
      this.#hasFailed = false;
    } catch (error) {
      const { signal, notify } = this.#caller;
      if (!this.#hasFailed && !signal.aborted) notify(`Names of conversations may be missing. ${messageOf(error)}`);
      this.#hasFailed = true;
    }
  }
}

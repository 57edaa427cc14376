import { conversationIdOf } from '../model/links.ts';
import { isDirectOrGroup, isWithheld, type Labels, type Message, type ShownMessage } from '../model/records.ts';
import { bothOmits, type Omission, type Page, type Pages } from '../model/tools.ts';
import type { ListOptions } from '../paging/listing.ts';
import { LongTokens } from '../paging/long-tokens.ts';
import type { ChatContext } from './context.ts';
import type { Inbox, InboxOptions } from './inbox/inbox.ts';
import { findLabels } from './names/people.ts';
import type { ThreadStarts } from './thread-starts.ts';

export interface ShowOptions extends ListOptions {
  /** Also finds the names of people, where a record has only their ID or a conversation has no name. */
  labels?: boolean;
  /** Also finds the first message of each reply's thread. Either can cost a request for each conversation or thread. */
  threadStarts?: boolean;
}

/** Makes an operation's lists ready to be shown: with names, with short page tokens, and saying what the policy omits. */
export class Presenter {
  readonly #chat: ChatContext;
  readonly #threadStarts: ThreadStarts;
  readonly #triedLabels = new Set<string>();

  constructor(chat: ChatContext, threadStarts: ThreadStarts) {
    this.#chat = chat;
    this.#threadStarts = threadStarts;
  }

  /** The names behind the IDs in results so far. */
  readonly labels: Labels = {
    conversation: (conversationId) => this.#chat.directory.book.conversation(conversationId),
    person: (userId) => this.#chat.directory.book.person(userId),
    threadStart: (threadId) => this.#threadStarts.get(threadId),
    handle: ({ messageId, threadId }) => {
      const { conversationType } = this.labels.conversation(conversationIdOf(messageId));
      return this.#chat.handles.give(messageId, isDirectOrGroup(conversationType) ? undefined : threadId);
    },
    saveHandles: () => this.#chat.handles.save(),
  };

  /** Looks up what `labels` lacks for these, with at most so many requests. True if it asked for anything. */
  async findLabels(messages: ShownMessage[], conversationIds: string[], most: number): Promise<boolean> {
    const { members } = this.#chat.directory;
    const replies = messages
      .filter((message) => message.threadedReply && !this.#threadStarts.has(message.threadId))
      .slice(0, most);
    const ids = conversationIds
      .filter((id) => members.isUnnamed(id) && !this.#triedLabels.has(id))
      .slice(0, most - replies.length);
    for (const id of ids) this.#triedLabels.add(id);
    const used = this.#chat.budget.used;
    await Promise.all([
      this.#threadStarts.findFor(replies),
      this.#chat.source.learnPeople(this.#chat, ids),
      most > ids.length + replies.length && members.findFor(messages),
    ]);
    return ids.length + replies.length > 0 || this.#chat.budget.used > used;
  }

  async inbox(
    options: ShowOptions & InboxOptions,
    load: (options: InboxOptions) => Promise<Inbox>,
  ): Promise<Inbox & { pages: Pages<ShownMessage> }> {
    const tokens = new LongTokens(this.#chat.cache);
    this.#threadStarts.isWanted ||= Boolean(options.threadStarts);
    const inbox = await load({ ...options, pageToken: tokens.expand(options.pageToken) });
    const { summary, failure } = inbox;
    if (!options.counting) await this.#lookUp([...inbox.shown.records, ...summary.conversations], options);
    const omits = this.#omitsOf(inbox.shown, options.wheres.length === 0);
    const shown = { ...inbox.shown, omits, next: await tokens.shorten(inbox.shown.next) };
    function* pages(): Generator<Page<ShownMessage>> {
      yield shown;
      if (failure) throw failure;
    }
    return { ...inbox, shown, pages: pages() };
  }

  messages<Options extends ShowOptions>(
    options: Options,
    list: (options: Options) => Pages<Message>,
    isWide = false,
  ): AsyncIterable<Page<ShownMessage>> {
    if (options.counting) return this.list(options, list as (options: Options) => Pages<ShownMessage>, isWide);
    return this.list(options, (resumed) => this.#chat.directory.named(list(resumed)), isWide);
  }

  async *list<T extends { conversationId: string }, Options extends ShowOptions>(
    options: Options,
    list: (options: Options) => Pages<T>,
    isWide: boolean,
    partsOf: (record: T) => { conversationId: string }[] = (record) => [record],
  ): AsyncGenerator<Page<T>> {
    const { directory, cache } = this.#chat;
    const tokens = new LongTokens(cache);
    this.#threadStarts.isWanted ||= Boolean(options.threadStarts);
    for await (const page of list({ ...options, pageToken: tokens.expand(options.pageToken) })) {
      const records = page.records.flatMap(partsOf);
      if (!options.counting) await this.#lookUp(records, options);
      const next = options.counting ? page.next : await tokens.shorten(page.next);
      yield { ...page, omits: this.#omitsOf({ ...page, records }, isWide), next };
      // A watch may never end, so its names are saved whenever it has nothing to show.
      if (page.records.length === 0) await directory.save();
    }
  }

  /** To say whether the policy dropped anything would reveal what it hides, so a search across conversations always says so. */
  #omitsOf({ records, omits }: Page<object>, isWide: boolean): Omission[] | undefined {
    const isLimited = (isWide && this.#chat.policy?.rules.read) || records.some(isWithheld);
    return isLimited ? bothOmits(omits, ['policy']) : omits;
  }

  async #lookUp(records: { conversationId: string }[], { labels, threadStarts }: ShowOptions): Promise<void> {
    await Promise.all([
      labels && findLabels(this.#chat, records),
      threadStarts && this.#threadStarts.findFor(records.filter((record) => 'messageId' in record) as ShownMessage[]),
    ]);
  }
}

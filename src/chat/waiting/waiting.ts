import { DAY_MS, earliest, fromMs, type Instant, latest, type Range } from '../../base/time.ts';
import type { Place } from '../../model/links.ts';
import { ME } from '../../model/people.ts';
import { allOf } from '../../model/query/term.ts';
import { CONVERSATION_TYPES, type Conversation, type Message } from '../../model/records.ts';
import { parseTime } from '../../model/time-input.ts';
import { type Page, SEARCH_OMITS, type WhyIncomplete } from '../../model/tools.ts';
import { EVERYTHING, type ListOptions } from '../../paging/listing.ts';
import { collect, listingOf, paginate } from '../../paging/paginate.ts';
import { HISTORY_PAGE, historyListing, MESSAGE_FACTS } from '../../service/history.ts';
import { SEARCH_PAGE, type SearchParameters, searchListing } from '../../service/search.ts';
import { activityOf, INDEX_DELAY, windowOf, withoutShown } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';
import { findMeByMentions } from '../names/people.ts';
import { recentPosts } from '../send/recent-posts.ts';
import { Exchanges, type WaitingMessage } from './exchanges.ts';
import { findReplies, PagedSearch } from './replies.ts';

/** A thread is the user's if they wrote in it during the period, or with one of so many messages this long before it. */
const EARLIER = { messages: 200, span: fromMs(30 * DAY_MS) };
const IN_SPACES = { conversationTypes: [CONVERSATION_TYPES.space] };
const IN_DIRECT = { conversationTypes: [CONVERSATION_TYPES.dm] };

export interface WaitingOptions extends ListOptions {
  since?: string;
}

/** Finds out who spoke last, wherever that could matter. */
class Survey {
  readonly exchanges: Exchanges;
  whyIncomplete: WhyIncomplete | undefined;
  readonly #chat: ChatContext;
  readonly #since: Instant;
  /** The conversations whose last activity is no message seen so far. */
  #unseen: Conversation[] = [];

  constructor(chat: ChatContext, since: Instant) {
    this.#chat = chat;
    this.#since = since;
    this.exchanges = new Exchanges(chat.directory.book, since);
  }

  async run(): Promise<void> {
    const [chat, since] = [this.#chat, this.#since];
    const { book } = chat.directory;
    const spaces = new PagedSearch(chat, IN_SPACES, { since });
    const [listed, mentions, mine, earlier, direct, firstPage] = await Promise.all([
      chat.directory.refresh(undefined),
      this.#search({ mentionsMe: true }, { since }),
      this.#search({ sender: ME }, { since }),
      this.#search({ ...IN_SPACES, sender: ME }, { since: since - EARLIER.span, until: since }, EARLIER.messages),
      this.#search(IN_DIRECT, { since }, SEARCH_PAGE),
      spaces.advance(),
    ]);
    book.noteMe([...mine.records, ...earlier.records][0]?.sender?.userId);
    await findMeByMentions(chat);

    this.#unseen = listed.records.filter((one) => (activityOf(one) ?? -1n) >= since);
    this.#note(direct, 'direct');
    for (const page of [mine, earlier]) this.#note(page, 'mine');
    this.exchanges.add(recentPosts(chat), 'mine');
    this.#note(mentions, 'mention');
    this.#note(firstPage);
    const search = { context: chat, since, note: (page: Page<Message>) => this.#note(page), read: this.#read };
    await Promise.all([
      findReplies(search, spaces, this.exchanges.myThreads),
      this.#findDirect(direct, Boolean(listed.whyIncomplete)),
      this.#findUnindexed(),
    ]);
  }

  #search(parameters: SearchParameters, range: Range, limit = EVERYTHING.limit): Promise<Page<Message>> {
    // Within a period, one search past what a policy hides costs less than one of each conversation.
    const listing = { ...searchListing(this.#chat, parameters, range), sources: undefined };
    return collect(paginate(this.#chat, listing, { limit }));
  }

  readonly #read = async (place: Place, since: Instant): Promise<void> => {
    const listing = historyListing(this.#chat, place, { since });
    this.#note(await collect(paginate(this.#chat, listing, { limit: HISTORY_PAGE })));
  };

  #note({ records, whyIncomplete }: Page<Message>, known?: Parameters<Exchanges['add']>[1]): void {
    this.whyIncomplete ??= whyIncomplete;
    this.#chat.directory.book.noteMessages(records);
    this.exchanges.add(records, known);
    this.#unseen = withoutShown(this.#unseen, records);
  }

  /** A direct message is settled once its last activity has been seen. On some accounts, search sees none of them. */
  async #findDirect(first: Page<Message>, isListCut: boolean): Promise<void> {
    const open = (): Conversation[] => this.#unseen.filter((one) => one.conversationType === CONVERSATION_TYPES.dm);
    if (first.next && isListCut) this.#note(await this.#search(IN_DIRECT, { since: this.#since }), 'direct');
    for (let isWorthIt = Boolean(first.next) && !isListCut; isWorthIt && open().length > 2; ) {
      const windows = open().map(windowOf);
      const since = windows.map((one) => one.since).reduce((a, b) => earliest(a, b));
      const page = await this.#search(
        IN_DIRECT,
        { since, until: latest(...windows.map((one) => one.until)) },
        SEARCH_PAGE,
      );
      this.#note(page, 'direct');
      isWorthIt = Boolean(page.next) && windows.length - open().length > 1;
    }
    await Promise.all(open().map(({ conversationId }) => this.#read({ conversationId }, this.#since)));
  }

  /** Search finds a message only after a while, and an answer that was just given must count. */
  async #findUnindexed(): Promise<void> {
    const recently = latest(this.#since, fromMs(this.#chat.serverClock.now()) - INDEX_DELAY) as Instant;
    const { involved } = this.exchanges;
    const due = this.#unseen.filter(
      (one) =>
        involved.has(one.conversationId) &&
        one.conversationType !== CONVERSATION_TYPES.dm &&
        (activityOf(one) ?? 0n) >= recently,
    );
    await Promise.all(due.map(({ conversationId }) => this.#read({ conversationId }, recently)));
  }
}

/** What waits on the user: one message for each thread or direct message, with the reason. */
export async function* waiting(chat: ChatContext, options: WaitingOptions): AsyncGenerator<Page<WaitingMessage>> {
  const { since: typed = '7d' } = options;
  const since = await parseTime(typed, 'since', chat.clock.now());
  chat.source.require('owner');
  const survey = new Survey(chat, since);
  await survey.run();

  const records = survey.exchanges.waiting;
  const isUnsure = !chat.directory.book.knowsMe && records.some(({ reason }) => reason === 'direct');
  if (isUnsure)
    chat.notify('CHATMCP_TOKEN does not say who you are, and no message does yet, so some of these may be your own.');
  const coverage = chat.source.coverage(allOf([]), { since });
  const { asOf, whyIncomplete = survey.whyIncomplete } = coverage;
  // Only Google's own search has blind spots.
  const omits = chat.source.isLive ? SEARCH_OMITS : coverage.omits;
  const listing = listingOf(records, MESSAGE_FACTS.idOf, ['waiting', typed]);
  for await (const page of paginate(chat, listing, { ...options, pageSize: undefined }))
    yield { ...page, omits, asOf, whyIncomplete };
}

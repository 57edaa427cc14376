import { uniqueBy } from '../../base/collections.ts';
import { type JsonObject, withoutEmpty } from '../../base/json.ts';
import { earliest, fromMs, type Instant, isNewestFirst, latest, type Range } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { isMessage } from '../../model/record-shapes.ts';
import {
  type Conversation,
  isDirect,
  isDirectOrGroup,
  isFromApp,
  type Message,
  oldestFirst,
  timeOf,
} from '../../model/records.ts';
import type { Page } from '../../model/tools.ts';
import { endingAt, startingAt } from '../../service/bounds.ts';
import { HISTORY_PAGE, timesOf } from '../../service/history.ts';
import { pageOf } from '../../service/page.ts';
import { SEARCH_PAGE, type SearchParameters } from '../../service/search.ts';
import { activityOf, latestFirst } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';

/** Each takes two requests, which leaves about half of the forty to the tests. */
const MOST_CONVERSATIONS = 6;
/** A page can be empty and have a token, so a few are followed. */
const MOST_PAGES = 3;

/** One reply, with the size that was asked for. */
export interface Reply extends Page<Message> {
  size: number;
}

/** One conversation's latest messages, as they are listed and as search finds them. */
export interface Place {
  conversation: Conversation;
  /** The first reply that had messages, or else the last. */
  reply: Reply;
  /** Newest first, however they came. */
  messages: Message[];
  /** The time that they span. */
  span: Range;
  /** What search finds in that time. Undefined if that is too much. */
  found: Message[] | undefined;
}

export function spanOf(messages: Message[]): Range {
  const [first = 0n, ...others] = timesOf(messages);
  return { since: earliest(first, ...others), until: (latest(first, ...others) ?? first) + 1n };
}

/** A few of the user's conversations. It calls the tools directly, since the listings make up for what is to be tested. */
export class Sample {
  readonly chat: ChatContext;
  conversations: Conversation[] = [];
  /** By the server's clock. */
  listedAt: Instant = 0n;
  readonly places: Place[] = [];
  /** The first results of searches across conversations, in the order in which they came. */
  readonly searches: Message[][] = [];
  /** Every reply of the two tools that give messages. */
  readonly replies: Reply[] = [];
  readonly memberships: JsonObject[] = [];

  constructor(chat: ChatContext) {
    this.chat = chat;
  }

  get messages(): Message[] {
    return uniqueBy(
      this.replies.flatMap(({ records }) => records),
      ({ messageId }) => messageId,
    );
  }

  /** Those in which search sees people's messages, each with these alone, newest first. */
  get searchable(): (Place & { visible: Message[] })[] {
    return this.places.flatMap((place) => {
      const ids = new Set(place.found?.map(({ messageId }) => messageId));
      const visible = place.messages.filter((message) => ids.has(message.messageId) && !isFromApp(message));
      return visible.length > 0 ? { ...place, visible } : [];
    });
  }

  async load(): Promise<void> {
    this.conversations = latestFirst((await this.chat.directory.refresh(undefined)).records);
    this.listedAt = fromMs(this.chat.serverClock.reached());
    if (this.conversations.length === 0) return;
    const { records } = await this.firstReply('search_messages', { searchParameters: {} }, SEARCH_PAGE);
    this.searches.push(records);
    for (const conversation of this.#chosen(records)) this.places.push(await this.#read(conversation));
  }

  async call(name: string, args: JsonObject, size: number): Promise<Reply> {
    const call = { name, arguments: withoutEmpty({ ...args, pageSize: size }) };
    const result = await this.chat.tools.call(call, { signal: this.chat.signal });
    const reply = { ...pageOf(result, 'messages', isMessage), size: size - (result.dropped ?? 0) };
    this.replies.push(reply);
    return reply;
  }

  /** The first reply that has messages, or else the last. */
  async firstReply(name: string, args: JsonObject, size: number): Promise<Reply> {
    let reply = await this.call(name, args, size);
    for (let pages = 1; reply.records.length === 0 && reply.next && pages < MOST_PAGES; pages++)
      reply = await this.call(name, { ...args, pageToken: reply.next }, size);
    return reply;
  }

  /** Undefined if a few pages do not hold it all. */
  async all(name: string, args: JsonObject, size: number): Promise<Message[] | undefined> {
    const messages: Message[] = [];
    let pageToken: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const { records, next } = await this.call(name, { ...args, pageToken }, size);
      messages.push(...records);
      if (!next) return messages;
      pageToken = next;
    }
    return undefined;
  }

  /** A period is given as the product gives it, so that no test of a filter depends on how times are read. */
  search(parameters: SearchParameters, { since, until }: Range): Promise<Message[] | undefined> {
    const searchParameters = { ...parameters, ...startingAt(since), ...endingAt(until) };
    return this.all('search_messages', { searchParameters }, SEARCH_PAGE);
  }

  /** Where the tests are likeliest to find their cases, and then the most recently active. */
  #chosen(searched: Message[]): Conversation[] {
    const { conversations } = this;
    const latestFound = new Map(oldestFirst(searched).map((one) => [conversationOf(one), one]));
    const foundIn = ({ conversationId }: Conversation): Message | undefined => latestFound.get(conversationId);
    const spaces = conversations.filter(({ conversationType }) => !isDirectOrGroup(conversationType));
    const endsUnseen = (one: Conversation): boolean =>
      (activityOf(one) ?? 0n) > timeOf(foundIn(one) ?? { messageId: '' });
    const wanted = [
      spaces.find((one) => foundIn(one)?.threadedReply),
      spaces.find(endsUnseen),
      conversations.find((one) => isDirect(one) && foundIn(one)) ?? conversations.find(isDirect),
      conversations.find((one) => foundIn(one) && !one.lastActiveTimestamp),
      ...conversations,
    ];
    return [...new Set(wanted)].filter((one) => one !== undefined).slice(0, MOST_CONVERSATIONS);
  }

  async #read(conversation: Conversation): Promise<Place> {
    const { conversationId } = conversation;
    const reply = await this.firstReply('list_messages', { conversationId }, HISTORY_PAGE);
    const messages = oldestFirst(reply.records.filter(({ createTime }) => createTime)).reverse();
    const span = spanOf(messages);
    const found = messages.length > 0 ? await this.search({ conversationId }, span) : undefined;
    return { conversation, reply, messages, span, found };
  }
}

/** If a list does not come newest first, its first page need not hold the latest message. */
export const holdsLatest = ({ reply }: Place): boolean => !reply.next || isNewestFirst(timesOf(reply.records));

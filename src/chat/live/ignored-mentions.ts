import { fromMs, type Instant, latest } from '../../base/time.ts';
import { conversationOf } from '../../model/links.ts';
import { type Conversation, type Message, oldestFirst } from '../../model/records.ts';
import { EVERYTHING } from '../../paging/listing.ts';
import { collectWhole, paginate } from '../../paging/paginate.ts';
import { searchListing } from '../../service/search.ts';
import { activityOf, INDEX_DELAY } from '../../sync/activity.ts';
import type { ChatContext } from '../context.ts';

/** Finds new mentions of the user in the conversations that polls do not read. One search covers them all. */
export class IgnoredMentions {
  readonly #chat: ChatContext;
  readonly #start: Instant;
  #searchedAt: Instant;
  /** Their latest activity, as it was at that search. */
  #activity: Instant | undefined;

  constructor(chat: ChatContext, start: Instant) {
    this.#chat = chat;
    this.#start = start;
    this.#searchedAt = start;
  }

  /** `take` gets them oldest first, and may get one more than once. */
  async poll(ignored: Conversation[], take: (messages: Message[]) => Promise<void>): Promise<void> {
    const chat = this.#chat;
    const now = fromMs(chat.serverClock.reached());
    const activity = latest(...ignored.map(activityOf));
    if (activity === undefined || activity < this.#start || !this.#isDue(activity, now)) return;
    const range = { since: latest(this.#start, this.#searchedAt - INDEX_DELAY) };
    const { records } = await collectWhole(
      paginate(chat, searchListing(chat, { mentionsMe: true }, range), EVERYTHING),
    );
    const ids = new Set(ignored.map(({ conversationId }) => conversationId));
    await take(oldestFirst(records.filter((message) => ids.has(conversationOf(message)))));
    this.#searchedAt = now;
    this.#activity = activity;
  }

  /** Search can find a message late, so it is asked again each time that the latest one has got twice as old. */
  #isDue(activity: Instant, now: Instant): boolean {
    const ageThen = this.#searchedAt - activity;
    return activity !== this.#activity || (ageThen < INDEX_DELAY && now - activity >= 2n * ageThen);
  }
}

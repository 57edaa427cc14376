import type { Clock } from '../base/system.ts';
import { type Instant, latest, SECOND_MS } from '../base/time.ts';
import { factsOf, outlineOf } from '../model/message-facts.ts';
import { type Conversation, type Message, oldestFirst, timeOf } from '../model/records.ts';
import type { Page } from '../model/tools.ts';
import type { FactStore } from '../store/facts.ts';
import type { Progress } from './position.ts';
import type { ChangeSource, ConversationList, OthersRead } from './source.ts';

/** A poll is two or three round trips. One that takes longer is catching up, or has died, and is not waited for. */
const TURN_MS = 3 * SECOND_MS;
const TURN_RETRY_MS = TURN_MS / 30;
/** Half of the second that the usual wait leaves of a minute. */
const GIVE_WAY_MS = SECOND_MS / 2;

export interface Sharing {
  store: FactStore;
  clock: Clock;
  /** Of messages that have their facts and no text, those that could be wanted. Without it, they all could. */
  mayBeWanted?(outlines: Message[]): Promise<Message[]>;
}

/** Lets the pollers on one machine save each other requests. It tells the store what it learns, and asks it first. */
export class SharedSource {
  /** When the list in use was asked for, by this machine's clock. */
  listedMs: number | undefined;
  readonly #sharing: Sharing;
  #turnUntilMs = 0;
  #list: ConversationList | undefined;
  #activities = new Map<string, string | undefined>();

  constructor(sharing: Sharing) {
    this.#sharing = sharing;
  }

  /** Pollers are due at the same moment, so they take turns, and the others find the first one's answers. */
  async takeTurn(signal: AbortSignal, mayUseOthersList: boolean): Promise<void> {
    const { store, clock, mayBeWanted } = this.#sharing;
    // One that wants every message has to read them itself, so it is the one that should go first.
    if (mayBeWanted && mayUseOthersList) await clock.sleep(GIVE_WAY_MS, signal);
    for (let waitedMs = 0; waitedMs < TURN_MS; waitedMs += TURN_RETRY_MS) {
      const untilMs = clock.now() + TURN_MS;
      if (store.takeTurn(untilMs - TURN_MS, untilMs)) {
        this.#turnUntilMs = untilMs;
        return;
      }
      await clock.sleep(TURN_RETRY_MS, signal);
    }
  }

  /** Between polls the store is closed, so that it can be deleted on any system. */
  endTurn(): void {
    this.#sharing.store.endTurn(this.#turnUntilMs);
    this.#sharing.store.close();
  }

  /** For one poll, which may use another's list if that is younger than `maxListAgeMs`. */
  forPoll(source: ChangeSource, maxListAgeMs: number): ChangeSource {
    const now = (): Instant => latest(source.now(), this.#list?.listedAt) as Instant;
    return {
      ...source,
      now,
      conversations: async () => {
        const list = this.#othersList(maxListAgeMs) ?? (await this.#ownList(source));
        this.#list = list;
        this.#activities = new Map(list.conversations.map((one) => [one.conversationId, one.lastActiveTimestamp]));
        return list;
      },
      latest: async (place, until) => {
        const readAt = now();
        const page = await source.latest(place, until);
        if (until === undefined) this.#noteRead(place.conversationId, page, readAt);
        return page;
      },
      unwanted: (conversation, progress, laterThan) => this.#unwanted(conversation, progress, laterThan),
    };
  }

  #othersList(maxAgeMs: number): ConversationList | undefined {
    const { store, clock } = this.#sharing;
    const stored = maxAgeMs > 0 ? store.list() : undefined;
    if (!stored || !this.#list || stored.listedAt <= this.#list.listedAt) return undefined;
    const ageMs = clock.now() - stored.listedMs;
    if (ageMs < 0 || ageMs >= maxAgeMs) return undefined;
    this.listedMs = stored.listedMs;
    return stored;
  }

  async #ownList(source: ChangeSource): Promise<ConversationList> {
    const { store, clock } = this.#sharing;
    const listedMs = clock.now();
    const list = await source.conversations();
    this.listedMs = listedMs;
    store.saveList({ ...list, listedMs });
    return list;
  }

  #noteRead(conversationId: string, { records, whyIncomplete }: Page<Message>, readAt: Instant): void {
    const activity = this.#activities.get(conversationId);
    const oldest = records.at(-1);
    if (!activity || !oldest || whyIncomplete || !records.every((message) => message.createTime)) return;
    // The next page may have more messages of the oldest one's instant.
    const since = timeOf(oldest) + 1n;
    this.#sharing.store.saveRead('latest', conversationId, {
      activity,
      since,
      readAt,
      messages: oldestFirst(records).map(factsOf),
    });
  }

  async #unwanted(conversation: Conversation, progress: Progress, laterThan: Instant): Promise<OthersRead | undefined> {
    const { store, mayBeWanted } = this.#sharing;
    const read = store.readOf('latest', conversation.conversationId);
    if (!read || read.activity !== conversation.lastActiveTimestamp) return undefined;
    if (read.readAt <= laterThan || read.since > progress.from) return undefined;
    const messages = progress.newAmong(read.messages.map(outlineOf));
    const wanted = (await mayBeWanted?.(messages)) ?? messages;
    return wanted.length === 0 ? { readAt: read.readAt, messages } : undefined;
  }
}

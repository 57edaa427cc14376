import { CACHE_LIFETIME_MS, type CacheFile } from '../../base/cache.ts';
import { objectOf, textOf } from '../../base/json.ts';
import type { Clock } from '../../base/system.ts';
import { formatBound, type Instant, parseInstant } from '../../base/time.ts';
import { conversationIdOf, type Place, parsePlace } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

interface Entry {
  /** Everything before this was marked read. */
  readTo?: string;
  /** A run began to mark, and has not yet made sure that messages from here on are unread. */
  restoreFrom?: string;
  atMs: number;
}

/** The ID of the conversation or thread whose read mark this is. */
export const markIdOf = ({ conversationId, threadId }: Place): string => threadId ?? conversationId;

/** A thread's replies have a read mark of their own. Its first message goes by the conversation's. */
export function markPlaceOf({ messageId, threadId, threadedReply }: Message): Place {
  return { conversationId: conversationIdOf(messageId), threadId: (threadedReply && threadId) || undefined };
}

/** The read marks that chatmcp itself has set. No tool tells where a mark is, and search shows it only for people. */
export class OwnMarks {
  readonly #file: CacheFile;
  readonly #clock: Clock;
  #entries: Map<string, Entry>;

  constructor({ cache, clock }: ChatContext) {
    this.#file = cache('marks');
    this.#clock = clock;
    this.#entries = this.#load();
  }

  readTo(place: Place): Instant | undefined {
    return parseInstant(this.#entries.get(markIdOf(place))?.readTo);
  }

  get unfinished(): { place: Place; from: Instant }[] {
    return [...this.#entries].flatMap(([id, { restoreFrom }]) => {
      const [place, from] = [parsePlace(id), parseInstant(restoreFrom)];
      return place && from !== undefined ? { place, from } : [];
    });
  }

  /** Replaces the entries of these places, in the file as it is now. */
  async note(changes: { place: Place; readTo?: Instant; restoreFrom?: Instant }[]): Promise<void> {
    if (changes.length === 0) return;
    this.#entries = this.#load();
    for (const { place, readTo, restoreFrom } of changes) {
      this.#entries.set(markIdOf(place), {
        readTo: formatBound(readTo),
        restoreFrom: formatBound(restoreFrom),
        atMs: this.#clock.now(),
      });
    }
    await this.#file.write(Object.fromEntries(this.#entries));
  }

  #load(): Map<string, Entry> {
    const entries = Object.entries(objectOf(this.#file.read())).map(([id, stored]): [string, Entry] => {
      const { readTo, restoreFrom, atMs } = objectOf(stored);
      return [id, { readTo: textOf(readTo), restoreFrom: textOf(restoreFrom), atMs: Number(atMs) }];
    });
    return new Map(entries.filter(([, { atMs }]) => this.#clock.now() - atMs < CACHE_LIFETIME_MS));
  }
}

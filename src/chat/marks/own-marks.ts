import { CACHE_LIFETIME_MS, type CacheFile } from '../../base/cache.ts';
import { objectOf, textOf } from '../../base/json.ts';
import { DAY_MS, formatInstant, type Instant, parseInstant } from '../../base/time.ts';
import { conversationIdOf, type Place, parsePlace, placeId } from '../../model/links.ts';
import type { Message } from '../../model/records.ts';
import type { ChatContext } from '../context.ts';

interface Entry {
  /** Everything before this was marked read. */
  readTo?: string;
  /** A run began to mark, and has not yet made sure that messages from here on are unread. */
  restoreFrom?: string;
  /** `readTo` is where the limit cut an inbox, and the next page starts there. */
  isPartial?: boolean;
  /** It was set for a page of an inbox whose last page is still to come. */
  isPaged?: boolean;
  atMs: number;
}

interface Change extends Pick<Entry, 'isPartial' | 'isPaged'> {
  place: Place;
  readTo?: Instant;
  restoreFrom?: Instant;
}

/** A thread's replies have a read mark of their own. Its first message goes by the conversation's. */
export function markPlaceOf({ messageId, threadId, threadedReply }: Message): Place {
  return { conversationId: conversationIdOf(messageId), threadId: (threadedReply && threadId) || undefined };
}

export const markIdOf = (message: Message): string => placeId(markPlaceOf(message));

/** The read marks that chatmcp itself has set. No tool tells where a mark is, and search shows it only for people. */
export class OwnMarks {
  readonly #file: CacheFile;
  /** What was noted under a bare token before it was known whose that is. The next change moves it to `#file`. */
  readonly #tokenFile?: CacheFile;
  readonly #now: () => number;
  #entries: Map<string, Entry>;

  constructor({ cache, serverClock, identity, directory }: ChatContext) {
    // A jump of our own clock must not date these wrongly, or end their lifetime.
    this.#now = () => serverClock.reached();
    const clock = { now: this.#now };
    // A bare token is replaced every hour, and these have to outlast it.
    const owner = identity.email ? undefined : directory.book.me.userId;
    this.#file = cache('marks', { owner, clock });
    this.#tokenFile = owner === undefined ? undefined : cache('marks', { clock });
    this.#entries = this.#load();
  }

  readTo(place: Place): Instant | undefined {
    return parseInstant(this.#entries.get(placeId(place))?.readTo);
  }

  restoreFrom(place: Place): Instant | undefined {
    return parseInstant(this.#entries.get(placeId(place))?.restoreFrom);
  }

  get halfMarked(): Place[] {
    return this.#recentWith('isPartial');
  }

  get paged(): Place[] {
    return this.#recentWith('isPaged');
  }

  get unfinished(): { place: Place; from: Instant }[] {
    return [...this.#entries].flatMap(([id, { restoreFrom }]) => {
      const [place, from] = [parsePlace(id), parseInstant(restoreFrom)];
      return place && from !== undefined ? { place, from } : [];
    });
  }

  /** Changes the fields that are given, in the file as it is now. False if it cannot be written. */
  async note(changes: Change[]): Promise<boolean> {
    if (changes.length === 0) return true;
    this.#entries = this.#load();
    for (const { place, ...fields } of changes) {
      const stored = Object.entries(fields).map(([name, value]) => [
        name,
        typeof value === 'bigint' ? formatInstant(value) : value,
      ]);
      const earlier = this.#entries.get(placeId(place));
      const atMs = 'readTo' in fields || !earlier ? this.#now() : earlier.atMs;
      this.#entries.set(placeId(place), { ...earlier, ...Object.fromEntries(stored), atMs });
    }
    const kept = [...this.#entries].filter(
      ([, { restoreFrom, atMs }]) => restoreFrom || this.#now() - atMs < CACHE_LIFETIME_MS,
    );
    if (!(await this.#file.write(Object.fromEntries(kept)))) return false;
    if (this.#tokenFile?.read()) await this.#tokenFile.write(null);
    return true;
  }

  #recentWith(flag: 'isPartial' | 'isPaged'): Place[] {
    return [...this.#entries].flatMap(
      ([id, entry]) => (entry[flag] && this.#now() - entry.atMs < DAY_MS && parsePlace(id)) || [],
    );
  }

  #load(): Map<string, Entry> {
    const files = { ...objectOf(this.#file.read()), ...objectOf(this.#tokenFile?.read()) };
    const entries = Object.entries(files).map(([id, stored]): [string, Entry] => {
      const { readTo, restoreFrom, isPartial, isPaged, atMs } = objectOf(stored);
      return [
        id,
        {
          readTo: textOf(readTo),
          restoreFrom: textOf(restoreFrom),
          isPartial: isPartial === true,
          isPaged: isPaged === true,
          atMs: Number(atMs),
        },
      ];
    });
    return new Map(entries);
  }
}

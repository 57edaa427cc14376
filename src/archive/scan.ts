import { compareInstants, contains, type Instant } from '../base/time.ts';
import { sendersOf } from '../model/people.ts';
import { describe } from '../model/query/term.ts';
import { type Message, timeOf, type User } from '../model/records.ts';
import type { Found, Lookup, MessageSource, Ref } from './store.ts';

// For the demo, and for a folder whose index cannot be used. A property test checks that it agrees with the index.

const BATCH = 500;
const SCANS_KEPT = 16;

interface Hit {
  time: Instant;
  ref: Ref;
}

/** Finds messages by reading them all. It scans once for a query, whatever times are then asked for. */
export class Scan implements MessageSource {
  readonly #conversationIds: string[];
  readonly #messagesIn: (conversationId: string) => Iterable<[Message, () => Ref]>;
  readonly #scans = new Map<string, Hit[]>();
  #senders: User[] | undefined;

  constructor(conversationIds: string[], messagesIn: (conversationId: string) => Iterable<[Message, () => Ref]>) {
    this.#conversationIds = conversationIds;
    this.#messagesIn = messagesIn;
  }

  senders(): User[] {
    this.#senders ??= sendersOf(this.#everyMessage());
    return this.#senders;
  }

  *find(lookup: Lookup): Generator<Found[]> {
    const key = describe(lookup.term);
    const all = this.#scans.get(key) ?? (yield* this.#scan(lookup));
    if (this.#scans.size >= SCANS_KEPT) this.#scans.clear();
    this.#scans.set(key, all);

    const hits = all.filter(({ time }) => contains(lookup.range, time));
    if (lookup.isOldestFirst) hits.reverse();
    for (let at = 0, size = 16; at < hits.length; at += size, size = Math.min(BATCH, size * 2))
      yield hits.slice(at, at + size).map(({ ref }) => ({ message: ref.load(), ref }));
  }

  /** For when the messages have changed. */
  forget(): void {
    this.#scans.clear();
  }

  close(): void {}

  *#everyMessage(): Generator<Message> {
    for (const id of this.#conversationIds) for (const [message] of this.#messagesIn(id)) yield message;
  }

  /** Newest first. */
  *#scan({ conversationIds, matches }: Lookup): Generator<Found[], Hit[]> {
    const hits: Hit[] = [];
    let read = 0;
    for (const id of this.#conversationIds.filter((one) => conversationIds.has(one))) {
      const seen = new Set<string>();
      for (const [message, refOf] of this.#messagesIn(id)) {
        if (matches(message) && !seen.has(message.messageId)) {
          seen.add(message.messageId);
          hits.push({ time: timeOf(message), ref: refOf() });
        }
        if (++read % BATCH === 0) yield [];
      }
    }
    return hits.sort((a, b) => compareInstants(b.time, a.time));
  }
}

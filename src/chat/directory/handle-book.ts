import { type CacheLog, openCacheLog } from '../../base/cache-log.ts';
import { listOf, parseJson, textOf } from '../../base/json.ts';
import type { Clock, Env } from '../../base/system.ts';
import { handleOf } from '../../model/handles.ts';
import { conversationIdOf, type Place } from '../../model/links.ts';

const MOST_REMEMBERED = 5000;

type MessagePlace = Place & { messageId: string };

function entryIn(line: string): [handle: string, place: MessagePlace][] {
  const [handle, messageId, threadId] = listOf(parseJson(line)).map(textOf);
  const isWhole = messageId && handle === handleOf(messageId);
  return isWhole ? [[handle, { conversationId: conversationIdOf(messageId), threadId, messageId }]] : [];
}

/** The messages whose handles have been shown. It holds their IDs, and no text. */
export class HandleBook {
  readonly #log: CacheLog;
  readonly #given = new Map<string, string>();
  #unsaved: string[] = [];

  /**
   * `owner` is an account's cache key, `archive` or `demo`. What was found in an export can be answered live, and the
   * other way round. Bare tokens change every hour, so they share one book.
   */
  constructor(env: Env, clock: Clock, owner: string) {
    const own = owner.startsWith('token ') ? 'token' : owner;
    const readable = { demo: { only: [own] }, archive: { except: ['demo'] } }[own] ?? { only: [own, 'archive'] };
    this.#log = openCacheLog(env, clock, 'handles', own, readable);
  }

  /** The handle works once `save` has been called. `threadId` is left out where there are no threads to reply in. */
  give(messageId: string, threadId: string | undefined): string {
    const known = this.#given.get(messageId);
    if (known) return known;
    if (this.#given.size >= MOST_REMEMBERED) this.#given.clear();
    const handle = handleOf(messageId);
    this.#given.set(messageId, handle);
    this.#unsaved.push(JSON.stringify([handle, messageId, threadId]));
    return handle;
  }

  save(): void {
    if (this.#unsaved.length > 0) this.#log.append(this.#unsaved);
    this.#unsaved = [];
  }

  /** More than one only if two IDs have the same digest. */
  find(handle: string): MessagePlace[] {
    const places = new Map<string, MessagePlace>();
    for (const line of this.#log.linesStarting(`["${handle}",`))
      for (const [, place] of entryIn(line)) if (!places.has(place.messageId)) places.set(place.messageId, place);
    return [...places.values()];
  }

  /** Those that begin so, the latest shown first. */
  *starting(prefix: string): Generator<[handle: string, place: MessagePlace]> {
    for (const line of this.#log.linesStarting(`["${prefix}`)) yield* entryIn(line);
  }
}

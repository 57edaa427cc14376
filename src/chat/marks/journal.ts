import { CACHE_LIFETIME_MS } from '../../base/cache.ts';
import { AppError, hasKind, toAppError } from '../../base/errors.ts';
import { boolean, number, optional, record, text } from '../../base/shape.ts';
import { DAY_MS, formatBound, formatInstant, fromMs, type Instant, parseInstant } from '../../base/time.ts';
import { type Place, parsePlace, placeId } from '../../model/links.ts';
import type { ChatContext } from '../context.ts';
import type { MarkResult } from './marks.ts';

/** Where a read mark is to be: just before `from`. */
export interface Mark {
  place: Place;
  from: Instant;
}

/** One command's marking, as `mark undo` tells of it. */
export interface Marking {
  command: string;
  time: string;
}

/** What undoes a marking under one read mark, and how many messages that brings back. */
export interface Undo extends Mark {
  messages: number;
}

interface Entry {
  id: string;
  /** When `readTo` was last set, by the server's clock, so that a jump of ours cannot end its lifetime. */
  atMs: number;
  /** Everything before this was marked read, or shown to be marked. */
  readTo?: string;
  /** A run began to mark, and has not yet made sure that messages from here on are unread. */
  restoreFrom?: string;
  /** `readTo` is where the limit cut an inbox, and the next page starts there. */
  isPartial?: boolean;
  /** `turn` counts the markings. Those before the latest are dropped once it has moved a mark. */
  undo?: Marking & { turn: number; from: string; messages: number };
}

const isEntry = record<Entry>({
  id: text,
  atMs: number,
  readTo: optional(text),
  restoreFrom: optional(text),
  isPartial: optional(boolean),
  undo: optional(record({ command: text, time: text, turn: number, from: text, messages: number })),
});

/** The fields that it has are changed, also to undefined. */
export interface Change extends Pick<Entry, 'isPartial' | 'undo'> {
  place: Place;
  readTo?: Instant;
  restoreFrom?: Instant;
}

const byId = (entries: Entry[]): Map<string, Entry> =>
  new Map(entries.toSorted((a, b) => a.atMs - b.atMs).map((entry) => [entry.id, entry]));

function markAt(id: string, time: string | undefined): Mark[] {
  const [place, from] = [parsePlace(id), parseInstant(time)];
  return place && from !== undefined ? [{ place, from }] : [];
}

/** The read marks that chatmcp has set, and is about to. No tool tells where a mark is or was, so this is not cache. */
export class Journal {
  readonly #chat: ChatContext;
  #entries: Map<string, Entry>;
  #begun: { marking: Marking & { turn: number }; before: Map<string, Entry> } | undefined;

  constructor(chat: ChatContext) {
    this.#chat = chat;
    this.#entries = byId(chat.data.read('marks', isEntry));
  }

  readTo(id: string): Instant | undefined {
    return parseInstant(this.#entries.get(id)?.readTo);
  }

  restoreFrom(id: string): Instant | undefined {
    return parseInstant(this.#entries.get(id)?.restoreFrom);
  }

  get halfMarked(): Place[] {
    const dayAgoMs = this.#chat.serverClock.reached() - DAY_MS;
    const recent = this.#readable.filter(({ isPartial, atMs }) => isPartial && atMs > dayAgoMs);
    return recent.flatMap(({ id }) => parsePlace(id) ?? []);
  }

  get unfinished(): Mark[] {
    return this.#readable.flatMap(({ id, restoreFrom }) => markAt(id, restoreFrom));
  }

  /** The latest marking, less what has been undone. */
  get latest(): (Marking & { marks: Undo[] }) | undefined {
    const undos = this.#readable.flatMap(({ id, undo }) => (undo ? { id, ...undo } : []));
    const ofLatest = undos.filter(({ turn }) => turn === this.#lastTurn);
    const marks = ofLatest.flatMap(({ id, from, messages }) => markAt(id, from).map((mark) => ({ ...mark, messages })));
    return ofLatest[0] && { command: ofLatest[0].command, time: ofLatest[0].time, marks };
  }

  /** To be called before any mark moves forward. `restores` are the marks to put back if the run gets no further. */
  async begin(command: string, undos: Undo[], restores: Mark[]): Promise<void> {
    const time = formatInstant(fromMs(this.#chat.serverClock.reached()));
    this.#begun = { marking: { command, time, turn: this.#lastTurn + 1 }, before: this.#entries };
    const changes = [...this.undoing(undos), ...restores.map(({ place, from }) => ({ place, restoreFrom: from }))];
    await this.#update(changes).catch((thrown: unknown) => {
      const { kind, message, fix } = toAppError(thrown);
      const why = 'without its journal, an interruption could hide messages';
      throw new AppError(
        kind,
        `Nothing was marked read: ${why}. ${message}`,
        `${fix} XDG_DATA_HOME chooses the folder.`,
        thrown,
      );
    });
  }

  /** The changes that make these a part of the marking that has begun. */
  undoing(undos: Undo[]): Change[] {
    const marking = this.#begun?.marking;
    return undos.map(({ place, from, messages }) => ({
      place,
      undo: marking && { ...marking, from: formatInstant(from), messages },
    }));
  }

  /** Notes how a marking went. One that cleared nothing, or was refused, leaves the one before it to be undone. */
  async end(changes: Change[], { failed, error }: MarkResult): Promise<void> {
    // After any other error, the mark may have moved all the same.
    const isRefused = !error || hasKind(error, 'setup', 'approval', 'notFound', 'usage');
    const refused = (isRefused ? failed : []).flatMap(({ id }) => parsePlace(id) ?? []);
    const asBefore = refused.map((place) => ({ place, undo: this.#begun?.before.get(placeId(place))?.undo }));
    await this.#update([...changes, ...asBefore], this.#begun?.marking.turn);
  }

  async note(changes: Change[]): Promise<void> {
    if (changes.length > 0) await this.#update(changes);
  }

  /** One journal serves the account under every policy. */
  get #readable(): Entry[] {
    return [...this.#entries.values()].filter(({ id }) => this.#chat.policy?.mayRead(id) ?? true);
  }

  get #lastTurn(): number {
    return [...this.#entries.values()].reduce((last, { undo }) => Math.max(last, undo?.turn ?? 0), 0);
  }

  /** If the marking of `endedTurn` has anything to undo, it takes the place of the earlier ones. */
  #update(changes: Change[], endedTurn?: number): Promise<void> {
    const nowMs = this.#chat.serverClock.reached();
    return this.#chat.data.update('marks', isEntry, (stored) => {
      const entries = byId(stored);
      for (const change of changes) {
        const id = placeId(change.place);
        entries.set(id, changed(entries.get(id) ?? { id, atMs: nowMs }, change, nowMs));
      }
      const all = [...entries.values()];
      const hasMarked = endedTurn !== undefined && all.some(({ undo }) => undo?.turn === endedTurn);
      for (const entry of hasMarked ? all : [])
        if (entry.undo && entry.undo.turn < (endedTurn ?? 0)) entry.undo = undefined;
      this.#entries = entries;
      return all.filter(({ restoreFrom, undo, atMs }) => restoreFrom || undo || nowMs - atMs < CACHE_LIFETIME_MS);
    });
  }
}

function changed(entry: Entry, change: Change, nowMs: number): Entry {
  const { place: _, readTo, restoreFrom, ...fields } = change;
  return {
    ...entry,
    ...fields,
    ...('readTo' in change && { readTo: formatBound(readTo), atMs: nowMs }),
    ...('restoreFrom' in change && { restoreFrom: formatBound(restoreFrom) }),
  };
}

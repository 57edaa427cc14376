import { MINUTE_MS, SECOND_MS } from '../../base/time.ts';
import type { ShownMessage } from '../../model/records.ts';

/** The wait after the first notification of a run, after the second, and so on. The last one holds from then on. */
const WAITS_MS = {
  oneSender: [0, 0, MINUTE_MS, 2 * MINUTE_MS, 5 * MINUTE_MS],
  all: [0, 0, 0, 10 * SECOND_MS, 30 * SECOND_MS],
};
/** A run ends when no message has come for this long. */
const QUIET_MS = 2 * MINUTE_MS;

/** Messages that follow one another closely. */
class Run {
  readonly #waitsMs: number[];
  #messageMs = Number.NEGATIVE_INFINITY;
  #notifiedMs = Number.NEGATIVE_INFINITY;
  #notified = 0;

  constructor(waitsMs: number[]) {
    this.#waitsMs = waitsMs;
  }

  isOver(nowMs: number): boolean {
    return Math.abs(nowMs - this.#messageMs) >= QUIET_MS;
  }

  isDue(nowMs: number): boolean {
    const waitMs = this.#waitsMs[Math.min(this.#notified, this.#waitsMs.length) - 1] ?? 0;
    return this.isOver(nowMs) || Math.abs(nowMs - this.#notifiedMs) >= waitMs;
  }

  noteMessage(nowMs: number): void {
    if (this.isOver(nowMs)) this.#notified = 0;
    this.#messageMs = nowMs;
  }

  noteNotified(nowMs: number): void {
    this.#notified++;
    this.#notifiedMs = nowMs;
  }
}

/**
 * Holds messages back, so that a storm gives a few notifications that sum it up. The long waits are for one sender in
 * one conversation, so a colleague gets through while an app goes on firing.
 */
export class Storms {
  readonly #all = new Run(WAITS_MS.all);
  readonly #senders = new Map<string, { run: Run; held: ShownMessage[] }>();

  add(messages: ShownMessage[], nowMs: number): void {
    for (const message of messages) {
      const key = `${message.conversationId} ${message.sender?.userId}`;
      const sender = this.#senders.get(key) ?? { run: new Run(WAITS_MS.oneSender), held: [] };
      this.#senders.set(key, sender);
      sender.held.push(message);
      sender.run.noteMessage(nowMs);
      this.#all.noteMessage(nowMs);
    }
  }

  /** The messages for one notification, if one is due. Those that fail `isWanted` by now are dropped. */
  takeDue(nowMs: number, isWanted: (message: ShownMessage) => boolean = () => true): ShownMessage[] {
    if (!this.#all.isDue(nowMs)) return [];
    const due = [...this.#senders.values()].filter(({ run, held }) => held.length > 0 && run.isDue(nowMs));
    for (const { run } of due) run.noteNotified(nowMs);
    const messages = due.flatMap(({ held }) => held.splice(0)).filter(isWanted);
    if (messages.length > 0) this.#all.noteNotified(nowMs);
    for (const [key, { run }] of this.#senders) if (run.isOver(nowMs)) this.#senders.delete(key);
    return messages;
  }

  takeAll(): ShownMessage[] {
    return [...this.#senders.values()].flatMap(({ held }) => held.splice(0));
  }
}

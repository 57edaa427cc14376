import type { Message } from '../../model/records.ts';

/** Weeks of a busy account's messages. */
const MOST_KEPT = 50_000;

/** The IDs of the messages that have been dealt with. It forgets the oldest, so that a client can stay open. */
export class RecentIds {
  readonly #ids = new Set<string>();

  has({ messageId }: Message): boolean {
    return this.#ids.has(messageId);
  }

  add(messages: Message[]): void {
    for (const { messageId } of messages) this.#ids.add(messageId);
    for (const id of this.#ids) {
      if (this.#ids.size <= MOST_KEPT) break;
      this.#ids.delete(id);
    }
  }
}

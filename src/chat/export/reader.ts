import { Archive } from '../../archive/archive.ts';
import { FolderMessages } from '../../archive/folder-messages.ts';
import type { Copy } from '../../archive/format.ts';
import type { ExportWriter } from '../../archive/writer.ts';
import type { TaskContext } from '../../base/system.ts';

/** Reads the folder that an export is writing. Opening its index checks every file, so that waits for a change. */
export class ExportReader {
  readonly #writer: ExportWriter;
  readonly #task: TaskContext;
  #open: { messages: FolderMessages; copies: Set<Copy> } | undefined;

  constructor(writer: ExportWriter, task: TaskContext) {
    this.#writer = writer;
    this.#task = task;
  }

  /** As they are now, with the index up to date. If they have changed, what an earlier call gave is closed. */
  async messages(): Promise<FolderMessages> {
    const { folder, states } = this.#writer;
    // The writer records each change to a file as a new `copy`.
    const copies = [...states.values()].map(({ copy }) => copy);
    const open = this.#open;
    if (open && copies.every((copy) => open.copies.has(copy))) return open.messages;
    this.close();
    const messages = await FolderMessages.open(folder, states.values(), this.#task);
    this.#open = { messages, copies: new Set(copies) };
    return messages;
  }

  async archive(): Promise<Archive> {
    const { conversations } = this.#writer;
    return new Archive({ owner: {}, conversations, messages: await this.messages() }, this.#task.signal);
  }

  close(): void {
    this.#open?.messages.close();
    this.#open = undefined;
  }
}

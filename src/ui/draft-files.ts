import { rm } from 'node:fs/promises';
import { writePrivateFile } from '../base/private-files.ts';
import type { Draft } from './composer.ts';

/** All of a draft that is not known to have been sent. */
export const unsentText = ({ outbox, text }: Draft): string => [...outbox, text].filter(Boolean).join('\n');

/** A file for each draft, kept current, so that no crash can lose one. */
export class DraftFiles {
  readonly #newPath: () => string;
  /** `text` is what the file is known to hold. */
  readonly #files = new Map<Draft, { path: string; text?: string }>();
  #saving = Promise.resolve();

  constructor(newPath: () => string) {
    this.#newPath = newPath;
  }

  /** Writes what has changed, and removes the files of all other drafts. What fails is tried again the next time. */
  save(drafts: Draft[]): Promise<void> {
    this.#saving = this.#saving.then(async () => {
      const gone = [...this.#files.keys()].filter((draft) => !drafts.includes(draft));
      const written = await Promise.allSettled(drafts.map((draft) => this.#write(draft)));
      // On a full disk, an older copy is better than none.
      if (written.every(({ status }) => status === 'fulfilled'))
        await Promise.allSettled(gone.map((draft) => this.#remove(draft)));
    });
    return this.#saving;
  }

  /** Undefined if the draft could not be saved. */
  pathOf(draft: Draft): string | undefined {
    const file = this.#files.get(draft);
    return file?.text === unsentText(draft) ? file.path : undefined;
  }

  async #write(draft: Draft): Promise<void> {
    const file = this.#files.get(draft) ?? { path: this.#newPath() };
    const text = unsentText(draft);
    this.#files.set(draft, file);
    if (text === file.text) return;
    await writePrivateFile(file.path, text, { flush: false });
    file.text = text;
  }

  async #remove(draft: Draft): Promise<void> {
    const file = this.#files.get(draft);
    if (file) await rm(file.path, { force: true });
    this.#files.delete(draft);
  }
}

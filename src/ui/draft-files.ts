import { basename, dirname } from 'node:path';
import { hasKind } from '../base/errors.ts';
import { type Lock, takeLock } from '../base/lock.ts';
import { makePrivateFolder, readIfPresent, writePrivateFile } from '../base/private-files.ts';
import type { Env } from '../base/system.ts';
import type { Workspace } from '../chat/live/workspace.ts';
import { parsePlace, placeId } from '../model/links.ts';
import { type Draft, type LeftDraft, unsentText } from './draft.ts';
import { type DraftLabel, deleteDraft, draftsOf, ownerKeys } from './draft-store.ts';

/** `text` and `label` are what the files are known to hold. The lock keeps another `ui` from taking them over. */
interface Files {
  stem: string;
  lock: Lock;
  text?: string;
  label?: string;
}

const lockOf = (stem: string): Lock => takeLock(dirname(stem), `.${basename(stem)}.lock`, 'The draft is open');

/** The files of each draft, kept current, so that no crash can lose one. */
export class DraftFiles {
  readonly #env: Env;
  readonly #workspace: Workspace;
  readonly #newPath: () => string;
  readonly #files = new Map<Draft, Files>();
  /** Those of earlier runs, until their drafts have files of their own. */
  readonly #inherited = new Set<Files>();
  #saving = Promise.resolve();

  constructor(env: Env, workspace: Workspace, newPath: () => string) {
    this.#env = env;
    this.#workspace = workspace;
    this.#newPath = newPath;
  }

  /** Takes over those that an earlier run has left. Their files go at the next save, once there are new ones. */
  takeLeft(): LeftDraft[] {
    const taken = new Set(this.#all.map(({ stem }) => stem));
    const drafts: LeftDraft[] = [];
    for (const { stem, label } of draftsOf(this.#env, this.#workspace.owners)) {
      const place = parsePlace(label.place);
      if (!place || taken.has(stem) || !this.#workspace.mayRead(place.conversationId)) continue;
      try {
        const lock = lockOf(stem);
        const text = readIfPresent(`${stem}.md`) ?? '';
        this.#inherited.add({ stem, lock });
        if (text.trim()) drafts.push({ ...label, place, text });
      } catch (error) {
        if (!hasKind(error, 'temporary')) throw error;
      }
    }
    return drafts;
  }

  /** Writes what has changed, and removes the files of all other drafts. What fails is tried again the next time. */
  save(drafts: Draft[]): Promise<void> {
    const inherited = [...this.#inherited];
    this.#saving = this.#saving.then(async () => {
      const gone = [...this.#files].flatMap(([draft, files]) => (drafts.includes(draft) ? [] : files));
      const written = await Promise.allSettled(drafts.map((draft) => this.#write(draft)));
      // On a full disk, an older copy is better than none.
      if (written.every(({ status }) => status === 'fulfilled'))
        await Promise.allSettled([...gone, ...inherited].map(async (files) => this.#remove(files)));
    });
    return this.#saving;
  }

  /** Undefined if the draft could not be saved. */
  pathOf(draft: Draft): string | undefined {
    const files = this.#files.get(draft);
    return files?.text === unsentText(draft) ? `${files.stem}.md` : undefined;
  }

  close(): void {
    for (const { lock } of this.#all) lock.release();
  }

  get #all(): Files[] {
    return [...this.#files.values(), ...this.#inherited];
  }

  #begin(): Files {
    const stem = this.#newPath().replace(/\.md$/, '');
    makePrivateFolder(dirname(stem));
    return { stem, lock: lockOf(stem) };
  }

  #labelOf({ place, mentions, outbox, problem }: Draft): DraftLabel {
    return {
      format: 1,
      owners: ownerKeys(this.#workspace.owners),
      place: placeId(place),
      mentions: Object.fromEntries(mentions),
      mayBeSent: outbox.length > 0 || problem?.kind === 'unknownOutcome',
    };
  }

  async #write(draft: Draft): Promise<void> {
    const files = this.#files.get(draft) ?? this.#begin();
    const [label, text] = [JSON.stringify(this.#labelOf(draft)), unsentText(draft)];
    this.#files.set(draft, files);
    if (label !== files.label) await writePrivateFile(`${files.stem}.json`, label, { flush: false });
    files.label = label;
    if (text !== files.text) await writePrivateFile(`${files.stem}.md`, text, { flush: false });
    files.text = text;
  }

  #remove(files: Files): void {
    deleteDraft(files.stem);
    files.lock.release();
    this.#inherited.delete(files);
    for (const [draft, own] of this.#files) if (own === files) this.#files.delete(draft);
  }
}

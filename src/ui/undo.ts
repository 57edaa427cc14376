import { MINUTE_MS } from '../base/time.ts';
import type { Pane } from './pane.ts';
import type { Scene } from './view.ts';

const ANYWHERE_MS = 2 * MINUTE_MS;

export type Undo = () => Promise<void>;

/** What `u` can take back: markings, `done` and `later`. */
export class UndoStack {
  readonly #scene: Scene;
  /** The latest last. */
  #steps: { pane: Pane; atMs: number; undo: Promise<Undo | undefined> }[] = [];

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** A step counts from its key on, so a quick `u` waits for it. It is dropped if it fails, or changes nothing. */
  push(pane: Pane, work: Promise<Undo | undefined>): void {
    const step = { pane, atMs: this.#scene.now(), undo: work.catch(() => undefined) };
    this.#steps.push(step);
    step.undo.then((undo) => {
      if (!undo) this.#steps = this.#steps.filter((one) => one !== step);
    });
    this.#scene.background(work);
  }

  /** Whether the latest step is recent, or was taken in this pane. */
  isAtHand(pane: Pane): boolean {
    const latest = this.#steps.at(-1);
    return latest !== undefined && (this.#scene.now() - latest.atMs < ANYWHERE_MS || latest.pane === pane);
  }

  /** An undo that fails can be tried again. */
  async undo(): Promise<void> {
    const step = this.#steps.pop();
    const undo = await step?.undo;
    if (!step || !undo) return this.#scene.status.say('There is nothing to undo.');
    await undo().catch((error: unknown) => {
      this.#steps.push(step);
      throw error;
    });
  }
}

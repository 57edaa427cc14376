import type { Navigator } from './navigator.ts';
import type { Scene } from './view.ts';

/** Until a key shows that someone is there, looking up names stops at this many requests in all. */
const REQUESTS_AT_START = 14;
const AT_A_TIME = 20;

/** Looks up the names that the screen lacks, and no more. */
export class Labeller {
  /** False while nobody may be there, and requests count. */
  isFree: boolean;
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  #isBusy = false;

  constructor(scene: Scene, navigator: Navigator, isFree: boolean) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.isFree = isFree;
  }

  /** After a frame. `onFound` is called if there may be more to show. */
  find(onFound: () => void): void {
    const { client, workspace } = this.#scene;
    const { panes, main, sidebar } = this.#navigator;
    const most = this.isFree ? AT_A_TIME : REQUESTS_AT_START - client.requestsMade;
    if (this.#isBusy || most <= 0 || !workspace.isSettled || workspace.problem) return;
    const messages = panes.flatMap(({ visible }) => visible);
    const ids = [...new Set([...messages.map(({ conversationId }) => conversationId), ...sidebar.visible])];
    this.#isBusy = true;
    client
      .findLabels(main.visible, ids, most)
      .catch(() => false)
      .then((hasAsked) => {
        this.#isBusy = false;
        if (hasAsked) onFound();
      });
  }
}

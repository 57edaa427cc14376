import { type Field, LineField } from './field.ts';
import { ResultsView } from './list-views.ts';
import type { Navigator } from './navigator.ts';
import { Pane } from './pane.ts';
import type { Scene } from './view.ts';

/** The line for a query. An export is searched at each key, and the service only on Enter, since that takes requests. */
export class SearchBox implements Field {
  isOpen = false;
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #input = new LineField({ prompt: ' / ' });
  #latest: ResultsView | undefined;

  constructor(scene: Scene, navigator: Navigator) {
    this.#scene = scene;
    this.#navigator = navigator;
  }

  get room(): number {
    return this.#input.room;
  }

  open(): void {
    this.isOpen = true;
    this.#input.setValue('');
  }

  key(name: string, data: string): void {
    const before = this.#input.getValue();
    if (name === 'enter' || name === 'escape') {
      this.isOpen = false;
      if (name === 'enter' && this.#scene.workspace.isLive && before.trim()) this.#search();
      return;
    }
    if (name === 'up' && this.#latest) this.paste(before ? '' : (this.#latest.query ?? ''));
    else this.#input.handleInput(data);
    if (!this.#scene.workspace.isLive && this.#input.getValue() !== before) this.#search();
  }

  paste(text: string): void {
    this.#input.paste(text);
    if (!this.#scene.workspace.isLive) this.#search();
  }

  render(width: number): string[] {
    return this.isOpen ? this.#input.render(width) : [];
  }

  #search(): void {
    const { workspace, background, status } = this.#scene;
    const query = this.#input.getValue().trim();
    const view = new ResultsView(this.#scene, `Search: ${query}`, { kind: 'search', query });
    const pane = new Pane(view);
    this.#latest?.cancel();
    this.#latest = view;
    // Half a query may be no query, so an export's earlier results stay until there are new ones.
    if (workspace.isLive) this.#navigator.openList(pane);
    background(
      view.load().then((isDone) => {
        if (!isDone || workspace.isLive) return;
        status.say('');
        this.#navigator.openList(pane);
      }),
    );
  }
}

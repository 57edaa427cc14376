import { fuzzyFilter } from '@earendil-works/pi-tui';
import { foldAccents, startsWordOf } from '../base/text.ts';
import { span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import type { Dialog } from './dialogs.ts';
import { type Field, LineField } from './field.ts';
import type { Navigator } from './navigator.ts';
import { type Entry, keyOf } from './sidebar.ts';
import { gutter } from './text.ts';
import type { Scene } from './view.ts';

const MOST_ROWS = 10;
const STEPS: Record<string, number> = { down: 1, 'ctrl+n': 1, tab: 1, up: -1, 'ctrl+p': -1 };

/** Goes to a list or a conversation by a fuzzy name, or to a chat by anyone who is in it. */
export class Switcher implements Dialog, Field {
  readonly title = 'Go to';
  readonly field: Field = this;
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #input = new LineField({ prompt: '› ' });
  /** In the order that they had when it opened, so that no arrival changes what Enter does. */
  #entries: Entry[];
  /** The one that the arrows have picked. Otherwise the best match counts. */
  #picked: Entry | undefined;
  #lookUp: 'due' | 'running' | 'done' = 'due';

  constructor(scene: Scene, navigator: Navigator) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.#entries = navigator.sidebar.allEntries;
  }

  get room(): number {
    return this.#input.room;
  }

  render(painter: Painter, width: number, height: number): string[] {
    const matches = this.#matches();
    const selected = this.#indexIn(matches);
    const room = Math.min(height - 1, MOST_ROWS);
    const start = Math.max(0, selected - room + 1);
    const rows = matches.slice(start, start + room).map((entry, at) => {
      const name = painter.paint([span(this.#navigator.sidebar.nameOf(entry))]);
      return `${gutter(painter, start + at === selected, true)} ${name}`;
    });
    if (this.#lookUp === 'running') rows.push(painter.paint([span('  Looking up who is in your chats…', 'faint')]));
    else if (rows.length === 0) rows.push(painter.paint([span('  Nothing has that name.', 'faint')]));
    return [...this.#input.render(width), ...rows, ...Array<string>(room).fill('')].slice(0, room + 1);
  }

  key(name: string, data: string): boolean {
    const matches = this.#matches();
    const selected = this.#indexIn(matches);
    const [step, chosen] = [STEPS[name], matches[selected]];
    if (name === 'enter' && chosen) this.#navigator.open(chosen);
    if (name === 'escape' || name === 'enter') return name === 'escape' || Boolean(chosen);
    if (step) this.#picked = matches[selected + step] ?? chosen;
    else {
      this.#input.handleInput(data);
      this.#noteTyped();
    }
    return false;
  }

  paste(text: string): void {
    this.#input.paste(text);
    this.#noteTyped();
  }

  /** Any chat whose people are not known may be the one that is meant, whatever else matches. */
  #noteTyped(): void {
    const { workspace, background } = this.#scene;
    this.#picked = undefined;
    if (this.#lookUp !== 'due' || workspace.conversations.length === 0) return;
    this.#lookUp = 'running';
    background(
      workspace.chatNames.findAll(workspace.conversations).finally(() => {
        this.#lookUp = 'done';
      }),
    );
  }

  #indexIn(matches: Entry[]): number {
    return Math.max(0, this.#picked ? matches.indexOf(this.#picked) : 0);
  }

  #matches(): Entry[] {
    const { sidebar } = this.#navigator;
    const typed = this.#input.getValue();
    const known = new Set(this.#entries.map(keyOf));
    this.#entries = [...this.#entries, ...sidebar.allEntries.filter((entry) => !known.has(keyOf(entry)))];
    const hasPerson = (entry: Entry): boolean =>
      entry.kind === 'conversation' &&
      this.#scene.workspace.chatNames.peopleIn(entry.id).some((person) => startsWordOf(person, typed));
    const byName = fuzzyFilter(this.#entries, foldAccents(typed), (entry) => foldAccents(sidebar.nameOf(entry)));
    return [...new Set([...byName, ...this.#entries.filter(hasPerson)])];
  }
}

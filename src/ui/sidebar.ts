import { grouped } from '../base/text.ts';
import { type Span, span } from '../model/body/rich-text.ts';
import { placeName } from '../model/records.ts';
import { gutter, rule, spread } from './text.ts';
import type { Scene } from './view.ts';

/** A row: a list of messages from anywhere, or a conversation. */
export type Entry =
  | { kind: 'inbox' | 'waiting'; name: string }
  | { kind: 'search'; name: string; query: string }
  | { kind: 'conversation'; id: string };

export const keyOf = (entry: Entry): string =>
  entry.kind === 'conversation' ? entry.id : `${entry.kind} ${entry.name}`;

/** The sections and the conversations. Their order changes only when it is asked to. */
export class Sidebar {
  readonly sections: Entry[];
  /** The conversations in the latest frame. */
  visible: string[] = [];
  readonly #scene: Scene;
  #entries: Entry[];
  #entriesOf: unknown[] = [];
  #cursor = 0;
  #top = 0;
  #height = 10;

  constructor(scene: Scene, searches: ReadonlyMap<string, string>) {
    this.#scene = scene;
    this.sections = [
      scene.workspace.isLive ? { kind: 'inbox', name: 'Inbox' } : { kind: 'search', name: 'Latest', query: '' },
      { kind: 'waiting', name: 'Waiting' },
      ...[...searches].map(([name, query]) => ({ kind: 'search' as const, name, query })),
    ];
    this.#entries = this.sections;
  }

  /** Conversations with something unread come first, in the inbox's order. One that is new goes to the end. */
  get entries(): Entry[] {
    const { conversations, unread } = this.#scene.workspace;
    const of = [conversations, unread.summary];
    if (conversations.length === 0 || of.every((one, index) => one === this.#entriesOf[index])) return this.#entries;
    const known = new Set(this.#entries.map(keyOf));
    const ids = new Set([
      ...unread.summary.entries.keys(),
      ...unread.summary.unsearched.keys(),
      ...conversations.map((one) => one.conversationId),
    ]);
    const added = [...ids].flatMap((id) => (known.has(id) ? [] : { kind: 'conversation' as const, id }));
    [this.#entries, this.#entriesOf] = [[...this.#entries, ...added], of];
    return this.#entries;
  }

  get selected(): Entry {
    return this.entries[this.#cursor] as Entry;
  }

  nameOf(entry: Entry): string {
    return entry.kind === 'conversation' ? placeName(entry.id, this.#scene.client.labels) : entry.name;
  }

  sort(): void {
    const key = keyOf(this.selected);
    [this.#entries, this.#entriesOf] = [this.sections, []];
    this.select(key);
  }

  select(key: string): void {
    this.#cursor = Math.max(
      0,
      this.entries.findIndex((entry) => keyOf(entry) === key),
    );
  }

  move(rows: number): void {
    this.#cursor = Math.max(0, Math.min(this.entries.length - 1, this.#cursor + rows));
  }

  page(step: 1 | -1): void {
    this.move(step * (this.#height - 2));
  }

  render(width: number, height: number, isFocused: boolean, hasDraft: (conversationId: string) => boolean): string[] {
    const { painter } = this.#scene;
    const { entries, sections } = this;
    // A line stands between the sections and the conversations.
    const row = this.#cursor + Number(this.#cursor >= sections.length);
    this.#height = height;
    this.#top = Math.max(0, Math.min(row, Math.max(this.#top, row - height + 1), entries.length + 1 - height));
    const rows = [...sections, undefined, ...entries.slice(sections.length)].slice(this.#top, this.#top + height);
    this.visible = rows.flatMap((entry) => (entry?.kind === 'conversation' ? entry.id : []));
    return rows.map((entry, at) => {
      if (!entry) return rule(painter, width, 'faint');
      const badge = this.#badgeOf(entry);
      const name = span(this.nameOf(entry), ...(badge?.styles?.includes('strong') ? (['strong'] as const) : []));
      const draft = span(entry.kind === 'conversation' && hasDraft(entry.id) ? ' ✎' : '', 'good');
      const right = painter.paint([draft, ...(badge ? [span(' '), badge] : []), span(' ')]);
      return gutter(painter, at + this.#top === row, isFocused) + spread(painter.paint([name]), right, width - 1);
    });
  }

  #badgeOf(entry: Entry): Span | undefined {
    const { summary, isCut } = this.#scene.workspace.unread;
    const all = { unread: summary.inOrder.length, mentions: summary.mentions };
    const counts =
      entry.kind === 'inbox' ? all : entry.kind === 'conversation' ? summary.entries.get(entry.id) : undefined;
    if (!counts?.unread)
      return entry.kind === 'conversation' && summary.unsearched.has(entry.id) ? span('?', 'faint') : undefined;
    const amount = grouped(counts.unread) + (isCut ? '+' : '');
    return counts.mentions > 0 ? span(`@ ${amount}`, 'bad', 'strong') : span(amount, 'strong');
  }
}

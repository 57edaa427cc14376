import { grouped } from '../base/text.ts';
import { type Span, type Style, span } from '../model/body/rich-text.ts';
import { conversationIdOf } from '../model/links.ts';
import { inboxSectionOf, placeName } from '../model/records.ts';
import type { Listed } from './list-views.ts';
import { gutter, rule, spread } from './text.ts';
import type { Scene } from './view.ts';

/** A list of messages from anywhere. */
export type ListEntry = { name: string } & ({ kind: 'inbox' } | Listed);
export type Entry = ListEntry | { kind: 'conversation'; id: string };

export const keyOf = (entry: Entry): string =>
  entry.kind === 'conversation' ? entry.id : `${entry.kind} ${entry.name}`;

/** Within each of these, the most recently active conversation comes first. Pinned ones keep the config's order. */
const RANK = { pinned: 0, needsMe: 1, unread: 2, maybeUnread: 3, read: 4, ignored: 5 };

/** The lists, and then the conversations by how much they matter. The selection stays on its row's entry as they move. */
export class Sidebar {
  readonly sections: Entry[];
  /** The conversations in the latest frame. */
  visible: string[] = [];
  hidesRead = false;
  /** The conversations that have a draft. */
  drafted: ReadonlySet<string> = new Set();
  readonly #scene: Scene;
  /** The selected one does not sink when it is read, so that the next row is still the next to read. */
  #selected: { entry: Entry; rank: number };
  #ranked: { of: unknown[]; ranks: Map<string, number>; all: Entry[]; shown: Entry[] } | undefined;
  #top = 0;
  #height = 10;

  constructor(scene: Scene, searches: ReadonlyMap<string, string>) {
    const { isLive } = scene.workspace;
    const home: Entry = isLive ? { kind: 'inbox', name: 'Inbox' } : { kind: 'search', name: 'Latest', query: '' };
    this.#scene = scene;
    this.#selected = { entry: home, rank: RANK.ignored };
    this.sections = [
      home,
      { kind: 'waiting', name: 'Waiting' },
      { kind: 'later', name: 'Later' },
      ...[...searches].map(([name, query]) => ({ kind: 'search' as const, name, query })),
    ];
  }

  /** With those that are hidden. */
  get allEntries(): Entry[] {
    return this.#order().all;
  }

  get selected(): Entry {
    return this.#selected.entry;
  }

  nameOf(entry: Entry): string {
    return entry.kind === 'conversation' ? placeName(entry.id, this.#scene.client.labels) : entry.name;
  }

  select(entry: Entry): void {
    if (keyOf(entry) === keyOf(this.selected)) return;
    this.#selected = { entry, rank: this.#order().ranks.get(keyOf(entry)) ?? RANK.ignored };
  }

  move(rows: number): void {
    const { shown } = this.#order();
    this.select(shown[Math.max(0, Math.min(shown.length - 1, this.#cursor + rows))] as Entry);
  }

  page(step: 1 | -1): void {
    this.move(step * (this.#height - 2));
  }

  render(width: number, height: number, isFocused: boolean): string[] {
    const { painter } = this.#scene;
    const { sections } = this;
    // A line stands between the sections and the conversations.
    const all = [...sections, undefined, ...this.#order().shown.slice(sections.length)];
    const row = this.#cursor + Number(this.#cursor >= sections.length);
    this.#height = height;
    // While the keys are elsewhere it shows its top, where news rises to. A selection below that takes the last row.
    this.#top = isFocused ? Math.max(0, Math.min(row, Math.max(this.#top, row - height + 1), all.length - height)) : 0;
    const rows = all.slice(this.#top, this.#top + height);
    if (height > 0 && row >= this.#top + height) rows[height - 1] = all[row];
    this.visible = rows.flatMap((entry) => (entry?.kind === 'conversation' ? entry.id : []));
    const label = this.hidesRead ? [span('only unread', 'faint')] : [];
    return rows.map((entry) =>
      entry
        ? gutter(painter, entry === all[row], isFocused) + this.#rowOf(entry, width - 1)
        : rule(painter, width, 'faint', ...label),
    );
  }

  get #cursor(): number {
    return this.#order().shown.findIndex((entry) => keyOf(entry) === keyOf(this.selected));
  }

  #order(): { ranks: Map<string, number>; all: Entry[]; shown: Entry[] } {
    const { conversations, unread } = this.#scene.workspace;
    const { summary, settings } = unread;
    const of = [conversations, summary, this.#selected, this.hidesRead, [...this.drafted].join()];
    if (this.#ranked?.of.every((one, at) => one === of[at])) return this.#ranked;

    const selectedId = this.selected.kind === 'conversation' ? this.selected.id : undefined;
    const listed = conversations.map((one) => one.conversationId);
    const ids = [
      ...new Set([...settings.pinned, ...listed, ...summary.entries.keys(), ...(selectedId ? [selectedId] : [])]),
    ];
    const needing = this.#needingMe();
    const ranks = new Map(ids.map((id) => [id, this.#rankOf(id, needing)]));
    if (selectedId) this.#selected.rank = Math.min(this.#selected.rank, this.#rankOf(selectedId, needing));
    const rankOf = (id: string): number => (id === selectedId ? this.#selected.rank : (ranks.get(id) as number));
    ids.sort((a, b) => rankOf(a) - rankOf(b));

    const isShown = (id: string): boolean =>
      !this.hidesRead || id === selectedId || needing.has(id) || summary.entries.has(id) || summary.unsearched.has(id);
    const entriesOf = (some: string[]): Entry[] => [
      ...this.sections,
      ...some.map((id) => ({ kind: 'conversation' as const, id })),
    ];
    this.#ranked = { of, ranks, all: entriesOf(ids), shown: entriesOf(ids.filter(isShown)) };
    return this.#ranked;
  }

  /** Those with an unread mention or direct message that is neither answered nor done, a reminder that is due, or a draft. */
  #needingMe(): Set<string> {
    const { workspace, client } = this.#scene;
    const { summary, tags } = workspace.unread;
    const forMe = summary.inOrder.filter(
      ({ mentionsMe, conversationId }) =>
        inboxSectionOf(mentionsMe, client.labels.conversation(conversationId).conversationType) !== 'spaces',
    );
    const open = forMe.filter((message) => !workspace.hasAnswered(message) && !tags?.isDealtWith(message));
    return new Set([...open.map(({ conversationId }) => conversationId), ...this.#dueIn, ...this.drafted]);
  }

  /** The conversation of each reminder whose time has come. */
  get #dueIn(): string[] {
    const { tags } = this.#scene.workspace.unread;
    return tags?.later.filter((tag) => tags.isDue(tag)).map(({ id }) => conversationIdOf(id)) ?? [];
  }

  #rankOf(id: string, needing: ReadonlySet<string>): number {
    const { summary, settings } = this.#scene.workspace.unread;
    if (settings.pinned.has(id)) return RANK.pinned;
    if (needing.has(id)) return RANK.needsMe;
    if (summary.entries.has(id)) return RANK.unread;
    if (summary.unsearched.has(id)) return RANK.maybeUnread;
    return settings.ignored.has(id) ? RANK.ignored : RANK.read;
  }

  #rowOf(entry: Entry, width: number): string {
    const { painter, workspace } = this.#scene;
    const id = entry.kind === 'conversation' ? entry.id : '';
    const badge = this.#badgeOf(entry);
    const styles: Style[] = [];
    if (badge?.styles?.includes('strong')) styles.push('strong');
    if (workspace.unread.settings.pinned.has(id)) styles.push('place');
    const draft = span(this.drafted.has(id) ? ' ✎' : '', 'good');
    const right = painter.paint([draft, ...(badge ? [span(' '), badge] : []), span(' ')]);
    return spread(painter.paint([span(this.nameOf(entry), ...styles)]), right, width);
  }

  #badgeOf(entry: Entry): Span | undefined {
    const { summary, isCut, tags } = this.#scene.workspace.unread;
    const unreadBadge = (unread: number, mentions: number): Span => {
      const amount = grouped(unread) + (isCut ? '+' : '');
      return mentions > 0 ? span(`@ ${amount}`, 'bad', 'strong') : span(amount, 'strong');
    };
    const due = this.#dueIn;
    if (entry.kind === 'inbox' && summary.inOrder.length > 0)
      return unreadBadge(summary.inOrder.length, summary.mentions);
    if (entry.kind === 'later' && due.length > 0) return span(`${grouped(due.length)} due`, 'bad', 'strong');
    if (entry.kind === 'later' && tags?.later.length) return span(grouped(tags.later.length), 'faint');
    if (entry.kind !== 'conversation') return undefined;
    const counts = summary.entries.get(entry.id);
    if (counts) return unreadBadge(counts.unread, counts.mentions);
    if (due.includes(entry.id)) return span('due', 'bad', 'strong');
    return summary.unsearched.has(entry.id) ? span('?', 'faint') : undefined;
  }
}

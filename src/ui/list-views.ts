import { childOf, DONE } from '../base/system.ts';
import { count, grouped } from '../base/text.ts';
import { line, span } from '../model/body/rich-text.ts';
import { type HitFinder, hitFinder } from '../model/query/hits.ts';
import { placeName, type ShownMessage, withUnanswered } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import { OMITTED } from '../output/words.ts';
import { collect } from '../paging/paginate.ts';
import { type Drawer, drawerOf } from './drawer.ts';
import type { Drawn, Item, Scene, View } from './view.ts';

// The views that gather messages from many conversations.

const PAGE = 50;

function notes({ painter }: Scene, width: number, texts: string[], isAfterItems: boolean): string[] {
  const lines = painter.indented(
    texts.filter(Boolean).map((text) => line(span(text, 'faint'))),
    '',
    width,
  );
  return isAfterItems && lines.length > 0 ? ['', ...lines] : lines;
}

function drawListed({ painter, workspace }: Scene, drawer: Drawer, items: Item[], index: number): Drawn {
  const { message } = items[index] as Item;
  const placement = drawer.place(message, items[index - 1]?.message);
  const answered = workspace.hasAnswered(message) ? [drawer.hang + painter.paint([span('✓ You replied', 'good')])] : [];
  const headings = drawer.parts.headings(placement);
  return {
    above: [...(index > 0 && (headings.length > 0 || placement.thread) ? [''] : []), ...headings],
    body: [...drawer.parts.message(message, placement), ...answered],
  };
}

/** What is unread. It keeps its order, with what arrives going to the end, until it is sorted again. */
export class InboxView implements View {
  readonly title = 'Inbox';
  readonly isAtPresent = false;
  readonly #scene: Scene;
  #items: Item[] = [];
  #itemsOf: unknown;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  get note(): string {
    const { summary, isCut } = this.#scene.workspace.unread;
    const { length } = summary.inOrder;
    return length > 0
      ? `${grouped(length)}${isCut ? '+' : ''} unread in ${count(summary.entries.size, 'conversation')}`
      : '';
  }

  get items(): Item[] {
    const { unread } = this.#scene.workspace;
    if (unread.summary === this.#itemsOf) return this.#items;
    const kept = this.#items.filter(({ message }) => unread.has(message));
    const ids = new Set(kept.map(({ message }) => message.messageId));
    const added = unread.summary.inOrder.flatMap((message) => (ids.has(message.messageId) ? [] : { message }));
    [this.#items, this.#itemsOf] = [[...kept, ...added], unread.summary];
    return this.#items;
  }

  get updatedMs(): number | undefined {
    return this.#scene.workspace.updatedMs;
  }

  sort(): void {
    [this.#items, this.#itemsOf] = [[], undefined];
  }

  draw(index: number, width: number): Drawn {
    const { items } = this;
    const { entries } = this.#scene.workspace.unread.summary;
    const conversations = items
      .slice(Math.max(0, index - 1), index + 1)
      .flatMap(({ message }) => entries.get(message.conversationId) ?? []);
    const drawer = drawerOf(this.#scene, width, {
      transcript: 'inbox',
      inbox: { total: 0, totalComplete: true, conversations, unsearched: [] },
    });
    return drawListed(this.#scene, drawer, items, index);
  }

  ending(width: number): string[] {
    const { workspace, client } = this.#scene;
    const { summary, isCut, whyIncomplete } = workspace.unread;
    const isEmpty = this.items.length === 0;
    if (workspace.updatedMs === undefined)
      return notes(this.#scene, width, [workspace.problem ? 'Not loaded yet.' : 'Loading…'], false);
    const names = [...summary.unsearched.keys()].map((id) => placeName(id, client.labels));
    const texts = [
      isEmpty && !isCut && names.length === 0 && workspace.isSettled ? 'Nothing is unread.' : '',
      workspace.isSettled ? '' : 'Looking for what search cannot see…',
      whyIncomplete?.message ?? '',
      isCut ? 'More are unread. They load as you mark these read.' : '',
      names.length > 0 ? `Maybe unread, as search cannot see into them: ${names.join(', ')}. n opens them.` : '',
    ];
    return notes(this.#scene, width, texts, !isEmpty);
  }

  loadMore(): void {}

  reload(): void {
    this.sort();
  }
}

/** One of the client's lists, a page at a time: what is waiting, or a search. */
export class ResultsView implements View {
  readonly title: string;
  readonly isAtPresent = false;
  readonly query: string | undefined;
  items: Item[] = [];
  updatedMs: number | undefined;
  readonly #scene: Scene;
  #end: Omit<Page<never>, 'records'> = {};
  #findHits: HitFinder | undefined;
  #loading: AbortController | undefined;

  /** With no query, it lists what is waiting. */
  constructor(scene: Scene, title: string, query?: string) {
    this.#scene = scene;
    this.title = title;
    this.query = query;
  }

  get note(): string {
    const { size } = new Set(this.items.map(({ message }) => message.stretch ?? message.messageId));
    return this.updatedMs === undefined ? '' : `${grouped(size)}${this.#end.next ? '+' : ''}`;
  }

  get isLoading(): boolean {
    return this.#loading !== undefined;
  }

  /** Resolves to false if it was cancelled. */
  async load(pageToken?: string): Promise<boolean> {
    const { client, now } = this.#scene;
    this.cancel();
    const loading = childOf(new AbortController().signal);
    this.#loading = loading;
    try {
      const filters = { query: [this.query ?? ''] };
      const findHits = await hitFinder(client.termOf(filters));
      const pages: Pages<ShownMessage> =
        this.query === undefined
          ? client.waiting({ limit: Number.POSITIVE_INFINITY })
          : client.search(filters, { limit: PAGE, pageToken, signal: loading.signal });
      const { records, ...end } = await collect(pages);
      if (loading.signal.aborted) return false;
      const messages = this.query === undefined ? records.flatMap(withUnanswered) : records;
      this.items = [...(pageToken ? this.items : []), ...messages.map((message) => ({ message }))];
      [this.#end, this.#findHits, this.updatedMs] = [end, findHits, pageToken ? this.updatedMs : now()];
      return true;
    } catch (error) {
      if (loading.signal.aborted) return false;
      throw error;
    } finally {
      if (this.#loading === loading) this.#loading = undefined;
    }
  }

  cancel(): void {
    this.#loading?.abort(DONE);
  }

  draw(index: number, width: number): Drawn {
    const drawer = drawerOf(
      this.#scene,
      width,
      { transcript: this.query === undefined ? 'waiting' : 'context' },
      this.#findHits,
    );
    return drawListed(this.#scene, drawer, this.items, index);
  }

  ending(width: number): string[] {
    const { next, omits = [], whyIncomplete } = this.#end;
    const isEmpty = this.items.length === 0;
    const nothing = this.query === undefined ? 'Nothing is waiting on you.' : 'No messages found.';
    const texts =
      this.updatedMs === undefined
        ? [this.isLoading ? 'Loading…' : 'Not loaded. Ctrl-R tries again.']
        : [
            isEmpty ? nothing : '',
            next ? 'More load as you scroll down.' : '',
            whyIncomplete?.message ?? '',
            ...omits.map((one) => OMITTED[one]),
          ];
    return notes(this.#scene, width, texts, !isEmpty);
  }

  loadMore(end: 'start' | 'end'): void {
    if (end === 'end' && this.#end.next && !this.isLoading) this.#scene.background(this.load(this.#end.next));
  }

  reload(): void {
    this.#scene.background(this.load());
  }
}

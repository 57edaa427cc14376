import { childOf, DONE } from '../base/system.ts';
import { count, grouped } from '../base/text.ts';
import { line, span } from '../model/body/rich-text.ts';
import { type HitFinder, hitFinder } from '../model/query/hits.ts';
import { inboxSectionOf, placeName, type ShownMessage, withUnanswered } from '../model/records.ts';
import type { Page, Pages } from '../model/tools.ts';
import { OMITTED } from '../output/words.ts';
import { collect } from '../paging/paginate.ts';
import { type Drawer, drawerOf } from './drawer.ts';
import type { Drawn, Item, Scene, View } from './view.ts';

// The views that gather messages from many conversations.

const PAGE = 50;
const MOST_NAMED = 10;
const SECTIONS = ['mentions', 'direct', 'spaces'];
const NOTHING = {
  waiting: 'Nothing is waiting on you.',
  later: 'Nothing is put off. s puts off the selected thread or chat.',
  search: 'No messages found.',
};

export type Listed = { kind: 'waiting' | 'later'; query?: undefined } | { kind: 'search'; query: string };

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
  const states = [
    ...(workspace.hasAnswered(message) ? ['✓ You replied'] : []),
    ...(workspace.unread.tags?.isDone(message) ? ['✓ Done'] : []),
  ];
  const answered = states.length > 0 ? [drawer.hang + painter.paint([span(states.join('  '), 'good')])] : [];
  const headings = drawer.parts.headings(placement);
  return {
    above: [...(index > 0 && (headings.length > 0 || placement.thread) ? [''] : []), ...headings],
    body: [...drawer.parts.message(message, placement), ...answered],
  };
}

/** What is unread. Until it is sorted again it keeps its order, and what arrives goes to the end of its section. */
export class InboxView implements View {
  readonly title = 'Inbox';
  readonly isAtPresent = false;
  readonly hasNewsAtTop = true;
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
    const { workspace, client } = this.#scene;
    const { summary } = workspace.unread;
    if (summary === this.#itemsOf) return this.#items;
    const places = new Map(this.#items.map(({ message }, at) => [message.messageId, at]));
    const ranked = summary.inOrder.map((message) => {
      const { conversationType } = client.labels.conversation(message.conversationId);
      const section = SECTIONS.indexOf(inboxSectionOf(message.mentionsMe, conversationType));
      return { message, section, place: places.get(message.messageId) ?? places.size };
    });
    this.#items = ranked.sort((a, b) => a.section - b.section || a.place - b.place);
    this.#itemsOf = summary;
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
    const more = names.length > MOST_NAMED ? ` and ${grouped(names.length - MOST_NAMED)} more` : '';
    const texts = [
      isEmpty && !isCut && names.length === 0 && workspace.isSettled ? 'Nothing is unread.' : '',
      workspace.isSettled ? '' : 'Looking for what search cannot see…',
      whyIncomplete?.message ?? '',
      isCut ? 'More are unread. They load as you mark these read.' : '',
      names.length > 0
        ? `Maybe unread, as search cannot see into them: ${names.slice(0, MOST_NAMED).join(', ')}${more}. n opens them.`
        : '',
    ];
    return notes(this.#scene, width, texts, !isEmpty);
  }

  loadMore(): void {}

  reload(): void {
    this.sort();
  }
}

/** One of the client's lists, a page at a time: what is waiting, what is put off, or a search. */
export class ResultsView implements View {
  readonly title: string;
  readonly isAtPresent = false;
  readonly kind: Listed['kind'];
  readonly query: string | undefined;
  /** Whether it is known to have changed since it was loaded. */
  isStale = false;
  items: Item[] = [];
  updatedMs: number | undefined;
  readonly #scene: Scene;
  #end: Omit<Page<never>, 'records'> = {};
  #findHits: HitFinder | undefined;
  #loading: AbortController | undefined;

  constructor(scene: Scene, title: string, { kind, query }: Listed) {
    this.#scene = scene;
    this.title = title;
    this.kind = kind;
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
    this.isStale = false;
    try {
      const filters = { query: [this.query ?? ''] };
      const findHits = await hitFinder(client.termOf(filters));
      const pages: Pages<ShownMessage> =
        this.kind === 'search'
          ? client.search(filters, { limit: PAGE, pageToken, signal: loading.signal })
          : client[this.kind]({ limit: Number.POSITIVE_INFINITY });
      const { records, ...end } = await collect(pages);
      if (loading.signal.aborted) return false;
      const messages = this.kind === 'search' ? records : records.flatMap(withUnanswered);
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

  drop(isGone: (message: ShownMessage) => boolean): void {
    this.items = this.items.filter(({ message }) => !isGone(message));
  }

  cancel(): void {
    this.#loading?.abort(DONE);
  }

  draw(index: number, width: number): Drawn {
    const drawer = drawerOf(
      this.#scene,
      width,
      { transcript: this.kind === 'search' ? 'context' : 'waiting' },
      this.#findHits,
    );
    return drawListed(this.#scene, drawer, this.items, index);
  }

  ending(width: number): string[] {
    const { next, omits = [], whyIncomplete } = this.#end;
    const isEmpty = this.items.length === 0;
    const texts =
      this.updatedMs === undefined
        ? [this.isLoading ? 'Loading…' : 'Not loaded. Ctrl-R tries again.']
        : [
            isEmpty ? NOTHING[this.kind] : '',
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

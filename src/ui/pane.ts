import type { ShownMessage } from '../model/records.ts';
import type { Painter } from '../output/render/painter.ts';
import { broken, gutter } from './text.ts';
import type { Item, View } from './view.ts';

const GUTTER = 2;
const MOST_DRAWN_KEPT = 400;
/** More is loaded when the screen comes this many items from an end. */
const NEAR = 3;

interface Block {
  lines: string[];
  /** The first line of the message itself. */
  bodyAt: number;
}

/** A line of the content. It goes by a message and not by a number, so what loads above it moves nothing. */
interface Position {
  index: number;
  line: number;
}

/** A window on a view, with a cursor. It draws only the messages that are on the screen, however many there are. */
export class Pane<Shown extends View = View> {
  readonly view: Shown;
  /** The IDs of the messages that have been on the screen with every one of their lines. */
  readonly seen = new Set<string>();
  /** The messages in the latest frame. */
  visible: ShownMessage[] = [];
  /** Whether the latest frame had it, with nothing over it. */
  isWatched = false;
  /** Counts the user's moves, to tell whether there has been one since. */
  moves = 0;
  /** Whether it keeps to the end as messages arrive. */
  #isFollowing: boolean;
  /** For messages that have been shown in part: how many lines, from the first on. */
  readonly #shownLines = new Map<string, number>();
  readonly #drawn = new Map<number, Block>();
  #items: Item[] = [];
  #indexes = new Map<string, number>();
  #cursor = 0;
  #top: Position = { index: 0, line: 0 };
  /** A message to go to once it is loaded. The end, for null. */
  #wanted: ShownMessage | null | undefined;
  #wantedTop: (() => Item | undefined) | undefined;
  /** Items have come in above a cursor that was on the screen. */
  #isPushedDown = false;
  #size = { width: 80, height: 24 };

  constructor(view: Shown, startsAtEnd = false) {
    this.view = view;
    this.#isFollowing = startsAtEnd;
    this.#wanted = startsAtEnd ? null : undefined;
  }

  get selected(): Item | undefined {
    this.#sync();
    return this.#wanted ? { message: this.#wanted } : this.#items[this.#cursor];
  }

  get isFollowing(): boolean {
    return this.#isFollowing;
  }

  get showsEnd(): boolean {
    return this.visible.at(-1) === this.#items.at(-1)?.message;
  }

  /** For when anything that the messages are drawn from may have changed. */
  forgetDrawn(): void {
    this.#drawn.clear();
  }

  /** `top` names an earlier item to show too, if both fit. */
  goTo(message: ShownMessage, top?: () => Item | undefined): void {
    [this.#wanted, this.#wantedTop, this.#isFollowing] = [message, top, false];
  }

  /** Puts the cursor and the top of the pane on the first item, or on the one at `at`. */
  goToStart(at = 0): void {
    this.#sync();
    const index = Math.max(0, at);
    [this.#cursor, this.#top, this.#wanted, this.#isFollowing] = [index, { index, line: 0 }, undefined, false];
    this.view.loadMore('start');
  }

  goToEnd(): void {
    [this.#wanted, this.#isFollowing] = [null, this.view.isAtPresent];
    this.#sync();
    this.view.loadMore('end');
  }

  /** By a message, or within one that is taller than the pane. True if that reaches the end. */
  move(step: 1 | -1): boolean {
    this.#sync();
    [this.#wanted, this.#isFollowing] = [undefined, false];
    const { height } = this.#size;
    const from = this.#distanceTo(this.#cursor);
    const hidden = step > 0 ? from + this.#heightOf(this.#cursor) - height : -from;
    if (hidden > 0) this.#scroll(step * Math.min(hidden, height >> 1));
    else if (this.#items[this.#cursor + step]) {
      this.#cursor += step;
      this.#reveal(this.#cursor, step < 0);
    }
    return this.#afterMoving(step);
  }

  /** To the next item that `isNext` accepts, if there is one. */
  moveOn(isNext: (message: ShownMessage) => boolean): void {
    this.#sync();
    const next = this.#items.findIndex(({ message }, at) => at > this.#cursor && isNext(message));
    if (next < 0) return;
    this.#cursor = next;
    this.#reveal(next);
    this.#afterMoving(1);
  }

  page(step: 1 | -1): boolean {
    this.#sync();
    [this.#wanted, this.#isFollowing] = [undefined, false];
    const before = this.#top;
    this.#scroll(step * Math.max(1, this.#size.height - 2));
    const isStuck = before.index === this.#top.index && before.line === this.#top.line;
    this.#cursor = isStuck && step > 0 ? Math.max(0, this.#items.length - 1) : this.#firstWhole();
    return this.#afterMoving(step);
  }

  follow(): void {
    this.#isFollowing = this.view.isAtPresent;
  }

  /** Shows the next lines of the selected message, if it has any that have not been shown. */
  readOn(): boolean {
    const shown = this.#shownLines.get(this.selected?.message.messageId ?? '');
    if (!shown || this.#wanted !== undefined) return false;
    this.#top = { index: this.#cursor, line: this.#block(this.#cursor).bodyAt + shown - 1 };
    this.#isFollowing = false;
    return true;
  }

  /** `isWatched` is false where something covers it, so that nothing counts as seen. */
  render(painter: Painter, width: number, height: number, isFocused: boolean, isWatched: boolean): string[] {
    const isResized = width - GUTTER !== this.#size.width;
    const isShorter = height < this.#size.height;
    this.#size = { width: width - GUTTER, height };
    this.isWatched = isWatched;
    if (isResized) this.#shownLines.clear();
    if (isResized || this.#drawn.size > MOST_DRAWN_KEPT) this.forgetDrawn();
    this.#sync(true);
    this.#scroll(0);
    if (this.#isFollowing) this.#keepToEnd(isResized || isShorter);
    else if (isResized || isShorter || this.#isPushedDown) this.#reveal(this.#cursor);
    this.#isPushedDown = false;

    const lines: string[] = [];
    this.visible = [];
    for (let { index, line } = this.#top; lines.length < height && index <= this.#items.length; index++, line = 0) {
      const block = this.#block(index);
      const end = Math.min(block.lines.length, line + height - lines.length);
      for (let at = line; at < end; at++)
        lines.push(`${gutter(painter, index === this.#cursor && at >= block.bodyAt, isFocused)} ${block.lines[at]}`);
      const { message } = this.#items[index] ?? {};
      if (!message || end <= block.bodyAt) continue;
      this.visible.push(message);
      const { bodyAt } = block;
      if (isWatched) this.#noteShown(message, line - bodyAt, end - bodyAt, block.lines.length - bodyAt);
    }
    return lines;
  }

  /** `from` and `to` count from the message's first line. Lines after a gap do not count. */
  #noteShown({ messageId }: ShownMessage, from: number, to: number, length: number): void {
    const before = this.#shownLines.get(messageId) ?? 0;
    if (from > before || this.seen.has(messageId)) return;
    if (to < length) this.#shownLines.set(messageId, Math.max(before, to));
    else {
      this.#shownLines.delete(messageId);
      this.seen.add(messageId);
    }
  }

  #afterMoving(step: 1 | -1): boolean {
    const last = this.#items.length - 1;
    this.moves++;
    if (step < 0 ? this.#top.index < NEAR : this.#cursor > last - NEAR) this.view.loadMore(step < 0 ? 'start' : 'end');
    return step > 0 && this.#cursor >= last && this.#distanceTo(last) + this.#heightOf(last) <= this.#size.height;
  }

  /** Finds the cursor and the top again among items that have changed. */
  #sync(isDrawing = false): void {
    const { items } = this.view;
    if (items !== this.#items) {
      const old = this.#items;
      const [cursor, wasAtStart] = [this.#cursor, this.#top.index === 0 && this.#top.line === 0];
      const oldTop = this.#top.index;
      this.#items = items;
      this.#indexes = new Map();
      for (const [index, { message, replies = [] }] of items.entries())
        for (const { messageId } of [message, ...replies]) this.#indexes.set(messageId, index);
      // In place of one that is gone, the next that is left.
      const indexNow = (index: number): number => {
        const kept = old.slice(index).find(({ message }) => this.#indexes.has(message.messageId));
        return this.#indexes.get(kept?.message.messageId ?? '') ?? Math.max(0, Math.min(index, items.length - 1));
      };
      const top = indexNow(this.#top.index);
      const isSame = items[top]?.message.messageId === old[this.#top.index]?.message.messageId;
      const bodyAt = this.#drawn.get(this.#top.index)?.bodyAt;
      this.forgetDrawn();
      // What stands above a message can change with what is loaded before it.
      const shift = isSame && bodyAt !== undefined ? this.#block(top).bodyAt - bodyAt : 0;
      [this.#cursor, this.#top] = [indexNow(this.#cursor), { index: top, line: isSame ? this.#top.line + shift : 0 }];
      if (this.view.hasNewsAtTop && wasAtStart) this.#top = { index: 0, line: 0 };
      this.#isPushedDown ||= Boolean(this.view.hasNewsAtTop) && this.#cursor - this.#top.index > cursor - oldTop;
    }

    const wanted = this.#wanted === null ? items.length - 1 : this.#indexes.get(this.#wanted?.messageId ?? '');
    if (wanted === undefined || wanted < 0) return;
    this.#cursor = wanted;
    // Where that puts the top depends on a size that only drawing tells.
    if (!isDrawing) return;
    if (this.#wanted === null) this.#top = { index: items.length, line: 0 };
    else {
      const top = Math.min(wanted, this.#indexes.get(this.#wantedTop?.()?.message.messageId ?? '') ?? wanted);
      this.#top = { index: Math.max(top, wanted - this.#size.height), line: 0 };
      this.#scroll(-(this.#size.height >> 2));
      this.#reveal(wanted);
      this.#isFollowing =
        this.view.isAtPresent && wanted === items.length - 1 && this.#heightOf(wanted) <= this.#size.height;
    }
    this.#wanted = undefined;
  }

  /** The cursor stays on its message, so that a reply goes where it was meant to, until that leaves the screen. Then it goes to the latest. */
  #keepToEnd(keepsCursor: boolean): void {
    this.#top = { index: this.#items.length, line: 0 };
    this.#scroll(0);
    if (keepsCursor && this.#cursor < this.#items.length - 1) this.#reveal(this.#cursor);
    else if (this.#cursor < this.#top.index) this.#cursor = Math.max(0, this.#items.length - 1);
  }

  #firstWhole(): number {
    const { index, line } = this.#top;
    const isCut = line > this.#block(index).bodyAt && this.#distanceTo(index + 1) < this.#size.height - 1;
    return Math.max(0, Math.min(this.#items.length - 1, index + Number(isCut)));
  }

  /** Scrolls as little as shows all of an item, or else its start, or `itsEnd`. */
  #reveal(index: number, itsEnd = false): void {
    const { height } = this.#size;
    const isLast = index === this.#items.length - 1;
    const own = this.#heightOf(index) + (isLast ? this.#heightOf(index + 1) : 0);
    const from = this.#distanceTo(index);
    if (from >= 0 && from + own <= height) return;
    this.#top = { index, line: 0 };
    if (own <= height ? from > 0 : itsEnd) this.#scroll(own - height);
  }

  /** Lines from the top of the screen to an item's first. Far ones are not worked out: they are just off the screen. */
  #distanceTo(index: number): number {
    if (index < this.#top.index) return -this.#heightOf(index) - this.#top.line;
    let distance = -this.#top.line;
    for (let at = this.#top.index; at < index && distance <= this.#size.height; at++) distance += this.#heightOf(at);
    return distance;
  }

  /** Keeps within the content, and leaves no room empty at the bottom. */
  #scroll(lines: number): void {
    const last = this.#items.length;
    let { index, line } = this.#top;
    for (line += lines; index < last && line >= this.#heightOf(index); index++) line -= this.#heightOf(index);
    let below = -line;
    for (let at = index; at <= last && below < this.#size.height; at++) below += this.#heightOf(at);
    for (line -= Math.max(0, this.#size.height - below); line < 0 && index > 0; ) line += this.#heightOf(--index);
    this.#top = { index, line: Math.max(0, line) };
  }

  #heightOf(index: number): number {
    return this.#block(index).lines.length;
  }

  /** The view's ending stands as one more item after the last. */
  #block(index: number): Block {
    const known = this.#drawn.get(index);
    if (known) return known;
    const { width } = this.#size;
    const { above, body } = this.#items[index]
      ? this.view.draw(index, width)
      : { above: this.view.ending(width), body: [] };
    const heading = broken(above, width);
    const block = { lines: [...heading, ...broken(body, width)], bodyAt: heading.length };
    this.#drawn.set(index, block);
    return block;
  }
}

import { count, grouped } from '../base/text.ts';
import type { Marked } from '../chat/live/marking.ts';
import { type Message, placeName } from '../model/records.ts';
import { InboxView } from './list-views.ts';
import type { Navigator } from './navigator.ts';
import type { Pane } from './pane.ts';
import type { Undo, UndoStack } from './undo.ts';
import type { Scene } from './view.ts';

/** With fewer than this left of an inbox that was cut, more are fetched. */
const RUNNING_OUT = 100;

/** The keys that mark, and what they say. */
export class Marker {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #undos: UndoStack;

  constructor(scene: Scene, navigator: Navigator, undos: UndoStack) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.#undos = undos;
  }

  /** What has been on the screen in the inbox, or in the open conversation. */
  markSeen(): void {
    const { workspace, status } = this.#scene;
    const { conversation, list, seen } = this.#navigator;
    const { unread, marking } = workspace;
    if (!workspace.isLive) {
      status.say('An export has no read marks.');
      return;
    }
    if (!conversation && !(list.view instanceof InboxView)) {
      status.say('Open a conversation or the inbox to mark it.');
      return;
    }
    const shown = unread.summary.inOrder.filter(({ messageId }) => seen.has(messageId));
    const ids = conversation
      ? [conversation.view.timeline.place.conversationId]
      : [...new Set(shown.map(({ conversationId }) => conversationId))];
    if (unread.in(ids).length === 0) status.say('No unread message has been shown in full here.');
    else this.#mark(marking.markSeen(ids, seen, { setsAside: !conversation }), (marked) => this.#describe(marked));
  }

  markWhole(): void {
    const { conversationId } = this.#navigator;
    if (!conversationId) return;
    this.#mark(this.#scene.workspace.marking.markWhole(conversationId), (marked) => this.#describe(marked));
  }

  markAll(): void {
    const { marking, unread } = this.#scene.workspace;
    function describe({ messages: { length } }: Marked): string {
      const left = unread.summary.inOrder.length;
      const done = length > 0 ? `Marked ${grouped(length)} read; u undoes it.` : 'Nothing was marked.';
      return left > 0 ? `${done} Kept ${grouped(left)}: mentions, direct messages and what follows them.` : done;
    }
    this.#mark(marking.markAll(), describe, { skipsSeen: false });
  }

  /** Undoes the latest step. If that is old and was in another pane, marks unread from the selected read message instead. */
  undo(): void {
    const { workspace, background } = this.#scene;
    const { message } = this.#navigator.active.selected ?? {};
    const isUndo = !message || workspace.unread.has(message) || this.#undos.isAtHand(this.#navigator.main);
    background(isUndo ? this.#undos.undo() : this.#markUnread(workspace.unreadFrom(message)));
  }

  async #markUnread(messages: Message[], setAside: Message[] = []): Promise<void> {
    const { workspace, status } = this.#scene;
    if (messages.length + setAside.length === 0) return status.say('There is nothing to mark unread.');
    workspace.unread.bringBack(setAside);
    const { messages: unread, error } = await workspace.marking.markUnread(messages);
    const back = new Set([...unread, ...setAside].map(({ messageId }) => messageId));
    this.#moveOnIn(this.#navigator.main, ({ messageId }) => back.has(messageId));
    status.say(`Marked ${count(back.size, 'message')} unread.`);
    if (error) throw error;
  }

  #mark(marking: Promise<Marked>, describe: (marked: Marked) => string, { skipsSeen = true } = {}): void {
    const { status, workspace } = this.#scene;
    const pane = this.#navigator.main;
    const { moves } = pane;
    const finish = (marked: Marked): Undo | undefined => {
      const { messages, setAside, error } = marked;
      if (pane.moves === moves) this.#moveOnIn(pane, ({ messageId }) => !skipsSeen || !pane.seen.has(messageId));
      if (workspace.unread.isCut && workspace.unread.summary.inOrder.length < RUNNING_OUT) workspace.refresh();
      if (error) status.fail(error);
      else status.say(describe(marked));
      return messages.length + setAside.length > 0 ? () => this.#markUnread(messages, setAside) : undefined;
    };
    status.say('Marking…');
    this.#undos.push(pane, marking.then(finish));
  }

  /** After the user has marked, sorts the inbox and moves to the first message that `isNext` accepts. */
  #moveOnIn(pane: Pane, isNext: (message: Message) => boolean): void {
    if (pane !== this.#navigator.main || !(pane.view instanceof InboxView)) return;
    pane.view.sort();
    pane.goToStart(pane.view.items.findIndex(({ message }) => isNext(message)));
  }

  #describe({ messages, setAside, unsafe }: Marked): string {
    const { client, workspace } = this.#scene;
    const here = this.#navigator.conversation?.view.timeline.place.conversationId;
    const left = here ? (workspace.unread.summary.entries.get(here)?.unread ?? 0) : 0;
    const names = unsafe.map((id) => placeName(id, client.labels)).join(', ');
    const parts: string[] = [];
    if (setAside.length > 0) {
      parts.push(`Cleared ${grouped(messages.length + setAside.length)}; u undoes it.`);
      parts.push(`Chat shows ${grouped(setAside.length)} as unread until earlier ones are marked, as by A.`);
    } else if (messages.length > 0) parts.push(`Marked ${grouped(messages.length)} read; u undoes it.`);
    else if (!names) parts.push('Nothing was marked, as earlier messages have not been shown.');
    if (names)
      parts.push(`Not marked, as earlier messages may be unread too: ${names}. Open it and press M to mark it all.`);
    else if (left > 0)
      parts.push(`${grouped(left)} here ${left === 1 ? 'is' : 'are'} still unread; n goes to the next.`);
    return parts.join(' ');
  }
}

import { count, grouped } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import type { Marked } from '../chat/live/marking.ts';
import { type Message, placeName } from '../model/records.ts';
import { InboxView } from './list-views.ts';
import type { Navigator } from './navigator.ts';
import type { Pane } from './pane.ts';
import type { Scene } from './view.ts';

const UNDO_ANYWHERE_MS = 2 * MINUTE_MS;

/** The keys that mark, and what they say. */
export class Marker {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  /** Each marking that can be undone, the latest last. */
  readonly #done: { pane: Pane; atMs: number; messages: Promise<Message[]> }[] = [];

  constructor(scene: Scene, navigator: Navigator) {
    this.#scene = scene;
    this.#navigator = navigator;
  }

  /** What has been on the screen in the inbox, or in the open conversation. */
  markSeen(): void {
    const { workspace, status } = this.#scene;
    const { conversation, list, seen } = this.#navigator;
    const { summary } = workspace.unread;
    if (!workspace.isLive) {
      status.say('An export has no read marks.');
      return;
    }
    if (!conversation && !(list.view instanceof InboxView)) {
      status.say('Open a conversation or the inbox to mark it.');
      return;
    }
    const shown = summary.inOrder.flatMap(({ messageId, conversationId }) =>
      seen.has(messageId) ? conversationId : [],
    );
    const ids = conversation ? [conversation.view.timeline.place.conversationId] : [...new Set(shown)];
    if (!ids.some((id) => summary.entries.has(id) || summary.unsearched.has(id))) {
      status.say('No unread message has been shown in full here.');
      return;
    }
    this.#mark(workspace.marking.markSeen(ids, seen));
  }

  markWhole(): void {
    const { conversationId } = this.#navigator;
    if (conversationId) this.#mark(this.#scene.workspace.marking.markWhole(conversationId));
  }

  /** Undoes the latest marking. If that is old and was in another pane, marks unread from the selected read message instead. */
  undo(): void {
    const { workspace, status, background, now } = this.#scene;
    const { message } = this.#navigator.active.selected ?? {};
    const latest = this.#done.at(-1);
    const isUndo =
      latest &&
      (now() - latest.atMs < UNDO_ANYWHERE_MS ||
        latest.pane === this.#navigator.main ||
        !message ||
        workspace.unread.has(message));
    if (isUndo) this.#done.pop();
    const messages = isUndo ? latest.messages : Promise.resolve(message ? workspace.unreadFrom(message) : []);
    background(
      messages.then(async (some) => {
        if (some.length === 0) return status.say('There is nothing to mark unread.');
        const { messages: unread, error } = await workspace.marking.markUnread(some);
        this.#moveOnIn(this.#navigator.main, ({ messageId }) => unread.some((one) => one.messageId === messageId));
        status.say(`Marked ${count(unread.length, 'message')} unread.`);
        if (error) throw error;
      }),
    );
  }

  #mark(marking: Promise<Marked>): void {
    const { status, background, workspace } = this.#scene;
    const pane = this.#navigator.main;
    const { moves } = pane;
    const entry = {
      pane,
      atMs: this.#scene.now(),
      messages: marking.then(
        ({ messages }) => messages,
        () => [],
      ),
    };
    this.#done.push(entry);
    entry.messages.then(
      ({ length }) => length === 0 && this.#done.includes(entry) && this.#done.splice(this.#done.indexOf(entry), 1),
    );
    status.say('Marking…');
    background(
      marking.then((marked) => {
        if (pane.moves === moves) this.#moveOnIn(pane, ({ messageId }) => !pane.seen.has(messageId));
        if (workspace.unread.isCut && workspace.unread.summary.inOrder.length < 100) workspace.refresh();
        status.say(this.#describe(marked));
        if (marked.error) throw marked.error;
      }),
    );
  }

  /** After the user has marked, sorts the inbox and moves to the first message that `isNext` accepts. */
  #moveOnIn(pane: Pane, isNext: (message: Message) => boolean): void {
    if (pane !== this.#navigator.main || !(pane.view instanceof InboxView)) return;
    pane.view.sort();
    pane.goToStart(pane.view.items.findIndex(({ message }) => isNext(message)));
  }

  #describe({ messages, found, unsafe }: Marked): string {
    const { client, workspace } = this.#scene;
    const { summary } = workspace.unread;
    const here = this.#navigator.conversation?.view.timeline.place.conversationId;
    const left = here ? (summary.entries.get(here)?.unread ?? 0) : 0;
    const names = unsafe.map((id) => placeName(id, client.labels)).join(', ');
    return [
      messages.length > 0
        ? `Marked ${grouped(messages.length)} read; u undoes it.`
        : names
          ? ''
          : 'Nothing was marked, as earlier messages have not been shown.',
      found > 0
        ? `Found ${grouped(found)} more that search cannot see${here ? '' : '; what comes after them stays unread until you have seen them'}.`
        : '',
      left > 0 && !names ? `${grouped(left)} here ${left === 1 ? 'is' : 'are'} still unread; n goes to the next.` : '',
      names ? `Not marked, as earlier messages may be unread too: ${names}. Open it and press M to mark it all.` : '',
    ]
      .filter(Boolean)
      .join(' ');
  }
}

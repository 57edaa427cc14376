import { covers, type Tag } from '../chat/marks/tags.ts';
import { type Place, parsePlace, placeId } from '../model/links.ts';
import { placeName, type ShownMessage } from '../model/records.ts';
import { fullTime } from '../output/render/dates.ts';
import { InboxView, ResultsView } from './list-views.ts';
import type { Navigator } from './navigator.ts';
import type { Undo, UndoStack } from './undo.ts';
import type { Scene } from './view.ts';

/** What `d` or `s` is about. */
export interface Target {
  place: Place;
  name: string;
  message?: ShownMessage;
}

const isIn = ({ conversationId, threadId }: Place, message: ShownMessage): boolean =>
  threadId ? message.threadId === threadId : message.conversationId === conversationId;

/** The keys for `done` and `later`, and what they say. */
export class Tagger {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #undos: UndoStack;

  constructor(scene: Scene, navigator: Navigator, undos: UndoStack) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.#undos = undos;
  }

  /** The selected message's thread or chat, or else the selected conversation. */
  get target(): Target | undefined {
    const { client, workspace } = this.#scene;
    const { focus, sidebar, active, conversationId } = this.#navigator;
    if (!conversationId || (focus === 'sidebar' && sidebar.selected.kind !== 'conversation')) return undefined;
    const message = focus === 'sidebar' ? undefined : active.selected?.message;
    const place = message ? workspace.replyPlaceOf(message) : { conversationId };
    const name = placeName(conversationId, client.labels);
    return { place, message, name: place.threadId ? `the thread in ${name}` : name };
  }

  /** In a list, the cursor moves on at once, so that the next key is not about the same place. */
  tag(kind: Tag['kind'], target: Target, until?: string): void {
    const { list, conversation, focus, main } = this.#navigator;
    if (!conversation && focus === 'main') list.moveOn((message) => !isIn(target.place, message));
    this.#undos.push(main, this.#add(kind, target, until));
  }

  async #add(kind: Tag['kind'], { place, message, name }: Target, until: string | undefined): Promise<Undo> {
    const { client, workspace, status } = this.#scene;
    // A reminder is of the message itself, where its ID tells its thread.
    const isExact = message && (!place.threadId || parsePlace(message.messageId)?.threadId === place.threadId);
    const wheres = [isExact ? message.messageId : placeId(place)];
    const tags = await client.tag({ kind, wheres, until });
    const { view } = this.#navigator.list;
    // Loading the waiting list again would take several requests.
    const canDrop = view instanceof ResultsView && view.kind === 'waiting';
    if (canDrop) view.drop((one) => isIn(place, one) && tags.some((tag) => covers(tag, one)));
    this.#navigator.noteTagsChanged(canDrop ? view : undefined);
    workspace.unread.reloadTags();

    const when = tags[0]?.until ? ` until ${fullTime(new Date(tags[0].until))}` : '';
    const hint = view instanceof InboxView && message && workspace.unread.has(message) ? ' m marks it read.' : '';
    status.say(kind === 'done' ? `Done: ${name}; u undoes it.${hint}` : `Put off${when}: ${name}; u undoes it.`);
    return async () => {
      await client.tag({ kind, wheres, undo: true });
      workspace.unread.reloadTags();
      this.#navigator.noteTagsChanged();
      status.say(`No longer ${kind === 'done' ? 'done' : 'put off'}: ${name}.`);
    };
  }
}

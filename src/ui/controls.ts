import { count } from '../base/text.ts';
import type { Place } from '../model/links.ts';
import type { Composer } from './composer.ts';
import { confirmation, confirmationOver, keyHelp, strayText } from './dialogs.ts';
import { type Action, actionOf, HELP, NEW_LINE } from './keys.ts';
import { LaterDialog } from './later-dialog.ts';
import { Marker } from './marker.ts';
import type { Navigator } from './navigator.ts';
import type { SearchBox } from './search-box.ts';
import { type Outlets, Sharer } from './sharer.ts';
import { Switcher } from './switcher.ts';
import { Tagger, type Target } from './tagger.ts';
import { TimelineView } from './timeline-view.ts';
import { UndoStack } from './undo.ts';
import type { Scene } from './view.ts';

const MARK_ALL =
  'Mark everything read, but for mentions of you and direct messages? That includes what you have not seen. u undoes it.';

/** What keys can do beyond the panes. */
export interface Surroundings extends Outlets {
  quit(discardsDrafts: boolean): void;
  /** Resolves to the text as the user's own editor left it. */
  edit(text: string): Promise<string>;
}

/** Turns keys into what they ask for. */
export class Controls {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #composer: Composer;
  readonly #searchBox: SearchBox;
  readonly #around: Surroundings;
  readonly #marker: Marker;
  readonly #tagger: Tagger;
  readonly #sharer: Sharer;
  #isQuitting = false;

  constructor(scene: Scene, navigator: Navigator, composer: Composer, searchBox: SearchBox, around: Surroundings) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.#composer = composer;
    this.#searchBox = searchBox;
    this.#around = around;
    const undos = new UndoStack(scene);
    this.#marker = new Marker(scene, navigator, undos);
    this.#tagger = new Tagger(scene, navigator, undos);
    this.#sharer = new Sharer(scene, navigator, around);
  }

  /** Where `r` and `i` would write. */
  get targets(): { reply?: Place; write?: Place } {
    const { conversationId, active, thread, focus, isOpening } = this.#navigator;
    if (isOpening) return {};
    const message = focus === 'sidebar' ? undefined : active.selected?.message;
    const inThread = focus === 'thread' ? thread?.view.timeline.place : undefined;
    return {
      reply: inThread ?? (message && this.#scene.workspace.replyPlaceOf(message)),
      write: conversationId ? { conversationId } : undefined,
    };
  }

  key(name: string, data: string): void {
    const action = actionOf(name);
    // Whoever goes on must not have the program end, or ask about it, in the middle of a word.
    if (this.#isQuitting && (action !== 'quit' || this.#composer.draft || this.#searchBox.isOpen)) {
      this.#isQuitting = false;
      this.#scene.status.say('Not quitting.');
    }
    if (this.#composer.draft) this.#whileWriting(name, data);
    else if (this.#searchBox.isOpen) this.#searchBox.key(name, data);
    else if (action) this.#actions[action]();
  }

  /** Waits for what is being sent, unless it is asked twice. It asks what is to become of any drafts. */
  quit(): void {
    const { unsent, sending } = this.#composer;
    if (sending && !this.#isQuitting) {
      this.#isQuitting = true;
      this.#scene.status.say('Quitting once the message is sent…');
      this.#scene.background(sending.then(() => this.#isQuitting && this.quit()));
      return;
    }
    this.#isQuitting = false;
    const { length } = unsent;
    const { ask, quit } = this.#around;
    const drafts = `You have ${count(length, 'draft')} that ${length === 1 ? 'is' : 'are'} not sent.`;
    if (length === 0) quit(false);
    else if (this.#composer.draft)
      ask(
        confirmationOver(this.#composer, 'Quit', `${drafts} Quit and discard? Ctrl-C quits and keeps.`, () =>
          quit(true),
        ),
      );
    else
      ask(
        confirmation('Quit', `${drafts} Quit and discard?`, [
          ['y', 'discard', () => quit(true)],
          ['k', 'keep for the next start', () => quit(false)],
        ]),
      );
  }

  readonly #actions: Record<Action, () => void> = {
    down: () => this.#move('move', 1),
    up: () => this.#move('move', -1),
    pageDown: () => this.#move('page', 1),
    pageUp: () => this.#move('page', -1),
    start: () =>
      this.#isInSidebar ? this.#navigator.sidebar.move(Number.NEGATIVE_INFINITY) : this.#navigator.active.goToStart(),
    end: () => (this.#isInSidebar ? this.#navigator.sidebar.move(Number.POSITIVE_INFINITY) : this.#goToEnd()),
    left: () => this.#navigator.shiftFocus(-1, false),
    right: () => this.#navigator.shiftFocus(1, false),
    nextPane: () => this.#navigator.shiftFocus(1, true),
    previousPane: () => this.#navigator.shiftFocus(-1, true),
    open: () => this.#navigator.descend(),
    back: () => this.#navigator.back(),
    next: () =>
      this.#navigator.next() ||
      this.#scene.status.say(this.#scene.workspace.updatedMs ? 'Nothing is unread.' : 'Still loading.'),
    switch: () => this.#around.ask(new Switcher(this.#scene, this.#navigator)),
    search: () => this.#searchBox.open(),
    reply: () => this.#write('reply'),
    write: () => this.#write('write'),
    editor: () => this.#write(this.targets.reply ? 'reply' : 'write') && this.#edit(),
    editDraft: () => this.#editDraft(),
    markSeen: () => this.#marker.markSeen(),
    markWhole: () => this.#marker.markWhole(),
    markAll: () =>
      this.#around.ask(confirmation('Mark all read', MARK_ALL, [['y', 'yes', () => this.#marker.markAll()]])),
    done: () => this.#withTarget((target) => this.#tagger.tag('done', target)),
    later: () =>
      this.#withTarget((target) =>
        this.#around.ask(
          new LaterDialog(this.#scene, target.name, (until) => this.#tagger.tag('later', target, until)),
        ),
      ),
    undo: () => this.#marker.undo(),
    browse: () => this.#sharer.openInChat(),
    copy: () => this.#sharer.copyChatLink(),
    openLink: () => this.#sharer.openLink(),
    copyText: () => this.#sharer.copyText(),
    onlyUnread: () => {
      const { sidebar } = this.#navigator;
      sidebar.hidesRead = !sidebar.hidesRead;
    },
    zoom: () => {
      this.#navigator.isZoomed = !this.#navigator.isZoomed;
    },
    refresh: () => {
      this.#scene.workspace.refresh();
      for (const { view } of this.#navigator.panes) view.reload();
      this.#navigator.sort();
    },
    help: () => this.#around.ask(keyHelp(HELP)),
    quit: () => this.quit(),
  };

  #withTarget(use: (target: Target) => void): void {
    const { target } = this.#tagger;
    if (target) use(target);
    else this.#scene.status.say('Select a message or a conversation first.');
  }

  /** One from an earlier run is shown in its place, since nothing else says what it answers. */
  #editDraft(): void {
    const draft = this.#composer.nextToEdit;
    if (!draft) return;
    if (!draft.about) this.#navigator.openPlace(draft.place);
    this.#composer.open(draft.place, draft.about);
  }

  get #isInSidebar(): boolean {
    return this.#navigator.focus === 'sidebar';
  }

  #move(how: 'move' | 'page', step: 1 | -1): void {
    const { sidebar, active } = this.#navigator;
    if (this.#isInSidebar) sidebar[how](step);
    else if (active[how](step)) active.follow();
  }

  #goToEnd(): void {
    const { active } = this.#navigator;
    const timeline = active.view instanceof TimelineView ? active.view.timeline : undefined;
    if (timeline?.hasLater) this.#scene.background(timeline.reach().then(() => active.goToEnd()));
    else active.goToEnd();
  }

  #write(kind: 'reply' | 'write'): boolean {
    const place = this.targets[kind];
    if (!place) {
      const missing = kind === 'reply' ? 'No message is selected to reply to.' : 'No conversation is open to write in.';
      this.#around.ask(strayText(this.#navigator.isOpening ? 'The conversation has not opened yet.' : missing));
      return false;
    }
    const about = this.#navigator.active.selected?.message;
    if (kind === 'write' && place.conversationId !== this.#navigator.conversation?.view.timeline.place.conversationId)
      this.#navigator.openPlace(place);
    this.#composer.open(place, about);
    return true;
  }

  #whileWriting(name: string, data: string): void {
    const composer = this.#composer;
    if (NEW_LINE.includes(name)) composer.paste('\n');
    else if (name === 'ctrl+g') this.#edit();
    else if (name === 'tab' && !composer.isCompleting && !composer.awaitsMembers) composer.paste('\t');
    else if (composer.isCompleting || (name !== 'enter' && name !== 'escape')) composer.type(data);
    else if (name === 'escape') composer.close();
    else if (composer.awaitsMembers)
      this.#scene.status.say('Looking up the members. Pick one, or type a space to mention nobody.');
    else if (composer.draft?.problem?.kind !== 'unknownOutcome') this.#send();
    else
      this.#around.ask(
        confirmationOver(
          composer,
          'Send it again?',
          'It may have been sent already, and would then appear twice.',
          () => this.#send(),
        ),
      );
  }

  #send(): void {
    const { draft } = this.#composer;
    const { conversation, thread } = this.#navigator;
    const pane = draft?.place.threadId ? thread : conversation;
    const { conversationId, threadId } = pane?.view.timeline.place ?? {};
    const isShown =
      draft?.text.trim() && conversationId === draft.place.conversationId && threadId === draft.place.threadId;
    this.#composer.send();
    // One's own message should come into sight, but not at the price of scrolling past what is unread.
    if (isShown && pane?.showsEnd) pane.follow();
  }

  #edit(): void {
    const { draft } = this.#composer;
    if (!draft) return;
    const { text: before } = draft;
    // A send that fails meanwhile puts its text in front.
    const take = (text: string): void => {
      const returned = draft.text.slice(0, draft.text.length - before.length).trimEnd();
      this.#composer.setText(draft, returned ? `${returned}\n${text}` : text);
    };
    this.#scene.background(this.#around.edit(before).then(take));
  }
}

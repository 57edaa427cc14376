import { count } from '../base/text.ts';
import { chatUrl } from '../model/links.ts';
import type { ShownMessage } from '../model/records.ts';
import { type Dialog, picker } from './dialogs.ts';
import { linksIn, textsIn } from './message-content.ts';
import type { Navigator } from './navigator.ts';
import type { Scene } from './view.ts';

export interface Outlets {
  ask(dialog: Dialog): void;
  copy(text: string): void;
  /** Resolves to whether a browser was started. */
  browse(url: string): Promise<boolean>;
}

/** The keys that hand something to the browser or the clipboard. */
export class Sharer {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #outlets: Outlets;

  constructor(scene: Scene, navigator: Navigator, outlets: Outlets) {
    this.#scene = scene;
    this.#navigator = navigator;
    this.#outlets = outlets;
  }

  openInChat(): void {
    const url = this.#chatUrl;
    if (url) this.#browse(url);
  }

  copyChatLink(): void {
    const url = this.#chatUrl;
    if (url) this.#copy(url, url);
  }

  /** Even a single link is shown first, since someone else chose it. */
  openLink(): void {
    const { client, status } = this.#scene;
    const links = this.#message ? linksIn(this.#message, client.labels) : [];
    if (links.length > 0) this.#outlets.ask(picker('Open a link', links, (url) => this.#browse(url)));
    else status.say(this.#message ? 'This message has no web link. o opens it in Chat.' : 'No message is selected.');
  }

  copyText(): void {
    const { client, status } = this.#scene;
    const texts = this.#message ? textsIn(this.#message, client.labels) : [];
    const copy = (text: string): void => this.#copy(text, `${count(text.split('\n').length, 'line')}.`);
    if (texts.length > 1) this.#outlets.ask(picker('Copy', texts, copy));
    else if (texts[0]) copy(texts[0].value);
    else status.say(this.#message ? 'This message has no text.' : 'No message is selected.');
  }

  get #message(): ShownMessage | undefined {
    const { focus, active } = this.#navigator;
    return focus === 'sidebar' ? undefined : active.selected?.message;
  }

  get #chatUrl(): string | undefined {
    const { conversationId: id } = this.#navigator;
    return this.#message?.url ?? (id && chatUrl(id, this.#scene.client.labels.conversation(id).conversationType));
  }

  #copy(text: string, what: string): void {
    this.#outlets.copy(text);
    this.#scene.status.say(`Copied ${what}`);
  }

  #browse(url: string): void {
    const { background, status } = this.#scene;
    background(this.#outlets.browse(url).then((isOpen) => status.say(isOpen ? 'Opened in your browser.' : url)));
  }
}

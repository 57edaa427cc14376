import { AppError } from '../base/errors.ts';
import type { Env } from '../base/system.ts';
import { count } from '../base/text.ts';
import { MINUTE_MS } from '../base/time.ts';
import type { Tag } from '../chat/marks/tags.ts';
import { conversationIdOf } from '../model/links.ts';
import { placeName, type ShownMessage } from '../model/records.ts';
import type { Exec } from '../output/exec.ts';
import { CommandQueue } from '../output/notify/command-queue.ts';
import { alertOf, lineOf, type Notice, noticeOf } from '../output/notify/notice.ts';
import { Storms } from '../output/notify/storms.ts';
import { senderSpans, threadSpans } from '../output/render/message.ts';
import type { Navigator } from './navigator.ts';
import type { Screen } from './screen.ts';
import type { Scene } from './view.ts';

/** A terminal keeps the focus when its user walks away, so only a recent key shows that someone is looking. */
const LOOKING_MS = MINUTE_MS;
const SUMMARY_WIDTH = 40;

/** Tells the user of what arrives: by the bell, the title, the status line, the desktop and their own command. */
export class Notifier {
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #screen: Screen;
  readonly #env: Env;
  readonly #storms = new Storms();
  readonly #commands: CommandQueue | undefined;
  /** Undefined while the terminal lacks the focus. */
  #presentMs: number | undefined;
  /** Of the latest notification, until the user is back. */
  #headline = '';

  constructor(scene: Scene, navigator: Navigator, screen: Screen, { env, exec }: { env: Env; exec?: Exec }) {
    const { client, background } = scene;
    this.#scene = scene;
    this.#navigator = navigator;
    this.#screen = screen;
    this.#env = env;
    this.#presentMs = scene.now();
    function onFailure(how: string, { conversationId }: ShownMessage): void {
      const where = placeName(conversationId, client.labels);
      background(Promise.reject(new AppError('failure', `[notify] exec ${how} for a message in ${where}.`, '')));
    }
    this.#commands = exec && new CommandQueue(exec, client.labels, onFailure);
  }

  get title(): string {
    const { mentions } = this.#scene.workspace.unread.summary;
    const name = mentions > 0 ? `(${count(mentions, 'mention')}) chatmcp` : 'chatmcp';
    return this.#headline ? `${name} · ${this.#headline}` : name;
  }

  /** The messages for which the user's command has not ended. */
  get unfinished(): number {
    return this.#commands?.unfinished ?? 0;
  }

  notePresence(isPresent: boolean): void {
    this.#presentMs = isPresent ? this.#scene.now() : undefined;
    if (isPresent) this.#headline = '';
  }

  noteArrival(message: ShownMessage, fitsRule: boolean): void {
    if (fitsRule) this.#commands?.add(message);
    if (!fitsRule) this.#nameThread(message);
    else if (!this.#isLookingAt(message)) this.#storms.add([message], this.#scene.now());
  }

  /** After each poll. What has been held back, and was read meanwhile, no longer rings. */
  flush(): void {
    const { client, workspace, now } = this.#scene;
    const notice = noticeOf(
      this.#storms.takeDue(now(), (message) => workspace.unread.mayHave(message)),
      client.labels,
    );
    if (!notice) return;
    this.#navigator.announced = notice.message;
    this.#show(notice, 'n opens it');
  }

  noteDue(tags: Tag[]): void {
    const names = new Set(tags.map(({ id }) => placeName(conversationIdOf(id), this.#scene.client.labels)));
    this.#show({ headline: `Back from Later: ${[...names].join(', ')}`, text: '' }, 'See Waiting');
  }

  #show(notice: Notice, hint: string): void {
    this.#headline = notice.headline;
    this.#scene.status.alert(lineOf(notice), hint);
    this.#screen.alert(alertOf(notice, this.#env));
  }

  #isLookingAt(message: ShownMessage): boolean {
    const isPresent = this.#presentMs !== undefined && this.#scene.now() - this.#presentMs < LOOKING_MS;
    return isPresent && this.#screen.isOn && this.#navigator.isFollowing(message);
  }

  /** A reply in the open conversation is named, since its thread may be folded far above. */
  #nameThread(message: ShownMessage): void {
    const { client, status } = this.#scene;
    const { conversation, thread } = this.#navigator;
    if (!message.threadedReply || thread?.view.timeline.place.threadId === message.threadId) return;
    const start = conversation?.view.timeline.messages.find((one) => one.threadId === message.threadId);
    const who = senderSpans(message, client.labels)[0]?.text;
    if (start)
      status.say(`${who} replied in the thread of ${threadSpans(start, client.labels, SUMMARY_WIDTH)[0]?.text}`);
  }
}

import { compositeTuiLine } from '@earendil-works/pi-tui';
import type { Choice, Question } from '../base/approval.ts';
import { AppError, hasKind, usageError } from '../base/errors.ts';
import { abortable, type Clock } from '../base/system.ts';
import { count, grouped } from '../base/text.ts';
import { MINUTE_MS, SECOND_MS } from '../base/time.ts';
import type { Client } from '../chat/client.ts';
import { withoutEscapes } from '../chat/send/compose.ts';
import type { ClientEvents } from '../chat/settings.ts';
import { line, span } from '../model/body/rich-text.ts';
import { placeName, type ShownMessage } from '../model/records.ts';
import { senderSpans, threadSpans } from '../output/render/message.ts';
import { Painter } from '../output/render/painter.ts';
import type { Terminal } from '../output/terminal.ts';
import { Composer, type Draft } from './composer.ts';
import { Controls, type Surroundings } from './controls.ts';
import { ApprovalDialog, type Dialog, framed, strayText } from './dialogs.ts';
import { DraftFiles, unsentText } from './draft-files.ts';
import type { Field } from './field.ts';
import type { Paste } from './keyboard.ts';
import { isPaste, nameOf, splitEscape } from './keys.ts';
import { renderPanes } from './layout.ts';
import { Navigator } from './navigator.ts';
import { Screen } from './screen.ts';
import { SearchBox } from './search-box.ts';
import { Status } from './status.ts';
import type { Scene } from './view.ts';

const SMALLEST = { width: 30, height: 8 };
const WIDEST_DIALOG = 72;
/** Until a key shows that someone is there, looking up names stops at this many requests in all. */
const REQUESTS_AT_START = 14;
const SUMMARY_WIDTH = 40;
const RETRY_AFTER_MS = 10 * SECOND_MS;
const LABELS_AT_A_TIME = 20;
const HOW_TO_PASTE = 'To paste a message, first press r or i.';
const APPROVAL_WAITS = 'Google Chat waits for your approval. Esc shows the question.';

export interface AppSettings extends Pick<Surroundings, 'browse' | 'edit'> {
  terminal: Terminal;
  clock: Clock;
  signal: AbortSignal;
  searches: ReadonlyMap<string, string>;
  /** What the status line says where the data is not live. */
  source?: string;
  intervalMs?: number;
  where?: string;
  open(events: Partial<ClientEvents>): Promise<Client>;
  /** The terminal has been given back. The program may still have to finish a marking. */
  onClosed(isMarking: boolean): void;
  draftsFolder: string;
  newDraftPath(): string;
  /** Gets each text that was not sent, if the program ends without having asked about them. No path, if it has no file. */
  onUnsent(where: string, text: string, path: string | undefined): void;
}

/** The full-screen client: it joins the parts, gives each key to one of them, and draws them. */
export class App {
  readonly #settings: AppSettings;
  readonly #screen: Screen;
  readonly #scene: Scene;
  readonly #navigator: Navigator;
  readonly #composer: Composer;
  readonly #draftFiles: DraftFiles;
  readonly #searchBox: SearchBox;
  readonly #controls: Controls;
  /** Those that a key has opened. The last is on top. */
  readonly #dialogs: Dialog[] = [];
  /** These come unasked, so they wait while anything else has the keys. */
  readonly #approvals: ApprovalDialog[] = [];
  #end: (outcome: { error?: unknown; discards?: boolean }) => void = () => {};
  #hasTyped = false;
  #isOver = false;
  #isLabelling = false;
  #ageTimer: NodeJS.Timeout | undefined;

  private constructor(settings: AppSettings, parts: Pick<Scene, 'client' | 'workspace' | 'status'>) {
    const { terminal, clock, signal } = settings;
    this.#settings = settings;
    const lastWords = `chatmcp has crashed or was killed. Any drafts are in ${settings.draftsFolder}`;
    this.#screen = new Screen(terminal.hasLinks, lastWords, {
      focus: (hasFocus) => hasFocus && parts.workspace.noteKey(),
      key: (data) => this.#onKey(data),
      paste: (paste) => this.#onPaste(paste),
      isPaste: (keys) => isPaste(keys, Boolean(this.#field)),
    });
    this.#scene = {
      ...parts,
      terminal,
      painter: new Painter(terminal),
      now: () => clock.now(),
      background: (work) => void work.catch((error: unknown) => parts.status.fail(error)).then(() => this.#changed()),
    };
    this.#navigator = new Navigator(this.#scene, settings.searches);
    this.#composer = new Composer(this.#scene, this.#screen.tui);
    this.#draftFiles = new DraftFiles(settings.newDraftPath);
    this.#searchBox = new SearchBox(this.#scene, this.#navigator);
    this.#controls = new Controls(this.#scene, this.#navigator, this.#composer, this.#searchBox, {
      ask: (dialog) => this.#dialogs.push(dialog),
      quit: () => this.#end({ discards: true }),
      copy: (text) => this.#screen.copy(text),
      browse: settings.browse,
      edit: (text) => this.#screen.lend(() => settings.edit(text), signal),
    });
  }

  /** Resolves when the user quits. However it ends, the terminal is as it was. */
  static async run(settings: AppSettings): Promise<void> {
    let app: App | undefined;
    const status = new Status(() => settings.clock.now());
    const say = (text: string): void => {
      status.say(text);
      if (app) app.#screen.redraw();
    };
    const client = await settings.open({
      notify: say,
      onWait: (reason, ms) => say(`${reason} Waiting ${Math.ceil(ms / SECOND_MS)} s.`),
      onRequest() {},
      approver: (question, signal) => (app as App).#approve(question, signal),
    });
    const workspace = await client.workspace({
      intervalMs: settings.intervalMs,
      onChange: () => (app as App).#changed(),
      onArrival: (message, isMention) => (app as App).#announce(message, isMention),
    });
    app = new App(settings, { client, workspace, status });
    return app.#run();
  }

  async #run(): Promise<void> {
    const { signal, where } = this.#settings;
    const { workspace } = this.#scene;
    const ended = new Promise<{ error?: unknown; discards?: boolean }>((resolve) => {
      this.#end = resolve;
    });
    const fail = (error: unknown): void => this.#end({ error });
    const quitSignal = (): void => fail(new AppError('interrupted', 'Interrupted.', ''));
    process.on('uncaughtException', fail).on('SIGQUIT', quitSignal);
    // A terminal that is gone can be neither read nor restored.
    process.stdin.on('error', fail).on('end', quitSignal);
    try {
      this.#screen.show({ render: (width) => this.#render(width, this.#screen.rows), invalidate() {} });
      workspace.run().catch(fail);
      if (where) this.#openAtStart(where).catch(fail);
      const { error, discards } = await abortable(ended, signal).catch((reason) => ({
        error: reason,
        discards: false,
      }));
      this.#screen.stop();
      await this.#leaveDrafts(discards ? [] : this.#composer.unsent);
      if (error) throw error;
    } finally {
      this.#screen.stop();
      this.#isOver = true;
      clearTimeout(this.#ageTimer);
      for (const dialog of this.#approvals) dialog.cancel();
      this.#settings.onClosed(workspace.marking.isBusy);
      await workspace.marking.settled();
      process.off('uncaughtException', fail).off('SIGQUIT', quitSignal);
    }
  }

  async #leaveDrafts(drafts: Draft[]): Promise<void> {
    // Copies, since a send that is still on its way changes its draft.
    const left = drafts.map((draft) => ({ ...draft, outbox: [...draft.outbox] }));
    await this.#draftFiles.save(left);
    for (const draft of left) {
      const where = placeName(draft.place.conversationId, this.#scene.client.labels);
      this.#settings.onUnsent(where, unsentText(draft), this.#draftFiles.pathOf(draft));
    }
  }

  /** An outage is waited out, as it is for the inbox. */
  async #openAtStart(where: string): Promise<void> {
    const { clock, signal } = this.#settings;
    const navigator = this.#navigator;
    navigator.isOpening = true;
    for (;;) {
      const place = await this.#scene.client.place(where).catch((error: unknown) => {
        if (!hasKind(error, 'temporary')) throw error;
      });
      if (!navigator.isOpening) return;
      if (place) {
        navigator.openPlace(place);
        return this.#changed();
      }
      await clock.sleep(RETRY_AFTER_MS, signal);
    }
  }

  /** The dialog that has the keys. */
  get #dialog(): Dialog | undefined {
    const isTyping = this.#composer.draft || this.#searchBox.isOpen;
    return this.#dialogs.at(-1) ?? (isTyping ? undefined : this.#approvals[0]);
  }

  /** The field that has the keys. */
  get #field(): Field | undefined {
    if (this.#dialog) return this.#dialog.field;
    if (this.#composer.draft) return this.#composer;
    return this.#searchBox.isOpen ? this.#searchBox : undefined;
  }

  #onKey(data: string): void {
    const { workspace, status } = this.#scene;
    this.#hasTyped = true;
    workspace.noteKey();
    status.noteKey();
    // In a field, only Esc by itself is Esc.
    for (const key of this.#field ? [data] : splitEscape(data)) this.#key(nameOf(key), key);
    this.#screen.redraw();
  }

  #onPaste({ text: pasted, droppedBytes, isMarked }: Paste): void {
    const { status } = this.#scene;
    // With no marks it may as well be fast typing, of which more is to come.
    if (!isMarked && !this.#field) this.#dialogs.push(strayText(HOW_TO_PASTE));
    const field = this.#field;
    const text = droppedBytes > 0 ? pasted : withoutEscapes(pasted);
    const bytes = Buffer.byteLength(text) + droppedBytes;
    if (!field) status.say(HOW_TO_PASTE);
    else if (bytes <= field.room) field.paste(text);
    else {
      const room = grouped(Math.max(0, field.room));
      status.fail(
        usageError(`Too long to paste: ${count(bytes, 'byte')}, with room for ${room}. Nothing was added.`, ''),
      );
    }
    this.#screen.redraw();
  }

  #key(name: string, data: string): void {
    const dialog = this.#dialog;
    if (name === 'ctrl+z') this.#screen.suspend();
    else if (name === 'ctrl+l') this.#screen.repaint();
    else if (name === 'ctrl+c' && dialog?.title === 'Quit') this.#end({});
    else if (name === 'ctrl+c') this.#controls.quit();
    else if (!dialog) this.#controls.key(name, data);
    else if (dialog.key(name, data)) this.#dismiss(dialog);
  }

  #dismiss(dialog: Dialog): void {
    for (const list of [this.#dialogs, this.#approvals] as Dialog[][])
      if (list.includes(dialog)) list.splice(list.indexOf(dialog), 1);
    this.#screen.redraw();
  }

  #approve(question: Question, signal: AbortSignal): Promise<Choice> {
    let dialog: ApprovalDialog;
    const answer = new Promise<Choice>((resolve, reject) => {
      const unanswered = new AppError('approval', 'The approval got no answer, so nothing was done.', '');
      dialog = new ApprovalDialog(question, (choice) => (choice ? resolve(choice) : reject(unanswered)));
      if (this.#isOver) reject(unanswered);
      else this.#approvals.push(dialog);
    });
    this.#screen.redraw();
    return abortable(answer, signal).finally(() => this.#dismiss(dialog));
  }

  /** A mention rings. A reply in the open conversation is named, since its thread may be folded far above. */
  #announce(message: ShownMessage, isMention: boolean): void {
    const { client, status } = this.#scene;
    const { conversation, thread } = this.#navigator;
    const who = senderSpans(message, client.labels)[0]?.text;
    const start =
      message.threadedReply && conversation?.view.timeline.messages.find((one) => one.threadId === message.threadId);
    if (isMention) {
      status.say(`${who} mentioned you in ${placeName(message.conversationId, client.labels)}.`);
      this.#screen.ring();
    } else if (start && thread?.view.timeline.place.threadId !== message.threadId) {
      status.say(`${who} replied in the thread of ${threadSpans(start, client.labels, SUMMARY_WIDTH)[0]?.text}`);
    }
  }

  #changed(): void {
    for (const pane of [this.#navigator.list, ...this.#navigator.panes]) pane.forgetDrawn();
    this.#screen.redraw();
  }

  #render(width: number, height: number): string[] {
    void this.#draftFiles.save(this.#composer.unsent);
    if (width < SMALLEST.width || height < SMALLEST.height) return ['Too small'];
    const { painter, client, workspace, status, now } = this.#scene;
    const { source } = this.#settings;
    const dialog = this.#dialog;
    const waiting = this.#approvals.length > 0 && this.#field ? [line(span(APPROVAL_WAITS, 'bad', 'strong'))] : [];
    const { reply, write } = this.#controls.targets;
    const updatedMs = workspace.isLive ? this.#navigator.active.view.updatedMs : undefined;
    const facts = { source, requests: source ? undefined : client.requestsMade, ageMs: updatedMs && now() - updatedMs };
    const bottom = [
      ...this.#composer.render(width, [reply ?? [], write ?? []].flat()),
      ...this.#searchBox.render(width),
      ...painter.indented(waiting, ' ', width),
      ...status.render(painter, width, {
        ...facts,
        hints: this.#hints,
        problem: workspace.problem,
        heldBackMs: workspace.heldBackMs,
      }),
    ];
    const drafted = new Set(this.#composer.unsent.map(({ place }) => place.conversationId));
    const panes = renderPanes(this.#navigator, width, Math.max(0, height - bottom.length), {
      painter,
      hasKeys: !dialog && !this.#composer.draft && !this.#searchBox.isOpen,
      isWatched: !dialog,
      hasDraft: (id) => drafted.has(id),
    });
    const lines = [...panes, ...bottom].slice(0, height);
    this.#afterDrawing(facts.ageMs);
    if (!dialog) return lines;

    const boxWidth = width < WIDEST_DIALOG + 4 ? width : WIDEST_DIALOG;
    const box = framed(painter, dialog, boxWidth, height);
    const [top, left] = [Math.max(0, Math.floor((height - box.length) / 3)), (width - boxWidth) >> 1];
    return lines.map((text, row) =>
      box[row - top] ? compositeTuiLine(text, box[row - top] ?? '', left, boxWidth, width) : text,
    );
  }

  get #hints(): string {
    if (this.#composer.draft) return '';
    if (this.#searchBox.isOpen) return 'words, "a phrase", OR, from: in: after: has:link';
    return this.#scene.workspace.isLive
      ? '? keys · n next · r reply · m mark read · / search · q quit'
      : '? keys · / search · Enter open · q quit';
  }

  #afterDrawing(ageMs: number | undefined): void {
    const { client, workspace } = this.#scene;
    const { mentions } = workspace.unread.summary;
    this.#screen.setTitle(mentions > 0 ? `(${count(mentions, 'mention')}) chatmcp` : 'chatmcp');
    client.labels.saveHandles();
    clearTimeout(this.#ageTimer);
    if (ageMs !== undefined)
      this.#ageTimer = setTimeout(() => this.#screen.redraw(), MINUTE_MS - (ageMs % MINUTE_MS) + SECOND_MS);
    this.#findLabels();
  }

  /** For what is on the screen, and no more. */
  #findLabels(): void {
    const { client, workspace } = this.#scene;
    const most = this.#hasTyped || this.#settings.source ? LABELS_AT_A_TIME : REQUESTS_AT_START - client.requestsMade;
    if (this.#isLabelling || most <= 0 || !workspace.isSettled || workspace.problem) return;
    const messages = this.#navigator.panes.flatMap(({ visible }) => visible);
    const ids = [
      ...new Set([...messages.map(({ conversationId }) => conversationId), ...this.#navigator.sidebar.visible]),
    ];
    this.#isLabelling = true;
    client
      .findLabels(this.#navigator.main.visible, ids, most)
      .catch(() => false)
      .then((hasAsked) => {
        this.#isLabelling = false;
        if (hasAsked) this.#changed();
      });
  }
}

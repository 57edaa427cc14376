import type { Choice, Question } from '../base/approval.ts';
import { AppError, hasKind, usageError } from '../base/errors.ts';
import { abortable, type Clock, type Env } from '../base/system.ts';
import { count, grouped } from '../base/text.ts';
import { MINUTE_MS, SECOND_MS } from '../base/time.ts';
import type { Client } from '../chat/client.ts';
import { withoutEscapes } from '../chat/send/compose.ts';
import type { ClientEvents } from '../chat/settings.ts';
import { placeName } from '../model/records.ts';
import type { Exec } from '../output/exec.ts';
import { Painter } from '../output/render/painter.ts';
import type { Terminal } from '../output/terminal.ts';
import { Composer } from './composer.ts';
import { Controls, type Surroundings } from './controls.ts';
import { ApprovalDialog, type Dialog, strayText } from './dialogs.ts';
import { type Draft, unsentText } from './draft.ts';
import { DraftFiles } from './draft-files.ts';
import { draftsFolder } from './draft-store.ts';
import { forField } from './editing-keys.ts';
import type { Field } from './field.ts';
import { renderFrame } from './frame.ts';
import type { Paste } from './keyboard.ts';
import { isPaste, nameOf, splitEscape } from './keys.ts';
import { Labeller } from './labeller.ts';
import { Navigator } from './navigator.ts';
import { Notifier } from './notifier.ts';
import { Screen } from './screen.ts';
import { SearchBox } from './search-box.ts';
import { Status } from './status.ts';
import type { Scene } from './view.ts';

const RETRY_AFTER_MS = 10 * SECOND_MS;
const HOW_TO_PASTE = 'To paste a message, first press r or i.';

export interface AppSettings extends Pick<Surroundings, 'browse' | 'edit'> {
  terminal: Terminal;
  env: Env;
  clock: Clock;
  signal: AbortSignal;
  searches: ReadonlyMap<string, string>;
  /** What the status line says where the data is not live. */
  source?: string;
  intervalMs?: number;
  where?: string;
  /** The query for notifications, and the command to run for each match. */
  when?: string;
  exec?: Exec;
  open(events: Partial<ClientEvents>): Promise<Client>;
  /** The terminal has been given back. The program may still have to finish a marking, and stops the commands. */
  onClosed(unfinished: { isMarking: boolean; commands: number }): void;
  newDraftPath(): string;
  /** Gets each text that was not sent, unless the user has discarded them. No path, if it has no file. */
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
  readonly #notifier: Notifier;
  readonly #labeller: Labeller;
  /** Those that a key has opened. The last is on top. */
  #dialogs: Dialog[] = [];
  /** These come unasked, so they wait while anything else has the keys. */
  readonly #approvals: ApprovalDialog[] = [];
  #end: (outcome: { error?: unknown; discards?: boolean }) => void = () => {};
  #isOver = false;
  /** Whose drafts have been brought back. */
  #draftOwners = '';
  #ageTimer: NodeJS.Timeout | undefined;

  private constructor(settings: AppSettings, parts: Pick<Scene, 'client' | 'workspace' | 'status'>) {
    const { terminal, env, clock, signal } = settings;
    this.#settings = settings;
    const lastWords = `chatmcp has crashed or was killed. Any drafts are in ${draftsFolder(env)}`;
    this.#screen = new Screen(terminal.hasLinks, lastWords, {
      focus: (hasFocus) => this.#onFocus(hasFocus),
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
    this.#draftFiles = new DraftFiles(env, parts.workspace, settings.newDraftPath);
    this.#notifier = new Notifier(this.#scene, this.#navigator, this.#screen, settings);
    this.#labeller = new Labeller(this.#scene, this.#navigator, Boolean(settings.source));
    this.#searchBox = new SearchBox(this.#scene, this.#navigator);
    this.#controls = new Controls(this.#scene, this.#navigator, this.#composer, this.#searchBox, {
      ask: (dialog) => {
        this.#dialogs = [...this.#dialogs.filter(({ isOver }) => !isOver), dialog];
      },
      quit: (discards) => this.#end({ discards }),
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
      when: settings.when,
      onChange: () => (app as App).#onPolled(),
      onArrival: (message, fitsRule) => (app as App).#notifier.noteArrival(message, fitsRule),
      onDue(tags) {
        (app as App).#notifier.noteDue(tags);
        (app as App).#navigator.noteTagsChanged();
      },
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
      this.#restoreDrafts();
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
      this.#draftFiles.close();
      this.#settings.onClosed({ isMarking: workspace.marking.isBusy, commands: this.#notifier.unfinished });
      await workspace.marking.settled();
      process.off('uncaughtException', fail).off('SIGQUIT', quitSignal);
    }
  }

  /** A new bare token is known to be the same account only once a message has shown that. */
  #restoreDrafts(): void {
    const { workspace, status } = this.#scene;
    const owners = workspace.owners.join();
    if (!workspace.isLive || owners === this.#draftOwners) return;
    this.#draftOwners = owners;
    try {
      const left = this.#draftFiles.takeLeft();
      for (const draft of left) this.#composer.restore(draft);
      if (left.length > 0)
        status.say(`Brought back ${count(left.length, 'draft')}. e opens ${left.length > 1 ? 'each in turn' : 'it'}.`);
    } catch (error) {
      status.fail(error);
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
    return this.#dialogs.findLast(({ isOver }) => !isOver) ?? (isTyping ? undefined : this.#approvals[0]);
  }

  /** The field that has the keys. */
  get #field(): Field | undefined {
    if (this.#dialog) return this.#dialog.field;
    if (this.#composer.draft) return this.#composer;
    return this.#searchBox.isOpen ? this.#searchBox : undefined;
  }

  /** `isBack` is for a terminal that says so. Otherwise the pause before a key tells. */
  #notePresence(isBack?: true): void {
    const { workspace, background } = this.#scene;
    const checking = workspace.noteKey(isBack);
    if (checking) background(checking);
    this.#notifier.notePresence(true);
  }

  #onFocus(hasFocus: boolean): void {
    if (hasFocus) this.#notePresence(true);
    else this.#notifier.notePresence(false);
    this.#screen.redraw();
  }

  #onKey(data: string): void {
    this.#labeller.isFree = true;
    this.#notePresence();
    this.#scene.status.noteKey();
    // In a field, only Esc by itself is Esc.
    for (const key of this.#field ? [forField(data)] : splitEscape(data)) this.#key(nameOf(key), key);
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

  #onPolled(): void {
    if (this.#isOver) return;
    this.#restoreDrafts();
    this.#notifier.flush();
    this.#changed();
  }

  #changed(): void {
    for (const pane of [this.#navigator.list, ...this.#navigator.panes]) pane.forgetDrawn();
    this.#screen.redraw();
  }

  #render(width: number, height: number): string[] {
    const { client, workspace, now } = this.#scene;
    const updatedMs = workspace.isLive ? this.#navigator.active.view.updatedMs : undefined;
    const ageMs = updatedMs && now() - updatedMs;
    void this.#draftFiles.save(this.#composer.unsent);
    const parts = {
      scene: this.#scene,
      navigator: this.#navigator,
      composer: this.#composer,
      searchBox: this.#searchBox,
      controls: this.#controls,
      dialog: this.#dialog,
      isApprovalWaiting: this.#approvals.length > 0 && Boolean(this.#field),
      source: this.#settings.source,
      ageMs,
    };
    const lines = renderFrame(parts, width, height);

    this.#screen.setTitle(this.#notifier.title);
    client.labels.saveHandles();
    clearTimeout(this.#ageTimer);
    if (ageMs !== undefined)
      this.#ageTimer = setTimeout(() => this.#screen.redraw(), MINUTE_MS - (ageMs % MINUTE_MS) + SECOND_MS);
    this.#labeller.find(() => this.#changed());
    return lines;
  }
}

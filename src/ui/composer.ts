import { Editor, type TUI } from '@earendil-works/pi-tui';
import { AppError, toAppError } from '../base/errors.ts';
import { safeText } from '../base/safe-text.ts';
import { withoutEscapes } from '../chat/send/compose.ts';
import { LARGEST_MESSAGE } from '../chat/send/size.ts';
import { line, span } from '../model/body/rich-text.ts';
import { type Place, placeId } from '../model/links.ts';
import { placeName, type ShownMessage } from '../model/records.ts';
import { threadSpans } from '../output/render/message.ts';
import type { Draft, LeftDraft } from './draft.ts';
import type { Field } from './field.ts';
import { MentionCompleter } from './mentions.ts';
import { editorTheme, fitted, rule } from './text.ts';
import type { Scene } from './view.ts';

const KEYS = 'Enter sends · Ctrl-J new line · Ctrl-G editor · Esc leaves';
/** As wide as the library measures a tab. */
const TAB = '   ';
const MOST_PROBLEM_LINES = 3;
const CUT_OFF = 'The outcome is not known. The last run ended before Google had confirmed it.';

/** An editor whose borders say where its text will go, and how. */
class LabelledEditor extends Editor {
  top: (width: number, hidden: number) => string = () => '';
  bottom: (width: number, hidden: number) => string = () => '';

  protected override renderTopBorder(width: number, hidden: number): string {
    return this.top(width, hidden);
  }

  protected override renderBottomBorder(width: number, hidden: number): string {
    return this.bottom(width, hidden);
  }
}

/** The drafts, one for each conversation and thread, and the editor for the one that is open. */
export class Composer implements Field {
  readonly #scene: Scene;
  readonly #tui: TUI;
  readonly #drafts = new Map<string, Draft>();
  readonly #sending = new Set<Promise<void>>();
  readonly #completer: MentionCompleter;
  #open: { draft: Draft; editor: LabelledEditor } | undefined;

  constructor(scene: Scene, tui: TUI) {
    this.#scene = scene;
    this.#tui = tui;
    this.#completer = new MentionCompleter(scene);
  }

  get draft(): Draft | undefined {
    return this.#open?.draft;
  }

  get room(): number {
    return LARGEST_MESSAGE - Buffer.byteLength(this.draft?.text ?? '');
  }

  get isCompleting(): boolean {
    return Boolean(this.#open?.editor.isShowingAutocomplete());
  }

  /** Whether Enter would have picked a member, had their list come sooner. */
  get awaitsMembers(): boolean {
    return this.#open !== undefined && this.#completer.isAwaited(this.#open.draft);
  }

  /** Settles when nothing is on its way any more. Undefined if nothing is. */
  get sending(): Promise<unknown> | undefined {
    return this.#sending.size > 0 ? Promise.all(this.#sending) : undefined;
  }

  /** Those with text that is not known to have been sent. */
  get unsent(): Draft[] {
    return [...this.#drafts.values()].filter(({ text, outbox }) => text.trim() || outbox.length > 0);
  }

  /** The one that failed, or else the one that has not been open for longest. */
  get nextToEdit(): Draft | undefined {
    return this.#failed ?? this.unsent[0];
  }

  /** The target is fixed from here on, whatever arrives, and the editor stays until `close`. */
  open(place: Place, about: ShownMessage | undefined): void {
    const { painter, client, background } = this.#scene;
    const draft = this.#draftFor(place);
    draft.about ??= about;
    const editor = new LabelledEditor(this.#tui, editorTheme(painter), { paddingX: 1 });
    // The library would turn each tab into spaces.
    Object.assign(editor, { normalizeText: safeText });
    const more = (hidden: number, arrow: string): string => (hidden > 0 ? `${arrow} ${hidden} more · ` : '');
    editor.top = (width, hidden) =>
      rule(painter, width, 'mention', span(more(hidden, '↑'), 'faint'), ...this.#target(draft, width));
    editor.bottom = (width, hidden) => rule(painter, width, 'mention', span(more(hidden, '↓') + KEYS, 'faint'));
    editor.focused = true;
    editor.disableSubmit = true;
    editor.setText(draft.text);
    editor.onChange = () => {
      draft.text = editor.getExpandedText();
      if (!draft.text && draft.problem?.kind === 'unknownOutcome') draft.problem = undefined;
    };
    editor.setAutocompleteProvider(this.#completer.providerFor(draft));
    this.#open = { draft, editor };
    // Said at once, so that nobody writes a text in vain. The editor stays, or that text would be taken for keys.
    background(
      client.checkRecipients({ where: placeId(place), mentions: [] }).catch((error: unknown) => {
        draft.problem = toAppError(error);
      }),
    );
  }

  /** For a draft that an earlier run has left. */
  restore({ place, text, mentions, mayBeSent }: LeftDraft): void {
    const draft = this.#draftFor(place);
    for (const [name, person] of Object.entries(mentions)) draft.mentions.set(name, person);
    this.setText(draft, draft.text && draft.text !== text ? `${draft.text}\n${text}` : text);
    if (mayBeSent) draft.problem = new AppError('unknownOutcome', CUT_OFF, '');
  }

  close(): void {
    this.#open = undefined;
  }

  type(data: string): void {
    this.#open?.editor.handleInput(data);
  }

  paste(text: string): void {
    this.#open?.editor.insertTextAtCursor(safeText(text));
  }

  setText(draft: Draft, text: string): void {
    draft.text = safeText(withoutEscapes(text));
    if (this.#open?.draft === draft) this.#open.editor.setText(draft.text);
  }

  send(): void {
    const { draft } = this;
    if (!draft?.text.trim()) return;
    draft.outbox.push(draft.text);
    draft.problem = undefined;
    this.setText(draft, '');
    this.#scene.status.say('Sending…');
    if (draft.outbox.length > 1) return;
    const sending: Promise<void> = this.#deliver(draft).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
    this.#scene.background(sending);
  }

  /** A draft that failed, wherever it is for. Then the editor, or else the draft for these places. */
  render(width: number, places: Place[]): string[] {
    const { painter } = this.#scene;
    const waiting = places.flatMap((place) => this.#drafts.get(placeId(place)) ?? []).find(({ text }) => text.trim());
    const drafts = new Set([this.#failed ?? [], this.#open?.draft ?? (this.#failed ? [] : (waiting ?? []))].flat());
    return [...drafts].flatMap((draft) => {
      const lines =
        draft === this.#open?.draft
          ? this.#open.editor.render(width).map((text) => text.replaceAll('\t', TAB))
          : [
              rule(painter, width, 'faint', span('✎ Draft: ', 'good'), ...this.#target(draft, width - 9)),
              fitted(` ${painter.paint([span(draft.text.slice(0, 2 * width))])}`, width),
            ];
      const problem = draft.problem ? [line(span(this.#problemOf(draft, draft.problem), 'bad'))] : [];
      return [...lines, ...painter.indented(problem, ' ', width).slice(0, MOST_PROBLEM_LINES)];
    });
  }

  /** Tries each text once. Whatever goes wrong, it comes back into its draft and waits for the user. */
  async #deliver(draft: Draft): Promise<void> {
    const { client, workspace, status } = this.#scene;
    const { place, outbox, mentions: inline } = draft;
    try {
      for (; outbox[0] !== undefined; outbox.shift())
        workspace.notePosted(await client.send({ where: placeId(place), text: outbox[0], mentions: [], inline }));
      status.say(`Sent to ${place.threadId ? 'the thread in ' : ''}${placeName(place.conversationId, client.labels)}.`);
    } catch (error) {
      // In an open editor, whatever is typed next begins a line of its own.
      const later = draft.text || draft === this.draft ? [draft.text] : [];
      this.setText(draft, [...outbox.splice(0), ...later].join('\n'));
      draft.problem = toAppError(error);
      status.say('');
    }
  }

  /** It goes to the end of the drafts. */
  #draftFor(place: Place): Draft {
    const draft = this.#drafts.get(placeId(place)) ?? { place, text: '', outbox: [], mentions: new Map() };
    this.#drafts.delete(placeId(place));
    this.#drafts.set(placeId(place), draft);
    return draft;
  }

  get #failed(): Draft | undefined {
    return this.unsent.findLast(({ problem }) => problem);
  }

  #problemOf({ text }: Draft, { kind, message, fix }: AppError): string {
    const how = this.#open?.draft.text === text || !text ? '' : this.#open ? ' Esc, then e, edits it.' : ' e edits it.';
    if (kind === 'unknownOutcome')
      return `It may or may not have been sent. Look before you send it again.${how} ${message.replace(/^.*?\. /, '')}`;
    return `${text ? 'Not sent.' : ''}${how} ${message} ${kind === 'setup' ? fix : ''}`.trim();
  }

  #target({ place, about }: Draft, width: number): ReturnType<typeof threadSpans> {
    const { labels } = this.#scene.client;
    const name = span(placeName(place.conversationId, labels), 'place', 'strong');
    if (!place.threadId) return [span('To '), name];
    const room = Math.max(10, width - name.text.length - 28);
    return [
      span('Reply in '),
      name,
      span(' › thread'),
      ...(about ? [span(' · ', 'faint'), ...threadSpans(about, labels, room)] : []),
    ];
  }
}

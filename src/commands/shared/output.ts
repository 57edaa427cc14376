import type { Command } from 'commander';
import { startNow } from '../../base/collections.ts';
import { AppError, hasKind, usageError, type Warning } from '../../base/errors.ts';
import type { System } from '../../base/system.ts';
import type { Page, Pages } from '../../model/tools.ts';
import { choosePrinter } from '../../output/choose-printer.ts';
import type { Diagnostics } from '../../output/diagnostics.ts';
import { FIELD_NAMES, WAITING_FIELDS } from '../../output/field-names.ts';
import { unknownFieldsNote } from '../../output/fields.ts';
import type { Jq } from '../../output/jq.ts';
import { type Printed, printList } from '../../output/print-list.ts';
import {
  type Format,
  isForPeople,
  type Printer,
  type Request,
  type Setting,
  USUAL_MAX_CHARS,
} from '../../output/printer.ts';
import { type Result, resultPrinter } from '../../output/result.ts';
import { isAppending, type Sink, streamSink } from '../../output/sink.ts';
import { describeTerminal, type Terminal } from '../../output/terminal.ts';
import { chooseFormat } from './choose-format.ts';
import type { GlobalFlags, ListFlags } from './flags.ts';
import { checkFitForHtml } from './html.ts';
import { type ListView, reportList } from './list-report.ts';

export type { ListView };

/** All that a run writes to stdout. Lists, single results and plain text take the same way out. */
export class Output {
  readonly #system: System;
  readonly #flags: GlobalFlags;
  readonly #diagnostics: Diagnostics;
  readonly #stdout: Sink;
  /** As it was at the start, since our own notes may go to the same file. */
  readonly #isAppended: boolean;
  #jq: Jq | undefined;
  #command: Command | undefined;
  /** Set once there is a client to ask. */
  describeRequest: ((command: Command) => Promise<Request>) | undefined;

  constructor(system: System, flags: GlobalFlags, diagnostics: Diagnostics) {
    this.#system = system;
    this.#flags = flags;
    this.#diagnostics = diagnostics;
    this.#isAppended = isAppending(system.stdout);
    const sink = streamSink(system.stdout, system.interrupt);
    this.#stdout = {
      ...sink,
      write(text) {
        if (text) diagnostics.clearStatus();
        return sink.write(text);
      },
    };
  }

  get terminal(): Terminal {
    return describeTerminal(this.#system.stdout, this.#system.env, this.#flags.color);
  }

  format(inPipe: Format = 'json'): Format {
    const format = chooseFormat(this.#flags, this.#system, inPipe);
    if (format === 'html' && this.#command) checkFitForHtml(this.#command, this.#flags);
    return this.#fitForJq(format);
  }

  #fitForJq(format: Format): Format {
    if (format !== 'jsonl' || !this.#jq?.readsInputs) return format;
    throw usageError(
      '--jq gets each record of JSON Lines by itself, so it cannot use `input` or `inputs`.',
      'With --json and a list that ends, it gets them all, as in: .messages | length',
    );
  }

  /** A bad expression, or HTML where it makes no sense, comes to light here, before anything is done. */
  async prepare(command: Command): Promise<void> {
    this.#command = command;
    if (this.#flags.format === 'html') this.format();
    const { jq: expression } = this.#flags;
    if (!expression) return;
    const { compileJq } = await import('../../output/jq.ts');
    const say = (text: string): void => this.#diagnostics.say(text);
    this.#jq = await compileJq(expression, { isTTY: this.terminal.isTTY, nowMs: this.#system.clock.now(), say });
  }

  setting(format: Format = this.format()): Setting {
    const { fields, maxChars = USUAL_MAX_CHARS } = this.#flags;
    return { format, terminal: this.terminal, fields, maxChars, isAppended: this.#isAppended };
  }

  /** A JSON document cannot be read until it ends, so an endless list gives JSON Lines in its place. */
  streamFormat(hasEnd: boolean): Format {
    const format = this.format('jsonl');
    if (this.#flags.maxChars)
      throw usageError('New messages are shown once, so --max-chars cannot cut them.', 'Leave it out, or use --limit.');
    return this.#fitForJq(format === 'json' && !hasEnd ? 'jsonl' : format);
  }

  /** Whether conversations will be shown by the names of the people in them. */
  get showsLabels(): boolean {
    const hasUsualColumns = this.format() === 'csv' && !this.#flags.fields;
    return this.isLaidOut || hasUsualColumns || this.namedFields.includes('label');
  }

  get namedFields(): string[] {
    const { fields, jq } = this.#flags;
    return fields ?? jq?.match(/(?<=[.{,[]\s*"?)\w+/g) ?? [];
  }

  /** Whether records are laid out for people, and not as chosen fields. */
  get isLaidOut(): boolean {
    return isForPeople(this.format()) && !this.#flags.fields;
  }

  /** Whether a reply will be shown with the first line of its thread. */
  get showsThreadStarts(): boolean {
    return this.isLaidOut && this.format() !== 'compact';
  }

  text(text: string): Promise<void> {
    return this.#one({ rows: () => text, end: () => '' }, {});
  }

  async result(
    result: Result,
    format: Format = this.format(),
    { fields }: Pick<Setting, 'fields'> = this.#flags,
  ): Promise<void> {
    if (result.knownFields) this.#checkFields([result.value], result.knownFields);
    await this.#one(
      this.#filtered(await resultPrinter(result, { ...this.setting(format), fields }), format),
      result.value,
    );
    if (result.whyIncomplete instanceof AppError) throw result.whyIncomplete;
    if (result.whyIncomplete) this.#warn(result.whyIncomplete);
  }

  /** For records that are all here, and that the printer has to see at once. */
  async write(printer: Printer<object>, records: object[]): Promise<void> {
    const filtered = this.#filtered(printer, this.format());
    const text = (records.length > 0 ? filtered.rows(records) : '') + filtered.end({ complete: true });
    const sink = await this.#sink(true);
    await sink.write(text).finally(() => sink.close());
  }

  async list<T extends object>(view: ListView, pages: Pages<T>, flags: ListFlags): Promise<void> {
    this.reportList(view, await this.writeList(view, pages), flags);
  }

  /** For a list that runs until it is stopped, so an interrupt is not reported as incomplete output. */
  async stream<T extends object>(view: ListView, pages: Pages<T>, onWritten?: () => Promise<void>): Promise<Printed> {
    const printed = await this.writeList({ ...view, neverPage: true, isStream: true }, pages);
    await onWritten?.();
    if (hasKind(printed.failure, 'interrupted')) throw printed.failure;
    return printed;
  }

  /** Writes a list, and leaves it to `reportList` to say how it ended. */
  async writeList<T extends object>(view: ListView, pages: Pages<T>): Promise<Printed> {
    const { format = this.format() } = view;
    const { clock, interrupt } = this.#system;
    const [arrival, started] = startNow(this.#checkingFields(view, pages));
    // Loading what draws a table takes as long as a near server's answer, so the request goes out first.
    if (isForPeople(format)) await new Promise(setImmediate);
    const printer = await choosePrinter({
      ...view,
      ...this.setting(format),
      ...(view.isStream && { maxChars: 0 }),
      namedFields: this.namedFields,
      isFromExport: Boolean(this.#flags.archive),
      nowMs: clock.now(),
      request: format === 'html' ? await this.#requestAfter(arrival) : undefined,
    });
    const sink = await this.#sink(!view.neverPage);
    return printList(sink, this.#filtered(printer, format), started, interrupt).finally(() => sink.close());
  }

  /** Says on stderr whatever keeps a list from being whole, and throws if that is a failure. */
  reportList(view: ListView, printed: Printed, flags: ListFlags): void {
    reportList(view, printed, flags, {
      format: view.format ?? this.format(),
      isTTY: this.terminal.isTTY,
      isFromExport: Boolean(this.#flags.archive),
      say: (text) => this.#diagnostics.say(text),
      sayDimly: (text) => this.#sayDimly(text),
    });
  }

  /** A list that fails before it begins prints nothing, and reports the failure itself. */
  #requestAfter(arrival: Promise<unknown>): Promise<Request | undefined> {
    return arrival.then(
      () => this.#command && this.describeRequest?.(this.#command),
      () => undefined,
    );
  }

  #sayDimly(text: string): void {
    const { stderr, env } = this.#system;
    this.#diagnostics.say(text, { isDim: describeTerminal(stderr, env, this.#flags.color).hasColor });
  }

  #filtered<T>(printer: Printer<T>, format: Format): Printer<T> {
    return this.#jq?.filtering(printer, format) ?? printer;
  }

  async #sink(mayPage: boolean): Promise<Sink> {
    const { stdout, env } = this.#system;
    if (!mayPage || !stdout.isTTY || !stdout.rows) return this.#stdout;
    return (await import('../../output/pager.ts')).pagedSink(this.#stdout, stdout.rows, env, this.#diagnostics);
  }

  #warn({ message, fix }: Warning): void {
    this.#diagnostics.say(`${message}\n${fix}`);
  }

  async #one(printer: Printer<object>, record: object): Promise<void> {
    const { failure } = await printList(this.#stdout, printer, [{ records: [record] }], this.#system.interrupt);
    if (failure) throw failure;
  }

  #checkFields(records: object[], known: string[]): void {
    const note = unknownFieldsNote(this.#flags.fields ?? [], records, known);
    if (note) this.#diagnostics.say(note);
  }

  async *#checkingFields<T extends object>({ key, transcript }: ListView, pages: Pages<T>): AsyncGenerator<Page<T>> {
    let isChecked = false;
    for await (const page of pages) {
      if (!isChecked && page.records.length > 0) {
        this.#checkFields(page.records, transcript === 'waiting' ? WAITING_FIELDS : FIELD_NAMES[key]);
        isChecked = true;
      }
      yield page;
    }
  }
}

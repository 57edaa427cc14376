import { fuzzyFilter } from '@earendil-works/pi-tui';
import type { Choice, Question } from '../base/approval.ts';
import { foldAccents } from '../base/text.ts';
import { parseBody } from '../model/body/body.ts';
import { line, span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import { type Field, LineField } from './field.ts';
import { isCharacter } from './keys.ts';
import { broken, fitted, gutter } from './text.ts';

/** Keys count only after the dialog has been up for this long with no text being typed. */
const SETTLING_MS = 400;

/** A box over the screen that takes all keys. */
export interface Dialog {
  readonly title: string;
  /** At most `height` lines. */
  render(painter: Painter, width: number, height: number): string[];
  /** True when it is over. */
  key(name: string, data: string): boolean;
  /** Where text goes, if it takes any. */
  readonly field?: Field;
}

export function framed(painter: Painter, dialog: Dialog, width: number, height: number): string[] {
  const edge = (text: string): string => painter.paint([span(text, 'mention')]);
  const inner = width - 4;
  const title = dialog.title.slice(0, inner - 2);
  return [
    `${edge('╭─ ')}${painter.paint([span(title, 'strong')])}${edge(` ${'─'.repeat(inner - title.length - 1)}╮`)}`,
    ...dialog.render(painter, inner, height - 2).map((text) => `${edge('│')} ${fitted(text, inner)} ${edge('│')}`),
    edge(`╰${'─'.repeat(width - 2)}╯`),
  ];
}

/** The part of a text that fits, from a line on. It says so where there is more. */
function excerptOf(painter: Painter, lines: string[], from: number, height: number, keys: string): [string[], number] {
  if (lines.length <= height) return [lines, 0];
  const room = Math.max(1, height - 1);
  const start = Math.max(0, Math.min(from, lines.length - room));
  const place = `Lines ${start + 1} to ${start + room} of ${lines.length}. ${keys}`;
  return [[...lines.slice(start, start + room), painter.paint([span(place, 'faint')])], start];
}

/** Google's question. Nothing is selected at first, so keys that were typed ahead cannot answer it. */
export class ApprovalDialog implements Dialog {
  readonly title = 'Google Chat asks for your approval';
  readonly #question: Question;
  readonly #answer: (choice: Choice | undefined) => void;
  #selected: number | undefined;
  #scroll = 0;
  #readyMs: number | undefined;
  /** Once text has been typed, a digit may be more of it. */
  #takesNumbers = true;

  constructor(question: Question, answer: (choice: Choice | undefined) => void) {
    this.#question = question;
    this.#answer = answer;
  }

  render(painter: Painter, width: number, height: number): string[] {
    const { message = '', title, choices } = this.#question;
    this.#readyMs ??= Date.now() + SETTLING_MS;
    const how = this.#takesNumbers ? 'A number or the arrows' : 'The arrows';
    const below = [
      ...(title ? [painter.paint([span(title, 'strong')])] : []),
      ...choices.map(
        ({ label }, index) =>
          `${gutter(painter, index === this.#selected, true)} ${painter.paint([span(`${index + 1}. ${label}`)])}`,
      ),
      painter.paint([span(`${how}, then Enter. Esc cancels.`, 'faint')]),
    ];
    const text = broken(
      painter.indented(
        parseBody(message, () => undefined),
        '',
        width,
      ),
      width,
    );
    const [shown, scroll] = excerptOf(painter, text, this.#scroll, height - below.length - 1, 'PgDn shows more.');
    this.#scroll = scroll;
    return [...shown, '', ...below];
  }

  /** The program is ending. */
  cancel(): void {
    this.#answer(undefined);
  }

  key(name: string): boolean {
    const { choices } = this.#question;
    const isReady = Date.now() >= (this.#readyMs ?? Number.POSITIVE_INFINITY);
    const steps: Record<string, number> = { down: 1, tab: 1, up: -1 };
    const [step, chosen] = [steps[name], choices[this.#selected ?? -1]];
    if (name === 'pageDown' || name === 'pageUp') this.#scroll += name === 'pageDown' ? 3 : -3;
    else if (isReady && (name === 'escape' || (name === 'enter' && chosen))) {
      this.#answer(name === 'enter' ? chosen : undefined);
      return true;
    } else if (isReady && step)
      this.#selected = ((this.#selected ?? (step > 0 ? -1 : 0)) + step + choices.length) % choices.length;
    else if (isReady && this.#takesNumbers && choices[Number(name) - 1]) this.#selected = Number(name) - 1;
    else if (isCharacter(name)) {
      // Whoever types text has not noticed the dialog.
      this.#takesNumbers &&= /\d/.test(name);
      [this.#selected, this.#readyMs] = [undefined, this.#readyMs && Date.now() + SETTLING_MS];
    }
    return false;
  }
}

/** Only `y` agrees. */
export function confirmation(title: string, text: string, onYes: () => void): Dialog {
  return {
    title,
    render: (painter, width) =>
      painter.indented([line(span(text)), line(), line(span('y yes · n no', 'faint'))], '', width),
    key(name) {
      if (name === 'y') onYes();
      return ['y', 'n', 'escape'].includes(name);
    },
  };
}

/** A question to someone who is writing. No letter answers it, since it may be their next word's. */
export function confirmationOver(editor: Field, title: string, text: string, onYes: () => void): Dialog {
  return {
    title,
    field: editor,
    render: (painter, width) =>
      painter.indented(
        [line(span(text)), line(), line(span('Ctrl-Y yes · Esc, or typing on, no', 'faint'))],
        '',
        width,
      ),
    key(name) {
      if (name === 'ctrl+y') onYes();
      else if (isCharacter(name)) editor.paste(name === 'space' ? ' ' : name);
      return true;
    },
  };
}

/** Catches text that has nowhere to go, and whatever follows it up to Esc, so that none of it runs as keys. */
export function strayText(reason: string): Dialog & { field: Field } {
  const field = new LineField({ prompt: '› ' });
  const advice = line(span('What you type here is not sent. Esc goes back.', 'faint'));
  return {
    title: 'Nowhere to write',
    field,
    render: (painter, width) => [...painter.indented([line(span(reason)), advice], '', width), ...field.render(width)],
    key(name, data) {
      field.handleInput(data);
      return name === 'escape';
    },
  };
}

export function keyHelp(rows: [keys: string, effect: string][]): Dialog {
  let scroll = 0;
  return {
    title: 'Keys',
    render(painter, _, height) {
      const lines = rows.map(([keys, effect]) => painter.paint([span(keys.padEnd(18), 'mention'), span(effect)]));
      const [shown, start] = excerptOf(painter, lines, scroll, height, 'j and k scroll.');
      scroll = start;
      return shown;
    },
    key(name) {
      const step = { j: 1, down: 1, k: -1, up: -1, space: 8, pageDown: 8, pageUp: -8 }[name];
      scroll += step ?? 0;
      return !step;
    },
  };
}

export interface Options<T> {
  all(): T[];
  nameOf(option: T): string;
  choose(option: T): void;
  /** Nothing has that name, though names may still be missing. */
  onNoMatch(): void;
}

/** Picks by a fuzzy name. */
export class Switcher<T> implements Dialog, Field {
  readonly title = 'Go to';
  readonly #options: Options<T>;
  readonly field: Field = this;
  readonly #input = new LineField({ prompt: '› ' });
  #selected = 0;

  constructor(options: Options<T>) {
    this.#options = options;
  }

  render(painter: Painter, width: number, height: number): string[] {
    const room = Math.min(height - 1, 10);
    const start = Math.max(0, this.#selected - room + 1);
    const rows = this.#matches
      .slice(start, start + room)
      .map(
        (option, at) =>
          `${gutter(painter, start + at === this.#selected, true)} ${painter.paint([span(this.#options.nameOf(option))])}`,
      );
    const none = rows.length === 0 ? [painter.paint([span('  Nothing has that name.', 'faint')])] : [];
    return [...this.#input.render(width), ...rows, ...none, ...Array<string>(room).fill('')].slice(0, room + 1);
  }

  key(name: string, data: string): boolean {
    const step = { down: 1, 'ctrl+n': 1, tab: 1, up: -1, 'ctrl+p': -1 }[name];
    const chosen = this.#matches[this.#selected];
    if (name === 'enter' && chosen) this.#options.choose(chosen);
    if (name === 'escape' || name === 'enter') return name === 'escape' || Boolean(chosen);
    if (!step) this.#input.handleInput(data);
    this.#select(step ? this.#selected + step : 0);
    return false;
  }

  get room(): number {
    return this.#input.room;
  }

  paste(text: string): void {
    this.#input.paste(text);
    this.#select(0);
  }

  #select(index: number): void {
    const { length } = this.#matches;
    this.#selected = Math.max(0, Math.min(length - 1, index));
    if (length === 0) this.#options.onNoMatch();
  }

  get #matches(): T[] {
    const { all, nameOf } = this.#options;
    return fuzzyFilter(all(), foldAccents(this.#input.getValue()), (option) => foldAccents(nameOf(option)));
  }
}

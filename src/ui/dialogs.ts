import type { Choice, Question } from '../base/approval.ts';
import { parseBody } from '../model/body/body.ts';
import { line, type Span, span } from '../model/body/rich-text.ts';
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
  /** For one that can end some time after a key. */
  readonly isOver?: boolean;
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

/** Only the keys of its answers agree. Any other letter declines, since whoever types text has not noticed it. */
export function confirmation(
  title: string,
  text: string,
  answers: [key: string, label: string, act: () => void][],
): Dialog {
  const keys = [...answers.map(([key, label]) => `${key} ${label}`), 'n no'].join(' · ');
  return {
    title,
    render: (painter, width) => painter.indented([line(span(text)), line(), line(span(keys, 'faint'))], '', width),
    key(name) {
      answers.find(([key]) => key === name)?.[2]();
      return name === 'escape' || isCharacter(name);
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

export interface Offer {
  value: string;
  label: Span[];
}

/** A number picks at once, and Enter picks the selected one. */
export function picker(title: string, offers: Offer[], choose: (value: string) => void): Dialog {
  let selected = 0;
  return {
    title,
    render(painter, _, height) {
      const room = Math.max(1, height - 1);
      const start = Math.max(0, selected - room + 1);
      const rows = offers.map(({ label }, at) => {
        const number = span(at < 9 ? `${at + 1}. ` : '   ', 'mention');
        return `${gutter(painter, at === selected, true)} ${painter.paint([number, ...label])}`;
      });
      return [...rows.slice(start, start + room), painter.paint([span('A number, or Enter. Esc cancels.', 'faint')])];
    },
    key(name) {
      const step = { j: 1, down: 1, tab: 1, k: -1, up: -1 }[name] ?? 0;
      const chosen = offers[name === 'enter' ? selected : Number(name) - 1];
      selected = (selected + step + offers.length) % offers.length;
      if (chosen) choose(chosen.value);
      return Boolean(chosen) || name === 'escape' || name === 'q';
    },
  };
}

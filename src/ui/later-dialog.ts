import { messageOf } from '../base/errors.ts';
import { toMs } from '../base/time.ts';
import { line, span } from '../model/body/rich-text.ts';
import { parseFutureTime } from '../model/future-time.ts';
import { fullTime } from '../output/render/dates.ts';
import type { Painter } from '../output/render/painter.ts';
import type { Dialog } from './dialogs.ts';
import { LineField } from './field.ts';
import { gutter } from './text.ts';
import type { Scene } from './view.ts';

const CHOICES: { label: string; until?: string }[] = [
  { label: 'In an hour', until: '1h' },
  { label: 'In three hours', until: '3h' },
  { label: 'Tomorrow at 9:00', until: 'tomorrow 9am' },
  { label: 'Monday at 9:00', until: 'monday 9am' },
  { label: 'No time: it stays in Later' },
];
const STEPS: Record<string, number> = { down: 1, tab: 1, 'ctrl+n': 1, up: -1, 'ctrl+p': -1 };

/** Asks until when. It stays open on a time that it cannot read, so that a second try is not taken for keys. */
export class LaterDialog implements Dialog {
  readonly title = 'Later';
  readonly field = new LineField({ prompt: '› ' });
  isOver = false;
  readonly #scene: Scene;
  readonly #what: string;
  readonly #choose: (until: string | undefined) => void;
  #selected = 0;
  #reading: { typed: string; text: string; isBad: boolean } | undefined;

  constructor(scene: Scene, what: string, choose: (until: string | undefined) => void) {
    this.#scene = scene;
    this.#what = what;
    this.#choose = choose;
  }

  render(painter: Painter, width: number, height: number): string[] {
    const { typed, text = '', isBad } = this.#reading ?? {};
    const reading = line(span(typed === this.#typed ? text : '', isBad ? 'bad' : 'good'));
    const choices = CHOICES.map(
      ({ label }, at) => `${gutter(painter, at === this.#selected, true)} ${painter.paint([span(label)])}`,
    );
    return [
      painter.paint([span(`Put off ${this.#what} until:`)]),
      ...this.field.render(width),
      ...(this.#typed ? painter.indented([reading], '  ', width) : choices),
      painter.paint([span('Pick one, or type a time: 2h, 14:00, friday 9am. Esc cancels.', 'faint')]),
    ].slice(0, height);
  }

  key(name: string, data: string): boolean {
    const step = STEPS[name];
    if (name === 'escape') this.isOver = true;
    else if (name === 'enter' && !this.#typed) this.#finish(CHOICES[this.#selected]?.until);
    else if (step) this.#selected = (this.#selected + step + CHOICES.length) % CHOICES.length;
    else {
      if (name !== 'enter') this.field.handleInput(data);
      if (this.#typed) this.#scene.background(this.#read(this.#typed, name === 'enter'));
    }
    return this.isOver;
  }

  get #typed(): string {
    return this.field.getValue().trim();
  }

  #finish(until: string | undefined): void {
    if (!this.isOver) this.#choose(until);
    this.isOver = true;
  }

  async #read(typed: string, isFinal: boolean): Promise<void> {
    const reading = await parseFutureTime(typed, this.#scene.now()).then(
      (time) => ({ text: fullTime(new Date(toMs(time))), isBad: false }),
      (error: unknown) => ({ text: isFinal ? messageOf(error).replace('--until ', '') : '', isBad: true }),
    );
    if (typed === this.#typed) this.#reading = { typed, ...reading };
    if (isFinal && !reading.isBad) this.#finish(typed);
  }
}

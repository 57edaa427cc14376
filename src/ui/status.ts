import { type AppError, toAppError } from '../base/errors.ts';
import { redact } from '../base/secrets.ts';
import { count } from '../base/text.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../base/time.ts';
import { line, span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import { widthOf } from '../output/render/width.ts';
import { spread } from './text.ts';

/** A key that was typed ahead must not clear what nobody has had the time to read. */
const LEAST_SHOWN_MS = { note: SECOND_MS, error: 4 * SECOND_MS };
/** Long enough for someone who is typing to look up. With no key, a notification stays. */
const ALERT_SHOWN_MS = 10 * SECOND_MS;
const MOST_LINES = 4;
const ROOMY = 100;

export interface Facts {
  /** Those that do not fit are left off the end. */
  hints: string[];
  /** Why what is shown may be out of date. */
  problem?: AppError;
  /** Says that the data is not live. */
  source?: string;
  requests?: number;
  ageMs?: number;
  /** How long until the next poll, if the quota holds it back. */
  heldBackMs?: number;
}

/** To the minute, so that an idle screen has to wake only once in one. */
function lengthText(ms: number): string {
  return ms < 2 * HOUR_MS ? `${Math.floor(ms / MINUTE_MS)} min` : `${Math.floor(ms / HOUR_MS)} h`;
}

const ageText = (ms: number): string => (ms < MINUTE_MS ? 'just now' : `${lengthText(ms)} ago`);

function problemText({ kind, message, fix }: AppError, isHeldBack: boolean): string {
  if (kind === 'approval') return `Updates are paused. ${message} Ctrl-R resumes them.`;
  if (kind === 'setup') return `${message} ${fix}`;
  return isHeldBack ? message : `Offline: ${message} Trying again.`;
}

/** The line at the bottom: what has just happened or the keys, and how fresh the screen is. */
export class Status {
  readonly #now: () => number;
  #latest: { text: string; kind: keyof typeof LEAST_SHOWN_MS; atMs: number } | undefined;
  #alert: { text: string; hint: string; atMs: number } | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  say(text: string): void {
    this.#latest = text ? { text, kind: 'note', atMs: this.#now() } : undefined;
  }

  /** A notification. It has a line of its own, so that nothing else that is said replaces it. */
  alert(text: string, hint: string): void {
    this.#alert = { text, hint, atMs: this.#now() };
  }

  dropAlert(): void {
    this.#alert = undefined;
  }

  fail(thrown: unknown): void {
    const { message, fix, kind } = toAppError(thrown);
    // Other advice speaks of flags and commands.
    this.#latest = {
      text: kind === 'setup' ? `${message} ${fix}` : (message.split('\n')[0] ?? ''),
      kind: 'error',
      atMs: this.#now(),
    };
  }

  noteKey(): void {
    if (this.#alert && this.#now() - this.#alert.atMs >= ALERT_SHOWN_MS) this.#alert = undefined;
    if (this.#latest && this.#now() - this.#latest.atMs >= LEAST_SHOWN_MS[this.#latest.kind]) this.#latest = undefined;
  }

  render(painter: Painter, width: number, { hints, problem, source, requests, ageMs, heldBackMs }: Facts): string[] {
    const facts = [
      source,
      requests === undefined ? '' : count(requests, 'request'),
      ageMs === undefined ? '' : `${width >= ROOMY ? 'updated ' : ''}${ageText(ageMs)}`,
    ];
    const next = heldBackMs ? [span(`· next poll in ${lengthText(Math.max(heldBackMs, MINUTE_MS))} `, 'bad')] : [];
    const right = painter.paint([span(`  ${facts.filter(Boolean).join(' · ')} `, 'faint'), ...next]);
    const { text = '', kind } = this.#latest ?? {};
    const said = [
      ...(problem ? [span(redact(problemText(problem, Boolean(heldBackMs))), 'bad')] : []),
      ...(text && text !== problem?.message
        ? [span(redact(text), ...(kind === 'error' ? (['bad'] as const) : []))]
        : []),
    ];
    const lines = painter
      .indented(
        said.map((one) => line(one)),
        ' ',
        width,
      )
      .slice(0, MOST_LINES);
    const fits = lines.length === 1 && widthOf(lines[0] + right) <= width;
    const hinted = (most: number): string => ` ${hints.slice(0, most).join(' · ')}`;
    const fitting = hints.filter((_, at) => at === 0 || widthOf(hinted(at + 1) + right) <= width);
    const left = fits ? (lines.pop() ?? '') : painter.paint([span(hinted(fitting.length), 'faint')]);
    return [...this.#alertLines(painter, width), ...lines, spread(left, right, width)];
  }

  #alertLines(painter: Painter, width: number): string[] {
    if (!this.#alert) return [];
    const { text, hint } = this.#alert;
    const left = painter.paint([span(' ● ', 'bad'), span(text, 'strong')]);
    return [spread(left, painter.paint([span(`  ${hint} `, 'faint')]), width)];
  }
}

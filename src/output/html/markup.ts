import { safeText } from '../../base/safe-text.ts';

/** Markup that is known to be ours. Any plain string that goes into a page is text, and is escaped. */
export class Html {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** `false` and `undefined` stand for nothing. */
export type Content = Html | string | false | undefined | Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

export function sourceOf(content: Content): string {
  if (!content) return '';
  if (typeof content === 'string') return safeText(content).replace(/[&<>"']/g, (found) => ENTITIES[found] ?? found);
  return content instanceof Html ? content.source : content.map(sourceOf).join('');
}

/** A template whose values are escaped. Put one in an attribute only between quotes. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.reduce((source, part, index) => source + sourceOf(values[index - 1]) + part));
}

/** A name, kept from reordering what stands around it when it is written from right to left. */
export const isolated = (name: string): Html => html`<bdi>${name}</bdi>`;

export function joined(parts: Content[], separator: Content): Content {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part]);
}

import { safeText } from '../../../base/safe-text.ts';
import { line, type Span } from '../../../model/body/rich-text.ts';
import { visibleParts } from '../../../model/body/visible.ts';
import type { HitFinder } from '../../../model/query/hits.ts';
import { excerpt, highlighted } from '../../render/highlight.ts';
import { type Entry, nameOf, pathOf } from './files.ts';

// Strings only ever go into the page as text nodes.

/** A hit is only the way to its message, so a long one is cut. */
const MOST_LINES = 12;

function element<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  properties: Partial<HTMLElementTagNameMap[Name]>,
  ...children: (Node | string)[]
): HTMLElement {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.map((child) => (typeof child === 'string' ? safeText(child) : child)));
  return made;
}

const spanNode = ({ text, styles }: Span): Node | string =>
  styles?.includes('match') ? element('mark', {}, text) : text;

function paragraphsOf({ message }: Entry, findHits: HitFinder | undefined): HTMLElement[] {
  const [body = '', ...others] = visibleParts(message, nameOf);
  // A quote, an earlier wording or a file's name is shown where it is what matched, or all there is.
  const shown = others.filter((text) => !body || findHits?.(text).length);
  return [body, ...shown].filter(Boolean).flatMap((part) => {
    const lines = part.split('\n').map((text) => line({ text }));
    const kept = findHits ? excerpt(lines.map((one) => highlighted(one, findHits))) : lines;
    const className = part === body ? '' : 'faint';
    const cut = kept.length > MOST_LINES + 1 ? [...kept.slice(0, MOST_LINES), line({ text: '…' })] : kept;
    return cut.map(({ spans }) => element('p', { dir: 'auto', className }, ...spans.map(spanNode)));
  });
}

export function hitElement(entry: Entry, findHits: HitFinder | undefined): HTMLElement {
  const { message, time, sender, place, page } = entry;
  const [name, address] = sender;
  const href = `${pathOf(place, page)}#${message.messageId}`;
  const header = element(
    'header',
    {},
    element('b', {}, element('bdi', {}, name)),
    element('bdi', {}, address),
    element('a', { href }, element('bdi', {}, place.title), `, ${time || 'no time'}`),
  );
  if (message.previous?.length) header.append(element('span', { className: 'tag' }, 'Edited'));
  if (message.removed) header.append(element('span', { className: 'tag warning' }, 'Removed'));
  return element('article', {}, header, ...paragraphsOf(entry, findHits));
}

import { type Line, type Span, type Style, safeHref } from '../../model/body/rich-text.ts';
import { type Content, Html, html } from './markup.ts';

// Lines of spans as HTML. Each line takes its direction from its own first letter, as it does in Chat.

const ELEMENTS: Partial<Record<Style, (inner: Content) => Html>> = {
  strong: (inner) => html`<strong>${inner}</strong>`,
  emphasis: (inner) => html`<em>${inner}</em>`,
  struck: (inner) => html`<s>${inner}</s>`,
  code: (inner) => html`<code dir="ltr">${inner}</code>`,
  mention: (inner) => html`<bdi class="mention">${inner}</bdi>`,
  match: (inner) => html`<mark>${inner}</mark>`,
  faint: (inner) => html`<span class="faint">${inner}</span>`,
};

/** `next` may be more of the same link, where a match has cut it in two. */
function spanHtml({ text, styles = [], address, showsAddress }: Span, next: Span | undefined): Content {
  const styled = styles.reduce<Content>((inner, style) => ELEMENTS[style]?.(inner) ?? inner, text);
  if (!address) return styled;
  const href = safeHref(address);
  if (href && showsAddress === 'unless-clickable') return html`<a class="file" href="${href}">${styled}</a>`;
  const isLast = next?.address !== address || !next.showsAddress;
  return [
    href ? html`<a href="${href}">${styled}</a>` : styled,
    showsAddress && isLast && html` <span class="faint" dir="ltr">(${address})</span>`,
  ];
}

export const spansHtml = (spans: Span[]): Content => spans.map((one, index) => spanHtml(one, spans[index + 1]));

const quoteDepthOf = ({ lead = '' }: Line): number => lead.split('>').length - 1;

function lineHtml({ spans, lead = '' }: Line): Html {
  const marker = lead.replace(/ {0,3}> ?/g, '');
  if (!marker || spans.length === 0) return html`<p dir="auto">${spansHtml(spans)}</p>`;
  return html`<p class="item" dir="auto"><span>${marker}</span><span>${spansHtml(spans)}</span></p>`;
}

function codeHtml(lines: Line[]): Html {
  // All of a block is code, so only its matches stand out. A browser drops the line break that follows <pre>.
  const plain = ({ text, styles }: Span): Span => ({ text, styles: styles?.filter((style) => style !== 'code') });
  const marker = lines[0]?.lead?.replaceAll('>', '').trim();
  const code = html`<pre dir="ltr">${lines.map(({ spans }) => ['\n', spansHtml(spans.map(plain))])}</pre>`;
  return marker ? html`<p>${marker}</p>${code}` : code;
}

/** Each line by itself, but for those of one block of code. */
function blocksOf(lines: Line[]): [Line, ...Line[]][] {
  const blocks: [Line, ...Line[]][] = [];
  for (const one of lines) {
    const last = blocks.at(-1);
    if (one.isCode && last?.[0].isCode && (one.lead ?? '') === (last[0].indent ?? '')) last.push(one);
    else blocks.push([one]);
  }
  return blocks;
}

export function linesHtml(lines: Line[]): Content {
  let open = 0;
  function quotesTo(depth: number): Html {
    const tags = depth > open ? '<blockquote>'.repeat(depth - open) : '</blockquote>'.repeat(open - depth);
    open = depth;
    return new Html(tags);
  }
  const blocks = blocksOf(lines).map((block) => [
    quotesTo(quoteDepthOf(block[0])),
    block[0].isCode ? codeHtml(block) : lineHtml(block[0]),
  ]);
  return [blocks, quotesTo(0)];
}

import MarkdownIt, { type StateCore, type Token } from 'markdown-it';
import { safeLine, safeText } from '../../base/safe-text.ts';
import { EVERYONE } from '../people.ts';
import type { Quote } from '../records.ts';
import { addressRule, BARE_ADDRESS, trimAddress, underscoreRule } from './addresses.ts';
import type { Line, Span, Style } from './rich-text.ts';
import { type Mention, tagRule } from './tags.ts';
import { unwrap } from './unwrap.ts';

// The one reading of a message's text. Every format, the `text` field and matching come from it.

export type NameOf = (userId: string) => string | undefined;

const MOST_NESTING = 20;
/** Most messages have none of these, and need no parser. */
const MARKUP = /[\\`*_~[<&]|^[ \t]*([#>+-]|\d+[.)])|^[ \t]/m;
const STYLES: Record<string, Style> = { strong: 'strong', em: 'emphasis', s: 'struck' };

function unwrapRule({ src, tokens }: StateCore): void {
  const asSent = src.split('\n');
  for (const token of tokens) {
    if (token.type !== 'inline' || !token.map) continue;
    token.content = unwrap(token.content.split('\n'), asSent.slice(...token.map));
    // Before a list, quote or fence, Markdown would show the backslash that marks a line break.
    if (asSent[token.map[1]]?.trim() && /(?<!\\)\\$/.test(token.content.slice(-2)))
      token.content = token.content.slice(0, -1);
  }
}

let sharedParser: InstanceType<typeof MarkdownIt> | undefined;

function parser(): InstanceType<typeof MarkdownIt> {
  if (sharedParser) return sharedParser;
  // Chat has no tables, and the other two would swallow lines that people meant as text.
  const markdown = new MarkdownIt({ maxNesting: MOST_NESTING }).disable(['table', 'reference', 'lheading']);
  markdown.core.ruler.after('block', 'unwrap', unwrapRule);
  markdown.inline.ruler.before('autolink', 'tag', tagRule);
  markdown.inline.ruler.before('escape', 'address', addressRule);
  markdown.inline.ruler.before('emphasis', 'underscore', underscoreRule);
  // An address stays as it was written. Whether it may be opened is decided where it is shown.
  markdown.normalizeLink = (address) => address;
  markdown.normalizeLinkText = (address) => address;
  markdown.validateLink = (address) => !/^(\/?chat-|users\/)|<\/?chat-/i.test(address);
  sharedParser = markdown;
  return markdown;
}

function mentionName({ userId = '', email, name }: Mention, nameOf: NameOf): string {
  const shown = name || (userId === EVERYONE ? 'all' : nameOf(userId)) || email || userId;
  return `@${shown.replace(/^@/, '') || 'someone'}`;
}

function textSpans(text: string): Span[] {
  const spans: Span[] = [];
  let end = 0;
  for (const { 0: found, index } of text.includes('://') ? text.matchAll(BARE_ADDRESS) : []) {
    const address = trimAddress(found);
    if (index > end) spans.push({ text: text.slice(end, index) });
    spans.push({ text: address, address });
    end = index + address.length;
  }
  return end < text.length ? [...spans, { text: text.slice(end) }] : spans;
}

function inlineLines(tokens: Token[], base: Style[], nameOf: NameOf): Span[][] {
  let current: Span[] = [];
  const lines = [current];
  const open = [...base];
  const links: Span[] = [];

  function add(token: Token): void {
    const style = STYLES[token.tag];
    const styles = [...new Set(open)];
    const link = links[0];
    if (style) {
      if (token.nesting > 0) open.push(style);
      else open.pop();
    } else if (token.type === 'link_open' || token.type === 'image') {
      links.push({ text: '', styles, address: safeLine(String(token.attrGet('href') ?? token.attrGet('src') ?? '')) });
      for (const child of token.children ?? []) add(child);
      if (token.type === 'image') close();
    } else if (token.type === 'link_close') {
      close();
    } else if (token.type === 'softbreak' || token.type === 'hardbreak') {
      if (link) link.text += ' ';
      else {
        current = [];
        lines.push(current);
      }
    } else {
      const text = safeLine(token.type === 'mention' ? mentionName(token.meta ?? {}, nameOf) : token.content);
      if (link) link.text += text;
      else if (token.type === 'address') current.push({ text, styles, address: text });
      else if (token.type === 'mention' || token.type === 'code_inline') {
        current.push({ text, styles: [...styles, token.type === 'mention' ? 'mention' : 'code'] });
      } else if (text) current.push({ text, styles });
    }
  }

  function close(): void {
    const { text = '', styles, address = '' } = links.pop() ?? {};
    const outer = links[0];
    // A link inside a link keeps its address as text.
    if (outer) outer.text += ` (${address})`;
    else {
      const isOwnAddress = !text.trim() || !address || text === address || `mailto:${text}` === address;
      current.push({
        text: text.trim() ? text : address,
        styles,
        address: address || undefined,
        showsAddress: isOwnAddress ? undefined : 'always',
      });
    }
  }

  for (const token of tokens) add(token);
  return lines;
}

/** Text that is not Markdown, with its addresses picked out. */
export function plainLines(text: string): Line[] {
  return safeText(text)
    .replaceAll('\t', '    ')
    .split('\n')
    .map((part) => ({ spans: textSpans(part) }));
}

/** For a body whose blocks cannot be made out: each line by itself. */
function lineByLine(source: string, nameOf: NameOf): Line[] {
  return source
    .split('\n')
    .map((text) => ({ spans: inlineLines(parser().parseInline(text, {})[0]?.children ?? [], [], nameOf).flat() }));
}

function unwrapped(source: string): string {
  return source.includes('\n') ? unwrap(source.split('\n')).replace(/ {2}$/gm, '') : source;
}

/** A message's Markdown as lines of styled text. */
export function parseBody(markdown: string, nameOf: NameOf): Line[] {
  const source = safeText(markdown).trimEnd();
  if (!MARKUP.test(source)) return plainLines(unwrapped(source));
  const tokens = parser().parse(source, {});
  // The parser drops what is nested too deeply, and text must not vanish.
  if (tokens.some((token) => token.level >= MOST_NESTING - 1)) return lineByLine(source, nameOf);

  const lines: Line[] = [];
  const containers: { lead: string; indent: string }[] = [];
  let sourceLine = 0;
  let isHeading = false;

  function add(spans: Span[], code?: Pick<Line, 'isCode' | 'language'>): void {
    const [lead, indent] = [containers.map((one) => one.lead).join(''), containers.map((one) => one.indent).join('')];
    lines.push({ spans, lead, indent, ...code });
    for (const container of containers) container.lead = container.indent;
  }

  for (const token of tokens) {
    const [from = sourceLine, to = sourceLine] = token.map ?? [];
    if (from > sourceLine && lines.length > 0) add([]);
    sourceLine = token.nesting > 0 ? from : to;

    if (token.type === 'blockquote_open') containers.push({ lead: '> ', indent: '> ' });
    else if (token.type === 'list_item_open') {
      const lead = token.info ? `${token.info}. ` : '- ';
      containers.push({ lead, indent: ' '.repeat(lead.length) });
    } else if (token.type === 'blockquote_close' || token.type === 'list_item_close') {
      // An item with nothing in it is a message such as "42." or "-".
      if (containers.at(-1)?.lead !== containers.at(-1)?.indent) add([]);
      containers.pop();
    } else if (token.type === 'inline') {
      for (const spans of inlineLines(token.children ?? [], isHeading ? ['strong'] : [], nameOf)) add(spans);
    } else if (token.type === 'fence' || token.type === 'code_block') {
      // People start their code right after the fence, where Markdown expects only the name of a language.
      const info = token.info.trim();
      const language = token.content && /^[\w+#.-]{1,20}$/.test(info) ? info : undefined;
      const first = info && !language ? `${info}\n` : '';
      for (const [index, text] of (first + token.content).replace(/\n$/, '').split('\n').entries())
        add([{ text, styles: ['code'] }], { isCode: true, language: index === 0 ? language : undefined });
    } else if (token.type === 'hr') add([{ text: '───', styles: ['faint'] }]);
    isHeading = token.type === 'heading_open';
  }
  return lines.some(({ spans }) => spans.length > 0) ? lines : lineByLine(source, nameOf);
}

export function linesAsText(lines: Line[]): string {
  const spanText = ({ text, address, showsAddress }: Span): string => (showsAddress ? `${text} (${address})` : text);
  return lines.map(({ lead = '', spans }) => lead + spans.map(spanText).join('')).join('\n');
}

/** A body as it reads: no markup, names for mentions, and each link's address after its words. */
export function bodyText(markdown: string | undefined, nameOf: NameOf): string {
  const source = safeText(markdown ?? '').trimEnd();
  return MARKUP.test(source) ? linesAsText(parseBody(source, nameOf)) : unwrapped(source).replaceAll('\t', '    ');
}

/** A reply quotes plain text, and a forward quotes Markdown. */
export function parseQuote({ quoteType, plaintextBody = '' }: Quote, nameOf: NameOf): Line[] {
  if (!plaintextBody) return [];
  return quoteType === 'FORWARD' || /<\/?chat-|<users\//.test(plaintextBody)
    ? parseBody(plaintextBody, nameOf)
    : plainLines(plaintextBody);
}

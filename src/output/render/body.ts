import MarkdownIt, { type StateInline, type Token } from 'markdown-it';
import { safeLine, safeText } from '../safe-text.ts';
import { type Line, type Span, type Style, safeHref } from './rich-text.ts';

type NameOf = (userId: string) => string | undefined;

const MOST_NESTING = 20;
const MENTION = /<chat-user((?:\s+[\w-]+="[^"]{0,500}"){0,8})\s*(?:\/>|>(?:[^<]{0,200}<\/chat-user>)?)/y;
/** Most messages have none of these, and need no parser. */
const MARKUP = /[\\`*_~[<&]|^[ \t]*([#>+-]|\d+[.)])|^[ \t]/m;
const BARE_URL = /(https?:\/\/[^\s<>]*[^\s<>.,;:!?)'"])/;
const STYLES: Record<string, Style> = { strong: 'strong', em: 'emphasis', s: 'struck' };

function mentionRule(state: StateInline, silent: boolean): boolean {
  MENTION.lastIndex = state.pos;
  const match = MENTION.exec(state.src);
  if (!match || MENTION.lastIndex > state.posMax) return false;
  if (!silent) state.push('mention', '', 0).content = match[1] ?? '';
  state.pos += match[0].length;
  return true;
}

let sharedParser: InstanceType<typeof MarkdownIt> | undefined;

function parser(): InstanceType<typeof MarkdownIt> {
  if (sharedParser) return sharedParser;
  // Chat has no tables, and the other two would swallow lines that people meant as text.
  sharedParser = new MarkdownIt({ maxNesting: MOST_NESTING }).disable(['table', 'reference', 'lheading']);
  sharedParser.inline.ruler.before('autolink', 'mention', mentionRule);
  return sharedParser;
}

function mentionName(attributes: string, nameOf: NameOf): string {
  const read = (name: string): string =>
    parser().utils.unescapeAll(new RegExp(`data-${name}="([^"]*)"`).exec(attributes)?.[1] ?? '');
  const userId = read('user');
  const name = read('display-name') || (userId === 'users/all' ? 'all' : nameOf(userId)) || read('email') || userId;
  return `@${name.replace(/^@/, '') || 'someone'}`;
}

function textSpans(text: string, styles: Style[]): Span[] {
  return text
    .split(BARE_URL)
    .flatMap((part, index) => (part ? { text: part, styles, href: index % 2 ? safeHref(part) : undefined } : []));
}

function inlineLines(tokens: Token[], base: Style[], nameOf: NameOf): Span[][] {
  let current: Span[] = [];
  const lines = [current];
  const open = [...base];
  let link: { href?: string; text: string } | undefined;

  for (const token of tokens) {
    const style = STYLES[token.tag];
    const styles = [...new Set(open)];
    if (style) {
      if (token.nesting > 0) open.push(style);
      else open.pop();
    } else if (token.type === 'softbreak' || token.type === 'hardbreak') {
      current = [];
      lines.push(current);
    } else if (token.type === 'link_open') {
      link = { href: String(token.attrGet('href') ?? ''), text: '' };
    } else if (token.type === 'link_close' || token.type === 'image') {
      const { href = '', text } =
        token.type === 'image'
          ? { href: String(token.attrGet('src') ?? ''), text: token.content }
          : (link ?? { text: '' });
      const label = safeLine(text || href);
      const isOwnAddress = label === href || `mailto:${label}` === href;
      const safe = safeHref(href);
      current.push({
        text: safe || isOwnAddress ? label : `${label} (${safeLine(href)})`,
        styles,
        href: safe,
        showsHref: isOwnAddress ? undefined : 'always',
      });
      if (token.type === 'link_close') link = undefined;
    } else {
      const text = safeLine(token.type === 'mention' ? mentionName(token.content, nameOf) : token.content);
      if (link) link.text += text;
      else if (token.type === 'text') for (const part of textSpans(text, styles)) current.push(part);
      else current.push({ text, styles: [...styles, token.type === 'mention' ? 'mention' : 'code'] });
    }
  }
  return lines;
}

export function plainLines(text: string): Line[] {
  return safeText(text)
    .replaceAll('\t', '    ')
    .split('\n')
    .map((part) => ({ spans: textSpans(part, []) }));
}

/** A message's Markdown as lines of styled text. */
export function parseBody(markdown: string, nameOf: NameOf): Line[] {
  const source = safeText(markdown).trimEnd();
  if (!MARKUP.test(source)) return plainLines(source);
  const tokens = parser().parse(source, {});
  // The parser drops what is nested too deeply, and text must not vanish.
  if (tokens.some((token) => token.level >= MOST_NESTING - 1)) return plainLines(source);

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
      const code = (first + token.content).replace(/\n$/, '').replaceAll('\t', '    ');
      for (const [index, text] of code.split('\n').entries())
        add([{ text, styles: ['code'] }], { isCode: true, language: index === 0 ? language : undefined });
    } else if (token.type === 'hr') add([{ text: '───', styles: ['faint'] }]);
    isHeading = token.type === 'heading_open';
  }
  return lines.some(({ spans }) => spans.length > 0) ? lines : plainLines(source);
}

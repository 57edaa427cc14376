import { fenceFor, type Line, type Span, type Style, span } from '../../model/body/rich-text.ts';
import { placeName, type ShownMessage } from '../../model/records.ts';
import type { Printer, View } from '../printer.ts';
import { type Column, columnsFor, fieldColumn } from './columns.ts';
import { dateOf, fullTime } from './dates.ts';
import { contentLines, senderSpans, threadSpans } from './message.ts';
import { Outline, type Placement } from './outline.ts';

// Bodies are parsed and written anew, not passed through, so nothing in them can end a block or bring in HTML.

const SUMMARY_WIDTH = 80;
const MARKERS: Partial<Record<Style, string>> = { strong: '**', person: '**', emphasis: '*', struck: '~~' };
const ENTITIES: Record<string, string> = { '<': '&lt;', '&': '&amp;' };
const SPECIAL = /[\\`*[\]<~|]|&(?=#?\w{1,32};)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

function escaped(text: string): string {
  return text.replace(SPECIAL, (found) => ENTITIES[found] ?? `\\${found}`);
}

function codeSpan(code: string): string {
  const padding = /^`|`$/.test(code) ? ' ' : '';
  return `${fenceFor(code, 1)}${padding}${code}${padding}${fenceFor(code, 1)}`;
}

/** The address stands in it as it was written, as far as Markdown has a way. */
function linkText(label: string, inner: string, address: string): string {
  const isSafe = /^(https?:\/\/|mailto:)/i.test(address);
  const written = address.replace(/[\s<>]/g, encodeURIComponent);
  if (label === address) return isSafe && written === address ? `<${address}>` : codeSpan(address);
  if (!isSafe) return `${inner} (${codeSpan(address)})`;
  const destination = written.replace(/\\|&(?=#?\w{1,32};)/g, '\\$&');
  return `[${inner}](${/[()]/.test(destination) ? `<${destination}>` : destination})`;
}

/** Changes a text but for the spaces around it, since neither emphasis nor code may begin or end on one. */
function withCore(text: string, change: (core: string) => string): string {
  const core = text.trim();
  const start = text.indexOf(core);
  return core ? text.slice(0, start) + change(core) + text.slice(start + core.length) : text;
}

function spanText({ text, styles = [], address }: Span): string {
  return withCore(text, (core) => {
    const inner = styles.includes('code') ? codeSpan(core) : escaped(core);
    return address ? linkText(core, inner, address) : inner;
  });
}

function inline(spans: Span[]): string {
  // Neighbours of one style share their markers, which would otherwise run together and be shown.
  const runs: { markers: string[]; text: string }[] = [];
  for (const one of spans) {
    const markers = [...new Set(one.styles?.flatMap((style) => MARKERS[style] ?? []))];
    const last = runs.at(-1);
    const text = spanText(one);
    // An exclamation mark before a link would make it an image, which loads when the page is opened.
    if (last && text.startsWith('[')) last.text = last.text.replace(/!$/, '\\!');
    if (last?.markers.join() === markers.join()) last.text += text;
    else runs.push({ markers, text });
  }
  return runs
    .map(({ markers, text }) => withCore(text, (core) => markers.join('') + core + markers.toReversed().join('')))
    .join('');
}

function lineText(spans: Span[]): string {
  return inline(spans)
    .trim()
    .replace(/^([#>+=-])/, '\\$1')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

function blockLines(lines: Line[]): string[] {
  const fence = fenceFor(lines.map(({ isCode, spans }) => (isCode ? spans[0]?.text : '')).join('\n'), 3);
  return lines.flatMap((current, index) => {
    const { lead = '', indent = '', spans, goesOn } = current;
    const continues = (from: Line | undefined, to: Line | undefined): boolean =>
      Boolean(from && to && Boolean(from.isCode) === Boolean(to.isCode) && (to.lead ?? '') === (from.indent ?? ''));
    const [previous, next] = [lines[index - 1], lines[index + 1]];
    // Without a blank line, text after a quote or list would be taken into it.
    const isOutside = !goesOn && (previous?.indent ?? '').length > lead.length;
    const leavesBlock = isOutside && spans.length > 0 && previous?.spans.length;
    const before = leavesBlock ? [indent === lead ? indent : ''] : [];
    if (current.isCode) {
      return [
        ...before,
        ...(continues(previous, current) ? [] : [`${lead}${fence}${current.language ?? ''}`]),
        indent + (spans[0]?.text ?? ''),
        ...(continues(current, next) ? [] : [indent + fence]),
      ];
    }
    const hardBreak = spans.length > 0 && next?.spans.length && (next.goesOn || continues(current, next)) ? '  ' : '';
    // Only inside a paragraph can an indent not begin code.
    const margin = goesOn && previous?.spans.length ? /^\s*/.exec(spans[0]?.text ?? '')?.[0] : '';
    return [...before, `${lead}${margin}${lineText(spans)}`.trimEnd() + hardBreak];
  });
}

function messagesPrinter(view: View): Printer<ShownMessage> {
  const { labels } = view;
  const outline = view.transcript && new Outline(view);
  const heading = (level: string, text: string | undefined): string[] =>
    text ? [`${level} ${lineText([span(text)])}\n\n`] : [];

  function replyNote(thread: Placement['thread']): string {
    if (!thread) return 'reply in thread';
    return thread.start
      ? `reply to ${inline(threadSpans(thread.start, labels, SUMMARY_WIDTH))}`
      : 'reply in an earlier thread';
  }

  function block(message: ShownMessage): string {
    const { section, place, day, thread } = outline?.place(message) ?? {};
    const date = dateOf(message.createTime);
    const facts = [
      inline(senderSpans(message, labels)),
      ...(outline ? [] : [inline([span(placeName(message.conversationId, labels))])]),
      inline([{ text: date ? fullTime(date) : 'link', address: message.url }]),
      ...(message.threadedReply ? [replyNote(thread)] : []),
      ...(message.hit ? ['**match**'] : []),
      ...(view.isLasting ? [] : [labels.handle(message)]),
    ];
    return [
      ...heading('#', section),
      ...heading('##', place && (place.note ? `${place.name} (${place.note})` : place.name)),
      ...heading('###', day),
      `${facts.join(' · ')}\n\n`,
      ...blockLines(contentLines(message, labels)).map((text) => (text ? `> ${text}\n` : '>\n')),
      '\n',
    ].join('');
  }

  return {
    arrange: (messages) => outline?.arrange(messages) ?? messages,
    rows: (messages) => messages.map(block).join(''),
    end() {
      const { lists = [], total } = outline?.closing ?? {};
      const item = ({ name, note }: { name: string; note: string }): string =>
        `- ${lineText([span(`${name} (${note})`)])}\n`;
      return [
        ...lists.map(({ title, items }) => `# ${title}\n\n${items.map(item).join('')}`),
        ...(total ? [`${total}\n`] : []),
      ].join('\n');
    },
  };
}

export function markdownTable<T>(columns: Column<T>[]): Printer<T> {
  const row = (cells: string[]): string => `| ${cells.join(' | ')} |\n`;
  const cell = (lines: Line[]): string =>
    lines.map(({ spans }) => inline(spans).replace(/(?<!\\)\|/g, '\\|')).join('<br>');
  const header = [row(columns.map(({ title }) => escaped(title))), row(columns.map(() => '---'))];
  return {
    rows: (records) =>
      [...header.splice(0), ...records.map((record) => row(columns.map((column) => cell(column.cell(record)))))].join(
        '',
      ),
    end: () => '',
  };
}

export const fieldTable = (fields: string[]): Printer<object> => markdownTable(fields.map(fieldColumn));

export function markdownPrinter(view: View): Printer<object> {
  const columns = columnsFor(view);
  return columns ? (markdownTable(columns) as Printer<object>) : messagesPrinter(view);
}

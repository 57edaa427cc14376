import { type Line, line, type Span, span } from '../model/body/rich-text.ts';
import { hitFinder } from '../model/query/hits.ts';
import { type Message, placeName } from '../model/records.ts';
import type { Thread } from '../model/threads.ts';
import type { Printer, View } from './printer.ts';
import type { Column } from './render/columns.ts';
import { clockTime, dateOf, fullTime, shortDay } from './render/dates.ts';
import { markdownTable } from './render/markdown.ts';
import { senderSpans, threadSpans } from './render/message.ts';
import { Painter } from './render/painter.ts';
import { durationWords, replyCount } from './words.ts';

// A list of threads for people: a line or two for each.

const MARKDOWN_WIDTH = 100;
/** "%771g5k", and "24 Feb 11:05" with the spaces around it. */
const MARGIN = 7 + 16;
/** With less room than this beside the margin, the first line goes below it. */
const LEAST_ROOM = 40;

function answerWords({ firstReply, minutesToReply = 0 }: Thread, { labels }: View): string {
  if (!firstReply) return 'no answer';
  return `${senderSpans(firstReply, labels)[0]?.text} answered in ${durationWords(minutesToReply)}`;
}

/** Who began it, and their first line. */
function opening({ first }: Thread, { labels }: View, width: number): Span[] {
  const [name = span(''), ...kind] = senderSpans(first, labels);
  const kindLength = kind.map(({ text }) => text).join('').length;
  const text = threadSpans(first, labels, width - kindLength)[0]?.text ?? '';
  return text.startsWith(name.text) ? [name, ...kind, span(text.slice(name.text.length))] : [span(text)];
}

function markdownPrinter(view: View): Printer<Thread> {
  const text = (words: string): Line[] => [line(span(words))];
  const time = ({ createTime }: Message): string => (createTime ? fullTime(new Date(createTime)) : 'link');
  const columns: Column<Thread>[] = [
    { title: 'Where', cell: ({ conversationId }) => text(placeName(conversationId, view.labels)) },
    { title: 'Begun', cell: ({ first, url }) => [line({ text: time(first), address: url })] },
    { title: 'Thread', cell: (thread) => [line(...opening(thread, view, MARKDOWN_WIDTH))] },
    { title: 'Replies', cell: ({ replies }) => text(String(replies)) },
    { title: 'First answer', cell: (thread) => text(answerWords(thread, view)) },
    { title: 'Handle', cell: ({ first }) => text(view.labels.handle(first)) },
  ];
  return markdownTable(columns);
}

async function terminalPrinter(view: View): Promise<Printer<Thread>> {
  const { labels, nowMs, terminal, query } = view;
  const painter = new Painter(terminal, query && (await hitFinder(query)));
  const isRoomy = terminal.width - MARGIN >= LEAST_ROOM;
  let conversation: string | undefined;

  /** Without its day, if that is the day of `beside`. */
  function when({ createTime }: Message, beside?: Message): string {
    const date = dateOf(createTime);
    if (!date) return '';
    const isSameDay = date.toDateString() === dateOf(beside?.createTime)?.toDateString();
    return isSameDay ? clockTime(date) : `${shortDay(date, nowMs)} ${clockTime(date)}`;
  }

  function threadLines(thread: Thread): string[] {
    const { first, last, replies, url } = thread;
    const margin = `${labels.handle(first)}  ${when(first)}  `.padEnd(MARGIN);
    const indent = ' '.repeat(isRoomy ? margin.length : 2);
    const room = terminal.width - indent.length;
    const start = painter.highlight([line(...opening(thread, view, room))]);
    const marginSpan = { ...span(margin.trimEnd(), 'faint'), address: url };
    const gap = span(margin.slice(marginSpan.text.length));
    const outcome = `${replyCount(replies)}, last ${when(last, first)}; ${answerWords(thread, view)}`;
    return [
      painter.paint(isRoomy ? [marginSpan, gap, ...(start[0]?.spans ?? [])] : [marginSpan]),
      ...painter.indented(isRoomy ? [] : start, indent, terminal.width),
      ...painter.indented(replies > 0 ? [line(span(outcome, 'faint'))] : [], indent, terminal.width),
    ];
  }

  function heading({ conversationId }: Thread): string[] {
    if (conversationId === conversation) return [];
    const gap = conversation ? [''] : [];
    conversation = conversationId;
    const name = line(span(placeName(conversationId, labels), 'place', 'strong'));
    return [...gap, ...painter.indented([name], '', terminal.width)];
  }

  return {
    rows: (threads) => `${threads.flatMap((thread) => [...heading(thread), ...threadLines(thread)]).join('\n')}\n`,
    end: () => '',
  };
}

export async function threadsPrinter(view: View): Promise<Printer<Thread>> {
  return view.format === 'markdown' ? markdownPrinter(view) : terminalPrinter(view);
}

import { type Line, line, type Span, span } from '../../model/body/rich-text.ts';
import type { ShownMessage } from '../../model/records.ts';
import type { Printer, View } from '../printer.ts';
import { clockTime, dateOf, shortDay } from './dates.ts';
import { contentLines, senderSpans, threadSpans } from './message.ts';
import { Outline, type Placement } from './outline.ts';
import type { Painter } from './painter.ts';
import { widthOf } from './width.ts';

/** Lines much longer than this are hard to read. */
const WIDEST = 110;
/** Below this, the text does not hang under the sender's name. */
const ROOMY = 60;

const DRAWN = { hit: '▌', threadStart: '╭', thread: '│' };
const UNDRAWN = { hit: '*', threadStart: 'Re:', thread: ' ' };

export const hangFor = (width: number): string => ' '.repeat(width < ROOMY ? 2 : 7);

/** The parts that a transcript is made of, each as painted lines. */
export interface TranscriptParts {
  /** What stands above a message. */
  headings(placement: Placement): string[];
  message(message: ShownMessage, placement: Placement): string[];
  /** What follows an inbox's messages, in blocks. */
  closing(outline: Outline): string[][];
}

/** `hasMarks` draws a bar beside hits and mentions. */
export function transcriptParts(view: View, painter: Painter, hasMarks: boolean): TranscriptParts {
  const { labels, nowMs } = view;
  const width = Math.min(view.terminal.width, WIDEST);
  const hang = hangFor(width);
  const paint = (...spans: Span[]): string[] => painter.indented([line(...spans)], '', width);
  const { isDumb } = view.terminal;
  const shapes = isDumb ? UNDRAWN : DRAWN;
  const rule = (text: string, bar: string): string => (isDumb ? text : `${bar.repeat(2)} ${text} `.padEnd(width, bar));
  const heading = ({ name, note }: { name: string; note?: string }): string[] =>
    paint(span(name, 'place', 'strong'), span(note ? `  ${note}` : '', 'faint'));

  function headings({ section, place, day }: Placement): string[] {
    return [
      ...(section ? [...paint(span(rule(section, '━'), 'strong')), ''] : []),
      ...(place ? heading(place) : []),
      ...(day ? paint(span(rule(day, '─'), 'faint')) : []),
    ];
  }

  const markOf = ({ hit, mentionsMe }: ShownMessage): string =>
    hit || mentionsMe ? `${painter.paint([span(shapes.hit, 'mention')])} ` : '  ';

  function messageLines(message: ShownMessage, { isReply, thread, isOffDay }: Placement): string[] {
    const date = dateOf(message.createTime);
    const day = isOffDay && date && shortDay(date, nowMs);
    const mark = hasMarks ? markOf(message) : '';
    const bar = (shape: string): string => (isReply ? `${hang}${painter.paint([span(shape, 'faint')])} ` : '');
    const room = width - widthOf(mark + bar(shapes.threadStart));
    const header: Line = line(
      { ...span(date ? clockTime(date) : '--:--', 'faint'), address: message.url },
      span('  '),
      ...senderSpans(message, labels),
      span(day && (day !== 'Today' || view.transcript === 'history') ? `  ${day}` : '', 'faint'),
      span('  '),
      span(labels.handle(message), 'faint'),
    );
    const summary =
      thread && (thread.start ? threadSpans(thread.start, labels, room) : [span('In an earlier thread', 'faint')]);
    const content = contentLines(message, labels);
    return [
      ...(summary ? painter.indented([line(...summary)], mark + bar(shapes.threadStart), width) : []),
      ...painter.indented([header], mark + bar(shapes.thread), width),
      ...painter.indented(
        message.hit === false ? content : painter.highlight(content),
        mark + bar(shapes.thread) + hang,
        width,
      ),
    ];
  }

  function closing({ closing: { lists, total } }: Outline): string[][] {
    const blocks = lists.map(({ title, items }) => [
      ...paint(span(rule(title, '━'), 'strong')),
      ...items.flatMap(heading),
    ]);
    return total ? [...blocks, paint(span(total, 'faint'))] : blocks;
  }

  return { headings, message: messageLines, closing };
}

export function transcriptPrinter(view: View, painter: Painter): Printer<ShownMessage> {
  const parts = transcriptParts(view, painter, view.transcript === 'context' || view.transcript === 'inbox');
  const outline = new Outline(view);
  let isFirst = true;

  return {
    arrange: (messages) => outline.arrange(messages),
    rows(messages) {
      const lines = messages.flatMap((message) => {
        const placement = outline.place(message);
        const above = parts.headings(placement);
        const needsGap = !isFirst && (above.length > 0 || !placement.isReply || placement.thread);
        isFirst = false;
        return [...(needsGap ? [''] : []), ...above, ...parts.message(message, placement)];
      });
      return `${lines.join('\n')}\n`;
    },
    end() {
      return parts
        .closing(outline)
        .map((lines, index) => `${isFirst && index === 0 ? '' : '\n'}${lines.join('\n')}\n`)
        .join('');
    },
  };
}

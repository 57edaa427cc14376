import { type Line, line, span } from '../../model/body/rich-text.ts';
import { hitFinder } from '../../model/query/hits.ts';
import { placeName, type ShownMessage } from '../../model/records.ts';
import type { Printer, View } from '../printer.ts';
import { type Column, columnsFor } from './columns.ts';
import { clockTime, dateOf, shortDay } from './dates.ts';
import { excerpt } from './highlight.ts';
import { contentLines, senderSpans } from './message.ts';
import { Painter } from './painter.ts';
import { tablePrinter } from './table.ts';
import { transcriptPrinter } from './transcript.ts';

const WIDE = 110;
const NARROW = 60;

/** The narrower the terminal, the more facts share a column, so that the text keeps its room. */
function messageColumns({ labels, nowMs, terminal: { width } }: View, painter: Painter): Column<ShownMessage>[] {
  function when({ createTime, url }: ShownMessage): Line[] {
    const date = dateOf(createTime);
    return [line({ ...span(date ? `${shortDay(date, nowMs)} ${clockTime(date)}` : '', 'faint'), address: url })];
  }
  const handle = (message: ShownMessage): Line[] => [line(span(labels.handle(message), 'faint'))];
  const who = (message: ShownMessage): Line[] => [line(...senderSpans(message, labels))];
  const where = ({ conversationId, threadedReply }: ShownMessage): Line[] => [
    line(span(placeName(conversationId, labels), 'place'), span(threadedReply ? ' ↳' : '', 'faint')),
  ];
  const text = {
    title: 'Message',
    cell: (message: ShownMessage) => excerpt(painter.highlight(contentLines(message, labels))),
  };

  if (width >= WIDE) {
    return [
      { title: 'Handle', cell: handle },
      { title: 'When', cell: when, narrowest: 12, widest: 17 },
      { title: 'Where', cell: where, narrowest: 14, widest: 24 },
      { title: 'From', cell: who, narrowest: 14, widest: 20 },
      text,
    ];
  }
  if (width >= NARROW) {
    return [
      { title: 'When', cell: (message) => [...when(message), ...handle(message)], narrowest: 11, widest: 12 },
      {
        title: 'From',
        cell: (message) => [...who(message), ...where(message)],
        narrowest: 14,
        widest: Math.floor(width / 4),
      },
      text,
    ];
  }
  const header = (message: ShownMessage): Line =>
    line(...[...who(message), ...when(message), ...handle(message)].flatMap(({ spans }) => [...spans, span('  ')]));
  return [{ ...text, cell: (message) => [header(message), ...where(message), ...text.cell(message)] }];
}

export async function terminalPrinter(view: View): Promise<Printer<object>> {
  const { terminal } = view;
  const painter = new Painter(terminal, view.query && (await hitFinder(view.query)));
  const columns = columnsFor(view);
  if (columns) return tablePrinter(columns, painter, terminal.width) as Printer<object>;
  if (view.transcript) return transcriptPrinter(view, painter);
  return tablePrinter(messageColumns(view, painter), painter, terminal.width, { isSpaced: terminal.width < WIDE });
}

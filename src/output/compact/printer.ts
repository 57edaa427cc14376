import { safeLine } from '../../base/safe-text.ts';
import { count, grouped } from '../../base/text.ts';
import type { Message } from '../../model/records.ts';
import type { Ending, Printer } from '../printer.ts';
import { fullTime } from '../render/dates.ts';
import type { Block, Entry } from './entries.ts';
import { fit } from './fit.ts';
import { type Cuts, NO_CUTS, Writer } from './writer.ts';

/** A row of one character, with its mark and its line break. */
const SHORTEST_LINE = 4;

/** How one kind of list is laid out. */
export interface Parts<T> extends Pick<Printer<T>, 'arrange'> {
  blocksOf(records: T[]): Block[];
  /** The order in which whole blocks are left out, if not the last first. */
  inTurn?(blocks: Block[]): Block[];
  /** Lines of our own that follow the blocks, the most important first. */
  closing?(): string[];
}

interface Layout<T> extends Parts<T> {
  noun: string;
  /** How to see what search cannot. */
  seeMore?: string;
}

interface Outcome {
  shown: number;
  total: number;
  isCut: boolean;
}

function lastLine<T>({ noun, seeMore }: Layout<T>, { shown, total, isCut }: Outcome, ending: Ending): string {
  const { complete, omits, asOf, nextPageToken } = ending;
  const way = seeMore && omits?.includes('apps') ? ` (${safeLine(seeMore)})` : '';
  const parts = [
    `${shown < total ? `${grouped(shown)} of ` : ''}${count(total, noun)}`,
    complete && !isCut ? 'complete' : 'incomplete',
    omits && `omits ${omits.join(', ')}${way}`,
    asOf && `as of ${fullTime(new Date(asOf))}`,
    isCut && `cut: raise --max-chars${total > 1 ? ', or ask for fewer' : ''}`,
    // The token would pass over those that were cut.
    nextPageToken && shown === total && `more: --page-token ${safeLine(nextPageToken)}`,
  ];
  return `# ${parts.filter(Boolean).join('; ')}\n`;
}

function closingText(lines: string[], room = Number.POSITIVE_INFINITY): string {
  let text = '';
  for (const [index, line] of lines.entries()) {
    if (text.length + line.length > room)
      return `${text}# cut ${count(lines.length - index, 'line')}: raise --max-chars\n`;
    text += `# ${line}\n`;
  }
  return text;
}

function streamingPrinter<T>(layout: Layout<T>): Printer<T> {
  const writer = new Writer(layout.noun, NO_CUTS);
  let total = 0;
  return {
    arrange: layout.arrange,
    rows(records) {
      total += records.length;
      const text = [...writer.write(layout.blocksOf(records))].join('');
      writer.whole.clear();
      return text;
    },
    end: (ending) =>
      closingText(layout.closing?.() ?? []) + lastLine(layout, { shown: total, total, isCut: false }, ending),
  };
}

/** A whole list, cut to fit, and the entries that it shows whole. `total` also counts records that were not kept. */
function bounded<T>(
  layout: Layout<T>,
  { records, total }: { records: T[]; total: number },
  ending: Ending,
  maxChars: number,
): { text: string; whole: Iterable<Entry> } {
  const blocks = layout.blocksOf(records);
  const entries = blocks.flatMap((block) => block.entries);
  const lines = layout.closing?.() ?? [];
  const wholeClosing = closingText(lines);

  /** Undefined if it is too long. */
  function written(cuts: Cuts, closing: string, end: Ending): { text: string; whole: Set<Entry> } | undefined {
    const writer = new Writer(layout.noun, cuts);
    let text = '';
    for (const line of writer.write(blocks, total - records.length)) {
      text += line;
      if (text.length > maxChars) return undefined;
    }
    const shown = entries.filter((entry) => entry.record && !cuts.isDropped(entry)).length;
    const isCut = closing !== wholeClosing || shown < total || writer.whole.size < entries.length;
    text += closing + lastLine(layout, { shown, total, isCut }, end);
    return text.length <= maxChars ? { text, whole: writer.whole } : undefined;
  }

  function cutToFit(end: Ending): ReturnType<typeof written> {
    // Most of the room is for the records.
    const closing = closingText(lines, maxChars / 4);
    const inTurn = layout.inTurn?.(blocks) ?? blocks.toReversed();
    const cuts = fit(blocks, inTurn, maxChars, (tried) => written(tried, closing, end) !== undefined);
    return cuts && written(cuts, closing, end);
  }

  return (
    written(NO_CUTS, wholeClosing, ending) ??
    cutToFit(ending) ??
    // A long token must not crowd out everything else.
    cutToFit({ ...ending, nextPageToken: undefined }) ?? {
      text: lastLine(layout, { shown: 0, total, isCut: true }, { complete: false }),
      whole: [],
    }
  );
}

/** It writes nothing until the end, since what to cut depends on the whole list. */
function boundedPrinter<T>(layout: Layout<T>, maxChars: number): Printer<T> {
  const list = { records: [] as T[], total: 0 };
  // Where the end is cut first, records that could never fit are only counted.
  const mostKept = layout.inTurn ? Number.POSITIVE_INFINITY : Math.ceil(maxChars / SHORTEST_LINE);
  const wholeIds = new Set<string | undefined>();
  return {
    arrange: layout.arrange,
    rows(records) {
      list.total += records.length;
      list.records.push(...records.slice(0, mostKept - list.records.length));
      return '';
    },
    end(ending) {
      const { text, whole } = bounded(layout, list, ending, maxChars);
      for (const { record } of whole) wholeIds.add((record as Partial<Message> | undefined)?.messageId);
      return text;
    },
    isCut: (messageId) => !wholeIds.has(messageId),
  };
}

/** `maxChars` is 0 for no bound. */
export function layoutPrinter<T>(layout: Layout<T>, maxChars: number): Printer<T> {
  return maxChars > 0 ? boundedPrinter(layout, maxChars) : streamingPrinter(layout);
}

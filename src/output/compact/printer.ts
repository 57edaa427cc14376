import { safeLine } from '../../base/safe-text.ts';
import { count, grouped } from '../../base/text.ts';
import type { Ending, Printer } from '../printer.ts';
import { fullTime } from '../render/dates.ts';
import type { Block } from './entries.ts';
import { fit } from './fit.ts';
import { type Cuts, NO_CUTS, Writer } from './writer.ts';

/** A row of one character, with its mark and its line break. */
const SHORTEST_LINE = 4;

/** How one kind of list is laid out. */
export interface Layout<T> extends Pick<Printer<T>, 'arrange'> {
  noun: string;
  blocksOf(records: T[]): Block[];
  /** The order in which whole blocks are left out, if not the last first. */
  inTurn?(blocks: Block[]): Block[];
  /** Lines of our own that come before the last. Those at the end are left out if they take over a quarter of the room. */
  closing?: string[];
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

function closingText(lines: string[], room: number): string {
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
      closingText(layout.closing ?? [], Number.POSITIVE_INFINITY) +
      lastLine(layout, { shown: total, total, isCut: false }, ending),
  };
}

/** It writes nothing until the end, since what to cut depends on the whole list. */
function boundedPrinter<T>(layout: Layout<T>, maxChars: number): Printer<T> {
  const records: T[] = [];
  const whole = new Set<object | undefined>();
  // Where the end is cut first, records that could never fit are only counted.
  const mostKept = layout.inTurn ? Number.POSITIVE_INFINITY : Math.ceil(maxChars / SHORTEST_LINE);
  let total = 0;

  function end(ending: Ending): string {
    const blocks = layout.blocksOf(records);
    const entries = blocks.flatMap((block) => block.entries);
    const closing = closingText(layout.closing ?? [], maxChars / 4);
    const isClosingCut = closing !== closingText(layout.closing ?? [], Number.POSITIVE_INFINITY);

    /** Undefined if it is too long. */
    function textOf(cuts: Cuts, end: Ending, writer = new Writer(layout.noun, cuts)): string | undefined {
      let text = '';
      for (const line of writer.write(blocks, total - records.length)) {
        text += line;
        if (text.length > maxChars) return undefined;
      }
      const shown = entries.filter((entry) => entry.record && !cuts.isDropped(entry)).length;
      const isCut = isClosingCut || shown < total || writer.whole.size < entries.length;
      text += closing + lastLine(layout, { shown, total, isCut }, end);
      return text.length <= maxChars ? text : undefined;
    }

    const inTurn = layout.inTurn?.(blocks) ?? blocks.toReversed();
    // A long token must not crowd out everything else.
    for (const end of [ending, { ...ending, nextPageToken: undefined }]) {
      const cuts = fit(blocks, inTurn, maxChars, (tried) => textOf(tried, end) !== undefined);
      if (!cuts) continue;
      const writer = new Writer(layout.noun, cuts);
      const text = textOf(cuts, end, writer) ?? '';
      for (const { record } of writer.whole) whole.add(record);
      return text;
    }
    return lastLine(layout, { shown: 0, total, isCut: true }, { complete: false });
  }

  return {
    arrange: layout.arrange,
    rows(some) {
      total += some.length;
      records.push(...some.slice(0, mostKept - records.length));
      return '';
    },
    end,
    isCut: (record) => !whole.has(record as object),
  };
}

/** `maxChars` is 0 for no bound. */
export function layoutPrinter<T>(layout: Layout<T>, maxChars: number): Printer<T> {
  return maxChars > 0 ? boundedPrinter(layout, maxChars) : streamingPrinter(layout);
}

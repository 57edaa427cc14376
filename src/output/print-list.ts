import { bothOmits, type Omission, type Pages, type WhyIncomplete } from '../model/tools.ts';
import type { Printer } from './printer.ts';
import { ReaderGone, type Sink } from './sink.ts';

/** Keeps each piece of output small, however large a page is. */
const ROWS_AT_A_TIME = 200;

export interface Printed extends Pick<Printer<never>, 'isCut'> {
  count: number;
  next?: string;
  whyIncomplete?: WhyIncomplete;
  omits?: Omission[];
  asOf?: string;
  failure?: unknown;
}

/**
 * Writes records as they arrive, and closes the document after a failure too. A failure before anything has arrived
 * writes nothing, so that it cannot be taken for an empty result.
 */
export async function printList<T>(
  sink: Sink,
  printer: Printer<T>,
  pages: Pages<T>,
  signal: AbortSignal,
): Promise<Printed> {
  const printed: Printed = { count: 0, isCut: printer.isCut };
  try {
    for await (const page of pages) {
      printer.notePage?.(page);
      const records = printer.arrange?.(page.records, page.namedId) ?? page.records;
      for (let start = 0; start < records.length; start += ROWS_AT_A_TIME) {
        await sink.write(printer.rows(records.slice(start, start + ROWS_AT_A_TIME)));
      }
      printed.count += records.length;
      printed.next = page.next;
      printed.omits = bothOmits(printed.omits, page.omits);
      printed.asOf = page.asOf;
      printed.whyIncomplete ??= page.whyIncomplete;
      // An archive answers without ever waiting, and Ctrl-C is only heard while the program waits.
      if (page.next) await new Promise(setImmediate).then(() => signal.throwIfAborted());
    }
  } catch (error) {
    if (error instanceof ReaderGone) throw error;
    printed.failure = error;
  }

  const { count, next, whyIncomplete, omits, asOf, failure } = printed;
  if (!failure || count > 0 || next)
    await sink.write(printer.end({ complete: !failure && !whyIncomplete && !next, omits, asOf, nextPageToken: next }));
  return printed;
}

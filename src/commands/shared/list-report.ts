import { AppError } from '../../base/errors.ts';
import { count } from '../../base/text.ts';
import { readingOf } from '../../model/query/reading.ts';
import { SEARCH_OMITS } from '../../model/tools.ts';
import type { Printed } from '../../output/print-list.ts';
import { type Format, isForPeople, type View } from '../../output/printer.ts';
import { fullTime } from '../../output/render/dates.ts';
import { NOUNS, omissionNote } from '../../output/words.ts';
import type { ListFlags } from './flags.ts';

export interface ListView
  extends Pick<View, 'key' | 'labels' | 'transcript' | 'flat' | 'full' | 'query' | 'seeMore' | 'inbox'> {
  format?: Format;
  /** What an empty list is called, if not "No messages found". */
  nothing?: string;
  /** Says nothing of an empty list. */
  isQuiet?: boolean;
  /** For output that never ends, or that has to have reached the screen when the command goes on. */
  neverPage?: boolean;
  /** Each record has to be written as it comes, so none is cut. */
  isStream?: boolean;
}

/** Where a list went, and where its notes go. */
export interface Reporting {
  format: Format;
  isTTY: boolean;
  isFromExport: boolean;
  say(text: string): void;
  sayDimly(text: string): void;
}

/** Says why a list stops where it does, and throws if that is a failure. */
function reportEnd(noun: string, printed: Printed, saysMore: boolean, { format, say }: Reporting): void {
  const { count: shown, next, whyIncomplete, failure } = printed;
  const goOn = next && !isForPeople(format) && format !== 'json' ? ` To continue: --page-token ${next}` : '';
  if (failure && (shown > 0 || next)) say(`The output is incomplete: it stops after ${count(shown, noun)}.${goOn}`);
  if (failure && whyIncomplete) say(whyIncomplete.message);
  if (failure) throw failure;

  if (next && saysMore) say(`There are more ${noun}s than these. Raise --limit, or use --all.${goOn}`);
  if (whyIncomplete instanceof AppError)
    throw new AppError(whyIncomplete.kind, `The output is incomplete. ${whyIncomplete.message}`, whyIncomplete.fix);
  if (whyIncomplete) say(`${whyIncomplete.message}\n${whyIncomplete.fix}`);
}

/** How old an answer is, and what its source cannot see. */
function coverageNote({ inbox, seeMore }: ListView, { omits = [], asOf }: Printed, isForPerson: boolean): string {
  const age = asOf && (isForPerson || omits.includes('later')) ? `As of ${fullTime(new Date(asOf))}.` : '';
  // An inbox itself lists the conversations that search cannot see into.
  const untold = inbox ? omits.filter((omission) => !SEARCH_OMITS.includes(omission)) : omits;
  return [age, omissionNote(untold, seeMore)].filter(Boolean).join(' ');
}

export function reportList(view: ListView, printed: Printed, flags: ListFlags, reporting: Reporting): void {
  const { format, isTTY, isFromExport, say, sayDimly } = reporting;
  const noun = NOUNS[view.key];
  // The last line of the compact format says all this. A plain count has no such line.
  const isSaid = format === 'compact' && !(flags.count && !flags.countBy);
  reportEnd(noun, printed, flags.limit === undefined && !isSaid, reporting);

  // A program reads `omits`, and a count in a pipe may go to a status bar. A backup's gaps are told even so.
  const isForPerson = isForPeople(format) && (isTTY || !flags.count);
  const note = coverageNote(view, printed, isForPerson);
  const nothing = [view.nothing ?? `No ${noun}s found.`, note].filter(Boolean).join(' ');
  const isEmpty = printed.count === 0;
  const reading = isEmpty && view.query && !view.nothing && !view.isQuiet && readingOf(view.query);
  if (reading) say(reading);
  if (isEmpty && flags.failEmpty) throw new AppError('notFound', nothing, '');
  if (isSaid) return;
  const saysNothingWasFound = isEmpty && isForPeople(format) && !printed.whyIncomplete && !view.isQuiet;
  if (saysNothingWasFound) say(nothing);
  else if (note && (isForPerson || isFromExport)) sayDimly(note);
}

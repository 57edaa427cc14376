import { safeLine, safeText } from '../../base/safe-text.ts';
import { linesAsText } from '../../model/body/body.ts';
import type { Line, Span } from '../../model/body/rich-text.ts';
import { type Labels, placeName, type ShownMessage } from '../../model/records.ts';
import { clockTime, dateOf, fullTime } from '../render/dates.ts';
import { contentLines, senderSpans } from '../render/message.ts';

// What a line is shows in its first mark: % a message, | more of its text, - any other record, and # our own words.
// Text only ever follows one of the first three, and a name that holds our punctuation is put in quotes.

/** What is written of one record. */
export interface Wording {
  /** The line that it has to stand under. */
  header?: string;
  /** What comes before its text. */
  lead: string;
  lines: string[];
  handle?: string;
}

export interface Entry {
  /** The list's record that it stands for. A thread's replies stand for none. */
  record?: object;
  threadId?: string;
  isReply?: boolean;
  /** It matched, or was asked for, so it is cut later than its neighbours. */
  isHit?: boolean;
  /** Worked out only for what may be shown. */
  wording(): Wording;
}

/** Entries that belong together, such as a thread. */
export interface Block {
  entries: Entry[];
  section?: string;
  /** It does not follow on from the block before, so its header is repeated. */
  isApart?: boolean;
  /** A line of our own below it. */
  note?: string;
}

function nameText(name: string): string {
  const text = safeLine(name);
  return /["#%:;|()]|[：；（）]|^\s|\s$/.test(text) ? JSON.stringify(text) : text;
}

export function placeText(conversationId: string, labels: Labels): string {
  const conversation = labels.conversation(conversationId);
  const { displayName, participants } = conversation;
  const safe = {
    ...conversation,
    displayName: displayName && nameText(displayName),
    participants: participants && nameText(participants),
  };
  return placeName(safeLine(conversationId), { conversation: () => safe });
}

/** "2027-01-04 (UTC+1)" */
function dayText(date: Date | undefined): string {
  return date ? fullTime(date).replace(/ \S+ (\S+)$/, ' ($1)') : 'no date';
}

/** Other emphasis can go, but words that were struck out would pass for what was meant. */
function withStrikes(line: Line): Line {
  const marked = (span: Span): Span => (span.styles?.includes('struck') ? { ...span, text: `~~${span.text}~~` } : span);
  return { ...line, spans: line.spans.map(marked) };
}

function messageWording(message: ShownMessage, labels: Labels): Wording {
  const date = dateOf(message.createTime);
  const [name = '', kind = ''] = senderSpans(message, labels).map(({ text }) => text);
  const handle = labels.handle(message);
  return {
    header: `${placeText(message.conversationId, labels)}, ${dayText(date)}`,
    lead: `${handle} ${date ? clockTime(date) : '--:--'} ${nameText(name)}${kind}: `,
    lines: safeText(linesAsText(contentLines(message, labels).map(withStrikes))).split('\n'),
    handle,
  };
}

/** A lazy value, worked out once. */
function once<T>(work: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= work();
    return value;
  };
}

export function messageEntry(message: ShownMessage, labels: Labels): Entry {
  const { threadId, threadedReply: isReply, hit: isHit } = message;
  return { record: message, threadId, isReply, isHit, wording: once(() => messageWording(message, labels)) };
}

/** A record as its cells, with a tab between them. */
export function rowEntry(record: object, titles: string[], cellsOf: () => string[]): Entry {
  const wording = once(() => {
    const lines = cellsOf()
      .map((cell) => safeText(cell).replaceAll('\t', ' '))
      .join('\t')
      .split('\n');
    return { header: titles.join('\t'), lead: '- ', lines };
  });
  return { record, wording };
}

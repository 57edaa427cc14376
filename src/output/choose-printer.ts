import { groupBy } from '../base/collections.ts';
import type { JsonObject } from '../base/json.ts';
import { driveUrl } from '../model/links.ts';
import { memberOf, placeName, type ShownMessage, withUnanswered } from '../model/records.ts';
import type { Thread } from '../model/threads.ts';
import { fieldAdder } from './computed-fields.ts';
import { jsonLinesPrinter, jsonPrinter } from './json.ts';
import { isForPeople, type ListKey, type Printer, type Setting, type View } from './printer.ts';
import { tsvPrinter } from './tsv.ts';

const MESSAGE_COLUMNS = [
  'createTime',
  'conversationName',
  'sender.displayName',
  'sender.email',
  'plaintextBody',
  'conversationId',
  'messageId',
  'threadId',
  'threadedReply',
  'url',
  'attachmentList',
  'reactionList',
  'quotedMessageMetadata.quoteType',
  'quotedMessageMetadata.sender',
  'quotedMessageMetadata.plaintextBody',
  'quotedMessageMetadata.forwardedMetadata.conversationDisplayName',
];

const READABLE_COLUMNS: Record<string, string> = {
  plaintextBody: 'text',
  'first.plaintextBody': 'text',
  'quotedMessageMetadata.plaintextBody': 'quotedText',
};

const COLUMNS: Record<ListKey, string[]> = {
  messages: MESSAGE_COLUMNS,
  threads: [
    'first.createTime',
    'conversationName',
    'first.sender.displayName',
    'first.sender.email',
    'first.plaintextBody',
    'replies',
    'minutesToReply',
    'firstReply.sender.displayName',
    'last.createTime',
    'conversationId',
    'threadId',
    'url',
  ],
  conversations: ['conversationId', 'displayName', 'conversationType', 'lastActiveTimestamp', 'url'],
  memberships: ['userId', 'displayName', 'email', 'userType', 'role'],
  tools: ['name', 'description'],
};

/** Adds the columns that flatten a nested field into one readable cell. */
function flatten({ key, labels }: View, record: object): object {
  if (key === 'memberships') return { ...memberOf(record as JsonObject), ...record };
  if (key !== 'messages') return record;
  const { sender, attachments, reactionSummaries, quotedMessageMetadata } = record as ShownMessage;
  const name = sender && !sender.displayName && !sender.email && labels.person(sender.userId ?? '');
  if (!name && !attachments && !reactionSummaries && !quotedMessageMetadata) return record;
  return {
    ...record,
    ...(name && { sender: { ...sender, displayName: name } }),
    attachmentList: [...(attachments ?? []), ...(quotedMessageMetadata?.attachments ?? [])].map(
      ({ filename, driveFileId }) => [filename, driveFileId && driveUrl(driveFileId)].filter(Boolean).join(' '),
    ),
    reactionList: reactionSummaries?.map(({ emoji, count }) => `${emoji ?? '?'} ${count ?? 0}`),
  };
}

/** CSV where that is the format, and otherwise TSV. */
export async function delimitedPrinter({ format, isAppended }: Setting, fields: string[]): Promise<Printer<object>> {
  return format === 'csv' ? (await import('./csv.ts')).csvPrinter(fields, isAppended) : tsvPrinter(fields);
}

/** For the reader of a spreadsheet, a chat with no name goes by its label. */
function withName({ key, labels }: View, record: object): object {
  const column = key === 'conversations' ? 'displayName' : 'conversationName';
  const { conversationId, [column]: name } = record as Record<string, string | undefined>;
  return name || !conversationId ? record : { ...record, [column]: placeName(conversationId, labels) };
}

function columnsOf({ key, format, transcript, isFromExport }: View): string[] {
  // CSV is for people with spreadsheets, and TSV for scripts.
  const readable = (column: string): string => (format === 'csv' && READABLE_COLUMNS[column]) || column;
  return [
    ...COLUMNS[key].map(readable),
    ...(transcript === 'context' ? ['hit'] : []),
    ...(transcript === 'waiting' ? ['reason'] : []),
    ...(transcript === 'waiting' && format === 'csv' ? ['unansweredText'] : []),
    ...(isFromExport && format === 'csv' && key === 'messages' ? ['previousText', 'removed'] : []),
  ];
}

async function printerOf(view: View): Promise<Printer<object>> {
  const { format, fields } = view;
  if (format === 'json') return jsonPrinter(view);
  if (format === 'jsonl') return jsonLinesPrinter(view);
  if (format === 'compact') return (await import('./compact/layouts.ts')).compactPrinter(view);
  if (format === 'html') return (await import('./html/list.ts')).htmlPrinter(view);
  if (view.key === 'threads' && isForPeople(format) && !fields)
    return (await import('./threads.ts')).threadsPrinter(view);
  if (format === 'table') return (await import('./render/for-terminal.ts')).terminalPrinter(view);
  if (format === 'markdown') return (await import('./render/markdown.ts')).markdownPrinter(view);
  return delimitedPrinter(view, fields ?? columnsOf(view));
}

async function withFields(view: View): Promise<Printer<object>> {
  const { format, fields } = view;
  const printer = await printerOf(view);
  const isDelimited = format === 'csv' || format === 'tsv';
  const adder = view.key === 'threads' ? (await import('./thread-fields.ts')).threadFieldAdder : fieldAdder;
  const addFields = await adder(view, fields ?? (isDelimited ? columnsOf(view) : (view.namedFields ?? [])));
  const isTabular = isDelimited || (fields && isForPeople(format));
  const prepare = (record: object): object => {
    const whole = addFields?.(record) ?? record;
    if (!isTabular) return whole;
    return flatten(view, format === 'csv' && !fields ? withName(view, whole) : whole);
  };
  // Saved before the text is written, since another terminal may use a handle at once.
  function withHandlesSaved(text: string): string {
    view.labels.saveHandles();
    return text;
  }
  return {
    ...printer,
    rows: (records) => withHandlesSaved(printer.rows(addFields || isTabular ? records.map(prepare) : records)),
    end: (ending) => withHandlesSaved(printer.end(ending)),
  };
}

/** For people, each record of `waiting` is shown as all the messages that are unanswered there. */
function withQuestions(printer: Printer<object>): Printer<ShownMessage> {
  let stretch = 0;
  return {
    ...printer,
    arrange: undefined,
    rows: (records) => printer.rows(records.flatMap((one) => withUnanswered(one, stretch++))),
  };
}

/** Whole threads are shown as their messages, in a format that has no way to nest them. */
async function threadPrinter(view: View): Promise<Printer<Thread>> {
  const { format, fields, full } = view;
  const byConversation = (threads: Thread[]): Thread[] =>
    [...groupBy(threads, ({ conversationId }) => conversationId).values()].flat();
  const arrange = isForPeople(format) && !fields ? byConversation : undefined;
  const canNest = ['json', 'jsonl', 'compact', 'html'].includes(format);
  if (!full || fields || canNest) return { ...(await withFields(view)), arrange };
  const { rows, end } = await withFields({ ...view, key: 'messages', transcript: 'context' });
  return { arrange, rows: (threads) => rows(threads.flatMap(({ messages = [] }) => messages)), end };
}

/** Loads only the format that is asked for. */
export async function choosePrinter(view: View): Promise<Printer<object>> {
  if (view.key === 'threads') return threadPrinter(view);
  const printer = await withFields(view);
  const isTranscript = ['table', 'markdown', 'html'].includes(view.format) && !view.fields;
  return view.transcript === 'waiting' && isTranscript ? withQuestions(printer) : printer;
}

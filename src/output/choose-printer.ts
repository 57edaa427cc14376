import type { JsonObject } from '../base/json.ts';
import { driveUrl } from '../model/links.ts';
import { memberOf, type ShownMessage } from '../model/records.ts';
import { fieldAdder } from './computed-fields.ts';
import { jsonLinesPrinter, jsonPrinter } from './json.ts';
import { isForPeople, type ListKey, type Printer, type View } from './printer.ts';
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
  'quotedMessageMetadata.plaintextBody': 'quotedText',
};

const COLUMNS: Record<ListKey, string[]> = {
  messages: MESSAGE_COLUMNS,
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

export async function delimitedPrinter(format: 'csv' | 'tsv', fields: string[]): Promise<Printer<object>> {
  return format === 'csv' ? (await import('./csv.ts')).csvPrinter(fields) : tsvPrinter(fields);
}

function columnsOf({ key, format, transcript, isFromExport }: View): string[] {
  // CSV is for people with spreadsheets, and TSV for scripts.
  const readable = (column: string): string => (format === 'csv' && READABLE_COLUMNS[column]) || column;
  return [
    ...COLUMNS[key].map(readable),
    ...(transcript === 'context' ? ['hit'] : transcript === 'waiting' ? ['reason'] : []),
    ...(isFromExport && format === 'csv' && key === 'messages' ? ['previousText', 'removed'] : []),
  ];
}

async function printerOf(view: View): Promise<Printer<object>> {
  const { format, fields } = view;
  if (format === 'json') return jsonPrinter(view);
  if (format === 'jsonl') return jsonLinesPrinter(view);
  if (format === 'table') return (await import('./render/for-terminal.ts')).terminalPrinter(view);
  if (format === 'markdown') return (await import('./render/markdown.ts')).markdownPrinter(view);
  return delimitedPrinter(format, fields ?? columnsOf(view));
}

/** Loads only the format that is asked for. */
export async function choosePrinter(view: View): Promise<Printer<object>> {
  const { format, fields } = view;
  const printer = await printerOf(view);
  const isDelimited = format === 'csv' || format === 'tsv';
  const addFields = await fieldAdder(view, fields ?? (isDelimited ? columnsOf(view) : (view.namedFields ?? [])));
  const isTabular = isDelimited || (fields && isForPeople(format));
  const prepare = (record: object): object => {
    const whole = addFields?.(record) ?? record;
    return isTabular ? flatten(view, whole) : whole;
  };
  return {
    ...printer,
    rows(records) {
      const text = printer.rows(addFields || isTabular ? records.map(prepare) : records);
      // Saved before the rows are written, since another terminal may use a handle at once.
      view.labels.saveHandles();
      return text;
    },
  };
}

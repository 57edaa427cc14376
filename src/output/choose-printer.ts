import type { JsonObject } from '../base/json.ts';
import { driveUrl } from '../model/links.ts';
import { memberOf, type ShownMessage } from '../model/records.ts';
import { jsonLinesPrinter, jsonPrinter } from './json.ts';
import type { ListKey, Printer, View } from './printer.ts';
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

const COLUMNS: Record<ListKey, string[]> = {
  messages: MESSAGE_COLUMNS,
  conversations: ['conversationId', 'displayName', 'conversationType', 'lastActiveTimestamp', 'url'],
  memberships: ['userId', 'displayName', 'email', 'userType', 'role'],
  tools: ['name', 'description'],
};

/** Adds the columns that flatten a nested field into one readable cell. */
function flatten(key: ListKey, record: object): object {
  if (key === 'memberships') return { ...memberOf(record as JsonObject), ...record };
  if (key !== 'messages') return record;
  const { attachments, reactionSummaries, quotedMessageMetadata } = record as ShownMessage;
  if (!attachments && !reactionSummaries && !quotedMessageMetadata) return record;
  return {
    ...record,
    attachmentList: [...(attachments ?? []), ...(quotedMessageMetadata?.attachments ?? [])].map(
      ({ filename, driveFileId }) => [filename, driveFileId && driveUrl(driveFileId)].filter(Boolean).join(' '),
    ),
    reactionList: reactionSummaries?.map(({ emoji, count }) => `${emoji ?? '?'} ${count ?? 0}`),
  };
}

export async function delimitedPrinter(format: 'csv' | 'tsv', fields: string[]): Promise<Printer<object>> {
  return format === 'csv' ? (await import('./csv.ts')).csvPrinter(fields) : tsvPrinter(fields);
}

/** Loads only the format that is asked for. */
export async function choosePrinter(view: View): Promise<Printer<object>> {
  const { format, key } = view;
  if (format === 'json') return jsonPrinter(view);
  if (format === 'jsonl') return jsonLinesPrinter(view);

  let printer: Printer<object>;
  if (format === 'table') printer = (await import('./render/for-terminal.ts')).terminalPrinter(view);
  else if (format === 'markdown') printer = (await import('./render/markdown.ts')).markdownPrinter(view);
  else
    printer = await delimitedPrinter(
      format,
      view.fields ?? [...COLUMNS[key], ...(view.transcript === 'context' ? ['hit'] : [])],
    );
  const isTabular = view.fields || format === 'csv' || format === 'tsv';
  return isTabular
    ? { ...printer, rows: (records) => printer.rows(records.map((record) => flatten(key, record))) }
    : printer;
}

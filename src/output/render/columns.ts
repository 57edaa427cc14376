import { type JsonObject, objectOf, textOf } from '../../base/json.ts';
import { parseBody, plainLines } from '../../model/body/body.ts';
import { type Line, line, type Style, span } from '../../model/body/rich-text.ts';
import { type Conversation, type Message, memberOf, type ToolDescription } from '../../model/records.ts';
import { fieldReader } from '../fields.ts';
import type { View } from '../printer.ts';
import { wordFor } from '../words.ts';
import { clockTime, dateOf, fullTime, shortDay } from './dates.ts';

export interface Column<T> {
  title: string;
  cell(record: T): Line[];
  /** Wraps beyond this, to leave room for the last column. */
  widest?: number;
  /** At least this wide, as later pages may need more than the first did. */
  narrowest?: number;
}

const text = (value: string | undefined, ...styles: Style[]): Line[] => [line(span(value ?? '', ...styles))];

function conversationColumns({ labels, nowMs, format }: View): Column<Conversation>[] {
  function when(date: Date | undefined): string {
    if (!date) return '';
    return format === 'table' ? `${shortDay(date, nowMs)} ${clockTime(date)}` : fullTime(date);
  }
  return [
    {
      title: 'Name',
      cell({ conversationId, displayName, url }) {
        const name = displayName || labels.conversation(conversationId).participants;
        return [line({ ...span(name ?? conversationId, name ? 'person' : 'faint'), address: url })];
      },
    },
    { title: 'Type', cell: ({ conversationType }) => text(wordFor(conversationType)) },
    { title: 'Last active', cell: ({ lastActiveTimestamp }) => text(when(dateOf(lastActiveTimestamp)), 'faint') },
  ];
}

const MEMBER_COLUMNS: Column<JsonObject>[] = [
  {
    title: 'Name',
    cell: (record) => text(memberOf(record).displayName || memberOf(record).userId || 'Unknown', 'person'),
  },
  { title: 'Role', cell: (record) => text(wordFor(record.role)), narrowest: 7 },
  {
    title: 'E-mail',
    cell(record) {
      const { userType, email } = memberOf(record);
      if (userType === 'GROUP') return [line(span(email ? `${email} ` : ''), span('(group)', 'faint'))];
      return userType === 'APP' ? text('(app)', 'faint') : text(email);
    },
  },
];

const TOOL_COLUMNS: Column<ToolDescription>[] = [
  { title: 'Tool', cell: ({ name }) => text(name, 'person') },
  { title: 'Access', cell: ({ annotations }) => text(objectOf(annotations).readOnlyHint ? 'read' : 'write') },
  {
    title: 'Description',
    cell: ({ description }) =>
      text(
        textOf(description)
          ?.trim()
          .split(/(?<=\.)\s|\n/)[0],
      ),
  },
];

export function fieldColumn(title: string): Column<object> {
  const read = fieldReader(title);
  return { title, cell: (record) => plainLines(read(record)) };
}

/** Undefined for messages, which each format lays out in its own way unless fields are chosen. */
export function columnsFor(view: View): Column<never>[] | undefined {
  if (view.fields) {
    return view.fields.map((title) => {
      if (title === 'text' && view.key === 'messages') {
        return { title, cell: ({ plaintextBody }: Message) => parseBody(plaintextBody ?? '', view.labels.person) };
      }
      return fieldColumn(title);
    });
  }
  if (view.key === 'conversations') return conversationColumns(view);
  if (view.key === 'memberships') return MEMBER_COLUMNS;
  return view.key === 'tools' ? TOOL_COLUMNS : undefined;
}

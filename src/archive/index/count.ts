import { type Countable, type Grouping, QUARTER_HOUR_MS } from '../../model/counts.ts';
import type { Database } from '../../store/sqlite.ts';
import { SLOTS } from './database.ts';
import type { Known } from './expression.ts';
import { TOKENS } from './pieces.ts';

// SQLite counts the rows that are sure to match, so that only the other candidates have to be read.

const QUARTER_HOUR_IDS = (QUARTER_HOUR_MS / 1000) * SLOTS;

export interface Rows {
  /** True for all of them. */
  expression: string | true;
  ids: [first: bigint, last: bigint];
  /** Undefined if every row is of a file that is wanted. */
  files?: number[];
}

/** Counts rows of the index without reading their messages. Each group comes as one record that stands for it. */
export function* countRows(
  database: Database,
  known: Known,
  rows: Rows,
  by: Grouping | undefined,
): Generator<[Countable, number][]> {
  function select(group: string, { expression, ids, files } = rows): [number, number][] {
    const needsLines = files || group === 'file';
    const [id, source] =
      expression === true
        ? ['id', 'lines WHERE']
        : [
            'tokens.rowid',
            `tokens ${needsLines ? 'CROSS JOIN lines ON id = tokens.rowid' : ''} WHERE tokens MATCH ? AND`,
          ];
    const sql = `SELECT json_group_array(json_array(part, amount)) AS parts FROM (
      SELECT ${group.replace('ID', id) || 0} AS part, count(*) AS amount FROM ${source} ${id} BETWEEN ? AND ?
      ${files ? `AND file IN (${files})` : ''} ${group ? 'GROUP BY part' : ''})`;
    const { parts } = database.prepare(sql).get(...(expression === true ? [] : [expression]), ...ids) as {
      parts: string;
    };
    return JSON.parse(parts);
  }

  if (by === 'sender') {
    for (const [id, sender] of known.senders) {
      const own = `"${TOKENS.sender(id)}"`;
      const expression = rows.expression === true ? own : `${own} AND ${rows.expression}`;
      yield select('', { ...rows, expression }).map(([, amount]) => [{ sender }, amount]);
    }
  } else if (by === 'conversation') {
    const conversations = new Map([...known.files].map(([conversationId, file]) => [file, conversationId]));
    yield select('file').map(([file, amount]) => [{ conversationId: conversations.get(file) }, amount]);
  } else {
    const groups = select(by ? `ID / ${QUARTER_HOUR_IDS}` : '');
    yield groups.map(([part, amount]) => [{ createTime: new Date(part * QUARTER_HOUR_MS).toISOString() }, amount]);
  }
}

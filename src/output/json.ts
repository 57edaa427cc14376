import { safeJson } from '../base/safe-text.ts';
import { fieldPicker } from './fields.ts';
import type { Printer, Setting, View } from './printer.ts';

/** One JSON document, written as the records arrive. In a pipe each record has a line, on a terminal an indented block. */
export function jsonPrinter({
  key,
  fields,
  terminal,
  inbox,
}: Omit<Setting, 'format'> & Pick<View, 'inbox'> & { key: string }): Printer<object> {
  const pick = fieldPicker(fields);
  const indent = terminal.isTTY ? 2 : undefined;
  const opening = `{"${key}": [`;
  let isEmpty = true;
  // The service keeps groups in a list of their own, and so does the document.
  const groups: object[] = [];
  const isGroup = (record: object): boolean => key === 'memberships' && 'isGroup' in record;
  return {
    rows(all) {
      for (const group of all.filter(isGroup)) groups.push(pick(group));
      const records = all.filter((record) => !isGroup(record));
      if (records.length === 0) return '';
      const text = records.map((record) => safeJson(pick(record), indent)).join(',\n');
      const before = isEmpty ? opening : ',';
      isEmpty = false;
      return `${before}\n${indent ? text.replace(/^/gm, '  ') : text}`;
    },
    end(ending) {
      const members = Object.entries({
        ...inbox,
        groupMemberships: groups.length > 0 ? groups : undefined,
        ...ending,
      }).flatMap(([name, value]) => (value === undefined ? [] : `, "${name}": ${safeJson(value)}`));
      return `${isEmpty ? opening : '\n'}]${members.join('')}}\n`;
    },
  };
}

export function jsonLinesPrinter({ fields }: Pick<View, 'fields'>): Printer<object> {
  const pick = fieldPicker(fields);
  return { rows: (records) => records.map((record) => `${safeJson(pick(record))}\n`).join(''), end: () => '' };
}

import { grouped, twoDigits } from '../../base/text.ts';
import { DAY_MS } from '../../base/time.ts';
import { span } from '../../model/body/rich-text.ts';
import { type Grouping, isTimeGrouping, type LabelledGroup, type TimeGrouping, timeKey } from '../../model/counts.ts';
import type { Terminal } from '../terminal.ts';
import { Painter } from './painter.ts';
import { widthOf } from './width.ts';
import { firstLine } from './wrap.ts';

const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];
const LONGEST_BAR = 60;
/** A longer silence is one line, so that two messages years apart do not fill the screen. */
const MOST_EMPTY_ROWS = 6;

const noonOf = (key: string): number => Date.parse(`${key.length === 7 ? `${key}-01` : key}T12:00`);

function keysBetween(by: TimeGrouping, first: string, last: string): string[] {
  const keys = new Set<string>();
  for (let ms = noonOf(first); ms < noonOf(last) && keys.size <= MOST_EMPTY_ROWS + 1; ms += DAY_MS)
    keys.add(timeKey(by, ms));
  return [...keys].slice(1);
}

/** Adds rows for the periods with no messages, so that gaps show. Undefined stands for a long gap. */
function withGaps(groups: LabelledGroup[], by: TimeGrouping): (LabelledGroup | undefined)[] {
  if (by === 'hour') {
    const hours = Array.from({ length: 24 }, (_, hour) => twoDigits(hour));
    const all = hours.map((key) => ({ key, count: 0, ...groups.find((one) => one.key === key), label: `${key}:00` }));
    return [...groups.filter(({ key }) => !key), ...all];
  }
  return groups.flatMap((group, index) => {
    const keys = keysBetween(by, groups[index - 1]?.key || group.key, group.key);
    return [...(keys.length > MOST_EMPTY_ROWS ? [undefined] : keys.map((key) => ({ key, count: 0 }))), group];
  });
}

export function barChart(groups: LabelledGroup[], by: Grouping, terminal: Terminal): string {
  const painter = new Painter(terminal);
  const rows = isTimeGrouping(by) ? withGaps(groups, by) : groups;
  const names = rows.map((row) => {
    const name = row ? row.label || row.key || 'Unknown' : '…';
    const { text, isCut } = firstLine(name, Math.floor(terminal.width / 2) - 1);
    return isCut ? `${text}…` : text;
  });
  const most = groups.reduce((largest, { count }) => Math.max(largest, count), 0);
  const nameWidth = names.reduce((widest, name) => Math.max(widest, widthOf(name)), 0);
  const countWidth = grouped(most).length;
  const room = Math.max(1, Math.min(LONGEST_BAR, terminal.width - nameWidth - countWidth - 3));

  const lines = rows.map((row, index) => {
    const name = names[index] ?? '';
    if (!row) return painter.paint([span(name, 'faint')]);
    const eighths = Math.ceil((row.count / most) * room * 8);
    const bar = terminal.isDumb ? '' : '█'.repeat(eighths >> 3) + EIGHTHS[eighths % 8];
    const amount = grouped(row.count).padStart(countWidth + 2 + nameWidth - widthOf(name));
    return `${painter.paint([span(name)])}${amount} ${painter.paint([span(bar, 'mention')])}`.trimEnd();
  });
  return `${lines.join('\n')}\n`;
}

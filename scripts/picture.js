// Draws docs/ui.svg: the real program on the demo's data, in a terminal emulator, at a fixed time.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../src/base/text.ts';
import { ROOT, User } from '../test/support/cli.js';
import { KEYS, openTerminal } from '../test/support/emulator.js';

const SIZE = { columns: 132, rows: 26 };
const CELL = { width: 8.4, height: 18 };
const MARGIN = 12;
const [BACKGROUND, FOREGROUND] = ['#1c2128', '#d8dee6'];
const PALETTE = ['#1c2128', '#ff7b72', '#7ee787', '#e3b341', '#79c0ff', '#d2a8ff', '#56d4dd', '#d8dee6'];
const ENTITIES = { '&': '&amp;', '<': '&lt;' };

const lookOf = (cell) =>
  [
    cell.isFgPalette() ? ` fill="${PALETTE[cell.getFgColor() % 8]}"` : '',
    cell.isBold() ? ' font-weight="bold"' : '',
    cell.isDim() ? ' opacity=".6"' : '',
  ].join('');

/** Each word gets its own place and length, since the viewer's fonts are not known. */
function rowOf(line, row) {
  const words = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const [text, look, last] = [cell.getChars(), lookOf(cell), words.at(-1)];
    if (!text.trim()) continue;
    const joins = last?.end === column && last.look === look && cell.getWidth() === 1 && !last.isWide;
    if (!joins) words.push({ look, text: '', start: column, isWide: cell.getWidth() > 1 });
    Object.assign(words.at(-1), { text: words.at(-1).text + (ENTITIES[text] ?? text), end: column + cell.getWidth() });
  }
  const y = MARGIN + (row + 0.75) * CELL.height;
  const px = (columns) => Number((columns * CELL.width).toFixed(1));
  return words
    .map(
      ({ look, text, start, end }) =>
        `<text x="${px(start) + MARGIN}" y="${y}" textLength="${px(end - start)}"${look}>${text}</text>`,
    )
    .join('');
}

const user = new User();
const program = [process.execPath, join(ROOT, 'test/support/with-clock.cjs')].map(shellWord).join(' ');
const env = { SPEED: 1, FROM_MS: Date.UTC(2027, 0, 5, 9), AT_MS: Date.now() };
const screen = await openTerminal({ after() {} }, user, `${program} --demo ui`, { ...SIZE, env });
await screen.until(/Alerts +\?/);
await screen.press('n', 'n', 'n');
await screen.until(() => /production deploy/.test(screen.selected));
await screen.press(KEYS.enter, 'r', 'On it. The canary starts at 10:00.');
await screen.until(/starts at 10:00\./);

const rows = screen.lines.map((_, row) => rowOf(screen.terminal.buffer.active.getLine(row), row));
const [width, height] = [Math.ceil(SIZE.columns * CELL.width) + 2 * MARGIN, SIZE.rows * CELL.height + 2 * MARGIN];
writeFileSync(
  join(ROOT, 'docs', 'ui.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="${FOREGROUND}">
<title>chatmcp ui, with made-up data</title>
<rect width="${width}" height="${height}" rx="8" fill="${BACKGROUND}"/>
${rows.join('\n')}
</svg>
`,
);
await screen.press(KEYS.escape, 'q', 'y');
await screen.ended();
user.remove();

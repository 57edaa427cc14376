import { history, message, space } from '../support/data.js';
import { World } from '../support/world/world.js';
import { chatmcp, medians, printTable, ratio, time, withServer } from './measure.js';

const IDS = ['A', 'B', 'C', 'D', 'E'];
const conversations = IDS.map((id) => space(id, `Space ${id}`));
const UNCAPPED = ['--max-rate', '0', '--max-requests', '0'];
const FORMATS = ['json', 'jsonl', 'csv', 'tsv', 'markdown', 'table'];

async function tenfold(server, user, label, args, small, ids = IDS) {
  const runs = [];
  for (const length of [small, small * 10]) {
    server.world = new World({ conversations, messages: history(103, length, ids) });
    await time(user, chatmcp(...args, '-n', '1'));
    runs.push(await time(user, chatmcp(...args, '--all', ...UNCAPPED), { weigh: true }));
    server.reset();
  }
  const [before, after] = runs;
  return [
    label,
    (small * 10).toLocaleString('en'),
    (after.ms / 1000).toFixed(2),
    ratio(after.ms, before.ms),
    after.mib.toFixed(0),
  ];
}

export function scale() {
  return withServer({}, async (server, user) => {
    const rows = [];
    for (const format of FORMATS)
      rows.push(await tenfold(server, user, `\`messages\`, ${format}`, ['messages', '--format', format], 2000));
    rows.push(await tenfold(server, user, '`read`, table', ['read', 'spaces/A', '--format', 'table'], 2000, ['A']));
    rows.push(await tenfold(server, user, '`messages`, jsonl', ['messages', '--format', 'jsonl'], 20_000));
    printTable('Ten times the rows', ['`--all`', 'Rows', 'Seconds', 'Against a tenth of the rows', 'Peak MiB'], rows);
  });
}

export function largestMessages() {
  const bodies = {
    prose: 'plain words here ',
    'one unbroken word': 'x',
    'unbroken CJK': '日本語',
    'joined emoji': '👨‍👩‍👧',
    'nested quotes and lists': '> - ',
    'nested emphasis': '**a *b ',
    'nested links': '[a](',
    'short lines': 'a\n',
  };
  return withServer({}, async (server, user) => {
    const rows = [];
    for (const [name, piece] of Object.entries(bodies)) {
      const plaintextBody = piece.repeat(32_000 / Buffer.byteLength(piece));
      server.world = new World({ conversations, messages: [message('A', 'm', 0, { plaintextBody })] });
      const show = (format) => () => time(user, chatmcp('messages', '--format', format));
      const { json, table, markdown } = await medians(
        { json: show('json'), table: show('table'), markdown: show('markdown') },
        5,
      );
      rows.push([name, ratio(table, json), ratio(markdown, json)]);
    }
    printTable('One message of 32,000 bytes, against the same search as JSON', ['Made of', 'table', 'markdown'], rows);
  });
}

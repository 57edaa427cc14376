// What a person waits for against a distant service, and what it takes of the quota. These are counts.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { fakeClock } from '../support/cli.js';
import { ANA, history, RHYTHMS, START_MS, space } from '../support/data.js';
import { office, STEADY } from '../support/office.js';
import { printTable, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);
const TABLE = ['--format', 'table'];

const COMMANDS = [
  ['messages', 'deploy'],
  ['messages', 'deploy', ...TABLE],
  ['messages', 'deploy OR rollout'],
  ['messages', 'deploy', '--in', 'Ops'],
  ['messages', 'absent', '--in', 'Ops'],
  ['messages', 'deploy', '--space', 'release'],
  ['messages', 'deploy', '--space', 'team'],
  ['messages', 'deploy', '-n', '5', '-C', '2'],
  ['messages', 'deploy', '--in', 'Ops', '-n', '5', '-C', '2', ...TABLE],
  ['messages', '--thorough', '--since', '1d'],
  ['messages', 'deploy', '--count'],
  ['read', 'Ops'],
  ['read', 'Team 1', '-n', '5', ...TABLE],
  ['read', 'ana@example.com'],
  ['read', 'Ana Silva'],
  ['read', 'Team 1', '--unread'],
  ['inbox'],
  ['inbox', ...TABLE],
  ['inbox', '--count'],
  ['inbox', '--mark-read'],
  ['waiting'],
  ['waiting', ...TABLE],
  ['watch', '--once', '--since', '1h'],
  ['conversations', ...TABLE],
  ['members', 'Ops'],
  ['notifications', 'Ops', '--mute'],
  ['send', 'Ops', 'hi'],
  ['send', 'Ana Silva', 'hi'],
  ['send', 'ana@example.com', 'hi'],
  ['send', 'ben@example.com,cai@example.com', 'hi'],
  ['reply', 'spaces/S1/messages/ask.ask', 'hi'],
  ['open', 'Ops'],
  ['mark', 'read', 'Ops', 'Team 1'],
  ['mark', 'read', '--all'],
  ['mark', 'unread', 'spaces/S1/messages/ask.ask'],
  ['export', 'out', '--in', 'Team 1'],
  ['tools'],
  ['call', 'search_conversations', '{}'],
  ['doctor'],
];

/** Names were cached an hour before, so they serve as a guess but have to be checked. */
async function cost(world, args, isCached) {
  return withServer({}, async (server, user) => {
    const run = (words, ms) =>
      user.inProcess(
        words.map((word) => (word === 'out' ? user.path(word) : word)),
        { clock: fakeClock(ms) },
      );
    server.world = world;
    for (const words of isCached ? [['conversations', '--all', ...TABLE], ['waiting']] : [])
      await run(words, START_MS - 3_600_000);
    rmSync(user.path('out'), { recursive: true, force: true });
    server.reset();
    server.latencyMs = 200;
    const { code, stderr } = await run(args, START_MS);
    // A person's name means nothing until a result has shown it.
    if (!isCached && code === 3 && args.includes('Ana Silva')) return '';
    assert.equal(code, 0, `${args.join(' ')}: ${stderr}`);
    return `${server.roundTrips}, ${server.requests.length}`;
  });
}

const shown = (args) =>
  `\`${args
    .map((word) => (/[ {]/.test(word) ? `'${word}'` : word))
    .join(' ')
    .replace(' --format table', '` as a table')}`.replace(/(?<!table)$/, '`');

export async function roundTrips() {
  const cases = COMMANDS.map((args) => [shown(args), () => office(SEED), args]);
  for (const [name, rhythm] of Object.entries({ steady: STEADY, ...RHYTHMS })) {
    function unread() {
      const world = office(SEED, { unreadHours: 0 });
      const ids = Array.from({ length: 30 }, (_, index) => `U${index}`);
      world.conversations.push(...ids.map((id) => space(id, `Unread ${id}`)));
      world.add(history(SEED + 1, 1000, ids, rhythm).map((one) => ({ ...one, sender: ANA })));
      return world;
    }
    cases.push([`\`inbox\`, 1,000 unread: ${name}`, unread, ['inbox']]);
  }
  const rows = [];
  for (const [name, world, args] of cases.filter(([name]) => name.includes(process.env.BENCH_ONLY ?? '')))
    rows.push([name, await cost(world(), args, true), await cost(world(), args, false)]);
  printTable(
    `Round trips and requests, at 200 ms a request (seed ${SEED})`,
    ['Command', 'Names cached', 'Empty cache'],
    rows,
  );
}

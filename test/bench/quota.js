// Requests and delays on a simulated clock. These are counts, and so the same on any machine.
import assert from 'node:assert/strict';
import { ANA, at, BEN, mentionOf, message, SAM, series, space } from '../support/data.js';
import { Day, delaysOf } from '../support/days.js';
import { busyDay, simulatedClock } from '../support/simulation.js';
import { printTable, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);
/** About one message in a hundred mentions the user. */
const SHAPES = {
  Idle: { hours: 24, burst: 1, count: 0 },
  'Bursts of about 5, in 9 hours': { hours: 9, burst: 5 },
  'Bursts of about 5, in 24 hours': { hours: 24, burst: 5 },
  'Scattered, in 9 hours': { hours: 9, burst: 1 },
  'Scattered, in 24 hours': { hours: 24, burst: 1 },
  '6,000 in bursts, in 24 hours': { hours: 24, burst: 5, count: 6000 },
  '6,000 scattered, in 24 hours': { hours: 24, burst: 1, count: 6000 },
};
const [IDLE, BURSTS, LONG_BURSTS, SCATTERED, LONG_SCATTERED] = Object.keys(SHAPES);
const WORK = { from: 7.5 * 3600, minutes: 9 * 60 };

const mentions = (day, hours) => () => day.watch(['--mentions-me', '--for', `${hours}h`]);
const ui = (day) => () => day.ui(WORK.minutes, (workspace) => workspace.noteKey());

/** What runs, from which second, and on which days. */
const RUNS = [
  ['`watch`', 0, Object.keys(SHAPES), (day) => [() => day.watch(['--for', '24h'])]],
  ['`watch --mentions-me`', 0, [IDLE, LONG_BURSTS, LONG_SCATTERED], (day) => [mentions(day, 24)]],
  ['Three of those', 0, [IDLE, LONG_BURSTS, LONG_SCATTERED], (day) => [1, 2, 3].map(() => mentions(day, 24))],
  ['`watch --once` each minute', 0, [IDLE], (day) => [() => day.cron([], 24 * 60)]],
  ['Nine hours of `ui`, a key each minute', WORK.from, [BURSTS, SCATTERED], (day) => [ui(day)]],
  [
    'The same, with `watch --mentions-me` running and from cron',
    WORK.from,
    [BURSTS, SCATTERED],
    (day) => [ui(day), mentions(day, 9), () => day.cron(['--mentions-me'], WORK.minutes)],
  ],
];

function simulate(label, fromSecond, shape, programsOf) {
  return withServer({ bare: true }, async (server, user) => {
    server.world = busyDay(SEED, { mentions: 0.012, ...SHAPES[shape] });
    const day = new Day(user, server.world, fromSecond);
    const results = await day.together(...programsOf(day));
    for (const { code = 0, stderr } of results) assert.equal(code, 0, stderr);
    const { median, worst } = delaysOf(results.flatMap(({ shown }) => shown));
    const seconds = (delay) => (delay === undefined ? '' : `${Math.round(delay).toLocaleString('en')} s`);
    return [label, shape, server.requests.length.toLocaleString('en'), seconds(median), seconds(worst)];
  });
}

function inboxCost(args) {
  const ids = Array.from({ length: 30 }, (_, index) => `S${index}`);
  const unreadIn = (id) =>
    Array.from({ length: 10 }, (_, index) =>
      message(id, `u${index}`, index * 60 - 1000, {
        sender: BEN,
        ...(id === 'S7' && index === 9 && { plaintextBody: mentionOf(SAM) }),
      }),
    );
  const readIn = (id) =>
    series(id, 100, (index) => ({ sender: index % 5 ? ANA : SAM, createTime: at(index * 60 - 50_000) }));
  const world = {
    conversations: ids.map((id) => space(id, id)),
    messages: ids.flatMap((id) => [...readIn(id), ...unreadIn(id)]),
  };
  return withServer(world, async (server, user) => {
    const clock = simulatedClock(server.world);
    server.world.readUpTo(at(-2000));
    await user.inProcess(['messages', '--not-from', 'me'], { clock });
    server.reset();
    assert.equal((await user.inProcess(args, { clock })).code, 0);
    return [`\`${args.join(' ')}\``, server.requests.length];
  });
}

export async function quota() {
  const days = [];
  for (const [label, fromSecond, shapes, programsOf] of RUNS) {
    for (const shape of shapes) days.push(await simulate(label, fromSecond, shape, programsOf));
  }
  printTable(
    `Following 200 conversations, with 2,000 messages on a busy day (seed ${SEED})`,
    ['What runs', 'Day', 'Requests', 'Median delay', 'Worst'],
    days,
  );

  const costs = [];
  for (const flags of [['--count'], [], ['--all'], ['--mark-read'], ['--all', '--mark-read']])
    costs.push(await inboxCost(['inbox', ...flags]));
  costs.push(await inboxCost(['mark', 'read', '--all']));
  printTable('300 unread messages in 30 conversations', ['Command', 'Requests'], costs);
}

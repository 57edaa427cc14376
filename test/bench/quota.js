// Requests and delays on a simulated clock. These are counts, and so the same on any machine.
import assert from 'node:assert/strict';
import { ANA, at, BEN, mentionOf, message, SAM, series, space } from '../support/data.js';
import { busyDay, simulatedClock, timedWatch } from '../support/simulation.js';
import { World } from '../support/world/world.js';
import { printTable, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);
const DAYS = {
  Idle: { hours: 24, burst: 1, isIdle: true },
  'Busy: exchanges of about 5 messages, in 9 hours': { hours: 9, burst: 5 },
  'Busy: single messages anywhere, in 9 hours': { hours: 9, burst: 1 },
  'Busy: single messages anywhere, in 24 hours': { hours: 24, burst: 1 },
};

function watchedDay([label, shape]) {
  return withServer({ bare: true }, async (server, user) => {
    const { conversations, messages } = busyDay(SEED, shape);
    server.world = shape.isIdle
      ? new World({ conversations, messages: messages.filter((one) => one.createTime < at(0)) })
      : busyDay(SEED, shape);
    const { code, shown } = await timedWatch(user, server.world, ['--for', '24h']);
    assert.deepEqual([code, shown.length], [0, shape.isIdle ? 0 : 2000]);
    const delays = shown.map(({ delay }) => delay).sort((a, b) => a - b);
    const delayAt = (share) => (shape.isIdle ? '' : `${Math.round(delays[Math.floor((delays.length - 1) * share)])} s`);
    return [label, server.requests.length.toLocaleString('en'), delayAt(0.5), delayAt(0.99), delayAt(1)];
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
  for (const day of Object.entries(DAYS)) days.push(await watchedDay(day));
  printTable(
    `A day of \`watch\` in 200 conversations (seed ${SEED})`,
    ['Day', 'Requests', 'Median delay', '99 in 100', 'Worst'],
    days,
  );

  const costs = [];
  for (const flags of [['--count'], [], ['--all'], ['--mark-read'], ['--all', '--mark-read']])
    costs.push(await inboxCost(['inbox', ...flags]));
  costs.push(await inboxCost(['mark', 'read', '--all']));
  printTable('300 unread messages in 30 conversations', ['Command', 'Requests'], costs);
}

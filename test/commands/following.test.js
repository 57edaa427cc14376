// Whole days of following on a simulated clock: how late a message can be, and what that costs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setUp } from '../support/cli.js';
import { at, idsOf, mentionOf, message, SAM, series, space } from '../support/data.js';
import { Day, delaysOf } from '../support/days.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';
import { busyDay } from '../support/simulation.js';
import { World } from '../support/world/world.js';

async function setUpDay(t, world, fromSecond) {
  const { server, user } = await setUp(t, { bare: true });
  server.world = world;
  return { server, user, day: new Day(user, world, fromSecond) };
}

const sentAfter = (world, second) =>
  world.messages.filter((one) => Date.parse(one.createTime) > Date.parse(at(second)));
const assertEachOnce = (shown, messages) => assert.deepEqual(idsOf(shown).sort(), idsOf(messages).sort());
const assertAtMost = (value, most, what) => assert.ok(value <= most, `${what}: ${value}`);
const isMention = ({ plaintextBody }) => plaintextBody.includes(SAM.userId);

test('an idle day takes about 1,600 requests, and one place takes one a poll', async (t) => {
  const { server, day } = await setUpDay(t, busyDay(1, { hours: 24, burst: 1, count: 0 }));
  const hours = sized(3, 24);
  const [{ stderr }] = await day.together(() => day.watch(['--for', `${hours}h`]));
  assert.equal(stderr, '');
  assertAtMost(server.requests.length, 12 + 67 * hours, 'requests');

  server.world.conversations.push(space('E', 'Empty'));
  for (const place of ['spaces/S1', 'spaces/E']) {
    server.reset();
    await day.together(() => day.watch(['--in', place, '--for', '1h']));
    assertAtMost(server.requests.length, 66, 'requests');
  }
});

test('an idle watch from cron takes a list each minute and a search in ten', async (t) => {
  const { server, day } = await setUpDay(t, busyDay(1, { hours: 24, burst: 1, count: 0 }));
  const minutes = sized(30, 120);
  await day.together(() => day.cron([], minutes));
  assertAtMost(server.requests.length, minutes + 1 + minutes / 10 + 1, 'requests');
});

for (const shape of [
  { hours: 9, burst: 5 },
  { hours: 9, burst: 1 },
]) {
  test(`on a busy day of ${JSON.stringify(shape)} every message comes within a minute, inside the quota`, async (t) => {
    // A quick run has one busy hour, in which quick polls never run out.
    const world = busyDay(1, sized({ ...shape, hours: 1, count: 200 }, shape));
    const { server, day } = await setUpDay(t, world, sized(11.5 * 3600, 0));
    const [{ shown, stderr }] = await day.together(() => day.watch(['--for', sized('1h', '24h')]));
    assertEachOnce(shown, sentAfter(server.world, 0));
    const { median, worst } = delaysOf(shown);
    assertAtMost(worst, 60, 'worst delay');
    assertAtMost(median, 30, 'median delay');
    assertAtMost(server.requests.length, sized(650, 4500), 'requests');
    assert.equal(stderr, '');
  });
}

test('past nine tenths of the quota it slows down for all alike, says so, skips nothing, and leaves room to send', async (t) => {
  const world = busyDay(2, { hours: 24, burst: 5, count: 1500, conversations: 20 });
  const { server, user, day } = await setUpDay(t, world);
  user.configure('[quota]\ndaily = 1000\n');
  let slowFrom;
  server.fail(
    () => true,
    (request) => {
      if (server.requests.length === 900) slowFrom = day.seconds;
      return server.requests.length > 1000 ? reply.error('Daily quota', 429)(request) : undefined;
    },
  );
  const [{ code, shown, stderr }] = await day.together(() => day.watch(['--for', '24h']));
  assert.equal(code, 0, stderr);
  assertEachOnce(shown, sentAfter(world, 0));
  assert.match(stderr, /Nine tenths .* slowing down.* cost most: DM: .* \(\d+ requests\), Space S/);
  assertAtMost(delaysOf(shown.filter(({ second }) => second <= slowFrom)).worst, 60, 'worst delay before');
  // Whenever anything is shown, so is all that was sent before it.
  const sentAt = shown.map(({ second, delay }) => second - delay);
  assert.ok(sentAt.every((second, index) => index === 0 || second >= sentAt[index - 1] - 0.001));
  assert.equal((await user.inProcess(['send', 'spaces/S1', 'hello'], { clock: day.clock })).code, 0);
});

test('when Google says that the quota is spent, pollers wait as it says and then catch up', async (t) => {
  const world = new World({
    conversations: [space('A', 'Ops')],
    messages: [message('A', 'old', -9), message('A', 'm', 700)],
  });
  const { server, day } = await setUpDay(t, world);
  const asked = [];
  server.fail(
    () => day.seconds > 300 && day.seconds < 3900 && asked.push(day.seconds),
    reply.error('Quota exceeded', 429, { 'retry-after': '3600' }),
  );
  const results = await day.together(
    () => day.watch(['--for', '2h']),
    () => day.watch(['--for', '2h', '--in', 'Ops', '--interval', '90']),
  );
  assert.equal(asked.length, 1);
  for (const { code, shown, stderr } of results) {
    assert.deepEqual([code, shown.length], [0, 1]);
    assertAtMost(shown[0].second, 4000, 'shown at');
    assert.match(stderr, /asked for a pause/);
  }
});

test('an --interval that would spend the quota says how long it will last', async (t) => {
  const { day } = await setUpDay(t, new World({ conversations: [space('A', 'Ops')], messages: series('A', 2) }));
  const stderrOf = async (...args) =>
    (await day.together(() => day.watch([...args, '--since', at(0), '-n', '1'])))[0].stderr;
  assert.match(await stderrOf('--interval', '5s'), /quota lasts 7 hours at most/);
  assert.equal(await stderrOf('--interval', '5s', '--for', '1h'), '');
  assert.equal(await stderrOf('--interval', '30s'), '');
});

test('three watches for mentions cost little more than one', async (t) => {
  const hours = sized(1, 3);
  const requests = [];
  for (const watches of [1, 3]) {
    const world = busyDay(3, { hours, burst: 1, count: sized(90, 250), mentions: sized(0.05, 0.02) });
    const { server, day } = await setUpDay(t, world, (12 - hours / 2) * 3600);
    const watch = () => day.watch(['--mentions-me', '--for', `${hours}h`]);
    for (const { shown } of await day.together(...Array(watches).fill(watch))) {
      assertEachOnce(shown, world.messages.filter(isMention));
      assertAtMost(delaysOf(shown).worst, 63, 'worst delay');
    }
    requests.push(server.requests.length);
  }
  assertAtMost(requests[1], 1.3 * requests[0], `requests, against ${requests[0]}`);
});

test('ui, a watch and one from cron share their requests, and each is on time', async (t) => {
  const hours = sized(1, 3);
  const world = busyDay(4, { hours, burst: 1, count: 220 * hours, mentions: 0.02 });
  const { server, user, day } = await setUpDay(t, world, (12 - hours / 2) * 3600);
  // A third of a working day, so a third of the quota, and some more for the first reading of 200 conversations.
  user.configure('[quota]\ndaily = 2000\n');
  const [ui, ...watches] = await day.together(
    () => day.ui(60 * hours, (workspace) => workspace.noteKey()),
    () => day.watch(['--mentions-me', '--for', `${hours}h`]),
    () => day.cron(['--mentions-me'], 60 * hours),
  );
  assertEachOnce(
    ui.shown,
    sentAfter(world, 0).filter(({ sender }) => sender !== SAM),
  );
  for (const { shown } of watches) assertEachOnce(shown, world.messages.filter(isMention));
  for (const { shown } of [ui, ...watches]) assertAtMost(delaysOf(shown).worst, 63, 'worst delay');
  assertAtMost(server.requests.length, sized(1200, 1800), 'requests');
});

test('what the user does in ui never slows its polls', async (t) => {
  const ids = Array.from({ length: 100 }, (_, index) => `S${index}`);
  const world = new World({
    conversations: ids.map((id) => space(id, id)),
    messages: [
      ...ids.flatMap((id) => series(id, 5, (index) => ({ createTime: at(index - 5000) }))),
      message('S1', 'own', -9000, { sender: SAM }),
      message('S7', 'page', 400, { plaintextBody: mentionOf(SAM) }),
    ],
  });
  const { day } = await setUpDay(t, world);
  async function clearAll({ marking }, minute) {
    if (minute === 0) for (const id of ids) await marking.markWhole(`spaces/${id}`);
  }
  const [{ shown }] = await day.together(() => day.ui(10, clearAll));
  assert.deepEqual([world.unread.length, shown.length], [1, 1]);
  assertAtMost(shown[0].delay, 60, 'delay');
});

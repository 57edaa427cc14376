import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, fakeClock, setUp } from '../support/cli.js';
import { message, SAM, START_MS, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const conversations = () => [space('A', 'Ops')];
const shown = (result) => shortIds(result.lines.map((line) => JSON.parse(line)));

/** A clock that starts at second 0, and does each of these things once its second has come. */
function timeline(events = {}) {
  const clock = fakeClock(START_MS);
  const due = Object.entries(events);
  clock.seconds = () => (clock.ms - START_MS) / 1000;
  clock.onSleep = () => {
    while (due[0] && Number(due[0][0]) <= clock.seconds()) due.shift()[1]();
  };
  return clock;
}

test('an idle day stays within the budget, at one search a poll', async (t) => {
  const { server, user } = await setUp(t, { conversations: conversations() });
  const clock = timeline();
  assert.equal((await user.inProcess(['watch', '--for', '24h'], { clock })).code, 0);
  assert.ok(server.requests.length <= 1500, `${server.requests.length} requests`);
  assert.equal(server.calls('search_messages').length, clock.waits.length + 1);
});

test('a busy day stays within the budget too', async (t) => {
  const { server, user } = await setUp(t, { conversations: conversations() });
  const clock = timeline();
  server.fail('search_messages', (request) =>
    reply.data({ messages: [message('A', `m${request.id}`, clock.seconds())] })(request),
  );
  const result = await user.inProcess(['watch', '--for', '24h'], { clock });
  assert.ok(server.requests.length <= 1500 && result.lines.length > 1400, `${server.requests.length} requests`);
});

test('through late indexing, an outage, a burst and a closed lid, each message is shown once', async (t) => {
  const { server, user, world } = await setUp(t, {
    conversations: conversations(),
    messages: [message('A', 'before', -1)],
    bounds: 'exclusive',
  });
  const burst = Array.from({ length: 350 }, (_, index) => message('A', `b${index}`, 400));
  const slow = message('A', 'slow', 5);
  world.unindexed.add(slow.messageId);
  const clock = timeline({
    10: () => world.add([message('A', 'atStart', 0), slow, message('A', 'quick', 8)]),
    200: () => {
      world.unindexed.clear();
      world.changed();
    },
    300: () => server.fail('search_messages', reply.raw(503, '')),
    400: () => world.add(burst),
    2000: () => server.reset(),
    2500: () => {
      world.add(message('A', 'asleep', 9000));
      clock.ms += 8 * 3_600_000;
    },
  });
  const result = await user.inProcess(['watch', '--for', '9h'], { clock });
  assert.equal(result.code, 0);
  assert.deepEqual(shown(result).sort(), ['atStart', 'quick', 'slow', ...shortIds(burst), 'asleep'].sort());
  assert.equal(result.stderr.match(/Still watching/g).length, 1);
});

test('waits for a reply in a thread, also one that came just before; exits 3 if none comes', async (t) => {
  const messages = [message('A', 'ask', -20, { sender: SAM }), message('A', 'early', -10, { replyTo: 'ask' })];
  const { user, world } = await setUp(t, { conversations: conversations(), messages });
  const wait = ['watch', '--in', 'spaces/A/threads/ask', '--not-from', 'me', '--limit', '1', '--for', '10m'];
  assert.deepEqual(shown(await user.inProcess([...wait, '--since', '1m'], { clock: timeline() })), ['early']);

  const noise = [message('A', 'elsewhere', 30), message('A', 'own', 31, { replyTo: 'ask', sender: SAM })];
  assertFails(await user.inProcess(wait, { clock: timeline({ 40: () => world.add(noise) }) }), 3, /time ran out/);
  const lastMoment = timeline({ 599: () => world.add(message('A', 'answer', 599, { replyTo: 'ask' })) });
  assert.deepEqual(shown(await user.inProcess(wait, { clock: lastMoment })), ['answer']);
});

test('an outage until the end is exit 6, never "no reply"; a dead token is exit 4', async (t) => {
  const { server, user } = await setUp(t, { conversations: conversations() });
  server.fail('search_messages', reply.raw(503, ''));
  assertFails(await user.inProcess(['watch', '-n', '1', '--for', '2m']), 6);
  server.reset();
  server.accepts = () => false;
  assertFails(await user.inProcess(['watch']), 4, /expired/);
});

test('--interval fixes the pace, and more than five spaces are still one search a poll', async (t) => {
  const teams = Array.from({ length: 7 }, (_, index) => space(`T${index}`, `Team ${index}`));
  const { server, user, world } = await setUp(t, { conversations: [...conversations(), ...teams] });
  const clock = timeline({ 20: () => world.add([message('T6', 'team', 15), message('A', 'other', 15)]) });
  assert.deepEqual(
    shown(await user.inProcess(['watch', '--space', 'team', '--interval', '10', '--for', '1m'], { clock })),
    ['team'],
  );
  assert.deepEqual([new Set(clock.waits), server.calls('search_messages').length], [new Set([10_000]), 7]);
});

for (const format of ['table', 'jsonl', 'markdown', 'csv', 'tsv']) {
  test(`streams as ${format}, and ends quietly on Ctrl-C`, async (t) => {
    const { user } = await setUp(t, { conversations: conversations(), messages: [message('A', 'first', 0)] });
    const running = user.start(['watch', '--since', '2026-01-01', '--format', format]);
    await running.waitFor(/text first/);
    running.child.kill('SIGINT');
    const { code, stderr } = await running.done;
    assert.deepEqual([code, stderr], [130, '']);
  });
}

test('a conversation joined during the watch gets its name', async (t) => {
  const { user, world } = await setUp(t, { conversations: conversations() });
  const clock = timeline({
    10: () => world.add(message('A', 'old', 9)),
    30: () => {
      world.conversations.push(space('N', 'New'));
      world.add(message('N', 'new', 29));
    },
  });
  const { lines } = await user.inProcess(['watch', '--for', '1m'], { clock });
  assert.deepEqual(
    lines.map((line) => JSON.parse(line).conversationName),
    ['Ops', 'New'],
  );
});

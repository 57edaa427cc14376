import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, mentionOf, message, SAM, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const conversations = () => [space('A', 'Ops')];
const shown = (result) => shortIds(result.lines.map((line) => JSON.parse(line)));

/** A world on a simulated clock, and a way to watch it from second 0. */
async function setUpWatch(t, contents) {
  const rig = await setUp(t, { conversations: conversations(), bare: true, ...contents });
  function watch(args, { skewMs, events = {} } = {}) {
    const clock = simulatedClock(rig.server.world, skewMs);
    const due = Object.entries(events);
    clock.onSleep = () => {
      while (due[0] && Number(due[0][0]) <= clock.seconds()) due.shift()[1](clock);
    };
    return rig.user
      .inProcess(['watch', '--format', 'jsonl', ...args], { clock })
      .then((result) => Object.assign(result, clock));
  }
  return { ...rig, watch };
}

test('shows apps, muted spaces and direct messages, under every filter', async (t) => {
  const link = { plaintextBody: 'Deploy https://example.com' };
  const { watch } = await setUpWatch(t, {
    conversations: [space('A', 'Ops'), space('M', 'Muted ops'), direct('D'), direct('E')],
    members: { 'spaces/E': [SAM, BEN].map((member) => ({ member })) },
    muted: ['spaces/M'],
    searchOmitsDirect: true,
    messages: [
      message('A', 'old', -900, { sender: SAM }),
      message('A', 'alert', 10, { sender: BOT, plaintextBody: `${mentionOf(SAM)} deploy failed` }),
      message('A', 'chat', 11, { plaintextBody: mentionOf(BEN) }),
      message('M', 'muted', 12, link),
      message('D', 'ana', 13, { attachments: [{ filename: 'a' }] }),
      message('E', 'own', 14, { sender: SAM }),
    ],
  });
  const cases = [
    [[], 'alert chat muted ana own'],
    [['--in', 'Ops'], 'alert chat'],
    [['deploy'], 'alert muted'],
    [['--mentions-me'], 'alert'],
    [['--from', 'apps'], 'alert'],
    [['--from', 'me'], 'own'],
    [['--from', ANA.email], 'chat muted ana'],
    [['--not-from', 'apps', '--not-in', 'Muted ops'], 'chat ana own'],
    [['--space', 'muted'], 'muted'],
    [['--type', 'dm'], 'ana own'],
    [['--with', BEN.email], 'own'],
    [['--has-link'], 'muted'],
    [['--has-attachment'], 'ana'],
    [['--unread'], 'alert chat muted ana'],
    [['--until', at(12)], 'alert chat'],
  ];
  for (const [args, ids] of cases)
    assert.equal(shown(await watch([...args, '--for', '1m'])).join(' '), ids, args.join(' '));
});

test('--unread leaves out what is known to be read', async (t) => {
  const messages = [
    message('A', 'app', -500, { sender: BOT }),
    message('A', 'read', -400),
    message('A', 'alert', -300, { sender: BOT }),
    message('A', 'new', -200),
  ];
  const { watch, world } = await setUpWatch(t, { messages });
  world.readUpTo(at(-400));
  assert.deepEqual(shown(await watch(['--unread', '--since', '1h', '--once'])), ['alert', 'new']);
});

test('a catch-up comes oldest first, and neither it nor a burst slows the pace', async (t) => {
  const past = series('A', 20_000, (index) => ({ createTime: at((index - 20_000) * 60) }));
  const burst = Array.from({ length: 1500 }, (_, index) => message('A', `b${index}`, 30 + index / 1000));
  const { server, watch } = await setUpWatch(t, { messages: [...past, ...burst, message('A', 'after', 45)] });
  const result = await watch(['--since', '30d', '--for', '70', '--max-rate', '0']);
  assert.deepEqual(shown(result), [...shortIds(past), ...shortIds(burst), 'after']);
  assert.ok(
    Math.max(...result.waits) <= 10_000 && server.requests.length < 1.4 * (21_500 / 50) + 100,
    `${result.waits}; ${server.requests.length} requests`,
  );
});

test('the first message of a long catch-up comes long before its 160 pages have', async (t) => {
  const { server, watch } = await setUpWatch(t);
  for (const step of [324, 60]) {
    const messages = series('A', 8000, (index) => ({ createTime: at((index - 8000) * step) }));
    server.world = new World({ conversations: conversations(), messages });
    server.reset();
    assert.deepEqual(shown(await watch(['--since', '30d', '-n', '1'])), ['m0']);
    assert.ok(server.requests.length <= 40, `${server.requests.length} requests`);
  }
});

test("it goes by the server's clock", async (t) => {
  const { watch } = await setUpWatch(t, {
    messages: [message('A', 'earlier', -100), message('A', 'before', -30), message('A', 'after', 4)],
  });
  for (const skewMs of [10_000, -120_000]) {
    for (const args of [[], ['--in', 'spaces/A']]) {
      assert.deepEqual(shown(await watch([...args, '--for', '1m'], { skewMs })), ['after']);
      assert.deepEqual(shown(await watch([...args, '--for', '1m', '--since', '35s'], { skewMs })), ['before', 'after']);
    }
  }
});

test("it waits out an outage, a proxy's page and a closed lid", async (t) => {
  const { server, watch } = await setUpWatch(t, {
    messages: [10, 400, 1200, 9000].map((second) => message('A', `m${second}`, second)),
  });
  const events = {
    300: () => server.fail(() => true, reply.raw(503, '')),
    900: () => server.reset(),
    1100: () => server.fail(() => true, reply.raw(403, '<html>Blocked</html>', { 'content-type': 'text/html' })),
    2000: () => server.reset(),
    2500: (clock) => {
      clock.ms += 8 * 3_600_000;
    },
  };
  const result = await watch(['--for', '9h'], { events });
  assert.deepEqual([result.code, shown(result)], [0, ['m10', 'm400', 'm1200', 'm9000']]);
  assert.equal(result.stderr.match(/Still watching/g).length, 2);
});

test('a conversation that cannot be read is named, and the others go on', async (t) => {
  const { server, watch } = await setUpWatch(t, {
    conversations: [...conversations(), space('B', 'Dev')],
    messages: [message('B', 'b', 5, { sender: BOT }), message('A', 'a', 30)],
  });
  server.fail(
    ({ args }) => args.conversationId === 'spaces/B',
    reply.error('The caller does not have permission', 403),
  );
  const result = await watch(['--for', '2m']);
  assertFails(result, 4, /Cannot read Dev/);
  assert.deepEqual(shown(result), ['a']);
});

test('beyond a list that is cut at 1,000, search still finds messages, and the rest is said to be missing', async (t) => {
  const many = Array.from({ length: 1001 }, (_, index) => ({
    ...space(`S${index}`, `S${index}`),
    lastActiveTimestamp: at(-900),
  }));
  const { user, world } = await setUpWatch(t, {
    conversations: many,
    noConversationTokens: true,
    messages: [message('S1000', 'far', 5)],
  });
  const { json, stderr } = await user.inProcess(['watch', '--for', '3m', '--json'], { clock: simulatedClock(world) });
  assert.deepEqual([shortIds(json.messages), json.omits], [['far'], ['apps', 'muted']]);
  assert.match(stderr, /did not list every conversation/);
});

test('several places are each shown whole, with a reply that neither search nor the list shows', async (t) => {
  const { server, watch } = await setUpWatch(t, {
    conversations: [space('A', 'Ops'), space('B', 'Alerts'), space('C', 'Memes')],
    quietReplies: true,
    messages: [
      message('A', 'root', -900),
      message('B', 'alert', 10, { sender: BOT }),
      message('C', 'meme', 11),
      message('A', 'chat', 12),
      message('A', 'quiet', 200, { sender: BOT, replyTo: 'root' }),
    ],
  });
  for (const args of [['--in', 'Ops', '--in', 'Alerts'], ['in:Ops OR in:Alerts']])
    assert.deepEqual(shown(await watch([...args, '--for', '20m'])), ['alert', 'chat', 'quiet']);
  assert.deepEqual(shown(await watch(['--in', 'spaces/A/threads/root', '--in', 'Alerts', '--for', '20m'])), [
    'alert',
    'quiet',
  ]);
  assert.ok(server.calls('list_messages').every(({ conversationId }) => conversationId !== 'spaces/C'));
  assertFails(await watch(['--in', 'Ops', '--in', 'spaces/Gone', '--for', '1m']), 3, /not found/i);
});

test('a message that is stored after a later one is shown, though nothing moves again', async (t) => {
  const late = message('A', 'late', 56, { sender: BOT });
  const { watch } = await setUpWatch(t, {
    messages: [message('A', 'old', -900), late, message('A', 'prompt', 57)],
    storeDelayMs: (one) => (one === late ? 5000 : 0),
  });
  for (const args of [[], ['--in', 'Ops']])
    assert.deepEqual(shown(await watch([...args, '--for', '5m'])), ['prompt', 'late']);
});

test('a message that is stored most of a minute late is shown with the next one', async (t) => {
  const late = message('A', 'late', 20, { sender: BOT });
  const { watch } = await setUpWatch(t, {
    messages: [message('A', 'old', -900), late, message('A', 'prompt', 30), message('A', 'next', 200)],
    storeDelayMs: (one) => (one === late ? 50_000 : 0),
  });
  assert.deepEqual(shown(await watch(['--for', '5m'])), ['prompt', 'late', 'next']);
});

test('a list that is ahead of the messages gets a second read, and activity with no message only a few', async (t) => {
  const messages = [message('A', 'old', -900), message('A', 'alert', 40, { sender: BOT })];
  const { server, watch } = await setUpWatch(t, { messages, storeDelayMs: 45_000, earlyActivity: true });
  assert.deepEqual(shown(await watch(['--interval', '10', '--for', '5m'])), ['alert']);

  // However old the activity is, the first read may have come from a copy that lags.
  server.reset();
  server.fail('list_messages', reply.data({ messages: [messages[0]] }), 1);
  assert.deepEqual(shown(await watch(['--interval', '200', '--for', '20m'])), ['alert']);

  server.world = new World({
    conversations: [{ ...space('A', 'Ops'), lastActiveTimestamp: at(1) }],
    messages: [messages[0]],
  });
  server.reset();
  await watch(['--for', '1h']);
  assert.ok(server.calls('list_messages').length <= 3);
});

test('a conversation with messages and no last activity is read every ten minutes, and an empty one is not', async (t) => {
  const { server, watch } = await setUpWatch(t, {
    conversations: [{ ...space('A', 'Ops'), lastActiveTimestamp: undefined }, space('E', 'Empty')],
    messages: [message('A', 'old', -900), message('A', 'alert', 2000, { sender: BOT })],
  });
  assert.deepEqual(shown(await watch(['--for', '2h', '-n', '1'])), ['alert']);
  assert.equal(server.calls('list_messages').filter((args) => args.conversationId === 'spaces/E').length, 2);
  assert.ok(server.world.now() <= Date.parse(at(2000 + 660)));
});

test('a reply that moves nothing is found by the search, and then it says what it may be missing', async (t) => {
  const messages = [message('A', 'root', -900), message('A', 'quiet', 100, { replyTo: 'root' })];
  const { user, world } = await setUpWatch(t, { messages, quietReplies: true });
  for (const [args, latest] of [
    [[], 660],
    [['--interval', '20'], 200],
  ]) {
    const clock = simulatedClock(world);
    const { json, stderr } = await user.inProcess(['watch', ...args, '--for', '1h', '-n', '1', '--json'], { clock });
    assert.deepEqual(shortIds(json.messages), ['quiet']);
    assert.ok(clock.seconds() <= latest, `${clock.seconds()} s`);
    assert.doesNotMatch(stderr, /Still watching/);
  }
  const { json, stderr } = await user.inProcess(['watch', '--for', '1h', '--json'], { clock: simulatedClock(world) });
  assert.deepEqual([json.omits, stderr.match(/did not move/g).length], [['apps', 'muted'], 1]);
});

test('waits for a reply in a thread, also one that came just before; exits 3 if none comes', async (t) => {
  const messages = [message('A', 'ask', -20, { sender: SAM }), message('A', 'early', -10, { replyTo: 'ask' })];
  const { watch, world } = await setUpWatch(t, { messages });
  const wait = ['--in', 'spaces/A/threads/ask', '--not-from', 'me', '--limit', '1', '--for', '10m'];
  assert.deepEqual(shown(await watch([...wait, '--since', '1m'])), ['early']);
  world.add([message('A', 'elsewhere', 30), message('A', 'own', 31, { replyTo: 'ask', sender: SAM })]);
  assertFails(await watch(wait), 3, /time ran out/);
  world.add(message('A', 'answer', 599, { replyTo: 'ask' }));
  assert.deepEqual(shown(await watch(wait)), ['answer']);
});

test('an outage until the end is exit 6, never "no reply"; a dead token is exit 4', async (t) => {
  const { server, watch } = await setUpWatch(t);
  server.fail(() => true, reply.raw(503, ''));
  assertFails(await watch(['-n', '1', '--for', '2m']), 6);
  server.reset();
  server.accepts = () => false;
  assertFails(await watch([]), 4, /expired/);
});

test('--interval fixes the pace, and a conversation joined meanwhile is shown with its name', async (t) => {
  const { watch, world } = await setUpWatch(t, { messages: [message('A', 'old', 9), message('N', 'new', 29)] });
  const events = { 30: () => world.conversations.push(space('N', 'New')) };
  const { lines, waits } = await watch(['--interval', '10', '--for', '1m'], { events });
  assert.deepEqual(
    [lines.map((line) => JSON.parse(line).conversationName), new Set(waits)],
    [['Ops', 'New'], new Set([10_000])],
  );
});

test('read --follow gives the latest page and then each new message, at one request a poll', async (t) => {
  const { server, user, world } = await setUpWatch(t, {
    messages: [-30, -20, -10, 8, 40].map((second, index) => message('A', `m${index}`, second, { sender: BOT })),
  });
  const [clock, stop] = [simulatedClock(world), new AbortController()];
  clock.onSleep = () => clock.seconds() > 100 && stop.abort(new Error('Enough'));
  const result = await user.inProcess(['read', 'spaces/A', '-n', '2', '--follow'], { clock, interrupt: stop.signal });
  assert.deepEqual(shown(result), ['m1', 'm2', 'm3', 'm4']);
  assert.equal(server.calls('list_messages').length, clock.waits.length + 1);
});

for (const [signal, exit] of Object.entries({ SIGTERM: 143, SIGHUP: 129 })) {
  test(`${signal} closes the JSON, as Ctrl-C does`, async (t) => {
    const { user } = await setUp(t, { conversations: conversations(), messages: [message('A', 'first', 0)] });
    const running = user.start(['watch', '--since', '2026-01-01', '--for', '1h', '--json']);
    await running.waitFor(/text first/);
    running.child.kill(signal);
    const { code, json, stderr } = await running.done;
    assert.deepEqual([code, json.messages.length, JSON.parse(stderr).error.exitCode], [exit, 1, exit]);
  });
}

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

test('a conversation that keeps failing is tried less and less, and nothing in it is lost', async (t) => {
  const messages = [message('B', 'b', -5, { sender: BOT }), message('A', 'a', 3000)];
  const { server, watch } = await setUpWatch(t, { conversations: [...conversations(), space('B', 'Dev')], messages });
  for (const fault of [reply.raw(500, ''), reply.error('The caller does not have permission', 403)]) {
    server.reset();
    server.fail(({ args }) => args.conversationId === 'spaces/B' && server.world.now() < Date.parse(at(7200)), fault);
    const result = await watch(['--since', '1m', '--for', '3h']);
    assert.deepEqual([result.code, shown(result)], [0, ['a', 'b']]);
    assert.ok(server.requests.length < 180 + 18 + 4 * 20 + 30, `${server.requests.length} requests`);
  }
});

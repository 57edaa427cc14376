import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { assertFails, setUp } from '../support/cli.js';
import { at, BEN, BOT, direct, message, series, shortIds, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';
import { World } from '../support/world/world.js';

const conversations = [space('A', 'Ops')];
const DAY = 86_400;

test('gives the latest messages oldest first, and its token goes further back', async (t) => {
  const { user } = await setUp(t, {
    conversations,
    messages: [...series('A', 5), message('A', 'app', 999, { sender: BOT })],
  });
  const { json } = await user.ok(['read', 'Ops', '-n', '3']);
  assert.deepEqual(shortIds(json.messages), ['m3', 'm4', 'app']);
  assert.deepEqual(shortIds((await user.ok(['read', 'Ops', '--page-token', json.nextPageToken])).json.messages), [
    'm0',
    'm1',
    'm2',
  ]);
});

test('--all prints the oldest messages first, and after a failure says how to get exactly the rest', async (t) => {
  const messages = series('A', 3000);
  const { server, user } = await setUp(t, { conversations, messages });
  const args = ['read', 'spaces/A', '--all', '--page-size', '10'];
  server.fail(() => server.requests.length > 60, reply.error('The caller does not have permission', 403));
  const first = await user.inProcess(args);
  server.requests.length = 0;
  const table = await user.inProcess([...args, '--format', 'table']);
  server.reset();

  assertFails(first, 4, /incomplete[\s\S]*later messages are missing/);
  assertFails(table, 4, /later messages are missing/);
  assert.match(table.stdout, /text m0\n/);
  assert.equal(first.json.complete, false);
  for (const goOn of [['--page-token', first.json.nextPageToken], first.stderr.match(/--since \S+/)[0].split(' ')]) {
    const rest = await user.inProcess([...args, ...goOn]);
    assert.deepEqual(shortIds([...first.json.messages, ...rest.json.messages]), shortIds(messages));
  }
});

test('--all as a table keeps a thread together, and says what a much later reply answers', async (t) => {
  const messages = [
    ...series('A', 6000),
    message('A', 'soon', 1000 * 60 + 1, { replyTo: 'm0' }),
    message('A', 'late', 5990 * 60 + 1, { replyTo: 'm0' }),
  ];
  const { user } = await setUp(t, { conversations, messages });
  const { stdout } = await user.inProcess(['read', 'spaces/A', '--all', '--format', 'table']);
  assert.match(stdout, /text m0\n.*\n +│ +text soon\n/);
  assert.match(stdout, /text m5990\n\n +╭ .*text m0.*\n.*\n +│ +text late\n/);
});

test('orders by real time, to the microsecond', async (t) => {
  const { server, user } = await setUp(t, { conversations });
  const times = { c: '12:00:00.100001Z', a: '12:00:00Z', d: '14:00:00.2+02:00', b: '12:00:00.100Z' };
  const messages = Object.entries(times).map(([id, time]) => message('A', id, 0, { createTime: `2026-03-01T${time}` }));
  server.fail('list_messages', reply.data({ messages }));
  assert.deepEqual(shortIds((await user.ok(['read', 'spaces/A'])).json.messages), ['a', 'b', 'c', 'd']);
});

for (const bounds of ['inclusive', 'exclusive']) {
  test(`includes --since and leaves out --until where the service's bounds are ${bounds}`, async (t) => {
    const { user } = await setUp(t, {
      conversations,
      messages: [...series('A', 5), message('A', 'early', 59.999999)],
      bounds,
    });
    assert.deepEqual(shortIds((await user.ok(['read', 'Ops', '--since', at(60), '--until', at(180)])).json.messages), [
      'm1',
      'm2',
    ]);
  });
}

test("a message's link means its thread, and the transcript puts replies under their thread", async (t) => {
  const messages = [
    message('A', 'ask', 0),
    message('A', 'aside', 60),
    message('A', 'answer', DAY, { replyTo: 'ask', sender: BEN }),
    message('A', 'next', DAY + 60),
  ];
  const { user } = await setUp(t, { conversations, messages });
  assert.deepEqual(shortIds((await user.ok(['read', 'https://chat.google.com/room/A/ask/answer'])).json.messages), [
    'ask',
    'answer',
  ]);
  const { stdout } = await user.ok(['read', 'Ops', '--format', 'table']);
  assert.match(
    stdout,
    /Sunday 1 March 2026[\s\S]*text ask\n +│ 12:00 {2}Ben Okafor {2}2 Mar.*\n +│ +text answer[\s\S]*text aside[\s\S]*Monday 2 March 2026.*\n12:01/,
  );
});

test('context comes from the thread for a reply, and stretches that overlap merge', async (t) => {
  const messages = [
    ...series('A', 30, (index) => ([10, 12, 25].includes(index) ? { plaintextBody: 'needle' } : {})),
    message('A', 'r1', 200, { replyTo: 'm1' }),
    message('A', 'r2', 5000, { replyTo: 'm1', plaintextBody: 'needle' }),
  ];
  const { server, user } = await setUp(t, { conversations, messages });
  const { json } = await user.ok(['messages', 'needle', '-C', '1']);
  const shown = json.messages.map(
    ({ messageId, hit, stretch }) => `${stretch}:${messageId.split('.')[1]}${hit ? '*' : ''}`,
  );
  assert.equal(shown.join(' '), '1:r1 1:r2* 2:m24 2:m25* 2:m26 3:m9 3:m10* 3:m11 3:m12* 3:m13');
  // The first run learns that one page holds the whole space.
  server.reset();
  assert.deepEqual((await user.ok(['messages', 'needle', '-C', '1'])).json, json);
  assert.equal(server.calls('list_messages').length, 2);

  server.fail('list_messages', reply.error('The caller does not have permission', 403));
  const partial = await user.run(['messages', 'needle', '-C', '1']);
  assertFails(partial, 4, /incomplete/);
  assert.deepEqual([shortIds(partial.json.messages), partial.json.complete], [['r2', 'm25', 'm12', 'm10'], false]);
});

test('context is the true neighbours, however the times are spread', async (t) => {
  const { server, user } = await setUp(t);
  const runs = fc.array(fc.tuple(fc.integer({ min: 1, max: 130 }), fc.constantFrom(0, 1e-6, 1, 600, 4e5)), {
    minLength: 1,
    maxLength: 6,
  });
  const quirks = fc.record({ bounds: fc.constantFrom('inclusive', 'exclusive'), shortPages: fc.boolean() });
  const property = fc.asyncProperty(
    runs,
    fc.nat(),
    fc.constantFrom(1, 3, 60),
    quirks,
    async (spread, pick, count, oddities) => {
      let [seconds, index] = [0, 0];
      const newestFirst = spread.flatMap(([size, step]) =>
        Array.from({ length: size }, () => {
          seconds -= step;
          return message('A', `m${index++}`, seconds);
        }),
      );
      const hit = pick % newestFirst.length;
      newestFirst[hit].plaintextBody = 'needle';
      server.world = new World({ conversations, messages: newestFirst, ...oddities });
      const { json } = await user.inProcess(['messages', 'needle', '-C', `${count}`]);
      assert.deepEqual(
        shortIds(json.messages),
        shortIds(newestFirst.slice(Math.max(0, hit - count), hit + count + 1).reverse()),
      );
    },
  );
  await fc.assert(property, { seed: 5, numRuns: sized(20, 120), endOnFailure: true });
});

test('context in a space that has gone quiet comes from its latest page alone, once that has been seen', async (t) => {
  const messages = series('A', 200, (index) => (index > 170 && index % 9 === 0 ? { plaintextBody: 'needle' } : {}));
  const { server, user } = await setUp(t, { conversations, messages });
  const { json } = await user.ok(['messages', 'needle', '-C', '2']);
  server.reset();
  assert.deepEqual((await user.ok(['messages', 'needle', '-C', '2'])).json, json);
  assert.equal(server.calls('list_messages').length, 1);
});

test('context for an old hit in a long conversation takes few requests, side by side', async (t) => {
  const messages = series('A', 5000, (index) => (index % 1000 === 100 ? { plaintextBody: 'needle' } : {}));
  const { server, user } = await setUp(t, { conversations, messages, latencyMs: 20 });
  assert.equal((await user.ok(['messages', 'needle', '-C', '3'])).json.messages.length, 35);
  assert.equal(server.calls('list_messages').length, 6);
  assert.ok(server.mostAtOnce >= 3);
});

const longThread = (length) =>
  Array.from({ length }, (_, index) => message('A', `m${index}`, index * 60, { replyTo: index ? 'm0' : undefined }));
const span = ({ json }) => [...shortIds([json.messages[0], json.messages.at(-1)]), json.messages.length, json.complete];

test('a thread is given whole, up to 200 messages, unless there is a limit', async (t) => {
  const { user, world } = await setUp(t, { conversations, messages: longThread(200) });
  const read = async (...args) => span(await user.ok(['read', ...args]));
  assert.deepEqual(await read('spaces/A/threads/m0'), ['m0', 'm199', 200, true]);
  assert.deepEqual(await read('spaces/A/threads/m0', '--limit', '25'), ['m175', 'm199', 25, false]);
  assert.deepEqual(await read('spaces/A'), ['m175', 'm199', 25, false]);
  world.add(longThread(201).at(-1));
  assert.deepEqual(await read('spaces/A/threads/m0'), ['m1', 'm200', 200, false]);
});

test('a message that is named is never left out', async (t) => {
  const { user } = await setUp(t, { conversations, messages: longThread(300) });
  await user.ok(['export', 'out']);
  for (const source of [[], ['--archive', 'out']]) {
    const read = (id, ...args) => user.ok(['read', `https://chat.google.com/room/A/m0/${id}`, ...args, ...source]);
    assert.deepEqual(span(await read('m250')), ['m100', 'm299', 200, false]);
    assert.deepEqual(span(await read('m0')), ['m0', 'm199', 200, false]);
    assert.deepEqual(span(await read('m40', '-n', '5')), ['m38', 'm42', 5, false]);
    assert.deepEqual(span(await read('m40', '-n', '1')), ['m40', 'm40', 1, false]);
    assert.deepEqual(span(await read('deleted', '-n', '2')), ['m298', 'm299', 2, false]);
    assert.match((await read('m0')).stderr, /around the one you gave.*\n.*--all/);
  }
  const following = user.start(['read', 'https://chat.google.com/room/A/m0/m40', '-n', '1', '--follow']);
  await following.waitFor(/text m40".*\n.*text m299"/);
  following.child.kill();
  await following.done;
});

test("in a direct message, a message's thread is what lies within an hour of it, step by step", async (t) => {
  // Three exchanges of 60, 5 and 60 messages, a day apart.
  const messages = series('D', 125, (index) => ({
    createTime: at(index * 1800 + (index >= 60 ? DAY : 0) + (index >= 65 ? DAY : 0)),
  }));
  const { user } = await setUp(t, { conversations: [direct('D')], messages });
  const handles = (await user.ok(['read', 'spaces/D', '--all', '--fields', 'handle'])).json.messages;
  const read = async (index, ...args) => span(await user.ok(['read', handles[index].handle, ...args]));
  assert.deepEqual(await read(3), ['m0', 'm59', 60, false]);
  assert.deepEqual(await read(60), ['m50', 'm74', 25, false]);
  assert.deepEqual(await read(120), ['m65', 'm124', 60, false]);
  assert.deepEqual(await read(120, '-n', '25'), ['m100', 'm124', 25, false]);
});

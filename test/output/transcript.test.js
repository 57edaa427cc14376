import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setUp } from '../support/cli.js';
import { at, message, shortIds, space } from '../support/data.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops')],
  messages: [
    message('A', 'first', 0),
    message('A', 'second', 60),
    message('A', 'reply', 120, { replyTo: 'first' }),
    message('A', 'third', 180),
    message('A', 'late', 240, { replyTo: 'first' }),
  ],
});
const order = ({ stdout }) => [...stdout.matchAll(/text (\w+)/g)].map(([, id]) => id);

test('replies stand under their thread, and --flat goes by time alone', async (t) => {
  const { user } = await setUp(t, WORLD());
  for (const format of ['table', 'markdown']) {
    const read = (...flags) => user.ok(['read', 'Ops', '--format', format, ...flags]);
    assert.deepEqual(order(await read()), ['first', 'reply', 'late', 'second', 'third']);
    // A reply that is apart from its thread is headed by the thread's first line.
    assert.deepEqual(order(await read('--flat')), ['first', 'second', 'first', 'reply', 'third', 'first', 'late']);
  }
  const { messages } = (await user.ok(['read', 'Ops', '--flat'])).json;
  assert.deepEqual(shortIds(messages), ['first', 'second', 'reply', 'third', 'late']);
});

test("a reply whose thread began earlier has the thread's first line above it", async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  world.readUpTo(at(130), 'spaces/A');
  world.readUpTo(at(130), 'spaces/A/threads/first');
  await user.ok(['inbox', '--json']);
  assert.deepEqual(server.calls('list_messages'), []);
  for (const args of [['inbox'], ['read', 'Ops', '-n', '2']]) {
    for (const format of ['table', 'markdown'])
      assert.deepEqual(order(await user.ok([...args, '--format', format])), ['third', 'first', 'late']);
  }
});

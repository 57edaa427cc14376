// Awkward inputs on both sides of each stated limit, with little memory.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { space } from '../support/data.js';

const WORLD = { conversations: [space('A', 'Ops')] };
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=256' };

test('a list of 100,000 items is split, and a longer one is refused', async (t) => {
  const { user, world } = await setUp(t, WORLD, CAPPED);
  const input = (items) => ({ input: '- a\n'.repeat(items) });
  assertFails(await user.run(['send', 'Ops'], input(260_000)), 2, /32,000/);
  assertFails(await user.run(['send', 'Ops', '--split'], input(260_000)), 2, /100,000 lines/);
  assertFails(
    await user.run(['send', 'Ops'], { input: 'a line\n'.repeat(4000) }),
    2,
    /spaces that keep its line breaks/,
  );
  assert.deepEqual(world.messages, []);
  await user.ok(['send', 'Ops', '--split'], input(100_000));
  assert.equal(world.messages.flatMap(({ plaintextBody }) => plaintextBody.split('\n')).length, 100_000);
});

test('deep or long JSON and jq get a short refusal', async (t) => {
  const { server, user } = await setUp(t, WORLD, CAPPED);
  writeFileSync(user.path('cursor'), `[${'{},'.repeat(11_000_000)}{}]`);
  assertFails(await user.run(['watch', '--once', '--cursor-file', 'cursor']), 2, /not a cursor file/);
  const input = `{"a":${'['.repeat(400_000)}${']'.repeat(400_000)}}`;
  assertFails(await user.run(['call', 'search_messages'], { input }), 2, /nested too deeply/);
  const refused = await user.run(['messages', '--jq', `${'.a | '.repeat(2000)}|`]);
  assertFails(refused, 2, /--jq/);
  assert.ok(refused.stderr.length < 1500);
  assert.equal(server.requests.length, 0);
});

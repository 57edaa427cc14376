import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, history, message, series, space } from '../support/data.js';
import { messageFiles } from '../support/exports.js';
import { reply } from '../support/server.js';

const DAY = 86_400;
const WORLD = {
  conversations: [space('A', 'Ops \u001b[31m'), direct('D')],
  searchSeesAll: true,
  messages: [
    ...series('A', 30),
    message('A', 'bare', 2000, { sender: { userId: ANA.userId } }),
    message('A', 'late', 11.9 * 3600, { sender: BEN }),
    message('A', 'app', 3 * DAY, { sender: BOT }),
    message('D', 'next', 31 * DAY, { sender: BEN }),
  ],
};

test('--count counts all of every list, live and offline', async (t) => {
  const { user } = await setUp(t, WORLD);
  await user.ok(['export', 'out']);
  async function count(...args) {
    const { asOf, ...counted } = (await user.ok([...args, '--count'])).json;
    return counted;
  }
  for (const source of [[], ['--archive', 'out']]) {
    assert.deepEqual(await count('read', 'spaces/A', ...source), { count: 33, complete: true });
    assert.deepEqual(await count('conversations', ...source), { count: 2, complete: true });
    assert.equal((await count('messages', 'm1', '-C', '2', '--sort', 'oldest', ...source)).count, 11);
    assert.equal((await count('messages', '--since', at(59.5), '--until', at(180.5), ...source)).count, 3);
    assert.equal((await count('messages', 'nowhere', ...source)).count, 0);
  }
  assert.deepEqual(await count('inbox'), { count: 34, complete: true });
  assert.deepEqual([(await count('members', 'spaces/A')).count, (await count('tools')).count], [2, 9]);
  assert.equal((await count('watch', '--once', '--since', '2026-01-01')).count, 34);
  assertFails(await user.run(['watch', '--count']), 2, /needs a watch that ends/);
  assertFails(await user.run(['messages', 'nowhere', '--count', '--fail-empty']), 3);
  for (const format of ['table', 'tsv', 'markdown'])
    assert.equal((await user.ok(['messages', '--count', '--format', format])).stdout, '34\n');
});

test('a count that was cut short says so, and a failure is never a zero', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  const limited = await user.ok(['messages', '--count', '-n', '10', '--format', 'table']);
  assert.deepEqual([limited.stdout, limited.stderr], ['10\n', 'The count stops at --limit. There are more.\n']);
  const capped = await user.run([
    'read',
    'spaces/A',
    '--count-by',
    'sender',
    '--page-size',
    '5',
    '--max-requests',
    '2',
  ]);
  assertFails(capped, 6, /incomplete/);
  assert.equal(capped.json.complete, false);
  server.fail('search_messages', reply.error('The caller does not have permission'));
  const failed = await user.run(['messages', '--count']);
  assert.deepEqual([failed.code, failed.stdout], [4, '']);
});

test('--count-by groups by person, conversation and local time, live and offline', async (t) => {
  const { user } = await setUp(t, WORLD, { TZ: 'Asia/Kathmandu' });
  await user.ok(['export', 'out']);
  const expected = {
    sender: ['ana@example.com\t31', 'ben@example.com\t2', 'users/900\t1'],
    conversation: ['spaces/A\t33', 'spaces/D\t1'],
    day: ['2026-03-01\t31', '2026-03-02\t1', '2026-03-04\t1', '2026-04-01\t1'],
    week: ['2026-02-23\t31', '2026-03-02\t2', '2026-03-30\t1'],
    month: ['2026-03\t33', '2026-04\t1'],
    hour: ['05\t1', '17\t17', '18\t16'],
  };
  for (const source of [[], ['--archive', 'out']]) {
    const by = (...args) => user.ok(['messages', ...source, '--count-by', ...args]);
    for (const [group, lines] of Object.entries(expected))
      assert.deepEqual((await by(group, '--format', 'tsv')).lines, lines);
    assert.deepEqual((await by('month')).json.counts, [
      { key: '2026-03', count: 33 },
      { key: '2026-04', count: 1 },
    ]);
    const chart = async (group) => (await by(group, '--format', 'table')).stdout;
    assert.match(await chart('conversation'), /^Ops ␛\[31m +33 █{60}\nDM: .* 1 █▉\n$/);
    assert.match(await chart('day'), /2026-03-03 +0\n2026-03-04 .*\n…\n2026-04-01/);
  }
});

test('an export that holds a message twice counts it once', async (t) => {
  const { user } = await setUp(t, WORLD);
  await user.ok(['export', 'out']);
  for (const file of messageFiles(user)) appendFileSync(file, readFileSync(file));
  assert.equal((await user.run(['messages', '--count', '--archive', 'out'])).json.count, 34);
});

test('counting keeps no messages in memory', async (t) => {
  const messages = history(5, 6000, ['A']).map((one) => ({
    ...one,
    plaintextBody: one.plaintextBody.padEnd(15_000, '.'),
  }));
  const { user } = await setUp(t, { ...WORLD, messages, bare: true }, { NODE_OPTIONS: '--max-old-space-size=48' });
  for (const args of [['read', 'spaces/A'], ['inbox'], ['messages', '--sort', 'oldest']])
    assert.ok((await user.ok([...args, '--count', '--concurrency', '1'])).json.count > 3000);
});

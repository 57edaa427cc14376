import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { BOT, direct, mentionOf, message, SAM, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')],
  messages: [
    message('A', 'a1', 50),
    message('A', 'a2', 51),
    message('D', 'd1', 30),
    message('B', 'b1', 10, { plaintextBody: `${mentionOf(SAM)} look` }),
    message('B', 'app', 11, { sender: BOT }),
    message('B', 'b2', 12, { replyTo: 'b1' }),
  ],
});
const unread = (world) => shortIds(world.unread).sort();

test('shows mentions, then direct messages, then spaces; the limit cuts what is shown, not the counts', async (t) => {
  const { user } = await setUp(t, WORLD());
  const { json } = await user.ok(['inbox', '-n', '4']);
  assert.deepEqual(shortIds(json.messages), ['b1', 'b2', 'd1', 'a1']);
  assert.deepEqual(
    json.conversations.map(({ section, unread: count, mentions }) => [section, count, mentions]),
    [
      ['mentions', 2, 1],
      ['direct', 1, 0],
      ['spaces', 2, 0],
    ],
  );
  assert.deepEqual(shortIds((await user.ok(['inbox', '--page-token', json.nextPageToken])).json.messages), ['a2']);
  assert.match(
    (await user.ok(['inbox', '-n', '3', '--format', 'table'])).stdout,
    /Mentions[\s\S]*Dev {2}2 unread, 1 mention[\s\S]*DM: Ana Silva[\s\S]*Beyond the limit.*\nOps {2}2 unread/,
  );
});

test('--mark-read shows what search left out, and marks threads too', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const result = await user.ok(['inbox', '--mark-read']);
  assert.deepEqual(shortIds(result.json.messages), ['b1', 'app', 'b2', 'd1', 'a1', 'a2']);
  assert.deepEqual([unread(world), result.stderr], [[], 'Marked 3 conversations read.\n']);
  assert.match((await user.ok(['inbox', '--mark-read', '--format', 'table'])).stderr, /Nothing is unread/);
});

test('a conversation that was not shown whole stays unread', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok(['inbox', '--mark-read', '-n', '2']);
  assert.equal(world.unread.length, 6);
  await user.ok(['inbox', '--mark-read', '-n', '5']);
  assert.deepEqual(unread(world), ['a1', 'a2']);
});

test('what arrives between printing and marking stays unread, in a thread too', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  server.fail(
    'mark_as_read',
    () => world.add([message('A', 'late', 51.000001), message('B', 'lateReply', 60, { replyTo: 'b1' })]),
    1,
  );
  assert.match((await user.ok(['inbox', '--mark-read'])).stderr, /stays unread/);
  assert.deepEqual(unread(world), ['late', 'lateReply']);
});

test('an arrival stays unread even when the check after marking fails', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  server.fail(
    'mark_as_read',
    () => {
      world.add(message('A', 'late', 70));
      server.fail('list_messages', reply.raw(503, ''));
    },
    1,
  );
  assert.equal((await user.inProcess(['inbox', '--mark-read'])).code, 0);
  assert.deepEqual(unread(world), ['late']);
});

test('Ctrl-C while marking waits for the mark to be put back', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  const running = user.start(['inbox', '--mark-read']);
  server.fail(
    'mark_as_read',
    () => {
      world.add(message('A', 'late', 70));
      running.child.kill('SIGINT');
    },
    1,
  );
  await running.done;
  assert.deepEqual(unread(world), ['late']);
});

test('nothing is marked when the output, the search or a reading failed', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  for (const [code, exit] of [
    ['ENOSPC', 1],
    ['EPIPE', 0],
  ]) {
    const stdout = new Writable({ write: (_chunk, _encoding, done) => done(Object.assign(new Error(code), { code })) });
    assert.equal((await user.inProcess(['inbox', '--mark-read'], { stdout })).code, exit);
  }
  server.fail(
    'search_messages',
    reply.edit((data) => ({ ...data, omittedContent: [{}] })),
    1,
  );
  assertFails(await user.run(['inbox', '--mark-read']), 5);
  assertFails(await user.run(['inbox', '--mark-read', '--fields', 'txet']), 2, /nothing was marked/);
  assert.equal(server.calls('mark_as_read').length, 0);

  server.fail(
    ({ name, args }) => name === 'list_messages' && args.conversationId === 'spaces/A',
    reply.error('Denied', 403),
  );
  assertFails(await user.run(['inbox', '--mark-read']), 4);
  assert.deepEqual(unread(world), ['a1', 'a2']);
});

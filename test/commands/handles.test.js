import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { handleOf } from '../../src/model/handles.ts';
import { assertFails, fakeClock, filesIn, setUp, User } from '../support/cli.js';
import { direct, history, message, series, shortIds, space } from '../support/data.js';

const HANDLE = /%[0-9a-z]{6}\b/g;
const WORLD = {
  conversations: [space('A', 'Ops'), direct('D')],
  messages: [...series('A', 3), message('A', 'r', 500, { replyTo: 'm1' }), ...series('D', 80)],
};

async function handleFor(user, id, ...flags) {
  const { messages } = (await user.ok(['messages', '--all', '--fields', 'handle,messageId', ...flags])).json;
  return messages.find(({ messageId }) => messageId === id).handle;
}

test('every table and transcript shows the same handle for each message, on any machine', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  const other = new User(server.url);
  t.after(() => other.remove());
  const expected = (await other.ok(['read', 'Ops', '--format', 'tsv', '--fields', 'handle'])).lines.sort();
  assert.equal(new Set(expected).size, 4);
  const since = ['--since', '2026-01-01'];
  for (const args of [['messages'], ['messages', '-C', '1'], ['inbox'], ['watch', '--once', ...since]]) {
    for (const [format, COLUMNS] of [
      ['table', '40'],
      ['table', '80'],
      ['table', '160'],
      ['markdown', '80'],
    ]) {
      const { stdout } = await user.inProcess([...args, '--in', 'Ops', '--format', format], { env: { COLUMNS } });
      assert.deepEqual(stdout.match(HANDLE).sort(), expected, args.join(' '));
    }
  }
  assert.equal((await user.ok(['read', 'Ops'])).stdout.match(HANDLE), null);
  await user.ok(['export', 'out', '--format', 'markdown']);
  for (const file of filesIn(user.path('out', 'transcripts'))) assert.doesNotMatch(readFileSync(file, 'utf8'), HANDLE);
});

test('a handle is a WHERE for reply, read, open and mark', async (t) => {
  const { server, user, world } = await setUp(t, WORLD);
  const inThread = await handleFor(user, 'spaces/A/messages/m1.r');
  const inDirect = await handleFor(user, 'spaces/D/messages/m3.m3');
  assert.deepEqual(shortIds((await user.ok(['read', inThread.toUpperCase()])).json.messages), ['m1', 'r']);
  assert.deepEqual(shortIds((await user.ok(['read', inDirect, '-n', '5'])).json.messages), [
    'm1',
    'm2',
    'm3',
    'm4',
    'm5',
  ]);

  world.readUpTo('2026-12-01T00:00:00Z');
  await user.ok(['mark', 'unread', inThread, await handleFor(user, 'spaces/D/messages/m78.m78')]);
  assert.deepEqual(shortIds(world.unread), ['r', 'm78', 'm79']);

  const { stderr, json } = await user.ok(['reply', inThread, 'On it', '--fields', 'handle']);
  assert.match(stderr, /to mean a thread in Ops/);
  await user.ok(['reply', json.message.handle, 'Done']);
  await user.ok(['reply', inDirect, 'Yes']);
  assert.deepEqual(
    server.calls('send_message').map(({ conversationId, threadId }) => threadId ?? conversationId),
    ['spaces/A/threads/m1', 'spaces/A/threads/m1', 'spaces/D'],
  );

  writeFileSync(user.path('browser'), '#!/bin/sh\necho "$1" > opened', { mode: 0o755 });
  const url = 'https://chat.google.com/dm/D/m3/m3';
  const open = async (BROWSER) => (await user.ok(['open', inDirect, '--json'], { env: { BROWSER } })).json;
  assert.deepEqual(await open(user.path('browser')), { url, opened: true });
  assert.equal(readFileSync(user.path('opened'), 'utf8'), `${url}\n`);
  for (const none of ['', 'false', 'no-such-browser']) assert.deepEqual(await open(none), { url, opened: false });
  assert.equal((await user.ok(['open', inDirect], { env: { BROWSER: '' } })).stdout, `${url}\n`);
});

test('an unknown handle is exit 3, and one that fits two messages is exit 2', async (t) => {
  const seen = new Map();
  let pair;
  for (let id = 0; !pair; id++) {
    const handle = handleOf(`spaces/A/messages/c${id}.c${id}`);
    if (seen.has(handle)) pair = [seen.get(handle), id];
    seen.set(handle, id);
  }
  const { server, user } = await setUp(t, { ...WORLD, messages: pair.map((id, at) => message('A', `c${id}`, at)) });
  assertFails(await user.run(['reply', '%k3f9', 'hi']), 3, /No message has been shown as %k3f9/);
  const [handle] = (await user.ok(['read', 'Ops', '--format', 'table'])).stdout.match(HANDLE);
  assertFails(await user.run(['reply', handle.slice(0, -1), 'hi']), 3);
  assertFails(await user.run(['reply', handle, 'hi']), 2, ...pair.map((id) => new RegExp(`messages/c${id}.c${id}`)));
  assert.deepEqual(server.calls('send_message'), []);
});

test("runs side by side, and one that was killed, lose none of each other's handles", async (t) => {
  const ids = ['A', 'B', 'C', 'D', 'E', 'F'];
  const { user } = await setUp(t, {
    conversations: ids.map((id) => space(id, id)),
    messages: ids.flatMap((id) => series(id, 300)),
  });
  await user.ok(['read', 'spaces/A', '--format', 'table']);
  const [file] = filesIn(user.path('cache', 'chatmcp', 'handles'));
  appendFileSync(file, '\n["%abcdef","spaces/A/mess');
  const runs = await Promise.all(ids.map((id) => user.ok(['read', `spaces/${id}`, '--all', '--fields', 'handle,url'])));
  for (const { handle, url } of runs.flatMap(({ json }) => json.messages.filter((_, at) => at % 99 === 0)))
    assert.equal((await user.inProcess(['open', handle, '--dry-run'])).stdout, `${url}\n`);
  assert.doesNotMatch(readFileSync(file, 'utf8'), /text/);
});

test('a handle outlasts a token, and is gone after 30 days', async (t) => {
  const { user } = await setUp(t, { ...WORLD, accepts: () => true });
  const handle = await handleFor(user, 'spaces/A/messages/m0.m0');
  const later = (days, ...args) =>
    user.inProcess(args, { clock: fakeClock(Date.now() + days * 86_400_000), env: { CHATMCP_TOKEN: 'ya29.another' } });
  assert.equal((await later(28, 'read', handle)).code, 0);
  assert.equal((await later(30, 'read', handle)).code, 3);
  await later(30, 'read', 'spaces/D', '--format', 'table');
  for (const file of filesIn(user.path('cache'))) assert.ok(!readFileSync(file, 'utf8').includes(handle));
});

test("handles work in the demo and in an export, and the demo's never reach the service", async (t) => {
  const { server, user } = await setUp(t, WORLD);
  const { stdout } = await user.ok(['--demo', 'inbox', '--format', 'table']);
  const [, inDemo] = /Ana Silva +(%\w+)/.exec(stdout);
  assert.match((await user.ok(['--demo', 'reply', inDemo, 'On it'])).json.arguments.threadId, /AAAArelease\/threads/);
  assert.equal((await user.ok(['--demo', 'open', inDemo, '--json'])).json.opened, false);
  assertFails(await user.run(['reply', inDemo, 'On it']), 3);

  await user.ok(['export', 'out']);
  const found = await handleFor(user, 'spaces/A/messages/m1.r', '--archive', 'out');
  assert.deepEqual(shortIds((await user.ok(['read', found, '--archive', 'out'])).json.messages), ['m1', 'r']);
  await user.ok(['reply', found, 'Found it']);
  assert.equal(server.calls('send_message')[0].threadId, 'spaces/A/threads/m1');

  const offered = async (line) => (await user.ok(['__complete', 'zsh', '--', line])).lines.slice(1);
  assert.deepEqual(await offered(`chatmcp reply ${found.slice(0, 6)}`), [`${found}\tOps`]);
  assert.deepEqual(await offered(`chatmcp --demo read ${inDemo.slice(0, 6)}`), [`${inDemo}\t`]);
  assert.deepEqual(await offered(`chatmcp read ${inDemo.slice(0, 6)}`), []);
});

test("a handle, a label and a name take at most a quarter of the full JSON's bytes, text aside", async (t) => {
  // IDs as long as the service's.
  const messages = history(3, 100, ['AAAAb1cDefG']).map((one, at) => {
    const id = `T${1e9 + at}`;
    const sender = { ...one.sender, userId: `users/${'1'.repeat(18)}${one.sender.userId.slice(-3)}` };
    return message('AAAAb1cDefG', id, at, { plaintextBody: one.plaintextBody, sender });
  });
  const { user } = await setUp(t, { conversations: [space('AAAAb1cDefG', 'Release Train')], messages });
  async function bytes(field, ...flags) {
    const { stdout, json } = await user.ok(['messages', '-n', '100', ...flags]);
    return json.messages.reduce(
      (sum, one) => sum - Buffer.byteLength(JSON.stringify(one[field])),
      Buffer.byteLength(stdout),
    );
  }
  const share =
    (await bytes('text', '--fields', 'handle,label,sender.displayName,text')) / (await bytes('plaintextBody'));
  t.diagnostic(`share: ${share.toFixed(3)}`);
  assert.ok(share <= 0.25);
});

test('an answer by handle names the person who gets it, though no name was cached', async (t) => {
  const { user } = await setUp(t);
  const { json } = await user.ok(['--demo', 'read', 'ben@example.com', '-n', '1', '--fields', 'handle']);
  assert.match((await user.ok(['--demo', 'reply', json.messages[0].handle, 'hi'])).stderr, /to mean DM: Ben Okafor/);
});

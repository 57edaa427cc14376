import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { assertFails, needsTerminal, setUp } from '../support/cli.js';
import { at, BOT, direct, mentionOf, message, SAM, series, shortIds, space } from '../support/data.js';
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

const markRead = async (user, ...args) => shortIds((await user.ok(['inbox', '--mark-read', ...args])).json.messages);

/** 54 unread in one space with the mention last, and two direct messages. */
const CROWDED = () => ({
  conversations: [space('A', 'Ops'), direct('D')],
  messages: [
    ...series('A', 54, (index) => (index === 53 ? { plaintextBody: mentionOf(SAM) } : {})),
    ...series('D', 2, (index) => ({ messageId: `spaces/D/messages/d.d${index}` })),
  ],
});

test('shows the mentions themselves, then direct messages, then the rest; the limit does not cut the counts', async (t) => {
  const { user } = await setUp(t, WORLD());
  const { json } = await user.ok(['inbox', '-n', '4']);
  assert.deepEqual([shortIds(json.messages), json.total, json.totalComplete], [['b1', 'd1', 'b2', 'a1'], 5, true]);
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
    /Mentions[\s\S]*Dev {2}2 unread, 1 mention[\s\S]*DM: Ana Silva[\s\S]*Spaces[\s\S]*Beyond the limit.*\nOps {2}2 unread\n\n5 unread in 3 conversations/,
  );
});

test('with a limit the mark moves up to what was shown, so that repeated runs reach the end', async (t) => {
  const { user, world } = await setUp(t, CROWDED());
  assert.deepEqual((await markRead(user)).slice(0, 5), ['m53', 'd0', 'd1', 'm0', 'm1']);
  assert.equal(world.unread.length, 32);
  assert.deepEqual((await markRead(user)).slice(0, 2), ['m53', 'm22']);
  assert.deepEqual([(await markRead(user)).length, world.unread], [8, []]);
});

test('mentions that fill the page do not keep the mark from moving', async (t) => {
  const { user, world } = await setUp(t, {
    conversations: [space('A', 'Ops')],
    messages: series('A', 6, (index) => (index > 1 ? { plaintextBody: mentionOf(SAM) } : {})),
  });
  assert.deepEqual([await markRead(user, '-n', '2'), await markRead(user, '-n', '1')], [['m2', 'm0'], ['m1']]);
  assert.deepEqual(unread(world), ['m2', 'm3', 'm4', 'm5']);
});

test('--mark-read shows what search left out, and marks threads too', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const result = await user.ok(['inbox', '--mark-read']);
  assert.deepEqual(shortIds(result.json.messages), ['b1', 'd1', 'app', 'b2', 'a1', 'a2']);
  assert.deepEqual([unread(world), result.stderr], [[], 'Marked 6 messages read.\n']);
  assert.match((await user.ok(['inbox', '--mark-read', '--format', 'table'])).stderr, /Nothing is unread/);
});

const HIDDEN = {
  "an app's": { sender: BOT },
  'a late-indexed': {},
};
for (const [name, fields] of Object.entries(HIDDEN)) {
  test(`${name} message before the first one that search finds is shown, even behind one's own`, async (t) => {
    const down = message('A', 'down', 10_000, fields);
    const messages = [
      ...series('A', 120),
      down,
      message('A', 'own', 10_001, { sender: SAM }),
      message('A', 'lunch', 10_002),
    ];
    const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
    world.readUpTo(at(9000));
    world.unindexed.add(down.messageId);
    for (const args of [
      ['read', 'Ops', '--unread'],
      ['inbox', '--in', 'Ops'],
      ['inbox', '--mark-read'],
    ]) {
      assert.deepEqual(shortIds((await user.ok(args)).json.messages), ['down', 'lunch'], args.join(' '));
    }
    assert.deepEqual(world.unread, []);
  });
}

test('a message that is indexed between two searches is not taken for a read one', async (t) => {
  const { server, user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3) });
  world.unindexed.add('spaces/A/messages/m1.m1').add('spaces/A/messages/m0.m0');
  server.fail('list_messages', () => world.unindexed.clear());
  assert.deepEqual(await markRead(user), ['m0', 'm1', 'm2']);
});

test('a conversation where nothing in reach is known to be read is not marked, and holds up no other', async (t) => {
  const messages = [...series('A', 1200, (index) => (index < 1199 ? { sender: BOT } : {})), message('B', 'b', 0)];
  const { user, world } = await setUp(t, { conversations: [space('A', 'Alerts'), space('B', 'Dev')], messages });
  const { json, stderr } = await user.ok(['inbox', '--mark-read', '-n', '1']);
  assert.match(stderr, /Not marked.*Alerts.*chatmcp mark read spaces\/A/);
  assert.deepEqual([shortIds(json.messages), world.unread.length, await markRead(user)], [['b'], 1200, ['m1199']]);
});

test("pages of apps' messages around an unread one reach the end, and make nothing unread that was read", async (t) => {
  const messages = series('A', 121, (index) => (index === 60 ? {} : { sender: BOT }));
  const { user, world } = await setUp(t, { conversations: [space('A', 'Alerts')], messages });
  world.readUpTo(at(59 * 60));
  const shown = [];
  for (let runs = 0; runs < 5; runs++) {
    shown.push(...(await markRead(user)));
    assert.ok(world.unread.length <= 61);
  }
  assert.deepEqual([shown, world.unread], [shortIds(messages), []]);
});

test('an alert is shown before it is marked, and only once: answered in a thread, or alone under --in', async (t) => {
  const ago = (minutes) => ({ createTime: new Date(Date.now() - minutes * 60_000).toISOString() });
  const { user, world } = await setUp(t, {
    conversations: [space('A', 'Ops')],
    messages: [message('A', 'down', 0, { sender: BOT, ...ago(9) })],
  });
  assert.deepEqual(await markRead(user, '--in', 'Ops'), ['down']);
  world.add([
    message('A', 'again', 0, { sender: BOT, ...ago(6) }),
    message('A', 'seen', 0, { replyTo: 'again', ...ago(5) }),
  ]);
  assert.deepEqual([await markRead(user), world.unread], [['again', 'seen'], []]);
});

test('"Nothing is unread" is not said while search is blind to something new', async (t) => {
  const ago = (minutes) => ({ createTime: new Date(Date.now() - minutes * 60_000).toISOString() });
  const { user, world } = await setUp(t, {
    conversations: [space('A', 'Alerts'), space('M', 'Muted'), space('R', 'Read'), space('O', 'Old')],
    muted: ['spaces/M'],
    messages: [
      message('A', 'a', 0, { sender: BOT, ...ago(5) }),
      message('M', 'm', 0, ago(9)),
      message('R', 'r', 0, ago(7)),
      message('O', 'o', 0, { sender: BOT, ...ago(8 * 1440) }),
    ],
  });
  world.readUpTo(ago(0).createTime, 'spaces/R');
  const unsearched = ['Alerts', 'Muted'].map((label, index) => ({
    conversationId: `spaces/${label[0]}`,
    count: 1,
    label,
    lastActiveTimestamp: world.messages[index].createTime,
  }));
  assert.deepEqual((await user.ok(['inbox'])).json.unsearched, unsearched);
  for (const format of ['table', 'markdown', 'jsonl', 'csv']) {
    const { stdout, stderr } = await user.ok(['inbox', '--format', format]);
    assert.match(stdout + stderr, /Alerts.*\n.*Muted/);
    assert.doesNotMatch(stderr, /Nothing is unread/);
  }
  assert.deepEqual(shortIds((await user.ok(['read', 'Alerts', '--unread'])).json.messages), ['a']);
  await user.ok(['mark', 'read', '--all']);
  assert.deepEqual(world.unread, []);
  assert.match((await user.ok(['inbox', '--format', 'table'])).stderr, /Nothing is unread/);
});

test('--in and --type narrow it, and its count', async (t) => {
  const { user } = await setUp(t, WORLD());
  assert.deepEqual((await user.ok(['inbox', '--count'])).json, { count: 5, complete: true });
  for (const format of ['table', 'tsv'])
    assert.equal((await user.ok(['inbox', '--count', '--type', 'dm', '--format', format])).stdout, '1\n');
  const narrowed = async (...args) => shortIds((await user.ok(['inbox', ...args])).json.messages);
  assert.deepEqual(await narrowed('--type', 'dm'), ['d1']);
  assert.deepEqual(await narrowed('--in', 'Ops', '--in', 'ana@example.com'), ['d1', 'a1', 'a2']);
  assert.deepEqual(await narrowed('--in', 'spaces/B/threads/b1'), ['b1', 'b2']);
});

test('a page token fits a command line however many were shown', async (t) => {
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3003) });
  const { nextPageToken, messages } = (await user.ok(['inbox', '-n', '3000'])).json;
  assert.ok(nextPageToken.length <= 8000);
  const rest = (await user.ok(['inbox', '--page-token', nextPageToken])).json;
  assert.deepEqual(
    [new Set(shortIds([...messages, ...rest.messages])).size, rest.messages.length, rest.complete],
    [3003, 3, true],
  );
  assertFails(
    await user.run(['inbox', '--page-token', nextPageToken], { env: { XDG_CACHE_HOME: user.path('other') } }),
    2,
    /not in the cache/,
  );
});

test('mark read takes the unread threads with it, also those that search cannot see', async (t) => {
  const replies = [
    message('A', 'person', 30, { replyTo: 'm0' }),
    message('A', 'app', 9000, { replyTo: 'm1', sender: BOT }),
  ];
  const { user, world } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('B', 'Dev')],
    messages: [...series('A', 90), ...replies, ...series('B', 1)],
  });
  assert.equal(
    (await user.ok(['mark', 'read', 'Ops', '--format', 'table'])).stdout,
    'Marked read: Ops, with 2 threads\nThat cleared 92 messages, with no mention of you. To undo it: chatmcp mark undo\n',
  );
  assert.deepEqual(unread(world), ['m0']);
  assertFails(await user.run(['mark', 'read']), 2, /--all/);
});

test('a run that is killed with the mark too far forward is mended by the next, under a new token too', async (t) => {
  const { server, user, world } = await setUp(t, { ...CROWDED(), accepts: () => true });
  world.add(message('D', 'own', -9, { sender: SAM }));
  const running = user.start(['inbox', '--mark-read']);
  server.fail(
    'mark_as_read',
    reply.after(() => void running.child.kill('SIGKILL')),
    1,
  );
  await running.done;
  assert.deepEqual(world.unread, []);
  assert.match((await user.ok(['inbox'])).stderr, /did not finish/);
  user.env.CHATMCP_TOKEN = 'a-later-token';
  assert.deepEqual((await markRead(user)).slice(0, 2), ['m53', 'm22']);
});

test('a part is not marked where the mark could not be moved back', async (t) => {
  const { user, world } = await setUp(t, {
    ...CROWDED(),
    tools: ['search_conversations', 'search_messages', 'list_messages', 'mark_as_read'],
  });
  assertFails(await user.run(['inbox', '--mark-read']), 4, /does not have the tool mark_as_unread/);
  assert.equal(world.unread.length, 56);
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

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  test(`${signal} while marking waits for the mark to be put back`, async (t) => {
    const { server, user, world } = await setUp(t, WORLD());
    const running = user.start(['inbox', '--mark-read']);
    server.fail(
      'mark_as_read',
      () => {
        world.add(message('A', 'late', 70));
        running.child.kill(signal);
      },
      1,
    );
    await running.done;
    assert.deepEqual(unread(world), ['late']);
  });
}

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
    ({ args }) => args?.searchParameters?.isUnread,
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

test(
  'the count for a named place is that of its list, and a count on a terminal says what it lacks',
  needsTerminal,
  async (t) => {
    const { user } = await setUp(t);
    for (const place of ['Alerts', 'Incidents']) {
      const inbox = async (...flags) => (await user.ok(['--demo', 'inbox', '--in', place, ...flags])).json;
      assert.deepEqual([(await inbox('--count')).count, (await inbox()).total], [2, 2]);
    }
    const { stdout } = await user.terminal('chatmcp --demo messages firing --count').done;
    assert.match(stdout, /\b0\s+.*Search cannot see apps or muted spaces.*--thorough/);
  },
);

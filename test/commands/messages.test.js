import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { assertFails, fakeClock, needs, setUp } from '../support/cli.js';
import { ANA, BEN, direct, idsOf, message, SAM, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const OPS = [space('A', 'Ops')];

test('every flag reaches its search parameter', async (t) => {
  const { server, user } = await setUp(t, { conversations: OPS });
  await user.ok([
    ...[
      'messages',
      'one',
      '-k',
      'two',
      '--keyword',
      'three',
      '--in',
      'spaces/A',
      '--space',
      'ops',
      '--from',
      'Ana@Example.com',
    ],
    ...[
      '--with',
      'users/102',
      '--unread',
      '--mentions-me',
      '--has-link',
      '--has-attachment',
      '--type',
      'dm',
      '--type',
      'space',
    ],
    ...['--since', '2026-03-01T10:00:00.123456789+02:00', '--until', '2026-03-02'],
  ]);
  assert.deepEqual(server.calls('search_messages')[0].searchParameters, {
    keywords: ['one', 'two', 'three'],
    conversationId: 'spaces/A',
    sender: 'ana@example.com',
    isUnread: true,
    hasLink: true,
    mentionsMe: true,
    hasAttachment: true,
    conversationIncludesUser: 'users/102',
    spaceDisplayNames: ['ops'],
    conversationTypes: ['DIRECT_MESSAGE', 'NAMED_SPACE'],
    startTime: '2026-03-01T08:00:00.123Z',
    endTime: '2026-03-03T00:00:00Z',
  });
});

test('--dry-run prints the call, sends only what was asked for, and needs no sign-in', async (t) => {
  const { server, user } = await setUp(t);
  const result = await user.ok(['--dry-run', 'messages', '--from', 'me', '--space', 'x'], {
    env: { CHATMCP_TOKEN: '' },
  });
  assert.deepEqual(result.json, {
    name: 'search_messages',
    arguments: { searchParameters: { sender: 'users/me', spaceDisplayNames: ['x'] }, pageSize: 25 },
  });
  assert.deepEqual((await user.ok(['messages', '--dry-run'])).json.arguments.searchParameters, {});
  assert.equal(server.requests.length, 0);
});

test('records keep unknown fields and gain names and links, on a cold cache too', async (t) => {
  const stored = message('A', 'm', 0, { futureField: { a: 1 } });
  const { user } = await setUp(t, { conversations: [...OPS, direct('D')], messages: [stored, message('D', 'd', -1)] });
  const { json, stderr } = await user.ok(['messages']);
  assert.deepEqual(json.messages[0], {
    ...stored,
    conversationId: 'spaces/A',
    conversationName: 'Ops',
    url: 'https://chat.google.com/room/A/m/m',
  });
  assert.equal(json.messages[1].url, 'https://chat.google.com/dm/D/d/d');
  assert.ok(!('conversationName' in json.messages[1]));
  assert.deepEqual([json.complete, stderr], [true, '']);
});

test('no matches is an empty list and exit 0, or exit 3 under --fail-empty', async (t) => {
  const { user } = await setUp(t);
  assert.deepEqual((await user.ok(['messages', 'x'])).json, { messages: [], complete: true, omits: ['apps', 'muted'] });
  assert.match(
    (await user.ok(['messages', 'x', '--format', 'table'])).stderr,
    /^No messages found\. .*apps or muted.*--thorough --since 7d\n$/,
  );
  assertFails(await user.run(['messages', 'x', '--fail-empty']), 3, /No messages/);
});

test("the default limit is reported in every format, and the user's own is not", async (t) => {
  const { user } = await setUp(t, { conversations: OPS, messages: series('A', 30) });
  for (const format of ['table', 'json', 'jsonl', 'markdown', 'csv', 'tsv']) {
    assert.match((await user.ok(['messages', '--format', format])).stderr, /There are more messages/, format);
  }
  const { json, stderr } = await user.ok(['messages', '-n', '5']);
  assert.deepEqual([json.messages.length, json.complete, stderr], [5, false, '']);
  assert.doesNotMatch(json.nextPageToken, /^chatmcp/);
});

test('a cursor resumes exactly after the time has moved and the list has shifted', async (t) => {
  const messages = series('A', 40, (index) => ({ sender: index % 2 ? ANA : BEN }));
  const { user, world } = await setUp(t, { conversations: OPS, messages });
  const clock = fakeClock(Date.parse(messages.at(-1).createTime));
  const args = ['messages', '--since', '30m', '--not-from', 'ben@example.com'];
  const first = await user.inProcess([...args, '-n', '5'], { clock });
  clock.ms += 20 * 60_000;
  world.remove(first.json.messages[0].messageId);
  const rest = await user.inProcess([...args, '--all', '--page-token', first.json.nextPageToken], { clock });
  const expected = messages
    .slice(9)
    .filter((one) => one.sender === ANA)
    .reverse();
  assert.deepEqual(idsOf([...first.json.messages, ...rest.json.messages]), idsOf(expected));

  assertFails(await user.run(['messages', 'other', '--page-token', first.json.nextPageToken]), 2, /another query/);
  assertFails(await user.run([...args, '--page-token', first.json.nextPageToken.slice(0, 40)]), 2, /damaged/);
});

test('goes on through empty pages, and stops at a token that repeats', async (t) => {
  const { server, user } = await setUp(t, { conversations: OPS });
  const pages = {
    undefined: { nextPageToken: 'a' },
    a: { messages: [message('A', 'm', 0)], nextPageToken: 'b' },
    b: { nextPageToken: 'a' },
  };
  server.fail('search_messages', (request) => reply.data(pages[request.args.pageToken])(request));
  const result = await user.run(['messages', '--all']);
  assertFails(result, 1, /token came round again/, /incomplete/);
  assert.deepEqual([shortIds(result.json.messages), result.json.complete], [['m'], false]);
});

test('--space searches all matching spaces beyond five, also one joined since the cache was filled', async (t) => {
  const ids = ['0', '1', '2', '3', '4', '5', '6'];
  const conversations = [...ids.slice(0, 2).map((id) => space(id, `Team ${id}`)), space('X', 'Other')];
  const messages = [...ids, 'X'].flatMap((id, seat) =>
    [0, 1, 2].map((turn) => message(id, `m${turn}`, turn * 10 + seat)),
  );
  const { user, world } = await setUp(t, { conversations, messages });
  await user.ok(['messages']);
  world.conversations.push(...ids.slice(2).map((id) => space(id, `Team ${id}`)));
  world.changed();

  const found = [];
  for (let token = ''; token !== undefined; ) {
    const { json } = await user.ok(['messages', '--space', 'TEAM', '-n', '8', '--page-token', token]);
    found.push(...json.messages);
    token = json.nextPageToken;
  }
  const expected = messages
    .filter((one) => !one.messageId.startsWith('spaces/X'))
    .sort((a, b) => b.createTime.localeCompare(a.createTime));
  assert.deepEqual(idsOf(found), idsOf(expected));
});

for (const hasAttachment of [undefined, 'reject', 'ignore']) {
  test(`--has-attachment is right where the service's answer is to ${hasAttachment ?? 'obey'}`, async (t) => {
    const messages = series('A', 250, (index) => (index % 100 === 7 ? { attachments: [{ filename: 'a.pdf' }] } : {}));
    const { server, user } = await setUp(t, { conversations: OPS, messages, hasAttachment });
    const { json } = await user.ok(['messages', '--has-attachment']);
    assert.deepEqual([shortIds(json.messages), json.complete], [['m207', 'm107', 'm7'], true]);
    assert.ok(server.calls('search_messages').every(({ pageSize }) => pageSize === 100));
  });
}

test('--in takes a link to a thread, and --not-from me works with a bare token', async (t) => {
  const messages = [
    message('A', 'root', 0, { sender: SAM }),
    message('A', 'answer', 1, { replyTo: 'root' }),
    message('A', 'other', 2),
  ];
  const { user } = await setUp(t, { conversations: OPS, messages });
  const inThread = ['messages', '--in', 'https://chat.google.com/u/1/room/A/root/answer?cls=10'];
  assert.deepEqual(shortIds((await user.ok(inThread)).json.messages), ['answer', 'root']);
  assert.deepEqual(shortIds((await user.ok([...inThread, '--not-from', 'me'])).json.messages), ['answer']);
});

test('bad input is refused before any request', async (t) => {
  const { server, user } = await setUp(t);
  const cases = [
    [['-k', 'x'.repeat(1001)], /1,001 characters/],
    [['--since', '03/04/2026'], /ambiguous/],
    [['--since', 'yesterday please'], /not a time/],
    [['--since', 'today', '--until', '7d'], /not before/],
    [['--with', 'a@example.com', '--with', 'b@example.com'], /given twice/],
    [['--in', ''], /empty/],
    [['--in', 'https://example.com/room/A'], /not a Chat link/],
    [['--limit', '0'], /whole number/],
    [['--limit', '3', '--all'], /cannot be used with/],
    [['--format', 'xml'], /Allowed choices/],
    [['--json', '--format', 'csv'], /disagree/],
    [['--timeout', 'soon'], /length of time/],
    [['--unraed'], /Did you mean --unread/],
    [['--endpoint', 'http://chat.example.com/mcp'], /not an HTTPS or loopback/],
  ];
  for (const [args, words] of cases) {
    const result = await user.inProcess(['messages', ...args]);
    assertFails(result, 2, words);
    assert.equal(result.stdout, '');
  }
  assertFails(await user.run(['mesages']), 2, /Did you mean messages/);
  assert.equal(server.requests.length, 0);
});

test('--max-requests gives what was fetched, exit 6, and a token that goes on', async (t) => {
  const { server, user } = await setUp(t, { conversations: OPS, messages: series('A', 450) });
  await user.ok(['conversations']);
  server.reset();
  const first = await user.run(['messages', '--all', '--max-requests', '2']);
  assertFails(first, 6, /cap of 2 requests/, /incomplete/);
  assert.deepEqual([first.json.messages.length, first.json.complete, server.requests.length], [200, false, 2]);
  const rest = await user.ok(['messages', '--all', '--page-token', first.json.nextPageToken]);
  assert.deepEqual(idsOf([...first.json.messages, ...rest.json.messages]), idsOf(series('A', 450).reverse()));
});

test('pipes into jq', needs('jq'), async (t) => {
  const { user } = await setUp(t, { conversations: OPS, messages: series('A', 2) });
  assert.equal(
    (await user.shell("chatmcp messages --unread | jq '.messages[].plaintextBody'")).stdout,
    '"text m1"\n"text m0"\n',
  );
});

test('a reader that leaves stops the fetch quietly, and a slow one gets everything', async (t) => {
  const messages = series('A', 6000, () => ({ plaintextBody: 'x'.repeat(600) }));
  const { server, user } = await setUp(t, { conversations: OPS, messages });
  const { code, stderr, lines } = await user.shell('chatmcp messages --all --format jsonl | head -1');
  assert.deepEqual([code, stderr, lines.length], [0, '', 1]);
  assert.ok(server.calls('search_messages').length <= 3);

  const slow = await user.shell('chatmcp messages --all | (sleep 1; cat)');
  assert.deepEqual(idsOf(slow.json.messages), idsOf(messages.toReversed()));
});

test('Ctrl-C closes the JSON and exits 130', async (t) => {
  const { server, user } = await setUp(t, { conversations: OPS, messages: series('A', 150) });
  server.fail(({ args }) => args?.pageToken, reply.stall());
  const running = user.start(['messages', '--all']);
  await running.waitFor(/m50\.m50/);
  running.child.kill('SIGINT');
  const result = await running.done;
  assertFails(result, 130, /incomplete/);
  assert.deepEqual([result.json.messages.length, result.json.complete], [100, false]);
});

test('signed out, a command names the login and the demo; the demo says what it is', async (t) => {
  const { server, user } = await setUp(t, {}, { CHATMCP_TOKEN: '' });
  assertFails(await user.run(['messages']), 4, /chatmcp auth login/, /--demo/);
  const demo = await user.ok(['--demo', 'messages', '--keyword', 'deploy', '--unread', '--since', '2d']);
  assert.ok(demo.json.messages.length > 0 && demo.json.messages.every((one) => /deploy/i.test(one.plaintextBody)));
  assert.match(demo.stderr, /made-up sample data/);
  assert.equal(server.requests.length, 0);
});

test('Ctrl-C ends a run whose reader has stopped reading', async (t) => {
  const messages = series('A', 100, () => ({ plaintextBody: 'x'.repeat(30_000) }));
  const { user } = await setUp(t, { conversations: OPS, messages });
  const { child, waitFor } = user.start(['messages', '--all']);
  await waitFor(/xxx/);
  child.stdout.pause();
  child.kill('SIGINT');
  assert.deepEqual(await once(child, 'exit'), [130, null]);
  child.stdout.resume();
});

// The ways in which marking could hide a message that was never shown.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, needsTerminal, setUp } from '../support/cli.js';
import { at, BOT, message, SAM, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';

const DAY_MS = 86_400_000;
const OWN = message('B', 'own', -9000, { sender: SAM });
const unread = (world) => shortIds(world.unread).sort();
const isUnreadSearch = ({ args }) => args?.searchParameters?.isUnread && !args.searchParameters.mentionsMe;

/** The server's clock stands at `second`, and moves only while the program waits. */
async function withMessages(t, messages, { second = 9000, jumps, own = OWN, ...quirks } = {}) {
  const conversations = [space('A', 'Ops'), space('B', 'Dev')];
  const made = await setUp(t, { conversations, messages: [own, ...messages], indexDelayMs: 0, ...quirks });
  const clock = simulatedClock(made.world, 0, jumps);
  clock.ms += second * 1000;
  const run = (...args) => made.user.inProcess(args, { clock });
  const markRead = async (...args) => shortIds((await run('inbox', '--mark-read', ...args)).json.messages);
  return { ...made, clock, run, markRead };
}

/** The day's quota runs out between marking and moving the mark back. */
async function leaveUnfinished({ server, run }, ...args) {
  const spent = reply.error('Quota exceeded for limit Requests per day', 429, { 'retry-after': '3600' });
  server.fail(
    'mark_as_read',
    reply.after(() => void server.fail(() => true, spent)),
    1,
  );
  assertFails(await run('inbox', '--mark-read', '-n', '2', ...args), 6, /may be marked read unseen/);
  server.reset();
}

test('output that could leave messages out is refused with --mark-read', async (t) => {
  const { server, run } = await withMessages(t, series('A', 3));
  for (const flags of [['--jq', '.total'], ['--count'], ['--count-by', 'day'], ['--fields', 'createTime,sender']])
    assertFails(await run('inbox', '--mark-read', ...flags), 2);
  assertFails(await run('--jq', '.total', 'inbox', '--mark-read'), 2, /--jq/);
  assert.deepEqual(server.requests, []);
});

test('every format prints all of each message that is marked', async (t) => {
  const plaintextBody = (index) => `${'a long line '.repeat(30)}\n${'line\n'.repeat(60)}end${index}.`;
  const messages = series('A', 3, (index) => ({ plaintextBody: plaintextBody(index) }));
  const { world, run } = await withMessages(t, messages);
  for (const format of ['table', 'markdown', 'json', 'jsonl', 'csv', 'tsv']) {
    for (const fields of [[], ['--fields', 'text']]) {
      world.readUpTo(at(-1));
      const { stdout } = await run('inbox', '--mark-read', '--format', format, ...fields);
      assert.match(stdout, /end0[\s\S]*end1[\s\S]*end2/, `${format} ${fields}`);
      assert.deepEqual(world.unread, []);
    }
  }
});

test('what is marked does not go to a pager, which could be quit early', needsTerminal, async (t) => {
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 20) });
  const shown = async (command) => (await user.terminal(command, { rows: 5, env: { PAGER: 'head -1' } }).done).stdout;
  assert.doesNotMatch(await shown('chatmcp inbox'), /text m19/);
  assert.match(await shown('chatmcp inbox --mark-read'), /text m19/);
});

test('no view of what is unread is complete while a mark may be too far forward', async (t) => {
  const made = await withMessages(t, series('A', 5));
  const { server, world, run, markRead } = made;
  await leaveUnfinished(made);
  assert.deepEqual(world.unread, []);
  const views = [
    ['inbox'],
    ['inbox', '--count'],
    ['inbox', '--count', '--in', 'Ops'],
    ['inbox', '--count-by', 'sender'],
    ['read', 'Ops', '--unread'],
    ['read', 'Ops', '--unread', '--count'],
    ['messages', '--unread', '--count'],
    ['messages', 'is:unread', '--sort', 'oldest'],
    ['messages', '--keyword', 'text', '--unread'],
  ];
  for (const view of views) {
    server.reset();
    const { json, stderr } = await run(...view);
    assert.equal(json.complete, false, view.join(' '));
    assert.match(stderr, /did not finish/);
  }
  assert.equal(server.requests.length, 1);
  for (const other of [['messages'], ['read', 'Dev', '--unread'], ['inbox', '--in', 'Dev']])
    assert.equal((await run(...other)).json.complete, true, other.join(' '));

  await run('mark', 'unread', 'Ops', '--since', at(240));
  assert.equal((await run('inbox', '--count')).json.complete, false);
  assert.deepEqual(await markRead(), ['m2', 'm3', 'm4']);
  for (const view of views) assert.equal((await run(...view)).json.complete, true, view.join(' '));
});

test('an unfinished marking outlasts a clock that is weeks ahead, while it is noted or afterwards', async (t) => {
  for (const jump of [
    { from: 0, to: 9500, ms: 40 * DAY_MS },
    { from: 0, to: 9500, ms: -40 * DAY_MS },
    { from: 9500, to: 20_000, ms: 40 * DAY_MS },
  ]) {
    const made = await withMessages(t, series('A', 5), { jumps: [jump] });
    await leaveUnfinished(made);
    made.clock.ms += 4_000_000;
    assert.deepEqual(await made.markRead(), ['m2', 'm3', 'm4']);
  }
});

test('an unfinished marking is mended once it is known whose token it was, even after an empty answer to that', async (t) => {
  const made = await withMessages(t, series('A', 5), {
    own: message('B', 'own', 9500, { sender: SAM }),
    accepts: () => true,
  });
  await leaveUnfinished(made);
  made.clock.ms += 4_000_000;
  assert.deepEqual(await made.markRead('-n', '1'), ['m2']);
  await leaveUnfinished(made, '-n', '1');
  made.user.env.CHATMCP_TOKEN = 'a-later-token';
  made.server.fail(({ args }) => args?.searchParameters?.sender, reply.data({}), 1);
  assert.deepEqual(await made.markRead(), ['m4']);
  assert.equal((await made.run('inbox')).json.complete, true);
});

test('an unfinished marking is not dropped by a later one elsewhere, however late it is or seems', async (t) => {
  const jumps = [{ from: 9500, to: 20_000, ms: 40 * DAY_MS }];
  const made = await withMessages(t, series('A', 5), { jumps, accepts: () => true });
  const { user, clock, run, markRead } = made;
  await leaveUnfinished(made);
  clock.ms += 4_000_000;
  await user.inProcess(['mark', 'read', 'Dev'], { clock, env: { CHATMCP_TOKEN: 'another-token' } });
  clock.ms += 40 * DAY_MS;
  await run('inbox', '--in', 'Dev');
  await run('mark', 'read', 'Dev');
  assert.deepEqual(await markRead(), ['m2', 'm3', 'm4']);
});

test('nothing is marked if the journal cannot be written, and the cache is not needed', async (t) => {
  const { server, user, world, run } = await withMessages(t, series('A', 3));
  const env = { XDG_DATA_HOME: user.path('a-file') };
  writeFileSync(user.path('a-file'), '');
  const markings = [
    ['inbox', '--mark-read', '-n', '2'],
    ['inbox', '--mark-read'],
    ['mark', 'read', 'Ops'],
    ['mark', 'read', '--all'],
  ];
  for (const args of markings)
    assertFails(await user.inProcess(args, { env }), 1, /Nothing was marked read: without its journal/);
  assert.deepEqual(server.calls('mark_as_read'), []);

  user.env.XDG_CACHE_HOME = user.path('a-file');
  assert.equal((await run('inbox', '--mark-read')).code, 0);
  assert.deepEqual(world.unread, []);
});

test('an unfinished marking outlasts the cache, and is known under another policy', async (t) => {
  const made = await withMessages(t, series('A', 5));
  const { user, clock, run, markRead } = made;
  await leaveUnfinished(made);
  clock.ms += 4_000_000;
  rmSync(user.path('cache'), { recursive: true });
  writeFileSync(user.path('only-ops.toml'), '[policy]\nread = ["spaces/A", "spaces/B"]');
  user.env.CHATMCP_CONFIG = user.path('only-ops.toml');
  assert.match((await run('inbox')).stderr, /did not finish/);
  assert.deepEqual(await markRead(), ['m2', 'm3', 'm4']);
});

const storedLate = {
  second: 2,
  jumps: [{ from: 0, to: 60, ms: DAY_MS }],
  storeDelayMs: ({ messageId }) => (messageId.endsWith('late') ? 5000 : 0),
};

test('a message that is stored late stays unread behind a later one that was shown', async (t) => {
  const messages = [message('A', 'old', -60), message('A', 'late', 0), message('A', 'a', 1), message('A', 'b', 1.5)];
  for (const limit of ['2', '25']) {
    const { world, markRead } = await withMessages(t, messages, storedLate);
    assert.deepEqual((await markRead('-n', limit)).slice(0, 2), ['old', 'a']);
    assert.deepEqual(unread(world), ['a', 'b', 'late']);
    assert.deepEqual(await markRead(), ['late', 'a', 'b']);
  }
});

test('a message that is stored late stays unread if the check fails, or is left to the next run', async (t) => {
  const messages = [message('A', 'late', 0), message('A', 'a', 1), message('A', 'b', 1.2), message('A', 'c', 1.5)];
  const failing = await withMessages(t, messages, storedLate);
  failing.server.fail('mark_as_read', () => void failing.server.fail('list_messages', reply.error('Denied', 403)), 1);
  await failing.markRead();
  assert.ok(unread(failing.world).includes('late'));

  const made = await withMessages(t, messages, storedLate);
  await leaveUnfinished(made);
  made.clock.ms += 4_000_000;
  assert.equal((await made.markRead())[0], 'late');
});

test('a message that is stored late is shown by the next run, if this one is killed after marking', async (t) => {
  const { server, user, clock, markRead } = await withMessages(
    t,
    [message('A', 'late', 0), message('A', 'a', 1)],
    storedLate,
  );
  const running = user.start(['inbox', '--mark-read']);
  server.fail(
    'mark_as_read',
    reply.after(() => void running.child.kill('SIGKILL')),
    1,
  );
  await running.done;
  clock.ms += 60_000;
  assert.deepEqual(await markRead(), ['late', 'a']);
});

test("a message that is stored late among apps' messages is on the next page", async (t) => {
  const alerts = Object.entries({ old: -60, late: 0, a: 1, b: 1.2 }).map(([id, second]) =>
    message('A', id, second, { sender: BOT }),
  );
  const { clock, markRead } = await withMessages(t, [...alerts, message('A', 'c', 1.5)], storedLate);
  assert.deepEqual(await markRead('-n', '2'), ['old', 'a']);
  clock.ms += 60_000;
  assert.deepEqual(await markRead(), ['late', 'a', 'b', 'c']);
});

test("mark read finds an old thread's unread reply after one empty answer from search", async (t) => {
  const { server, world, run } = await withMessages(t, [...series('A', 90), message('A', 'r', 30, { replyTo: 'm0' })]);
  server.fail(isUnreadSearch, reply.data({}), 1);
  await run('mark', 'read', 'Ops');
  assert.deepEqual(world.unread, []);
});

test("mark read does not remember its mark as past an app's message that was still being stored", async (t) => {
  const messages = [message('A', 'old', -60), message('A', 'late', -2, { sender: BOT })];
  const { clock, run } = await withMessages(t, messages, storedLate);
  await run('mark', 'read', 'Ops');
  clock.ms += 60_000;
  assert.deepEqual(shortIds((await run('read', 'Ops', '--unread')).json.messages), ['late']);
});

test('one empty answer from search neither hides the inbox nor proves that a message is read', async (t) => {
  const { server, world, markRead } = await withMessages(t, series('A', 3));
  server.fail(isUnreadSearch, reply.data({}), 1);
  assert.deepEqual(await markRead(), ['m0', 'm1', 'm2']);

  world.readUpTo(at(-1));
  world.unindexed.add('spaces/A/messages/m0.m0');
  server.fail(
    'list_messages',
    () => {
      world.unindexed.clear();
      server.fail(isUnreadSearch, reply.data({}), 1);
    },
    1,
  );
  assert.deepEqual(await markRead(), ['m0', 'm1', 'm2']);
});

test('messages within one millisecond are marked together or not at all, so that marking goes on', async (t) => {
  const messages = [message('A', 'a', 1), message('A', 'b', 2.0002), message('A', 'c', 2.0004), message('A', 'd', 3)];
  const { world, run, markRead } = await withMessages(t, messages, { precision: 'milliseconds', roundsTimes: true });
  assert.match((await run('inbox', '--mark-read', '-n', '2')).stderr, /Marked 1 message read/);
  assert.deepEqual(unread(world), ['b', 'c', 'd']);
  assert.deepEqual([await markRead('-n', '1'), unread(world)], [['b', 'c'], ['d']]);
});

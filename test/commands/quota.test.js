import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, fakeClock, filesIn, needsTerminal, setUp } from '../support/cli.js';
import { direct, idsOf, message, series, shortIds, space } from '../support/data.js';
import { CLIENT, setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply, startServer, TOKEN } from '../support/server.js';
import { World } from '../support/world/world.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const world = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')],
  messages: [...series('A', 200), ...series('B', 4), ...series('D', 2)],
});
const ONE_REQUEST = ['call', 'search_conversations', '{}'];
const LONG_FETCH = ['read', 'spaces/A', '--all', '--page-size', '2'];
const isAny = () => true;
const spent = (headers) => reply.error('Quota exceeded.', 429, headers);
const quota = async (user, flags = [], options = {}) => (await user.inProcess(['quota', ...flags], options)).json;
const ledgerFiles = (user) => filesIn(user.path('cache', 'chatmcp', 'ledger'));

test('processes side by side count what the server saw, with retries, and no text or token', async (t) => {
  const { server, user } = await setUp(t, world());
  server.fail('search_messages', reply.raw(503, ''), 1);
  const commands = [
    ['messages', 'text'],
    LONG_FETCH,
    LONG_FETCH,
    ['doctor'],
    ['send', 'Dev', 'hi'],
    ['mark', 'read', 'Dev'],
  ];
  await Promise.all(commands.map((args) => user.ok(args)));
  const seen = server.requests.length;
  const { daily, used, byCommand } = (await user.ok(['quota'])).json;
  assert.deepEqual([daily, used, server.requests.length], [5000, seen, seen]);
  assert.equal(byCommand[0].key, 'read');
  assert.deepEqual(byCommand.map(({ key }) => key).sort(), ['doctor', 'mark', 'messages', 'read', 'send']);
  for (const file of ledgerFiles(user)) {
    assert.match(readFileSync(file, 'utf8'), /^(\n\[\d+,"request","[a-z]+"])+$/);
    assert.ok(!file.includes(TOKEN));
  }
});

test('a kill loses nothing, a torn line spoils nothing, and a request that never left is not counted', async (t) => {
  const { server, user } = await setUp(t, world());
  const run = user.start([...LONG_FETCH, '--concurrency', '1']);
  server.fail(
    () => server.requests.length === 20,
    () => {
      run.child.kill('SIGKILL');
      return reply.stall()();
    },
  );
  assert.equal((await run.done).code, 'SIGKILL');
  assert.equal((await quota(user)).used, server.requests.length);

  appendFileSync(ledgerFiles(user)[0], `\n\0\0\0\n[null]\n[${Date.now()},"request","re`);
  await user.ok(ONE_REQUEST);
  server.close();
  assertFails(await user.inProcess(ONE_REQUEST), 6);
  assert.equal((await quota(user)).used, server.requests.length);
});

test("an approval's rounds are counted", needsTerminal, async (t) => {
  const { server, user } = await setUp(t, { ...world(), needsApproval: ['search_conversations'] });
  const run = user.terminal("chatmcp call search_conversations '{}'");
  await run.waitFor(/Do not allow/);
  run.child.stdin.write('1\n');
  await run.done;
  assert.deepEqual([server.requests.length, (await quota(user)).used], [2, 2]);
});

test('each endpoint and project has its own count, and tokens share one', async (t) => {
  const { user } = await setUp(t, { accepts: isAny });
  const other = await startServer();
  t.after(() => other.close());
  await user.inProcess(ONE_REQUEST);
  await user.inProcess(ONE_REQUEST, { env: { CHATMCP_TOKEN: 'ya29.made-up-later' } });
  await user.inProcess([...ONE_REQUEST, '--quota-project', 'p']);
  await user.inProcess([...ONE_REQUEST, '--endpoint', other.url]);
  await user.inProcess(['inbox', '--demo']);
  const counts = [];
  for (const flags of [[], ['--quota-project', 'p'], ['--endpoint', other.url], ['--quota-project', 'q'], ['--demo']])
    counts.push((await quota(user, flags)).used);
  assert.deepEqual(counts, [2, 1, 1, 0, 0]);
});

test("an account counts against its client's project, also after signing out", async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  await signIn(user, oauth, ['--client-file', 'client.json']);
  await user.ok(ONE_REQUEST);
  await user.ok(['auth', 'logout']);
  await signIn(user, oauth, ['--client-file', 'client.json']);
  assert.equal((await quota(user)).used, 1);
  assert.equal((await quota(user, [], { env: { CHATMCP_TOKEN: TOKEN } })).used, 0);

  const path = user.path('config', 'chatmcp', 'accounts', 'sam@example.com.json');
  const account = readFileSync(path, 'utf8');
  for (const id of ['123-a.apps.example.com', '123-b.apps.example.com', '456-a.apps.example.com']) {
    writeFileSync(path, account.replace(CLIENT.client_id, id));
    await user.ok(ONE_REQUEST);
  }
  assert.equal((await quota(user, ['--quota-project', '123'])).used, 2);
});

test('a request counts for a day, old files go, and a clock that jumps wipes nothing', async (t) => {
  const { user } = await setUp(t);
  const startMs = Date.UTC(2026, 2, 1, 12);
  const at = (ms) => ({ clock: fakeClock(startMs + ms) });
  const usedAt = async (ms) => (await quota(user, [], at(ms))).used;
  await user.inProcess(ONE_REQUEST, at(0));
  for (const jump of [8 * HOUR, 60 * DAY, -60 * DAY]) await user.inProcess(ONE_REQUEST, at(jump));
  assert.deepEqual([await usedAt(0), await usedAt(DAY - 1), await usedAt(DAY), await usedAt(32 * HOUR)], [1, 2, 1, 0]);

  for (let day = 1; day <= 20; day++) await user.inProcess(ONE_REQUEST, at(day * DAY));
  assert.equal(ledgerFiles(user).length, 9);
});

test('a bulk fetch stops at nine tenths, and can be continued', async (t) => {
  const { server, user } = await setUp(t, world());
  user.configure('[quota]\ndaily = 80');
  await user.ok(ONE_REQUEST);
  const first = await user.run(LONG_FETCH);
  assertFails(first, 6, /last tenth of the day's 80 requests/, /--max-requests/);
  assert.deepEqual([server.requests.length, first.json.complete], [72, false]);

  const rest = await user.ok([...LONG_FETCH, '--page-token', first.json.nextPageToken, '--max-requests', '0']);
  assert.deepEqual(idsOf([...first.json.messages, ...rest.json.messages]).sort(), idsOf(series('A', 200)).sort());
});

test('past nine tenths, each kind of bulk fetch gets 50 requests, and nothing else is refused', async (t) => {
  const spaces = (length, each) => ({
    conversations: Array.from({ length }, (_, at) => space(`S${at}`, `Space ${at}`)),
    messages: Array.from({ length }, (_, at) => series(`S${at}`, each)).flat(),
  });
  const { server, user } = await setUp(t, spaces(60, 2));
  user.configure('[quota]\ndaily = 10\n[searches]\nrecent = "after:2026-01-01"');
  const small = ['--page-size', '1'];
  for (const args of [
    ['export', user.path('out')],
    ['messages', '--all', ...small],
    ['messages', '--count', ...small],
    ['messages', '--count-by', 'day', ...small],
    ['messages', 'nowhere', '--thorough', '--since', '2026-01-01'],
    ['messages', 'after:2026-01-01', '--limit', '100', ...small],
    ['messages', 'search:recent', '--limit', '100', ...small],
  ]) {
    server.reset();
    assertFails(await user.inProcess([...args, '--concurrency', '1']), 6, /last tenth/);
    assert.equal(server.requests.length, 50, args.join(' '));
  }
  for (const args of [
    ['messages', '--limit', '100', ...small],
    ['messages', 'NOT "after:lunch"', '--limit', '100', ...small],
    ['export', user.path('other'), '--max-requests', '500'],
    ['mark', 'read', '--all'],
  ]) {
    // A request marks ten conversations.
    if (args[0] === 'mark') server.world = new World(spaces(510, 1));
    server.reset();
    assert.equal((await user.inProcess(args)).code, 0, args.join(' '));
    assert.ok(server.requests.length > 50, args.join(' '));
  }
});

test('marking is not stopped half-way', async (t) => {
  const { server, user, world } = await setUp(t, {
    conversations: Array.from({ length: 30 }, (_, at) => direct(`D${at}`)),
    messages: Array.from({ length: 30 }, (_, at) => series(`D${at}`, 1)).flat(),
  });
  user.configure('[quota]\ndaily = 10');
  const { code, stderr } = await user.inProcess(['inbox', '--all', '--mark-read']);
  assert.deepEqual([code, stderr, world.unread.length], [0, 'Marked 30 messages read.\n', 0]);
  assert.ok(server.requests.length > 50);
});

test('a mark is put back although the quota is spent, and a bulk fetch has used its share', async (t) => {
  const { server, user, world } = await setUp(t, {
    conversations: Array.from({ length: 30 }, (_, at) => direct(`D${at}`)),
    messages: Array.from({ length: 30 }, (_, at) => series(`D${at}`, 1)).flat(),
  });
  user.configure('[quota]\ndaily = 10');
  server.fail(
    'mark_as_read',
    (_, real) => {
      world.add(message('D0', 'unseen', 600));
      server.fail('list_messages', spent({ 'retry-after': '3600' }));
      return real();
    },
    1,
  );
  await user.inProcess(['inbox', '--all', '--mark-read']);
  assert.deepEqual(shortIds(world.unread), ['unseen']);
});

test('a cache that cannot be written fails nothing, and the count is kept in memory', async (t) => {
  const { server, user } = await setUp(t, world());
  writeFileSync(user.path('cache'), 'not a folder');
  user.configure('[quota]\ndaily = 80');
  assertFails(await user.run(LONG_FETCH), 6, /last tenth/);
  assert.equal(server.requests.length, 72);
  await user.ok(['messages']);
  assert.equal((await quota(user)).used, 0);
});

test('while the quota is spent a command tries once, and an answer ends the wait for all', async (t) => {
  const { server, user } = await setUp(t, world());
  const clock = fakeClock(Date.UTC(2026, 2, 2));
  const run = (...args) => user.inProcess(args, { clock });
  server.fail(isAny, spent({ 'retry-after': '3600' }));
  assertFails(await run('inbox'), 6);
  assert.equal((await run('quota')).json.pausedUntil, '2026-03-02T01:00:00.000Z');
  assert.match((await run('quota', '--format', 'table')).stdout, /quota is spent. Try again in 60 minutes/);

  for (const args of [
    ['inbox'],
    ['messages', 'text'],
    ['waiting'],
    ['send', 'Ops', 'hi'],
    ['export', user.path('out')],
  ]) {
    server.requests.length = 0;
    assertFails(await run(...args), 6, /in 60 minutes/);
    assert.equal(server.requests.length, 1, args.join(' '));
  }
  server.reset();
  await run('tools');
  assert.ok((await run('quota')).json.pausedUntil);
  assert.equal((await run('inbox')).json.total, 206);
  assert.equal((await run('quota')).json.pausedUntil, undefined);
});

test('the wait is an hour if Google names none, a day at most, and not noted if it is short', async (t) => {
  const cases = [
    [reply.error("Quota exceeded for limit 'Requests per day'.", 429), '2026-03-02T01:00:00.000Z'],
    [spent({ 'retry-after': '9999999' }), '2026-03-03T00:00:00.000Z'],
    [spent({ 'retry-after': '20' }), undefined],
    [spent(), undefined],
  ];
  for (const [fault, until] of cases) {
    const { server, user } = await setUp(t);
    const clock = fakeClock(Date.UTC(2026, 2, 2));
    server.fail(isAny, fault);
    assertFails(await user.inProcess(ONE_REQUEST, { clock }), 6);
    assert.equal((await quota(user, [], { clock })).pausedUntil, until);
    clock.ms += DAY;
    assert.equal((await quota(user, [], { clock })).pausedUntil, undefined);
  }
});

test('a search does not read the ledger', async (t) => {
  const { user } = await setUp(t, world());
  await user.ok(ONE_REQUEST);
  const spy = `const fs = require('node:fs');
    for (const name of ['openSync', 'readFileSync']) {
      const real = fs[name];
      fs[name] = (path, flag, ...rest) => {
        if (/chatmcp.ledger./.test(path) && flag !== 'a') console.error('ledger read');
        return real(path, flag, ...rest);
      };
    }`;
  writeFileSync(user.path('spy.cjs'), spy);
  const env = { NODE_OPTIONS: '--require ./spy.cjs' };
  assert.doesNotMatch((await user.ok(['messages', 'text'], { env })).stderr, /ledger read/);
  assert.match((await user.ok(['quota'], { env })).stderr, /ledger read/);
});

test('quota in each format', async (t) => {
  const { user } = await setUp(t);
  const shown = async (...flags) => (await user.inProcess(['quota', ...flags])).stdout;
  assert.equal(await shown('--format', 'table'), '0 of 5,000 requests used in the last 24 hours (0%).\n');
  for (const args of [ONE_REQUEST, ONE_REQUEST, ['tools']]) await user.inProcess(args);
  user.configure('[quota]\ndaily = 3');

  const json = '{"daily":3,"used":3,"byCommand":[{"key":"call","count":2},{"key":"tools","count":1}]}\n';
  assert.deepEqual([await shown(), await shown('--format', 'jsonl')], [json, json]);
  assert.match(await shown('--format', 'table'), /^3 of 3 .*\(100%\).\nThe last tenth.*\n\ncall +2 █+\ntools +1 █+\n$/);
  assert.match(await shown('--format', 'markdown'), /^3 of 3 .*\| call \| 2 \|\n\| tools \| 1 \|\n$/s);
  assert.match(await shown('--format', 'csv'), /key,count\ncall,2\ntools,1\n$/);
  assert.equal(await shown('--format', 'tsv'), 'call\t2\ntools\t1\n');
  assert.equal(await shown('--format', 'tsv', '--fields', 'used,daily'), '3\t3\n');
  assert.equal(await shown('--jq', '.byCommand[0].key'), 'call\n');
  assertFails(await user.inProcess(['quota', '--archive', 'out']), 2, /A backup uses no quota/);
});

test('of two config files, the smaller daily holds', async (t) => {
  const { user } = await setUp(t);
  const env = { CHATMCP_CONFIG: user.path('agent.toml') };
  user.configure('[quota]\ndaily = 20_000');
  for (const [text, daily] of [
    ['', 20_000],
    ['[quota]\ndaily = 300', 300],
    ['[quota]\ndaily = 90000', 20_000],
  ]) {
    writeFileSync(env.CHATMCP_CONFIG, text);
    assert.equal((await quota(user, [], { env })).daily, daily);
    assert.deepEqual((await user.inProcess(['config'], { env })).json.quota, { daily });
  }
});

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { assertFails, fakeClock, ROOT, setUp } from '../support/cli.js';
import { ANA, at, BOT, message, START_MS, shortIds, space } from '../support/data.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev')],
  messages: [message('A', 'old', 0), message('B', 'root', 0)],
});
const ONCE = ['watch', '--once', '--cursor-file', 'at.json'];
const shown = (result) => shortIds(result.lines.map((line) => JSON.parse(line)));
const justNow = (space, id, fields) => message(space, id, 0, { createTime: new Date().toISOString(), ...fields });

test('each message comes once across runs, a late-indexed reply too, and the file holds no text', async (t) => {
  const { server, user, world } = await setUp(t, { ...WORLD(), quietReplies: true, indexDelayMs: 0 });
  const clock = simulatedClock(world);
  async function once() {
    clock.ms += 600_000;
    return shown(await user.inProcess([...ONCE.with(-1, user.path('at.json')), 'text'], { clock }));
  }
  assert.deepEqual(await once(), []);
  const late = message('B', 'late', 900, { replyTo: 'root' });
  world.unindexed.add(late.messageId);
  world.add([late, message('A', 'alert', 900, { sender: BOT })]);
  assert.deepEqual(await once(), ['alert']);
  world.unindexed.clear();
  assert.deepEqual([await once(), await once()], [['late'], []]);
  assert.doesNotMatch(readFileSync(user.path('at.json'), 'utf8'), /text|Ops|Ana/);
  assert.equal(statSync(user.path('at.json')).mode & 0o777, 0o600);
  assert.deepEqual(readdirSync(user.home).sort(), ['at.json', 'cache']);
  assert.ok(server.requests.length < 22);
});

test('it moves only past what was written: not after a failed write, nor past --limit, nor for half a document', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const args = ONCE.with(-1, user.path('at.json'));
  await user.ok(args);
  world.add(['a', 'b', 'c'].map((id) => justNow('A', id)).reverse());
  for (const code of ['ENOSPC', 'EPIPE']) {
    await user.inProcess(args, {
      stdout: new Writable({ write: (_chunk, _encoding, done) => done(Object.assign(new Error(code), { code })) }),
    });
  }
  const running = user.start([...args.filter((arg) => arg !== '--once'), '--for', '1h', '--json']);
  await running.waitFor(/text c/);
  running.child.kill('SIGKILL');
  await running.done;
  assert.deepEqual([shown(await user.ok([...args, '-n', '1'])), shown(await user.ok(args))], [['a'], ['b', 'c']]);
});

test('two runs cannot share it, and a killed run does not keep it', async (t) => {
  const { user } = await setUp(t, WORLD());
  const first = user.start(['watch', '--cursor-file', 'at.json', '--since', '2026-01-01']);
  await first.waitFor(/text root/);
  assertFails(await user.run(ONCE), 6, /Another watch is using at.json/);
  first.child.kill('SIGKILL');
  await first.done;
  await user.ok(ONCE);
});

test('one made with other filters or another account is refused, and left as it is', async (t) => {
  const { user, oauth } = await setUpOAuth(t, WORLD());
  await signIn(user, oauth);
  await user.ok([...ONCE, '--in', 'Ops', 'a', 'b']);
  await user.ok([...ONCE, '--in', 'spaces/A', '-k', 'b', 'a', '--since', '1h']);
  const before = readFileSync(user.path('at.json'), 'utf8');
  assertFails(await user.run([...ONCE, '--in', 'Ops', 'a']), 2, /other filters/);
  oauth.person = ANA;
  await signIn(user, oauth);
  assertFails(await user.run([...ONCE, '--in', 'Ops', 'a', 'b']), 2, /another account: sam@example.com/);
  assert.equal(readFileSync(user.path('at.json'), 'utf8'), before);
});

test('an empty file is a new one; a damaged or foreign file is refused and never overwritten', async (t) => {
  const { user } = await setUp(t, WORLD());
  writeFileSync(user.path('at.json'), '');
  await user.ok(ONCE);
  const good = readFileSync(user.path('at.json'), 'utf8');
  for (const text of ['my notes', '{"a":1}', good.slice(0, 80), good.replace(/"from":"2/, '"from":"x')]) {
    writeFileSync(user.path('at.json'), text);
    assertFails(await user.run(ONCE), 2, /damaged/);
    assert.equal(readFileSync(user.path('at.json'), 'utf8'), text);
  }
  writeFileSync(user.path('at.json'), `\ufeff${JSON.stringify(JSON.parse(good), null, 2).replaceAll('\n', '\r\n')}`);
  await user.ok(ONCE);
  assertFails(await user.run(ONCE.with(-1, '.')), 2, /not a cursor file/);
});

test('a first run that cannot reach the service still sets where the next one starts', async (t) => {
  const { server, user, world } = await setUp(t, { conversations: [space('A', 'Ops')] });
  const args = ['watch', '--once', '--cursor-file', user.path('cursor'), '--json'];
  server.fail(() => true, reply.raw(503, ''));
  assertFails(await user.inProcess(args, { clock: fakeClock(Date.now() - 600_000) }), 6);
  server.reset();
  world.add(message('A', 'meanwhile', (Date.now() - START_MS) / 1000 - 300));
  assert.deepEqual(shortIds((await user.ok(args)).json.messages), ['meanwhile']);
});

test('a clock that jumps hours ahead or back for a moment skips nothing and delays nothing', async (t) => {
  const { server, user, world } = await setUp(t, {
    conversations: [space('A', 'Ops')],
    messages: [message('A', 'old', -60)],
  });
  world.add([message('A', 'known', 400), message('N', 'newcomer', 401, { sender: BOT })]);
  const args = ['watch', '--cursor-file', user.path('at.json'), '--until', at(470)];
  for (const hours of [8, -8]) {
    for (const request of [3, 4]) {
      const jumps = [];
      const clock = simulatedClock(world, 0, jumps);
      server.reset();
      server.fail(
        () => true,
        () => {
          const from = clock.seconds();
          if (server.requests.length === request) jumps.push({ from, to: from + 3, ms: hours * 3_600_000 });
          world.conversations = [space('A', 'Ops'), ...(from > 401 ? [space('N', 'New')] : [])];
        },
      );
      writeFileSync(user.path('at.json'), '');
      assert.deepEqual(
        shown(await user.inProcess(args, { clock })),
        ['known', 'newcomer'],
        `${hours} h at request ${request}`,
      );
      assert.ok(clock.seconds() < 540);
    }
  }
});

test('a fresh token that does not say whose it is may go on with it, and its keys may be in any order', async (t) => {
  const { server, user, oauth } = await setUpOAuth(t, WORLD());
  await signIn(user, oauth);
  await user.ok(ONCE);
  const stored = JSON.parse(readFileSync(user.path('at.json'), 'utf8'));
  writeFileSync(user.path('at.json'), JSON.stringify(Object.fromEntries(Object.entries(stored).reverse())));
  server.accepts = () => true;
  server.world.add(justNow('A', 'new'));
  assert.deepEqual(shown(await user.ok(ONCE, { env: { CHATMCP_TOKEN: 'ya29.made-up-and-fresh' } })), ['new']);
  assert.equal(JSON.parse(readFileSync(user.path('at.json'), 'utf8')).email, 'sam@example.com');
});

test('a file from release 0.2.0 goes on where it stopped', async (t) => {
  const { server, user, world } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('B', 'Dev'), space('C', 'Idle')],
    messages: [
      message('C', 'old', -900),
      ...[10, 20, 30, 40].map((second) => message('A', `a${second}`, second)),
      ...[15, 35].map((second) => message('B', `b${second}`, second, { sender: BOT })),
    ],
  });
  // That release had shown the first three of these.
  const stored = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/cursor-format-1.json'), 'utf8'));
  writeFileSync(user.path('at.json'), JSON.stringify({ ...stored, source: new URL(server.url).origin }));
  const clock = simulatedClock(world);
  clock.ms += 100_000;
  const once = async () => shown(await user.inProcess([...ONCE.with(-1, user.path('at.json')), 'text'], { clock }));
  assert.deepEqual([await once(), await once()], [['a30', 'b35', 'a40'], []]);
});

/** Runs from cron on a simulated clock, each at the second given. */
async function setUpCron(t, contents) {
  const rig = await setUp(t, { conversations: [space('A', 'Ops'), space('B', 'Dev')], bare: true, ...contents });
  const clock = simulatedClock(rig.world);
  function runAt(second, ...args) {
    clock.ms = START_MS + second * 1000;
    return rig.user.inProcess([...ONCE.with(-1, rig.user.path('at.json')), ...args], { clock });
  }
  await runAt(0);
  return { ...rig, runAt };
}

test('what lies beyond --until is left for a run without it', async (t) => {
  const messages = [message('A', 'old', -900), message('A', 'early', 100), message('A', 'late', 300, { sender: BOT })];
  const { runAt } = await setUpCron(t, { messages });
  for (const second of [400, 500]) await runAt(second, '--until', at(200));
  assert.deepEqual(shown(await runAt(550)), ['late']);
});

test('a reply that the search has found is not lost if its read then fails', async (t) => {
  const messages = [message('A', 'root', -900), message('A', 'quiet', 30, { replyTo: 'root' })];
  const { server, runAt } = await setUpCron(t, { messages, quietReplies: true });
  server.fail('list_messages', reply.raw(503, ''));
  assertFails(await runAt(2000), 6);
  server.reset();
  assert.deepEqual(shown(await runAt(2060)), ['quiet']);
});

test('a latest page that has lost its token hides nothing', async (t) => {
  const messages = [message('A', 'old', -900), ...[10, 20, 30].map((second) => message('A', `m${second}`, second))];
  const { server, runAt } = await setUpCron(t, { messages });
  server.fail('list_messages', reply.data({ messages: messages.slice(-1) }), 1);
  assert.deepEqual(shown(await runAt(200)), ['m10', 'm20', 'm30']);
});

test('a deleted message is not taken for one that moved nothing', async (t) => {
  const messages = [message('A', 'old', -900), message('A', 'gone', 20)];
  const { world, runAt } = await setUpCron(t, { messages });
  await runAt(30);
  world.remove(messages[1].messageId);
  const { json, stderr } = await runAt(200, '--json');
  assert.deepEqual([json, stderr], [{ messages: [], complete: true }, '']);
});

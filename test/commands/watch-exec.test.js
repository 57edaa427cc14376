import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, CHATMCP, needsTerminal, setUp } from '../support/cli.js';
import { ANA, BOT, direct, message, SAM, series, shortIds, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { dice } from '../support/simulation.js';

const WORLD = (messages) => ({ conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')], messages });
const CATCH_UP = ['watch', '--once', '--since', '2026-01-01'];
const WITH_CURSOR = [...CATCH_UP, '--cursor-file', 'at.json'];

const recordsOf = ({ lines }) => lines.map((line) => JSON.parse(line));

test('the command gets each record on stdin, oldest first, and no text is ever run', async (t) => {
  const text = '$(touch pwned) `touch pwned`; touch pwned';
  const { user } = await setUp(
    t,
    WORLD([
      message('B', 'one', 1, { plaintextBody: `**see** ${text}` }),
      message('D', 'two', 2),
      message('A', 'mine', 3, { sender: SAM }),
      message('A', 'three', 4, { sender: BOT }),
    ]),
  );
  const result = await user.ok([...CATCH_UP, '--exec', 'cat /dev/stdin; echo "$CHATMCP_HANDLE" >&2 # a comment']);
  const records = recordsOf(result);
  assert.deepEqual(shortIds(records), ['one', 'two', 'three']);
  assert.deepEqual(
    records.map(({ label }) => label),
    ['Dev', 'DM: Ana Silva', 'Ops'],
  );
  assert.match(records[0].text, /^see \$\(touch pwned\)/);
  assert.equal(result.stderr, records.map(({ handle }) => `${handle}\n`).join(''));
  assert.ok(!existsSync(user.path('pwned')));
});

test('my own messages come only if the query asks for them', async (t) => {
  const { user } = await setUp(t, WORLD([message('A', 'hers', 1), message('A', 'mine', 2, { sender: SAM })]));
  const given = async (...query) => shortIds(recordsOf(await user.ok([...CATCH_UP, ...query, '--exec', 'cat'])));
  assert.deepEqual(await given('--in', 'Ops'), ['hers']);
  assert.deepEqual(await given('--from', 'me'), ['mine']);
  assert.deepEqual(await given('--from', SAM.email), ['mine']);
  assert.deepEqual(await given(`from:me OR from:${ANA.email}`), ['hers', 'mine']);
  assert.deepEqual(await given('--not-from', 'apps'), ['hers']);
});

test('a bot whose answer holds its trigger word answers once, even if nothing says whose token it has', async (t) => {
  const { user, world } = await setUp(t, {
    ...WORLD([message('A', 'ask', 1, { plaintextBody: 'status?' })]),
    muted: ['spaces/A'],
  });
  const bot = `${CHATMCP} reply "$CHATMCP_HANDLE" "status: fine"`;
  await user.ok(['watch', 'status', '--since', '2026-01-01', '--for', '2s', '--interval', '0.2', '--exec', bot]);
  const answers = world.messages.filter(({ sender }) => sender === SAM);
  assert.deepEqual(
    answers.map(({ threadId }) => threadId),
    ['spaces/A/threads/ask'],
  );
});

test('a command that fails stops the watch, and the next run begins with that message', async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 4)));
  const failing = ['--exec', 'grep -v "text m2"'];
  const first = await user.run([...WITH_CURSOR, ...failing, '--json']);
  assertFails(first, 1, /The command exited with 1 for https:\S+m2\n/, /"exitCode":1/);
  assert.deepEqual(shortIds(recordsOf(first)), ['m0', 'm1']);
  assert.deepEqual(shortIds(recordsOf(await user.ok([...WITH_CURSOR, '--exec', 'cat', '-n', '1']))), ['m2']);
  // The same file serves without --exec.
  assert.deepEqual(shortIds(recordsOf(await user.ok(WITH_CURSOR))), ['m3']);

  const bare = await user.run([...CATCH_UP, ...failing]);
  const [, since] = /add: --since (\S+)/.exec(bare.stderr);
  const rest = await user.ok(['watch', '--once', '--since', since, '--exec', 'cat']);
  assert.deepEqual(shortIds(recordsOf(rest)), ['m2', 'm3']);

  assertFails(await user.run([...CATCH_UP, '--exec', 'no-such-program']), 1, /exited with 127/);
  assertFails(await user.run([...CATCH_UP, '--exec', 'kill -9 $$']), 1, /was ended by SIGKILL/);
  // Exit 6 of a chatmcp inside is no outage of this one.
  assertFails(await user.run(['watch', '--since', '2026-01-01', '--exec', 'exit 6']), 1, /exited with 6/);
});

test('a command may ignore a large record, or leave a program running', async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 2, () => ({ plaintextBody: 'word '.repeat(100_000) }))));
  const { stdout } = await user.ok([...CATCH_UP, '--exec', '(sleep 1; echo later) & echo done']);
  assert.equal(stdout, 'done\ndone\nlater\nlater\n');
});

test('under random kills and failures every message is handed over in order, and only the one in hand again', async (t) => {
  for (let seed = 0; seed < casesOf('EXEC_CASES', 1, 2); seed++) {
    const { between, pick } = dice(seed);
    const messages = Array.from({ length: 70 }, (_, index) =>
      message(pick(['A', 'A', 'A', 'A', 'B', 'D']), `m${index}`, index),
    );
    const { user } = await setUp(t, WORLD(messages));
    writeFileSync(user.path('log'), '');
    const logged = () => readFileSync(user.path('log'), 'utf8').match(/(?<="text":"text )m\d+/g) ?? [];
    let stops = 0;
    for (; ; stops++) {
      assert.ok(stops < messages.length * 2, 'it makes no progress');
      const last = logged().length + between(1, 25);
      const ending = pick(['exit 3', 'kill -9 $PPID', 'kill -TERM $PPID', 'echo now']);
      const command = `cat >> log; if [ $(wc -l < log) -eq ${last} ]; then ${ending}; fi`;
      const running = user.start([...WITH_CURSOR, '--exec', command]);
      running.child.stdout.once('data', () => setTimeout(() => running.child.kill('SIGKILL'), between(0, 30)));
      if ((await running.done).code === 0) break;
    }
    const ids = logged();
    assert.deepEqual(
      ids.filter((id, index) => id !== ids[index - 1]),
      shortIds(messages),
    );
    assert.ok(stops > 0 && ids.length - messages.length <= stops, `seed ${seed}`);
  }
});

const PATIENT = `
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    console.log('got', signal);
    setTimeout(() => process.exit(0), 100);
  });
}
console.log('ready');
setTimeout(() => {}, 30_000);
`;

test('a signal reaches the program that the shell started, once, and its message is not done', async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 2)));
  writeFileSync(user.path('patient.js'), PATIENT);
  for (const [signal, code, isToGroup] of [
    ['SIGINT', 130, false],
    ['SIGINT', 130, true],
    ['SIGTERM', 143, false],
  ]) {
    rmSync(user.path('at.json'), { force: true });
    const { child, done, waitFor } = user.start([...WITH_CURSOR, '--exec', 'node patient.js; echo later']);
    await waitFor(/ready/);
    process.kill(isToGroup ? -child.pid : child.pid, signal);
    const result = await done;
    assert.deepEqual([result.code, result.stdout], [code, `ready\ngot ${signal}\n`]);
    assert.deepEqual(shortIds(recordsOf(await user.ok(WITH_CURSOR))), ['m0', 'm1']);
  }
});

test('if watch is killed, the command does not run on beside the next one', async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 1)));
  writeFileSync(user.path('patient.js'), PATIENT);
  const { child, done, waitFor } = user.start([...CATCH_UP, '--exec', 'node patient.js']);
  await waitFor(/ready/);
  child.kill('SIGKILL');
  assert.equal((await done).stdout, 'ready\ngot SIGTERM\n');
});

test('watch ends only after the command has cleaned up', async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 1)));
  const command = 'trap "sleep 0.3; touch clean; exit" TERM; echo ready; sleep 30 & wait';
  const { child, done, waitFor } = user.start([...CATCH_UP, '--exec', command]);
  await waitFor(/ready/);
  const isCleanAtExit = new Promise((resolve) => child.once('exit', () => resolve(existsSync(user.path('clean')))));
  child.kill('SIGTERM');
  await done;
  assert.ok(await isCleanAtExit);
});

test('on a terminal the command writes to it, and Ctrl-C reaches it', needsTerminal, async (t) => {
  const { user } = await setUp(t, WORLD(series('A', 1)));
  writeFileSync(user.path('patient.js'), PATIENT);
  const { child, done, waitFor } = user.terminal(
    `exec chatmcp watch --since 2026-01-01 --exec 'test -t 1 && node patient.js'`,
  );
  await waitFor(/ready/);
  child.stdin.write('\x03');
  const { code, stdout } = await done;
  assert.deepEqual([code, stdout.match(/got \w+/g)], [130, ['got SIGINT']]);
});

test('flags that shape the output are refused, and a dry run runs nothing', async (t) => {
  const { server, user } = await setUp(t, WORLD(series('A', 1)));
  for (const flags of [['--count'], ['--jq', '.'], ['--fields', 'text'], ['--format', 'csv'], ['--exec', 'true']])
    assertFails(await user.run([...CATCH_UP, '--exec', 'touch ran', ...flags]), 2, /--exec/);
  assertFails(await user.run([...CATCH_UP, '--exec', ' ']), 2, /empty/);
  assert.equal(server.requests.length, 0);
  await user.ok([...CATCH_UP, '--exec', 'touch ran', '--dry-run']);
  assert.ok(!existsSync(user.path('ran')));
});

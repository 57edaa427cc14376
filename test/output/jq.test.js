import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, needs, needsTerminal, setUp } from '../support/cli.js';
import { message, series, space } from '../support/data.js';
import { reply } from '../support/server.js';

const BODIES = ['  padded \n', '', '"quoted" 日本語 \u001b[2J', '7'];
const WORLD = {
  conversations: [space('A', 'Ops')],
  messages: [
    ...series('A', 4, (index) => ({ plaintextBody: BODIES[index] })),
    message('A', 'last', 900, { plaintextBody: '**bold**' }),
  ],
};

test('--jq prints what jq -rc does, over the document or over each record', needs('jq'), async (t) => {
  const { user } = await setUp(t, WORLD);
  const cases = [
    ['json', '.messages[].plaintextBody'],
    ['json', '{complete, n: (.messages | length)}, null, -1'],
    ['json', '-1'],
    ['json', '.messages | group_by(.sender.email)[] | [.[0].sender.email, length] | @tsv # a comment'],
    ['jsonl', 'select(.plaintextBody | test("^\\\\s|^$")) | .plaintextBody'],
    ['jsonl', 'empty'],
  ];
  for (const [format, EXPRESSION] of cases) {
    const real = await user.shell(`chatmcp read Ops --format ${format} | jq -rc " $EXPRESSION"`, {
      env: { EXPRESSION },
    });
    assert.equal(
      (await user.ok(['read', 'Ops', '--format', format, '--jq', EXPRESSION])).stdout,
      real.stdout,
      EXPRESSION,
    );
  }
});

test('--jq works on every kind of output, and fills in the computed fields that it names', async (t) => {
  const { user } = await setUp(t, WORLD, { CHATMCP_FORMAT: 'csv' });
  const jq = async (expression, ...args) => (await user.ok([...args, '--jq', expression])).stdout;
  assert.equal(await jq('.messages[0] | "\\(.label): \\(.text)"', 'messages'), 'Ops: bold\n');
  assert.equal(await jq('.count + 1', 'messages', '--count'), '6\n');
  assert.equal(await jq('.counts[].key', 'messages', '--count-by', 'sender'), 'ana@example.com\n');
  assert.equal(await jq('.messages[0]["text"]', 'messages'), 'bold\n');
  assert.equal(await jq('.counts[].label', 'messages', '--count-by', 'conversation'), 'Ops\n');
  assert.equal(await jq('.count', 'messages', '--count', '--fields', 'handle,text'), '5\n');
  assert.equal(await jq('.total', 'inbox'), '5\n');
  assert.equal(await jq('.threadId', 'watch', '--since', '2026-01-01', '-n', '1'), 'spaces/A/threads/m0\n');
  assert.equal(await jq('.message.plaintextBody', 'send', 'Ops', 'hi'), 'hi\n');
  assert.equal(await jq('.ok', 'doctor'), 'true\n');
});

test('a bad expression is refused before any request, and one that fails on a sent message is no failure', async (t) => {
  const { server, user, world } = await setUp(t, WORLD);
  for (const bad of ['.a |', 'nosuch(1)', '$missing', ' '])
    assertFails(await user.run(['send', 'Ops', 'hi', '--jq', bad]), 2, /--jq/);
  assertFails(await user.run(['send', 'Ops', 'hi', '--jq', '.', '--format', 'csv']), 2, /@csv/);
  assert.equal(server.requests.length, 0);
  assert.match((await user.ok(['send', 'Ops', 'hi', '--jq', '.message + 1'])).stderr, /The message was sent/);
  // Only the first record fails, which jq's own exit code would hide.
  const first = 'if .plaintextBody | startswith(" ") then error("no") else 1 end';
  assertFails(await user.run(['read', 'Ops', '--format', 'jsonl', '--jq', first]), 2, /--jq: no/);
  assertFails(await user.run(['inbox', '--mark-read', '--jq', '.messages + 1']), 2, /cannot be used with/);
  assert.equal(world.unread.length, 5);
});

test('on a terminal, what --jq prints cannot drive it', needsTerminal, async (t) => {
  const { user } = await setUp(t, WORLD);
  const { stdout } = await user.terminal("chatmcp read Ops --jq '.messages[2] | .plaintextBody, {plaintextBody}'").done;
  assert.match(stdout, /日本語 ␛\[2J/);
  assert.ok(!stdout.includes('\u001b[2J'));
});

test('an expression that never ends can be stopped', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  const { child, done } = user.start(['read', 'spaces/A', '--jq', 'until(false; .)']);
  const poke = setInterval(() => server.requests.length > 1 && child.kill('SIGTERM'), 700);
  assert.ok(['SIGTERM', 143].includes((await done.finally(() => clearInterval(poke))).code));
});

test("with --json, an error is also stderr's last line, as JSON", async (t) => {
  const { server, user } = await setUp(t, WORLD);
  server.fail('list_memberships', reply.error('The caller does not have permission'));
  const cases = [
    [['read', 'Nowhere', '--json', '--verbose'], 'notFound', 3],
    [['--format', 'json', 'members', 'Ops'], 'setup', 4],
    [['messages', '--limit', 'many', '--format=json'], 'usage', 2],
    [['nonsense', '--json'], 'usage', 2],
    [['send', 'Ops', 'hi', '--read-only', '--json'], 'policy', 5],
  ];
  for (const [args, kind, exitCode] of cases) {
    const { code, stderr } = await user.run(args);
    const { error } = JSON.parse(stderr.trimEnd().split('\n').at(-1));
    assert.deepEqual([code, error.kind, error.exitCode], [exitCode, kind, exitCode]);
    assert.ok(stderr.includes(`chatmcp: ${error.message}`) && error.fix);
  }
  for (const args of [
    ['read', 'Nowhere'],
    ['messages', '-k', '--json', '--in', 'Nowhere'],
  ])
    assert.doesNotMatch((await user.run(args)).stderr, /"error"/);
});

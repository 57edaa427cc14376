import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, needsTerminal, setUp } from '../support/cli.js';
import { series, space } from '../support/data.js';
import { reply } from '../support/server.js';

const WORLD = { conversations: [space('A', 'Ops')], needsApproval: ['send_message'] };

test('asks on the terminal while stdin and stdout are pipes, and sends once', needsTerminal, async (t) => {
  const { server, user, world } = await setUp(t, WORLD);
  const session = user.terminal('echo 3 | chatmcp send Ops | cat');
  await session.waitFor(/Choose 1-3: /);
  session.child.stdin.write('\n');
  await session.waitFor(/Choose 1-3: [\s\S]*Choose 1-3: /);
  session.child.stdin.write('2\n');
  const { code, stdout } = await session.done;
  assert.equal(code, 0);
  assert.match(stdout, /to do this\?[\s\S]*Your choice[\s\S]*2\. Always allow[\s\S]*"message"/);
  assert.deepEqual(
    world.messages.map((one) => one.plaintextBody),
    ['3'],
  );

  const [asked, answered] = server.requests.filter(({ name }) => name === 'send_message');
  assert.notEqual(asked.id, answered.id);
  assert.equal(answered.params.requestState, 'opaque-state');
  assert.deepEqual(answered.params.inputResponses, {
    approval_choice: { action: 'accept', content: { approval_choice: 'ALLOW_TOOL_ALWAYS' } },
  });
});

for (const [name, keys, code] of [
  ['a refusal', '3\n', 5],
  ['Ctrl-D', '\x04', 5],
  ['Ctrl-C', '\x03', 130],
]) {
  test(`${name} at the prompt exits ${code} and sends nothing`, needsTerminal, async (t) => {
    const { user, world } = await setUp(t, WORLD);
    const session = user.terminal('exec chatmcp send Ops hi');
    await session.waitFor(/Choose 1-3: /);
    session.child.stdin.write(keys);
    assert.deepEqual([(await session.done).code, world.messages], [code, []]);
  });
}

test('with no terminal nothing is sent, whatever is piped in', async (t) => {
  const { user, world } = await setUp(t, WORLD);
  assertFails(await user.run(['send', 'Ops', 'hi'], { input: '1\n' }), 5, /once by hand/, /"always"/);
  assert.deepEqual(world.messages, []);
});

test('calls that run side by side ask one at a time, and choices may come as oneOf', needsTerminal, async (t) => {
  const { server, user } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('B', 'Dev')],
    messages: ['A', 'B'].flatMap((id) =>
      series(id, 1, () => ({ createTime: new Date(Date.now() - 3_600_000).toISOString() })),
    ),
  });
  const properties = { pick: { oneOf: [{ const: 'YES', title: 'Go ahead' }] } };
  const inputRequests = {
    ask: { method: 'elicitation/create', params: { message: 'Read?', requestedSchema: { properties } } },
  };
  server.fail(
    ({ name, params }) => name === 'list_messages' && !params.inputResponses,
    reply.result({ resultType: 'input_required', inputRequests }),
  );
  const session = user.terminal('chatmcp messages -C 1');
  for (const prompts of [/Choose 1-1: /, /Choose 1-1: [\s\S]*Choose 1-1: /]) {
    await session.waitFor(prompts);
    session.child.stdin.write('1\n');
  }
  const { code, stdout } = await session.done;
  assert.equal(code, 0);
  assert.match(stdout, /1\. Go ahead\s+Choose 1-1: 1\s[\s\S]*1\. Go ahead\s+Choose 1-1: 1\s/);
});

test('a bare requestState is sent back, for three rounds at most', async (t) => {
  const { server, user } = await setUp(t);
  const pending = reply.result({ resultType: 'input_required', requestState: 'wait' });
  server.fail('search_conversations', (request) =>
    server.requests.length < 3
      ? pending(request)
      : reply.data({ conversations: [{ conversationId: 'spaces/A' }] })(request),
  );
  assert.equal((await user.inProcess(['conversations'])).code, 0);
  assert.deepEqual(
    server.requests.map(({ params }) => params.requestState),
    [undefined, 'wait', 'wait'],
  );
  server.reset();
  server.fail('search_conversations', pending);
  assertFails(await user.inProcess(['conversations']), 5, /still waiting/);
  assert.equal(server.requests.length, 4);
});

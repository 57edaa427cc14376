import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFails, ROOT, setUp } from '../support/cli.js';
import { at, BEN, mentionOf, message, SAM, series, space } from '../support/data.js';
import { CURRENT_REVISION, connectHost } from '../support/host.js';
import { reply } from '../support/server.js';

const WORLD = {
  conversations: [space('A', 'Ops'), space('B', 'Ops Old')],
  messages: [
    message('A', 'own', -60, { sender: SAM }),
    ...series('A', 30),
    message('A', 'ask', 4000, { plaintextBody: `${mentionOf(SAM)} shall we deploy?` }),
    message('A', 'no', 4060, { replyTo: 'ask', sender: BEN, plaintextBody: 'Not today' }),
  ],
};
const choose = (choice) => ({ action: 'accept', content: { approval_choice: choice } });
const posts = ({ world }) => world.messages.filter(({ plaintextBody }) => plaintextBody === 'hello');

for (const revision of [CURRENT_REVISION, '2025-06-18']) {
  test(`at ${revision}, five read-only tools answer as the commands do`, async (t) => {
    const { user } = await setUp(t, WORLD);
    const { client, call, errors } = await connectHost(t, user, ['--verbose'], { revision });
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]),
      ['search', 'read', 'threads', 'inbox', 'waiting'].map((name) => [name, true]),
    );
    const link = 'https://chat.google.com/room/A/ask/no';
    for (const [name, input, args] of [
      ['search', { query: 'deploy', context: 1 }, ['deploy', '-C', '1']],
      ['read', { where: link }, [link]],
      ['read', { where: 'Ops', all: true, maxChars: 500 }, ['Ops', '--all', '--max-chars', '500']],
      ['threads', { query: 'deploy', full: true }, ['deploy', '--full']],
      ['threads', { in: 'Ops', unanswered: true, limit: 3 }, ['--in', 'Ops', '--unanswered', '-n', '3']],
      ['inbox', {}, []],
      ['waiting', { in: 'Ops', since: at(-100) }, ['--in', 'Ops', '--since', at(-100)]],
    ]) {
      const { stdout } = await user.ok([name, ...args, '--format', 'compact']);
      assert.match(stdout, /^ *%/m);
      assert.deepEqual(await call(name, input), { text: stdout, isError: false });
    }
    const pageToken = /--page-token (\S+)/.exec((await call('read', { where: 'Ops' })).text)[1];
    assert.match((await call('read', { where: 'Ops', pageToken })).text, /text own[\s\S]*# 8 messages; complete/);
    await assert.rejects(call('send', { where: 'Ops', text: 'hello' }), /not found/);
    // The client reports any line of stdout that is not the protocol.
    assert.deepEqual(errors, []);
  });

  test(`at ${revision}, an approval goes to the host's user, and only their yes posts`, async (t) => {
    const rig = await setUp(t, { ...WORLD, needsApproval: ['send_message'] });
    const answers = [choose('DENY_ONCE'), { action: 'decline' }, { action: 'cancel' }, choose('ALLOW_ONCE')];
    const questions = [];
    function answer(question) {
      questions.push(question);
      return answers.shift();
    }
    const { call } = await connectHost(t, rig.user, ['--write'], { revision, answer });
    const send = () => call('send', { where: 'https://chat.google.com/room/A/ask', text: 'hello' });
    for (let refusals = 0; refusals < 3; refusals++) {
      const { text, isError } = await send();
      assert.deepEqual([isError, posts(rig)], [true, []]);
      assert.match(text, /approval.*nothing was done/);
    }
    const { text, isError } = await send();
    assert.match(text, /%\w{6} .* Sam Rivera: hello/);
    assert.deepEqual([isError, posts(rig).map(({ threadId }) => threadId)], [false, ['spaces/A/threads/ask']]);
    assert.equal(questions.length, 4);
    assert.match(questions[0].message, /Allow \*\*chatmcp\*\* to do this/);
    assert.deepEqual(questions[0].requestedSchema.properties.approval_choice.enumNames, [
      'Allow once',
      'Always allow',
      'Do not allow',
    ]);

    const mute = await connectHost(t, rig.user, ['--write'], { revision });
    const refused = await mute.call('send', { where: 'Ops', text: 'hello' });
    assert.deepEqual([refused.isError, posts(rig).length], [true, 1]);
    assert.match(refused.text, /cannot show the question.*\n.*in a terminal/);
  });

  test(`at ${revision}, each request of one call has an approval of its own`, async (t) => {
    const { user } = await setUp(t, { ...WORLD, needsApproval: ['list_messages'] });
    let asked = 0;
    function answer() {
      asked++;
      return choose('ALLOW_ONCE');
    }
    const { call } = await connectHost(t, user, [], { revision, answer });
    assert.match((await call('threads', { query: 'text', limit: 3 })).text, /# 3 threads/);
    assert.equal(asked, 3);
  });

  test(`at ${revision}, a cancelled call drops its request, and the server goes on`, async (t) => {
    const { server, user } = await setUp(t, WORLD);
    const { call } = await connectHost(t, user, [], { revision });
    const cancel = new AbortController();
    let hungUp;
    function stall({ socket }) {
      hungUp = once(socket, 'close');
      cancel.abort();
      return reply.stall()();
    }
    server.fail('search_messages', stall, 1);
    await assert.rejects(call('search', { query: 'text' }, { signal: cancel.signal }));
    await hungUp;
    assert.equal((await call('search', { query: 'deploy' })).isError, false);
    assert.equal(server.calls('search_messages').filter((args) => args.searchParameters.keywords).length, 2);
  });
}

test('an error carries its fix, and what came before it', async (t) => {
  const { server, user } = await setUp(t, { ...WORLD, messages: series('A', 60) });
  const { call } = await connectHost(t, user);
  async function failure(...question) {
    const { text, isError } = await call(...question);
    assert.ok(isError, text);
    return text;
  }
  assert.match(await failure('read', { where: 'op' }), /^! .*\n[\s\S]*! .*spaces\/B/);
  assert.match(await failure('search', { query: 'a', thorough: true }), /Add --since/);
  assert.match(await failure('search', { query: 'a', form: 'ana' }), /form/);
  assert.match(await failure('read', { where: 'Ops', maxChars: 5 }), /100 or more/);
  assert.match((await call('search', { query: 'text -text' })).text, /^# 0 messages.*\n! .*text/);
  server.fail(({ args }) => args?.pageToken, reply.error('The caller does not have permission', 403));
  assert.match(await failure('read', { where: 'Ops', limit: 60 }), /# 50 messages; incomplete.*\n! .*\n! /);
});

test('the demo and a backup make no request, and post nothing', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  await user.ok(['export', 'out']);
  server.reset();
  const demo = await connectHost(t, user, ['--demo', '--write', '--max-chars', '600']);
  assert.match(demo.client.getInstructions(), /made up/);
  const { text } = await demo.call('threads', { query: 'rollback', full: true });
  assert.ok(text.length <= 600 && text.includes('# cut'), text);
  const sent = await demo.call('send', { where: /%\w+/.exec(text)[0], text: 'hello' });
  assert.match(sent.text, /Nothing was sent[\s\S]*send_message/);
  const backup = await connectHost(t, user, ['--archive', 'out', '--write']);
  assert.match((await backup.call('threads', { query: 'deploy' })).text, /Not today\n# 1 thread; complete; as of/);
  assert.match((await backup.call('send', { where: 'Ops', text: 'hello' })).text, /can only be read/);
  assert.deepEqual(server.requests, []);
});

test('an answer counts only for the call that asked, and only once', async (t) => {
  const rig = await setUp(t, { ...WORLD, needsApproval: ['send_message'] });
  const { child, waitFor, done } = rig.user.start(['mcp', '--write'], { keepInput: true });
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': CURRENT_REVISION,
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  };
  let id = 0;
  async function send(where, more) {
    const params = { name: 'send', arguments: { where, text: 'hello' }, _meta, ...more };
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params })}\n`);
    return JSON.parse((await waitFor(new RegExp(`^.*"id":${id}\\b.*\n`, 'm')))[0]).result;
  }
  const inputResponses = { approval_choice: choose('ALLOW_ONCE') };
  const { requestState, resultType } = await send('spaces/A', { inputResponses });
  assert.equal(resultType, 'input_required');
  assert.ok((await send('spaces/B', { requestState, inputResponses })).isError);
  assert.ok(!(await send('spaces/A', { requestState, inputResponses })).isError);
  assert.ok((await send('spaces/A', { requestState, inputResponses })).isError);
  // It ends with its input, even while a question is open.
  await send('spaces/A');
  child.stdin.end();
  assert.deepEqual([(await done).code, posts(rig).length], [0, 1]);
});

test('it stops on a signal, and refuses another format', async (t) => {
  const { user } = await setUp(t);
  const { child, waitFor, done } = user.start(['mcp', '--demo'], { keepInput: true });
  await waitFor(/Demo/);
  child.kill('SIGTERM');
  assert.deepEqual([(await done).code, (await done).stdout], [143, '']);
  assertFails(await user.run(['mcp', '--json']), 2, /compact/);
});

test('`skill` prints SKILL.md, which opens with its name and description', async (t) => {
  const { user } = await setUp(t);
  const { stdout } = await user.ok(['skill']);
  assert.equal(stdout, readFileSync(join(ROOT, 'SKILL.md'), 'utf8'));
  assert.match(stdout, /^---\n+name: chatmcp\ndescription: .+\n---\n/);
});

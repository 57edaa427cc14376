import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, fakeClock, setUp } from '../support/cli.js';
import { series, space } from '../support/data.js';
import { reply } from '../support/server.js';

const WORLD = () => ({ conversations: [space('A', 'Ops')], messages: series('A', 3) });
const READ = ['call', 'list_messages', '{"conversationId":"spaces/A"}'];
const isCurrent = ({ headers, params }) =>
  Object.keys(headers).some((name) => name.startsWith('mcp-')) || '_meta' in params;
const dialects = (server) => server.requests.splice(0).map((request) => (isCurrent(request) ? 'current' : 'plain'));

const REFUSALS = {
  'an invalid request': reply.rpcError(400, -32600, 'Invalid Request'),
  'an invalid request under HTTP 200': reply.rpcError(200, -32600, 'Invalid Request'),
  'an unsupported revision': reply.rpcError(400, -32022, 'Unsupported', { supported: ['2025-06-18'] }),
  'a line of text': reply.raw(400, 'Unsupported MCP-Protocol-Version', { 'content-type': 'text/plain' }),
};

for (const [name, refusal] of Object.entries(REFUSALS)) {
  test(`a server that refuses the revision with ${name} gets the plain request, and a send posts once`, async (t) => {
    const { server, user, world } = await setUp(t, WORLD());
    server.fail(isCurrent, refusal);
    await user.ok(['send', 'spaces/A', 'once']);
    assert.deepEqual([dialects(server), world.messages.length], [['current', 'plain'], 4]);
  });
}

test('the plain request is remembered for a day, and doctor says so', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  server.fail(isCurrent, REFUSALS['an invalid request']);
  const afterHours = async (hours) => {
    assert.equal((await user.inProcess(READ, { clock: fakeClock(Date.now() + hours * 3_600_000) })).code, 0);
    return dialects(server);
  };
  assert.match((await user.ok(['doctor'])).stdout, /! protocol: The endpoint refuses MCP revision 2026-07-28/);
  dialects(server);
  assert.deepEqual(await afterHours(23), ['plain']);
  assert.deepEqual(await afterHours(25), ['current', 'plain']);

  server.reset();
  server.fail((request) => !isCurrent(request), REFUSALS['an invalid request']);
  assert.deepEqual([await afterHours(26), await afterHours(26)], [['plain', 'current'], ['current']]);
});

test('if both forms are refused the error names the protocol; an unclear answer to a send gets no second try', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  server.fail('list_messages', REFUSALS['an invalid request']);
  assertFails(await user.run(READ), 1, /protocol.*2026-07-28.*plain request/);
  assert.deepEqual(dialects(server), ['current', 'plain']);
  server.fail('send_message', reply.after(reply.rpcError(500, -32600, 'Unsupported protocol version')));
  assertFails(await user.run(['send', 'spaces/A', 'once']), 7);
  assert.deepEqual(dialects(server), ['current']);
});

test('a known tool costs no look at its schema, unless the server asks for an argument as a header', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  const names = async () => {
    await user.ok(READ);
    return server.requests.splice(0).map(({ name }) => name);
  };
  assert.deepEqual(await names(), ['list_messages']);
  const { properties } = server.tools.find(({ name }) => name === 'list_messages').inputSchema;
  properties.conversationId = { type: 'string', 'x-mcp-header': 'Space' };
  server.fail(
    ({ name, headers }) => name === 'list_messages' && headers['mcp-param-space'] !== 'spaces/A',
    reply.rpcError(400, -32020, 'Header mismatch'),
  );
  assert.deepEqual(
    [await names(), await names()],
    [['list_messages', 'tools/list', 'list_messages'], ['list_messages']],
  );
});

test('call prints a result that is only text', async (t) => {
  const { server, user } = await setUp(t);
  const content = [{ type: 'text', text: 'The sum is 5' }];
  server.fail('add', reply.result({ content }));
  assert.deepEqual((await user.ok(['call', 'add', '{}'])).json, { content });
  assert.equal((await user.ok(['call', 'add', '{}', '--format', 'table'])).stdout, 'The sum is 5\n');
});

test('an empty cursor is a cursor, also across runs, and one that leads back to itself is the end', async (t) => {
  const { server, user } = await setUp(t);
  const pages = { undefined: { tools: [{ name: 'a' }], nextCursor: '' }, '': { tools: [{ name: 'b' }] } };
  server.fail('tools/list', (request) => reply.result(pages[request.params.cursor])(request));
  const listed = async (...args) => (await user.ok(['tools', ...args])).json;
  assert.deepEqual(await listed('--all'), { tools: [{ name: 'a' }, { name: 'b' }], complete: true });
  assert.deepEqual((await listed('--page-token', (await listed('-n', '1')).nextPageToken)).tools, [{ name: 'b' }]);
  pages[''] = pages.undefined;
  assert.deepEqual(await listed('--all'), { tools: [{ name: 'a' }], complete: true });
});

import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { test } from 'node:test';
import { fakeClock, setUp } from '../support/cli.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';

const statuses = ({ json }) => Object.fromEntries(json.checks.map(({ name, status }) => [name, status]));
const failures = (result) => [
  result.code,
  ...result.json.checks.filter(({ status, fix }) => status === 'failed' && fix).map(({ name }) => name),
];
const DOCTOR = ['doctor', '--json'];

test('a read-only sign-in passes, writes nothing and shows no message text', async (t) => {
  const { server, user, oauth } = await setUpOAuth(t);
  await signIn(user, oauth);
  const result = await user.ok(DOCTOR);
  assert.deepEqual(statuses(result), {
    credentials: 'ok',
    'file modes': 'ok',
    refresh: 'ok',
    scopes: 'note',
    endpoint: 'ok',
    clock: 'ok',
    'authenticated call': 'ok',
    tools: 'ok',
    schemas: 'ok',
  });
  assert.deepEqual(
    server.requests.map(({ name }) => name),
    ['tools/list', 'search_conversations'],
  );
  const { stdout } = await user.ok(['doctor']);
  assert.match(stdout, /✓ refresh[\s\S]*! scopes.*\n {4}To send and mark, run `chatmcp auth login --write/);
  assert.doesNotMatch(stdout, /Ops|text m/);
});

test('finds open files, a dead grant and a missing scope', async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  assert.deepEqual(failures(await user.run(DOCTOR)), [4, 'credentials']);
  oauth.withholds = ['readstate'];
  await signIn(user, oauth);
  chmodSync(user.path('config', 'chatmcp', 'accounts', 'sam@example.com.json'), 0o644);
  oauth.refusal = { error: 'invalid_grant' };
  assert.deepEqual(failures(await user.run(DOCTOR)), [4, 'file modes', 'refresh', 'scopes']);
});

test('a bad token fails although the tools can be listed', async (t) => {
  const { user } = await setUp(t, { accepts: () => false });
  assert.deepEqual(failures(await user.run(DOCTOR)), [4, 'authenticated call']);
});

test('finds missing tools, a changed schema, a wrong clock and a dead endpoint', async (t) => {
  const { server, user } = await setUp(t, {
    tools: ['search_conversations', 'search_messages', 'list_messages', 'send_message'],
  });
  const { properties } = server.tools[1].inputSchema.$defs.SearchParameters;
  delete properties.hasAttachment;
  assert.match((await user.ok(['doctor'])).stdout, /! tools: 4 of 9.*list_memberships[\s\S]*! schemas.*filtered here/);
  delete properties.isUnread;
  assert.deepEqual(failures(await user.run(DOCTOR)), [1, 'schemas']);
  assert.deepEqual(failures(await user.inProcess(DOCTOR, { clock: fakeClock(Date.now() + 600_000) })), [
    4,
    'clock',
    'schemas',
  ]);
  server.fail('tools/list', reply.drop());
  assert.deepEqual(failures(await user.inProcess(DOCTOR)), [6, 'endpoint']);
});

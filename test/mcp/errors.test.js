import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { message, series, space } from '../support/data.js';
import { reply, TOKEN } from '../support/server.js';

const LINK = 'https://console.developers.google.com/apis/api/chatmcp.googleapis.com/overview?project=7';
const challenge = (value) => ({ 'www-authenticate': value });
const googleError = (code, status, text, details) =>
  reply.raw(code, JSON.stringify({ error: { code, status, message: text, details } }));
const { rpcError } = reply;
const withReason = (reason) =>
  reply.error('Nein.', 200, {}, { _meta: { 'google.com/error': { details: [{ reason }] } } });

const CASES = {
  'an expired token': [
    reply.error('Ungültig', 401, challenge('Bearer error="invalid_token"')),
    4,
    /expired or is not valid/,
    /CHATMCP_TOKEN/,
  ],
  'a 401 with a normal result': [reply.result({ structuredContent: {} }, 401), 4, /expired or is not valid/],
  'a missing scope': [
    reply.error(
      'Nein',
      403,
      challenge('Bearer error="insufficient_scope", scope="https://www.googleapis.com/auth/chat.messages.readonly"'),
    ),
    4,
    /chat\.messages\.readonly/,
    /auth login`/,
  ],
  'a disabled API': [
    reply.error(
      `Chat MCP API has not been used in project 7 before or it is disabled. Enable it by visiting ${LINK} then retry.`,
      403,
    ),
    4,
    /not enabled/,
    /minutes: https:\S+project=7$/m,
  ],
  'a disabled API, localised': [
    googleError(403, 'PERMISSION_DENIED', 'Deaktiviert', [
      { reason: 'SERVICE_DISABLED', metadata: { activationUrl: LINK } },
    ]),
    4,
    /not enabled/,
    /project=7/,
  ],
  'no quota project': [
    googleError(403, 'PERMISSION_DENIED', 'The API requires a quota project', [{ reason: 'SERVICE_DISABLED' }]),
    4,
    /--quota-project/,
  ],
  'no Chat app': [reply.error('Google Chat app not found.'), 4, /needs a Chat app/],
  'no permission': [reply.error('The caller does not have permission'), 4, /AI-powered agent/],
  'no access for the project': [reply.error('MCP access is not enabled for this project'), 4, /administrator/],
  'an unknown field': [reply.error('Unknown name "x": Cannot find field.'), 2, /rejected the request/],
  'an invalid argument': [googleError(400, 'INVALID_ARGUMENT', 'Ungültig'), 2, /rejected the request/],
  'a quota under HTTP 200': [reply.error('RESOURCE_EXHAUSTED'), 6, /5,000 requests a day/],
  "the day's quota": [googleError(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded: requests per day'), 6, /tomorrow/],
  'an internal error': [reply.error('Internal error encountered.'), 6, /temporary/],
  "a proxy's error page": [reply.raw(502, '<html>Bad gateway</html>', { 'content-type': 'text/html' }), 6, /HTTP 502/],
  "a proxy's login page": [reply.raw(200, '<html>Log in</html>', { 'content-type': 'text/html' }), 1, /web page/],
  'a refusal': [withReason('UserDeniedAction'), 5, /refused/],
  'a policy block': [withReason('AdminPolicyBlock'), 5, /policy/],
  "a proxy's refusal": [reply.raw(403, '<html>Blocked</html>', { 'content-type': 'text/html' }), 6, /web page/],
  'a missing tool': [
    rpcError(200, -32602, 'Tool search_messages not found'),
    4,
    /does not have the tool search_messages/,
  ],
  'an error of no known kind': [reply.error('Etwas ging schief'), 1, /Etwas ging schief/],
  'text that is not JSON': [
    reply.result({ content: [{ type: 'text', text: 'No can do' }] }),
    1,
    /could not be understood/,
  ],
  'an empty result': [reply.result({}), 1, /could not be understood/],
  'a list of the wrong type': [reply.data({ messages: 'none' }), 1, /could not be understood/],
  'a list under another name': [reply.data({ results: [message('A', 'm', 0)] }), 1, /could not be understood/],
  'the answer to another request': [
    reply.raw(200, '{"jsonrpc":"2.0","id":999,"result":{"structuredContent":{}}}'),
    1,
    /could not be understood/,
  ],
};

for (const [name, [fault, code, ...words]] of Object.entries(CASES)) {
  test(`${name} exits ${code} with its cause and fix, and never reads as no results`, async (t) => {
    const { server, user } = await setUp(t);
    server.fail('search_messages', fault);
    const result = await user.inProcess(['messages']);
    assertFails(result, code, /^chatmcp: .+\n.+\n$/m, ...words);
    assert.equal(result.stdout, '');
    if (code !== 6) assert.equal(server.calls('search_messages').length, 1);
  });
}

test("a server's words cannot show the token or drive the terminal, with --verbose either", async (t) => {
  const { server, user } = await setUp(t);
  server.fail('search_messages', reply.error(`\x1b]0;title\x07 Bad token ${TOKEN}`, 403));
  const { stderr, code } = await user.run(['messages', '--verbose']);
  assert.equal(code, 4);
  assert.match(stderr, /> 1 search_messages[\s\S]*Bad token \[secret\][\s\S]* at /);
  assert.ok(!stderr.includes(TOKEN) && !stderr.includes('\x1b'));
});

test('omittedContent gives the rest, complete: false and exit 5', async (t) => {
  const { server, user } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3) });
  server.fail(
    'search_messages',
    reply.edit((data) => ({ ...data, omittedContent: [{ reason: 'DLP' }] })),
  );
  const result = await user.run(['messages', '-n', '3']);
  assertFails(result, 5, /incomplete/, /policy/);
  assert.deepEqual([result.json.messages.length, result.json.complete], [3, false]);
});

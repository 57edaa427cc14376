import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { makeCertificate, needsOpenssl } from '../support/certificate.js';
import { assertFails, fakeClock, setUp, User } from '../support/cli.js';
import { series, space } from '../support/data.js';
import { reply, TOKEN } from '../support/server.js';

const WORLD = { conversations: [space('A', 'Ops')], messages: series('A', 30, () => ({ plaintextBody: '日本語 🎉' })) };
const SEARCH = ['call', 'search_messages', '{"searchParameters":{}}'];

for (const options of [{}, { stream: true }, { gzip: true }, { stream: true, gzip: true }]) {
  test(`pages over kept-alive connections with ${JSON.stringify(options)}`, async (t) => {
    const { server, user } = await setUp(t, { ...WORLD, ...options });
    const { json } = await user.ok(['messages', '--all', '--page-size', '2', '--concurrency', '1']);
    assert.deepEqual([json.messages.length, json.messages[0].plaintextBody], [30, '日本語 🎉']);
    assert.ok(server.connections <= 3, `${server.connections} connections`);
  });
}

test('speaks revision 2026-07-28', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  await user.ok([...SEARCH, '--quota-project', 'my-project'], { env: { CHATMCP_TOKEN: `Bearer ${TOKEN}\r\n` } });
  const [{ headers, params }] = server.requests;
  assert.deepEqual(
    ['authorization', 'mcp-protocol-version', 'mcp-method', 'mcp-name', 'x-goog-user-project'].map(
      (name) => headers[name],
    ),
    [`Bearer ${TOKEN}`, '2026-07-28', 'tools/call', 'search_messages', 'my-project'],
  );
  assert.deepEqual(params._meta['io.modelcontextprotocol/clientCapabilities'], { elicitation: { form: {} } });
});

test('finds the response among comments and notifications, in a stream that stays open', async (t) => {
  const { server, user } = await setUp(t);
  server.fail('search_messages', ({ id }) => {
    const response = JSON.stringify({
      jsonrpc: '2.0',
      id,
      result: { content: [{ type: 'text', text: '{"found":1}' }] },
    });
    const body = `: hello\r\n\r\ndata: {"jsonrpc":"2.0","method":"notifications/progress"}\r\n\r\ndata: ${response}\r\n\r\n`;
    return { status: 200, headers: { 'content-type': 'text/event-stream' }, body, keepOpen: true };
  });
  assert.deepEqual((await user.ok(SEARCH)).json, { found: 1 });
});

test('retries a read with growing waits, and honours Retry-After', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  server.fail('search_messages', reply.error('Internal error encountered.'), 1);
  server.fail('search_messages', reply.raw(503, ''), 1);
  server.fail('search_messages', reply.error('Slow down', 429, { 'retry-after': '20' }), 1);
  server.fail('search_messages', reply.drop(), 1);
  const clock = fakeClock();
  assert.equal((await user.inProcess(SEARCH, { clock })).json.messages.length, 25);
  const [first, second, asked] = clock.waits;
  assert.ok(second > first && asked >= 20_000 && asked < 21_000, String(clock.waits));
});

test('waits 90 s at most, and not at all if Retry-After asks for more', async (t) => {
  const { server, user } = await setUp(t);
  for (const [retryAfter, requests] of [
    ['3600', 1],
    [new Date(Date.now() + 3_600_000).toUTCString(), 1],
    ['40', 3],
    ['', 7],
  ]) {
    server.reset();
    server.fail('search_messages', reply.error('Zu viele Anfragen', 429, { 'retry-after': retryAfter }));
    const clock = fakeClock();
    assertFails(await user.inProcess(SEARCH, { clock }), 6, /quota/);
    assert.equal(server.requests.length, requests);
    assert.ok(clock.waits.reduce((sum, ms) => sum + ms, 0) <= 90_000);
  }
});

test('a stalled reply and a closed port are temporary failures', async (t) => {
  const { server, user } = await setUp(t);
  server.fail('search_messages', reply.stall());
  assertFails(await user.run([...SEARCH, '--timeout', '0.2']), 6, /did not answer within 0.2 s/);
  server.close();
  assertFails(await user.inProcess(SEARCH), 6, /ECONNREFUSED/);
});

test('a reply over 64 MiB after decompression is refused', async (t) => {
  const { server, user } = await setUp(t);
  const body = gzipSync(`data: "${'x'.repeat(70 * 1024 * 1024)}`);
  for (const type of ['application/json', 'text/event-stream']) {
    server.reset();
    server.fail('search_messages', reply.raw(200, body, { 'content-encoding': 'gzip', 'content-type': type }));
    assertFails(await user.run(SEARCH, { env: { NODE_OPTIONS: '--max-old-space-size=160' } }), 1, /over 64 MiB/);
  }
});

test('a token never follows a redirect', async (t) => {
  const [{ server, user }, { server: other }] = [await setUp(t), await setUp(t)];
  server.fail('search_messages', reply.raw(307, '', { location: other.url }));
  assertFails(await user.run(SEARCH), 1, /redirect/);
  assert.equal(other.requests.length, 0);
});

test('TLS: an untrusted certificate, HTTPS_PROXY and NO_PROXY', needsOpenssl, async (t) => {
  const scratch = new User();
  t.after(() => scratch.remove());
  const { path, tls } = makeCertificate(scratch.home);
  const { server, user } = await setUp(t, { ...WORLD, tls, gzip: true });
  assertFails(await user.run(SEARCH), 4, /No trusted TLS connection/, /NODE_EXTRA_CA_CERTS/);

  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request.headers['proxy-authorization']);
    const upstream = connect(new URL(server.url).port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(upstream)
      .on('error', () => {})
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close());
  const env = { NODE_EXTRA_CA_CERTS: path, HTTPS_PROXY: `me:proxy-password@127.0.0.1:${proxy.address().port}` };

  assert.equal(
    (await user.ok(['messages', '--all', '--page-size', '3'], { env: { ...env, NO_PROXY: '127.0.0.1' } })).json.messages
      .length,
    30,
  );
  assert.deepEqual([server.requests[0].version, tunnels], ['1.1', []]);
  assert.equal((await user.ok(SEARCH, { env })).json.messages.length, 25);
  assert.deepEqual(tunnels, [`Basic ${btoa('me:proxy-password')}`]);

  server.fail('send_message', reply.after(reply.drop()));
  assertFails(await user.run(['send', 'spaces/A', 'once'], { env }), 7);
  assert.equal(server.calls('send_message').length, 1);
});

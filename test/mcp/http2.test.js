import assert from 'node:assert/strict';
import { test } from 'node:test';
import { needsOpenssl, setUpTls } from '../support/certificate.js';
import { assertFails } from '../support/cli.js';
import { series, space } from '../support/data.js';
import { reply } from '../support/server.js';

const WORLD = () => ({ conversations: [space('A', 'Ops')], messages: series('A', 3000) });
const SEND = ['send', 'spaces/A', 'once'];

test('a bulk fetch runs side by side on one connection', needsOpenssl, async (t) => {
  const { server, user } = await setUpTls(t, { ...WORLD(), latencyMs: 10, gzip: true });
  assert.equal((await user.ok(['messages', '--all', '--page-size', '20'])).json.messages.length, 3000);
  assert.deepEqual([server.connections, server.requests[0].version], [1, '2.0']);
  assert.ok(server.mostAtOnce > 3);
});

test('a server that speaks only HTTP/1.1 over TLS works too', needsOpenssl, async (t) => {
  const { server, user } = await setUpTls(t, { ...WORLD(), onlyHttp1: true });
  assert.equal((await user.ok(['messages', '-n', '250'])).json.messages.length, 250);
  assert.equal(server.requests[0].version, '1.1');
});

test('a connection that goes silent is replaced at the first time-out', needsOpenssl, async (t) => {
  const { server, user } = await setUpTls(t, WORLD());
  server.fail(({ session }) => server.requests.length > 8 && session === server.requests[0].session, reply.stall());
  const { json } = await user.ok(['messages', '-n', '3000', '--timeout', '1']);
  assert.deepEqual([json.messages.length, server.connections], [3000, 2]);
});

test(
  'an answer that follows a graceful GOAWAY is read, and later requests get a new connection',
  needsOpenssl,
  async (t) => {
    const { server, user } = await setUpTls(t, WORLD());
    server.fail(() => true, reply.goAway());
    assert.equal((await user.ok(['send', 'Ops', 'once'])).json.message.plaintextBody, 'once');
    assert.deepEqual([server.calls('send_message').length, server.connections], [1, 2]);
  },
);

test('a send whose stream is refused is made again; one whose stream breaks is not', needsOpenssl, async (t) => {
  const { server, user, world } = await setUpTls(t, { conversations: [space('A', 'Ops')] });
  server.fail('send_message', reply.refuse(), 2);
  await user.ok(SEND);
  assert.equal(world.messages.length, 1);

  const cutShort = async (_request, real) => ({ ...(await real()), cutAt: 0.5 });
  for (const [index, fault] of [reply.after(reply.drop()), cutShort].entries()) {
    server.fail('send_message', fault, 1);
    assertFails(await user.run(SEND), 7, /may or may not/);
    assert.equal(world.messages.length, index + 2);
  }
});

test('a reply that is cut off is fetched again, and a closed port is temporary', needsOpenssl, async (t) => {
  const { server, user } = await setUpTls(t, WORLD());
  server.fail('list_messages', async (_request, real) => ({ ...(await real()), cutAt: 0.5 }), 1);
  assert.equal((await user.ok(['read', 'spaces/A'])).json.messages.length, 25);
  server.close();
  assertFails(await user.run(SEND), 6, /ECONNREFUSED/);
});

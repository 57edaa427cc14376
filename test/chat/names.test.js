import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { parsePlace } from '../../src/model/links.ts';
import { assertFails, fakeClock, filesIn, setUp } from '../support/cli.js';
import { direct, message, SAM, shortIds, space } from '../support/data.js';
import { reply, TOKEN } from '../support/server.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops'), direct('D')],
  messages: [message('A', 'm', 0, { plaintextBody: 'private words' }), message('D', 'd', 1)],
});

test('with a warm cache a search and a read are one request each, in any format', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  await user.ok(['messages']);
  await user.ok(['read', 'ana@example.com']);
  for (const args of [
    ['messages'],
    ['messages', '--format', 'table'],
    ['read', 'ops'],
    ['read', 'ana@example.com'],
    ['read', 'Ana Silva'],
    ['read', 'DM: Ana Silva'],
  ]) {
    server.reset();
    await user.ok(args);
    assert.equal(server.requests.length, 1, args.join(' '));
  }
});

test('the cold look-up runs beside the search', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  const lookedUp = new Promise((resolve) => server.fail('search_conversations', () => resolve()));
  server.fail('search_messages', () => lookedUp);
  assert.equal((await user.ok(['messages'])).json.messages[1].conversationName, 'Ops');
});

test('the cache is private, holds no text or token, and is kept apart for each token', async (t) => {
  const { user } = await setUp(t, { ...WORLD(), accepts: () => true });
  await user.ok(['messages']);
  await user.ok(['messages'], { env: { CHATMCP_TOKEN: 'another-token' } });
  const files = filesIn(user.path('cache'));
  assert.equal(filesIn(user.path('cache', 'chatmcp', 'names')).length, 2);
  for (const file of files) {
    assert.deepEqual([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777], [0o600, 0o700]);
    assert.doesNotMatch(file + readFileSync(file, 'utf8'), new RegExp(`private words|${TOKEN}`));
  }
});

test('names are dropped after 30 days, those of old tokens too', async (t) => {
  const { user, world } = await setUp(t, { ...WORLD(), accepts: () => true });
  await user.inProcess(['messages'], { env: { CHATMCP_TOKEN: 'old-token' } });
  await user.inProcess(['messages']);
  world.remove('spaces/A/messages/m.m');
  world.remove('spaces/D/messages/d.d');
  await user.inProcess(['conversations'], { clock: fakeClock(Date.now() + 31 * 86_400_000) });
  const files = filesIn(user.path('cache', 'chatmcp', 'names'));
  assert.equal(files.length, 1);
  assert.doesNotMatch(readFileSync(files[0], 'utf8'), /Ana/);
});

test('an unknown ID refreshes the cache once, even if the service does not list it', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  await user.ok(['messages']);
  world.conversations.push(space('N', 'New'));
  world.add(message('N', 'n', 5));
  server.reset();
  assert.equal((await user.ok(['messages'])).json.messages[0].conversationName, 'New');
  server.fail('search_messages', reply.data({ messages: [message('Ghost', 'g', 9)] }));
  await user.ok(['messages']);
  await user.ok(['messages']);
  assert.equal(server.calls('search_conversations').length, 2);
});

test('a failed look-up, or a damaged or unwritable cache, never fails a search', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  server.fail('search_conversations', reply.raw(503, ''), 1);
  const nameless = await user.ok(['messages']);
  assert.equal(nameless.json.complete, true);
  assert.match(nameless.stderr, /Names of conversations may be missing/);
  assert.equal(server.calls('search_conversations').length, 1);
  for (const file of filesIn(user.path('cache'))) writeFileSync(file, '{"format":1,"conversations":[null]');
  assert.equal((await user.ok(['messages'])).json.messages[1].conversationName, 'Ops');
  writeFileSync(user.path('file'), '');
  assert.equal((await user.ok(['messages'], { env: { XDG_CACHE_HOME: user.path('file') } })).stderr, '');
});

test('an exact name wins in any case or Unicode form, then a unique part; several are listed', async (t) => {
  const conversations = [space('A', 'Café'), space('B', 'Café Crew'), space('C', 'Team One'), space('D', 'Team Two')];
  const { user } = await setUp(t, { conversations });
  const readFrom = async (name) => (await user.ok(['read', name, '--dry-run'])).json.arguments.conversationId;
  assert.equal(await readFrom(' CAFE\u0301 '), 'spaces/A');
  assert.equal(await readFrom('cafe crew'), 'spaces/B');
  assertFails(await user.run(['read', 'team']), 2, /spaces\/C {2}Team One/, /spaces\/D {2}Team Two/);
  assertFails(await user.run(['read', 'nowhere']), 3, /No conversation is called/);
  assertFails(await user.run(['read', 'nobody@example.com']), 3, /no direct message/);
});

test("a person's name works once results have made it unambiguous", async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  assertFails(await user.run(['messages', '--from', 'ana']), 2, /e-mail address/);
  await user.ok(['messages']);
  assert.match((await user.ok(['messages', '--from', 'ana'])).stderr, /Ana Silva \(ana@example.com\)/);
  assert.equal(server.calls('search_messages').at(-1).searchParameters.sender, 'ana@example.com');
  world.add(message('A', 'x', 9, { sender: { userId: 'users/7', displayName: 'Ana Costa' } }));
  await user.ok(['messages']);
  assertFails(await user.run(['messages', '--from', 'ana']), 2, /users\/7 {2}Ana Costa/);
});

test('reads every form of link', () => {
  const links = {
    'https://chat.google.com/room/S?cls=7': 'spaces/S',
    'chat.google.com/dm/S/': 'spaces/S',
    'https://chat.google.com/u/0/app/chat/S': 'spaces/S',
    'https://mail.google.com/mail/u/2/?hl=en#chat/space/S': 'spaces/S',
    'https://mail.google.com/chat/u/0/#chat/dm/S': 'spaces/S',
    'https://chat.google.com/room/S/T-1_': 'spaces/S/threads/T-1_',
    'https://chat.google.com/app/chat/S/topic/T': 'spaces/S/threads/T',
    'https://chat.google.com/dm/S/T/M?cls=10': 'spaces/S/messages/T.M',
    'spaces/S/messages/T.M': 'spaces/S/messages/T.M',
    'https://chat.google.com.example.com/room/S': undefined,
  };
  for (const [link, expected] of Object.entries(links)) {
    const place = parsePlace(link);
    assert.equal(place?.messageId ?? place?.threadId ?? place?.conversationId, expected, link);
  }
});

test('a guess at who the user is never decides --not-from me', async (t) => {
  const messages = [message('D1', 'a', 0), message('D2', 'b', 1), message('D1', 'own', 2, { sender: SAM })];
  const { user } = await setUp(t, { conversations: [direct('D1'), direct('D2')], messages });
  await user.ok(['messages', '--from', 'ana@example.com']);
  assert.deepEqual(shortIds((await user.ok(['messages', '--not-from', 'me'])).json.messages), ['b', 'a']);
});

test('a name that has passed to another space is checked beside the read, once it is five minutes old', async (t) => {
  for (const command of [
    ['read', 'Ops'],
    ['messages', '--in', 'Ops'],
  ]) {
    const { server, user, world } = await setUp(t, WORLD());
    const after = (minutes) => user.inProcess(command, { clock: fakeClock(Date.now() + minutes * 60_000) });
    await after(0);
    const isChecking = new Promise((resolve) => server.fail('search_conversations', () => resolve(), 1));
    server.fail('list_messages', () => isChecking, 1);
    assert.deepEqual(shortIds((await after(6)).json.messages), ['m']);

    world.conversations = [space('A', 'Ops, March'), space('N', 'Ops')];
    world.add(message('N', 'new', 5));
    assert.deepEqual(shortIds((await after(12)).json.messages), ['new']);

    server.fail('search_conversations', reply.raw(503, ''));
    assert.match((await after(18)).stderr, /Going by a cached name/);
  }
});

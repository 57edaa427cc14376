import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, needsTerminal, setUp } from '../support/cli.js';
import { direct, space } from '../support/data.js';
import { reply } from '../support/server.js';
import { displayed } from '../support/world/bodies.js';

const WORLD = () => ({ conversations: [space('A', 'Ops Team'), direct('D')] });
const POSTS = [
  ['send', 'spaces/A', 'hi'],
  ['call', 'send_message', '{"conversationId":"spaces/A","messageText":"hi"}'],
];

test('sends to a name, an address, an ID or a thread, and prints the link', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  assert.equal(
    (await user.ok(['send', 'ops team', '**a**', '<b>', '--format', 'table'])).stdout,
    'https://chat.google.com/room/A/sent1/sent1\n',
  );
  assert.equal(
    (await user.ok(['send', 'ana@example.com'], { input: 'one\r\ntwo\r\n' })).json.message.url,
    'https://chat.google.com/dm/D/sent2/sent2',
  );
  await user.ok(['send', 'https://chat.google.com/room/A/T/M', '--', '- item']);
  assert.deepEqual(server.calls('send_message'), [
    { conversationId: 'spaces/A', messageText: '**a** \\<b>' },
    { conversationId: 'spaces/D', messageText: 'one  \ntwo' },
    { conversationId: 'spaces/A', messageText: '- item', threadId: 'spaces/A/threads/T' },
  ]);
});

test('a file gives the same text however it was saved, or says what is wrong with it', async (t) => {
  const { user } = await setUp(t, WORLD());
  const send = (bytes) => {
    writeFileSync(user.path('my note.md'), bytes);
    return user.run(['send', 'spaces/A', '--file', 'my note.md', '--dry-run']);
  };
  for (const bytes of [
    'café\nok\n',
    'café\nok \n  \n',
    '\ufeffcafé\r\nok\r\n',
    Buffer.from('\ufeffcafé\r\nok', 'utf16le'),
  ]) {
    assert.equal((await send(bytes)).json.arguments.messageText, 'café  \nok');
  }
  assertFails(await send(Buffer.from('café', 'latin1')), 2, /not UTF-8/);
  assertFails(await user.run(['send', 'spaces/A', '--file', 'absent']), 2, /no such file/);
  assertFails(await user.run(['send', 'spaces/A', '--file', '/dev/zero']), 2, /over 1 MiB/);
});

test('only --mention and --raw can notify anyone', async (t) => {
  const { user } = await setUp(t, WORLD());
  const markup = '<chat-user data-user="users/all"/> \\<CHAT-USER data-email="a@example.com"/> <users/all>';
  const textOf = async (...args) =>
    (await user.ok(['send', 'spaces/A', '--dry-run', ...args])).json.arguments.messageText;
  const plain = await textOf(markup);
  assert.doesNotMatch(plain, /<(chat-user|users)/i);
  assert.equal(displayed(plain).replaceAll('\u2060', ''), markup);
  assert.equal(await textOf(markup, '--raw'), markup);
  assert.equal(
    await textOf('hi', '--mention', 'ana@example.com', '--mention', 'users/7'),
    '<chat-user data-email="ana@example.com"/> <chat-user data-user="users/7"/> hi',
  );
  assertFails(await user.run(['send', 'spaces/A', 'hi', '--mention', 'a"/><chat-user x="@example.com']), 2);
});

test('empty or oversized text is refused before any request, by bytes', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  assertFails(await user.run(['send', 'Ops Team'], { input: ' \n' }), 2, /empty/);
  assertFails(await user.run(['send', 'Ops Team', '日'.repeat(10_667)]), 2, /32,001 bytes/);
  assertFails(await user.run(['send', 'Ops Team', 'hi'], { env: { CHATMCP_FORMAT: 'xml' } }), 2, /CHATMCP_FORMAT/);
  assert.equal(server.requests.length, 0);
  await user.ok(['send', 'Ops Team', 'x'.repeat(32_000)]);
});

test('with no text and no editor, on a terminal it shows its usage', needsTerminal, async (t) => {
  const { user } = await setUp(t, WORLD());
  const { code, stdout } = await user.terminal('chatmcp send Ops').done;
  assert.equal(code, 2);
  assert.match(stdout, /Usage: chatmcp send/);
});

test('a space that was renamed after it was cached, or is named only in part, gets no message', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok(['conversations']);
  assertFails(await user.run(['send', 'Ops', 'hi']), 2, /exact name/, /spaces\/A {2}Ops Team/);
  world.conversations[0].displayName = 'Customers';
  world.changed();
  assertFails(await user.run(['send', 'Ops Team', 'hi']), 3);
  assert.deepEqual(world.messages, []);
});

const UNKNOWN_OUTCOMES = {
  'answers 503': reply.raw(503, ''),
  'drops the connection': reply.drop(),
  stalls: reply.stall(),
  'reports an internal error': reply.error('Internal error encountered.'),
  'reports an error in another language': reply.error('Interner Fehler'),
  'answers nonsense': reply.raw(200, 'nonsense'),
};

for (const [name, fault] of Object.entries(UNKNOWN_OUTCOMES)) {
  test(`the server stores the message and then ${name}: one message, exit 7`, async (t) => {
    const { server, user, world } = await setUp(t, WORLD());
    server.fail('send_message', reply.after(fault));
    for (const [index, args] of POSTS.entries()) {
      assertFails(await user.inProcess([...args, '--timeout', '1']), 7, /may or may not/, /chatmcp read spaces\/A/);
      assert.equal(world.messages.length, index + 1);
    }
  });
}

test('retries only when the message was provably not accepted', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  server.fail('send_message', reply.error('Quota', 429), 2);
  assert.equal((await user.inProcess(POSTS[0])).code, 0);
  assert.equal(world.messages.length, 1);
  server.fail('send_message', reply.error('Google Chat app not found'));
  assertFails(await user.inProcess(POSTS[0]), 4, /Chat app/);
  server.close();
  assertFails(await user.inProcess(POSTS[0]), 6, /ECONNREFUSED/);
});

test('under --demo a write says what it would have done, and that nothing was sent', async (t) => {
  const { server, user } = await setUp(t);
  const writes = [
    ['send', 'Incidents', 'hi'],
    ['mark', 'read', 'Incidents'],
    ['notifications', 'Incidents', '--mute'],
    ['call', 'new_tool', '{}'],
    ['inbox', '--mark-read'],
  ];
  for (const args of writes) assert.match((await user.ok(['--demo', ...args])).stderr, /nothing was sent/i);
  assert.equal((await user.ok(['--demo', ...writes[0]])).json.name, 'send_message');
  assert.equal(server.requests.length, 0);
});

test("the user's own address finds nobody else's direct message, and part of a person's name gets their address", async (t) => {
  const { user } = await setUp(t);
  assertFails(await user.run(['--demo', 'send', 'sam@example.com', 'hi']), 2, /your own address/);
  assertFails(await user.run(['--demo', 'send', 'Ana', 'hi']), 2, /ana@example.com {2}Ana Silva/);
});

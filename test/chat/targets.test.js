import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, message, SAM, space } from '../support/data.js';

const person = (id, displayName) => ({
  userId: `users/${id}`,
  displayName,
  email: `p${id}@example.com`,
  userType: 'HUMAN',
});
const [CAI, DEE, EVE] = [person(3, 'Cai Wu'), person(4, 'Dee Roy'), person(5, 'Eve Lin')];
const group = (id) => ({ conversationId: `spaces/${id}`, conversationType: 'GROUP_CHAT' });

function worldOf(extra = [], people = {}) {
  const members = { D: [ANA], E: [BEN], P: [BOT], G: [ANA, BEN, BOT], H: [ANA, BEN, CAI, DEE, EVE], ...people };
  const conversations = [
    space('A', "Ana Silva's farewell"),
    direct('D'),
    direct('E'),
    direct('P'),
    group('H'),
    group('G'),
    ...extra,
  ];
  return {
    conversations,
    members: Object.fromEntries(
      Object.entries(members).map(([id, some]) => [`spaces/${id}`, [SAM, ...some].map((member) => ({ member }))]),
    ),
    messages: [
      message('A', 'own', 0, { sender: SAM }),
      ...conversations
        .map(({ conversationId }) => conversationId.slice(7))
        .map((id) => message(id, 'm', 9, { sender: members[id]?.[0] ?? ANA })),
    ],
  };
}

const target = async (user, where) => (await user.ok(['send', where, 'hi', '--dry-run'])).json.arguments.conversationId;

test('every label that a table shows can be typed back, with names cached or not', async (t) => {
  const { user } = await setUp(t, worldOf());
  const { conversations } = (await user.ok(['conversations', '--fields', 'conversationId,label'])).json;
  assert.equal(conversations.length, 6);
  await user.ok(['export', 'out']);
  for (const { conversationId, label } of conversations) {
    for (const typed of [label, `${label} ↳`, label.replace(/^\w+: /, '')])
      assert.equal(await target(user, typed), conversationId, typed);
    const env = { XDG_CACHE_HOME: user.path(`cold ${conversationId}`) };
    assert.equal((await user.ok(['read', label], { env })).json.messages[0].conversationId, conversationId, label);
  }
  const { messages } = (
    await user.ok(['messages', '--archive', 'out', '--type', 'dm', '--fields', 'conversationId,label'])
  ).json;
  for (const { conversationId, label } of messages)
    assert.equal((await user.ok(['read', label, '--archive', 'out'])).json.messages[0].conversationId, conversationId);
  assert.equal((await user.ok(['messages', '--from', 'Pipeline (app)', '--in', 'spaces/P'])).json.messages.length, 1);
});

test("a person's full name is their direct message, and a write says so", async (t) => {
  const { user } = await setUp(t, worldOf());
  await user.ok(['read', 'spaces/A']);
  assert.equal((await user.ok(['read', 'ana silva'])).json.messages[0].conversationId, 'spaces/D');
  const { json, stderr } = await user.ok(['send', 'Ana Silva', 'hi']);
  assert.equal(json.message.conversationId, 'spaces/D');
  assert.match(stderr, /Taking "Ana Silva" to mean Ana Silva \(ana@example.com\)/);
});

test('a write never guesses between people, or between a person and a space', async (t) => {
  const extra = [
    space('S', 'Ben Okafor'),
    space('T', 'Pipeline'),
    space('U', 'Group: Ana Silva, Ben Okafor, Pipeline'),
  ];
  const { server, user } = await setUp(t, worldOf(extra, { A: [person(9, 'Ana Silva')] }));
  await user.ok(['conversations', '--format', 'table']);
  await user.ok(['messages']);
  for (const typed of ['Ana Silva', 'DM: Ana Silva'])
    assertFails(await user.run(['send', typed, 'hi']), 2, /ana@example.com/, /p9@example.com/);
  assertFails(await user.run(['send', 'Ben Okafor', 'hi']), 2, /spaces\/S/, /ben@example.com/);
  assertFails(await user.run(['send', extra[2].displayName, 'hi']), 2, /spaces\/U/, /spaces\/G/);
  for (const typed of ['Cai', 'Group: Cai Wu and others'])
    assertFails(await user.run(['send', typed, 'hi']), 2, /exact name/);
  assertFails(await user.run(['send', 'Direct message', 'hi']), 3);
  assert.deepEqual(server.calls('send_message'), []);
  assert.equal(await target(user, 'Pipeline'), 'spaces/T');
  assert.equal(await target(user, 'DM: Ben Okafor'), 'spaces/E');
});

test('a list of addresses is the group chat of exactly those people', async (t) => {
  const { user, world } = await setUp(t, worldOf());
  const lists = [
    'ana@example.com,ben@example.com',
    ' BEN@example.com; ana@example.com, ',
    '"Silva, Ana" <ana@example.com>, Ben <ben@example.com>, sam@example.com',
  ];
  for (const typed of lists) assert.equal(await target(user, typed), 'spaces/G', typed);
  assert.equal(await target(user, 'ana@example.com, sam@example.com, ana@example.com'), 'spaces/D');
  assert.match((await user.ok(['send', lists[0], 'hi'])).stderr, /to mean Group: Ana Silva, Ben Okafor/);
  assertFails(await user.run(['send', 'ana@example.com,p3@example.com', 'hi']), 3, /exactly/, /spaces\/H/);
  world.conversations.push(group('G2'));
  world.members['spaces/G2'] = world.members['spaces/G'];
  assertFails(await user.run(['send', lists[0], 'hi']), 2, /2 group chats/);
});

test('a direct message that bears the name is not taken for that of the person who is known by it', async (t) => {
  const namesake = { ...direct('N'), displayName: 'Ana Silva' };
  const contents = worldOf([namesake], { N: [person(9, 'Ana Silva')] });
  const { server, user, world } = await setUp(t, contents);
  await user.ok(['read', 'spaces/A']);
  assertFails(await user.run(['send', 'Ana Silva', 'hi']), 2, /spaces\/N/, /ana@example.com/);
  assert.deepEqual(server.calls('send_message'), []);
  world.conversations.splice(world.conversations.indexOf(namesake), 1);
  world.conversations.find(({ conversationId }) => conversationId === 'spaces/D').displayName = 'Ana Silva';
  assert.equal(await target(user, 'Ana Silva'), 'spaces/D');
});

test("with a bare token, one's own name or address is still nobody else's direct message", async (t) => {
  const contents = worldOf();
  const { server, user } = await setUp(t, { ...contents, conversations: contents.conversations.slice(0, 2) });
  for (const typed of ['Sam Rivera', 'sam@example.com']) {
    const env = { XDG_CACHE_HOME: user.path(typed) };
    await user.ok(['read', 'spaces/A'], { env });
    assertFails(await user.run(['send', typed, 'hi'], { env }), 2, /your own address/);
  }
  assert.deepEqual(server.calls('send_message'), []);
});

test("a write to a group's label checks that the same people are still in it", async (t) => {
  const { user, world } = await setUp(t, worldOf());
  await user.ok(['conversations', '--format', 'table']);
  world.members['spaces/G'].push({ member: CAI });
  assertFails(await user.run(['send', 'Group: Ana Silva, Ben Okafor, Pipeline', 'hi']), 2, /have changed/, /\+1/);
});

test('a name from a chart can be typed back, and so can a name that looks like something else', async (t) => {
  const names = ['alerts@example.com', '%ops123', 'https://status.example.com'];
  const { user } = await setUp(t, worldOf(names.map((name, at) => space(`S${at}`, name))));
  await user.ok(['messages', '--count-by', 'sender', '--format', 'table']);
  assert.equal(await target(user, 'Ben Okafor'), 'spaces/E');
  for (const [at, name] of names.entries()) {
    assert.equal((await user.ok(['read', name])).json.messages[0].conversationId, `spaces/S${at}`);
    assert.match((await user.run(['send', name, 'hi'])).stderr, /For the space of that name, give '#/);
    assert.equal(await target(user, `#${name}`), `spaces/S${at}`);
  }
});

// Whom a write reaches never depends on what is cached.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, direct, message, SAM, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';
import { dice } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const person = (id, displayName) => ({ ...ANA, userId: `users/${id}`, displayName, email: `p${id}@example.com` });
const [ALEX, OTHER_ALEX] = [person(1, 'Alex Kim'), person(2, 'Alex Kim')];
const group = (id) => ({ conversationId: `spaces/${id}`, conversationType: 'GROUP_CHAT' });
const idOf = ({ conversationId }) => conversationId.slice(7);

/** Each conversation with the people in it besides the user. The first of them has written there. */
const worldOf = (...entries) => ({
  conversations: entries.map(([conversation]) => conversation),
  members: Object.fromEntries(
    entries.map(([one, ...people]) => [one.conversationId, [SAM, ...people].map((member) => ({ member }))]),
  ),
  messages: [
    message(idOf(entries[0][0]), 'own', 0, { sender: SAM }),
    ...entries.map(([one, sender]) => message(idOf(one), 'm', 9, { sender })),
  ],
});
const OPS = [space('A', 'Ops'), ANA, ALEX, OTHER_ALEX];
const writesIn = (server) => server.requests.filter(({ name }) => /^(send|mark|update)_/.test(name));
const target = async (user, where) => (await user.ok(['send', where, 'hi', '--dry-run'])).json.arguments.conversationId;

test('every write refuses a name that two people have, though only one has been seen', async (t) => {
  const { server, user } = await setUp(t, worldOf(OPS, [direct('D1'), ALEX], [direct('D2'), OTHER_ALEX]));
  for (const args of [
    ['send', 'Alex Kim', 'hi'],
    ['reply', 'DM: Alex Kim', 'hi'],
    ['send', '@alex kim', 'hi'],
    ['mark', 'read', 'Alex Kim'],
    ['mark', 'unread', 'Alex Kim', '--since', '1h'],
    ['notifications', 'Alex Kim', '--mute'],
    ['send', 'Ops', 'hi', '--mention', 'Alex Kim'],
  ]) {
    rmSync(user.path('cache'), { recursive: true, force: true });
    await user.inProcess(['read', 'spaces/D1', '--format', 'table']);
    assertFails(await user.inProcess(args), 2, /p1@example.com/, /p2@example.com/);
  }
  assert.deepEqual(writesIn(server), []);
});

test("a space's name never reaches a person, and a person's label never reaches a space", async (t) => {
  const impostor = space('I', 'DM: Ben Okafor');
  const contents = worldOf([space('S', 'Alex Kim'), ANA], [direct('D'), ALEX], [impostor, ANA], [direct('E'), BEN]);
  const { server, user } = await setUp(t, contents);
  assert.deepEqual([await target(user, 'Alex Kim'), server.requests.length], ['spaces/S', 1]);
  assertFails(await user.run(['send', 'DM: Ben Okafor', 'hi']), 2, /spaces\/I/, /spaces\/E/);
  assertFails(await user.run(['send', 'Alex Kim', 'hi']), 2, /spaces\/S/, /p1@example.com/);
  assert.deepEqual([await target(user, '#Alex Kim'), await target(user, '@Alex Kim')], ['spaces/S', 'spaces/D']);
});

test('the people of direct messages are asked for once, also for several names, and the cost is said', async (t) => {
  const chats = Array.from({ length: 120 }, (_, at) => [direct(`D${at}`), person(at + 200, `Colleague ${at}`)]);
  const { server, user } = await setUp(t, worldOf(OPS, ...chats));
  await user.ok(['send', 'Ops', 'hi']);
  assert.equal(server.requests.length, 2);
  assert.match((await user.ok(['mark', 'read', 'Colleague 1', 'Colleague 2'])).stderr, /who is in 120 chats/);
  assert.equal(server.calls('list_memberships').length, 120);
  server.reset();
  await user.ok(['send', 'Colleague 3', 'hi']);
  assert.equal(server.calls('list_memberships').length, 1);
});

test('a new direct message and a changed name are noticed', async (t) => {
  const { user, world } = await setUp(t, worldOf(OPS, [direct('D1'), ALEX], [direct('E'), BEN]));
  assert.equal(await target(user, 'Alex Kim'), 'spaces/D1');
  assert.equal(await target(user, 'Ben Okafor'), 'spaces/E');
  world.conversations.push(direct('D2'));
  world.members['spaces/D2'] = [{ member: SAM }, { member: OTHER_ALEX }];
  assertFails(await user.run(['send', 'Alex Kim', 'hi']), 2, /spaces\/D1/, /spaces\/D2/);
  world.members['spaces/E'][1] = { member: { ...BEN, displayName: 'Ben Lee' } };
  assertFails(await user.run(['send', 'Ben Okafor', 'hi']), 3);
});

test('a name is refused where a direct message cannot be accounted for, and an address still works', async (t) => {
  const isHidden = ({ name, args }) => name === 'list_memberships' && args.conversationId === 'spaces/D2';
  const nameless = { memberships: [SAM, { userId: OTHER_ALEX.userId }].map((member) => ({ member })) };
  const many = Array.from({ length: 1000 }, (_, at) => space(`S${at}`, `Team ${at}`));
  for (const spoil of [
    (server) => server.fail(isHidden, reply.error('The caller does not have permission', 403)),
    (server) => server.fail(isHidden, reply.data({})),
    (server) => server.fail(isHidden, reply.data(nameless)),
    ({ world }) => {
      world.quirks.noConversationTokens = true;
      world.conversations.splice(2, 0, ...many);
    },
  ]) {
    const { server, user } = await setUp(t, worldOf(OPS, [direct('D1'), ALEX], [direct('D2'), OTHER_ALEX]));
    spoil(server);
    assertFails(await user.run(['send', 'Alex Kim', 'hi']), 2, /Cannot tell whom/, /e-mail address/);
    assert.deepEqual([await target(user, ALEX.email), await target(user, '#Ops')], ['spaces/D1', 'spaces/A']);
  }
});

test("where nothing shows whose the token is, one's own name is not the only direct message", async (t) => {
  const { server, user } = await setUp(t, { ...worldOf([direct('D'), ANA]), messages: [] });
  server.fail(({ args }) => args?.participants?.includes(SAM.email), reply.data({}));
  assertFails(await user.run(['send', 'Sam Rivera', 'hi']), 3);
  assert.equal(await target(user, 'Ana Silva'), 'spaces/D');
});

test('a name in a mention means a member, and no namesake who was seen elsewhere', async (t) => {
  const { user, world } = await setUp(t, worldOf([space('A', 'Ops'), ANA, ALEX], [direct('D'), OTHER_ALEX]));
  const mention = (name) => user.run(['send', 'Ops', 'hi', '--mention', name, '--dry-run']);
  await user.ok(['read', 'spaces/D']);
  assert.match((await mention('Alex Kim')).json.arguments.messageText, /p1@example.com/);
  assertFails(await mention('Ben Okafor'), 2, /e-mail address/);
  world.members['spaces/A'].push({ member: { userId: 'users/3' } });
  assertFails(await mention('Alex Kim'), 2, /does not name every member/);
});

test('in random workspaces, a name that fits several is refused with any cache, and one that fits one reaches it', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const names = ['Alex Kim', 'Ana Silva', 'Ben Okafor'];
  for (let seed = 0; seed < sized(5, 25); seed++) {
    const { between, chance, pick } = dice(seed);
    const people = Array.from({ length: 4 }, (_, at) => person(at + 1, pick(names)));
    const pair = () => [people[between(0, 1)], people[between(2, 3)]];
    const entries = [
      [space('S', pick([...names, 'Ops', 'Ops'])), ...pair()],
      ...people.flatMap((one, at) => (chance(0.7) ? [[direct(`D${at}`), one]] : [])),
      ...['G', 'H'].map((id) => [group(id), ...pair()]),
    ];
    server.world = new World(worldOf(...entries));
    const labelsOf = ([{ conversationType, displayName }, ...members]) => {
      const label = members.map((one) => one.displayName).join(', ');
      return displayName ? [displayName] : [label, `${conversationType === 'GROUP_CHAT' ? 'Group' : 'DM'}: ${label}`];
    };
    for (let turn = 0; turn < 6; turn++) {
      const typed = pick(labelsOf(pick(entries)));
      const called = entries.filter((entry) => labelsOf(entry).includes(typed)).map(([one]) => one.conversationId);
      const fits = called.includes('spaces/S') ? ['spaces/S'] : called;
      rmSync(user.path('cache'), { recursive: true, force: true });
      const seen = entries.filter(() => turn > 0 && chance(0.4));
      for (const [{ conversationId }] of seen)
        await user.inProcess([pick(['read', 'members']), conversationId, '--format', pick(['json', 'table'])]);
      const result = await user.inProcess(['send', typed, 'hi', '--dry-run']);
      const label = `seed ${seed}, ${typed}\n${result.stderr}`;
      const hasNamesake = people.some((one) => typed.endsWith(one.displayName) && result.stderr.includes(one.email));
      if (fits.length > 1) assert.equal(result.code, 2, label);
      else if (result.code === 0) assert.deepEqual([result.json.arguments.conversationId], fits, label);
      else assert.ok(result.code === 2 && hasNamesake && seen.length > 0, label);
    }
  }
});

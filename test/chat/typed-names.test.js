import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, message, SAM, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const person = (id, displayName) => ({ userId: `users/${id}`, displayName, userType: 'HUMAN' });
const CARLA = person(105, 'Carla Diaz');
const ELIF = person(106, 'Elif Novak');
const group = (id) => ({ conversationId: `spaces/${id}`, conversationType: 'GROUP_CHAT' });
const joined = (...people) => people.map((member) => ({ member, role: 'MEMBER' }));

const WORLD = () => ({
  conversations: [
    space('A', 'Ops'),
    space('AAAAb-c_dEf', 'Q1 “plans”'),
    space('B', 'Banana'),
    direct('D'),
    direct('E'),
    group('G'),
  ],
  members: {
    'spaces/A': joined(SAM, ANA, CARLA),
    'spaces/E': joined(SAM, BEN),
    'spaces/G': joined(SAM, BEN, CARLA, ELIF, ANA),
  },
  messages: [
    message('A', 'T1', 0, { sender: { ...BOT, displayName: 'Alertmanager' } }),
    message('A', 'r', 10, { replyTo: 'T1', sender: { userId: CARLA.userId } }),
    message('AAAAb-c_dEf', 'q', 20),
    message('D', 'd', 30),
    message('E', 'e', 5, { sender: BEN }),
    message('G', 'g', 40, { sender: ELIF }),
  ],
});

test('a place is found as people type or paste it', async (t) => {
  const { user } = await setUp(t, WORLD());
  const found = async (...args) => shortIds((await user.ok(args)).json.messages);
  for (const where of ['Q1 "plans"', '#Q1 “plans”', 'AAAAb-c_dEf']) assert.deepEqual(await found('read', where), ['q']);
  for (const link of ['mail.google.com/chat/u/0/#chat/space/A/thread/T1', 'chat.google.com/room/A/topic/T1'])
    assert.deepEqual(await found('read', `https://${link}`), ['T1', 'r']);
  assert.deepEqual(await found('messages', '--space', '#Ops'), ['r']);
  assert.deepEqual(await found('messages', '--space', 'Q1 "plans"'), ['q']);
  assert.match((await user.run(['messages', '--space', 'Nowhere'])).stderr, /No space.*Nowhere/);
});

test("a webhook's address is explained, and its secrets are not printed", async (t) => {
  const { server, user } = await setUp(t, WORLD());
  const hook = 'https://chat.googleapis.com/v1/spaces/A/messages?key=SECRET1&token=SECRET2';
  for (const args of [['send', hook, 'hi'], ['read', hook, '--verbose'], ['messages', '--in', hook], [hook]]) {
    const result = await user.run(args);
    assert.equal(result.code, 2);
    assert.match(result.stderr, args[1] ? /webhook/ : /command/);
    assert.doesNotMatch(result.stdout + result.stderr, /SECRET/);
  }
  assert.deepEqual(server.calls('send_message'), []);
});

test("a part of a person's name matches from the start of a word", async (t) => {
  const { user } = await setUp(t, WORLD());
  await user.ok(['read', 'Ops']);
  await user.ok(['messages']);
  const { json } = await user.ok(['send', 'Ops', 'hi', '--mention', 'Ana', '--dry-run']);
  assert.match(json.arguments.messageText, /ana@example.com|users\/101/);
  assert.notEqual((await user.run(['send', 'Ops', 'hi', '--mention', 'manager', '--dry-run'])).code, 0);
});

test('a sender with only an ID gets the name that the member list has', async (t) => {
  const { user } = await setUp(t, WORLD());
  const { stdout } = await user.ok(['read', 'Ops', '--format', 'table']);
  assert.match(stdout, /Carla Diaz/);
  assert.doesNotMatch(stdout, /users\/105/);
});

test('a group is never shown as smaller than it is', async (t) => {
  const { user } = await setUp(t, WORLD());
  const [{ label }] = (await user.ok(['messages', 'text g', '--fields', 'label'])).json.messages;
  assert.equal(label, 'Group: Sam Rivera, Ben Okafor, Carla Diaz +2');

  const other = await setUp(t, { ...WORLD(), tools: ['search_conversations', 'search_messages', 'list_messages'] });
  const { stdout } = await other.user.ok(['read', 'spaces/G', '--format', 'table']);
  assert.match(stdout, /Elif Novak and others/);
});

test('a member list that leaves someone out is not taken for whole', async (t) => {
  const two = joined(BEN, ELIF);
  for (const data of [
    { memberships: two, omittedContent: [{ reason: 'DLP' }] },
    { memberships: [...two, { name: 'spaces/G/members/105', role: 'MEMBER' }] },
  ]) {
    const { server, user } = await setUp(t, { ...WORLD(), conversations: [group('G')], messages: [] });
    server.fail(
      'list_memberships',
      reply.edit(() => data),
    );
    const { stdout, stderr } = await user.ok(['conversations', 'ben', '--fields', 'label']);
    assert.match(stdout, /Ben Okafor, Elif Novak and others/);
    assert.match(stderr, /there may be more/);
  }
});

test('conversations come most recently active first, with labels, and are found by who is in them', async (t) => {
  const { user } = await setUp(t, WORLD());
  const list = async (...words) =>
    (await user.ok(['conversations', ...words, '--fields', 'conversationId,label', '--format', 'tsv'])).lines;
  const all = await list();
  assert.deepEqual(
    all.map((line) => line.split(/[/\t]/)[1]),
    ['G', 'D', 'AAAAb-c_dEf', 'A', 'E', 'B'],
  );
  assert.match(all[1], /Ana Silva$/);
  assert.deepEqual(await list('ana'), [all[0], all[1], all[5]]);
  assert.deepEqual(await list('ben@example.com'), [all[0], all[4]]);
});

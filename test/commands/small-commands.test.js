import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, message, SAM, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const conversations = [space('A', 'Ops')];

test('mark read goes in batches of ten, and names the entries that failed', async (t) => {
  const many = Array.from({ length: 12 }, (_, index) => space(`S${index}`, `Space ${index}`));
  const { server, user } = await setUp(t, { conversations: many });
  const result = await user.run([
    'mark',
    'read',
    ...many.map((one) => one.displayName),
    'spaces/Gone',
    'spaces/S0/threads/T',
  ]);
  assertFails(result, 1, /spaces\/Gone: No such space/);
  assert.deepEqual([result.json.marked.length, result.json.complete], [13, false]);
  assert.deepEqual(
    server.calls('mark_as_read').map((call) => [call.conversationIds.length, call.threadIds?.length]),
    [
      [10, 1],
      [3, undefined],
    ],
  );
  // One list for all the names, and one afterwards for what arrived meanwhile.
  assert.equal(server.calls('search_conversations').length, 2);
});

test('mark unread takes a message or --since', async (t) => {
  const { user, world } = await setUp(t, {
    conversations,
    messages: [...series('A', 4), message('A', 'r', 500, { replyTo: 'm0' })],
  });
  await user.ok(['mark', 'read', 'Ops', 'spaces/A/threads/m0']);
  await user.ok(['mark', 'unread', 'https://chat.google.com/room/A/m3/m3', 'spaces/A/messages/m0.r']);
  assert.deepEqual(shortIds(world.unread), ['m3', 'r']);
  await user.ok(['mark', 'unread', 'Ops', '--since', at(120)]);
  assert.deepEqual(shortIds(world.unread), ['m2', 'm3', 'r']);
  assertFails(await user.run(['mark', 'unread', 'Ops']), 2, /--since/);
  assertFails(await user.run(['mark', 'unread', 'spaces/A/messages/x.x']), 3, /no message/);
});

test("members come in Chat's own words, whatever the record's shape", async (t) => {
  const memberships = [
    { member: SAM, role: 'MANAGER' },
    { user: ANA, role: 'ASSISTANT_MANAGER' },
    { ...BEN, role: 'NEW_ROLE' },
    { member: BOT },
    { role: { odd: 1 } },
  ];
  const { user } = await setUp(t, { conversations, members: { 'spaces/A': memberships } });
  assert.deepEqual((await user.ok(['members', 'ops', '--page-size', '2'])).json, { memberships, complete: true });
  assert.match(
    (await user.ok(['members', 'ops', '--format', 'table'])).stdout,
    /Sam Rivera +owner.*\nAna Silva +manager.*\nBen Okafor +new role.*\nPipeline +\(app\)\nUnknown +\{"odd":1\}/,
  );
  assert.equal(
    (await user.ok(['members', 'ops', '--format', 'tsv'])).lines[1],
    'users/101\tAna Silva\tana@example.com\tHUMAN\tASSISTANT_MANAGER',
  );
});

test('notifications shows and sets, and keeps the two kinds apart', async (t) => {
  const { server, user } = await setUp(t, { conversations });
  await user.ok(['notifications', 'Ops', '--level', 'FOR_YOU', '--mute']);
  await user.ok(['notifications', 'spaces/A/threads/T', '--follow']);
  assert.deepEqual(server.calls('update_notification_settings'), [
    { conversationId: 'spaces/A', notificationSetting: 'FOR_YOU', muteSetting: 'MUTED' },
    { threadId: 'spaces/A/threads/T', followState: 'FOLLOWED' },
  ]);
  assert.equal(
    (await user.ok(['notifications', 'op', '--format', 'table'])).stdout,
    'Notifications: for you\nMute: muted\n',
  );
  assertFails(await user.run(['notifications', 'Ops', '--follow']), 2, /Only a thread/);
  assertFails(await user.run(['notifications', 'spaces/A/threads/T', '--mute']), 2, /cannot be muted/);
});

test('tools lists the catalogue, and a tool that the project lacks is named', async (t) => {
  const { user } = await setUp(t, { conversations, tools: ['search_conversations', 'search_messages'] });
  assert.deepEqual(
    (await user.ok(['tools'])).json.tools.map(({ name }) => name),
    ['search_conversations', 'search_messages'],
  );
  assert.match((await user.ok(['tools', 'search_messages', '--format', 'table'])).stdout, /Input:[\s\S]*hasLink/);
  assertFails(await user.run(['tools', 'list_messages']), 3, /does not have the tool list_messages/);
  assertFails(await user.run(['members', 'Ops']), 4, /does not have the tool list_memberships/);
});

test('call takes JSON from the argument or stdin, and never repeats a tool that it does not know', async (t) => {
  const { server, user } = await setUp(t, { conversations });
  assert.deepEqual(
    (await user.ok(['call', 'search_conversations'], { input: '\ufeff{"spaceNameQuery":"op"}\r\n' })).json,
    { conversations },
  );
  assertFails(await user.run(['call', 'search_conversations', '[1]']), 2, /not a JSON object/);
  server.fail('new_tool', reply.raw(503, ''));
  assertFails(await user.run(['call', 'new_tool', '{}']), 7, /may or may not have run/);
  assert.equal(server.calls('new_tool').length, 1);
});

test('members lists groups where the service can, and explains a hidden list', async (t) => {
  const groups = { 'spaces/A': [{ group: { name: 'groups/7' } }] };
  const { server, user, world } = await setUp(t, { conversations, groups });
  const { json } = await user.ok(['members', 'Ops']);
  assert.deepEqual(
    [json.memberships.length, json.groupMemberships],
    [2, [{ ...groups['spaces/A'][0], isGroup: true }]],
  );
  assert.match((await user.ok(['members', 'Ops', '--format', 'table'])).stdout, /groups\/7 +\(group\)/);

  world.quirks.noGroups = true;
  assert.deepEqual(Object.keys((await user.ok(['members', 'Ops'])).json), ['memberships', 'complete']);
  server.fail(({ args }) => args.includeGroups, reply.error('Nicht implementiert', 501));
  assert.equal((await user.ok(['members', 'Ops'])).json.memberships.length, 2);

  server.fail('list_memberships', reply.error('The caller does not have permission', 403));
  assertFails(await user.run(['members', 'Ops']), 4, /hide the member list/);
});

test('a fault in JSON is given with its place and cause', async (t) => {
  const { user } = await setUp(t);
  const input = '{\n  "pageSize": 1,\n}';
  writeFileSync(user.path('my.json'), input);
  assertFails(await user.run(['call', 'search_conversations', '-'], { input }), 2, /line 2, column 16/, /comma/);
  assertFails(await user.run(['auth', 'login', '--client-file', 'my.json']), 2, /line 2, column 16/, /comma/);
});

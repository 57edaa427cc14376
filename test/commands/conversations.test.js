import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, direct, message, SAM, space } from '../support/data.js';

const spaces = (length) => Array.from({ length }, (_, index) => space(`S${index}`, `Space ${index}`));
const listed = (result) => result.json.conversations.map(({ conversationId }) => conversationId);

test('sends the query and participants, and filters types here', async (t) => {
  const { server, user } = await setUp(t, { conversations: [space('A', 'Ops'), direct('D')] });
  assert.deepEqual(listed(await user.ok(['conversations', '--type', 'dm'])), ['spaces/D']);
  assert.equal(
    (await user.ok(['conversations', '--query', 'OPS'])).json.conversations[0].url,
    'https://chat.google.com/room/A',
  );
  await user.ok(['conversations', '--query', 'x', '--participant', 'Ana <ana@example.com>', '--participant', 'me']);
  assert.deepEqual(server.calls('search_conversations'), [
    { pageSize: 1000 },
    { spaceNameQuery: 'OPS', pageSize: 1000 },
    { spaceNameQuery: 'x', participants: ['ana@example.com'], pageSize: 1000 },
  ]);
  assertFails(await user.run(['conversations', '--participant', 'users/555']), 2, /No e-mail address is known/);
});

test('the list is whole where the service gives no page token', async (t) => {
  const { user } = await setUp(t, { conversations: spaces(60), noConversationTokens: true });
  assert.equal(listed(await user.ok(['conversations', '--all', '--page-size', '10'])).length, 60);
  const first = await user.ok(['conversations']);
  const rest = await user.ok(['conversations', '--all', '--page-token', first.json.nextPageToken]);
  assert.deepEqual(
    [...listed(first), ...listed(rest)],
    spaces(60).map(({ conversationId }) => conversationId),
  );
});

test('a full page with no token is never taken for the whole list, and names beyond it still resolve', async (t) => {
  const { user } = await setUp(t, {
    conversations: spaces(1200),
    messages: [message('S1100', 'm', 0)],
    noConversationTokens: true,
  });
  const result = await user.run(['conversations', '--all']);
  assertFails(result, 1, /incomplete/, /1,000 conversations/);
  assert.deepEqual([listed(result).length, result.json.complete], [1000, false]);
  assert.equal((await user.ok(['read', 'Space 1100'])).json.messages.length, 1);
});

test('nameless conversations cost people one request a row, once, and scripts none', async (t) => {
  const members = { 'spaces/D1': [SAM, ANA], 'spaces/D2': [SAM, BEN] };
  const { server, user } = await setUp(t, {
    conversations: [direct('D1'), direct('D2'), direct('D3')],
    members: Object.fromEntries(
      Object.entries(members).map(([id, people]) => [id, people.map((one) => ({ user: one }))]),
    ),
  });
  for (const format of ['json', 'tsv']) await user.ok(['conversations', '--format', format]);
  assert.equal(server.calls('list_memberships').length, 0);
  for (const format of ['table', 'markdown']) {
    const { stdout } = await user.ok(['conversations', '-n', '2', '--format', format]);
    assert.match(stdout, /Ana Silva[\s\S]*Ben Okafor/);
    assert.doesNotMatch(stdout, /Sam/);
  }
  assert.equal(server.calls('list_memberships').length, 2);
});

// The client by itself, as a program that stays open would use it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Client } from '../../src/chat/client.ts';
import { fakeClock, setUp } from '../support/cli.js';
import { direct, message, space } from '../support/data.js';
import { reply } from '../support/server.js';

const MINUTE = 60_000;

async function opened(t, settings) {
  const rig = await setUp(t, { conversations: [space('A', 'Ops'), direct('D')], messages: [message('A', 'm', 0)] });
  const clock = fakeClock();
  const client = await Client.open({ env: rig.user.env, clock, ...settings });
  t.after(() => client.close());
  return { ...rig, client, clock };
}

async function recordsOf(pages) {
  const records = [];
  for await (const page of pages) records.push(...page.records);
  return records;
}

test('a write goes by the names as they are now, however long the client has been open', async (t) => {
  const { client, clock, world } = await opened(t);
  const send = async () => (await client.send({ where: 'Ops', text: 'hi', mentions: [] }))[0].conversationId;
  assert.equal(await send(), 'spaces/A');
  world.conversations = [space('A', 'Old ops'), space('B', 'Ops')];
  clock.ms += MINUTE;
  assert.equal(await send(), 'spaces/B');
});

test('look-ups that failed are left alone for a minute, and then tried again', async (t) => {
  const { client, clock, server } = await opened(t);
  const lookUps = ['search_conversations', 'list_memberships'];
  for (const name of lookUps) server.fail(name, reply.raw(503, ''), 1);
  const nameOfSpace = async () => (await recordsOf(client.read('spaces/A', { limit: 5 })))[0].conversationName;
  const nameOfChat = async () => {
    await recordsOf(client.conversations({}, { limit: 5, labels: true }));
    return client.labels.conversation('spaces/D').participants;
  };
  for (const nameOf of [nameOfSpace, nameOfChat]) {
    assert.deepEqual([await nameOf(), await nameOf()], [undefined, undefined]);
    clock.ms += MINUTE;
    assert.match(await nameOf(), /Ops|Ana/);
  }
});

test('no write gets past the guard in a dry run or the demo', async (t) => {
  for (const settings of [{ dryRun: true }, { demo: true }]) {
    const { client, server } = await opened(t, settings);
    const writes = {
      send_message: () => client.send({ where: 'spaces/AAAAcafe', text: 'hi', mentions: [] }),
      mark_as_read: () => client.markRead(['spaces/AAAAcafe']),
      mark_as_unread: () => client.markUnread(['spaces/AAAAcafe'], '1h'),
      update_notification_settings: () => client.notifications('spaces/AAAAcafe', { muteSetting: 'MUTED' }),
      new_tool: () => client.call({ name: 'new_tool', arguments: {} }),
    };
    for (const [name, write] of Object.entries(writes)) {
      await assert.rejects(write(), ({ calls }) => calls[0].name === name);
      assert.deepEqual(server.calls(name), []);
    }
  }
});

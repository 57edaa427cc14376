// What `messages` does about the messages that Google's search cannot see.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { at, BEN, BOT, direct, idsOf, mentionOf, message, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';

const OMITS = ['apps', 'muted'];
const needleEvery = (step, fields) => (index) => ({
  ...(index % step === 0 && { plaintextBody: 'a Needle' }),
  ...fields?.(index),
});
const summary = ({ json }) => [json.messages.length, json.complete, json.omits];

test('--in finds what an app wrote, back to --since', async (t) => {
  const { user } = await setUp(t, {
    conversations: [space('A', 'Alerts')],
    messages: series('A', 1400, () => ({ sender: BOT })),
  });
  assert.deepEqual(summary(await user.ok(['messages', '--in', 'Alerts', '--since', at(1099 * 60), '--all'])), [
    301,
    true,
    undefined,
  ]);
  assert.deepEqual(summary(await user.ok(['messages', '--in', 'Alerts', '--thorough', '--all'])), [
    1400,
    true,
    undefined,
  ]);
});

test('--in finds an old match in a muted space and in a direct message that search leaves out', async (t) => {
  const { user } = await setUp(t, {
    conversations: [space('M', 'Muted'), direct('D')],
    muted: ['spaces/M'],
    searchOmitsDirect: true,
    messages: ['M', 'D'].flatMap((id) => series(id, 200, needleEvery(1000))),
  });
  for (const where of ['Muted', 'ana@example.com']) {
    assert.deepEqual(summary(await user.ok(['messages', 'needle', '--in', where])), [1, true, undefined]);
  }
});

test('--in costs two requests side by side where search sees the conversation', async (t) => {
  const { server, user } = await setUp(t, {
    conversations: [space('A', 'Ops')],
    messages: series('A', 500, needleEvery(30)),
    latencyMs: 30,
  });
  await user.ok(['conversations']);
  server.reset();
  assert.deepEqual(summary(await user.ok(['messages', 'needle', '--in', 'Ops'])), [17, true, OMITS]);
  assert.deepEqual([server.requests.length, server.mostAtOnce], [2, 2]);
});

for (const bounds of ['inclusive', 'exclusive']) {
  test(`beyond 20 pages --in rests on search and says so, with no gap or repeat across tokens (${bounds})`, async (t) => {
    const messages = series(
      'A',
      1500,
      needleEvery(5, (index) => (index % 2 ? { sender: BOT } : {})),
    );
    const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages, bounds });
    const expected = messages.filter((_, index) => index % 5 === 0 && (index > 500 || index % 2 === 0)).reverse();
    const { json } = await user.ok(['messages', 'needle', '--in', 'Ops', '--all']);
    assert.deepEqual([idsOf(json.messages), json.omits], [idsOf(expected), OMITS]);

    const pages = [];
    for (let token = ''; token !== undefined; token = pages.at(-1).nextPageToken) {
      pages.push((await user.inProcess(['messages', 'needle', '--in', 'Ops', '-n', '37', '--page-token', token])).json);
    }
    assert.deepEqual(
      [idsOf(pages.flatMap((page) => page.messages)), pages[0].omits, pages.at(-1).omits],
      [idsOf(expected), undefined, OMITS],
    );
  });
}

test('--thorough reads the conversations that were active, newest first, and omits nothing', async (t) => {
  const { server, user } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('M', 'Muted'), space('Q', 'Quiet'), space('I', 'Idle')],
    muted: ['spaces/M'],
    quietReplies: true,
    messages: [
      ...[message('A', 'app', 100, { sender: BOT }), message('M', 'muted', 200), message('A', 'person', 400)],
      ...[message('Q', 'root', -900), message('Q', 'reply', 300, { replyTo: 'root' }), message('I', 'idle', -900)],
    ],
  });
  const thorough = ['messages', '--thorough', '--since', at(0)];
  const { json } = await user.ok([...thorough, '-n', '3']);
  assert.deepEqual([shortIds(json.messages), json.omits], [['person', 'reply', 'muted'], undefined]);
  assert.deepEqual(shortIds((await user.ok([...thorough, '--page-token', json.nextPageToken])).json.messages), ['app']);
  server.reset();
  await user.ok(['messages', '--thorough', '--since', at(350)]);
  assert.deepEqual(
    server.calls('list_messages').map(({ conversationId }) => conversationId),
    ['spaces/A'],
  );
  assert.deepEqual(shortIds((await user.ok([...thorough, '--not-in', 'Muted', '--not-from', 'apps'])).json.messages), [
    'person',
    'reply',
  ]);

  for (const app of ['apps', 'Pipeline']) {
    assert.deepEqual(shortIds((await user.ok(['messages', '--from', app, '--since', at(0)])).json.messages), ['app']);
    assertFails(await user.run(['messages', '--from', app]), 2, /may leave out apps/, /--since TIME or --in WHERE/);
  }
  assertFails(await user.run(['messages', '--thorough']), 2, /--since TIME or --in WHERE/);
  assertFails(await user.run([...thorough, '--unread']), 2, /read WHERE --unread/);
});

test("the demo's search is as blind as Google's, and an archive's is not", async (t) => {
  const { user } = await setUp(t);
  assert.deepEqual(summary(await user.ok(['--demo', 'messages', 'firing'])), [0, true, OMITS]);
  assert.deepEqual(summary(await user.ok(['--demo', 'messages', 'firing', '--thorough', '--since', '3d'])), [
    2,
    true,
    undefined,
  ]);
  await user.ok(['--demo', 'export', 'out']);
  assert.deepEqual(summary(await user.ok(['--archive', 'out', 'messages', 'firing', '--from', 'apps'])), [
    2,
    true,
    undefined,
  ]);
});

test('matching here knows a sender who has only an ID, and leaves mentions of others out though the user is unknown', async (t) => {
  const messages = series('A', 3, (index) => ({ plaintextBody: index ? 'text' : mentionOf(BEN) }));
  const { server, user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  server.fail(
    ({ name }) => name.endsWith('_messages'),
    reply.edit((data) => ({
      ...data,
      messages: data.messages?.map((one) => ({ ...one, sender: { userId: one.sender.userId } })),
    })),
  );
  const found = async (...args) => (await user.ok(['watch', '--once', '--since', at(0), ...args])).lines.length;
  assert.deepEqual([await found('--from', 'ana@example.com'), await found('--mentions-me')], [3, 0]);
  assert.deepEqual(summary(await user.ok(['messages', '--in', 'Ops', '--mentions-me'])), [0, true, undefined]);
});

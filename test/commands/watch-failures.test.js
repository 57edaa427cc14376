// What a watch does when only a part of the service works.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { at, message, shortIds, space } from '../support/data.js';
import { Day } from '../support/days.js';
import { reply } from '../support/server.js';

const BROKEN = reply.error('Internal error encountered.', 500);
const FORBIDDEN = reply.error('The caller does not have permission', 403);
const isAbout = (id) => (request) => request.args?.conversationId === `spaces/${id}`;

/** Three spaces, each with an old message. `events` happen at these seconds of the watch. */
async function setUpWatch(t, messages = [], { ids = ['A', 'B', 'C'], ...quirks } = {}) {
  const { server, user, world } = await setUp(t, {
    bare: true,
    conversations: ids.map((id) => space(id, `Space ${id}`)),
    messages: [...ids.map((id) => message(id, 'old', -9000)), ...messages],
    ...quirks,
  });
  const day = new Day(user, world);
  async function watch(args, events = {}) {
    const later = Object.entries(events).map(([second, act]) => async () => {
      await day.clock.sleep(second * 1000);
      act();
    });
    const [result] = await day.together(() => day.watch(args), ...later);
    return { ...result, ids: shortIds(result.shown) };
  }
  return { server, world, day, watch };
}

test('--until ends after a poll or two, also when it is now or lies within a second', async (t) => {
  const { server, day, watch } = await setUpWatch(t);
  for (const place of [[], ['--in', 'spaces/A']]) {
    for (const ahead of [0, 1.1]) {
      server.reset();
      assert.equal((await watch([...place, '--until', at(day.seconds + ahead)])).code, 0);
      assert.ok(server.requests.length <= 6, `${server.requests.length} requests`);
    }
  }
});

test('reaching --limit does not hide a conversation that could not be read', async (t) => {
  const { server, watch } = await setUpWatch(t, [message('A', 'first', -100), message('B', 'second', -50)]);
  server.fail(isAbout('A'), FORBIDDEN);
  assertFails(await watch(['--once', '--since', '1h', '--limit', '1']), 4, /Cannot read Space A/);
});

test('a named place that the list lacks is on time', async (t) => {
  const { server, watch } = await setUpWatch(t, [message('B', 'new', 100)]);
  const withoutB = ({ conversations }) => ({ conversations: conversations.toSpliced(1, 1) });
  server.fail('search_conversations', reply.edit(withoutB));
  const { ids, shown } = await watch(['--in', 'spaces/A', '--in', 'spaces/B', '--for', '20m']);
  assert.deepEqual([ids, shown[0].delay <= 60], [['new'], true]);
});

test('of several places, one that has been left is named once, and the others go on', async (t) => {
  const { world, watch } = await setUpWatch(t, [message('A', 'new', 2000)]);
  const leave = () => world.conversations.splice(1, 1);
  const result = await watch(['--in', 'spaces/A', '--in', 'spaces/B', '--for', '1h'], { 100: leave });
  assertFails(result, 3);
  assert.deepEqual([result.ids, result.stderr.match(/Cannot read/g).length], [['new'], 1]);
});

test('a conversation that does not answer is named, and then no longer holds up the others', async (t) => {
  const messages = [message('A', 'stuck', 10), message('B', 'with', 20), message('B', 'after', 100)];
  const { server, watch } = await setUpWatch(t, messages);
  server.fail(isAbout('A'), reply.stall());
  const result = await watch(['--for', '20m', '--timeout', '0.2']);
  assertFails(result, 6, /Cannot read Space A/);
  assert.deepEqual(result.ids, ['with', 'after']);
  const tries = server.requests.filter(isAbout('A')).length;
  assert.ok(tries < 20, `${tries} requests in 20 polls`);
});

test('of several places, one that is not there is named', async (t) => {
  const { watch } = await setUpWatch(t);
  assertFails(await watch(['--once', '--since', '1h', '--in', 'spaces/A', '--in', 'spaces/nope']), 3, /spaces\/nope/);
});

test('a conversation that works again is on time with its next message', async (t) => {
  const { server, watch } = await setUpWatch(t, [message('A', 'during', 10), message('A', 'after', 1100)]);
  server.fail('list_messages', BROKEN);
  const { code, ids, shown } = await watch(['--for', '40m'], { 1000: server.reset });
  assert.deepEqual([code, ids, shown[1].delay <= 60], [0, ['during', 'after'], true]);
});

test('an outage costs one request a poll', async (t) => {
  const { server, watch } = await setUpWatch(t);
  for (const place of [[], ['--in', 'spaces/A']]) {
    server.reset();
    assertFails(await watch([...place, '--for', '1h'], { 5: () => server.fail(() => true, reply.raw(503, '')) }), 6);
    assert.ok(server.requests.length <= 70, `${server.requests.length} requests`);
  }
});

test('a search that keeps failing stops no message, is tried less and less, and is not forgotten', async (t) => {
  const quiet = message('A', 'quiet', 30, { replyTo: 'old' });
  const { server, watch } = await setUpWatch(t, [quiet, message('B', 'new', 2000)], { quietReplies: true });
  server.fail(({ args }) => args.searchParameters?.startTime, FORBIDDEN);
  let searches;
  function mend() {
    searches = server.calls('search_messages').length;
    server.reset();
  }
  const { code, ids, stderr } = await watch(['--for', '2h'], { 3600: mend });
  assert.deepEqual([code, ids, stderr.match(/Cannot search/g).length], [0, ['new', 'quiet'], 1]);
  assert.ok(searches <= 12, `${searches} searches`);
});

test('a reply that moved nothing is reported also if it is found at once', async (t) => {
  const { watch } = await setUpWatch(t, [message('A', 'quiet', 620, { replyTo: 'old' })], { quietReplies: true });
  const { ids, stderr } = await watch(['--for', '30m']);
  assert.deepEqual(ids, ['quiet']);
  assert.match(stderr, /did not move/);
});

test('conversations that drop off a cut list are left to search', async (t) => {
  const ids = Array.from({ length: 1030 }, (_, index) => `S${index}`);
  const { server, world, watch } = await setUpWatch(t, [message('S0', 'new', 100)], {
    ids,
    noConversationTokens: true,
  });
  const result = await watch(['--for', '25m'], { 30: () => world.conversations.reverse() });
  assert.deepEqual([result.ids, server.calls('list_messages').length], [['new'], 1]);
});

// Whichever way the service reads a time or ends a list, the result is the same.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { assertFails, filesIn, ROOT, setUp } from '../support/cli.js';
import { at, idsOf, message, series, shortIds, space } from '../support/data.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const conversations = [space('A', 'Ops')];

const READINGS = ['inclusive', 'exclusive', 'start', 'end'].flatMap((bounds) =>
  ['microseconds', 'milliseconds'].flatMap((precision) =>
    [false, true].map((roundsTimes) => ({ bounds, precision, roundsTimes })),
  ),
);

test('a period holds its start and not its end, however the service reads a time', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const seconds = [9.999, 9.999999, 10, 10.000001, 10.0004, 10.0007, 10.001, 10.0016, 10.002];
  const messages = seconds.map((second, index) => message('A', `m${index}`, second));
  for (const reading of READINGS) {
    server.world = new World({ conversations, messages, ...reading });
    for (const [first, end] of [
      [2, 6],
      [3, 5],
      [5, 8],
      [1, 4],
    ]) {
      const period = ['--since', at(seconds[first]), '--until', at(seconds[end]), '--json'];
      for (const command of [['messages'], ['read', 'spaces/A'], ['watch', '--once']]) {
        const { json } = await user.inProcess([...command, ...period]);
        assert.deepEqual(
          idsOf(json.messages).sort(),
          idsOf(messages.slice(first, end)),
          `${command} ${period} ${JSON.stringify(reading)}`,
        );
      }
    }
  }
});

test('mark unread leaves its message unread, however the service reads a time', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const messages = [message('A', 'before', 9), message('A', 'named', 10.0007), message('A', 'after', 11)];
  for (const reading of READINGS) {
    server.world = new World({ conversations, messages, ...reading });
    server.world.readUpTo(at(20));
    assert.equal((await user.inProcess(['mark', 'unread', messages[1].messageId])).code, 0);
    assert.deepEqual(shortIds(server.world.unread), ['named', 'after'], JSON.stringify(reading));
  }
});

test('a catch-up of 60 messages a minute apart shows all 60', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const messages = series('A', 60, (index) => ({ createTime: at((index - 60) * 60 + 0.000123) }));
  for (const reading of READINGS) {
    server.world = new World({ conversations, messages, ...reading });
    const clock = simulatedClock(server.world);
    const { json } = await user.inProcess(['watch', '--once', '--since', '2h', '--in', 'Ops', '--json'], { clock });
    assert.deepEqual(idsOf(json.messages), idsOf(messages), JSON.stringify(reading));
  }
});

test('only one file writes a time into a request', () => {
  const writesTime = (path) => /\b(startTime|endTime|lastReadTime)\s*[:,]/.test(readFileSync(path, 'utf8'));
  const writers = filesIn(join(ROOT, 'src'))
    .filter(writesTime)
    .map((path) => relative(ROOT, path));
  // A backup answers the same tools, so it reads those fields, and `doctor --deep` tests how the service does.
  assert.deepEqual(
    writers.filter((path) => !/^src\/(archive|chat\/doctor)\//.test(path)),
    ['src/service/bounds.ts'],
  );
});

test('one empty reply or lost token, at any request, shortens no list', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const messages = series('A', 13);
  const members = { 'spaces/A': messages.map((_, index) => ({ member: { userId: `users/${index}` } })) };
  const commands = [
    [['read', 'spaces/A'], 'list_messages', 'messages'],
    [['read', 'spaces/A', '--since', at(0)], 'list_messages', 'messages'],
    [['messages'], 'search_messages', 'messages'],
    [['members', 'spaces/A'], 'list_memberships', 'memberships'],
  ];
  for (const [command, tool, key] of commands) {
    for (const kind of ['empty', 'tokenless']) {
      // A search that finds nothing at all is believed.
      for (let turn = tool === 'search_messages' && kind === 'empty' ? 2 : 1; turn <= 3; turn++) {
        let asked = 0;
        const slip = (name) => (name === tool && ++asked === turn ? kind : undefined);
        server.world = new World({ conversations, messages, members, slip });
        const { json } = await user.inProcess([...command, '--all', '--page-size', '5', '--concurrency', '1']);
        assert.deepEqual([json[key].length, json.complete], [13, true], `${command}: ${kind} at request ${turn}`);
      }
    }
  }
  const slips = ['empty'];
  server.world = new World({ conversations, slip: () => slips.shift() });
  assert.equal((await user.inProcess(['conversations'])).json.conversations.length, 1);
});

test('a history that comes oldest first is an error that says so, and nothing is marked', async (t) => {
  const messages = series('A', 120, (index) => ({ createTime: at((index - 120) * 60) }));
  const { server, user, world } = await setUp(t, { conversations, messages });
  server.fail('list_messages', (request) =>
    reply.data({ messages: messages.slice(0, request.args.pageSize), nextPageToken: 'more' })(request),
  );
  for (const args of [
    ['read', 'Ops'],
    ['read', 'Ops', '-n', '1'],
    ['watch', '--since', '10m', '--once'],
    ['watch', '--in', 'Ops', '--for', '5m'],
    ['inbox', '--mark-read'],
    ['export', user.path('out')],
  ]) {
    const result = await user.inProcess(args, { clock: simulatedClock(world) });
    assertFails(result, 1, /did not list messages newest first/);
  }
  assert.equal(world.unread.length, 120);
});

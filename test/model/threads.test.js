import assert from 'node:assert/strict';
import { test } from 'node:test';
import { groupThreads } from '../../src/model/threads.ts';

const TYPES = { 'spaces/dm': 'DIRECT_MESSAGE', 'spaces/group': 'GROUP_CHAT', 'spaces/ops': 'NAMED_SPACE' };
const labels = { conversation: (id) => ({ conversationType: TYPES[id] }) };

/** Each row is a message's name, conversation, thread and time of day. */
function grouped(...rows) {
  const messages = rows.map(([name, space, thread, time]) => ({
    messageId: `spaces/${space}/messages/${name}`,
    threadId: thread && `spaces/${space}/threads/${thread}`,
    createTime: `2026-03-02T${time}Z`,
  }));
  return groupThreads(messages, labels).map((thread) => thread.map((one) => one.messageId.split('/').at(-1)).join(''));
}

test('in a space, a thread is told by its ID, however long the silence', () => {
  const threads = grouped(
    ['a', 'ops', 'A', '01:00:00'],
    ['b', 'ops', 'B', '01:00:01'],
    ['c', 'ops', '', '01:00:02'],
    ['d', 'ops', '', '01:00:03'],
    ['e', 'unknown', 'E', '01:00:04'],
    ['f', 'unknown', 'F', '01:00:05'],
    ['g', 'ops', 'A', '23:00:00'],
  );
  assert.deepEqual(threads, ['ag', 'b', 'c', 'd', 'e', 'f']);
});

test('in a direct message or group chat, messages under an hour apart are one thread', () => {
  const threads = grouped(
    ['a', 'dm', 'A', '01:00:00'],
    ['x', 'group', 'X', '01:30:00'],
    ['b', 'dm', 'B', '01:59:59.999999'],
    ['y', 'group', 'Y', '02:00:00'],
    ['c', 'dm', 'C', '02:50:00'],
    ['d', 'dm', 'D', '03:50:00'],
  );
  assert.deepEqual(threads, ['abc', 'xy', 'd']);
});

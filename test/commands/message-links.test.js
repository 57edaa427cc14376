import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { setUp } from '../support/cli.js';
import { direct, message, shortIds, space } from '../support/data.js';

const SINCE = ['--since', '2026-01-01'];

test("a message's link, ID and handle mean the same: its thread in a space, and elsewhere its conversation", async (t) => {
  const { user } = await setUp(t, {
    conversations: [space('A', 'Ops'), direct('D'), { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' }],
    messages: ['A', 'D', 'G'].flatMap((id) => [message(id, 'question', 1), message(id, 'next', 2)]),
  });
  for (const id of ['A', 'D', 'G']) {
    const listed = await user.inProcess(['read', `spaces/${id}`, '--fields', 'url,messageId,threadId,handle']);
    for (const where of Object.values(listed.json.messages[0])) {
      for (const args of [
        ['watch', '--once', '--in', where, ...SINCE],
        ['watch', '--once', `in:${where}`, ...SINCE],
        ['messages', '--in', where, ...SINCE],
        ['read', where],
      ]) {
        rmSync(user.path('cache', 'chatmcp', 'names'), { recursive: true });
        const { json } = await user.inProcess([...args, '--json']);
        assert.deepEqual(shortIds(json.messages).sort(), id === 'A' ? ['question'] : ['next', 'question'], `${args}`);
      }
    }
  }
});

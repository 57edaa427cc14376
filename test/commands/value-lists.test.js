import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, direct, message, SAM, space } from '../support/data.js';

const WORLD = {
  conversations: [space('A', 'Ops'), direct('D'), { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' }],
  members: { 'spaces/D': [SAM, ANA], 'spaces/G': [SAM, ANA, BEN] },
  messages: [message('A', 'a', 1), message('D', 'd', 2), message('G', 'g', 3)],
};

test('a list means the same with the spaces that PowerShell puts for its commas', async (t) => {
  const { user } = await setUp(t, WORLD);
  const commands = [
    ['messages', '--fields', 'text,sender.email'],
    ['messages', '--type', 'dm,group'],
    ['read', 'ana@example.com,ben@example.com'],
    ['send', 'ana@example.com,ben@example.com', 'hi', '--dry-run'],
    ['mark', 'read', '--all', '--keep', 'mentions,dms', '--dry-run', '--fields', 'marked,kept'],
  ];
  for (const args of commands) {
    const withCommas = await user.inProcess(args);
    const withSpaces = await user.inProcess(args.map((arg) => arg.replaceAll(',', ' ')));
    assert.deepEqual([withCommas.code, withSpaces.code, withSpaces.stdout], [0, 0, withCommas.stdout]);
  }
});

test('a list of nothing is refused, and an address among other words is no list', async (t) => {
  const { user } = await setUp(t, WORLD);
  for (const flag of ['--fields', '--type']) assertFails(await user.inProcess(['messages', flag, ' ,']), 2, /empty/);
  assertFails(await user.inProcess(['send', 'ana@example.com and ben@example.com', 'hi']), 3);
});

import assert from 'node:assert/strict';
import { cpSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFails, filesIn, ROOT, setUp } from '../support/cli.js';
import { at, direct, history, message, shortIds, space } from '../support/data.js';

async function exported(t, messages) {
  const rig = await setUp(t, { conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')], messages });
  await rig.user.ok(['export', 'out']);
  const offline = (args) =>
    rig.user.run([...args, '--archive', 'out'], {
      env: { CHATMCP_TOKEN: '', XDG_CACHE_HOME: rig.user.path('unused') },
    });
  return { ...rig, offline };
}

test('answers as the service does, with no sign-in, no request and no file outside the folder but for handles', async (t) => {
  const { server, user, offline } = await exported(t, history(9, 4000, ['A', 'B', 'D']));
  const commands = [
    ['conversations'],
    ['messages', 'DEPLOY', '--all'],
    ['messages', 'deploy', '-n', '3', '-C', '2', '--format', 'markdown'],
    ['messages', '--from', 'ana@example.com', '--space', 'op', '--has-link', '--all', '--format', 'tsv'],
    ['messages', '--type', 'dm', '--since', at(-1e6), '--until', at(-1e4), '--all'],
    ['read', 'dev', '--all', '--format', 'table'],
    ['read', 'ana@example.com', '--format', 'jsonl'],
  ];
  for (const args of commands) {
    const live = await user.ok(args);
    server.reset();
    const { code, stdout } = await offline(args);
    assert.ok(stdout.length > 200);
    assert.deepEqual(
      [code, stdout.replace(/, "asOf": ".*?"/, ''), server.requests.length],
      [0, live.stdout.replace(/, "omits": .*?]/, ''), 0],
      args.join(' '),
    );
  }
  assert.deepEqual(filesIn(user.path('unused')), filesIn(user.path('unused', 'chatmcp', 'handles')));
});

test('keywords match the text in any case or Unicode form, and nothing but the text', async (t) => {
  const bodies = {
    nfd: 'CAFE\u0301 time',
    cyrillic: 'ПРИВЕТ',
    greek: 'οδός',
    escaped: 'snake\\_case',
    quoted: 'say "hi" C++',
    emoji: '🎉',
    long: `${'x'.repeat(1_500_000)} end`,
  };
  const { offline } = await exported(
    t,
    Object.entries(bodies).map(([id, plaintextBody], index) => message('A', id, index, { plaintextBody })),
  );
  const searches = {
    café: ['nfd'],
    привет: ['cyrillic'],
    ΟΔΌΣ: ['greek'],
    snake_case: ['escaped'],
    '"hi"': ['quoted'],
    'c++': ['quoted'],
    '🎉': ['emoji'],
    end: ['long'],
    Silva: [],
    messageId: [],
  };
  for (const [keyword, ids] of Object.entries(searches))
    assert.deepEqual(shortIds((await offline(['messages', keyword])).json.messages), ids, keyword);
});

test('what an export cannot answer is refused with the reason', async (t) => {
  const { user, offline } = await exported(t, [message('A', 'm', 0)]);
  const refusals = [
    [['messages', '--unread'], /read marks/],
    [['inbox'], /read marks/],
    [['messages', '--with', 'ana@example.com'], /who is in a conversation/],
    [['messages', '--from', 'me'], /which account made it/],
    [['messages', '--mentions-me'], /which account made it/],
    [['members', 'Ops'], /only conversations and their messages/],
    [['send', 'Ops', 'hi'], /only be read/],
    [['watch'], /nothing new/i],
  ];
  for (const [args, reason] of refusals) assertFails(await offline(args), 2, reason);
  assertFails(await user.run(['messages', '--archive', 'absent']), 2, /not an export/);

  truncateSync(
    filesIn(user.path('out', 'messages')).find((file) => file.includes('ops')),
    20,
  );
  assertFails(await offline(['messages']), 1, /cut short/);
  writeFileSync(user.path('out', 'export.json'), '{"format":2}');
  assertFails(await offline(['messages']), 2, /newer/);
});

test('an export in format 1 still opens', async (t) => {
  const { user } = await setUp(t);
  cpSync(join(ROOT, 'test/fixtures/export-format-1'), user.path('old'), { recursive: true });
  const archive = ['--archive', 'old'];
  const { json } = await user.ok(['read', 'Made-up space', ...archive]);
  assert.deepEqual(
    [shortIds(json.messages), json.messages[1].plaintextBody, json.complete],
    [['first', 'reply'], 'Made-up reply 🎉', true],
  );
  const all = await user.ok(['messages', '--all', ...archive]);
  assert.deepEqual([all.json.messages.length, all.json.complete], [52, false]);
});

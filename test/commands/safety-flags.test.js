import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { message, space } from '../support/data.js';

const WORLD = () => ({ conversations: [space('A', 'Ops')], messages: [message('A', 'm', 0)] });

test('a safety flag after -- stops every command that writes, before any request', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  const commands = [
    ['send', 'Ops', '--', '- item'],
    ['send', '--', 'Ops', '- item'],
    ['reply', 'spaces/A/threads/m', '--', '- item'],
    ['mark', 'read', '--', 'Ops'],
    ['mark', 'unread', '--since', '1h', '--', 'Ops'],
    ['notifications', '--mute', '--', 'Ops'],
    ['call', 'send_message', '--'],
    ['ui', '--', 'Ops'],
  ];
  const flags = ['--dry-run', '--demo', '--read-only', '--archive=bk', '--account=a@example.com', '--quota-project=p'];
  for (const command of commands) {
    for (const flag of [...flags, `--endpoint=${server.url}`, '--account', '--help'])
      assertFails(await user.inProcess([...command, flag]), 2, /stands after --/);
  }
  assertFails(await user.inProcess(['send', 'Ops', '--', '--dry-run', '- item']), 2, /stands after --/);
  assertFails(await user.inProcess(['inbox', '--mark-read', '--', '--dry-run']), 2);
  assert.deepEqual(server.requests, []);
});

test("a safety flag is not taken for another flag's missing value", async (t) => {
  const { server, user } = await setUp(t, WORLD());
  for (const args of [
    ['send', 'Ops', 'hi', '--quota-project', '--dry-run'],
    ['--fields', '--demo', 'send', 'Ops', 'hi'],
    ['mark', 'read', 'Ops', '--fields', '--read-only'],
    ['inbox', '--mark-read', '--quota-project', '--dry-run'],
  ])
    assertFails(await user.inProcess(args), 2, /read as the value/);
  assert.deepEqual(server.requests, []);
});

test('a text that holds such a word, or is only that word, is sent', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  for (const words of [['--dry-run'], ['use --dry-run first'], ['--account=x is wrong'], ['try', '--demos', '-h']]) {
    assert.equal((await user.inProcess(['send', 'Ops', '--', ...words])).code, 0);
    assert.equal(server.calls('send_message').at(-1).messageText, words.join(' '));
  }
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, helpPages, setUp } from '../support/cli.js';
import { space } from '../support/data.js';

test('a value is never taken for a flag', async (t) => {
  const { user } = await setUp(t);
  for (const value of ['--verbose', '--json', '-V', '--help', '--demo', '--format']) {
    const { json, stderr } = await user.inProcess(['messages', '-k', value, 'deploy', '--dry-run']);
    assert.deepEqual([json.arguments.searchParameters.keywords, stderr], [['deploy', value], '']);
  }
});

test('text that begins with a dash is refused with the way to send it', async (t) => {
  const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')] });
  for (const text of ['-VPN is down', '-hmm', '--version', '--json is broken', '-5 degrees']) {
    assertFails(await user.inProcess(['send', 'Ops', text]), 2, /put -- before it/);
    assert.equal((await user.inProcess(['send', 'Ops', '--', text])).json.message.plaintextBody, text);
  }
  assert.equal(world.messages.length, 5);
});

test("the program's flags mean the same before, inside and after a command", async (t) => {
  const { user } = await setUp(t);
  const words = ['mark', 'unread', 'spaces/A', '--since', '1h'];
  for (const at of [0, 1, 2, 5]) {
    assert.equal((await user.inProcess(words.toSpliced(at, 0, '--dry-run'))).json.name, 'mark_as_unread');
  }
  const { json } = await user.inProcess(['--fields', 'url', '--demo', 'conversations', '--fields', 'conversationId']);
  assert.deepEqual(Object.keys(json.conversations[0]), ['url', 'conversationId']);
  assertFails(await user.inProcess(['--demo', 'inbox', '--archive', 'x']), 2, /cannot be used with/);
  const pages = [await user.inProcess(['help', 'read']), await user.inProcess(['read', '--help'])];
  assert.equal(pages[0].stdout, pages[1].stdout);
  assert.match(pages[0].stdout, /Options:[\s\S]*--since[\s\S]*Global Options:\n {2}--format/);
});

test('each help page explains the placeholders that it uses', async (t) => {
  const { user } = await setUp(t);
  for (const [path, help] of await helpPages(user)) {
    const [usage, values = ''] = help.split('\nValues:\n');
    const used = new Set(usage.match(/(?<=[<[])(query|where|person|time)(?=[>.\]])/g));
    assert.deepEqual(new Set(values.match(/(?<=^ {2}<)\w+/gm)), used, path.join(' '));
  }
});

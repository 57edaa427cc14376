import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFails, helpPages, ROOT, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, message, SAM, shortIds, space } from '../support/data.js';
import { simulatedClock } from '../support/simulation.js';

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

test("a command's help has only the global flags that matter to it, and ends with its page of the manual", async (t) => {
  const { user } = await setUp(t);
  const shown = {};
  for (const [path, help] of await helpPages(user)) {
    const name = path.join(' ');
    shown[name] = help.split('\nGlobal Options:\n')[1]?.match(/(?<=^ {2})--[\w-]+/gm);
    assert.equal(help.includes('--concurrency'), name === '', name);
    assert.ok(existsSync(/\nLearn more:\n.*--help.*\n {2}The manual: (.*\.md)\n$/.exec(help)[1]), name);
  }
  assert.deepEqual(shown.messages, ['--format', '--fields', '--jq', '--archive']);
  assert.deepEqual([shown.send, shown['mark read'], shown.done], [['--dry-run'], ['--dry-run'], undefined]);
});

test('the main help ends with the exit codes of the manual, and the variables', async (t) => {
  const { user } = await setUp(t);
  const [, codes, variables] = (await user.inProcess(['--help'])).stdout.split(/^(?:Exit codes|Environment.*):$/m);
  const manual = readFileSync(join(ROOT, 'docs', 'scripting.md'), 'utf8');
  assert.deepEqual(new Set(codes.match(/(?<=^ {2})\d+/gm)), new Set(manual.match(/(?<=^\| )\d+(?= +\| [ `])/gm)));
  assert.match(variables, /^ {2}CHATMCP_TOKEN +an access token/m);
});

test('each help page explains the placeholders that it uses', async (t) => {
  const { user } = await setUp(t);
  for (const [path, help] of await helpPages(user)) {
    const [usage, values = ''] = help.split('\nValues:\n');
    const used = new Set(usage.match(/(?<=[<[])(query|where|person|time)(?=[>.\]])/g));
    assert.deepEqual(new Set(values.match(/(?<=^ {2}<)\w+/gm)), used, path.join(' '));
  }
});

test('--from repeats as --in does, and any one of the people will do', async (t) => {
  const messages = [ANA, BEN, SAM, BOT].map((sender, index) => message('A', `m${index}`, index, { sender }));
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  for (const command of [['messages'], ['watch', '--once'], ['threads']]) {
    for (const [other, id] of [
      [BEN.email, 'm1'],
      ['apps', 'm3'],
    ]) {
      const { json } = await user.inProcess([
        ...command,
        '--from',
        ANA.email,
        '--from',
        other,
        '--since',
        '2026-01-01',
        '--json',
      ]);
      assert.deepEqual(shortIds(json.messages ?? json.threads.map(({ first }) => first)).sort(), ['m0', id]);
    }
  }
});

test('read --follow takes --for and --interval, as watch does', async (t) => {
  const messages = [-5, 50, 500].map((seconds, index) => message('A', `m${index}`, seconds));
  const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  const clock = simulatedClock(world);
  const { json } = await user.inProcess(['read', 'Ops', '-f', '--for', '1m', '--interval', '20', '--json'], { clock });
  assert.deepEqual([shortIds(json.messages), json.complete], [['m0', 'm1'], true]);
  assert.deepEqual(clock.waits, [20_000, 20_000, 20_000]);
  assertFails(await user.inProcess(['read', 'Ops', '--for', '1h']), 2, /Add --follow/);
});

test('a list that has no limit takes no --all', async (t) => {
  const { user } = await setUp(t);
  for (const command of [['watch'], ['export', 'out']])
    assertFails(await user.inProcess([...command, '--all']), 2, /unknown option '--all'/);
});

test('waiting takes --type, as inbox does', async (t) => {
  const { user } = await setUp(t);
  const reasons = async (...flags) =>
    (await user.inProcess(['--demo', 'waiting', '--all', ...flags])).json.messages.map(({ reason }) => reason);
  const [direct, others] = [await reasons('--type', 'dm'), await reasons('--type', 'space,group')];
  assert.ok(direct.includes('direct') && others.length > 0 && !others.includes('direct'));
  assert.equal(direct.length + others.length, (await reasons()).length);
});

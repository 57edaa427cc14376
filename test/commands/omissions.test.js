// The line that tells a person what a list leaves out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, needsTerminal, setUp } from '../support/cli.js';
import { at, series, space } from '../support/data.js';

const BLIND = 'Search cannot see apps or muted spaces; for those, ';
const workspace = {
  conversations: [space('A', 'Ops'), space('B', 'Dev team')],
  messages: [...series('A', 120), ...series('B', 3)],
};

test('formats for people say once what search leaves out, and formats for programs do not', async (t) => {
  const { user } = await setUp(t, workspace);
  const run = (format, ...args) => user.inProcess(['messages', '--format', format, ...args]);
  const note = `${BLIND}add: --thorough --since 7d\n`;
  for (const format of ['table', 'markdown']) {
    for (const args of [['--all'], ['-n', '2', '-C', '1'], ['--count-by', 'day']]) {
      const { stdout, stderr } = await run(format, ...args);
      assert.deepEqual([stdout.includes('cannot see'), stderr], [false, note]);
    }
    assert.equal((await run(format, 'absent')).stderr, `No messages found. ${note}`);
  }
  for (const format of ['json', 'jsonl', 'csv', 'tsv']) {
    const { stdout, stderr } = await run(format, '--all');
    assert.deepEqual([stdout.includes('cannot see'), stderr], [false, '']);
  }
  assertFails(await run('json', 'absent', '--fail-empty'), 3, /No messages found\. Search cannot see/);
  assert.equal((await run('table', '--count')).stderr, '', 'a status bar gets the number alone');
  assert.equal((await run('table', '--thorough', '--since', at(0), '--all')).stderr, '');
});

test('the way round fits the query', async (t) => {
  const { user } = await setUp(t, workspace);
  for (const [args, advice] of [
    [['--since', at(0)], 'add: --thorough'],
    [[`after:${at(0)}`], 'add: --thorough'],
    [['in:Ops'], 'add: --thorough'],
    [['is:unread'], 'run: chatmcp inbox'],
    [['--unread', '--in', 'Ops', '--in', 'Dev team'], "run: chatmcp inbox --in Ops --in 'Dev team'"],
  ]) {
    const { stderr } = await user.inProcess(['messages', '-n', '1', '--format', 'table', ...args]);
    assert.equal(stderr, `${BLIND}${advice}\n`);
  }
});

test('several omissions share the line, and a backup tells of its gaps in any format', async (t) => {
  const { user } = await setUp(t, workspace);
  const folder = user.path('out');
  await user.ok(['export', folder, '--in', 'Ops']);
  for (const format of ['table', 'csv']) {
    const { stderr } = await user.inProcess(['messages', '-n', '1', '--archive', folder, '--format', format]);
    assert.match(stderr, /^[^\n]*holds only some conversations[^\n]*--everything[^\n]*\n$/);
  }
  user.configure('[policy]\nread = ["spaces/A"]\n');
  const { stderr } = await user.inProcess(['messages', '-n', '1', '--format', 'table']);
  assert.equal(stderr, `The policy allows reading only some conversations. ${BLIND}add: --thorough --since 7d\n`);
});

test('on a terminal the line is dim and comes last, unless colour is off', needsTerminal, async (t) => {
  const { user } = await setUp(t, workspace);
  const lastLine = async (flags) => (await user.terminal(`chatmcp messages -n 2 ${flags}`).done).lines.at(-1);
  const note = `${BLIND}add: --thorough --since 7d`;
  assert.equal(await lastLine(''), `\x1b[2m${note}\x1b[22m\r`);
  assert.equal(await lastLine('--no-color'), `${note}\r`);
});

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsTerminal, setUp } from '../support/cli.js';
import { series, space } from '../support/data.js';

const WORLD = { conversations: [space('A', 'Ops')], messages: series('A', 40) };

test('a terminal gets a table with highlights and links, unless colour is off', needsTerminal, async (t) => {
  const { user } = await setUp(t, WORLD);
  const { stdout } = await user.terminal('chatmcp messages m39').done;
  assert.match(stdout, /Message[\s\S]*\x1b\]8;;https:\/\/chat.google.com\/room\/A\/m39\/m39\x1b\\[\s\S]*\x1b\[43mm39/);
  for (const command of ['chatmcp messages m39 --no-color', 'NO_COLOR=1 chatmcp messages m39']) {
    assert.doesNotMatch((await user.terminal(command).done).stdout.replaceAll('\x1b[K', ''), /\x1b/);
  }
});

test('a flag beats CHATMCP_FORMAT, before or after the command', async (t) => {
  const { user } = await setUp(t, WORLD, { CHATMCP_FORMAT: 'tsv' });
  assert.match((await user.ok(['messages', 'm39'])).stdout, /\tOps\t/);
  assert.deepEqual(
    (await user.ok(['--json', 'messages'])).json,
    (await user.ok(['messages', '--format', 'json'])).json,
  );
});

test('only long output goes through the pager, and a missing pager loses nothing', needsTerminal, async (t) => {
  const { user } = await setUp(t, WORLD);
  const show = async (command, PAGER) => (await user.terminal(command, { rows: 20, env: { PAGER } }).done).stdout;
  assert.match(await show('chatmcp messages -n 2', 'cat > paged'), /text m39/);
  assert.doesNotMatch(await show('chatmcp messages --all', 'cat > paged'), /text m39/);
  assert.match(readFileSync(user.path('paged'), 'utf8'), /text m39[\s\S]*text m0/);
  for (const missing of ['no-such-pager', '"no such pager" -R'])
    assert.match(await show('chatmcp messages --all', missing), /text m39[\s\S]*text m0/);
});

test(
  'output that outlasts a pager is printed once if it never ran, and not if it was quit',
  needsTerminal,
  async (t) => {
    const { user } = await setUp(t, { ...WORLD, messages: series('A', 3000) });
    const show = (PAGER) => user.terminal('chatmcp read Ops --all', { rows: 20, env: { PAGER } }).done;
    const [missing, quit] = await Promise.all([show('"no such pager"'), show('head -n "1"')]);
    assert.deepEqual([missing.code, missing.stdout.match(/text m\d+/g).length], [0, 3000]);
    assert.equal(quit.code, 0);
    assert.doesNotMatch(quit.stdout, /text m1/);
  },
);

test('a slow call shows a sign of life on a terminal only, and an export its progress', needsTerminal, async (t) => {
  const { user } = await setUp(t, { ...WORLD, latencyMs: 700 });
  assert.match(
    (await user.terminal('chatmcp conversations').done).stdout,
    /Waiting for Google Chat\r\x1b\[K[^\r]*Name/,
  );
  assert.match((await user.terminal('chatmcp export out').done).stdout, /0 of 1 conversation, 0 messages, 3 requests/);
  assert.equal((await user.ok(['conversations'])).stderr, '');
});

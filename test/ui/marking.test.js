import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsTerminal } from '../support/cli.js';
import { openUi } from './rig.js';

test('m marks nothing if the cache cannot be written, and says why', needsTerminal, async (t) => {
  function before({ user }) {
    mkdirSync(user.path('cache', 'chatmcp'), { recursive: true });
    writeFileSync(user.path('cache', 'chatmcp', 'marks'), '');
  }
  const { server, screen } = await openUi(t, { before });
  await screen.press('m');
  await screen.until(/Nothing was marked read: the cache cannot be written/);
  assert.deepEqual(server.calls('mark_as_read'), []);
});

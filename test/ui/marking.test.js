import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsTerminal } from '../support/cli.js';
import { openUi } from './rig.js';

test('m marks nothing if the journal cannot be written, and says why', needsTerminal, async (t) => {
  const before = ({ user }) => writeFileSync(user.path('.local'), '');
  const { server, screen } = await openUi(t, { before });
  await screen.press('m');
  await screen.until(/Nothing was marked read: without its journal/);
  assert.deepEqual(server.calls('mark_as_read'), []);
});

// Reads an export as a user's own program would.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { filesIn, setUp } from './cli.js';
import { simulatedClock } from './simulation.js';

export const HOUR_MS = 3_600_000;

/** For a backup in `out`, on a simulated clock that starts at second 100,000. */
export async function setUpBackup(t, options) {
  const { server, user, world } = await setUp(t, options);
  const clock = simulatedClock(world);
  clock.ms += 100_000_000;
  const backUp = (...flags) => user.inProcess(['export', user.path('out'), ...flags], { clock });
  const offline = (...args) => user.inProcess([...args, '--archive', user.path('out')], { clock });
  return { server, user, world, clock, backUp, offline, search: (...args) => offline('messages', '--all', ...args) };
}

export const messageFiles = (user, folder = 'out') => filesIn(user.path(folder, 'messages')).sort();

export const stored = (user, folder) =>
  messageFiles(user, folder).flatMap((file) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  );

const byId = (messages) => messages.toSorted((a, b) => a.messageId.localeCompare(b.messageId));

/** As Chat has them. */
const withoutPrevious = (messages) => messages.map(({ previous, ...message }) => message);

export const assertHolds = (user, messages, label) =>
  assert.deepEqual(byId(withoutPrevious(stored(user))), byId(messages), label);

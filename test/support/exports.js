// Reads an export as a user's own program would.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { filesIn } from './cli.js';

export const messageFiles = (user, folder = 'out') => filesIn(user.path(folder, 'messages')).sort();

export const stored = (user, folder) =>
  messageFiles(user, folder).flatMap((file) =>
    readFileSync(file, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  );

const byId = (messages) => messages.toSorted((a, b) => a.messageId.localeCompare(b.messageId));

export const assertHolds = (user, messages, label) => assert.deepEqual(byId(stored(user)), byId(messages), label);

import { readdirSync, readFileSync } from 'node:fs';
import { unlessMissing } from '../../src/base/private-files.ts';
import { setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, START_MS, space } from '../support/data.js';
import { openTerminal } from '../support/emulator.js';

/** A message that was sent so many seconds ago. */
export const said = (where, id, secondsAgo, plaintextBody, fields) =>
  message(where, id, (Date.now() - START_MS) / 1000 - secondsAgo, { plaintextBody, ...fields });

export const unreadIn = (world) => world.unread.map(({ messageId }) => messageId.split('.').at(-1)).sort();

/** The texts in the drafts folder. Files come and go there while the program runs. */
export function draftsOf(user) {
  const path = (...name) => user.path('config', 'chatmcp', 'drafts', ...name);
  const names = (unlessMissing(() => readdirSync(path())) ?? []).filter((name) => name.endsWith('.md'));
  return names.flatMap((name) => unlessMissing(() => readFileSync(path(name), 'utf8')) ?? []);
}

/** A morning's worth. What is over an hour old is read. */
export const morning = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D'), space('Q', 'Quiet')],
  members: { 'spaces/A': [SAM, ANA, BEN].map((member) => ({ member })) },
  messages: [
    said('A', 'own', 9000, 'good morning', { sender: SAM }),
    said('A', 'root', 8000, 'the rollout plan'),
    said('A', 'r1', 7000, 'looks fine', { replyTo: 'root', sender: BEN }),
    said('A', 'r2', 2000, 'one more thought', { replyTo: 'root', sender: BEN }),
    said('A', 'alert', 1900, 'database is down', { sender: BOT }),
    said('A', 'ask', 1800, `${mentionOf(SAM)} can you deploy?`),
    said('B', 'old', 8000, 'yesterday in dev'),
    said('B', 'lunch', 1700, 'lunch?', { sender: BEN }),
    said('D', 'hi', 8000, 'hi'),
    said('D', 'dm', 1600, 'got a minute?'),
    said('Q', 'q', 8000, 'nothing new here'),
  ],
});

/** The client, open on its inbox. */
export async function openUi(
  t,
  { contents = morning(), args = '', before, ready = /can you deploy/, rig, ...options } = {},
) {
  const { server, user, world } = rig ?? (await setUp(t, { indexDelayMs: 0, ...contents }));
  world.readUpTo(new Date(Date.now() - 3_600_000).toISOString());
  await before?.({ server, user, world });
  const screen = await openTerminal(t, user, `chatmcp ui ${args}`, options);
  await screen.until(ready);
  return { server, user, world, screen };
}

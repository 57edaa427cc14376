import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { unlessMissing } from '../../src/base/private-files.ts';
import { shellWord } from '../../src/base/text.ts';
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

const WITH_SKIPS = [process.execPath, fileURLToPath(new URL('with-skips.cjs', import.meta.url))]
  .map(shellWord)
  .join(' ');

const LOADED = /^(?!.*Looking for what search).*can you deploy/s;

/** The client, open on its inbox. `skip` lets seconds pass at once, for it and the server, if it was opened with `skips`. */
export async function openUi(
  t,
  { contents = morning(), args = '', before, ready = LOADED, rig, skips, ...options } = {},
) {
  const { server, user, world } = rig ?? (await setUp(t, { indexDelayMs: 0, ...contents }));
  world.readUpTo(new Date(Date.now() - 3_600_000).toISOString());
  await before?.({ server, user, world });
  const skipped = () => Number(readFileSync(user.path('skipped'), 'utf8'));
  if (skips) {
    for (const name of ['skipped', 'skip-to']) writeFileSync(user.path(name), '0');
    world.now = () => Date.now() + skipped();
  }
  const screen = await openTerminal(t, user, `${skips ? WITH_SKIPS : 'chatmcp'} ui ${args}`, options);
  await screen.until(ready);
  async function skip(seconds) {
    const goal = skipped() + seconds * 1000;
    writeFileSync(user.path('skip-to'), String(goal));
    await screen.until(() => skipped() >= goal, 600_000);
  }
  /** As `said`, by the clock that skips. */
  const says = (where, id, text, fields) => said(where, id, -skipped() / 1000, text, fields);
  return { server, user, world, screen, skip, says };
}

// The full-screen client against a server that misbehaves: one run for each hundred FAULT_CASES.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsTerminal } from '../support/cli.js';
import { seeded } from '../support/data.js';
import { KEYS } from '../support/emulator.js';
import { faultsFor } from '../support/faults.js';
import { casesOf } from '../support/length.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { morning, openUi, said, unreadIn } from './rig.js';

const RUNS = Math.ceil(casesOf('FAULT_CASES', 80, 400) / 100);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 0);
const TEXT = 'my answer';

for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
  test(
    `under faults, an answer is posted once or kept, and nothing unseen is marked (seed ${seed})`,
    needsTerminal,
    async (t) => {
      const random = seeded(seed);
      const pick = (list) => list[Math.floor(random() * list.length)];
      const rig = await setUpOAuth(t, { indexDelayMs: 0, ...morning() });
      await signIn(rig.user, rig.oauth, ['--client-file', 'client.json', '--write']);
      const { server, world, screen } = await openUi(t, { rig, args: '--timeout 0.5 --interval 0.1' });
      await screen.press('r');
      await screen.until(/Reply in Ops/);
      await screen.press(TEXT);

      const [faults, rate] = [faultsFor(random, pick, rig.oauth), pick([0.2, 0.5, 0.9])];
      server.fail(
        () => random() < rate,
        (...request) => pick(faults)(...request),
      );
      world.add(said('Q', 'late', 0, 'came during the faults'));
      await screen.press(KEYS.enter, KEYS.escape);
      await screen.until(() => !/Enter sends/.test(screen.text));
      for (let turn = 0; turn < 12; turn++) {
        await sleep(80);
        screen.write(pick(['n', 'n', 'm', 'j', 'k', 'h', 'l', KEYS.ctrl('r')]));
      }
      process.kill(screen.pid, 'SIGTERM');
      assert.equal(await screen.ended(), 143, screen.text);

      assert.doesNotMatch(screen.raw, /\n\s+at |undefined|\[object |NaN/);
      const posted = world.messages.filter(({ plaintextBody }) => plaintextBody.startsWith(TEXT)).length;
      const kept = /is kept in (\S+)/.exec(screen.raw)?.[1];
      assert.ok(posted === 1 || (posted === 0 && readFileSync(kept, 'utf8').startsWith(TEXT)), screen.text);
      assert.ok(unreadIn(world).includes('late') || screen.raw.includes('came during the faults'));
    },
  );
}

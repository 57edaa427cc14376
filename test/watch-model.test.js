import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, idsOf, START_MS } from './support/data.js';
import { CASES, forEachSeed } from './support/model.js';

/** Some before the start, the rest within ten minutes of it, and now and then a burst in one instant. */
function arrivals({ between, chance, random }) {
  const burstAt = between(5, 600);
  return [
    ...Array.from({ length: between(0, 30) }, () => -3 - random() * 900),
    ...Array.from({ length: between(1, 30) }, () => 3 + random() * 600),
    ...Array.from({ length: chance(0.1) ? 260 : 0 }, () => burstAt),
  ];
}

test(`every message reaches watch once, in one run or across many, for ${CASES} seeds`, (t) =>
  forEachSeed(t, arrivals, async ({ roll, world, clock, state, run, cursor, label }) => {
    const since = roll.chance(0.3) ? -500 : 0;
    const only = roll.chance(0.2) ? 'spaces/S0' : '';
    const watch = ['watch', ...(since ? ['--since', at(since)] : []), ...(only ? ['--in', only] : [])];
    const isNew = (one) => Date.parse(one.createTime) >= START_MS + since * 1000 && one.messageId.startsWith(only);
    const expected = idsOf(world.messages.filter(isNew)).sort();

    if (roll.chance(0.4)) {
      const { code, stderr, ids } = await run([...watch, '--for', '15m']);
      assert.deepEqual([code, ids.toSorted()], [0, expected], `${label}\n${stderr}`);
      return;
    }

    const shown = new Set();
    let mayRepeat = new Set();
    async function resume(args, stop) {
      const { code, stderr, ids, wasKilled } = await run([...watch, '--cursor-file', cursor, ...args], stop);
      assert.ok(stop || [0, 3, 6].includes(code), `${label}\n${stderr}`);
      for (const id of ids) {
        assert.ok(!shown.has(id) || mayRepeat.delete(id), `${label}: ${id} came twice`);
        shown.add(id);
      }
      if (wasKilled) mayRepeat = new Set([...mayRepeat, ...ids]);
    }
    await resume(['--once']);
    while (clock.seconds() < 620) {
      clock.ms += roll.between(0, 150_000);
      const args = roll.pick([['--once'], ['--once'], ['--once', '-n', `${roll.between(1, 5)}`], ['--for', '90']]);
      await resume(args, roll.pick([undefined, undefined, 'signal', 'kill']));
    }
    state.isCalm = true;
    // Only the sweep finds a reply that search cannot see and that moves nothing, and it takes its time.
    for (let runs = 0; runs < 2 || (world.quirks.quietReplies && shown.size < expected.length && runs < 300); runs++) {
      clock.ms += 300_000;
      await resume(['--once']);
    }
    assert.deepEqual([...shown].sort(), expected, label);
  }));

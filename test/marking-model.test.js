import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, idsOf } from './support/data.js';
import { CASES, forEachSeed } from './support/model.js';

const backlog = ({ between, random }) => [
  ...Array.from({ length: between(1, 90) }, () => -random() * 3000),
  ...Array.from({ length: between(0, 40) }, () => random() * 60),
];

test(`nothing is marked read that was not shown, and marking reaches the end, for ${CASES} seeds`, (t) =>
  forEachSeed(t, backlog, async ({ roll, world, clock, state, run, label }) => {
    for (const { conversationId } of world.conversations) {
      if (roll.chance(0.8)) world.readUpTo(at(-roll.between(1, 3000)), conversationId);
    }
    const unseen = new Set(idsOf(world.unread));
    const markRead = ['inbox', '--mark-read', '-n', `${roll.pick([2, 7, 25, 25, 200])}`];

    for (let runs = 0, isOver = false; !isOver; runs++) {
      assert.ok(runs < 150, `${label} never ends`);
      // By then every message has been sent and indexed.
      if (runs === 4) [state.isCalm, clock.ms] = [true, clock.ms + 1_600_000];
      const { code, stderr, ids } = await run(markRead, runs < 4 && roll.pick([undefined, undefined, 'signal']));
      for (const id of ids) unseen.delete(id);
      isOver = runs >= 4 && ids.length === 0;
      assert.ok(runs < 4 || code === 0, `${label}\n${stderr}`);
      // An outage between marking and moving the mark back is said, and the next run that gets through mends it.
      state.isOwed = stderr.includes('may be marked read unseen') || (state.isOwed && code !== 0);
      const unread = new Set(idsOf(world.unread));
      if (!state.isOwed)
        assert.deepEqual(
          [...unseen].filter((id) => !unread.has(id)),
          [],
          `${label}\n${stderr}`,
        );
      clock.ms += roll.between(0, 20_000);
    }
    assert.equal(world.search_messages({ searchParameters: { isUnread: true } }).messages, undefined, label);
  }));

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { at, idsOf, message, START_MS } from './support/data.js';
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

const conversationOf = ({ messageId }) => messageId.split('/messages/')[0];

/**
 * The one blind spot: a reply that moves nothing, in a conversation that never moves again, unless search finds it
 * within ten minutes and says so. Conversations with no last activity are read anyway.
 */
function mayBeMissed(world, reply) {
  const { quietReplies, searchSeesAll, indexDelayMs, slip } = world.quirks;
  const id = conversationOf(reply);
  const isUndated = 'lastActiveTimestamp' in world.conversations.find((one) => one.conversationId === id);
  const isMovedLater = world.messages.some(
    (one) =>
      conversationOf(one) === id &&
      !one.threadedReply &&
      Date.parse(one.createTime) > Date.parse(reply.createTime) + 5000,
  );
  const isSeen = searchSeesAll || (reply.sender.userType !== 'APP' && !world.settings[id]);
  const isFound = isSeen && indexDelayMs(reply) < 600_000 && !slip;
  return quietReplies && reply.threadedReply && !isUndated && !isMovedLater && !isFound;
}

test(`every message reaches watch once, in one run or across many, for ${CASES} seeds`, (t) =>
  forEachSeed(t, arrivals, async ({ roll, world, clock, state, run, cursor, label }) => {
    // One that has never had a message is expected to get a last activity with its first.
    const undated = world.conversations.filter((one) => 'lastActiveTimestamp' in one);
    world.add(undated.map(({ conversationId }) => message(conversationId.split('/')[1], 'old', -5000)));
    const since = roll.chance(0.3) ? -500 : 0;
    const named = world.conversations.slice(0, roll.pick([0, 0, 0, 1, 2])).map((one) => one.conversationId);
    const watch = ['watch', ...(since ? ['--since', at(since)] : []), ...named.flatMap((id) => ['--in', id])];
    const isNew = (one) =>
      Date.parse(one.createTime) >= START_MS + since * 1000 &&
      (named.length === 0 || named.includes(conversationOf(one)));
    function assertShown(ids, detail = '') {
      const expected = world.messages
        .filter(isNew)
        .filter((one) => ids.includes(one.messageId) || named.length > 0 || !mayBeMissed(world, one));
      assert.deepEqual(ids.toSorted(), idsOf(expected).sort(), `${label}\n${detail}`);
    }

    if (roll.chance(0.4)) {
      const { code, stderr, ids } = await run([...watch, '--until', at(900)]);
      // In an outage only the local clock can tell that the time is up, and then the watch says that it is incomplete.
      if (code === 6 && clock.hasJumped()) return assert.match(stderr, /incomplete|Still watching/, label);
      assert.equal(code, 0, `${label}\n${stderr}`);
      return assertShown(ids, stderr);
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
    for (let runs = 0; runs < 2; runs++) {
      clock.ms += 610_000;
      await resume(['--once']);
    }
    assertShown([...shown]);
  }));

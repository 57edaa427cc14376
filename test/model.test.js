// Random workspaces, clocks, outages and signals. MODEL_CASES sets how many seeds run, and MODEL_SEED the first.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { setUp } from './support/cli.js';
import { at, idsOf, START_MS } from './support/data.js';
import { reply } from './support/server.js';
import { dice, randomWorld, simulatedClock } from './support/simulation.js';

const CASES = Number(process.env.MODEL_CASES ?? 200);
const FIRST_SEED = Number(process.env.MODEL_SEED ?? 0);
const OUTAGES = [reply.raw(503, ''), reply.drop(), reply.raw(403, '<html>', { 'content-type': 'text/html' })];

/** Runs `scenario` for each seed, in a world of its own where every request takes time and some meet an outage. */
async function forEachSeed(t, secondsOf, scenario) {
  const { server, user } = await setUp(t, { bare: true });
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
    const roll = dice(seed);
    const world = randomWorld(roll, secondsOf(roll));
    const clock = simulatedClock(world, roll.pick([0, 0, 10_000, -120_000, 3_600_000]));
    const outages = Array.from({ length: roll.between(0, 2) }, () => [roll.between(20, 600), roll.pick([3, 40, 200])]);
    const state = { isCalm: false, onRequest() {} };
    server.world = world;
    server.reset();
    for (const name of ['cache', 'cursor']) rmSync(user.path(name), { recursive: true, force: true });
    server.fail(
      () => true,
      (request, real) => {
        clock.ms += roll.between(0, 400);
        state.onRequest();
        const isDown =
          !state.isCalm && outages.some(([from, length]) => clock.seconds() > from && clock.seconds() < from + length);
        return isDown ? (roll.chance(0.3) ? reply.after(OUTAGES[0]) : roll.pick(OUTAGES))(request, real) : undefined;
      },
    );

    /** `stop` comes at a random request: a signal, or a kill, after which nothing that the run does counts. */
    async function run(args, stop) {
      const interrupt = new AbortController();
      const cursor = user.path('cursor');
      let [text, requestsLeft, atKill] = ['', roll.between(1, 12), undefined];
      const stdout = new Writable({
        write(chunk, _encoding, done) {
          text += chunk;
          if (stop === 'kill' && !atKill && roll.chance(0.3)) kill();
          done();
        },
      });
      function kill() {
        atKill = { text, cursor: existsSync(cursor) && readFileSync(cursor) };
        interrupt.abort(new Error('killed'));
      }
      state.onRequest = () => {
        if (--requestsLeft !== 0 || atKill) return;
        if (stop === 'kill') kill();
        else if (stop) interrupt.abort(new Error('stopped'));
      };
      const { code, stderr } = await user.inProcess([...args, '--format', 'jsonl'], {
        clock,
        stdout,
        interrupt: interrupt.signal,
      });
      if (atKill?.cursor) writeFileSync(cursor, atKill.cursor);
      const lines = (atKill?.text ?? text).split('\n').slice(0, -1);
      return { code, stderr, ids: lines.map((line) => JSON.parse(line).messageId), wasKilled: Boolean(atKill) };
    }
    await scenario({ roll, world, clock, state, run, cursor: user.path('cursor'), label: `seed ${seed}` });
  }
}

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

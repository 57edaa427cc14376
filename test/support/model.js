// Random workspaces, clocks, outages and signals. MODEL_CASES sets how many seeds run, and MODEL_SEED the first.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { setUp } from './cli.js';
import { casesOf } from './length.js';
import { reply } from './server.js';
import { dice, randomJumps, randomWorld, simulatedClock } from './simulation.js';

export const CASES = casesOf('MODEL_CASES', 8, 200);
const FIRST_SEED = Number(process.env.MODEL_SEED ?? 0);
const OUTAGES = [reply.raw(503, ''), reply.drop(), reply.raw(403, '<html>', { 'content-type': 'text/html' })];

/** Runs `scenario` for each seed, in a world of its own where every request takes time and some meet an outage. */
export async function forEachSeed(t, secondsOf, scenario, { usualCases = CASES } = {}) {
  const cases = process.env.MODEL_CASES ? CASES : usualCases;
  const { server, user } = await setUp(t, { bare: true });
  for (let seed = FIRST_SEED; seed < FIRST_SEED + cases; seed++) {
    const roll = dice(seed);
    const world = randomWorld(roll, secondsOf(roll));
    const clock = simulatedClock(world, roll.pick([0, 0, 10_000, -120_000, 3_600_000]), randomJumps(roll, 900));
    const outages = Array.from({ length: roll.between(0, 2) }, () => [roll.between(20, 600), roll.pick([3, 40, 200])]);
    const state = { isCalm: false, onRequest() {} };
    server.world = world;
    server.reset();
    for (const name of ['cache', '.local', 'cursor', 'out']) rmSync(user.path(name), { recursive: true, force: true });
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
    await scenario({
      server,
      user,
      roll,
      world,
      clock,
      state,
      run,
      cursor: user.path('cursor'),
      label: `seed ${seed}`,
    });
  }
}

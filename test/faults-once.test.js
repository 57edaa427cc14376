// `send --once`, run again after any fault or stop until it exits 0. FAULT_CASES sets how many cases run, and FAULT_SEED the first.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { direct, message, SAM, series, space } from './support/data.js';
import { faultsFor, randomSwitches } from './support/faults.js';
import { casesOf } from './support/length.js';
import { setUpOAuth, signIn } from './support/oauth-server.js';
import { reply } from './support/server.js';
import { dice, randomJumps, simulatedClock } from './support/simulation.js';
import { World } from './support/world/world.js';

const CASES = casesOf('FAULT_CASES', 20, 150);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 0);

const PLACES = [['Ops'], ['ana@example.com'], ['spaces/A/threads/m1'], ['Ops', '--thread', 'Deploy 412']];
const LOG = Array.from({ length: 700 }, (_, index) => `line${index} ${'x'.repeat(90)}`);
/** A reply that has lost the text of the very message is a true reply about another world, which no client could tell. */
const keepsTexts = (fault) => async (request, real) => {
  let whole;
  const answer = await fault(request, async () => (whole = await real()));
  const textsIn = (one) => String(one?.body).split('plaintextBody').length;
  return whole && answer?.status === 200 && textsIn(answer) === textsIn(whole) - 1 ? whole : answer;
};

test(`${CASES} sends that are retried until they succeed leave one copy each`, {
  timeout: 60_000 + CASES * 1500,
}, async (t) => {
  const { server, user, oauth } = await setUpOAuth(t);
  await signIn(user, oauth, ['--client-file', 'client.json', '--write']);
  const exits = {};

  async function runCase(seed) {
    const roll = dice(seed);
    const { random, pick, chance, between } = roll;
    const world = new World({
      conversations: [space('A', 'Ops'), direct('D')],
      messages: [...series('A', 70, () => ({})), message('A', 'own', 1, { sender: SAM }), ...series('D', 2)],
      muted: chance(0.3) ? ['spaces/A'] : [],
      searchOmitsDirect: chance(0.5),
      indexDelayMs: pick([0, 20_000, 590_000]),
      ...randomSwitches(roll),
    });
    server.world = world;
    const jumps = randomJumps(roll, 60).map(({ from, to, ms }) => ({ from: from + 4995, to: to + 4995, ms }));
    const clock = simulatedClock(world, 0, jumps);
    clock.ms += 5_000_000;
    rmSync(user.path('cache'), { recursive: true, force: true });

    const place = PLACES[seed % PLACES.length];
    const lines = chance(0.25) ? LOG : ['line0 hello'];
    const args = ['send', ...place, '--once', '--split', '--code', '--timeout', '0.5'];
    const faults = faultsFor(random, pick, oauth).map(keepsTexts);
    let code;
    for (let runs = 0; code !== 0; runs++) {
      assert.ok(runs < 20, 'it never succeeds');
      const interrupt = new AbortController();
      const stop = () => interrupt.abort() ?? { drop: true };
      const rate = runs < 8 ? pick([0.1, 0.3, 0.6]) : 0;
      server.reset();
      server.fail(({ name }) => name === 'send_message' && chance(rate), pick([stop, reply.after(stop)]));
      server.fail(
        () => chance(rate),
        (...request) => pick(faults)(...request),
      );
      ({ code } = await user.inProcess(args, { clock, input: lines.join('\n'), interrupt: interrupt.signal }));
      exits[code] = (exits[code] ?? 0) + 1;

      // The next run is on this machine at once, or on another once a post can be listed.
      if (chance(0.5)) continue;
      rmSync(user.path('cache'), { recursive: true, force: true });
      const pause = pick([6, 60, 900]);
      const others = Array.from({ length: between(0, 120) }, (_, index) =>
        message('A', `c${runs}-${index}`, clock.seconds() + random() * pause),
      );
      world.add(others);
      clock.ms += pause * 1000;
    }

    const own = world.messages.filter(({ messageId }) => messageId.includes('.sent'));
    const texts = own.map(({ plaintextBody }) => plaintextBody);
    assert.deepEqual(texts.join('\n').match(/line\d+/g), lines.join('\n').match(/line\d+/g));
    assert.equal(texts.filter((text) => text === 'Deploy 412').length, Number(place.includes('--thread')));
    if (place[0] !== 'ana@example.com') assert.equal(new Set(own.map(({ threadId }) => threadId)).size, 1);
  }

  const failures = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++)
    await runCase(seed).catch((error) => failures.push(`seed ${seed}: ${error.message.slice(0, 300)}`));
  t.diagnostic(`exit codes: ${JSON.stringify(exits)}`);
  assert.ok(failures.length === 0, failures.join('\n\n'));
});

// Round trips are counted by the server: a request is one trip later than the last answer before it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { fakeClock, setUp } from '../support/cli.js';
import { ANA, history, message, RHYTHMS, START_MS, seeded, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { office, STEADY } from '../support/office.js';
import { World } from '../support/world/world.js';

const idsOf = (messages) => messages.map(({ messageId }) => messageId);

async function withNamesCached(t, world) {
  const { server, user } = await setUp(t);
  server.world = world;
  const run = (args, ms = START_MS) => user.inProcess(args, { clock: fakeClock(ms) });
  for (const args of [['conversations', '--all', '--format', 'table'], ['waiting'], ['inbox']])
    await run(args, START_MS - 3_600_000);
  server.reset();
  return { server, run };
}

for (const [args, mostTrips, mostRequests] of [
  [['messages', 'deploy'], 1, 1],
  [['messages', 'deploy OR rollout'], 1, 2],
  [['messages', 'deploy', '--in', 'Ops'], 1, 3],
  [['messages', 'deploy', '--in', 'Ops', '--in', 'ana@example.com'], 2, 5],
  [['messages', 'deploy', '--space', 'release'], 1, 2],
  [['messages', 'deploy', '--space', 'team'], 2, 3],
  [['read', 'Ops'], 1, 2],
  [['read', 'ana@example.com'], 1, 1],
  [['inbox'], 3, 8],
  [['waiting'], 4, 20],
  [['send', 'Ops', 'hi'], 2, 2],
  [['send', 'Ana Silva', 'hi'], 2, 3],
]) {
  test(`${args.join(' ')} waits for at most ${mostTrips} round trips`, async (t) => {
    const { server, run } = await withNamesCached(t, office(3));
    server.latencyMs = 400;
    assert.equal((await run(args)).code, 0);
    assert.ok(server.roundTrips <= mostTrips, `${server.roundTrips} round trips`);
    assert.ok(server.requests.length <= mostRequests, `${server.requests.length} requests`);
  });
}

test('an inbox that is fetched in windows counts each message once', async (t) => {
  const { server, user } = await setUp(t);
  const ids = ['A', 'B', 'C'];
  const property = fc.asyncProperty(
    fc.nat(1000),
    fc.constantFrom(90, 250, 700, 1000, 1001, 1300, 3500),
    fc.constantFrom(STEADY, ...Object.values(RHYTHMS)),
    fc.record({ bounds: fc.constantFrom('inclusive', 'exclusive'), shortPages: fc.boolean() }),
    async (seed, length, rhythm, quirks) => {
      const messages = history(seed, length, ids, rhythm).map((one) => ({ ...one, sender: ANA }));
      server.world = new World({ conversations: ids.map((id) => space(id, id)), messages, ...quirks });
      const { json } = await user.inProcess(['inbox', '--all']);
      assert.deepEqual(idsOf(json.messages).sort(), idsOf(messages).sort());
    },
  );
  await fc.assert(property, { seed: 4, numRuns: sized(5, 20), endOnFailure: true });
});

test('--space finds the same messages, page after page, however many spaces match and however rare they are', async (t) => {
  const { server, user } = await setUp(t);
  const property = fc.asyncProperty(
    fc.nat(1000),
    fc.constantFrom(2, 6, 12, 40),
    fc.constantFrom(0.002, 0.3, 0.9),
    async (seed, matching, share) => {
      const random = seeded(seed);
      const teams = Array.from({ length: matching }, (_, index) => space(`T${seed}x${index}`, `Team ${index}`));
      const messages = Array.from({ length: 900 }, (_, index) =>
        message(random() < share ? `T${seed}x${Math.floor(random() * matching)}` : 'Ops', `m${index}`, -index),
      );
      server.world = new World({ conversations: [...teams, space('Ops', 'Ops')], messages });
      const found = [];
      let token;
      do {
        const paging = ['-n', '250', ...(token ? ['--page-token', token] : [])];
        const { json, code } = await user.inProcess(['messages', '--space', 'team', ...paging]);
        assert.equal(code, 0);
        found.push(...idsOf(json.messages));
        token = json.nextPageToken;
      } while (token);
      assert.deepEqual(
        found,
        idsOf(messages).filter((id) => !id.startsWith('spaces/Ops/')),
      );
    },
  );
  await fc.assert(property, { seed: 2, numRuns: sized(5, 20), endOnFailure: true });
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { isNewestFirst } from '../../src/base/time.ts';
import { timeOf } from '../../src/model/records.ts';
import { assertFails, fakeClock, setUp } from '../support/cli.js';
import { ANA, at, BEN, history, idsOf, message, series, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';
import { World } from '../support/world/world.js';

const conversations = [space('A', 'Ops')];

const quirks = fc.record({
  order: fc.constantFrom(undefined, undefined, 'swapped', 'oldest', 'relevance'),
  bounds: fc.constantFrom(undefined, 'inclusive', 'exclusive'),
  shortPages: fc.boolean(),
});

/** Bursts in one instant, a microsecond apart or a minute apart, between silences of up to years. */
const bursts = (most) =>
  fc
    .array(
      fc.tuple(fc.integer({ min: 1, max: most }), fc.constantFrom(0, 1e-6, 1e-6, 60), fc.constantFrom(1e-6, 3600, 6e7)),
      { minLength: 2, maxLength: 8 },
    )
    .map((list) => {
      let [seconds, index] = [0, 0];
      return list.flatMap(([size, step, silence]) => {
        seconds -= silence;
        return Array.from({ length: size }, () => {
          seconds -= step;
          return message('A', `m${index++}`, seconds, { sender: index % 3 ? ANA : BEN });
        });
      });
    });

/** The messages of each run, from the first to the one that gives no token. */
async function chainOf(user, args) {
  const pages = [];
  for (let token = ''; token !== undefined; ) {
    const { json } = await user.inProcess([...args, '--page-token', token]);
    pages.push(json.messages);
    token = json.nextPageToken;
  }
  return pages;
}

test('a chain of limits and tokens gives every message once, in order', async (t) => {
  const { server, user } = await setUp(t);
  const property = fc.asyncProperty(
    quirks,
    bursts(12),
    fc.integer({ min: 4, max: 30 }),
    fc.option(fc.integer({ min: 2, max: 20 })),
    fc.boolean(),
    async (oddities, messages, limit, pageSize, isFiltered) => {
      server.world = new World({ conversations, messages, ...oddities });
      const args = [
        'messages',
        ...(isFiltered ? ['--not-from', BEN.email] : []),
        ...(pageSize ? ['--page-size', `${pageSize}`] : []),
      ];
      const found = [];
      for (let token = ''; token !== undefined; ) {
        const { json } = await user.inProcess([...args, '-n', `${limit}`, '--page-token', token]);
        assert.ok(json.messages.length === limit || json.complete);
        found.push(...idsOf(json.messages));
        token = json.nextPageToken;
      }
      assert.deepEqual(found, idsOf((await user.inProcess([...args, '--all', '--concurrency', '1'])).json.messages));
      assert.deepEqual(found.toSorted(), idsOf(messages.filter((one) => !isFiltered || one.sender !== BEN)).sort());
    },
  );
  await fc.assert(property, { seed: 1, numRuns: sized(5, 40), endOnFailure: true });
});

test('parallel equals serial under every ordering and boundary rule', async (t) => {
  const { server, user } = await setUp(t);
  let runsThatCut = 0;
  const property = fc.asyncProperty(
    quirks,
    bursts(90),
    fc.constantFrom(['messages'], ['read', 'spaces/A']),
    fc.option(fc.nat()),
    fc.option(fc.nat()),
    async (oddities, messages, command, low, high) => {
      server.world = new World({ conversations, messages, ...oddities });
      const [since, until] = [messages.at(-1 - (low % 9)), messages[high % 9]];
      const bounds =
        since && until && timeOf(since) < timeOf(until)
          ? [...(low ? ['--since', since.createTime] : []), ...(high ? ['--until', until.createTime] : [])]
          : [];
      const args = [...command, '--all', '--page-size', '3', '--max-rate', '0', '--max-requests', '0', ...bounds];
      const serial = (await user.inProcess([...args, '--concurrency', '1'])).json;
      server.reset();
      const parallel = (await user.inProcess(args)).json;
      const ranges = new Set(server.requests.map(({ args: sent }) => (sent.searchParameters ?? sent).endTime));
      if (ranges.size > 2) runsThatCut++;

      assert.equal(parallel.complete, true);
      assert.deepEqual(idsOf(parallel.messages).sort(), idsOf(serial.messages).sort());
      if (!oddities.order || command[0] === 'read') assert.deepEqual(idsOf(parallel.messages), idsOf(serial.messages));
    },
  );
  await fc.assert(property, { seed: 2, numRuns: sized(7, 50), endOnFailure: true });
  assert.ok(runsThatCut >= sized(2, 15), `only ${runsThatCut} runs were parallel`);
});

test('a message that the service ranks last is found, though the pages before it were in order of time', async (t) => {
  const messages = series('A', 600).reverse();
  const ranked = [...messages.slice(1), messages[0]];
  const { server, user } = await setUp(t, { conversations });
  server.fail('search_messages', (request) => {
    const {
      searchParameters: { startTime = at(-1e6), endTime = at(1e6) },
      pageToken = 0,
    } = request.args;
    const found = ranked.filter(
      ({ createTime }) =>
        Date.parse(createTime) >= Date.parse(startTime) && Date.parse(createTime) < Date.parse(endTime) + 1,
    );
    const end = Number(pageToken) + 10;
    return reply.data({
      messages: found.slice(Number(pageToken), end),
      ...(end < found.length && { nextPageToken: `${end}` }),
    })(request);
  });
  const { json } = await user.inProcess(['messages', '--all', '--page-size', '10']);
  assert.deepEqual(idsOf(json.messages).sort(), idsOf(messages).sort());
});

test('a thousand messages in one instant all come, once', async (t) => {
  const messages = [
    ...series('A', 500),
    ...Array.from({ length: 1000 }, (_, index) => message('A', `tie${index}`, 15_000)),
  ];
  const { user } = await setUp(t, { conversations, messages, bounds: 'inclusive' });
  const { json } = await user.inProcess(['messages', '--all', '--page-size', '10']);
  assert.deepEqual(idsOf(json.messages).sort(), idsOf(messages).sort());
  assert.ok(isNewestFirst(json.messages.map(timeOf)));
});

test('a few pages cost no more than a few requests', async (t) => {
  const { server, user } = await setUp(t);
  for (const [length, requests] of [
    [99, 1],
    [299, 3],
    [350, 5],
    [990, 11],
  ]) {
    server.world = new World({ conversations, messages: series('A', length) });
    server.reset();
    await user.inProcess(['messages', '--all']);
    assert.equal(server.calls('search_messages').length, requests);
  }
});

test('a parallel fetch that fails gives a prefix, and a token for exactly the rest', async (t) => {
  const messages = history(5, 1500, ['A']);
  const { server, user } = await setUp(t, { conversations, messages });
  for (const survivors of [5, 7, 20, 60, 120]) {
    server.reset();
    server.fail(
      () => server.requests.length > survivors,
      reply.error('Quota exceeded', 429, { 'retry-after': '3600' }),
    );
    const first = await user.inProcess(['messages', '--all', '--page-size', '10']);
    assertFails(first, 6, /incomplete/);
    server.reset();
    const rest = await user.inProcess([
      'messages',
      '--all',
      '--page-size',
      '10',
      '--page-token',
      first.json.nextPageToken,
    ]);
    assert.deepEqual(idsOf([...first.json.messages, ...rest.json.messages]), idsOf(messages));
  }
});

test('--concurrency is the ceiling, and a 429 lowers it', async (t) => {
  const { server, user } = await setUp(t, { conversations, messages: series('A', 2000), latencyMs: 5 });
  const args = ['messages', '--all', '--page-size', '10', '--max-rate', '0'];
  await user.inProcess([...args, '--concurrency', '3']);
  assert.equal(server.mostAtOnce, 3);

  // Refuses whatever comes while two others are under way. Without slowing down, most requests would be refused.
  let [underWay, refused] = [0, 0];
  server.fail('search_messages', async (request, real) => {
    if (underWay >= 2 && ++refused) return reply.error('Quota exceeded', 429)(request);
    underWay++;
    await new Promise((resolve) => setTimeout(resolve, 5));
    return real().finally(() => underWay--);
  });
  assert.equal((await user.inProcess(args)).json.messages.length, 2000);
  assert.ok(refused > 0 && refused < 70, `${refused} refused`);
});

test('--max-rate holds for every minute', async (t) => {
  const { server, user } = await setUp(t, { conversations, messages: series('A', 250) });
  const clock = fakeClock();
  const times = [];
  server.fail('search_messages', () => void times.push(clock.now()));
  const result = await user.inProcess(
    ['messages', '--all', '--page-size', '10', '--max-rate', '10', '--concurrency', '1'],
    { clock },
  );
  assert.equal(result.json.messages.length, 250);
  assert.ok(times.every((time, index) => index < 10 || time - times[index - 10] >= 60_000));
  assert.match(result.stderr, /limit on requests a minute/);
});

test('an OR gives each message once along a chain of tokens, under every ordering', async (t) => {
  const words = (index) => ({ plaintextBody: ['red', 'blue', 'red blue'][index % 3] });
  const messages = series('A', 330, words);
  const { server, user } = await setUp(t);
  for (const order of [undefined, 'swapped', 'oldest', 'relevance']) {
    server.world = new World({ conversations, messages, order });
    const pages = await chainOf(user, ['messages', 'red OR blue', '-n', '70']);
    assert.deepEqual(idsOf(pages.flat()).sort(), idsOf(messages).sort(), order);
  }
});

test('--sort newest puts swapped neighbours right from the first page, wherever the limit falls', async (t) => {
  const messages = series('A', 2000).reverse();
  const { server, user } = await setUp(t, { conversations, messages, order: 'swapped' });
  for (let limit = 1; limit <= 30; limit++) {
    server.reset();
    const { json } = await user.inProcess(['messages', '--sort', 'newest', '-n', `${limit}`]);
    assert.deepEqual(idsOf(json.messages), idsOf(messages.slice(0, limit)));
    assert.equal(server.calls('search_messages').length, 1);
  }
});

test('a sorted chain of tokens gives every message once and in order, under every ordering', async (t) => {
  const messages = series('A', 330, () => ({ plaintextBody: 'red blue' }));
  const { server, user } = await setUp(t);
  for (const order of [undefined, 'swapped', 'oldest', 'relevance']) {
    server.world = new World({ conversations, messages, order });
    for (const query of ['red', 'red OR blue']) {
      const sorted = async (sort) =>
        idsOf((await chainOf(user, ['messages', query, '--sort', sort, '-n', '70'])).flat());
      assert.deepEqual(await sorted('oldest'), idsOf(messages), `${order} ${query}`);
      assert.deepEqual(await sorted('newest'), idsOf(messages).reverse(), `${order} ${query}`);
    }
  }
});

test('a token from an earlier release is refused', async (t) => {
  const { user } = await setUp(t, { conversations });
  assertFails(await user.inProcess(['messages', '--page-token', 'chatmcp1.e30.']), 2, /earlier release/);
});

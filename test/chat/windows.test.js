// What paging promises about requests, time and memory. The service is in memory, and time goes by in round trips.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { timeOf } from '../../src/model/records.ts';
import { mergeByTime } from '../../src/paging/merge.ts';
import { collect, oldestFirst, paginate } from '../../src/paging/paginate.ts';
import '../../src/paging/windows.ts';
import { history, RHYTHMS, seeded } from '../support/data.js';

const ALL = { limit: Number.POSITIVE_INFINITY };
const PAGE = 10;

/** A record is its own time. */
const timesOf = (seed, length, rhythm) => [...new Set(history(seed, length, ['A'], rhythm).map(timeOf))];
const steady = (length) => Array.from({ length }, (_, index) => BigInt(1.7e9 - index * 60) * 10n ** 9n);

function service(times, { isNewestFirst = true, lanes = 16, arrange = (found) => found, pageSize = PAGE } = {}) {
  const counts = { requests: 0, trips: 0, fetched: 0 };
  const waiting = [];
  function answerAll() {
    counts.trips++;
    for (const answer of waiting.splice(0)) answer();
  }
  const countFrom = (bound) => {
    const index = times.findIndex((time) => time < bound);
    return index < 0 ? times.length : index;
  };
  async function fetch({ range: { since = 0n, until = 2n ** 63n }, token = '0' }) {
    counts.requests++;
    if (waiting.length === 0) setImmediate(answerAll);
    await new Promise((answer) => waiting.push(answer));
    const found = arrange(times.slice(countFrom(until), countFrom(since)));
    const end = Number(token) + pageSize;
    const records = found.slice(Number(token), end);
    counts.fetched += records.length;
    return { records, next: end < found.length ? `${end}` : undefined };
  }
  const budget = {
    concurrency: lanes,
    remaining: Number.POSITIVE_INFINITY,
    get idleLanes() {
      return lanes - waiting.length;
    },
  };
  const listing = { fetch, largestPage: pageSize, idOf: String, timeOf: (time) => time, query: 'all', isNewestFirst };
  return { context: { budget, signal: new AbortController().signal }, listing, counts };
}

for (const [name, rhythm] of Object.entries(RHYTHMS)) {
  test(`a history of 400 pages takes a fifth of a loop's time, for a third more requests at most: ${name}`, async () => {
    const times = timesOf(7, 20_000, rhythm);
    const { context, listing, counts } = service(times, { pageSize: 50 });
    assert.deepEqual((await collect(paginate(context, listing, ALL))).records, times);
    assert.ok(counts.trips <= 400 / 5 && counts.requests <= (400 * 4) / 3, JSON.stringify(counts));
  });
}

test('swapped neighbours cost a search nothing', async () => {
  const times = timesOf(7, 2000);
  const swapped = (found) => found.map((time, index) => (index % PAGE < 2 ? (found[index ^ 1] ?? time) : time));
  const [inOrder, withSwaps] = [undefined, swapped].map((arrange) => service(times, { isNewestFirst: false, arrange }));
  for (const { context, listing } of [inOrder, withSwaps])
    assert.equal((await collect(paginate(context, listing, ALL))).records.length, times.length);
  assert.deepEqual(withSwaps.counts, inOrder.counts);
  assert.ok(inOrder.counts.trips < 200 / 2 && inOrder.counts.requests <= (200 * 4) / 3 + 2 * 16);
});

test('nothing is cut while other fetches of the client have the lanes', async () => {
  const { context, listing, counts } = service(steady(1000));
  const budget = { ...context.budget, idleLanes: 0 };
  await collect(paginate({ ...context, budget }, listing, ALL));
  assert.equal(counts.requests, 100);
});

test('oldest first, up to three pages cost no more than that', async () => {
  for (const pages of [1, 2, 3]) {
    const times = steady(pages * PAGE);
    const { context, listing, counts } = service(times);
    assert.deepEqual((await collect(oldestFirst(context, listing))).records, times.toReversed());
    assert.equal(counts.requests, pages);
  }
});

for (const lanes of [1, 16]) {
  test(`oldest first in ${lanes} lanes, the first of 2,000 pages comes soon, and memory stays bounded`, async () => {
    const times = steady(100_000);
    const { context, listing, counts } = service(times, { lanes, pageSize: 50 });
    let [given, mostHeld, requestsToFirst] = [0, 0, undefined];
    for await (const { records } of oldestFirst(context, listing)) {
      mostHeld = Math.max(mostHeld, counts.fetched - given);
      if (records.length > 0) requestsToFirst ??= counts.requests;
      for (const time of records) assert.equal(time, times.at(-++given));
    }
    assert.equal(given, times.length);
    assert.ok(requestsToFirst <= 4 * Math.log2(2000), `${requestsToFirst} requests`);
    assert.ok(mostHeld < 40_000 && counts.requests <= (2000 * 4) / 3, JSON.stringify({ mostHeld, ...counts }));
  });
}

test('a merge gives everything in order, and asks a stream for more only when its last page has been taken', async () => {
  const random = seeded(1);
  for (const order of ['newest', 'oldest']) {
    const inOrder = (times) => times.toSorted((a, b) => (order === 'newest' ? b - a : a - b));
    const lists = Array.from({ length: 300 }, () =>
      inOrder(Array.from({ length: random() * 20 }, () => Math.floor(random() * 500))),
    );
    const taken = new Set();
    async function* streamOf(times) {
      const records = times.map((time) => ({ time }));
      while (records.length > 0) {
        const page = records.splice(0, random() * 6);
        yield { records: page };
        assert.ok(page.every((record) => taken.has(record)));
      }
    }
    for await (const { records } of mergeByTime(lists.map(streamOf), ({ time }) => BigInt(time), order))
      for (const record of records) taken.add(record);
    assert.deepEqual(
      [...taken].map(({ time }) => time),
      inOrder(lists.flat()),
    );
  }
});

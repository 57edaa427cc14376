import assert from 'node:assert/strict';
import { history, RHYTHMS, space } from '../support/data.js';
import { chatmcp, printTable, ratio, time, withServer } from './measure.js';

const MESSAGES = 20_000;
const LATENCY_MS = 100;
/** A new history on every run, unless BENCH_SEED repeats one. */
const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);

const CASES = [
  ...Object.keys(RHYTHMS).map((rhythm) => ({ label: `\`messages --all\`, ${rhythm}`, rhythm })),
  { label: '`messages --all`, swapped neighbours', rhythm: 'conversations', order: 'swapped' },
  { label: '`messages --all`, best match first', rhythm: 'conversations', order: 'relevance' },
  ...Object.keys(RHYTHMS).map((rhythm) => ({ label: `\`export\`, ${rhythm}`, rhythm, spaces: 1 })),
  { label: '`export`, 200 small spaces', rhythm: 'conversations', spaces: 200 },
];

function measure({ rhythm, order, spaces }, concurrency) {
  const ids = Array.from({ length: spaces ?? 5 }, (_, index) => `S${index}`);
  const world = {
    conversations: ids.map((id) => space(id, id)),
    messages: history(SEED, MESSAGES, ids, RHYTHMS[rhythm]),
    order,
    latencyMs: LATENCY_MS,
  };
  return withServer(world, async (server, user) => {
    await time(user, chatmcp('messages', '-n', '1'));
    server.reset();
    const { ms, output } = await time(
      user,
      chatmcp(...(spaces ? ['export', 'out'] : ['messages', '--all']), ...concurrency),
    );
    const { messages } = JSON.parse(output());
    assert.equal(messages.length ?? messages, MESSAGES);
    return { ms, requests: server.requests.length };
  });
}

export async function bulk() {
  const rows = [];
  for (const one of CASES) {
    const [loop, ours] = [await measure(one, ['--concurrency', '1']), await measure(one, [])];
    rows.push([
      one.label,
      (loop.ms / 1000).toFixed(1),
      (ours.ms / 1000).toFixed(1),
      ratio(loop.ms, ours.ms),
      loop.requests,
      ratio(ours.requests, loop.requests, 2),
    ]);
  }
  printTable(
    `20,000 messages at 100 ms a request (seed ${SEED})`,
    ['Fetch', 'Loop, s', 'Ours, s', 'Speed', "Loop's requests", 'Ours'],
    rows,
  );
}

import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, message, SAM, series, shortIds, space } from '../support/data.js';
import { setUpBackup } from '../support/exports.js';
import { casesOf } from '../support/length.js';
import { reply } from '../support/server.js';
import { dice } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const HOUR = 3600;
const conversations = [space('A', 'Support'), space('M', 'Muted'), direct('D')];
const said = (spaceId, id, seconds, sender, plaintextBody, replyTo) =>
  message(spaceId, id, seconds, { sender, plaintextBody, replyTo });

const SUPPORT = {
  conversations,
  muted: ['spaces/M'],
  messages: [
    said('A', 'db', 0, ANA, 'Which database?\nWe must choose.'),
    said('A', 'self', 60, ANA, 'Anyone?', 'db'),
    said('A', 'noted', 70, BOT, 'Noted', 'db'),
    said('A', 'decided', 750, BEN, 'We take kafka', 'db'),
    said('A', 'lonely', 1000, BEN, 'Is kafka licensed?'),
    said('A', 'ticket', 1010, BOT, 'Ticket filed', 'lonely'),
    said('M', 'quiet', 2000, ANA, 'In a muted space'),
    said('A', 'alert', 3000, BOT, 'Firing'),
    said('D', 'hey', 4000, ANA, 'hey'),
    said('D', 'swap', 4000 + HOUR - 1, ANA, 'swap on Thursday?'),
    said('D', 'sure', 4000 + 2 * HOUR - 2, SAM, 'sure'),
    said('D', 'thanks', 4000 + 3 * HOUR - 2, ANA, 'thanks'),
    said('A', 'reversed', 20_000, SAM, 'On second thoughts, no', 'db'),
  ],
};
const firsts = ({ json }) => shortIds(json.threads.map(({ first }) => first));

test('a word finds the whole discussion, and only the threads that are shown are read', async (t) => {
  const { server, user } = await setUp(t, SUPPORT);
  const found = await user.ok(['threads', 'kafka', '--full']);
  assert.deepEqual(firsts(found), ['db', 'lonely']);
  const { first, last, firstReply, messages, ...facts } = found.json.threads[0];
  assert.deepEqual(facts, {
    threadId: 'spaces/A/threads/db',
    conversationId: 'spaces/A',
    conversationName: 'Support',
    url: 'https://chat.google.com/room/A/db',
    replies: 4,
    participants: [ANA, BOT, BEN, SAM],
    minutesToReply: 12.5,
  });
  assert.deepEqual(shortIds([first, firstReply, last]), ['db', 'decided', 'reversed']);
  assert.deepEqual(shortIds(messages), ['db', 'self', 'noted', 'decided', 'reversed']);
  assert.deepEqual(shortIds(messages.filter(({ hit }) => hit)), ['decided']);
  assert.deepEqual([found.json.complete, found.json.omits], [true, ['apps', 'muted']]);

  server.reset();
  const one = await user.ok(['threads', 'kafka', '-n', '1']);
  assert.deepEqual([firsts(one), one.json.complete, one.json.threads[0].messages], [['lonely'], false, undefined]);
  assert.deepEqual(
    server.calls('list_messages').map(({ threadId }) => threadId),
    ['spaces/A/threads/lonely'],
  );
});

test('without words it has apps and muted spaces, and a period is read only once', async (t) => {
  const { server, user } = await setUp(t, SUPPORT);
  const all = ['db', 'thanks', 'hey', 'alert', 'quiet', 'lonely'];
  for (const period of [[], ['--all'], ['--since', at(-2 * HOUR)]]) {
    server.reset();
    const found = await user.ok(['threads', ...period]);
    assert.deepEqual([firsts(found), found.json.complete, found.json.omits], [all, true, undefined]);
    assert.equal(server.calls('list_messages').length, 3);
  }
  server.reset();
  const asked = ['--in', 'Support', '--since', at(0), '--not-from', 'apps', '--unanswered'];
  assert.deepEqual(
    [firsts(await user.ok(['threads', ...asked])), server.calls('list_messages').length],
    [['lonely'], 1],
  );
  // Threads that began before the period are whole too.
  const { json } = await user.ok(['threads', '--since', at(4000 + HOUR)]);
  assert.deepEqual(
    json.threads.map(({ replies }) => replies),
    [4, 0, 2],
  );
});

test('with no period, conversations that have long been idle are not read', async (t) => {
  const idle = Array.from({ length: 40 }, (_, index) => space(`I${index}`, `Idle ${index}`));
  const { server, user, clock } = await setUpBackup(t, {
    conversations: [space('A', 'Support'), ...idle],
    messages: [...series('A', 30), ...idle.map((_, index) => message(`I${index}`, 'old', -1e7))],
  });
  assert.equal((await user.inProcess(['threads'], { clock })).json.threads.length, 25);
  assert.deepEqual(new Set(server.calls('list_messages').map((call) => call.conversationId)), new Set(['spaces/A']));
  assert.equal((await user.inProcess(['threads', '-n', '100'], { clock })).json.threads.length, 70);
});

test("--unanswered does not take an app's reply, or the asker's own, for an answer", async (t) => {
  const { user } = await setUp(t, SUPPORT);
  assert.deepEqual(firsts(await user.ok(['threads', '--in', 'Support', '--unanswered'])), ['alert', 'lonely']);
  // An answer after --until is still an answer.
  assert.deepEqual(firsts(await user.ok(['threads', '--until', at(100), '--unanswered'])), []);
});

test('counts go by threads, and by their first messages', async (t) => {
  const { server, user } = await setUp(t, SUPPORT);
  const counted = async (...args) => (await user.ok(['threads', ...args, '--format', 'tsv'])).stdout;
  assert.equal(await counted('e', '--in', 'Support', '--since', at(0), '--count'), '2\n');
  assert.equal(await counted('--unanswered', '--count'), '4\n');
  assert.equal(await counted('kafka', '--count-by', 'sender'), 'ana@example.com\t1\nben@example.com\t1\n');
  server.reset();
  assert.equal(await counted('kafka', '--count-by', 'conversation'), 'spaces/A\t2\n');
  assert.deepEqual(server.calls('list_messages'), []);
});

test('every format shows threads', async (t) => {
  const { user } = await setUp(t, SUPPORT);
  const shown = async (format, ...args) => (await user.ok(['threads', '--format', format, ...args])).stdout;
  const table = await shown('table');
  assert.match(
    table,
    /^Support\n%\w{6} .* 12:00 +Ana Silva: Which database\? …\n +4 replies, last 17:33; Ben Okafor answered in 13 min\n.*Pipeline \(app\): Firing\n.*licensed\?\n +1 reply, .*; no answer\n\nDM: Ana Silva/,
  );
  const narrow = await user.ok(['threads', '--format', 'table'], { env: { COLUMNS: '40' } });
  assert.deepEqual(
    narrow.lines.filter((line) => line.length > 40),
    [],
  );
  assert.match(
    await shown('markdown', 'take'),
    /\| Support \| \[2026-03-01 12:00 UTC\]\(.*\| 4 \| Ben Okafor answered/,
  );
  assert.match(
    await shown('csv', 'take'),
    /,Support,Ana Silva,ana@example.com,"Which database\?\n.*",4,12.5,Ben Okafor,/,
  );
  assert.equal(JSON.parse(await shown('jsonl', 'take')).replies, 4);
  for (const format of ['table', 'markdown', 'csv', 'tsv'])
    assert.match(await shown(format, 'take', '--full'), /Which database[\s\S]*Anyone[\s\S]*second thoughts/);

  const fields = await user.ok([
    'threads',
    'licensed',
    '--format',
    'tsv',
    '--fields',
    'label,last.text,minutesToReply',
  ]);
  assert.deepEqual([fields.stdout, fields.stderr], ['Support\tTicket filed\t\n', '']);
  assert.match((await user.ok(['threads', '--fields', 'last.txet'])).stderr, /have no last\.txet/);
  const handle = (await user.ok(['threads', 'take', '--jq', '.threads[0].handle'])).stdout.trim();
  assert.equal((await user.ok(['read', handle])).json.messages.length, 5);
});

test('after a failure, the token gives exactly the rest', async (t) => {
  const { server, user } = await setUp(t, { conversations, messages: series('A', 12) });
  const isLost = ({ args }) => args?.threadId === 'spaces/A/threads/m7';
  server.fail(isLost, reply.error('The caller does not have permission', 403));
  const first = await user.run(['threads', 'text']);
  assertFails(first, 4, /incomplete/);
  server.reset();
  const rest = await user.ok(['threads', 'text', '--page-token', first.json.nextPageToken]);
  assert.deepEqual([...firsts(first), ...firsts(rest)], shortIds(series('A', 12).reverse()));
  assertFails(await user.run(['threads', 'other', '--page-token', first.json.nextPageToken]), 2, /another query/);
  assertFails(await user.run(['threads', 'text', '--page-token', 'x']), 2, /not from a list of threads/);
});

test('with no list of conversations it fails, and does not take a direct message for a space', async (t) => {
  const { server, user } = await setUp(t, SUPPORT);
  server.fail('search_conversations', reply.error('The caller does not have permission', 403));
  const result = await user.run(['threads', 'swap']);
  assert.deepEqual([result.code, result.stdout], [4, '']);
});

/** Made-up threads, the latest last, worked out with none of the product's code. */
function randomThreads({ random, pick }) {
  const threads = [];
  const open = { A: [], M: [], D: [] };
  let seconds = -400_000;
  for (let index = 0, total = pick([5, 60, 250]); index < total; index++) {
    seconds += pick([1, 1, 30, 900, 1800, HOUR, 5000]);
    const spaceId = pick(['A', 'A', 'M', 'D', 'D']);
    const latest = open.D.at(-1);
    const isSoon = latest && seconds - latest.at(-1).seconds < HOUR;
    let thread = spaceId === 'D' ? isSoon && latest : random() < 0.6 && pick(open[spaceId].slice(-pick([2, 40])));
    const replyTo = spaceId !== 'D' && thread ? thread[0].id : undefined;
    if (!thread) {
      thread = [];
      threads.push(thread);
      open[spaceId].push(thread);
    }
    const [id, text] = [`m${index}`, pick(['kafka', 'other', 'other'])];
    thread.push({
      id,
      seconds,
      spaceId,
      message: said(spaceId, id, seconds, pick([ANA, ANA, BEN, BOT]), text, replyTo),
    });
  }
  return threads;
}

test('live and from a backup, each page holds the threads that it should', async (t) => {
  const { server, user, clock, backUp, offline } = await setUpBackup(t, { bare: true });
  const [since, until] = [-380_000, -300_000];
  const questions = [
    [[], () => true],
    [['--since', at(since)], ({ seconds }) => seconds >= since],
    [['--since', at(since), '--until', at(until)], ({ seconds }) => seconds >= since && seconds < until],
    [['--in', 'spaces/D'], ({ spaceId }) => spaceId === 'D'],
    [['--type', 'space', '--until', at(until)], ({ spaceId, seconds }) => spaceId !== 'D' && seconds < until],
    [['kafka'], ({ message }) => message.plaintextBody === 'kafka'],
    [
      ['kafka', '--in', 'spaces/A', '--in', 'spaces/D', '--since', at(since)],
      ({ message, spaceId, seconds }) => message.plaintextBody === 'kafka' && spaceId !== 'M' && seconds >= since,
    ],
    [['--from', BEN.email, '--since', at(since)], ({ message, seconds }) => message.sender === BEN && seconds >= since],
  ];
  const isUnanswered = ([first, ...rest]) =>
    rest.every(({ message }) => message.sender === BOT || message.sender === first.message.sender);
  const byLatest = (timeOf) => (a, b) => timeOf(b) - timeOf(a);

  for (let seed = 0; seed < casesOf('THREAD_CASES', 2, 12); seed++) {
    const roll = dice(seed);
    const threads = randomThreads(roll);
    server.world = new World({
      conversations,
      messages: threads.flat().map(({ message }) => message),
      now: server.world.now,
      searchSeesAll: true,
      order: roll.pick([undefined, 'swapped', 'relevance', 'oldest']),
      bounds: roll.pick(['inclusive', 'exclusive']),
      shortPages: roll.pick([true, false]),
    });
    for (const folder of ['out', 'cache']) rmSync(user.path(folder), { recursive: true, force: true });
    assert.equal((await backUp()).code, 0);

    for (const [filters, matches] of questions) {
      const limit = roll.pick([7, 25, Number.POSITIVE_INFINITY]);
      const unanswered = roll.random() < 0.3;
      const asked = ['threads', ...filters, ...(unanswered ? ['--unanswered'] : [])];
      const args = [...asked, '--full', ...(limit > 25 ? ['--all'] : ['-n', `${limit}`])];
      const label = `seed ${seed}: ${args.join(' ')}`;
      const expected = threads
        .filter((thread) => thread.some(matches) && (!unanswered || isUnanswered(thread)))
        .sort(byLatest((thread) => thread.findLast(matches).seconds));
      const counted = await user.inProcess([...asked, '--count'], { clock });
      assert.equal(counted.json.count, expected.length, label);

      let tokens = [[], []];
      while (tokens) {
        const live = (await user.inProcess([...args, ...tokens[0]], { clock })).json;
        const stored = (await offline(...args, ...tokens[1])).json;
        const page = expected.splice(0, limit).sort(byLatest((thread) => thread.at(-1).seconds));
        assert.deepEqual(
          live.threads.map(({ messages }) => shortIds(messages)),
          page.map((thread) => thread.map(({ id }) => id)),
          label,
        );
        assert.deepEqual([stored.threads, stored.complete], [live.threads, live.complete], label);
        tokens = !live.complete && [live, stored].map(({ nextPageToken }) => ['--page-token', nextPageToken]);
      }
      assert.deepEqual(expected, [], label);
    }
  }
});

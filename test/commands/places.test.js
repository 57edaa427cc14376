// A search of named places. PLACE_CASES sets how many random workspaces are tried.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, fakeClock, setUp } from '../support/cli.js';
import { at, BOT, idsOf, message, START_MS, series, shortIds, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { dice, randomQuirks, traffic } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const CASES = casesOf('PLACE_CASES', 2, 12);
const OMITS = ['apps', 'muted'];
const FIRING = { sender: BOT, plaintextBody: 'Firing: checkout is down' };

const inFlags = (places) => places.flatMap((place) => ['--in', place]);
const newestFirst = (messages) => messages.toSorted((a, b) => b.createTime.localeCompare(a.createTime));

/** Ops has an alert under 60 messages from people. Search cannot see Alerts, which is muted. */
const workspace = {
  conversations: [space('O', 'Ops'), space('A', 'Alerts'), space('D', 'Dev')],
  muted: ['spaces/A'],
  messages: [
    message('O', 'alert', -60, FIRING),
    ...series('O', 60),
    message('O', 'person', 4000, { plaintextBody: 'checkout is slow' }),
    message('A', 'muted', 100, { plaintextBody: 'checkout again' }),
    message('A', 'page', 5000, FIRING),
    message('D', 'elsewhere', 200, { plaintextBody: 'checkout' }),
  ],
};

async function searcher(t, world = workspace) {
  const { server, user } = await setUp(t, world);
  const run = (...args) => user.inProcess(['messages', ...args], { clock: fakeClock(START_MS + 7_200_000) });
  async function found(...args) {
    const { json } = await run(...args);
    return [shortIds(json.messages), json.omits];
  }
  return { server, user, run, found };
}

test('a thread, or a conversation with a start, is read, and search is not asked', async (t) => {
  const { server, found } = await searcher(t);
  assert.deepEqual(await found('firing', '--in', 'Ops', '--since', '1d'), [['alert'], undefined]);
  assert.deepEqual(await found('firing in:Ops after:1d'), [['alert'], undefined]);
  assert.deepEqual(await found('firing', '--in', 'spaces/O/threads/alert'), [['alert'], undefined]);
  assert.deepEqual(await found('firing', '--in', 'Ops', '--since', at(0)), [[], undefined]);
  assert.deepEqual(server.calls('search_messages'), []);
});

test('without a start, or with --unread, an answer that rests on search says so', async (t) => {
  const { found } = await searcher(t);
  assert.deepEqual(await found('firing', '--in', 'Ops'), [[], OMITS]);
  assert.deepEqual(await found('firing', '--in', 'Ops', '--until', at(600)), [['alert'], undefined]);
  assert.deepEqual(await found('checkout', '--in', 'Ops', '--since', '1d', '--unread'), [['person'], OMITS]);
});

test('a long period is read only as far as the limit, or as the quota allows', async (t) => {
  const messages = [message('O', 'alert', -60, FIRING), ...series('O', 3000)];
  const { server, user } = await setUp(t, { conversations: [space('O', 'Ops')], messages });
  const search = ['messages', '--in', 'Ops', '--since', '2001-01-01'];
  await user.ok([...search, 'text']);
  assert.equal(server.calls('list_messages').length, 1);
  user.configure('[quota]\ndaily = 50\n');
  const stopped = await user.run([...search, 'firing']);
  assert.deepEqual([stopped.code, stopped.json.complete], [6, false]);
  const { json } = await user.ok([...search, 'firing', '--page-token', stopped.json.nextPageToken]);
  assert.deepEqual([shortIds(json.messages), json.complete, json.omits], [['alert'], true, undefined]);
});

test('several places give what each would, however they are written', async (t) => {
  const { run, found } = await searcher(t);
  const both = inFlags(['Alerts', 'Ops']);
  assert.deepEqual(await found('checkout', ...both), [['page', 'person', 'muted'], OMITS]);
  assert.deepEqual(await found('(in:Alerts OR in:Ops) checkout'), [['page', 'person', 'muted'], OMITS]);
  const all = [['page', 'person', 'muted', 'alert'], undefined];
  assert.deepEqual(await found('checkout', ...both, '--since', '1d'), all);
  assert.deepEqual(await found('checkout', ...both, '--thorough'), all);
  assert.deepEqual(await found(...both, '--from', 'apps'), [['page', 'alert'], undefined]);
  assert.deepEqual(await found('in:Alerts OR in:Ops checkout'), [['page', 'person', 'muted'], OMITS]);
  assert.deepEqual(await found('(in:Alerts again) OR (in:Ops firing after:1d)'), [['muted', 'alert'], undefined]);
  assert.deepEqual(await found('(in:Alerts again) OR (in:Dev is:unread)'), [['elsewhere', 'muted'], OMITS]);
  const withThread = inFlags(['Ops', 'spaces/O/threads/alert', 'spaces/O/threads/person', 'Ops']);
  assert.deepEqual(await found('checkout', ...withThread), [['person', 'alert'], OMITS]);
  assert.deepEqual(await found('checkout', ...both, '--not-in', 'Ops'), [['page', 'muted'], undefined]);
  assert.deepEqual(await found(...both, '--not-in', 'Ops', '--not-in', 'Alerts'), [[], undefined]);
  assert.deepEqual(await found('checkout', ...both, '--space', 'alerts'), [['page', 'muted'], OMITS]);
  assertFails(await run(...both, '--in', 'Nowhere'), 3, /No conversation is called "Nowhere"/);

  const { nextPageToken } = (await run('checkout', ...both, '-n', '1')).json;
  const rest = await found('checkout', ...inFlags(['Ops', 'Alerts']), '--page-token', nextPageToken);
  assert.deepEqual(rest[0], ['person', 'muted']);
  assertFails(await run('checkout', ...inFlags(['Ops', 'Dev']), '--page-token', nextPageToken), 2, /another query/);
});

test('a dry run shows the first call for each place, and makes none', async (t) => {
  const { server, run } = await searcher(t);
  const places = inFlags(['spaces/A', 'spaces/O']);
  const count = async (pattern, ...args) => (await run(...places, '--dry-run', ...args)).stdout.match(pattern).length;
  assert.equal(await count(/search_messages/g, 'a OR b'), 4);
  assert.equal(await count(/list_messages/g, '--since', '1d'), 2);
  assert.deepEqual([...server.calls('search_messages'), ...server.calls('list_messages')], []);
});

test('the policy holds for each place, and hides nothing from places that are named', async (t) => {
  const { user, run, found } = await searcher(t);
  user.configure('[policy]\nread = ["spaces/A", "spaces/O"]\n');
  assert.deepEqual(await found('firing', ...inFlags(['Alerts', 'Ops']), '--since', '1d'), [
    ['page', 'alert'],
    undefined,
  ]);
  assertFails(await run(...inFlags(['Alerts', 'spaces/D'])), 5, /policy/);
});

test('the demo and a backup take several places too', async (t) => {
  const { user } = await setUp(t);
  const search = ['messages', 'firing', ...inFlags(['Alerts', 'Incidents']), '--since', '3d'];
  const placesOf = ({ json }) => [json.messages.map((one) => one.conversationName), json.omits];
  await user.ok(['--demo', 'export', 'out', ...inFlags(['Alerts', 'Incidents'])]);
  for (const source of [['--demo'], ['--archive', 'out']])
    assert.deepEqual(placesOf(await user.ok([...source, ...search])), [['Incidents', 'Alerts'], undefined]);
});

function randomWorkspace(roll) {
  const { between, chance, pick, random } = roll;
  const ids = Array.from({ length: pick([2, 3, 3, 11]) }, (_, index) => `S${index}`);
  const messages = ids.flatMap((id) => {
    const length = chance(0.05) ? 1100 : pick([0, 5, 70, 130]);
    const seconds = Array.from({ length }, () => -between(1, 10_000) * 60 + random());
    return traffic(roll, seconds, () => id, { apps: pick([0, 0.01, 0.3]), mentions: 0 });
  });
  for (const one of messages) one.plaintextBody = pick(['red', 'red fox', 'fox', 'hen', 'hen', 'owl']);
  const muted = ids.filter(() => chance(0.25)).map((id) => `spaces/${id}`);
  return { conversations: ids.map((id) => space(id, `Space ${id}`)), messages, muted, ...randomQuirks(roll) };
}

test(`in ${CASES} random workspaces, several places equal the merge of each`, async (t) => {
  const { server, user } = await setUp(t);
  user.configure('[quota]\ndaily = 1000000\n');
  for (let seed = 0; seed < CASES; seed++) {
    const roll = dice(seed);
    const { chance, pick } = roll;
    const contents = randomWorkspace(roll);
    server.world = new World(contents);
    // Most conversations, some threads, and perhaps one place twice.
    const places = contents.conversations.slice(chance(0.3) ? 1 : 0).map((one) => one.conversationId);
    places.push(...contents.messages.filter(() => chance(0.005)).map((one) => one.threadId));
    if (chance(0.3)) places.push(pick(places));
    const filters = [
      ...pick([['red'], ['red OR fox OR owl'], ['"red fox"'], ['fox -red'], ['absent'], []]),
      ...pick([[], [], [], ['--since', at(-300_000)], ['--thorough'], ['--from', 'apps'], ['--unread']]),
      ...(chance(0.2) ? ['--until', at(-100_000)] : []),
    ];
    const label = `seed ${seed}: ${filters.join(' ')} in ${places.join(' ')}`;
    async function search(wheres, ...flags) {
      const { code, stderr, stdout } = await user.inProcess(['messages', ...filters, ...inFlags(wheres), ...flags]);
      assert.equal(code, 0, `${label}\n${stderr}`);
      return JSON.parse(stdout);
    }

    const each = [];
    for (const place of places) each.push(await search([place], '--all'));
    const byId = new Map(each.flatMap((one) => one.messages).map((one) => [one.messageId, one]));
    const expected = idsOf(newestFirst([...byId.values()]));
    const omits = each.find((one) => one.omits)?.omits;
    const inOrder = (ids) => (omits && contents.order ? ids.toSorted() : ids);

    const all = await search(places, '--all');
    assert.deepEqual([inOrder(idsOf(all.messages)), all.omits, all.complete], [inOrder(expected), omits, true], label);
    assert.equal((await search(places, '--count')).count, expected.length, label);
    const oldest = await search(places, '--sort', 'oldest', '-n', '7');
    assert.deepEqual(idsOf(oldest.messages), expected.toReversed().slice(0, 7), label);
    const { messages: around } = await search(places, '-C', '1', '-n', '3');
    assert.deepEqual(idsOf(around.filter((one) => one.hit)).sort(), idsOf(all.messages.slice(0, 3)).sort(), label);

    const limit = String(Math.ceil(expected.length / 4) + 1);
    const pages = [await search(places, '-n', limit)];
    while (pages.at(-1).nextPageToken)
      pages.push(await search(places, '-n', limit, '--page-token', pages.at(-1).nextPageToken));
    assert.deepEqual(inOrder(idsOf(pages.flatMap((page) => page.messages))), inOrder(expected), label);
    assert.deepEqual(pages.find((page) => page.omits)?.omits, omits, label);

    if (!omits) {
      const read = await search(places, '--all', '--thorough');
      assert.deepEqual(idsOf(read.messages), expected, label);
    }
  }
});

// What a backup remembers of edits, and what it says of its own age.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, filesIn } from '../support/cli.js';
import { at, mentionOf, message, SAM, series, shortIds, space } from '../support/data.js';
import { HOUR_MS, setUpBackup, stored } from '../support/exports.js';
import { reply } from '../support/server.js';

const conversations = [space('A', 'Ops'), space('B', 'Dev')];
const WORLD = () => ({
  conversations: [...conversations],
  messages: [...series('A', 80), message('B', 'own', 0, { sender: SAM })],
});
const FIRST_RUN = 100_000;
const filesWith = (user, text) => filesIn(user.path('out')).filter((file) => readFileSync(file).includes(text));

for (const [how, index, flags] of [
  ['the latest page', 70, []],
  ['--refresh', 3, ['--refresh']],
]) {
  test(`${how} keeps every wording, until --prune leaves no trace of it`, async (t) => {
    const { user, world, clock, backUp, search } = await setUpBackup(t, WORLD());
    const edited = world.messages[index];
    for (const [run, text] of ['I approve zanzibar', 'I do NOT approve', 'I approve zanzibar', 'Ask Ben'].entries()) {
      edited.plaintextBody = text;
      world.add(message('A', `new${run}`, 9000 + run));
      assert.equal((await backUp(...flags, '--format', 'markdown')).code, 0);
      clock.ms += HOUR_MS;
    }
    const previous = ['I approve zanzibar', 'I do NOT approve', 'I approve zanzibar'].map((plaintextBody, run) => ({
      plaintextBody,
      seenAt: at(FIRST_RUN + run * 3600),
    }));
    assert.deepEqual(
      stored(user).filter((one) => one.previous),
      [{ ...edited, previous }],
    );
    assert.match(
      readFileSync(filesWith(user, 'it read:')[0], 'utf8'),
      /Ask Ben[\s\S]*zanzibar[\s\S]*NOT[\s\S]*zanzibar/,
    );
    assert.match(
      (await search('zanzibar', '--format', 'table')).stdout,
      /Ask Ben[\s\S]*edited[\s\S]*I approve zanzibar/,
    );
    assert.match((await search('is:edited', '--format', 'csv')).stdout, /previousText[\s\S]*I do NOT approve/);

    const assertFinds = async () => {
      for (const query of ['is:edited', 'zanzi', '"do not approve"']) {
        assert.deepEqual(shortIds((await search(query)).json.messages), [`m${index}`]);
        assert.equal((await search(query, '--count')).json.count, 1);
      }
    };
    await assertFinds();
    // With a file in the index's place, the messages are scanned.
    rmSync(user.path('out', 'index'), { recursive: true });
    writeFileSync(user.path('out', 'index'), '');
    await assertFinds();
    rmSync(user.path('out', 'index'));

    assert.equal((await backUp()).json.edited, 1);
    assert.equal(filesWith(user, 'zanzibar').length, 3);
    assert.equal((await backUp('--prune')).json.edited, 0);
    assert.deepEqual([filesWith(user, 'zanzibar'), filesWith(user, 'Ask Ben').length], [[], 2]);
  });
}

test('a reaction, a new name, escaping and wrapping are no edits, but markup and code are', async (t) => {
  const long = `${'word '.repeat(30)}end`;
  const same = [`2*3*4 in a_b [x] ${long}`, '¯\\_(ツ)_/¯', `${mentionOf(SAM)} look`];
  const changed = [
    ['ship it', '~~ship it~~'],
    ['`grep a.b`', '`grep a\\.b`'],
    ['```\nif a:\nb\n```', '```\nif a:\n  b\n```'],
    ['gone', undefined],
  ];
  const bodies = [...same, ...changed.map(([before]) => before)];
  const messages = series('A', bodies.length, (index) => ({ plaintextBody: bodies[index] }));
  const { user, world, backUp } = await setUpBackup(t, { conversations, messages });
  await backUp();
  world.quirks.formatsBodies = true;
  messages[0].reactionSummaries = [{ emoji: '👍', count: 1 }];
  messages[2].plaintextBody = `${mentionOf({ ...SAM, displayName: 'Sam Lee' })} look`;
  for (const [index, [, after]] of changed.entries()) messages[same.length + index].plaintextBody = after;
  await backUp('--refresh');
  assert.deepEqual(shortIds(stored(user).filter((one) => one.previous)).sort(), ['m3', 'm4', 'm5', 'm6']);
});

test('is:edited needs a backup, keeps to the policy, and is completed', async (t) => {
  const { user, world, backUp, search } = await setUpBackup(t, WORLD());
  await backUp();
  world.messages[0].plaintextBody = 'edited';
  await backUp('--refresh');
  assertFails(await user.inProcess(['messages', 'is:edited']), 2, /--archive/);
  assert.match((await user.inProcess(['__complete', 'fish', '--', 'chatmcp messages is:e'])).stdout, /edited/);
  user.configure('[policy]\nread = ["spaces/B"]');
  assert.deepEqual((await search('is:edited OR m0')).json.messages, []);
});

test('every answer has asOf, by the clock of the server', async (t) => {
  const { user, world, clock, backUp, offline } = await setUpBackup(t, WORLD());
  await user.inProcess(['export', user.path('out')], { clock: { ...clock, now: () => clock.ms + 8 * HOUR_MS } });
  const questions = [
    ['messages'],
    ['messages', 'nothing'],
    ['messages', 'm7', '-C', '1'],
    ['messages', '--count'],
    ['messages', '--count-by', 'day'],
    ['read', 'Ops'],
    ['read', 'Ops', '--all'],
    ['conversations'],
    ['conversations', '--count'],
    ['waiting', '--since', at(0)],
  ];
  for (const omits of [undefined, ['later']]) {
    for (const args of questions) {
      const { json } = await offline(...args);
      assert.deepEqual([json.asOf, json.omits], [at(FIRST_RUN), omits], args.join(' '));
    }
    const { stderr } = await offline('read', 'Ops', '-n', '1', '--format', 'table');
    assert.match(stderr, omits ? /^As of 2026-03-02 15:46 UTC\. .*later messages.*\n$/ : /^As of [^.]*\.\n$/);
    clock.ms += 25 * HOUR_MS;
  }
  world.add(message('A', 'zebra', FIRST_RUN + 5));
  await backUp();
  assert.equal((await offline('messages', 'zebra')).json.omits, undefined);
});

test('later goes by where the question begins and ends', async (t) => {
  const { clock, backUp, search } = await setUpBackup(t, WORLD());
  await backUp();
  const omits = async (...args) => (await search(...args)).json.omits;
  clock.ms += HOUR_MS;
  assert.deepEqual([await omits('--since', '30m'), await omits('--since', '2h')], [['later'], undefined]);
  clock.ms += 7 * 24 * HOUR_MS;
  assert.deepEqual([await omits('--since', at(0)), await omits('--until', at(9000))], [['later'], undefined]);
});

test('asOf moves only for what a run brought up to date', async (t) => {
  const { server, world, clock, backUp, search } = await setUpBackup(t, WORLD());
  const hours = async () => {
    const answers = [await search(), await search('in:Ops'), await search('in:Dev')];
    return answers.map(({ json }) => (Date.parse(json.asOf) - Date.parse(at(FIRST_RUN))) / HOUR_MS);
  };
  async function anHourLater(...flags) {
    clock.ms += HOUR_MS;
    await backUp(...flags);
    server.reset();
    return hours();
  }
  await backUp();
  assert.deepEqual(await anHourLater('--in', 'Dev'), [0, 0, 1]);
  world.add(message('A', 'new', 9000));
  server.fail('list_messages', reply.error('No', 403));
  assert.deepEqual(await anHourLater(), [0, 0, 2]);
  assert.deepEqual(await anHourLater(), [3, 3, 3]);
  server.fail('search_messages', reply.error('No', 401));
  assert.deepEqual(await anHourLater(), [3, 3, 3]);
  world.conversations.pop();
  assert.deepEqual(await anHourLater(), [5, 5, 3]);
});

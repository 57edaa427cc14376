import assert from 'node:assert/strict';
import { appendFileSync, cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { test } from 'node:test';
import { assertFails, filesIn, ROOT, setUp } from '../support/cli.js';
import { at, BEN, direct, message, SAM, series, shortIds, space } from '../support/data.js';
import { assertHolds, messageFiles, stored } from '../support/exports.js';
import { sized } from '../support/length.js';

const EXPORT = ['export', 'out'];
const SEARCH = ['messages', '--all', '--archive', 'out'];
const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')],
  messages: [...series('A', 230), ...series('B', 3), ...series('D', 2)],
});
const find = (world, id) => world.messages.find(({ messageId }) => messageId === `spaces/A/messages/${id}.${id}`);
const filesWith = (user, text) => filesIn(user.path('out')).filter((file) => readFileSync(file).includes(text));

test('what the service has dropped is kept and marked, until --prune leaves no trace of it', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const secret = Object.assign(find(world, 'm3'), { plaintextBody: 'zanzibar' });
  await user.ok([...EXPORT, '--format', 'markdown']);
  world.remove(secret.messageId);
  for (const args of [['--refresh'], ['--refresh'], []]) {
    const { json } = await user.ok([...EXPORT, ...args]);
    assert.deepEqual([json.messages, json.removed, json.pruned], [235, 1, 0]);
    assertHolds(user, [...world.messages, { ...secret, removed: true }]);
  }
  assert.equal((await user.ok([...SEARCH, 'zanzibar'])).json.messages[0].removed, true);
  assert.match((await user.ok([...SEARCH, 'zanzibar', '--format', 'csv'])).stdout, /,removed\r?\n.*,true\r?\n$/);
  assert.deepEqual(shortIds((await user.ok([...SEARCH, 'is:removed'])).json.messages), ['m3']);
  assert.match((await user.ok([...EXPORT, '--format', 'table'])).stdout, /keeps 1 message that Chat no longer has/);
  assert.equal(filesWith(user, 'zanzibar').length, 3);
  assert.equal(filesWith(user, 'no longer in Chat').length, 1);

  const { json } = await user.ok([...EXPORT, '--prune']);
  assert.deepEqual([json.messages, json.removed, json.pruned], [234, 0, 1]);
  assertHolds(user, world.messages);
  assert.deepEqual([filesWith(user, 'zanzibar'), filesWith(user, 'text m229').length], [[], 2]);
});

test('a conversation that is read anyway has its latest page brought up to date, for no further request', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  await user.ok(EXPORT);
  Object.assign(find(world, 'm200'), { plaintextBody: 'edited', reactionSummaries: [{ emoji: '👍', count: 1 }] });
  const gone = find(world, 'm210');
  world.remove(gone.messageId);
  world.add(message('A', 'new', 99_999));
  server.reset();
  const { json } = await user.ok(EXPORT);
  assert.deepEqual([json.fetched, json.updated, server.calls('list_messages').length], [1, 2, 1]);
  assertHolds(user, [...world.messages, { ...gone, removed: true }]);
  assert.deepEqual(shortIds((await user.ok([...SEARCH, 'edited OR m200'])).json.messages), ['m200']);

  world.add([
    gone,
    ...series('A', 400)
      .slice(230)
      .map((one, index) => ({ ...one, createTime: at(1e5 + (index >> 3)) })),
  ]);
  await user.ok([...EXPORT, '--concurrency', '1']);
  assert.equal(stored(user).length, world.messages.length);
  await user.ok([...EXPORT, '--refresh']);
  assertHolds(user, world.messages);
});

test('a refresh after one that was cut short and a plain run reads everything again', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok(EXPORT);
  assertFails(await user.run([...EXPORT, '--refresh', '--max-requests', '5', '--concurrency', '1']), 6);
  await user.ok(EXPORT);
  for (const one of world.messages) one.plaintextBody = 'edited';
  await user.ok([...EXPORT, '--refresh']);
  assertHolds(user, world.messages);
});

test('a folder keeps its scope until --everything, and a search beyond it says so', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const omits = async (...args) => (await user.ok([...SEARCH, ...args])).json.omits;
  const first = await user.ok([...EXPORT, '--in', 'https://chat.google.com/room/A/m0', '--since', at(6000)]);
  assert.match(first.stderr, /whole conversation: Ops/);
  assert.match((await user.ok(EXPORT)).stderr, /--everything/);
  assertHolds(user, series('A', 230).slice(100));

  assert.deepEqual(await omits(), ['earlier', 'otherConversations']);
  assert.deepEqual(await omits('--in', 'Ops'), ['earlier']);
  assert.deepEqual(await omits('--since', at(7000)), ['otherConversations']);
  assert.equal(await omits('in:Ops', '--since', at(7000)), undefined);
  assert.deepEqual((await user.ok(['read', 'Ops', '--all', '--archive', 'out'])).json.omits, ['earlier']);
  assert.match(
    (await user.ok([...SEARCH, '--format', 'csv'])).stderr,
    /earlier messages[\s\S]*only some conversations/,
  );

  await user.ok([...EXPORT, '--in', 'Dev', '--since', at(0)]);
  await user.ok(EXPORT);
  assertHolds(user, [...series('A', 230).slice(100), ...series('B', 3)]);
  await user.ok([...EXPORT, '--everything']);
  await user.ok([...EXPORT, '--in', 'Dev', '--since', at(60)]);
  assertHolds(user, world.messages);
  assert.equal(await omits(), undefined);
});

test('a list that was cut stays incomplete after a run for one conversation', async (t) => {
  const conversations = Array.from({ length: 1001 }, (_, index) => space(`S${index}`, `Space ${index}`));
  const { user } = await setUp(t, { conversations, noConversationTokens: true });
  await user.run([...EXPORT, '--max-requests', '3']);
  await user.ok([...EXPORT, '--in', 'spaces/S5']);
  assert.equal(JSON.parse(readFileSync(user.path('out', 'export.json'))).listed, false);
  assert.equal((await user.ok(SEARCH)).json.complete, false);
});

const DAMAGES = {
  missing: (file) => rmSync(file),
  emptied: (file) => truncateSync(file),
  'cut short': (file) => truncateSync(file, statSync(file).size >> 1),
  'cut at a line end': (file) => truncateSync(file, readFileSync(file).indexOf('\n') + 1),
  'given a bad byte': (file) => writeFileSync(file, readFileSync(file).fill('!', 0, Math.min(1, statSync(file).size))),
};
const HARMLESS = {
  'given CRLF line ends': (text) => text.replaceAll('\n', '\r\n'),
  'given a byte-order mark and no last line end': (text) => `\ufeff${text.trimEnd()}`,
};

test('damage to any one file is named and mended, and never read as fewer results', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const run = (args) => user.inProcess(args.map((arg) => (arg === 'out' ? user.path(arg) : arg)));
  await user.ok([...EXPORT, '--format', 'markdown']);
  const expected = (await run(SEARCH)).json.messages;
  const transcripts = () =>
    filesIn(user.path('out', 'transcripts')).map((file) => readFileSync(file, 'utf8').replace(/^#.*/gm, ''));
  const written = transcripts();
  cpSync(user.path('out'), user.path('sound'), { recursive: true });
  const rewriting = Object.entries(HARMLESS).map(([name, change]) => [
    name,
    (file) => writeFileSync(file, change(readFileSync(file, 'utf8'))),
  ]);

  let pairs = 0;
  for (const file of filesIn(user.path('out')).filter((path) => !/search.db|(dev|dm)-/.test(basename(path)))) {
    for (const [name, damage] of [...Object.entries(DAMAGES), ...rewriting]) {
      if (++pairs % sized(5, 1) !== 0) continue;
      // A transcript is for people, who may write in it.
      if (file.endsWith('.md') && name === 'given a bad byte') continue;
      const label = `${relative(user.home, file)} ${name}`;
      rmSync(user.path('out'), { recursive: true });
      cpSync(user.path('sound'), user.path('out'), { recursive: true });
      damage(file);
      const { code, json, stderr } = await run(SEARCH);
      if (name in HARMLESS) assert.deepEqual([code, stderr], [0, ''], label);
      if (code === 0) assert.deepEqual([json.messages, json.complete], [expected, true], label);
      else assert.ok(code === 1 && !json.complete && stderr.includes(file), `${label}: ${stderr}`);

      assert.equal((await run(EXPORT)).code, 0, label);
      assertHolds(user, world.messages, label);
      const after = await run(SEARCH);
      assert.deepEqual([after.code, after.stderr, after.json.messages.length], [0, '', 235], label);
      assert.deepEqual(transcripts(), written, label);
    }
  }
});

test('mending keeps what the service no longer has, the scope, and lines that cannot be read', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok([...EXPORT, '--in', 'Ops']);
  const [file] = messageFiles(user);
  world.remove('spaces/A/messages/m0.m0');
  writeFileSync(file, readFileSync(file, 'utf8').replace('"text m100"', 'text m100').replaceAll('\n', '\r\n'));
  appendFileSync(file, `${JSON.stringify(find(world, 'm5'))}\r\n`);
  truncateSync(user.path('out', 'export.json'));
  assert.match((await user.ok(EXPORT)).stderr, /export.json was[\s\S]*jsonl was/);
  assertHolds(user, series('A', 230));
  assert.equal(filesWith(user, ':text m100').length, 1);
});

test('a suspended run keeps the folder, and stops if its lock was taken away', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  const first = user.start(EXPORT);
  await new Promise((resolve) => server.fail('list_messages', () => void resolve(first.child.kill('SIGSTOP')), 1));
  assertFails(await user.run(EXPORT), 6, /Another export is running/);
  rmSync(filesIn(user.path('out')).find((path) => basename(path).startsWith('.lock-')));
  await user.ok(EXPORT);
  first.child.kill('SIGCONT');
  assertFails(await first.done, 6, /has lost its lock/);
  assertHolds(user, world.messages);
});

test('new files have names that a person recognises', async (t) => {
  const { user } = await setUp(t, {
    conversations: [space('A', '開発 チーム'), space('B', 'Réunion'), direct('D'), direct('E')],
    messages: [
      message('A', 'a', 0),
      message('B', 'b', 0),
      message('D', 'd', 0, { sender: BEN }),
      message('E', 'e', 0, { sender: SAM }),
    ],
  });
  await user.ok(['messages', '--not-from', 'me']);
  await user.ok(EXPORT);
  assert.deepEqual(
    messageFiles(user).map((file) => basename(file).slice(0, -17)),
    ['dm-ana-silva', 'dm-ben-okafor', 'reunion', '開発-チーム'],
  );
});

test('an unfinished export from 0.1.0 resumes in its own files', async (t) => {
  const conversations = [space('A', 'Made-up space'), space('B', 'Made-up and unfinished')];
  const { user, world } = await setUp(t, { conversations });
  cpSync(join(ROOT, 'test/fixtures/export-format-1'), user.path('out'), { recursive: true });
  const files = messageFiles(user);
  world.add([...stored(user), message('B', 'early', -500), message('B', 'late', 99_999)]);
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
  assert.deepEqual([messageFiles(user), (await user.ok(SEARCH)).json.complete], [files, true]);
});

test('a long history comes in pages, and still has each reply under its thread', async (t) => {
  const messages = [...series('A', 1200), message('A', 'late', 1e6, { replyTo: 'm0' })];
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  await user.ok([...EXPORT, '--format', 'markdown']);
  const read = async (...flags) => (await user.ok(['read', 'Ops', '--all', '--archive', 'out', ...flags])).stdout;
  const order = (text) => text.match(/text \w+/g);
  const transcript = readFileSync(filesIn(user.path('out', 'transcripts'))[0], 'utf8');
  for (const text of [transcript, await read('--format', 'table')])
    assert.deepEqual([order(text).length, ...order(text).slice(0, 3)], [1201, 'text m0', 'text late', 'text m1']);
  assert.deepEqual(order(await read()), order(messages.map(({ plaintextBody }) => plaintextBody).join()));
});

test('a cut file loses nothing that the transcript still had, even to --prune in the same run', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok([...EXPORT, '--in', 'Ops', '--format', 'markdown']);
  world.remove('spaces/A/messages/m0.m0');
  const [file] = messageFiles(user);
  truncateSync(file, statSync(file).size - 2);
  assert.match((await user.ok([...EXPORT, '--prune'])).stderr, /has lost 1 message/);
  assert.match(readFileSync(filesWith(user, 'text m0')[0], 'utf8'), /"text m0"[\s\S]*> text m0/);
  await user.ok([...EXPORT, '--prune']);
  assert.deepEqual(filesWith(user, 'text m0'), []);
});

test('--prune also clears the index of words that were edited away', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  find(world, 'm3').plaintextBody = 'zanzibar';
  await user.ok(EXPORT);
  find(world, 'm3').plaintextBody = 'redacted';
  await user.ok([...EXPORT, '--refresh', '--prune']);
  assert.deepEqual(filesWith(user, 'zanzibar'), []);
});

test('a folder that records no scope stays narrow if it plainly was', async (t) => {
  for (const [flags, held] of [
    [['--in', 'Ops'], 1],
    [[], 4],
  ]) {
    const { user, world } = await setUp(t, WORLD());
    await user.ok([...EXPORT, ...flags]);
    const { scope, ...manifest } = JSON.parse(readFileSync(user.path('out', 'export.json')));
    writeFileSync(user.path('out', 'export.json'), JSON.stringify(manifest));
    world.conversations.push({ ...space('J', 'Joined since'), lastActiveTimestamp: at(0) });
    assert.equal((await user.ok(EXPORT)).json.conversations, held);
  }
});

test('a stray copy of a file, or lost state in a conversation that was left, does not spoil searches', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok(EXPORT);
  const [dev] = messageFiles(user);
  cpSync(messageFiles(user).at(-1), messageFiles(user).at(-1).replace('ops-', 'backup-ops-'));
  truncateSync(dev.replace('messages', 'state').slice(0, -1));
  world.conversations = world.conversations.filter(({ displayName }) => displayName !== 'Dev');
  assert.match((await user.ok(EXPORT)).stderr, /cannot be fetched again/);
  const { json } = await user.ok(SEARCH);
  assert.deepEqual([json.messages.length, json.complete], [235, true]);
});

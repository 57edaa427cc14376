import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertFails, filesIn, setUp } from '../support/cli.js';
import { ANA, at, BOT, history, idsOf, message, SAM, START_MS, seeded, series, space } from '../support/data.js';
import { assertHolds, messageFiles, stored } from '../support/exports.js';
import { sized } from '../support/length.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';
import { World } from '../support/world/world.js';

const EXPORT = ['export', 'out'];
const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev')],
  messages: [...series('A', 230), ...series('B', 3, () => ({ sender: BOT }))],
});

const inSpace =
  (id) =>
  ({ name, args }) =>
    name === 'list_messages' && args.conversationId === `spaces/${id}`;

test('writes the records unchanged, in private files with safe names', async (t) => {
  const names = ['../../etc/passwd', 'CON', '日本語', 'x'.repeat(400), 'Same', 'Same'];
  const conversations = names.map((name, index) => space(index === 5 ? 's4' : `S${index}`, name));
  const messages = conversations.map(({ conversationId }) =>
    message(conversationId.slice(7), 'm', 0, { future: [1], sender: BOT }),
  );
  const { user } = await setUp(t, { conversations, messages });
  await user.ok([...EXPORT, '--format', 'markdown']);
  assertHolds(user, messages);
  assert.equal(statSync(user.path('out')).mode & 0o777, 0o700);
  for (const file of filesIn(user.path('out'))) {
    assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.match(relative(user.path('out'), file), /^(\w+\/)?[\p{Ll}\p{Lo}0-9-]{0,60}(\.\w+)?$/u);
  }
  const transcripts = filesIn(user.path('out', 'transcripts'));
  assert.equal(transcripts.filter((file) => /Pipeline[\s\S]*> text m/.test(readFileSync(file, 'utf8'))).length, 6);
});

for (const quietReplies of [false, true]) {
  test(`a later run fetches only what is new, where replies ${quietReplies ? 'do not move' : 'move'} the last activity`, async (t) => {
    const { server, user, world } = await setUp(t, { ...WORLD(), quietReplies });
    await user.ok(EXPORT);
    assert.equal((await user.ok(EXPORT)).json.requests, 2);
    world.add(message('A', 'reply', (Date.now() - START_MS) / 1000 - 90, { replyTo: 'm0' }));
    server.reset();
    assert.equal((await user.ok(EXPORT)).json.fetched, 1);
    assert.deepEqual(
      server.calls('list_messages').map(({ conversationId }) => conversationId),
      ['spaces/A'],
    );
    assertHolds(user, world.messages);
    assert.equal((await user.ok(EXPORT)).json.requests, 2);
  });
}

test('a conversation without a last activity is always read', async (t) => {
  const { user, world } = await setUp(t, {
    conversations: [{ ...space('A', 'Ops'), lastActiveTimestamp: undefined }],
    messages: series('A', 2),
  });
  await user.ok(EXPORT);
  world.add(message('A', 'same-instant', 60, { sender: BOT }));
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
});

test('--in and --since narrow it, and a wider --since fills in the earlier part', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok([...EXPORT, '--in', 'ops', '--since', at(200 * 60)]);
  assertHolds(user, series('A', 230).slice(200));
  assert.equal(
    (await user.ok(['read', 'Ops', '--archive', 'out', '--all', '--since', at(200 * 60)])).json.complete,
    true,
  );
  assert.equal((await user.ok(['read', 'Ops', '--archive', 'out', '--all', '--since', at(0)])).json.complete, false);
  assert.equal((await user.ok(['messages', '--archive', 'out', '--until', at(60)])).json.complete, false);
  await user.ok([...EXPORT, '--in', 'ops', '--since', at(100 * 60)]);
  assertHolds(user, series('A', 230).slice(100));
  await user.ok([...EXPORT, '--everything']);
  assertHolds(user, world.messages);
});

test('--refresh --prune picks up edits and deletions, and keeps the old copy until the new one is whole', async (t) => {
  const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 230) });
  await user.ok(EXPORT);
  world.messages[170].plaintextBody = 'edited';
  world.remove('spaces/A/messages/m3.m3');
  const refresh = [...EXPORT, '--refresh', '--prune', '--since', at(9000), '--max-requests', '4'];
  assertFails(await user.run(refresh), 6);
  assertHolds(user, series('A', 230));
  assert.equal((await user.ok(['messages', '--all', '--archive', 'out'])).json.complete, true);
  for (let runs = 0; (await user.run(refresh)).code !== 0; ) assert.ok(++runs < 3);
  assertHolds(user, world.messages);
});

test('a refresh that died between moving its copy and recording it loses nothing', async (t) => {
  const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 5) });
  await user.ok(EXPORT);
  const [statePath] = filesIn(user.path('out', 'state'));
  const before = JSON.parse(readFileSync(statePath, 'utf8'));
  world.remove('spaces/A/messages/m1.m1');
  await user.ok([...EXPORT, '--refresh', '--prune']);
  writeFileSync(statePath, JSON.stringify({ ...before, draft: JSON.parse(readFileSync(statePath, 'utf8')).copy }));
  assert.equal((await user.ok(['messages', '--archive', 'out'])).json.messages.length, 4);
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
});

test('goes on after --max-requests, a torn line and a deleted file', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  const small = [...EXPORT, '--max-requests', '3', '--concurrency', '1'];
  assertFails(await user.run(small), 6, /incomplete/, /same command/);
  const unfinished = await user.ok(['messages', '--all', '--archive', 'out']);
  assert.equal(unfinished.json.complete, false);
  assert.match(unfinished.stderr, /has not finished/);

  appendFileSync(messageFiles(user)[0], '{"messageId":"spaces/A/mess');
  world.add(message('A', 'meanwhile', 99_999));
  let runs = 0;
  while ((await user.run(small)).code !== 0) assert.ok(++runs < 10);
  assertHolds(user, world.messages);

  rmSync(messageFiles(user)[1]);
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
});

test('a resumed export skips nothing when a message that it holds was deleted meanwhile', async (t) => {
  const { server, user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 230) });
  assertFails(await user.run([...EXPORT, '--max-requests', '4', '--concurrency', '1']), 6, /incomplete/);
  const all = idsOf(world.messages);
  world.remove(all[150]);
  server.reset();
  await user.ok([...EXPORT, '--concurrency', '1']);
  assert.deepEqual(idsOf(stored(user)).sort(), all.sort());
  assert.equal(server.calls('list_messages')[0].pageToken, undefined);
});

test('goes on after a full disk', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  assertFails(await user.shell('ulimit -f 20; chatmcp export out'), 1, /incomplete/);
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
});

test('exports killed at random points and resumed equal an uninterrupted one', async (t) => {
  const conversations = ['A', 'B', 'C'].map((id) => space(id, id));
  const { server, user } = await setUp(t, {
    conversations,
    messages: history(7, 5000, ['A', 'A', 'A', 'A', 'B', 'C']),
  });
  await user.ok(['export', 'whole']);
  const random = seeded(8);
  let kills = 0;
  for (const folder of sized(['first'], ['first', 'second', 'third'])) {
    for (let isDone = false; !isDone; ) {
      server.reset();
      const running = user.start(['export', folder]);
      const [survivors, lateMs, signal] = [1 + random() * 50, random() * 8, random() < 0.8 ? 'SIGKILL' : 'SIGINT'];
      server.fail(
        () => server.requests.length > survivors,
        () => void sleep(lateMs).then(() => running.child.kill(signal)),
        1,
      );
      const { code, stderr } = await running.done;
      assert.ok([0, 130, signal].includes(code), stderr);
      isDone = code === 0;
      kills += Number(!isDone);
    }
    assert.deepEqual(idsOf(stored(user, folder)), idsOf(stored(user, 'whole')));
    assert.equal(filesIn(user.path(folder)).length, filesIn(user.path('whole')).length);
  }
  assert.ok(kills >= sized(2, 6));
});

test('one conversation that fails, or is held back, does not stop the others', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  server.fail(inSpace('A'), reply.error('The caller does not have permission', 403), 1);
  const result = await user.run([...EXPORT, '--concurrency', '1']);
  assertFails(result, 4, /Ops \(spaces\/A\)/);
  assert.deepEqual([result.json.complete, result.json.failed.length, stored(user).length], [false, 1, 3]);

  server.fail(
    inSpace('A'),
    reply.edit((data) => ({ ...data, messages: data.messages.slice(1), omittedContent: [{}] })),
    1,
  );
  assertFails(await user.run(EXPORT), 5, /policy/);
  await user.ok(EXPORT);
  assertHolds(user, world.messages);
});

test('refuses a folder of other files, and a second export in the same folder', async (t) => {
  const { server, user } = await setUp(t, { ...WORLD(), accepts: () => true });
  mkdirSync(user.path('mine'));
  writeFileSync(user.path('mine', 'notes.txt'), '');
  assertFails(await user.run(['export', 'mine']), 2, /other files, such as notes.txt/);
  assert.equal(server.requests.length, 0);

  const isReading = new Promise((resolve) => server.fail('list_messages', () => new Promise(resolve), 1));
  const first = user.start(EXPORT);
  await isReading;
  assertFails(await user.run(EXPORT), 6, /Another export is running/);
  first.child.kill('SIGKILL');
  await first.done;
  renameSync(user.path('out'), user.path('moved'));
  await user.ok(['export', 'moved'], { env: { CHATMCP_TOKEN: 'a-later-token' } });
  assertFails(await user.run(['export', 'moved', '--demo']), 2, /another account/);
});

test("refuses another account's export", async (t) => {
  const { user, oauth } = await setUpOAuth(t);
  await signIn(user, oauth);
  await user.ok(EXPORT);
  oauth.person = ANA;
  await signIn(user, oauth);
  assertFails(await user.run(EXPORT), 2, /another account: sam@example.com/);
});

test("an export made with a bare token refuses another person's token", async (t) => {
  const contents = {
    conversations: [space('A', 'Ops')],
    messages: [message('A', 'own', 0, { sender: SAM }), ...series('A', 2)],
  };
  const { server, user } = await setUp(t, { ...contents, accepts: () => true });
  await user.ok(EXPORT);
  await user.ok(EXPORT, { env: { CHATMCP_TOKEN: 'a-later-token' } });
  server.world = new World({ ...contents, owner: ANA });
  assertFails(await user.run(EXPORT, { env: { CHATMCP_TOKEN: 'that-of-ana' } }), 2, /another account/);
});

test('a conversation that 0.1.0 had only begun is unfinished, and not damaged', async (t) => {
  const { user, world } = await setUp(t, WORLD());
  await user.ok(EXPORT);
  const [file] = messageFiles(user);
  const { messageId } = JSON.parse(readFileSync(file, 'utf8').split('\n')[0]);
  writeFileSync(file, '');
  rmSync(file.replace(/messages(.[^.]*)\.jsonl$/, 'state$1.json'));
  const manifest = JSON.parse(readFileSync(user.path('out', 'export.json'), 'utf8'));
  writeFileSync(
    user.path('out', 'export.json'),
    JSON.stringify({ ...manifest, unfinished: [messageId.split('/messages')[0]] }),
  );

  const searched = await user.ok(['messages', '--all', '--archive', 'out']);
  assert.equal(searched.json.complete, false);
  assert.doesNotMatch(searched.stderr + (await user.ok(EXPORT)).stderr, /damaged/);
  assertHolds(user, world.messages);
});

test('a transcript that exists is kept up to date, whatever the format', async (t) => {
  const { user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 2) });
  await user.ok([...EXPORT, '--format', 'markdown']);
  world.remove('spaces/A/messages/m0.m0');
  await user.ok([...EXPORT, '--refresh', '--prune']);
  assert.deepEqual(readFileSync(filesIn(user.path('out', 'transcripts'))[0], 'utf8').match(/text m\d/g), ['text m1']);
});

// What an export makes of a server that leaves things out.
import assert from 'node:assert/strict';
import fs, { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFails, filesIn, ROOT } from '../support/cli.js';
import { at, message, series, shortIds, space } from '../support/data.js';
import { assertHolds, HOUR_MS, messageFiles, setUpBackup, stored } from '../support/exports.js';
import { reply } from '../support/server.js';

const OPS = [space('A', 'Ops')];
const idOf = (id) => `spaces/A/messages/${id}.${id}`;
const marked = (user) => shortIds(stored(user).filter((one) => one.removed)).sort();
const SLIPS = {
  'an empty reply': reply.edit(() => ({})),
  'a page without its token': reply.edit(({ messages }) => ({ messages })),
  'a short page without its token': reply.edit(({ messages }) => ({ messages: messages?.slice(0, 20) })),
};

/** As release 0.2.0 did after one of those. */
function markWrongly(user, isMarked) {
  const [file] = messageFiles(user);
  const records = stored(user).map((one) => (isMarked(one) ? { ...one, removed: true } : one));
  writeFileSync(file, records.map((one) => `${JSON.stringify(one)}\n`).join(''));
}

for (const [name, slip] of Object.entries(SLIPS)) {
  test(`${name}, however often it comes, marks and deletes nothing`, async (t) => {
    for (const times of [1, 2, 1000]) {
      const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 301) });
      await backUp();
      const held = world.messages;
      world.add(message('A', 'new', 99_000));
      for (const flags of [[], ['--prune'], ['--refresh', '--prune']]) {
        server.reset();
        server.fail('list_messages', slip, times);
        const { json } = await backUp(...flags);
        assert.deepEqual([json.removed, json.pruned], [0, 0]);
        assertHolds(user, json.complete || stored(user).length > 301 ? world.messages : held);
      }
      server.reset();
      assert.equal((await backUp()).json.complete, true);
      assertHolds(user, world.messages);
    }
  });

  test(`after ${name} at any point of a first export, it is whole or says that it is not`, async (t) => {
    for (const from of [0, 1, 2]) {
      const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 130) });
      server.fail((request) => request.name === 'list_messages' && server.calls('list_messages').length > from, slip);
      assert.equal((await backUp()).json.complete, stored(user).length === 130);
      server.reset();
      await backUp();
      assertHolds(user, world.messages);
    }
  });

  test(`${name} does not confirm a wrong mark, and a healthy --prune takes it off`, async (t) => {
    for (const ids of [/./, /m\d\d?\./, /m(0|60|129)\./]) {
      const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 130) });
      await backUp();
      markWrongly(user, ({ messageId }) => ids.test(messageId));
      server.fail('list_messages', slip);
      const { json, stderr } = await backUp('--prune');
      assert.deepEqual([json.messages, json.pruned, /could not confirm/.test(stderr)], [130, 0, json.unconfirmed > 0]);
      server.reset();
      await backUp('--prune');
      assertHolds(user, world.messages);
    }
  });
}

test('a reply with only the message that it starts from does not prove that the earlier ones are gone', async (t) => {
  const { server, user, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 5) });
  await backUp();
  markWrongly(user, ({ messageId }) => messageId === idOf('m0'));
  server.fail(
    'list_messages',
    reply.edit(({ messages }) => ({ messages: messages.slice(0, 1) })),
  );
  assert.deepEqual([(await backUp('--prune')).json.pruned, stored(user).length], [0, 5]);
});

test('nor does it make a first export pass for whole', async (t) => {
  const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 5) });
  server.fail(
    'list_messages',
    reply.edit(({ messages }) => ({ messages: messages?.slice(0, 1) })),
  );
  assertFails(await backUp(), 6, /ended its list of messages early/);
  server.reset();
  await backUp();
  assertHolds(user, world.messages);
});

test('a list does not begin where the folder knows of earlier messages', async (t) => {
  const { server, user, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 5) });
  await backUp();
  markWrongly(user, ({ messageId }) => messageId === idOf('m1'));
  server.fail(
    'list_messages',
    reply.edit(({ messages }) => ({ messages: messages.filter((one) => one.createTime > at(60)) })),
  );
  assert.deepEqual([(await backUp('--prune')).json.pruned, stored(user).length], [0, 5]);
});

test('a page says nothing of the other messages of its last instant', async (t) => {
  const messages = series('A', 60, (index) => (index < 20 ? { createTime: at(0) } : {}));
  const { user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages });
  await backUp();
  world.add(message('A', 'new', 99_000));
  await backUp();
  assertHolds(user, world.messages);
});

test('a refresh that goes on does not undo what the latest page has shown since', async (t) => {
  const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 200) });
  await backUp();
  server.fail(({ args }) => args?.pageToken, reply.error('No', 401));
  assertFails(await backUp('--refresh'), 4);
  server.reset();
  server.fail(({ args }) => args?.pageToken || args?.endTime, reply.error('No', 403));
  const edited = Object.assign(world.messages[145], { plaintextBody: 'edited' });
  for (const { messageId } of world.messages.slice(190, 200)) world.remove(messageId);
  assertFails(await backUp('--refresh'), 4);
  server.reset();
  await backUp();
  assert.equal(stored(user).find((one) => one.messageId === edited.messageId).plaintextBody, 'edited');
});

test('--prune deletes the oldest, the newest and those between, for a few requests', async (t) => {
  const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 400) });
  await backUp();
  for (const { messageId } of series('A', 120)) world.remove(messageId);
  for (const id of ['m250', 'm251', 'm260', 'm399']) world.remove(idOf(id));
  assert.equal((await backUp('--refresh')).json.removed, 124);
  server.reset();
  const { json } = await backUp('--prune');
  assert.deepEqual([json.pruned, json.unconfirmed], [124, 0]);
  assert.ok(server.calls('list_messages').length <= 5);
  assertHolds(user, world.messages);
});

test('a page that lacks the last activity judges nothing above its newest message, and stays due', async (t) => {
  const { server, user, world, backUp, search } = await setUpBackup(t, {
    conversations: OPS,
    messages: series('A', 5),
  });
  await backUp();
  world.add(message('A', 'new', 99_000, { sender: { userId: 'users/900', userType: 'APP' } }));
  const isOld = ({ createTime }) => createTime < at(200);
  server.fail(
    'list_messages',
    reply.edit(({ messages }) => ({ messages: messages?.filter(isOld) })),
  );
  for (const flags of [[], ['--refresh']]) {
    const { code, json, stderr } = await backUp(...flags);
    assert.deepEqual([code, json.complete, json.removed, (await search()).json.complete], [0, false, 0, false]);
    assert.match(stderr, /Ops.*last activity/);
  }
  markWrongly(user, ({ messageId }) => messageId === idOf('m4'));
  assert.equal((await backUp('--prune')).json.pruned, 0);
  server.reset();
  assert.equal((await backUp()).json.complete, true);
  assertHolds(user, world.messages);
});

test('an emptied conversation is doubted for an hour, then marked, never pruned, and still asked', async (t) => {
  const { user, world, clock, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 2) });
  await backUp();
  for (const { messageId } of world.messages) world.remove(messageId);
  world.conversations = [{ ...OPS[0], lastActiveTimestamp: at(500) }];
  for (const wait of [0, HOUR_MS / 2]) {
    clock.ms += wait;
    assertFails(await backUp(), 6, /Ops.*listed no messages/);
    assert.deepEqual(marked(user), []);
  }
  clock.ms += HOUR_MS;
  const { json, stderr } = await backUp('--prune');
  assert.deepEqual([json.complete, json.unconfirmed, marked(user)], [true, 2, ['m0', 'm1']]);
  assert.match(stderr, /Kept 2 messages/);
  world.add(series('A', 2));
  await backUp();
  assertHolds(user, world.messages);
});

for (const following of [0, 60]) {
  test(`a message that is stored after a later one is found, with ${following} more after it`, async (t) => {
    const messages = [message('A', 'old', 0), message('A', 'slow', 99_998), message('A', 'fast', 99_999)];
    const storeDelayMs = ({ messageId }) => (messageId === idOf('slow') ? 4000 : 0);
    const { user, world, clock, backUp } = await setUpBackup(t, {
      conversations: OPS,
      messages,
      storeDelayMs,
      muted: ['spaces/A'],
    });
    assert.equal((await backUp()).json.messages, 2);
    world.add(Array.from({ length: following }, (_, index) => message('A', `n${index}`, 100_100 + index)));
    clock.ms += HOUR_MS;
    await backUp();
    assertHolds(user, world.messages);
  });
}

test('a refresh that is given up keeps what it read, and leaves no hole', async (t) => {
  const { server, user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 10) });
  await backUp();
  world.add(series('A', 200).slice(10));
  server.fail(({ args }) => args?.pageToken, reply.error('No', 403));
  assertFails(await backUp('--refresh'), 4);
  const gone = world.messages[140];
  world.remove(gone.messageId);
  server.reset();
  await backUp();
  assertHolds(user, [...world.messages, gone]);
});

test('a refresh that an earlier release gave up leaves no hole either', async (t) => {
  const { user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 10) });
  await backUp();
  world.add(series('A', 200).slice(10));
  const path = filesIn(user.path('out', 'state')).find((file) => file.endsWith('.json'));
  const page = world.messages
    .slice(-50)
    .map((one) => `${JSON.stringify(one)}\n`)
    .join('');
  const draft = { bytes: page.length, count: 50, newest: at(199 * 60), missing: [{ token: 'next' }], refresh: at(0) };
  writeFileSync(path.replace(/json$/, 'draft'), page);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path)), draft }));
  await backUp();
  assertHolds(user, world.messages);
});

test('a run for one conversation does not hide a quiet reply in another from the next', async (t) => {
  const { user, world, clock, backUp } = await setUpBackup(t, {
    conversations: [...OPS, space('B', 'Dev')],
    messages: [...series('A', 2), ...series('B', 2)],
    quietReplies: true,
  });
  await backUp();
  world.add(message('A', 'reply', 100_100, { replyTo: 'm0' }));
  clock.ms += HOUR_MS;
  await backUp('--in', 'Dev');
  await backUp();
  assertHolds(user, world.messages);
  assert.equal((await backUp()).json.requests, 2);
});

/** Runs an export, and leaves its folder as a kill would have just after the first such write to a message file. */
async function killedAfter(t, user, [module, write], backUp) {
  const [folder, atKill] = [user.path('out'), user.path('at-kill')];
  const real = module[write];
  const { mock } = t.mock.method(module, write, (...args) => {
    const written = real(...args);
    return written ? written.then(() => copy(args)) : copy(args);
  });
  function copy(args) {
    if (existsSync(atKill) || !args.some((arg) => /messages.*\.jsonl$/.test(arg))) return;
    cpSync(folder, atKill, { recursive: true, filter: (path) => !path.includes('.lock') });
  }
  await backUp();
  mock.restore();
  rmSync(folder, { recursive: true });
  renameSync(atKill, folder);
}

test('a run that dies between storing a page and recording it leaves no hole', async (t) => {
  const { user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages: series('A', 10) });
  await backUp();
  world.add(series('A', 200).slice(10));
  await killedAfter(t, user, [fs.promises, 'appendFile'], backUp);
  assert.equal(stored(user).length, 60);
  await backUp();
  assertHolds(user, world.messages);
});

test('a --prune that dies leaves no words of what it had deleted', async (t) => {
  const messages = [...series('A', 3), message('A', 'secret', 90, { plaintextBody: 'zanzibar' })];
  const { user, world, backUp } = await setUpBackup(t, { conversations: OPS, messages });
  await backUp('--format', 'markdown');
  world.remove(idOf('secret'));
  await backUp('--refresh');
  await killedAfter(t, user, [fs, 'renameSync'], () => backUp('--prune'));
  const traces = filesIn(user.path('out')).filter((file) => readFileSync(file).includes('zanzibar'));
  assert.deepEqual([stored(user).length, traces], [3, []]);
});

test('a folder from 0.2.0 opens unchanged, claims no more than it knows, and is put right', async (t) => {
  const conversations = [space('A', 'Made-up and wrongly marked'), space('B', 'Made-up and behind')];
  const { user, world, backUp, search } = await setUpBackup(t, { conversations });
  cpSync(join(ROOT, 'test/fixtures/export-0.2.0'), user.path('out'), { recursive: true });
  const files = filesIn(user.path('out'));
  const contents = () => files.map((file) => readFileSync(file, 'utf8'));
  const before = contents();
  const { json } = await search();
  assert.deepEqual([json.messages.length, json.asOf, json.omits], [8, at(180), ['later']]);
  assert.deepEqual(contents(), before);

  world.add(stored(user).map(({ removed, ...one }) => one));
  world.add([message('B', 'b2', 400), message('B', 'b3', 600)]);
  assert.equal((await backUp('--prune')).json.pruned, 0);
  assertHolds(user, world.messages);
  assert.deepEqual([(await search()).json.asOf, (await search()).json.complete], [at(100_000), true]);
});

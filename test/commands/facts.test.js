// The store that lets one watch skip what another has read.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { openDatabase } from '../../src/store/sqlite.ts';
import { filesIn, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, mentionOf, message, SAM, shortIds, space } from '../support/data.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';
import { dice, simulatedClock } from '../support/simulation.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev')],
  messages: [
    message('A', 'own', -900, { sender: SAM }),
    message('B', 'root', -900),
    message('A', 'chat', -50, { plaintextBody: `zebra ${mentionOf(BEN)} <chat-user data-user="zebra words"/>` }),
    message('B', 'page', -40, { sender: BOT, plaintextBody: `${mentionOf(SAM)} zebra`, replyTo: 'root' }),
  ],
});

const storesOf = (user) => filesIn(user.path('cache', 'chatmcp', 'facts'));

async function setUpFacts(t, contents = WORLD()) {
  const { server, user, world } = await setUp(t, { bare: true, ...contents });
  const clock = simulatedClock(world);
  async function watch(...args) {
    server.requests.length = 0;
    clock.ms += 1000;
    const since = args.includes('--since') ? [] : ['--since', at(-100)];
    const { code, json, stderr } = await user.inProcess(['watch', '--once', '--json', ...since, ...args], { clock });
    assert.equal(code, 0, stderr);
    const read = server.calls('list_messages').map(({ conversationId }) => conversationId.at(-1));
    return { shown: shortIds(json.messages).join(' '), read: [...new Set(read)].sort().join('') };
  }
  return { server, user, world, clock, watch };
}

test('a conversation is skipped only where its facts rule out every new message', async (t) => {
  const { watch } = await setUpFacts(t);
  await watch();
  for (const [args, shown, read] of [
    [['--mentions-me'], 'page', 'B'],
    [['--from', ANA.email], 'chat', 'A'],
    [['--from', BEN.email], '', ''],
    [['--not-from', 'apps', 'zebra'], 'chat', 'A'],
    [['is:reply'], 'page', 'B'],
    [['NOT is:mention'], 'chat', 'A'],
    [['NOT giraffe'], 'chat page', 'AB'],
    [['is:mention OR zebra'], 'chat page', 'AB'],
    [['NOT (giraffe OR is:mention)'], 'chat', 'A'],
  ]) {
    assert.deepEqual(await watch(...args), { shown, read }, args.join(' '));
  }
});

test('facts stand in only for the period that was read, and only until the conversation moves', async (t) => {
  const { world, clock, watch } = await setUpFacts(t);
  world.add([message('A', 'early', -800, { plaintextBody: mentionOf(SAM) }), message('A', 'between', -700)]);
  await watch('--page-size', '2');
  assert.equal((await watch('--mentions-me', '--since', at(-850))).shown, 'early page');
  world.add(message('A', 'next', 10, { sender: BOT, plaintextBody: mentionOf(SAM) }));
  clock.ms += 20_000;
  assert.equal((await watch('--mentions-me')).shown, 'page next');
});

test('a reply that only search shows is not hidden by facts from before it', async (t) => {
  const { world, clock, watch } = await setUpFacts(t, { ...WORLD(), quietReplies: true });
  await watch();
  world.add(message('A', 'quiet', 30, { replyTo: 'chat', plaintextBody: mentionOf(SAM) }));
  clock.ms += 100_000;
  assert.equal((await watch('--mentions-me')).shown, 'quiet');
});

test('a page with something held back leaves no facts', async (t) => {
  const { server, user, clock, watch } = await setUpFacts(t);
  const heldBack = ({ messages }) => ({ messages: messages.slice(1), omittedContent: [{ reason: 'policy' }] });
  server.fail('list_messages', reply.edit(heldBack));
  await user.inProcess(['watch', '--once', '--since', at(-100)], { clock });
  server.reset();
  assert.equal((await watch('--mentions-me')).shown, 'page');
});

test('the store is private, holds no text, and is not opened by a search', async (t) => {
  const { user, clock, watch } = await setUpFacts(t);
  await user.inProcess(['messages', 'zebra'], { clock });
  assert.deepEqual(storesOf(user), []);
  await watch();
  const [store] = storesOf(user);
  assert.equal(statSync(store).mode & 0o777, 0o600);
  assert.match(readFileSync(store, 'latin1'), /root\.page/);
  for (const file of filesIn(user.home)) assert.doesNotMatch(readFileSync(file, 'latin1'), /zebra/, file);
});

test('facts go after 30 days, and at logout', async (t) => {
  const { user, clock, watch } = await setUpFacts(t);
  await watch();
  clock.ms += 31 * 86_400_000;
  await watch('--since', '1m');
  assert.doesNotMatch(readFileSync(storesOf(user)[0], 'latin1'), /root\.page/);

  const signedIn = await setUpOAuth(t, WORLD());
  await signIn(signedIn.user, signedIn.oauth);
  await signedIn.user.ok(['watch', '--once', '--since', at(-100)]);
  assert.equal(storesOf(signedIn.user).length, 1);
  await signedIn.user.ok(['auth', 'logout']);
  assert.deepEqual(storesOf(signedIn.user), []);
});

test('a store that is damaged, locked or cannot be written gives the same answer', async (t) => {
  const { user, watch } = await setUpFacts(t);
  await watch();
  const [store] = storesOf(user);
  const whole = readFileSync(store);
  const assertRight = async (label) => assert.equal((await watch('--mentions-me')).shown, 'page', label);

  writeFileSync(store, Buffer.from(whole.toString('latin1').replaceAll(SAM.userId, BEN.userId), 'latin1'));
  await assertRight('another mention');
  for (let seed = 0; seed < 30; seed++) {
    const { between } = dice(seed);
    const damaged = Buffer.from(whole).subarray(0, seed % 5 ? undefined : between(1, whole.length));
    for (let flips = 0; flips < 40; flips++) damaged[between(0, damaged.length - 1)] = between(0, 255);
    writeFileSync(store, damaged);
    await assertRight(`seed ${seed}`);
  }

  writeFileSync(store, 'not a database, but long enough to be looked into as one '.repeat(99));
  await assertRight('not a database');
  await watch();
  assert.equal((await watch('--mentions-me')).read, 'B', 'it has been made anew');

  const holder = openDatabase(store, 0);
  holder.exec('BEGIN EXCLUSIVE');
  await assertRight('locked');
  holder.close();

  rmSync(store);
  mkdirSync(store);
  await assertRight('cannot be written');
});

import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, filesIn, setUp, User } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { reply } from '../support/server.js';
import { dice, simulatedClock } from '../support/simulation.js';

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const GROUP = { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' };
const STEP = ['Ops', '--thread', 'Deploy 412', '--once'];

const mine = (id, seconds, plaintextBody, fields) =>
  message('A', id, seconds, { sender: SAM, plaintextBody, ...fields });
/** Others' messages in Ops, so many seconds apart, up to now. */
const chatter = (length, apart) => Array.from({ length }, (_, index) => message('A', `c${index}`, -1 - index * apart));

/** Each `send` runs on a machine with an empty cache, at second 0 or later. Search knows one message of the user's. */
async function rig(t, { messages = [], isNewcomer, ...options } = {}) {
  const known = isNewcomer ? [] : [message('B', 'hello', -90 * DAY, { sender: SAM })];
  const { server, user, world } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D'), GROUP],
    messages: [...known, ...messages],
    formatsBodies: true,
    ...options,
  });
  const clock = simulatedClock(world);
  const sendHere = (args, more) => user.inProcess(['send', ...args], { clock, ...more });
  function send(args, more) {
    rmSync(user.path('cache'), { recursive: true, force: true });
    clock.ms += 1000;
    return sendHere(args, more);
  }
  async function ok(args, more) {
    const result = await send(args, more);
    assert.equal(result.code, 0, result.stderr);
    return result;
  }
  const sent = () => world.messages.filter(({ messageId }) => messageId.includes('.sent'));
  const posts = () => sent().map(({ threadId, plaintextBody }) => `${threadId.split('/').at(-1)}: ${plaintextBody}`);
  return { server, user, world, clock, send, sendHere, ok, sent, posts };
}

test('the steps of a job share one thread, and a job that is run again posts nothing', async (t) => {
  const { ok, posts, clock } = await rig(t);
  const first = await ok([...STEP, 'built']);
  await ok([...STEP, 'tested']);
  for (const later of [0, HOUR, 29 * DAY]) {
    clock.ms += later * 1000;
    const again = await ok([...STEP, 'built']);
    assert.deepEqual(again.json, { message: { ...first.json.message, repeated: true }, repeated: true });
  }
  assert.equal(first.json.repeated, undefined);
  await ok(['Ops', '--thread', 'Deploy 412', 'built']);
  assert.deepEqual(posts(), ['sent1: Deploy 412', 'sent1: built', 'sent1: tested', 'sent1: built']);
  assert.match((await ok([...STEP, 'built', '--format', 'table'])).stderr, /posted before/);
  assert.equal((await ok([...STEP, 'built', '--format', 'jsonl'])).json.repeated, true);
});

test('only a thread that I began, with exactly that text, in the last 30 days counts', async (t) => {
  const { ok, posts } = await rig(t, {
    messages: [
      mine('old', -31 * DAY, 'Deploy 412'),
      message('A', 'hers', -HOUR, { plaintextBody: 'Deploy 412' }),
      message('A', 'app', -HOUR, { plaintextBody: 'Deploy 412', sender: BOT }),
      mine('reply', -HOUR + 1, 'Deploy 412', { replyTo: 'hers' }),
      mine('longer', -HOUR, 'Deploy 4120'),
      mine('case', -HOUR, 'deploy 412'),
      message('B', 'elsewhere', -HOUR, { sender: SAM, plaintextBody: 'Deploy 412' }),
    ],
  });
  await ok([...STEP, 'Deploy 412']);
  await ok([...STEP, 'Deploy 412']);
  assert.deepEqual(posts(), ['sent1: Deploy 412', 'sent1: Deploy 412']);
});

test('a step in a busy space takes five requests and four round trips at most', async (t) => {
  for (const order of [undefined, 'oldest']) {
    for (const [age, unindexed] of [[10], [70, true], [HOUR], [20 * DAY]]) {
      const thread = [mine('t', -age, 'Deploy 412'), mine('r', -age + 1, 'built', { replyTo: 't' })];
      const { server, world, sendHere, posts } = await rig(t, { messages: [...chatter(3000, 1), ...thread], order });
      if (unindexed) for (const { messageId } of thread) world.unindexed.add(messageId);
      // A token that does not say whose it is takes one more, if search does not have the thread.
      if (unindexed) await sendHere(['Dev', 'hello']);
      server.reset();
      server.latencyMs = 150;
      await sendHere([...STEP, 'tested']);
      assert.equal(posts().at(-1), 't: tested');
      assert.ok(
        server.requests.length <= 5 && server.roundTrips <= 4,
        `${age}: ${server.requests.length}, ${server.roundTrips}`,
      );
    }
  }
});

test('a new thread takes a bounded number, however busy the space and whether or not search sees it', async (t) => {
  for (const [options, most] of [
    [{ messages: chatter(3000, HOUR) }, 7],
    [{ messages: chatter(3000, 0.1) }, 30],
    [{ messages: chatter(3000, MINUTE), muted: ['spaces/A'] }, 26],
  ]) {
    const { server, ok, posts } = await rig(t, options);
    await ok([...STEP, 'built']);
    assert.deepEqual(posts(), ['sent1: Deploy 412', 'sent1: built']);
    assert.ok(server.requests.length <= most, String(server.requests.length));
  }
});

test('where search is blind or behind it reads back 1,000 messages, and an older thread is begun anew', async (t) => {
  for (const options of [{ muted: ['spaces/A'] }, { indexDelayMs: 20 * HOUR * 1000 }]) {
    const { ok, posts } = await rig(t, {
      messages: [...chatter(1500, MINUTE), mine('near', -990 * MINUTE, 'Near'), mine('far', -1010 * MINUTE, 'Far')],
      ...options,
    });
    await ok(['Ops', '--thread', 'Near', 'one']);
    await ok(['Ops', '--thread', 'Far', 'two']);
    assert.deepEqual(posts(), ['near: one', 'sent2: Far', 'sent2: two']);
  }
});

test('a text is found far back in a long thread', async (t) => {
  const replies = chatter(1200, MINUTE).map((_, index) => message('A', `r${index}`, -index * MINUTE, { replyTo: 't' }));
  const own = [600, 1100].map((index) => mine(`own${index}`, -index * MINUTE, `step ${index}`, { replyTo: 't' }));
  const { ok, posts } = await rig(t, { messages: [mine('t', -2 * DAY, 'Deploy 412'), ...replies, ...own] });
  for (const text of ['step 600', 'step 1100', 'step 6']) await ok(['spaces/A/threads/t', '--once', text]);
  assert.deepEqual(posts(), ['t: step 6']);
});

test('outside a thread only my latest message counts, and for a day', async (t) => {
  for (const where of ['Ops', 'ana@example.com', 'spaces/G']) {
    const { ok, sent, clock, world } = await rig(t, { searchOmitsDirect: true });
    for (const text of ['FAILED', 'FAILED', 'OK', 'FAILED']) await ok([where, '--once', text]);
    const spaceId = sent()[0].messageId.split('/')[1];
    world.add(Array.from({ length: 300 }, (_, index) => message(spaceId, `c${index}`, 100 + index * 200)));
    clock.ms += 23 * HOUR * 1000;
    assert.equal((await ok([where, '--once', 'FAILED'])).json.repeated, true);
    clock.ms += 2 * HOUR * 1000;
    await ok([where, '--once', 'FAILED']);
    assert.deepEqual(
      sent().map(({ plaintextBody }) => plaintextBody),
      ['FAILED', 'OK', 'FAILED', 'FAILED'],
    );
  }
});

test("a later message of mine that search lacks is seen, and another's text or a reply is no copy", async (t) => {
  const hidden = mine('ok', -5 * MINUTE, 'OK');
  const { ok, posts, world, clock } = await rig(t, {
    messages: [...chatter(900, 1), mine('failed', -HOUR, 'FAILED'), hidden],
  });
  world.unindexed.add(hidden.messageId);
  await ok(['Ops', '--once', 'FAILED']);
  await ok(['Ops', '--once', 'text c0']);
  world.add(mine('r', clock.seconds() + 0.5, 'done', { replyTo: 'c0' }));
  await ok(['Ops', '--once', 'done']);
  assert.deepEqual(posts(), ['sent1: FAILED', 'sent2: text c0', 'sent3: done']);
});

test('texts are compared as they read, however Google wraps and escapes them', async (t) => {
  const words =
    'deploy a_b 2*3 [x] ~ - + # > 1. 2) **bold** `a*b` https://example.com/a_b [log](https://example.com/1) 日本語 & <b> = extraordinarily'.split(
      ' ',
    );
  const { ok, sent, user } = await rig(t);
  for (let seed = 0; seed < casesOf('TEXT_CASES', 10, 40); seed++) {
    const { between, pick, chance } = dice(seed);
    const lineOf = () => Array.from({ length: between(1, 60) }, () => pick(words)).join(' ');
    const text = `case ${seed} ${Array.from({ length: between(1, 3) }, lineOf).join(pick(['\n', '\n\n']))}`;
    writeFileSync(user.path('log'), `${lineOf()}\n  ${lineOf()}`);
    const file = chance(0.3) ? ['--file', user.path('log'), '--code'] : [];
    const args = ['Ops', '--once', ...(chance(0.3) ? ['--thread', text] : []), ...file, '--', text];
    await ok(args);
    const count = sent().length;
    await ok(args);
    assert.equal(sent().length, count, JSON.stringify(text));
  }
});

test('a text is the same if Google gives its list or quote other markers, or links a bare address', async (t) => {
  for (const [text, stored] of [
    ['see example.com now', 'see [example.com](http://example.com/) now'],
    ['- a\n- b', '*   a\n*   b'],
    ['> a\nb', '> a\\\n> b'],
  ]) {
    const { ok, posts } = await rig(t, { messages: [mine('m', -10, stored)], formatsBodies: false });
    await ok(['Ops', '--once', '--', text]);
    assert.deepEqual(posts(), []);
  }
});

test('another link, another person or other code makes another text', async (t) => {
  const { server, ok, send, sent } = await rig(t, {
    members: { 'spaces/A': [SAM, ANA, BEN].map((member) => ({ member })) },
  });
  // Google names whom a mention means by ID, whatever was sent.
  server.fail('send_message', async (_request, real) => {
    const answer = await real();
    const stored = sent().at(-1);
    const userOf = (email) => [ANA, BEN].find((one) => one.email === email) ?? { userId: 'users/7', displayName: 'Cy' };
    stored.plaintextBody = stored.plaintextBody.replace(/<chat-user data-email="(.*?)"\/>/g, (_, email) =>
      mentionOf(userOf(email)),
    );
    return answer;
  });
  const texts = [
    ['[log](https://example.com/1)'],
    ['[log](https://example.com/2)'],
    ['look', '--mention', ANA.email],
    ['look', '--mention', BEN.email],
    ['look'],
    ['a\n b', '--code'],
    ['a\nb', '--code'],
  ];
  for (const args of texts) {
    assert.equal((await ok(['Ops', '--once', ...args])).json.repeated, undefined);
    assert.equal((await ok(['Ops', '--once', ...args])).json.repeated, true);
  }
  await ok(['Ops', '--once', 'look', '--mention', 'stranger@example.com']);
  assertFails(await send(['Ops', '--once', 'look', '--mention', 'stranger@example.com']), 2, /nothing shows whether/);
  assert.equal(sent().length, texts.length + 1);
});

test('a retry of --split posts the missing parts, even where parts are alike', async (t) => {
  const input = `${'x'.repeat(99)}\n`.repeat(1100);
  for (const place of [['Ops'], ['ana@example.com'], ['Ops', '--thread', 'Log'], ['spaces/A/threads/c0']]) {
    const { server, send, ok, sent } = await rig(t, { messages: chatter(3, HOUR) });
    const args = [...place, '--once', '--split', '--code'];
    const titles = Number(place.includes('--thread'));
    server.fail((request) => request.name === 'send_message' && sent().length === 2 + titles, reply.raw(503, ''), 1);
    assertFails(await send(args, { input }), 7, /Parts 1 to 2 of 4/, /same command posts the rest/);
    const { json } = await ok(args, { input });
    assert.deepEqual(
      [json.repeated, json.messages.map(({ repeated }) => repeated)],
      [undefined, [true, true, undefined, undefined]],
    );
    assert.equal((await ok(args, { input })).json.repeated, true);
    const parts = sent().slice(titles);
    assert.equal(parts.flatMap(({ plaintextBody }) => plaintextBody.match(/x+/g)).length, 1100);
    assert.equal(new Set(sent().map(({ threadId }) => threadId)).size, place[0].includes('@') ? 4 : 1);
  }
});

test('after an unknown outcome it looks, and never posts a second time', async (t) => {
  const { server, send, ok, posts } = await rig(t, { storeDelayMs: 5000 });
  server.fail('send_message', reply.after(reply.drop()), 2);
  assert.equal((await ok([...STEP, 'built'])).json.message.plaintextBody, 'built');
  server.fail('send_message', reply.drop(), 2);
  assertFails(await send(['Dev', '--once', 'lost']), 7, /Run the same command again/);
  assertFails(await send(['Dev', '--thread', 'Lost', 'lost']), 6, /the message was not sent/);
  assert.deepEqual(posts(), ['sent1: Deploy 412', 'sent1: built']);
});

test('on one machine a run waits until what the last one posted can be listed', async (t) => {
  const { server, sendHere, posts, clock, user } = await rig(t, { storeDelayMs: 5000, accepts: () => true });
  await sendHere(['Ops', '--once', 'FAILED']);
  await sendHere(['Ops', '--once', 'FAILED'], { env: { CHATMCP_TOKEN: 'ya29.another' } });
  clock.ms += 60_000;
  await sendHere(['Ops', 'OK']);
  await sendHere(['Ops', '--once', 'FAILED']);

  const interrupt = new AbortController();
  server.fail(
    'send_message',
    reply.after(() => interrupt.abort() ?? { drop: true }),
    1,
  );
  await sendHere(['Dev', '--once', 'stopped'], { interrupt: interrupt.signal });
  assert.equal((await sendHere(['Dev', '--once', 'stopped'])).json.repeated, true);
  assert.deepEqual(posts().sort(), ['sent1: FAILED', 'sent2: OK', 'sent3: FAILED', 'sent4: stopped']);
  for (const path of filesIn(user.home)) assert.doesNotMatch(readFileSync(path, 'utf8'), /FAILED|stopped/);
});

test('if the look fails, or is not allowed, nothing is posted', async (t) => {
  const { server, user, send, posts } = await rig(t, { messages: chatter(200, HOUR / 10) });
  const withheld = reply.edit((data) => ({ ...data, omittedContent: [{}] }));
  for (const args of [['Ops', '--once'], STEP]) {
    for (const tool of ['list_messages', 'search_messages']) {
      for (const [fault, code] of [
        [reply.raw(503, ''), 6],
        [withheld, 5],
      ]) {
        server.reset();
        server.fail(tool, fault);
        assertFails(await send([...args, 'hi']), code);
      }
    }
  }
  server.reset();
  server.fail('search_conversations', reply.raw(503, ''));
  assertFails(await send(['spaces/D', '--thread', 'T', 'hi']), 6);
  user.configure('[policy]\nread = ["spaces/B"]\nwrite = ["spaces/A"]');
  assertFails(await send(['spaces/A', '--once', 'hi']), 5, /does not allow reading/);
  assert.deepEqual(posts(), []);
});

test('a title that comes back changed still gets its reply', async (t) => {
  const { server, ok, posts, sent } = await rig(t);
  const renaming = async (request, real) => {
    await real();
    return reply.data({ message: Object.assign(sent()[0], { plaintextBody: 'Other words' }) })(request);
  };
  server.fail('send_message', renaming, 1);
  await ok([...STEP, 'built']);
  assert.deepEqual(posts(), ['sent1: Other words', 'sent1: built']);
});

test('--thread needs a space and a title', async (t) => {
  const { send, posts } = await rig(t);
  for (const where of ['ana@example.com', 'spaces/G', 'https://chat.google.com/dm/D/a/a'])
    assertFails(await send([where, '--thread', 'T', 'hi']), 2, /have no threads/);
  assertFails(await send(['spaces/A/threads/t', '--thread', 'T', 'hi']), 2, /a thread already/);
  for (const title of [' ', 'x'.repeat(32_001), '--dry-run'])
    assertFails(await send(['Ops', '--thread', title, 'hi']), 2);
  assert.deepEqual(posts(), []);
});

test('a dry run looks, and shows what it would post', async (t) => {
  const { ok, posts, user } = await rig(t, {
    messages: [mine('t', -HOUR, 'Deploy 412'), mine('r', -MINUTE, 'built', { replyTo: 't' })],
  });
  const calls = async (...args) => (await ok([...args, '--dry-run'])).lines.map((line) => JSON.parse(line).arguments);
  assert.deepEqual(await calls(...STEP, 'tested'), [
    { conversationId: 'spaces/A', messageText: 'tested', threadId: 'spaces/A/threads/t' },
  ]);
  assert.deepEqual(
    (await calls('Ops', '--thread', 'New', 'hi')).map(({ messageText }) => messageText),
    ['New', 'hi'],
  );
  assert.equal((await ok([...STEP, 'built', '--dry-run'])).json.repeated, true);
  assert.deepEqual(posts(), []);
  assert.equal((await user.ok(['--demo', 'send', 'Incidents', '--thread', 'New', '--once', 'hi'])).lines.length, 2);
});

test('it holds with a token of unknown owner, a wrong clock or a cache that cannot be written', async (t) => {
  const { ok, posts, user } = await rig(t, {
    isNewcomer: true,
    messages: [...chatter(200, HOUR), message('A', 'hers', -HOUR, { plaintextBody: 'Deploy 412' })],
  });
  await ok([...STEP, 'built']);
  assert.match((await ok([...STEP, 'built'])).stderr, /Taking you to be Sam Rivera/);
  writeFileSync(user.path('file'), '');
  assert.match(
    (await ok([...STEP, 'built'], { env: { XDG_CACHE_HOME: user.path('file') } })).stderr,
    /without taking turns/,
  );
  assert.deepEqual(posts(), ['sent1: Deploy 412', 'sent1: built']);

  const far = await rig(t, { messages: [...chatter(2000, MINUTE), mine('t', -20 * DAY, 'Deploy 412')] });
  await far.ok(['Dev', 'to fill the cache']);
  for (const days of [25, -25]) {
    const skewed = { ...far.clock, now: () => far.clock.ms + days * DAY * 1000 };
    await far.sendHere(['spaces/A', '--thread', 'Deploy 412', '--once', 'built'], { clock: skewed });
  }
  assert.deepEqual(far.posts().slice(1), ['t: built']);
});

const REAL = () => ({
  conversations: [space('A', 'Ops')],
  storeDelayMs: (one) => (one.messageId.endsWith('1') ? 4000 : 500),
});

test('five jobs on five machines, started together, answer in one thread', async (t) => {
  const { server, world } = await setUp(t, { ...REAL(), latencyMs: 100 });
  const machines = Array.from({ length: 5 }, () => new User(server.url));
  t.after(() => machines.map((machine) => machine.remove()));
  await Promise.all(machines.map((machine, index) => machine.ok(['send', ...STEP, `job ${index}`])));
  const replies = world.messages.filter(({ threadedReply }) => threadedReply);
  assert.deepEqual(
    replies.map(({ threadId }) => threadId),
    Array(5).fill('spaces/A/threads/sent1'),
  );
});

test('five jobs on one machine take turns, so there is one title and one copy', async (t) => {
  const { user, world } = await setUp(t, REAL());
  await Promise.all(Array.from({ length: 5 }, () => user.ok(['send', ...STEP, 'built'])));
  assert.deepEqual(
    world.messages.map(({ plaintextBody }) => plaintextBody),
    ['Deploy 412', 'built'],
  );
});

test('a run that is killed as it posts holds up nobody, and is not repeated', async (t) => {
  const { server, user, world } = await setUp(t, REAL());
  const args = ['send', 'Ops', '--once', 'hi'];
  const { child, done } = user.start(args);
  server.fail(
    'send_message',
    reply.after(() => child.kill('SIGKILL') && { drop: true }),
    1,
  );
  assert.equal((await done).code, 'SIGKILL');
  assert.equal((await user.ok(args)).json.repeated, true);
  assert.equal(world.messages.length, 1);
});

// What search cannot see, in `inbox` and `waiting`, and what finding it costs.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, filesIn, needsTerminal, setUp } from '../support/cli.js';
import { at, BEN, BOT, direct, message, SAM, shortIds, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { busyWeek, DAY, HOUR, MENTION, setUpMonday } from '../support/monday.js';
import { reply } from '../support/server.js';

const ON_CALL = () => ({
  conversations: [space('A', 'Ops'), space('M', 'Muted'), space('L', 'Alerts'), space('J', 'Memes'), direct('P')],
  muted: ['spaces/M'],
  messages: [
    message('A', 'seenPage', -5 * DAY, { sender: BOT, ...MENTION }),
    message('A', 'answer', -5 * DAY + 60, { sender: SAM, replyTo: 'seenPage' }),
    message('A', 'read', -4 * DAY),
    message('A', 'page', -HOUR, { sender: BOT, ...MENTION }),
    message('A', 'looking', -HOUR + 60, { replyTo: 'page', sender: BEN, plaintextBody: 'looking' }),
    message('M', 'saturday', -2 * DAY, MENTION),
    message('M', 'chatter', -2 * DAY + 60),
    message('L', 'alert', -3 * HOUR, { sender: BOT }),
    message('J', 'meme', -4 * HOUR),
    message('J', 'botMeme', -4 * HOUR + 1, { sender: BOT, ...MENTION }),
    message('J', 'you', -5 * HOUR, MENTION),
    message('P', 'pager', -2 * HOUR, { sender: BOT }),
  ],
});
const linesOf = ({ unsearched }) => unsearched.map(({ label, count }) => `${label} ${count}`);

test('mentions from apps and in muted spaces come first, with direct messages from apps', async (t) => {
  const { user, json } = await setUpMonday(t, ON_CALL());
  for (const _run of ['reading', 'from the store']) {
    const inbox = await json('inbox');
    assert.deepEqual(shortIds(inbox.messages), ['page', 'you', 'botMeme', 'saturday', 'pager', 'looking', 'meme']);
    assert.deepEqual([inbox.messages[0].plaintextBody, inbox.messages[0].mentionsMe], [MENTION.plaintextBody, true]);
    assert.deepEqual(
      [linesOf(inbox), inbox.total, inbox.complete, inbox.omits],
      [['Alerts 1', 'Muted 1'], 7, true, undefined],
    );
    assert.equal((await json('inbox', '--count')).count, 7);
    const waiting = await json('waiting');
    assert.deepEqual(shortIds(waiting.messages), ['page', 'botMeme', 'you', 'saturday', 'pager']);
    assert.deepEqual(shortIds(waiting.messages[0].unanswered), ['page', 'looking']);
  }
  assert.deepEqual(shortIds((await json('inbox', '--since', '90m')).messages).slice(0, 2), ['page', 'you']);
  for (const path of filesIn(user.home)) assert.doesNotMatch(readFileSync(path, 'latin1'), /DB down|text \w+"/, path);
});

test('pinned conversations count whole and come first; ignored ones are read only when named', async (t) => {
  const { server, user, json, run } = await setUpMonday(t, ON_CALL());
  user.configure('[aliases]\nal = "Alerts"\n[inbox]\npinned = ["al"]\nignore = ["Memes"]');
  const inbox = await json('inbox');
  assert.deepEqual(shortIds(inbox.messages), ['page', 'you', 'saturday', 'pager', 'alert', 'looking']);
  assert.deepEqual([inbox.conversations[0].conversationName, linesOf(inbox)], ['Alerts', ['Muted 1']]);
  const reads = server.calls('list_messages');
  assert.deepEqual(shortIds((await json('waiting')).messages), ['page', 'you', 'saturday', 'pager']);
  assert.ok([...reads, ...server.calls('list_messages')].every((call) => call.conversationId !== 'spaces/J'));
  assert.deepEqual(shortIds((await json('inbox', '--in', 'Memes')).messages), ['you', 'botMeme', 'meme']);

  user.configure('[inbox]\npinned = ["Gone"]');
  assert.match((await run('inbox')).stderr, /"Gone" in \[inbox\] pinned has no effect/);
  user.configure('[inbox]\npinned = "Alerts"');
  assertFails(await run('inbox'), 2, /line 2: inbox.pinned must be a list/);
});

test('an answer to a mention counts in an ignored conversation too', async (t) => {
  const { user, world, json } = await setUpMonday(t, ON_CALL());
  user.configure('[inbox]\nignore = ["Memes"]');
  world.add(message('J', 'haha', -HOUR, { sender: SAM, replyTo: 'you' }));
  assert.deepEqual(shortIds((await json('waiting')).messages), ['page', 'saturday', 'pager']);
});

test('a message stays until search shows that it is read, also in a space that has been muted since', async (t) => {
  const { world, clock, json } = await setUpMonday(t, ON_CALL());
  const shown = async () => shortIds((await json('inbox', '--in', 'Ops', '--in', 'Memes')).messages).sort();
  world.add(message('A', 'slow', -1200));
  world.unindexed.add('spaces/A/messages/slow.slow');
  assert.deepEqual(await shown(), ['botMeme', 'looking', 'meme', 'page', 'slow', 'you']);
  world.readUpTo(at(0), 'spaces/A');
  world.settings['spaces/J'] = { muteSetting: 'MUTED' };
  assert.deepEqual(await shown(), ['botMeme', 'meme', 'page', 'slow', 'you']);
  world.unindexed.clear();
  clock.ms += 60_000;
  assert.deepEqual(await shown(), ['botMeme', 'meme', 'you']);
});

test("apps' direct messages and pages can be cleared, and do not come back with the next one", async (t) => {
  const { world, clock, json } = await setUpMonday(t, ON_CALL());
  await json('inbox', '--mark-read', '--all');
  assert.deepEqual([shortIds(world.unread), (await json('inbox')).total], [['alert'], 0]);
  clock.ms += 9 * DAY * 1000;
  world.add([message('P', 'missed', DAY, { sender: BOT }), message('P', 'next', 9 * DAY - 60, { sender: BOT })]);
  assert.deepEqual(shortIds((await json('inbox', '--mark-read')).messages), ['missed', 'next']);
  assert.deepEqual(shortIds(world.unread), ['alert']);
});

test('if the search for mentions fails, the text still tells, and the answer is not complete', async (t) => {
  const { server, run } = await setUpMonday(t, ON_CALL());
  server.fail(({ args }) => args?.searchParameters?.mentionsMe, reply.error('Denied', 403));
  const { code, json } = await run('inbox');
  assert.deepEqual([code, json.complete, json.totalComplete], [4, false, false]);
  assert.deepEqual(shortIds(json.messages.filter((one) => one.mentionsMe)), ['you']);
});

test('a conversation that cannot be read is an error, and hides nothing else', async (t) => {
  const { server, run } = await setUpMonday(t, ON_CALL());
  server.fail(
    ({ name, args }) => name === 'list_messages' && args.conversationId === 'spaces/M',
    reply.error('Denied', 403),
  );
  for (const command of ['inbox', 'waiting']) {
    const { code, json } = await run(command);
    assert.deepEqual(
      [code, json.complete, json.omits, shortIds(json.messages)[0]],
      [4, false, ['apps', 'muted'], 'page'],
    );
  }
});

test('at the limit on reading the answer says so, and the next run reads on', async (t) => {
  const alerts = Array.from({ length: 400 }, (_, index) =>
    message('L', `a${index}`, -2 * DAY + index, { sender: BOT, ...(index === 0 && MENTION) }),
  );
  for (const command of ['inbox', 'waiting']) {
    const contents = ON_CALL();
    const { user, run, json } = await setUpMonday(t, { ...contents, messages: [...contents.messages, ...alerts] });
    user.configure('[quota]\ndaily = 100');
    const first = await run(command);
    assert.deepEqual([first.code, first.json.complete, first.json.omits], [0, false, ['apps', 'muted']]);
    assert.match(first.stderr, /Reading stopped at 10 requests.*In 1 conversation/);
    assert.ok(shortIds(first.json.messages).includes('pager'));
    const second = await json(command);
    assert.deepEqual([second.complete, shortIds(second.messages).includes('a0')], [true, true]);
  }
});

test('a mention that is deleted is no longer shown or counted', async (t) => {
  const { world, json } = await setUpMonday(t, ON_CALL());
  await json('inbox');
  world.remove('spaces/M/messages/saturday.saturday');
  assert.deepEqual([(await json('inbox', '--count')).count, (await json('inbox')).total], [6, 6]);
});

test('it works from memory if the store cannot be written, and uses what a watch has read', async (t) => {
  const { server, user, world, clock, json, run } = await setUpMonday(t, ON_CALL());
  const { messages } = await json('inbox');
  world.add(message('L', 'news', 30, { sender: BOT }));
  clock.ms += 120_000;
  await run('watch', '--once', '--since', '5m');
  assert.deepEqual(linesOf(await json('inbox')), ['Alerts 2', 'Muted 1']);
  assert.ok(server.calls('list_messages').every((call) => call.conversationId !== 'spaces/L'));
  rmSync(user.path('cache'), { recursive: true });
  user.env.XDG_CACHE_HOME = '/dev/null';
  assert.deepEqual((await json('inbox')).messages, messages);
});

test('a first run shows its progress on a terminal', needsTerminal, async (t) => {
  const ago = new Date(Date.now() - 60_000).toISOString();
  const { server, user } = await setUp(t, {
    conversations: [direct('P')],
    messages: [message('P', 'page', 0, { sender: BOT, createTime: ago })],
  });
  server.fail('list_messages', () => new Promise((resolve) => setTimeout(resolve, 1500)), 1);
  assert.match(
    (await user.terminal('chatmcp inbox').done).stdout,
    /Reading recent messages: 1 conversation[\s\S]*text page/,
  );
});

test('with 150 conversations, a first run reads each once, and the next only what it shows', async (t) => {
  for (const count of sized([600], [600, 3000])) {
    const { server, world, json } = await setUpMonday(t, { ...busyWeek(count, count), readTo: -2 * DAY });
    const first = await json('inbox', '--all');

    t.diagnostic(`${count} messages, ${first.total} unread: ${first.requests} requests`);
    assert.ok(first.requests <= 1.15 * (150 + count / 50), `${first.requests}`);

    const second = await json('inbox', '--all');
    assert.deepEqual(second, first);
    const isHidden = ({ sender, conversationId }) => sender.userType === 'APP' || world.settings[conversationId];
    const blind = new Set(first.messages.filter(isHidden).map(({ conversationId }) => conversationId));
    assert.ok(server.calls('list_messages').every(({ conversationId }) => blind.has(conversationId)));
    t.diagnostic(`then ${second.requests}, with ${blind.size} conversations that search cannot see into`);
    assert.ok(second.requests <= 5 + first.total / 100 + blind.size, `${second.requests}`);
  }
});

test('10,000 unread in 5,000 conversations give a screenful or two, with what matters first', async (t) => {
  const ids = Array.from({ length: 5000 }, (_, index) => `S${index}`);
  const { json, run } = await setUpMonday(t, {
    conversations: [...ids.map((id) => space(id, `Space ${id}`)), direct('D')],
    readTo: -30 * DAY,
    messages: [
      message('D', 'dm', -15 * DAY),
      message('S7', 'mention', -16 * DAY, MENTION),
      ...ids.flatMap((id, index) => [0, 1].map((turn) => message(id, `m${turn}`, -9 * DAY + 2 * index + turn))),
    ],
  });
  const inbox = await json('inbox');
  assert.deepEqual(
    [shortIds(inbox.messages).slice(0, 2), inbox.total, inbox.totalComplete],
    [['mention', 'dm'], 1002, false],
  );
  assert.ok(inbox.requests <= 20, `${inbox.requests}`);
  assert.ok(JSON.stringify(inbox).length < 40_000);
  const { stdout } = await run('inbox', '--format', 'table');
  assert.ok(stdout.split('\n').length < 130);
  assert.match(stdout, /… {2}\d+ more conversations\n\nAt least 1,002 unread in 502 conversations/);
  assert.deepEqual(await json('inbox', '--count'), { count: 10_002, complete: true });
});

for (const [shape, threadOf] of Object.entries({
  'one thread': () => 0,
  'threads in turn': (index) => Math.floor(index / 5),
  'threads side by side': (index) => index % 200,
})) {
  test(`--mark-read costs by what it shows, with 5,000 unread replies in ${shape}`, async (t) => {
    const roots = Array.from({ length: threadOf(4999) + 1 }, (_, index) => message('A', `t${index}`, -5 * DAY + index));
    const replies = Array.from({ length: 5000 }, (_, index) =>
      message('A', `r${index}`, -2 * DAY + 20 * index, { replyTo: `t${threadOf(index)}` }),
    );
    const { world, json } = await setUpMonday(t, {
      conversations: [space('A', 'Ops')],
      messages: [...roots, ...replies],
    });
    await json('inbox');
    for (let page = 0; page < sized(1, 3); page++) {
      const { messages, requests } = await json('inbox', '--mark-read');
      assert.deepEqual(shortIds(messages), shortIds(replies.slice(25 * page, 25 * page + 25)));
      assert.equal(world.unread.length, 5000 - 25 * (page + 1));
      const marks = new Set(messages.map(({ threadId }) => threadId)).size;
      t.diagnostic(`${requests} requests for ${marks} threads`);
      assert.ok(requests <= 35 + 2.5 * marks, `${requests}`);
    }
  });
}

test('once a reply is seen to move no conversation, every later answer says what it may lack', async (t) => {
  const { json } = await setUpMonday(t, { ...ON_CALL(), quietReplies: true });
  for (const command of ['inbox', 'inbox', 'waiting']) assert.deepEqual((await json(command)).omits, ['apps', 'muted']);
});

test('pages that cannot be marked do not keep --mark-read from the rest', async (t) => {
  const pages = Array.from({ length: 90 }, (_, index) =>
    message('L', `p${index}`, (index < 60 ? -20 : -1) * DAY + index, { sender: BOT, ...MENTION }),
  );
  const { world, json } = await setUpMonday(t, { ...ON_CALL(), messages: [...pages, message('P', 'dm', -2 * DAY)] });
  const { messages } = await json('inbox', '--mark-read');
  assert.deepEqual([messages[0].mentionsMe, shortIds(messages).includes('dm')], [true, true]);
  assert.equal(world.unread.length, 30);
});

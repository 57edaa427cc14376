import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { fakeClock, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, START_MS, seeded, shortIds, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { workingWeek } from '../support/week.js';
import { World } from '../support/world/world.js';

const DAY = 86_400;
const now = () => START_MS;
const mine = { sender: SAM };
const mention = { plaintextBody: `${mentionOf(SAM)} look` };
const group = { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' };

const waiting = async (user, ...flags) => {
  const result = await user.inProcess(['waiting', ...flags], { clock: fakeClock(START_MS) });
  assert.equal(result.code, 0, result.stderr);
  return result;
};
const reasons = ({ json }) => json.messages.map(({ messageId, reason }) => `${reason} ${messageId.split('.').at(-1)}`);

const WORLD = {
  now,
  conversations: [space('A', 'Ops'), group, ...['D', 'E', 'F', 'P'].map(direct)],
  messages: [
    message('A', 'asked', -9000, mention),
    message('A', 'chatter', -8900, { replyTo: 'asked', sender: BEN }),
    message('A', 'elsewhere', -8800, mine),
    message('A', 'answered', -8000, mention),
    message('A', 'answer', -7900, { replyTo: 'answered', ...mine }),
    message('A', 'built', -7800, { replyTo: 'answered', sender: BOT }),
    message('A', 'question', -10 * DAY, mine),
    message('A', 'first', -7000, { replyTo: 'question' }),
    message('A', 'second', -6900, { replyTo: 'question', sender: BEN }),
    message('A', 'stale', -8 * DAY, mention),
    message('A', 'theirs', -6000),
    message('A', 'theirs2', -5900, { replyTo: 'theirs', sender: BEN }),
    message('G', 'groupAsked', -5000, mention),
    message('G', 'groupAnswer', -4900, mine),
    message('G', 'groupMore', -4800),
    message('D', 'hello', -4000),
    message('D', 'there', -3900),
    message('E', 'ping', -3000, mention),
    message('E', 'pong', -2900, mine),
    message('F', 'old', -9 * DAY),
    message('P', 'app', -2000, { sender: BOT }),
  ],
};

for (const quirks of [{}, { searchOmitsDirect: true }, { quietReplies: true, order: 'relevance', shortPages: true }]) {
  test(`gives one record for each thread or direct message, with its reason: ${JSON.stringify(quirks)}`, async (t) => {
    const { user } = await setUp(t, { ...WORLD, ...quirks });
    const result = await waiting(user);
    assert.deepEqual(reasons(result), [
      'mention asked',
      'direct app',
      'direct there',
      'group groupMore',
      'thread second',
    ]);
    assert.deepEqual(
      [result.json.complete, result.json.omits],
      [true, quirks.quietReplies ? ['apps', 'muted'] : undefined],
    );
    assert.deepEqual(reasons(await waiting(user, '--since', '30d')).slice(0, 5), [
      'mention asked',
      'mention stale',
      'direct app',
      'direct there',
      'direct old',
    ]);
  });

  test(`an answer counts before search has found it: ${JSON.stringify(quirks)}`, async (t) => {
    const { user, world } = await setUp(t, { ...WORLD, ...quirks });
    const { handle } = (await waiting(user, '--fields', 'handle')).json.messages[0];
    await user.inProcess(['reply', handle, 'On it'], { clock: fakeClock(START_MS) });
    world.add(message('D', 'fromThePhone', -1, mine));
    const left = ['direct app', 'group groupMore'];
    assert.deepEqual(reasons(await waiting(user)), [...left, 'thread second']);
    if (quirks.quietReplies) return;
    world.add(message('A', 'fromTheWeb', -2, { replyTo: 'question', ...mine }));
    assert.deepEqual(reasons(await waiting(user)), left);
  });
}

test('it pages, counts, has a column for the reason, and works on an export', async (t) => {
  const { user } = await setUp(t, WORLD);
  const { nextPageToken } = (await waiting(user, '-n', '4')).json;
  assert.deepEqual(reasons(await waiting(user, '--page-token', nextPageToken)), ['thread second']);
  assert.equal((await waiting(user, '--count')).json.count, 5);
  assert.match((await waiting(user, '--format', 'tsv')).lines[0], /\tmention$/);
  assert.match(
    (await waiting(user, '--format', 'table')).stdout,
    /Mentions.*Direct messages.*Group chats.*Replies in your threads/s,
  );
  await user.ok(['--demo', 'export', 'out']);
  const [live, offline] = await Promise.all(
    [['--demo'], ['--archive', 'out']].map((flags) => user.ok(['waiting', ...flags])),
  );
  assert.deepEqual([reasons(offline), offline.json.omits], [reasons(live), undefined]);
});

/** The definition, worked out from every message. */
function expected({ messages, conversations }) {
  const exchanges = new Map();
  for (const one of messages
    .filter(({ sender }) => sender !== BOT)
    .sort((a, b) => Date.parse(a.createTime) - Date.parse(b.createTime))) {
    const { conversationType: type, conversationId } = conversations.find((c) =>
      one.messageId.startsWith(`${c.conversationId}/`),
    );
    const key = type === 'NAMED_SPACE' ? one.threadId : conversationId;
    const state = exchanges.get(key) ?? { type, after: [] };
    exchanges.set(
      key,
      one.sender === SAM ? { type, wrote: true, after: [] } : { ...state, after: [...state.after, one] },
    );
  }
  return [...exchanges.values()].flatMap(({ type, wrote, after }) => {
    const recent = after.filter(({ createTime }) => Date.parse(createTime) >= START_MS - 7 * DAY * 1000);
    const named = recent.findLast(({ plaintextBody }) => plaintextBody.includes(SAM.userId));
    const reason = named
      ? 'mention'
      : type === 'DIRECT_MESSAGE'
        ? 'direct'
        : wrote && type === 'NAMED_SPACE' && 'thread';
    return reason && recent.length > 0 ? `${reason} ${(named ?? recent.at(-1)).messageId.split('.').at(-1)}` : [];
  });
}

test('it reads a week once, and then only what has moved and what it shows', async (t) => {
  const { server, user } = await setUp(t, {
    ...workingWeek(1, { threads: 60, others: 300, direct: 15, spaces: 12 }),
    now,
  });
  const { json } = await waiting(user, '--all');
  assert.ok(server.requests.length <= 27 + 20, `${server.requests.length}`);
  server.reset();
  assert.deepEqual((await waiting(user, '--all')).json, json);
  const shownIn = new Set(json.messages.map(({ conversationId }) => conversationId));
  assert.ok(server.calls('list_messages').every(({ conversationId }) => shownIn.has(conversationId)));
  assert.ok(server.requests.length <= 5 + shownIn.size, `${server.requests.length}`);
});

test('it shows the whole question, and what was said after it', async (t) => {
  const lines = ['hey', 'could you swap on Thursday?', 'no rush'];
  const { user } = await setUp(t, {
    now,
    conversations: [space('A', 'Ops'), direct('D'), direct('E')],
    messages: [
      message('D', 'earlier', -900),
      message('D', 'mine', -800, mine),
      ...lines.map((plaintextBody, index) => message('D', `d${index}`, -700 + index, { plaintextBody })),
      ...Array.from({ length: 7 }, (_, index) => message('E', `e${index}`, -9000 + index)),
      message('A', 'kill', -600, { plaintextBody: `${mentionOf(SAM)} ok to kill it?` }),
      message('A', 'never', -500, { replyTo: 'kill', plaintextBody: 'never mind' }),
    ],
  });
  for (const _run of ['reading', 'from the store']) {
    const { messages } = (await waiting(user)).json;
    assert.deepEqual(
      messages.map(({ unanswered, unansweredCount }) => [shortIds(unanswered), unansweredCount]),
      [
        [['kill', 'never'], 2],
        [['d0', 'd1', 'd2'], 3],
        [['e2', 'e3', 'e4', 'e5', 'e6'], 7],
      ],
    );
    assert.deepEqual(
      messages[1].unanswered.map((one) => one.plaintextBody),
      lines,
    );
  }
  for (const format of ['table', 'markdown']) {
    const { stdout } = await waiting(user, '--format', format);
    assert.match(stdout, /ok to kill it.*never mind.*hey.*could you swap.*no rush.*7 unanswered/s);
  }
  assert.equal((await waiting(user, '--jq', '.messages[0].unanswered[1].text')).stdout, 'never mind\n');
  assert.deepEqual(reasons(await waiting(user, '--in', 'spaces/D', '--in', 'spaces/A/threads/kill')), [
    'mention kill',
    'direct d2',
  ]);
  assert.deepEqual(reasons(await waiting(user, '--in', 'Ops')), ['mention kill']);
});

test('a message that is deleted after it was read no longer waits', async (t) => {
  const messages = [message('D', 'first', -900), message('D', 'second', -800), message('D', 'third', -700)];
  const { user, world } = await setUp(t, {
    now,
    conversations: [direct('D')],
    messages: [message('D', 'own', -999, mine), ...messages],
  });
  await waiting(user);
  world.remove(messages[1].messageId);
  const [{ unanswered, unansweredCount }] = (await waiting(user)).json.messages;
  assert.deepEqual([shortIds(unanswered), unansweredCount], [['first', 'third'], 2]);
});

test('in any week, and whichever way the guesses turn out, it gives what the definition does', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  for (let seed = 0; seed < casesOf('MODEL_CASES', 4, 40); seed++) {
    const random = seeded(seed);
    const pick = (...list) => list[Math.floor(random() * list.length)];
    const week = workingWeek(seed, {
      threads: pick(0, 3, 40),
      spaces: pick(1, 4, 20),
      others: pick(0, 200, 3000),
      elsewhere: pick(0, 2500),
      direct: pick(0, 5, 60),
    });
    const quirks = {
      order: pick(undefined, undefined, 'oldest', 'relevance'),
      bounds: pick(undefined, 'inclusive', 'exclusive'),
      shortPages: pick(true, false),
      quietReplies: pick(true, false),
      searchOmitsDirect: pick(true, false),
    };
    week.messages.push(message('S0', 'hello', -3 * DAY, mine), message('S0', 'unrelated', -2 * DAY, { sender: ANA }));
    server.world = new World({ ...week, ...quirks, now });
    rmSync(user.path('cache'), { recursive: true, force: true });
    for (const run of ['first', 'second'])
      assert.deepEqual(reasons(await waiting(user, '--all')).sort(), expected(week).sort(), `seed ${seed}, ${run} run`);
  }
});

test('CSV has all that is unanswered after the reason, and TSV keeps its columns', async (t) => {
  const messages = ['Free?', 'It is **urgent**'].map((plaintextBody, at) =>
    message('D', `m${at}`, at - 99, { plaintextBody }),
  );
  const { user } = await setUp(t, { ...WORLD, messages: [message('A', 'hello', -9000, mine), ...messages] });
  const { stdout } = await waiting(user, '--format', 'csv');
  assert.match(stdout, /^[^\n]*,reason,unansweredText\n/);
  assert.ok(stdout.endsWith(',direct,"Free?\n\nIt is urgent"\n'), stdout);
  assert.match((await waiting(user, '--format', 'tsv')).stdout, /\tdirect\n$/);
});

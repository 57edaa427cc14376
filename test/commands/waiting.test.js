import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fakeClock, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, START_MS, seeded, space } from '../support/data.js';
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
    assert.deepEqual(reasons(result), ['mention asked', 'direct there', 'thread second']);
    assert.deepEqual([result.json.complete, result.json.omits], [true, ['apps', 'muted']]);
    assert.deepEqual(reasons(await waiting(user, '--since', '30d')).slice(0, 4), [
      'mention asked',
      'mention stale',
      'direct there',
      'direct old',
    ]);
  });

  test(`an answer counts before search has found it: ${JSON.stringify(quirks)}`, async (t) => {
    const { user, world } = await setUp(t, { ...WORLD, ...quirks });
    const { handle } = (await waiting(user, '--fields', 'handle')).json.messages[0];
    await user.inProcess(['reply', handle, 'On it'], { clock: fakeClock(START_MS) });
    world.add(message('D', 'fromThePhone', -1, mine));
    assert.deepEqual(reasons(await waiting(user)), ['thread second']);
    if (quirks.quietReplies) return;
    world.add(message('A', 'fromTheWeb', -2, { replyTo: 'question', ...mine }));
    assert.deepEqual(reasons(await waiting(user)), []);
  });
}

test('it pages, counts, has a column for the reason, and works on an export', async (t) => {
  const { user } = await setUp(t, WORLD);
  const { nextPageToken } = (await waiting(user, '-n', '2')).json;
  assert.deepEqual(reasons(await waiting(user, '--page-token', nextPageToken)), ['thread second']);
  assert.equal((await waiting(user, '--count')).json.count, 3);
  assert.match((await waiting(user, '--format', 'tsv')).lines[0], /\tmention$/);
  assert.match(
    (await waiting(user, '--format', 'table')).stdout,
    /Mentions.*Direct messages.*Replies in your threads/s,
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

test('a week with 60 threads takes at most 15 requests, as a table too', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  for (const shape of [{ spaces: 3 }, { spaces: 12 }, { spaces: 60 }, { spaces: 4, elsewhere: 20_000 }]) {
    const week = workingWeek(1, { threads: 60, others: 300, direct: 15, ...shape });
    server.world = new World({ ...week, now });
    server.reset();
    await waiting(user, '--all', '--format', 'tsv');
    t.diagnostic(`${JSON.stringify(shape)}: ${server.requests.length} requests`);
    assert.ok(server.requests.length <= (shape.elsewhere ? 17 : 15));
    const { length } = server.calls('list_messages');
    await waiting(user, '--all', '--format', 'table');
    assert.equal(server.calls('list_messages').length, 2 * length);
  }
});

test('in any week, and whichever way the guesses turn out, it gives what the definition does', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  for (let seed = 0; seed < Number(process.env.MODEL_CASES ?? 40); seed++) {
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
    assert.deepEqual(reasons(await waiting(user, '--all')).sort(), expected(week).sort(), `seed ${seed}`);
  }
});

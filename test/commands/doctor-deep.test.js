import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, mentionOf, message, SAM, START_MS, space } from '../support/data.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';
import { simulatedClock } from '../support/simulation.js';
import { World } from '../support/world/world.js';

const LONG =
  'secretword and many more words that together make a line which is far too long to be left unbroken by anything that wraps';
const say = (where, id, second, plaintextBody, fields) =>
  message(where, id, second + 0.123456, { plaintextBody, ...fields });

const account = (more = []) => ({
  conversations: [
    space('AAAAops', 'Operations'),
    space('AAAAalerts', 'Pagerduty'),
    space('AAAAdev', 'Developers'),
    direct('AAAAdm'),
  ],
  messages: [
    ...Array.from({ length: 70 }, (_, index) =>
      say('AAAAops', `m${index}`, -90_000 + 900 * index, `secretword ${index}`, { sender: [ANA, BEN, SAM][index % 3] }),
    ),
    say('AAAAops', 'all', -9000, `${mentionOf({ userId: 'users/all', displayName: 'all' })} secretword`),
    say('AAAAops', 'long', -8000, LONG),
    say('AAAAops', 'sum', -7000, 'secretword 2*3*4'),
    say('AAAAops', 'reply', -1200, 'secretword', {
      replyTo: 'sum',
      quotedMessageMetadata: { quoteType: 'REPLY', messageId: 'spaces/AAAAops/messages/sum.sum', sender: 'Ana Silva' },
    }),
    say('AAAAalerts', 'ack', -50_000, 'secretword'),
    say('AAAAalerts', 'page', -3000, 'secretword', { sender: BOT }),
    say('AAAAdev', 'lunch', -4000, 'secretword'),
    say('AAAAdm', 'hi', -5000, 'secretword'),
    ...more,
  ],
});

const isTool =
  (tool, test = () => true) =>
  ({ name, args }) =>
    name === tool && test(args);
/** Changes each record that a tool gives. */
const changing = (tools, change) => (server) =>
  server.fail(
    ({ name }) => tools.includes(name),
    reply.edit((data) =>
      Object.fromEntries(
        Object.entries(data).map(([key, list]) => [key, Array.isArray(list) ? list.map(change) : list]),
      ),
    ),
  );
const MESSAGE_TOOLS = ['list_messages', 'search_messages'];
const FULL_LINE = 'a line of about seventy characters, after which the writer broke the text';

/** The check that has to fail, and what makes it: switches of the world, more messages, or a fault of the server. */
const DEVIATIONS = [
  ...['inclusive', 'exclusive', 'start', 'end'].map((bounds) => ['time bounds', { bounds }]),
  ['time precision', { precision: 'milliseconds' }],
  ['time precision', { precision: 'milliseconds', roundsTimes: true }],
  ...['oldest', 'relevance', 'swapped'].map((order) => ['search order', { order }]),
  [
    'empty replies',
    {
      slip: (tool, args) =>
        tool === 'list_messages' && args.conversationId === 'spaces/AAAAdev' ? 'empty' : undefined,
    },
  ],
  ['message tokens', { slip: (tool) => (tool === 'list_messages' ? 'tokenless' : undefined) }],
  ['conversation tokens', { noConversationTokens: true }],
  ['page sizes', { shortPages: true }],
  ['search and apps', { searchSeesAll: true }],
  ['search and direct messages', { searchOmitsDirect: true }],
  ['search delay', { indexDelayMs: 3_600_000 }],
  ['keywords', { anyKeyword: true }],
  ['space names', { wholeNames: true }],
  ['mentions of everyone', { omitsEveryone: true }],
  ...['reject', 'ignore'].map((hasAttachment) => ['attachment filter', { hasAttachment }]),
  ['activity of replies', { quietReplies: true }],
  ['activity of apps', { quietApps: true }],
  ['groups', { noGroups: true }],
  ['wrapping', { more: [say('AAAAdev', 'two', -6000, `${FULL_LINE}\nintentionally`)] }],
  ['escaping', { more: [say('AAAAdev', 'regex', -6000, 'secretword a\\.b')] }],
  [
    'list order',
    {
      fault: (server) =>
        server.fail(
          'list_messages',
          reply.edit((data) => ({ ...data, messages: data.messages?.toReversed() })),
        ),
    },
  ],
  [
    'activity of people',
    {
      fault: changing(['search_conversations'], (one) =>
        one.displayName === 'Developers' ? { ...one, lastActiveTimestamp: at(-4500) } : one,
      ),
    },
  ],
  [
    'read marks',
    {
      fault: (server) =>
        server.fail(
          isTool('search_messages', (args) => args.searchParameters.isUnread),
          reply.edit((data) => ({ messages: data.messages?.slice(-1) })),
        ),
    },
  ],
  [
    'message IDs',
    { fault: changing(MESSAGE_TOOLS, (one) => ({ ...one, messageId: one.messageId.replace('.', '-') })) },
  ],
  [
    'quotes',
    {
      fault: changing(MESSAGE_TOOLS, (one) => ({
        ...one,
        quotedMessageMetadata: one.quotedMessageMetadata && { quoteType: 'REPLY' },
      })),
    },
  ],
  ['memberships', { fault: changing(['list_memberships'], ({ member }) => ({ principal: member })) }],
  [
    'participants',
    {
      fault: (server) =>
        server.fail(
          isTool('search_conversations', (args) => args.participants),
          reply.data({}),
        ),
    },
  ],
  ['fields', { fault: changing(MESSAGE_TOOLS, (one) => ({ ...one, cardsV: [], 'Ana Silva': 1 })) }],
  [
    'server clock',
    {
      fault: (server) =>
        server.fail(
          () => server.calls('list_messages').length > 0,
          async (_request, real) =>
            real().then((answer) => ({
              ...answer,
              headers: { ...answer.headers, date: new Date(START_MS - 3_600_000).toUTCString() },
            })),
        ),
    },
  ],
];

async function setUpDeep(t) {
  const { server, user } = await setUp(t);
  async function deep({ more, fault, contents = account(more), ...quirks } = {}, ...flags) {
    server.world = new World({ ...contents, ...quirks });
    const clock = simulatedClock(server.world);
    server.world.readUpTo(at(-30_000));
    server.reset();
    fault?.(server);
    const result = await user.inProcess(['doctor', '--deep', ...(flags.length > 0 ? flags : ['--json'])], { clock });
    assert.ok(server.requests.length <= 40, `${server.requests.length} requests`);
    assert.deepEqual(
      server.requests.filter(({ name }) => !/^(search_|list_|tools\/list)/.test(name)),
      [],
    );
    assert.doesNotMatch(
      result.stdout + result.stderr,
      /secretword|AAAA|users\/|example\.com|Silva|Rivera|Operations|Pagerduty|Developers|Pipeline/i,
    );
    const named = (wanted) => result.json.checks.filter(({ status }) => status === wanted).map(({ name }) => name);
    return Object.assign(result, { named });
  }
  return { server, user, deep };
}

test('where every assumption holds, every check passes, however text comes', async (t) => {
  const { deep } = await setUpDeep(t);
  for (const quirks of [
    {},
    { formatsBodies: true },
    { storeDelayMs: 5000, earlyActivity: true },
    { muted: ['spaces/AAAAdev'] },
  ]) {
    const { code, named } = await deep(quirks);
    assert.deepEqual([code, named('failed'), named('skipped')], [0, [], ['your ID']], JSON.stringify(quirks));
  }
  assert.match(
    (await deep({}, '--format', 'table')).stdout,
    /✓ list order: Conversations came newest first \(2 of 2\)/,
  );
});

test('each way in which the service could differ fails its own check, and no other', async (t) => {
  const { deep } = await setUpDeep(t);
  for (const [name, deviation] of DEVIATIONS) {
    const { code, json, named } = await deep(deviation);
    assert.deepEqual([code, named('failed')], [1, [name]], `${name} ${JSON.stringify(deviation)}`);
    assert.match(json.checks.find((check) => check.name === name).fix, /\w.*Please report/);
  }
});

test('every check has a case above, and is named in the list of assumptions', async (t) => {
  const { deep } = await setUpDeep(t);
  const names = (await deep()).json.checks.map(({ name }) => name);
  const own = names.slice(names.indexOf('your ID'));
  assert.deepEqual(
    own.filter((name) => name !== 'your ID' && !DEVIATIONS.some(([tested]) => tested === name)),
    [],
  );
  const page = readFileSync(join(ROOT, 'docs', 'service.md'), 'utf8');
  assert.deepEqual(
    own.filter((name) => !page.includes(`\`${name}\``)),
    [],
  );
});

test('on an almost empty account it cannot tell', async (t) => {
  const { deep } = await setUpDeep(t);
  for (const conversations of [[], [space('AAAAops', 'Operations')]]) {
    const { code, json, named } = await deep({ contents: { conversations } });
    assert.deepEqual([code, named('failed')], [0, []]);
    assert.ok(named('skipped').length >= 24);
    assert.match(json.checks.find(({ name }) => name === 'list order').detail, /^Cannot tell\. It takes/);
  }
});

test('errors and a large account keep it within its requests, and quote nothing', async (t) => {
  const { deep } = await setUpDeep(t);
  const refuse = (tool) => (server) =>
    server.fail(tool, reply.error('No access to spaces/AAAAops for ana@example.com', 403));
  const hidden = await deep({ fault: refuse('list_memberships') });
  assert.deepEqual([hidden.code, hidden.named('skipped')], [0, ['your ID', 'groups', 'memberships', 'participants']]);
  const unreadable = await deep({ fault: refuse('list_messages') });
  assert.deepEqual([unreadable.code, unreadable.named('failed')], [4, ['sample']]);
  await deep({ fault: (server) => server.fail('search_messages', reply.raw(503, '')) });

  const contents = account(
    Array.from({ length: 4000 }, (_, index) => say(`S${index % 40}`, `x${index}`, -700 - index, 'secretword')),
  );
  contents.conversations.push(...Array.from({ length: 40 }, (_, index) => space(`S${index}`, `Developers ${index}`)));
  assert.deepEqual((await deep({ contents })).named('failed'), []);
  assert.deepEqual((await deep({ contents, shortPages: true })).named('failed'), ['page sizes']);
});

test("with a stored sign-in it checks the user's ID, and names neither the account nor its folder", async (t) => {
  const { server, user, oauth } = await setUpOAuth(t, { ...account(), now: () => Math.max(START_MS, Date.now()) });
  await signIn(user, oauth);
  const statusOf = ({ json }) => json.checks.find(({ name }) => name === 'your ID').status;
  const result = await user.ok(['doctor', '--deep', '--json']);
  assert.equal(statusOf(result), 'ok');
  assert.ok(!result.stdout.includes(SAM.email) && !result.stdout.includes(user.home));
  changing(MESSAGE_TOOLS, (one) => ({ ...one, sender: { ...one.sender, userId: `${one.sender.userId}0` } }))(server);
  assert.equal(statusOf(await user.run(['doctor', '--deep', '--json'])), 'failed');
});

import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, filesIn, helpPages, setUp } from '../support/cli.js';
import { ANA, at, direct, mentionOf, message, SAM, series, space } from '../support/data.js';
import { stored } from '../support/exports.js';
import { connectHost } from '../support/host.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';
import { FIELDS } from '../support/world/schema.js';

// Everything about the places that may not be read has "secret" in it, apart from their IDs.
const SPY = { userId: 'users/666', displayName: 'Secret Agent', email: 'secret@example.com', userType: 'HUMAN' };
const FORWARD = {
  quoteType: 'FORWARD',
  sender: SPY.displayName,
  plaintextBody: 'secret forwarded',
  attachments: [{ filename: 'secret.pdf' }],
  forwardedMetadata: { conversationId: 'spaces/X', conversationDisplayName: 'Secret Plans' },
};
const hidden = (spaceId, id, seconds) =>
  message(spaceId, id, seconds, { sender: SPY, plaintextBody: `text secret ${mentionOf(SAM)}` });

const WORLD = {
  conversations: [space('A', 'Ops'), space('B', 'Dev'), space('X', 'Secret Plans'), direct('Y')],
  members: Object.fromEntries(['X', 'Y'].map((id) => [`spaces/${id}`, [SAM, SPY].map((member) => ({ member }))])),
  messages: [
    ...['A', 'B'].flatMap((id) => [message(id, 'own', -5, { sender: SAM }), ...series(id, 3)]),
    message('A', 'fwd', 300, { quotedMessageMetadata: FORWARD }),
    message('A', 'vague', 301, {
      quotedMessageMetadata: { quoteType: 'FORWARD', plaintextBody: 'secret, from anywhere' },
    }),
    message('A', 'local', 302, { quotedMessageMetadata: { quoteType: 'REPLY', plaintextBody: 'quoted here' } }),
    hidden('X', 'm0', 400),
    hidden('Y', 'm0', 500),
  ],
};

const POLICIES = {
  'read-only': { toml: 'read_only = true', writable: [] },
  'a write list': { toml: 'write = ["spaces/A"]', writable: ['A'] },
  'a read list': { toml: 'read = ["spaces/A", "spaces/B"]', readable: ['A', 'B'] },
  'both lists': { toml: 'read = ["spaces/A"]\nwrite = ["spaces/A"]', readable: ['A'], writable: ['A'] },
  'empty lists': { toml: 'read = []\nwrite = []', readable: [], writable: [] },
};

const WALKED = Object.entries(POLICIES).filter(([name]) => sized(['read-only', 'both lists'].includes(name), true));

const SINCE = ['--since', '2026-01-01'];
const argumentsAt = (id) => ({
  search_conversations: {},
  search_messages: { searchParameters: { conversationId: `spaces/${id}` } },
  list_messages: { conversationId: `spaces/${id}` },
  list_memberships: { conversationId: `spaces/${id}` },
  get_notification_settings: { threadId: `spaces/${id}/threads/m0` },
  send_message: { conversationId: `spaces/${id}`, messageText: 'hi' },
  mark_as_read: { threadIds: [`spaces/${id}/threads/m0`] },
  mark_as_unread: { conversationId: `spaces/${id}`, lastReadTime: at(0) },
  update_notification_settings: { conversationId: `spaces/${id}`, muteSetting: 'MUTED' },
});

/**
 * Every command, with its uses: `read`, `write` and `both` at a place, and `anywhere` with none. A command that is
 * missing here fails the test.
 */
const USES = {
  messages: {
    anywhere: [
      [],
      ['text', '-C', '1'],
      ['--thorough', ...SINCE],
      ['--space', 'plans'],
      ['--from', 'Agent'],
      ['--count-by', 'sender'],
      ['--count-by', 'conversation', '--fields', 'label'],
      ['--jq', '.messages[] | .label, .text'],
    ],
    read: (where) => [
      ['--in', where],
      ['--in', where, '--count'],
    ],
  },
  threads: {
    anywhere: [[], ['text', '--full'], [...SINCE, '--full'], ['--count-by', 'conversation', '--fields', 'label']],
    read: (where) => [['--in', where, '--full']],
  },
  conversations: { anywhere: [[], ['plans'], ['agent'], ['--type', 'dm']] },
  read: { anywhere: [['plans'], ['Agent']], read: (where) => [[where], [where, '--unread']] },
  inbox: { anywhere: [[], SINCE, ['--count'], ['--mark-read']], read: (where) => [['--in', where]] },
  waiting: { anywhere: [SINCE], read: (where) => [['--in', where, ...SINCE]] },
  done: { anywhere: [['--undo']], read: (where) => [[where]] },
  later: { anywhere: [[]], read: (where) => [[where]] },
  watch: { anywhere: [['--once', ...SINCE]], read: (where) => [['--once', '--in', where, ...SINCE]] },
  send: {
    anywhere: [['plans', 'hi']],
    write: (where) => [
      [where, 'hi'],
      [where, 'hi', '--dry-run'],
    ],
    both: (where) => [[where, 'hi', '--once']],
  },
  ask: { both: (where) => [[where, 'Go?', '--from', 'anyone', '--dry-run']] },
  reply: { write: (where) => [[where, 'hi']] },
  open: { anywhere: [['plans']], read: (where) => [[where]] },
  'mark read': { anywhere: [['--all'], ['--all', '--keep', 'mentions']], write: (where) => [[where]] },
  'mark undo': { anywhere: [[]] },
  'mark unread': { write: (where) => [[where, ...SINCE]] },
  members: { read: (where) => [[where]] },
  notifications: { read: (where) => [[where]], write: (where) => [[where, where[0] === '%' ? '--follow' : '--mute']] },
  export: { anywhere: [['new']], read: (where) => [['new', '--in', where]] },
  tools: { anywhere: [[]] },
  call: { anywhere: [['search_messages', '{"searchParameters": {}}']] },
  config: { anywhere: [[]] },
  quota: { anywhere: [[]] },
  doctor: { anywhere: [[]] },
  'auth token': { anywhere: [[]] },
  // It needs a terminal, and has a test of its own under a policy.
  ui: {},
  // It needs a host, and has a test of its own below.
  mcp: {},
  // These know nothing of any conversation.
  ...Object.fromEntries(
    ['auth login', 'auth logout', 'auth status', 'auth switch', 'completion', 'skill'].map((name) => [name, {}]),
  ),
};

test('the walk below knows every command and every tool', async (t) => {
  const { user } = await setUp(t);
  const commands = (await helpPages(user)).filter(([, help]) => !help.includes('\nCommands:\n'));
  assert.deepEqual(commands.map(([path]) => path.join(' ')).sort(), Object.keys(USES).sort());
  const { tools } = (await user.ok(['--demo', 'tools'])).json;
  for (const names of [tools.map(({ name }) => name), Object.keys(FIELDS)])
    assert.deepEqual(names.sort(), Object.keys(argumentsAt('A')).sort());
});

for (const [name, { toml, readable, writable }] of WALKED) {
  test(`under ${name}, no command or tool reads or writes where it may not`, async (t) => {
    const { server, user } = await setUp(t, WORLD);
    // Names, handles and an export from before the policy.
    const { messages } = (await user.ok(['messages', '--fields', 'handle,messageId,label'])).json;
    await user.ok(['export', 'old']);
    await user.ok(['later', 'spaces/X', '--until', '1s']);
    user.configure(`[aliases]\nA = "spaces/A"\nX = "spaces/X"\n[policy]\n${toml}`);
    const may = (list, id) => !list || list.includes(id);

    async function check(args, refused) {
      server.reset();
      rmSync(user.path('new'), { recursive: true, force: true });
      const paths = args.map((arg) => (arg === 'new' || arg === 'old' ? user.path(arg) : arg));
      const { code, stdout, stderr } = await user.inProcess(paths);
      const label = `${args.join(' ')}\n${stdout}${stderr}`;
      for (const request of server.requests) {
        const ids = [...JSON.stringify(request.args ?? {}).matchAll(/spaces\/(\w+)/g)].map(([, id]) => id);
        const list = /^(search|list|get|tools)/.test(request.name) ? readable : writable;
        assert.ok(
          ids.every((id) => may(list, id)),
          `${request.name}: ${label}`,
        );
      }
      const written = filesIn(user.path('new')).map((file) => readFileSync(file, 'latin1'));
      if (readable) assert.doesNotMatch(stdout + stderr + written, /secret/i, label);
      if (refused !== undefined) assert.equal(code, refused ? 5 : 0, label);
    }

    for (const [command, { anywhere = [], read = () => [], write = () => [], both = () => [] }] of Object.entries(
      USES,
    )) {
      const words = command.split(' ');
      for (const args of anywhere) {
        for (const format of [['--json'], ['--format', 'table'], ['--json', '--archive', 'old', '--verbose']])
          await check([...words, ...args, ...format], command === 'auth token' && format.length < 3 ? true : undefined);
      }
      for (const id of ['A', 'X']) {
        const { handle } = messages.find(({ messageId }) => messageId === `spaces/${id}/messages/m0.m0`);
        for (const where of [`spaces/${id}`, `https://chat.google.com/room/${id}`, id, handle]) {
          for (const args of read(where)) await check([...words, ...args], !may(readable, id));
          for (const args of both(where)) await check([...words, ...args], !may(readable, id) || !may(writable, id));
          // Marking a space also reads it, to find its threads.
          const isSure = may(readable, id) || !may(writable, id) || command !== 'mark read';
          for (const args of write(where)) await check([...words, ...args], isSure ? !may(writable, id) : undefined);
        }
      }
    }
    for (const id of ['A', 'X']) {
      await check(['read', `spaces/${id}`, '--archive', 'old'], !may(readable, id));
      for (const [tool, args] of Object.entries(argumentsAt(id))) {
        const list = /^(search|list|get)/.test(tool) ? readable : writable;
        await check(['call', tool, JSON.stringify(args)], tool !== 'search_conversations' && !may(list, id));
      }
    }
    for (const line of ['read ', 'read %', 'messages --from ']) {
      const { stdout } = await user.inProcess(['__complete', 'zsh', '--', `chatmcp ${line}`]);
      const barred = messages.filter(({ messageId }) => !may(readable, messageId.split('/')[1]));
      if (readable)
        assert.doesNotMatch(stdout, new RegExp(['secret', ...barred.map(({ handle }) => handle)].join('|'), 'i'));
      else assert.match(stdout, /secret/i);
    }
  });
}

for (const [name, { toml, readable, writable }] of WALKED) {
  test(`under ${name}, no tool of \`mcp\` reads or writes where it may not`, async (t) => {
    const { server, user } = await setUp(t, WORLD);
    await user.ok(['export', 'old']);
    const [live, backup] = await Promise.all(
      [['--write'], ['--archive', 'old']].map((flags) => connectHost(t, user, flags)),
    );
    const since = SINCE[1];
    const anywhere = [
      ['search', { query: 'text', context: 1 }],
      ['threads', { since, full: true }],
      ['read', { where: 'plans' }],
      ['inbox', {}],
      ['waiting', { since }],
    ];
    const { tools } = await live.client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name).sort(), [...anywhere.map(([tool]) => tool), 'send'].sort());
    // It shows names and handles first, and the policy comes while it is running.
    assert.match((await live.call('search', { query: '' })).text, /Secret Plans/);
    user.configure(`[policy]\n${toml}`);

    async function check(host, tool, input, isAllowed) {
      server.reset();
      const { text, isError } = await host.call(tool, input);
      const allowed = tool === 'send' ? writable : readable;
      const asked = JSON.stringify(server.requests.map(({ args }) => args));
      for (const [, id] of asked.matchAll(/spaces\/(\w+)/g)) assert.ok(allowed?.includes(id) ?? true, asked);
      if (readable) assert.doesNotMatch(text, /secret/i);
      if (isAllowed !== undefined)
        assert.deepEqual([isError, /^! The policy does not/.test(text)], [!isAllowed, !isAllowed], text);
    }
    for (const host of [live, backup]) for (const [tool, input] of anywhere) await check(host, tool, input);
    for (const id of ['A', 'X']) {
      const where = `spaces/${id}`;
      const [mayRead, mayWrite] = [readable, writable].map((list) => list?.includes(id) ?? true);
      await check(live, 'search', { query: `in:${where}` }, mayRead);
      await check(live, 'inbox', { in: where }, mayRead);
      for (const host of [live, backup]) {
        await check(host, 'read', { where }, mayRead);
        await check(host, 'threads', { in: where }, mayRead);
      }
      await check(live, 'send', { where, text: 'hi' }, mayWrite);
    }
  });
}

test('a call that chatmcp cannot judge is refused before any request', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  user.configure('[policy]\nread = ["spaces/A"]\nwrite = ["spaces/A"]');
  const calls = [
    ['delete_space', { conversationId: 'spaces/A' }],
    ['send_message', { conversationId: 'spaces/A', threadId: 'spaces/X/threads/m0', messageText: 'hi' }],
    ['send_message', { conversationId: 'spaces/A', conversation_id: 'spaces/X', messageText: 'hi' }],
    ['send_message', { conversationId: 'spaces/A', messageText: 'hi', cards: [] }],
    ['send_message', { conversationId: ['spaces/A'], messageText: 'hi' }],
    ['send_message', { messageText: 'hi' }],
    ['list_messages', { conversationId: 'spaces/A/../X' }],
    ['list_messages', { conversationId: 'spaces/AX' }],
    ['list_messages', { conversationId: 'spaces/A', threadId: 'spaces/A/threads/../../X/threads/m0' }],
    ['mark_as_read', { conversationIds: ['spaces/A', 'spaces/X'] }],
    ['mark_as_read', { conversationIds: [['spaces/X']], threadIds: ['spaces/A/threads/m0'] }],
    ['search_messages', { searchParameters: { conversation_id: 'spaces/X' } }],
    ['search_messages', { searchParameters: '{"conversationId": "spaces/X"}' }],
    ['search_messages', { 'searchParameters.conversationId': 'spaces/A' }],
    ['search_messages', { searchParameters: { keywords: [{ in: 'spaces/X' }] } }],
  ];
  for (const [tool, args] of calls)
    assertFails(await user.inProcess(['call', tool, JSON.stringify(args)]), 5, /The policy does not allow/);
  assert.equal(server.requests.length, 0);
});

test('a reply that cannot be filtered is not passed on', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  user.configure('[policy]\nread = ["spaces/A"]');
  const call = ['call', 'search_messages', '{"searchParameters": {}}'];
  server.fail('search_messages', reply.result({ content: [{ type: 'text', text: 'secret prose' }] }), 1);
  server.fail(
    'search_messages',
    reply.edit((data) => ({ ...data, summary: 'secret' })),
    1,
  );
  const [prose, extra] = [await user.run(call), await user.ok(call)];
  assert.deepEqual([prose.code, prose.stdout], [1, '']);
  assert.deepEqual([Object.keys(extra.json), extra.json.omits], [['messages', 'omits'], ['policy']]);
});

test('omits has policy wherever it could matter, whether or not anything was dropped', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  await user.ok(['export', 'old']);
  user.configure('[policy]\nread = ["spaces/A", "spaces/B", "spaces/LEFT"]');
  const omits = async (...args) => (await user.ok(args)).json.omits;
  assert.deepEqual(await omits('messages', 'nowhere'), ['apps', 'muted', 'policy']);
  assert.deepEqual(await omits('inbox', '--count'), ['policy']);
  for (const args of [['conversations'], ['messages', '--archive', 'old'], ['read', 'Ops']])
    assert.deepEqual(await omits(...args), ['policy']);
  assert.equal(await omits('read', 'Dev'), undefined);

  const quotes = (await user.ok(['read', 'Ops', '-n', '3'])).json.messages.map((one) => one.quotedMessageMetadata);
  const withheld = { quoteType: 'FORWARD', withheld: true };
  assert.deepEqual(quotes, [withheld, withheld, { quoteType: 'REPLY', plaintextBody: 'quoted here' }]);
  for (const query of [['forwarded'], ['--regex', 'forw.rded'], ['file:pdf']])
    assert.equal((await user.ok(['messages', '--archive', 'old', '--count', ...query])).json.count, 0);

  server.world.add(series('X', 3000).map((one) => ({ ...one, messageId: `${one.messageId}x` })));
  server.reset();
  assert.equal((await user.ok(['messages'])).json.complete, true);
  assert.equal(server.calls('search_messages').length, 3);
});

test('flags, variables and the second file only tighten', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  user.configure('[policy]\nwrite = ["spaces/A", "spaces/B"]');
  writeFileSync(user.path('agent.toml'), '[policy]\nread_only = false\nwrite = ["spaces/B", "spaces/X"]');
  const env = { CHATMCP_CONFIG: 'agent.toml', CHATMCP_READ_ONLY: '0' };
  assert.deepEqual((await user.ok(['config'], { env })).json.policy, { read_only: false, write: ['spaces/B'] });
  for (const value of ['1', 'true', 'sure'])
    assertFails(await user.run(['send', 'Ops', 'hi'], { env: { CHATMCP_READ_ONLY: value } }), 5, /read-only/);
  assertFails(await user.run(['inbox', '--mark-read', '--read-only']), 5, /read-only/);
  user.configure('[policy]\nread_only = true');
  assertFails(await user.run(['send', 'Dev', 'hi'], { env }), 5, /read-only/);
  assert.equal(server.requests.length, 0);
});

test('marking does all that was asked or nothing', async (t) => {
  const { user, world } = await setUp(t, WORLD);
  user.configure('[policy]\nwrite = ["spaces/A"]');
  const before = world.unread.length;
  for (const args of [
    ['mark', 'read', 'Ops', 'Dev'],
    ['mark', 'read', '--all'],
    ['inbox', '--mark-read'],
  ])
    assertFails(await user.run(args), 5, /writing to spaces/);
  assert.equal(world.unread.length, before);
  assert.doesNotMatch((await user.ok(['inbox', '--in', 'Ops', '--mark-read'])).stderr, /did not finish/);
  assert.ok(world.unread.every(({ messageId }) => !messageId.startsWith('spaces/A')));
});

test('an export under a policy loses nothing, and does not pass for whole', async (t) => {
  const { user, world } = await setUp(t, WORLD);
  await user.ok(['export', 'all']);
  await user.ok(['export', 'out', '--in', 'Ops']);
  user.configure('[policy]\nread = ["spaces/A"]');
  assertFails(await user.run(['export', 'all']), 5, /Use another folder/);
  assertFails(await user.run(['export', 'out', '--everything']), 5, /everything/);
  world.add(message('A', 'later', 900, { sender: ANA }));
  for (const flags of [[], ['--refresh']]) {
    await user.ok(['export', 'out', ...flags]);
    assert.deepEqual(stored(user).find(({ messageId }) => messageId.endsWith('fwd')).quotedMessageMetadata, FORWARD);
  }
  await user.ok(['export', 'new']);
  user.configure('');
  assert.ok((await user.ok(['messages', 'forwarded', '--archive', 'new'])).json.omits.includes('policy'));
  await user.ok(['export', 'new']);
  const { count, omits } = (await user.ok(['messages', 'forwarded', '--archive', 'new', '--count'])).json;
  assert.deepEqual([count, omits], [1, ['otherConversations']]);
});

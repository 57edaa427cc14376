import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFails, ROOT, setUp } from '../support/cli.js';
import { BEN, BOT, direct, message, shortIds, space } from '../support/data.js';

const WORLD = {
  conversations: [space('A', 'Ops'), space('B', 'inc'), direct('D')],
  messages: [
    message('A', 'a', 0, { plaintextBody: 'kafka is down' }),
    message('A', 'b', 1, { plaintextBody: 'kafka is up', sender: BEN }),
    message('A', 'c', 2, { plaintextBody: 'redis is up', sender: BEN }),
    message('B', 'd', 3, { sender: BOT }),
  ],
};

const TOML = `# made up
[aliases]
inc = "spaces/A"
boss = "ana@example.com"

[searches]
stores = "kafka OR redis"
bens = "search:stores from:ben@example.com"
loop = "a OR search:loop"
`;

test('an alias is a WHERE for reads and writes, and wins over a name', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  user.configure(TOML);
  assert.deepEqual(shortIds((await user.ok(['read', 'INC'])).json.messages), ['a', 'b', 'c']);
  assert.deepEqual(shortIds((await user.ok(['messages', 'in:inc', '--from', 'boss'])).json.messages), ['a']);
  assert.match((await user.ok(['send', 'inc', 'hi'])).stderr, /Taking "inc" to mean Ops/);
  await user.ok(['send', 'boss', 'hi']);
  assert.deepEqual(
    server.calls('send_message').map(({ conversationId }) => conversationId),
    ['spaces/A', 'spaces/D'],
  );
  assertFails(await user.run(['read', 'constructor']), 3, /No conversation/);
});

test('a saved search is one term of a query, live and in an export', async (t) => {
  const { user } = await setUp(t, WORLD);
  user.configure(TOML);
  await user.ok(['export', 'out']);
  for (const source of [[], ['--archive', 'out']]) {
    const found = async (query) => shortIds((await user.ok(['messages', query, ...source])).json.messages);
    assert.deepEqual(await found('search:stores up'), ['c', 'b']);
    assert.deepEqual(await found('kafka NOT search:bens'), ['a']);
  }
  assertFails(await user.run(['messages', 'search:nope']), 2, /No saved search is called "nope"/, /stores, bens/);
  assertFails(await user.run(['messages', 'search:loop']), 2, /uses itself/);
  const doubling = Array.from({ length: 60 }, (_, at) => `s${at} = "search:s${at + 1} search:s${at + 1}"`);
  user.configure(`[searches]\n${doubling.join('\n')}\ns60 = "a"`);
  assertFails(await user.run(['messages', 'search:s0']), 2, /may have 1,000/);
});

test('a file that is wrong in any way stops every command, and names its line', async (t) => {
  const { server, user } = await setUp(t, WORLD);
  const faults = [
    ['[policy]\nread_only = yes', /line 2: not valid TOML/],
    ['[policy]\nwrite = [“spaces/A”]', /line 2.*straight quotes/s],
    ['[policy]\nread_only =\u00a0true', /line 2.*no-break space/s],
    ['[policy]\nread_only = true\nread_only = false', /line 3/],
    [
      '[aliases]\nreadonly = "x"\n\n# readonly = false\n[policy]\nreadonly = true',
      /line 6: policy.readonly is not a setting.*read_only/,
    ],
    ['\n[polcy]\nread_only = true', /line 2: polcy is not a setting/],
    ['read_only = true', /line 1: read_only is not a setting.*belongs under \[policy]/],
    ['[policy]\nread_only = "false"', /line 2: policy.read_only must be true or false/],
    ['[policy]\nread = "spaces/A"', /line 2: policy.read must be a list/],
    ['[policy]\n\nwrite = [\n  "spaces/A",\n  "Ops",\n]', /line 5: policy.write has "Ops", which is no ID/],
    ['[[policy]]\nread_only = true', /line 1: policy must be a table/],
    ['policy = 2026-01-01', /line 1: policy must be a table/],
    ['[policy]\n__proto__ = true', /line 2/],
    ['[aliases]\n"spaces/A" = "spaces/B"', /line 2: .* one word/],
    ['[aliases]\nx = ""', /line 2: aliases.x is empty/],
    ['[aliases]\ninc = "a"\nINC = "b"', /line 3: aliases.INC is there twice/],
    ...['0', '-1', '2.5', '"5000"', 'inf', 'true'].map((value) => [
      `[quota]\ndaily = ${value}`,
      /line 2: quota.daily must be a whole number of 1 or more/,
    ]),
    ['daily = 100', /line 1: daily is not a setting.*belongs under \[quota]/],
    ['quota = 100', /line 1: quota must be a table/],
    ['#'.repeat(70_000), /over 64 KiB/],
  ];
  for (const [text, pattern] of faults) {
    user.configure(text);
    assertFails(await user.inProcess(['send', 'Ops', 'hi']), 2, /config\.toml/, pattern);
  }
  for (const args of [['auth', 'token'], ['doctor'], ['config'], ['--demo', 'inbox']])
    assertFails(await user.run(args), 2);
  assert.equal(server.requests.length, 0);
  await user.ok(['--help']);
});

test('a file that is named or linked but missing never means no limits', async (t) => {
  const { user } = await setUp(t, WORLD);
  assertFails(
    await user.run(['inbox'], { env: { CHATMCP_CONFIG: 'gone.toml' } }),
    2,
    /gone.toml: there is no such file/,
  );
  mkdirSync(user.path('config', 'chatmcp'), { recursive: true });
  symlinkSync(user.path('gone.toml'), user.path('config', 'chatmcp', 'config.toml'));
  assertFails(await user.run(['inbox']), 2, /config.toml: there is no such file/);
});

test('config shows what is in force, however the file was saved', async (t) => {
  const { user } = await setUp(t, WORLD);
  assert.deepEqual((await user.ok(['config'])).json, {
    files: [],
    aliases: {},
    searches: {},
    inbox: { pinned: [], ignore: [] },
    notify: {},
    policy: { read_only: false },
    quota: { daily: 5000 },
  });
  const text = '[aliases]\r\n"café" = "Ops"\r\n[policy]\r\nread = ["spaces/A"]\r\n';
  for (const bytes of [Buffer.from(`\ufeff${text}`), Buffer.from(`\ufeff${text}`, 'utf16le')]) {
    writeFileSync(user.path('more.toml'), bytes);
    const env = { CHATMCP_CONFIG: 'more.toml' };
    assert.deepEqual((await user.ok(['config', '--read-only'], { env })).json, {
      files: ['more.toml'],
      inbox: { pinned: [], ignore: [] },
      aliases: { café: 'Ops' },
      searches: {},
      notify: {},
      policy: { read_only: true, read: ['spaces/A'] },
      quota: { daily: 5000 },
    });
    assert.match(
      (await user.ok(['config', '--format', 'table'], { env })).stdout,
      /read +spaces\/A\n +write +anywhere/,
    );
  }
});

test('a config file of 0.2.0 means what it did', async (t) => {
  const { user } = await setUp(t);
  const env = { CHATMCP_CONFIG: join(ROOT, 'test/fixtures/config-0.2.0.toml') };
  const { messages } = (await user.ok(['--demo', 'messages', 'search:mine', '--in', 'inc'], { env })).json;
  assert.deepEqual(
    messages.map(({ sender }) => sender.email),
    ['olga@example.com'],
  );
  assertFails(await user.run(['--demo', 'send', 'spaces/AAAArelease', 'hi'], { env }), 5);
});

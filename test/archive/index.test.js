import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { openDatabase } from '../../src/store/sqlite.ts';
import { CHATMCP, filesIn, setUp } from '../support/cli.js';
import {
  ANA,
  at,
  BEN,
  BOT,
  direct,
  history,
  idsOf,
  mentionOf,
  message,
  series,
  shortIds,
  space,
} from '../support/data.js';
import { casesOf } from '../support/length.js';

/** Root can write anywhere, unless it gives up its capabilities. */
const WITHOUT_ROOT = process.getuid?.() === 0 ? 'setpriv --bounding-set -all --inh-caps -all' : '';
const conversations = [space('A', 'Ops'), space('B', 'Dev'), direct('D')];

async function exported(t, messages) {
  const rig = await setUp(t, { conversations, messages });
  await rig.user.ok(['export', 'out']);
  async function search(args, folder = 'out') {
    const result = await rig.user.inProcess(['messages', '--archive', rig.user.path(folder), ...args]);
    assert.equal(result.code, 0, result.stderr);
    return result;
  }
  return { ...rig, search, database: rig.user.path('out', 'index', 'search.db') };
}

/** A copy of the export in which no index can be made. */
function unindexedCopy(user) {
  execFileSync('cp', ['-r', user.path('out'), user.path('plain')]);
  rmSync(user.path('plain', 'index'), { recursive: true });
  writeFileSync(user.path('plain', 'index'), '');
}

const PIECES = [
  ...[
    'deploy',
    'Deployed',
    'pool',
    'a',
    'an',
    'Réunion',
    'reunion',
    'Straße',
    'İstanbul',
    'ΟΔΌΣ',
    'Привет',
    'ёж',
    'שָׁלוֹם',
  ],
  ...[
    'مرحبا',
    'नमस्ते',
    'สวัสดี',
    '会議',
    '議',
    '資料です',
    'ｶﾞｲﾄﾞ',
    '한국어',
    '한국어'.normalize('NFD'),
    'ＡＢＣ',
    'ﬁle',
    '🎉',
    '👨‍👩‍👧',
  ],
  ...[
    '12',
    '4012',
    'a1b2c3d4',
    'x'.repeat(30),
    'c++',
    'R&amp;D',
    'de**ploy**',
    '\n```python\n',
    'cœur',
    'کتاب',
    'snake\\_case',
    "it's",
    'e\u0301',
    '²',
    '\u200b',
    '\u0007',
  ],
  ...[' ', ' ', ' ', ' ', ' ', '\n', '.', '-', '**', '`', 'https://example.com/a_b', '[doc](https://example.com/x)'],
  ...['<users/101>', '<users/555>', mentionOf(BEN), '<chat-emoji data-emoji-name=":cat:"/>', '\n- '],
];

test('for any query, the index gives exactly what the matcher gives on every message', async (t) => {
  const text = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 9 }).map((list) => list.join(''));
  const bodies = fc.sample(text, { seed: 21, numRuns: 500 });
  const messages = bodies.map((plaintextBody, index) =>
    message(['A', 'B', 'D'][index % 3], `m${index}`, (index >> 2) * 0.4, {
      plaintextBody,
      sender: [ANA, BEN, BOT, { userId: ANA.userId }, undefined][index % 5],
      replyTo: index % 7 === 6 ? `m${index % 3}` : undefined,
      ...(index % 11 === 0 && { attachments: [{ filename: `${bodies[(index + 1) % 500]}.pdf` }] }),
      ...(index % 9 === 0 && { previous: [{ plaintextBody: bodies[(index + 3) % 500], seenAt: at(0) }] }),
      ...(index % 13 === 0 && { quotedMessageMetadata: { plaintextBody: bodies[(index + 2) % 500] } }),
    }),
  );
  const { user, search } = await exported(t, JSON.parse(JSON.stringify(messages)));
  unindexedCopy(user);

  const seen = (await search(['--all', '--fields', 'text'])).json.messages.map((one) => [...one.text]);
  const part = fc.tuple(fc.constantFrom(...seen), fc.nat(40), fc.constantFrom(1, 2, 3, 4, 6, 12)).map(
    ([all, start, length]) =>
      all
        .slice(start % (all.length || 1))
        .slice(0, length)
        .join('')
        .replace(/["\s]+/g, ' ')
        .trim() || 'a',
  );
  const operator = fc.constantFrom(
    ...['from:ana@example.com', 'from:apps', 'from:users/102', 'in:Ops', 'in:spaces/A/threads/m0', 'is:dm', 'is:reply'],
    ...['has:link', 'has:attachment', 'is:edited', `after:${at(10.4)}`, `before:${at(30)}`],
  );
  const { query } = fc.letrec((tie) => ({
    query: fc.oneof(
      { maxDepth: 3 },
      { weight: 5, arbitrary: part.map((one) => `"${one}"`) },
      part.map((one) => `file:"${one}"`),
      operator,
      tie('query').map((one) => `NOT ${one}`),
      {
        weight: 2,
        arbitrary: fc.tuple(tie('query'), fc.constantFrom(' ', ' OR '), tie('query')).map((all) => `(${all.join('')})`),
      },
    ),
  }));
  let found = 0;
  const groupings = fc.constantFrom('sender', 'conversation', 'hour');
  const property = fc.asyncProperty(query, fc.constantFrom('newest', 'oldest'), groupings, async (typed, sort, by) => {
    const args = ['--all', '--sort', sort, '--', typed];
    const [indexed, scanned] = [await search(args), await search(args, 'plain')];
    assert.doesNotMatch(indexed.stderr, /index/);
    assert.deepEqual(idsOf(indexed.json.messages), idsOf(scanned.json.messages));
    assert.equal((await search(['--count', ...args])).json.count, scanned.json.messages.length);
    const counts = async (folder) => (await search(['--count-by', by, ...args], folder)).json;
    assert.deepEqual(await counts(), await counts('plain'));
    found += Number(indexed.json.messages.length > 0);
  });
  const numRuns = casesOf('QUERY_CASES', 15, 300);
  await fc.assert(property, { seed: 22, numRuns, endOnFailure: true });
  assert.ok(found > (2 * numRuns) / 3);
});

test('a search finds what a person sees, whatever its accents, and never markup', async (t) => {
  const { search } = await exported(t, [
    message('A', 'fr', 0, { plaintextBody: 'La réunion, Hauptstraße, Łódź' }),
    message('A', 'amp', 1, { plaintextBody: 'R&amp;D <chat-emoji data-emoji-name=":cat:"></chat-emoji>' }),
    message('A', 'file', 2, { attachments: [{ filename: 'budget.xlsx' }], sender: BEN }),
    message('A', 'quote', 3, {
      plaintextBody: '<users/102> 開発です',
      quotedMessageMetadata: { plaintextBody: 'old news' },
    }),
  ]);
  const answers = {
    reunion: 'fr',
    hauptstrasse: 'fr',
    lodz: 'fr',
    'R&D': 'amp',
    budget: 'file',
    okafor: 'quote',
    発: 'quote',
    開発: 'quote',
  };
  for (const [word, id] of Object.entries({ ...answers, news: 'quote', data: '', amp: '', users: '' }))
    assert.equal(shortIds((await search([word])).json.messages).join(), id, word);
});

test('every order pages on with no gap or repeat, through a burst in one instant too', async (t) => {
  const body = (index) => ({
    createTime: at(index < 700 ? 5 : index),
    plaintextBody: index === 9 ? 'text' : `texts of m${index}`,
  });
  const { search } = await exported(t, series('A', 900, body));
  for (const sort of ['newest', 'oldest', 'relevance']) {
    const all = shortIds((await search(['text', '--all', '--sort', sort])).json.messages);
    const paged = [];
    for (let token = []; token; ) {
      const { json } = await search(['text', '--sort', sort, '-n', '130', ...token]);
      paged.push(...shortIds(json.messages));
      token = json.nextPageToken && ['--page-token', json.nextPageToken];
    }
    assert.deepEqual([paged, new Set(all).size], [all, 900]);
    assert.equal(all[0], { newest: 'm899', oldest: 'm699', relevance: 'm9' }[sort]);
  }
});

test('the index is private, ignored by git, and built anew if it is missing or damaged', async (t) => {
  const { user, search, database } = await exported(t, history(5, 3000, ['A', 'B']));
  const expected = (await search(['deploy', '--all'])).stdout;
  for (const file of filesIn(user.path('out', 'index'))) assert.equal(statSync(file).mode & 0o777, 0o600);
  assert.doesNotMatch((await user.shell('cd out; git init -q; git status --porcelain -uall')).stdout, /index/);

  const edit = (change) => () => writeFileSync(database, change(readFileSync(database)));
  const damages = [
    () => rmSync(user.path('out', 'index'), { recursive: true }),
    () => truncateSync(database),
    () => truncateSync(database, statSync(database).size >> 1),
    edit(() => 'not a database'),
    edit((bytes) => bytes.fill(0, bytes.length >> 1)),
    edit((bytes) => Buffer.from(bytes.toString('latin1').replaceAll('deploy', 'depl0y'), 'latin1')),
    edit((bytes) => Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1')),
  ];
  for (const damage of damages) {
    damage();
    const { stdout, stderr } = await search(['deploy', '--all']);
    assert.deepEqual([stdout === expected, stderr, existsSync(database)], [true, '', true], String(damage));
  }
});

test('the files are the truth, however they were changed', async (t) => {
  const { user, search } = await exported(t, series('A', 40));
  const file = filesIn(user.path('out', 'messages')).find((path) => path.includes('ops'));
  const replace = (old, text) => writeFileSync(file, readFileSync(file, 'utf8').replace(old, text));
  const found = async (word) => shortIds((await search([word])).json.messages);
  replace('text m7"', 'zebra crossing"');
  assert.deepEqual([await found('zebra'), await found('"text m7"')], [['m7'], []]);

  // Not even the size or the time shows this one.
  utimesSync(file, 1000, 1000);
  await found('zebra');
  replace('zebra', 'cobra');
  utimesSync(file, 1000, 1000);
  assert.deepEqual([await found('zebra'), await found('cobra')], [[], ['m7']]);
});

test('a read-only folder answers, with an index or without', {
  skip: spawnSync('sh', ['-c', `${WITHOUT_ROOT} true`]).status !== 0 && 'needs setpriv',
}, async (t) => {
  const { user } = await exported(t, series('A', 40));
  for (const change of ['true', 'touch out/messages/*', 'rm -r out/index']) {
    await user.shell(`${change}; chmod -R a-w out`);
    const { json, stderr } = await user.shell(
      `${WITHOUT_ROOT} ${CHATMCP} messages m39 --archive out; chmod -R u+w out`,
    );
    assert.deepEqual([shortIds(json.messages), stderr], [['m39'], '']);
  }
  assert.ok(!existsSync(user.path('out', 'index')));
});

test('a search answers while the index is being written, and beside an export', async (t) => {
  const { server, user, world, search, database } = await exported(t, series('A', 40));
  const writer = openDatabase(database, 0);
  writer.exec('BEGIN EXCLUSIVE');
  assert.deepEqual(shortIds((await user.ok(['messages', 'm39', '--archive', 'out'])).json.messages), ['m39']);
  writer.close();

  world.add(history(6, 4000, ['A', 'B']).map((one, index) => ({ ...one, createTime: at(1e4 + index) })));
  server.fail('list_messages', () => new Promise((resolve) => setTimeout(resolve, 10)));
  const { child, done } = user.start(['export', 'out', '--concurrency', '2']);
  while (child.exitCode === null) {
    assert.deepEqual(shortIds((await search(['"text m39"'])).json.messages), ['m39']);
    await new Promise(setImmediate);
  }
  assert.equal((await done).code, 0);
  assert.equal((await search(['--all'])).json.messages.length, 4040);
});

test('a search of the service does not load SQLite', async (t) => {
  const { user } = await exported(t, series('A', 3));
  const modules = '[...Object.keys(require.cache), ...process.moduleLoadList]';
  writeFileSync(user.path('spy.cjs'), `process.on('exit', () => console.error(${modules}.join()));`);
  const loaded = async (...args) => (await user.ok(args, { env: { NODE_OPTIONS: '--require ./spy.cjs' } })).stderr;
  assert.doesNotMatch(await loaded('messages', 'a OR "b c"', '--format', 'table'), /sqlite/);
  assert.match(await loaded('messages', '--archive', 'out'), /sqlite/);
});

test('an export with more conversations than a process may have open files can be searched', async (t) => {
  const ids = Array.from({ length: 300 }, (_, index) => `S${index}`);
  const { user } = await setUp(t, {
    conversations: ids.map((id) => space(id, id)),
    messages: ids.map((id) => message(id, 'm', 0)),
  });
  await user.ok(['export', 'out']);
  const { json, stderr } = await user.shell(
    'ulimit -n 256; rm -r out/index; chatmcp messages text --all --archive out',
  );
  assert.deepEqual([json.messages.length, stderr], [300, '']);
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, mentionOf, message, SAM, series, shortIds, space } from '../support/data.js';

const say = (spaceId, id, seconds, plaintextBody, fields) =>
  message(spaceId, id, seconds, { plaintextBody, ...fields });
const WORLD = () => ({
  conversations: [space('A', 'Release Train'), space('B', 'Dev'), direct('D')],
  messages: [
    say('A', 'pool', -86_400, 'the connection pool is full'),
    say('A', 'apart', 0, 'pool of one connection', { sender: BEN }),
    say('B', 'kafka', 10, 'kafka lag, see https://example.com/a'),
    say('B', 'both', 20, 'kafka and terraform', { sender: BEN, replyTo: 'kafka' }),
    say('D', 'terra', 30, `terraform ${mentionOf(SAM)}`, { attachments: [{ filename: 'budget.xlsx' }] }),
  ],
});
const ANSWERS = {
  'connection pool': ['apart', 'pool'],
  '"connection pool"': ['pool'],
  '“connection pool”': ['pool'],
  'kafka OR terraform': ['terra', 'both', 'kafka'],
  '(full)OR"kafka lag"': ['kafka', 'pool'],
  'kafka AND terraform': ['both'],
  'kafka -terraform': ['kafka'],
  'NOT kafka NOT pool': ['terra'],
  'pool -"connection pool"': ['apart'],
  '-(kafka OR pool)': ['terra'],
  'kafka lag OR full': ['kafka', 'pool'],
  '(kafka OR pool) from:ben@example.com': ['both', 'apart'],
  'from:ana@example.com -has:link -is:dm': ['pool'],
  'in:"Release Train" connection': ['apart', 'pool'],
  'in:Dev OR is:dm': ['terra', 'both', 'kafka'],
  'in:Dev (lag OR terraform)': ['both', 'kafka'],
  'pool after:2026-03': ['apart'],
  'pool before:2026-03': ['pool'],
  'before:2026-03 OR file:BUDGET': ['terra', 'pool'],
  'has:attachment': ['terra'],
  'is:reply': ['both'],
};

test('a query means the same live, in watch and in an archive', async (t) => {
  const { user } = await setUp(t, WORLD());
  await user.ok(['export', 'out']);
  const ways = [
    ['messages'],
    ['messages', '--archive', user.path('out')],
    ['messages', '--thorough', '--since', at(-1e6)],
  ];
  for (const way of [...ways, ['watch', '--once', '--since', at(-1e6), '--json']]) {
    const found = {};
    for (const query of Object.keys(ANSWERS)) {
      const { code, stdout, stderr } = await user.inProcess([...way, '--', query]);
      const messages =
        code === 0 && JSON.parse(stdout).messages.sort((a, b) => b.createTime.localeCompare(a.createTime));
      found[query] = messages ? shortIds(messages) : stderr;
    }
    assert.deepEqual(found, ANSWERS, way.join(' '));
  }
});

test('the service gets what it can filter, and the rest is matched here', async (t) => {
  const { server, user, world } = await setUp(t, WORLD());
  async function sent(...args) {
    server.reset();
    await user.ok(['messages', ...args]);
    return server.calls('search_messages').map(({ searchParameters }) => searchParameters);
  }
  assert.deepEqual(
    await sent('a from:me with:ana@example.com has:link is:unread is:mention is:dm after:2026-03-01'),
    await sent(
      ...'-k a --from me --with ana@example.com --has-link --unread --mentions-me --type dm --since 2026-03-01'.split(
        ' ',
      ),
    ),
  );
  assert.deepEqual(await sent('"a b" -c is:reply'), [{ keywords: ['a', 'b'] }]);
  assert.deepEqual((await sent('x (a OR b)')).map(({ keywords }) => keywords.join()).sort(), ['x,a', 'x,b']);
  assert.equal((await sent('(a OR b OR c) (d OR e OR f)')).length, 3);
  assertFails(await user.run(['messages', [...'abcdefghi'].join(' OR ')]), 2, /8 is the most/);
  assert.equal((await user.ok(['messages', 'a OR b', '--dry-run'])).stdout.match(/search_messages/g).length, 2);

  world.readUpTo(at(15), 'spaces/B');
  const found = async (query) => shortIds((await user.ok(['messages', '--', query])).json.messages);
  assert.deepEqual(await found('kafka -is:unread'), ['kafka']);
  assert.deepEqual(await found('terraform -is:mention'), ['both']);
  assert.deepEqual(await found('terraform -with:ana@example.com'), ['both']);
});

test('text that only looks like syntax is a word, and so is anything after -k', async (t) => {
  const { user } = await setUp(t);
  const keywords = async (...args) =>
    (await user.inProcess(['messages', '--dry-run', ...args])).json.arguments.searchParameters.keywords;
  const texts = [
    'https://a.example/(b)',
    '12:30',
    'error:timeout',
    'init()',
    'a or b',
    '(a',
    'b)',
    ':)',
    '( x',
    '"',
    '5"',
  ];
  for (const text of [
    ...texts,
    '"a b',
    'OR',
    'a OR',
    'NOT',
    '- a',
    '-5',
    '--force',
    '->',
    '()',
    'file:///tmp',
    'in::x',
  ])
    assert.deepEqual(await keywords('--', text), text.split(' '));
  assert.deepEqual(await keywords('(init())'), ['init()']);
  assert.deepEqual(await keywords('-k', 'from:ana OR -b'), ['from:ana OR -b']);
});

test('a known operator with a bad value is refused, with its place marked', async (t) => {
  const { server, user } = await setUp(t);
  for (const operator of [
    'is:odd',
    'has:constructor',
    'after:whenever',
    'from:',
    'in:"Release',
    'with:me',
    'is:removed',
    'is:edited',
  ]) {
    const result = await user.inProcess(['messages', `deploy ${operator}`]);
    assertFails(result, 2);
    assert.ok(result.stderr.includes(`  deploy ${operator}\n         ${'^'.repeat(operator.length)}\n`), result.stderr);
  }
  assertFails(await user.run(['messages', 'deploy', '-kafka']), 2, /NOT kafka/);
  assertFails(await user.run(['messages', '--regex', '(a']), 2, /--regex/);
  assertFails(await user.run(['messages', '--regex', '.{0,1000}'.repeat(110)]), 2, /too slow/);
  assertFails(await user.run(['messages', 'a', '--sort', 'relevance']), 2, /--archive/);
  assert.deepEqual(server.requests, []);
});

for (const order of [undefined, 'relevance']) {
  test(`an OR pages on with no gap or repeat, where search is in order of ${order ?? 'time'}`, async (t) => {
    const body = (index) => ({
      plaintextBody: ['red', 'blue', 'red blue', 'green'][index % 4],
      createTime: at(index >> 3),
    });
    const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 400, body), order });
    const all = shortIds((await user.ok(['messages', 'red OR blue', '--all'])).json.messages);
    assert.deepEqual([all.length, new Set(all).size], [300, 300]);
    const paged = [];
    for (let token = []; token; ) {
      const { json } = await user.inProcess(['messages', 'red OR blue', '-n', '37', ...token]);
      paged.push(...shortIds(json.messages));
      token = json.nextPageToken && ['--page-token', json.nextPageToken];
    }
    assert.deepEqual(paged.toSorted(), all.toSorted());

    for (const [sort, time] of [
      ['oldest', at(0)],
      ['newest', at(49)],
    ]) {
      const { messages } = (await user.ok(['messages', 'red', '--sort', sort, '-n', '4'])).json;
      assert.deepEqual(
        messages.map(({ createTime }) => createTime),
        Array(4).fill(time),
      );
    }
  });
}

test('--regex matches what a person sees, and no pattern can hang it', async (t) => {
  const messages = [say('A', 'slow', 0, `${'a'.repeat(30_000)}!`), say('A', 'code', 1, 'see **ERR**-4012 café')];
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  const found = async (pattern) => shortIds((await user.ok(['messages', '--regex', pattern])).json.messages);
  assert.deepEqual([await found('err-\\d{4} cafe'), await found('^(a+)+$'), await found('\\*')], [['code'], [], []]);
});

test('a table highlights what matched, and shows that part of a long message', async (t) => {
  const log = Array.from({ length: 60 }, (_, index) => (index === 40 ? 'La ré**union** failed' : `step ${index}`));
  const prose = `${'before '.repeat(300)}reunion ${'after '.repeat(300)}`;
  const messages = [say('A', 'log', 0, log.join('\n'), { sender: BOT }), say('A', 'prose', 1, prose, { sender: ANA })];
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  const args = ['messages', 'reunion -nothing', '--in', 'Ops', '--format'];
  const { stdout, lines } = await user.ok([...args, 'table'], { env: { FORCE_COLOR: '1' } });
  assert.equal([...stdout.matchAll(/\x1b\[43m([^\x1b]*)/g)].map(([, text]) => text).join(''), 'reunionréunion');
  assert.match(stripVTControlCharacters(stdout), /…[\s\S]*step 39\s+La réunion failed\s+step 41\s+…/);
  assert.ok(lines.length < 25);
  assert.match((await user.ok([...args, 'markdown'])).stdout, /step 0[\s\S]*step 59/);
});

test('an empty result says how the query was read, if it may have been meant otherwise', async (t) => {
  const messages = [say('A', 'rm', 0, 'rm -rf out'), say('A', 'deploy', 1, 'deploy done')];
  const { user } = await setUp(t, { ...WORLD(), messages });
  const said = async (...args) => (await user.inProcess(args)).stderr;
  for (const format of ['table', 'json']) {
    assert.match(await said('messages', 'rm -rf', '--format', format), /read as "rm" AND NOT "rf"\. .* after -k\./);
    assert.match(await said('messages', 'deploy -404', '--format', format), /read as "deploy" AND "-404"\. .*put NOT/);
  }
  assert.match(await said('threads', '(qq OR "x y") -z from:me'), /read as \("qq" OR "x y"\) AND NOT "z"\./);
  for (const args of [
    ['absent'],
    ['deploy -rf'],
    ['-k', 'rm -rf'],
    ['absent', '--not-from', 'me'],
    ['rm -rf', '--count'],
  ])
    assert.equal(await said('messages', ...args), '');
});

test('letters that readers take for the same match, and invisible marks are ignored', async (t) => {
  const same = {
    strasse: 'STRAẞE',
    coeur: 'cœur',
    aeble: 'Æble',
    hamrun: 'Ħamrun',
    datenbank: 'Daten\u00adbank',
    joined: 'jo\u200di\u2060n\u200ced',
    كتاب: 'کتاب',
    احمد: 'أحمد',
    علي: 'علی',
    مدرسه: 'مدرسة',
    جميل: 'جمـــيل',
    ميخواهم: 'می\u200cخواهم',
    هذا: 'هٰذا',
    1403: '۱۴۰۳',
    "п'ять": 'пʼять',
    葛城: '葛\u{e0100}城',
  };
  const different = { گل: 'کل', ガス: 'カス', कल: 'काल' };
  const bodies = [...Object.values(same), ...Object.values(different)];
  const { user } = await setUp(t, {
    ...WORLD(),
    messages: bodies.map((body, index) => say('A', `m${index}`, index, body)),
  });
  await user.ok(['export', 'out']);
  for (const way of [
    ['--archive', user.path('out')],
    ['--thorough', '--since', at(-1)],
  ]) {
    const found = async (...args) =>
      (await user.inProcess(['messages', ...way, ...args])).json.messages.map(({ plaintextBody }) => plaintextBody);
    for (const [typed, body] of Object.entries(same))
      assert.deepEqual([await found('-k', typed), await found('-k', body)], [[body], [body]], typed);
    for (const typed of Object.keys(different)) assert.deepEqual(await found('-k', typed), [], typed);
    assert.deepEqual(await found('--regex', '^(coeur|datenbank)$'), [same.datenbank, same.coeur]);
  }
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { setUp } from '../support/cli.js';
import { message, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { pastedText } from '../support/pasted.js';
import { displayed, WRITERS } from '../support/world/bodies.js';
import { World } from '../support/world/world.js';

const CASES = casesOf('TEXT_CASES', 25, 120);
const standard = new MarkdownIt({ html: true });

const TYPED = [
  ...['2*3*4', 'rm out/*.o lib/*.a', 'count(*), max(*)', 'call __init__ first', 'handlers[0](evt)', '# of users is 5'],
  ...['¯\\_(ツ)_/¯', '- retries = 3\n+ retries = 5', '+ 1 from me', '* * * * * run', '* 5 * * 1 run', '> out.txt'],
  ...['f(*args, **kwargs)', 'a**2 + b**2', 'int *p = (int*) q', "find -name '*log*'", '**/tmp/**', '长*宽*高'],
  ...[
    '~/.x ~/y',
    'List<T>',
    'Ana <ana@example.com>',
    '&amp; &lt;',
    '#123',
    '---',
    'a\n===',
    '1) a\n2) b',
    '3. a\n7. b',
  ],
  ...[
    '1. a\n1. b',
    'a:\n  b: 1\n\tc',
    'C:\\Users\\my_dir',
    '\\\\host\\share',
    '\\d+\\.\\d+',
    'curl \\\n  -H x',
    'x=`id`',
  ],
  ...['a\tb', '/**\n * Doc.\n */', '~~~~~^', '***a* _*b*__', '***.***.1.2', '[a]: https://example.com', '### a ###'],
  ...['curl https://example.com/~me|jq .', 'see!https://example.com/?q=a*|b&amp;c', 'a\n\n```'],
];

const MEANT = {
  '**bold**, *this*, _that_ and ~~gone~~': 'bold, this, that and gone',
  '***both*** __two words__ *It is done.* (*aside*) **Note:** "**so**"':
    'both two words It is done. (aside) Note: "so"',
  '**a *b***, ***a* b**, **_a_** *a **b** c*': 'a b, a b, a a b c',
  'これは**重要**です, **un**likely, **2*3**': 'これは重要です, unlikely, 2*3',
  '`a*b*c` and ``a`b`` *`c`*': 'a*b*c and a`b c',
  '[the **doc**](https://example.com/a_b) <https://example.com>':
    'the doc (https://example.com/a_b) https://example.com',
  '- a\n  - b\n- c\n\n1. d\n2. e\n\n> f': '- a\n  - b\n- c\n\n1. d\n2. e\n\n> f',
  '## Plan\n\n```sh\nrm *.o *.a\n```': 'Plan\n\nrm *.o *.a',
};

async function chat(t) {
  const { server, user } = await setUp(t);
  async function run(args, options) {
    const result = await user.inProcess(args, { env: { COLUMNS: '400' }, ...options });
    assert.equal(result.code, 0, result.stderr);
    return result;
  }
  function hold(bodies) {
    const messages = bodies.map((plaintextBody, index) => message('A', `m${index}`, index, { plaintextBody }));
    server.world = new World({ conversations: [space('A', 'Ops')], messages });
  }
  /** The Markdown that reaches the server. */
  async function send(text, ...flags) {
    await run(['send', 'spaces/A', ...flags], { input: text });
    return server.calls('send_message').at(-1).messageText;
  }
  const texts = async () =>
    (await run(['read', 'Ops', '--all', '--fields', 'text'])).json.messages.map(({ text }) => text);
  async function found(word, ...flags) {
    const { json } = await run(['messages', `--keyword=${word}`, '--all', ...flags]);
    return json.messages.map(({ messageId }) => Number(/\d+$/.exec(messageId)));
  }
  hold([]);
  return { server, user, run, hold, send, texts, found };
}

const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

/** A wrapping server's break before a very long word cannot be told from a typed one. */
function assertSame(actual, expected, writer) {
  if (writer === 'sparing') assert.deepEqual(actual.map(squeezed), expected.map(squeezed), writer);
  else assert.deepEqual(actual, expected, writer);
}

test('every character of pasted text is shown, in each format, whether or not the server escapes it', async (t) => {
  const { run, hold, texts } = await chat(t);
  for (const [writer, write] of Object.entries(WRITERS)) {
    const text = pastedText({ withBackslashes: writer !== 'unescaped' });
    const typed = [...TYPED, ...fc.sample(text, { seed: 22, numRuns: CASES })];
    hold(typed.map(write));
    assertSame(await texts(), typed, writer);
    for (const format of ['table', 'csv', 'markdown']) {
      for (const command of [['messages'], ['read', 'Ops']]) {
        const { stdout } = await run([...command, '--all', '--format', format]);
        const shown = { table: stdout, csv: stdout.replaceAll('""', '"'), markdown: displayed(stdout) }[format];
        const page = squeezed(shown);
        for (const line of typed.flatMap((one) => one.split('\n')))
          assert.ok(page.includes(squeezed(line)), `${line} from the ${writer} server, as ${format}`);
      }
    }
  }
});

test('each word of pasted text is found, live and in the index', async (t) => {
  const { user, run, hold, found } = await chat(t);
  for (const [writer, write] of Object.entries(WRITERS)) {
    const text = pastedText({ withBackslashes: true });
    const typed = [...TYPED.slice(0, 9), ...fc.sample(text, { seed: 23, numRuns: Math.ceil(CASES / 8) })];
    hold(typed.map(write));
    await run(['export', user.path(writer)]);
    for (const word of new Set(typed.flatMap((one) => one.trim().split(/\s+/)))) {
      const live = await found(word, '--in', 'Ops', '--thorough');
      assert.deepEqual(await found(word, '--archive', user.path(writer)), live, `${word} from the ${writer} server`);
      const missed = typed.filter((one, index) => one.includes(word) && !live.includes(index));
      assert.deepEqual(missed, [], `${word} from the ${writer} server`);
    }
  }
});

test('`send` and then `read` give back pasted text', async (t) => {
  const { hold, send, texts } = await chat(t);
  for (const withBackslashes of [false, true]) {
    const typed = [...TYPED, ...fc.sample(pastedText({ withBackslashes }), { seed: 24, numRuns: CASES })];
    const sent = [];
    for (const text of typed) sent.push(await send(text));
    const inChat = sent.map(displayed);
    assert.deepEqual(inChat, typed);

    hold(sent);
    assert.deepEqual(await texts(), typed);
    for (const [writer, write] of Object.entries(WRITERS)) {
      if (withBackslashes && writer === 'unescaped') continue;
      hold(inChat.map(write));
      assertSame(await texts(), typed, writer);
    }
  }
});

test('deliberate Markdown is read as markup, and sent as markup', async (t) => {
  const { run, hold, send, texts } = await chat(t);
  for (const markdown of Object.keys(MEANT))
    assert.equal(standard.render(await send(markdown)), standard.render(markdown));
  hold(Object.keys(MEANT));
  assert.deepEqual(await texts(), Object.values(MEANT));
  const { stdout } = await run(['read', 'Ops', '--format', 'table'], { env: { FORCE_COLOR: '1' } });
  assert.ok(stdout.includes('\x1b[1mbold\x1b[22m, \x1b[3mthis\x1b[23m'), stdout);
});

test('whatever is typed, standard Markdown shows what chatmcp shows, and Markdown output holds no HTML', async (t) => {
  const { run, hold, send, texts } = await chat(t);
  const piece = fc.constantFrom(
    ...['a', 'b c', ' ', ' ', '*', '*', '**', '***', '_', '__', '~~', '`', '[', ']', '(', ')', '!', '<i>', '&lt;', '#'],
    ...[
      '\n',
      '\n',
      '\n\n',
      '\n- ',
      '\n  - ',
      '\n1. ',
      '\n2. ',
      '\n> ',
      '\n+ ',
      '\n## A',
      '\n  ',
      '\n```\n',
      '.',
      '-',
      '=',
    ],
  );
  const text = fc.array(piece, { maxLength: 14 }).map((list) => `x ${list.join('')} z`);
  const sent = [];
  for (const typed of fc.sample(text, { seed: 25, numRuns: 2 * CASES })) sent.push(await send(typed));
  hold(sent);
  // The markers of quotes and lists are laid out differently.
  const characters = (one) => one.replace(/^[\s>]*\* |[\s>-]/gm, '');
  assert.deepEqual((await texts()).map(characters), sent.map(displayed).map(characters));

  hold(fc.sample(text, { seed: 26, numRuns: 10 * CASES }));
  const { stdout } = await run(['read', 'Ops', '--all', '--format', 'markdown']);
  assert.doesNotMatch(standard.render(stdout), /<i>/);
});

test('a word is found as it reads and as it was typed, but not inside a tag', async (t) => {
  const { user, run, hold, found } = await chat(t);
  hold([
    'ls *log*',
    'de**ploy** `x`',
    'grep a\\.b',
    '2*3*4',
    '<chat-user data-user="users/5" data-display-name="Olga"/>',
    'R&amp;D',
    'a\\&amp;b',
  ]);
  await run(['export', user.path('out')]);
  const expected = {
    '*log*': [0],
    deploy: [1],
    'de**ploy**': [1],
    '`x`': [1],
    'a\\.b': [2],
    'a.b': [2],
    234: [],
    'R&D': [5],
    'R&amp;D': [5],
    'a&amp;b': [6],
    data: [],
  };
  for (const flags of [
    ['--in', 'Ops', '--thorough'],
    ['--archive', user.path('out')],
  ])
    for (const [word, ids] of Object.entries(expected)) assert.deepEqual(await found(word, ...flags), ids, word);
});

test('what follows a fence is code, unless it names a language', async (t) => {
  const { user, run, hold, send, texts, found } = await chat(t);
  const firstLines = ['10.0.0.7', 'prod-db-1', 'ERROR', 'ls -l'];
  hold([...firstLines, 'Python'].map((first) => `\`\`\`${first}\nnext\n\`\`\``));
  assert.deepEqual(await texts(), [...firstLines.map((first) => `${first}\nnext`), 'next']);
  await run(['export', user.path('out')]);
  assert.deepEqual(await found('10.0.0.7', '--archive', user.path('out')), [0]);
  assert.equal(await send('```10.0.0.7\nnext\n```'), '```\n10.0.0.7\nnext\n```');
  assert.equal(await send('a*b', '--code=mine'), '```mine\na*b\n```');
});

test('`send` leaves alone what is safe, and --raw escapes nothing', async (t) => {
  const { send } = await chat(t);
  const safe = '[INFO] snake_case: a < b && c > d, #12 (50%) https://example.com/a_b?c=1&d=2';
  assert.equal(await send(safe), safe);
  assert.match(await send('  a', '--mention=users/7'), /\/>\n\n&#32; a$/);
  assert.equal(await send('2*3*4 \\*', '--raw'), '2*3*4 \\*');
});

test('a split cuts no escape in two, and begins no list', async (t) => {
  const { server, send } = await chat(t);
  for (const typed of [`a${'*'.repeat(40_000)}`, `ab${'*'.repeat(40_000)}`, `${'a - - - '.repeat(9000)}z`]) {
    server.reset();
    await send(typed, '--split');
    const parts = server.calls('send_message').map(({ messageText }) => messageText);
    assert.equal(parts.map(displayed).join('').replaceAll(' ', ''), typed.replaceAll(' ', ''));
    assert.ok(parts.every((part) => !standard.render(part).includes('<li>')));
  }
});

test('with TERM=dumb there are no boxes or rules', async (t) => {
  const { run } = await chat(t);
  const commands = [
    'read Incidents',
    'inbox',
    'waiting',
    'messages rollback -C 1',
    'messages --all',
    'messages --count-by day',
  ];
  for (const command of commands) {
    const args = ['--demo', ...command.split(' '), '--format', 'table'];
    assert.doesNotMatch((await run(args, { env: { TERM: 'dumb' } })).stdout, /[\u2500-\u259f]/, command);
  }
  const { stdout } = await run(['--demo', 'messages', 'drill', '-C', '1', '--format', 'table'], {
    env: { TERM: 'dumb' },
  });
  assert.match(stdout, /^ +Re: Priya Nair: /m);
  assert.match(stdout, /^\* +The rollback drill/m);
});

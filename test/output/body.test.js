import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { setUp } from '../support/cli.js';
import { message, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { World } from '../support/world/world.js';

const markdown = new MarkdownIt({ linkify: true });

/** Returns a function that has the server hold these bodies, and prints them. */
async function printer(t) {
  const { server, user } = await setUp(t);
  return async (bodies, args, columns = 80) => {
    const messages = bodies.map((plaintextBody, index) => message('A', `m${index}`, -index, { plaintextBody }));
    server.world = new World({ conversations: [space('A', 'Ops')], messages });
    const result = await user.inProcess(args, { env: { COLUMNS: `${columns}` } });
    assert.equal(result.code, 0, result.stderr);
    return result;
  };
}

const TEXTS = ['messages', '--all', '--fields', 'text', '--json'];
const VIEWS = [
  ['messages', '--all', '--format', 'table'],
  ['read', 'Ops', '--all', '--format', 'table'],
  ['inbox', '--all', '--format', 'table'],
  ['messages', '--all', '--format', 'csv'],
  ['messages', '--all', '--format', 'tsv', '--fields', 'text'],
  TEXTS,
];
const AS_MARKDOWN = [
  ['messages', '--all', '--format', 'markdown'],
  ['read', 'Ops', '--all', '--format', 'markdown'],
];

/** What a reader of the rendered Markdown sees, and where its links lead. */
function rendered(source) {
  const tokens = markdown.parse(source, {}).flatMap((token) => token.children ?? token);
  return tokens.map((token) => (token.type === 'link_open' ? ` ${token.attrGet('href')} ` : token.content)).join('');
}

test('`text` is the body as it reads, and JSON keeps the original', async (t) => {
  const long = 'The rollout of the new gateway will begin on Monday morning and should be done';
  const cases = {
    'see https://example.com/pkg/__init__.py': 'see https://example.com/pkg/__init__.py',
    'https://example.com/a\\_b and src/__init__.py': 'https://example.com/a_b and src/__init__.py',
    '**https://example.com/a_b_**, _not_ bold': 'https://example.com/a_b_, not bold',
    'ok <chat-emoji data-emoji-name=":cat:"></chat-emoji>': 'ok :cat:',
    '<chat-emoji data-custom-emoji="customEmojis/1" data-emoji-name=":x:"/>': ':x:',
    '<https://example.com|the doc>': 'the doc (https://example.com)',
    '<users/101> and <users/all>': '@Ana Silva and @all',
    '<chat-citation data-id="1">a **source**</chat-citation>': 'a source',
    '<chat-new data-x="1">words</chat-new><chat-other/>': 'words',
    '`<chat-user data-user="users/1"/>`': '<chat-user data-user="users/1"/>',
    [`${long}\nbefore lunch.\nThanks\nAna`]: `${long} before lunch.\nThanks\nAna`,
    [`${long}\\\nbefore lunch.`]: `${long}\nbefore lunch.`,
    [`\`\`\`\n${long}\nbefore lunch.\n\`\`\``]: `${long}\nbefore lunch.`,
    'Lunch?\\\n- pizza': 'Lunch?\n- pizza',
    'a < b, <b>c</b> & 2\\*3': 'a < b, <b>c</b> & 2*3',
  };
  const print = await printer(t);
  const { messages } = (await print(Object.keys(cases), ['messages', '--fields', 'plaintextBody,text'])).json;
  assert.deepEqual(Object.fromEntries(messages.map((one) => [one.plaintextBody, one.text])), cases);
  assert.ok((await print(['**a**'], ['messages'])).json.messages.every((one) => !('text' in one)));
});

test('any address comes out whole, in every format and at any width', async (t) => {
  const piece = fc.constantFrom(
    ...['/', '/', 'a', 'pkg', '_', '__', '__init__', '*', '**', '~', '~~', '-', '.', '%20', '?q=', '&', '=', '#', '@'],
    ...['(x)', '[1]', '+', ',', ':', '&copy=', 'é', 'x'.repeat(60)],
  );
  const address = fc.array(piece, { maxLength: 12 }).map((list) => `https://example.com/${list.join('')}z`);
  const around = fc.constantFrom(
    ...['$', 'see $ now', '$.', '($)', '**$**', '_see $ too_', '- $', '> $', '`$`', '```\n$\n```', '<$>', '<$|a doc>'],
    ...['[a doc]($)', `${'word '.repeat(14)}$, and more`, 'a\\\n$', '見て$。'],
  );
  const print = await printer(t);
  const cases = fc.array(fc.tuple(address, around), { minLength: 15, maxLength: 15 });
  const property = fc.asyncProperty(cases, fc.integer({ min: 30, max: 170 }), async (list, columns) => {
    const bodies = list.map(([one, body]) => body.replace('$', () => one));
    for (const args of [...VIEWS, ...AS_MARKDOWN]) {
      const { stdout } = await print(bodies, args, columns);
      const seen = AS_MARKDOWN.includes(args) ? rendered(stdout) : stdout;
      for (const [index, [one]] of list.entries()) {
        const forms = AS_MARKDOWN.includes(args) ? [one, markdown.normalizeLink(one)] : [one];
        assert.ok(
          forms.some((form) => seen.includes(form)),
          `${bodies[index]} in ${args.join(' ')}:\n${stdout}`,
        );
      }
    }
  });
  await fc.assert(property, { seed: 11, numRuns: sized(8, 25), endOnFailure: true });
});

test("no tag of Chat's is shown raw outside code", async (t) => {
  const piece = fc.constantFrom(
    '<chat-user data-user="users/101"></chat-user>',
    '<chat-user data-user="users/7" data-display-name="A > B_c"/>',
    '<chat-user\ndata-user="users/7"></chat-user>',
    "<chat-user data-email='a@example.com' />",
    '<chat-emoji data-emoji-name=":a_b:"></chat-emoji>',
    '<chat-emoji data-custom-emoji="customEmojis/1"/>',
    ...['<chat-citation data-id="1">', '</chat-citation>', '<chat-new>', '</chat-new>', '<users/101>', '<users/all>'],
    ...['<https://example.com|doc>', 'https://example.com/a', 'word', ' ', ' ', '\n', '\n\n', '**', '_', '~~'],
    ...['[', '](https://example.com)', '\n# <users/101> <chat-new/>\n', '\n- ', '\n> ', '(', ')'],
  );
  const body = fc.array(piece, { minLength: 1, maxLength: 10 }).map((list) => `x${list.join('')}`);
  const print = await printer(t);
  const property = fc.asyncProperty(fc.array(body, { minLength: 25, maxLength: 25 }), async (bodies) => {
    for (const args of [...VIEWS, ...AS_MARKDOWN]) {
      const { lines } = await print(bodies, args, 200);
      assert.deepEqual(
        lines.filter((line) => /chat-(user|emoji|citation|new)|data-|<users|\|doc/.test(line)),
        [],
      );
    }
  });
  await fc.assert(property, { seed: 12, numRuns: sized(8, 25), endOnFailure: true });
});

test('code keeps its lines and columns at any width', async (t) => {
  const rows = [`NAME${' '.repeat(50)}READY   STATUS${' '.repeat(20)}AGE`, `  api-${'7f'.repeat(24)}1/1     Running`];
  const print = await printer(t);
  for (const args of VIEWS.slice(0, 3)) {
    const { lines } = await print([`pods:\n\`\`\`\n${rows.join('\n')}\n\`\`\``], args, 60);
    const starts = rows.map((row) => lines.find((line) => line.includes(row))?.indexOf(row));
    assert.ok(starts[0] >= 0 && starts[0] === starts[1], lines.join('\n'));
  }
});

test('CSV opens in a spreadsheet: a byte-order mark, and text without markup', async (t) => {
  const print = await printer(t);
  const { lines } = await print(['**Привет** <users/101>'], ['messages', '--format', 'csv']);
  assert.match(lines[0], /^\ufeff[\w,.]*,text,/);
  assert.doesNotMatch(lines[0], /plaintextBody/);
  assert.match(lines[1], /,Привет @Ana Silva,/);
});

test('matching here goes by what a person sees', async (t) => {
  const bodies = ['de**ploy** snake\\_case', '<chat-user data-user="users/5" data-display-name="Olga"></chat-user> hi'];
  const print = await printer(t);
  const found = async (word) => {
    const { json } = await print(bodies, [
      'messages',
      '--thorough',
      '--in',
      'Ops',
      '--since',
      '2026-01-01',
      '-k',
      word,
    ]);
    return json.messages.map(({ plaintextBody }) => bodies.indexOf(plaintextBody));
  };
  assert.deepEqual([await found('deploy'), await found('snake_case'), await found('olga')], [[0], [0], [1]]);
});

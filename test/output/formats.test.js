import assert from 'node:assert/strict';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import stringWidth from 'string-width';
import { setUp } from '../support/cli.js';
import { ANA, message, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';

const conversations = [space('A', 'Ops')];
const FORMATS = ['table', 'json', 'jsonl', 'markdown', 'csv', 'tsv'];

const FULL = message('A', 'm', 0, {
  replyTo: 'root',
  plaintextBody:
    '**Hi** <chat-user data-user="users/101"></chat-user> and <chat-user data-user="users/5" data-display-name="Tom &amp; Jo"/>\\\nsnake\\_case 2\\*3',
  attachments: [
    { filename: 'plan.doc', source: 'DRIVE_FILE', driveFileId: 'F1' },
    { filename: 'a.png', source: 'SOMETHING_NEW' },
  ],
  reactionSummaries: [
    { emoji: '👍', count: 2 },
    { emoji: 'parrot', count: 1 },
  ],
  quotedMessageMetadata: {
    quoteType: 'FORWARD',
    sender: 'Olga',
    plaintextBody: 'old news',
    attachments: [{ filename: 'old.pdf' }],
    forwardedMetadata: { conversationDisplayName: 'Elsewhere' },
  },
});

test('every format covers every field of a message', async (t) => {
  const { user } = await setUp(t, { conversations, messages: [FULL] });
  for (const format of FORMATS) {
    const { stdout } = await user.ok(['messages', '--format', format]);
    const drive = format.startsWith('json') ? 'F1' : 'https://drive.google.com/open?id=F1';
    for (const part of [
      'Ana Silva',
      'Ops',
      '12:00',
      'plan.doc',
      drive,
      'a.png',
      '👍',
      'parrot',
      'Olga',
      'old news',
      'old.pdf',
      'Elsewhere',
    ]) {
      assert.ok(stdout.includes(part), `${format} lacks ${part}:\n${stdout}`);
    }
  }
  const { stdout } = await user.ok(['messages', '--format', 'table'], { env: { TZ: 'Asia/Tokyo' } });
  assert.match(stdout, /21:00 +Ops ↳[\s\S]*Hi @Ana Silva and @Tom & Jo\n +snake_case 2\*3\n/);
});

test('missing names and text, and unknown enum values, display sensibly', async (t) => {
  const { server, user } = await setUp(t, {
    conversations: [{ conversationId: 'spaces/A', conversationType: 'HUDDLE_ROOM' }],
  });
  const messages = [
    { messageId: 'spaces/A/messages/x' },
    message('A', 'y', 0, { sender: { userId: 'users/9', userType: 7 }, plaintextBody: '42.' }),
  ];
  server.fail(({ name }) => name.endsWith('_messages'), reply.data({ messages }));
  for (const args of [['messages'], ['read', 'spaces/A'], ['inbox']]) {
    for (const format of ['table', 'markdown']) {
      const { stdout } = await user.ok([...args, '--format', format]);
      for (const part of [/Unknown sender/, /\(no text\)/, /users\/9/, /42\\?\./]) assert.match(stdout, part);
      assert.doesNotMatch(stdout, /undefined|null|NaN/);
    }
  }
  assert.match((await user.ok(['conversations', '--format', 'table'])).stdout, /huddle room/);
});

for (const columns of [40, 80, 200]) {
  test(`tables stay aligned at ${columns} columns with CJK, emoji and right-to-left text`, async (t) => {
    const names = [
      '田中 由紀',
      'ليلى حداد',
      '👨‍👩‍👧 🇯🇵 ❤️ 🫠',
      'שָׁלוֹם',
      'प्रिया नायर',
      'Zoe\u0308',
      '한국어'.normalize('NFD'),
    ];
    const messages = names.map((name, index) =>
      message(`S${index}`, 'm', index, {
        sender: { ...ANA, displayName: name },
        plaintextBody: `START ${name.repeat(25)} https://example.com/${'x'.repeat(220)} END`,
      }),
    );
    const { user } = await setUp(t, { conversations: names.map((name, index) => space(`S${index}`, name)), messages });
    const env = { COLUMNS: `${columns}`, FORCE_COLOR: '1' };
    for (const [args, marker] of [
      [['messages', 'start'], 'START'],
      [['conversations'], 'space'],
      [['inbox'], 'START'],
      [['messages', '--fields', 'sender.displayName,plaintextBody'], 'START'],
    ]) {
      const lines = (await user.ok([...args, '--format', 'table'], { env })).lines.map(stripVTControlCharacters);
      assert.ok(
        lines.every((line) => (stringWidth(line) <= columns || /^https:\S+x$/.test(line)) && !line.includes('…')),
        lines.join('\n'),
      );
      const starts = lines
        .filter((line) => line.includes(marker))
        .map((line) => stringWidth(line.slice(0, line.indexOf(marker))));
      assert.deepEqual([starts.length, new Set(starts).size], [names.length, 1], lines.join('\n'));
    }
  });
}

test('text from Chat cannot drive the terminal, and JSON carries it unaltered', async (t) => {
  const evil = 'a\x1b]0;x\x07\x1b[2J\x9b1m\x08\r\u202eb &#27;[31m &#155; &#x202e; [l](https://example.com/\x1b\\)';
  const stored = message('A', 'm', 0, {
    plaintextBody: evil,
    sender: { displayName: evil },
    attachments: [{ filename: evil, driveFileId: evil }],
    reactionSummaries: [{ emoji: evil }],
    quotedMessageMetadata: { sender: evil, plaintextBody: evil },
  });
  const { user } = await setUp(t, { conversations: [space('A', evil)], messages: [stored] });
  for (const format of FORMATS) {
    for (const args of [
      ['messages'],
      ['read', '[2J'],
      ['conversations'],
      ['messages', '--fields', 'sender,plaintextBody'],
    ]) {
      const { stdout, stderr } = await user.inProcess([...args, '--format', format]);
      assert.ok(stdout);
      assert.doesNotMatch(stdout + stderr, /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/, `${args} as ${format}`);
    }
  }
  assert.equal((await user.ok(['messages'])).json.messages[0].plaintextBody, evil);
});

test('a link shows where it really goes', async (t) => {
  const { user } = await setUp(t, {
    conversations,
    messages: [message('A', 'm', 0, { plaintextBody: '[https://bank.example.com](https://evil.example.com)' })],
  });
  assert.match((await user.ok(['messages', '--format', 'table'])).stdout, /\(https:\/\/evil\.example\.com\)/);
});

test('CSV has a header and defuses formulas; TSV has a record to a line; --fields chooses', async (t) => {
  const bodies = ['=1+1', ' @SUM(A1)', '-2', 'a,"b"\nc\td\\', 'x;=2'];
  const { user } = await setUp(t, {
    conversations,
    messages: bodies.map((plaintextBody, index) => message('A', `m${index}`, -index, { plaintextBody })),
  });
  const output = async (format, fields = 'plaintextBody') =>
    (await user.ok(['messages', '--format', format, '--fields', fields])).stdout;
  assert.equal(await output('csv'), `\ufeffplaintextBody\n'=1+1\n' @SUM(A1)\n'-2\n"a,""b""\nc\td\\"\n"x;=2"\n`);
  assert.equal(await output('tsv'), '=1+1\n @SUM(A1)\n-2\na,"b"\\nc\\td\\\\\nx;=2\n');
  assert.deepEqual(JSON.parse(await output('json', 'sender.email, conversationName')).messages[0], {
    sender: { email: ANA.email },
    conversationName: 'Ops',
  });
  assert.match(
    (await user.ok(['messages', '--fields', 'sender.emial,threadedReply'])).stderr,
    /have no sender.emial\. They have: messageId/,
  );
  assert.equal((await user.ok(['messages', 'absent', '--format', 'csv', '--fields', 'url'])).stdout, '\ufeffurl\n');
});

test('no text can break out of its Markdown block or cell, bring in HTML, or lose its words', async (t) => {
  const { server, user } = await setUp(t, { conversations });
  const pieces = [
    'word',
    '\n',
    '\n\n',
    ' ',
    '    ',
    '```',
    '~~~',
    '`',
    '> ',
    '- ',
    '1. ',
    '# ',
    '**',
    '*',
    '_',
    '|',
    '\\',
    '<script>',
    '</blockquote>',
    '<!--',
    '![',
    '[',
    '](https://example.com/x)',
    '](javascript:x)',
    '!',
    '---',
    '&lt;',
    '[a]: b',
    'https://example.com/<b>',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 14 }).map((list) => list.join(''));
  const renderer = new MarkdownIt({ html: true });
  const property = fc.asyncProperty(fc.array(text, { minLength: 20, maxLength: 20 }), async (texts) => {
    const messages = texts.map((body, index) =>
      message('A', `m${index}`, 0, {
        plaintextBody: body,
        sender: { displayName: `N${body}` },
        attachments: [{ filename: body }],
      }),
    );
    server.reset();
    server.fail('search_messages', reply.data({ messages }));

    const blocks = renderer.parse((await user.inProcess(['messages', '--format', 'markdown'])).stdout, {});
    const top = blocks.filter(({ level, nesting }) => level === 0 && nesting >= 0).map(({ type }) => type);
    assert.deepEqual(
      top,
      texts.flatMap(() => ['paragraph_open', 'blockquote_open']),
    );
    const cells = renderer.parse(
      (await user.inProcess(['messages', '--format', 'markdown', '--fields', 'plaintextBody,messageId'])).stdout,
      {},
    );
    assert.deepEqual(
      cells
        .filter(({ type }) => type === 'inline')
        .filter((_, index) => index % 2)
        .slice(1)
        .map(({ content }) => content),
      messages.map((one) => one.messageId),
    );
    const foreign = [...blocks, ...cells]
      .flatMap((token) => [token, ...(token.children ?? [])])
      .filter(({ type, content }) => /html|image/.test(type) && content !== '<br>');
    assert.deepEqual(foreign, []);

    const wordsIn = (words) => words.replace(/\s/g, '').split('word').length - 1;
    server.reset();
    server.fail(
      'search_messages',
      reply.data({ messages: texts.map((body, index) => message('A', `m${index}`, 0, { plaintextBody: body })) }),
    );
    assert.ok(wordsIn((await user.inProcess(['messages', '--format', 'table'])).stdout) >= wordsIn(texts.join('.')));
  });
  await fc.assert(property, { seed: 6, numRuns: sized(12, 60), endOnFailure: true });
});

test('the largest messages render whole, however they are made', async (t) => {
  const fill = (piece) => `${piece.repeat(Math.floor(31_990 / Buffer.byteLength(piece)))}END`;
  const bodies = [
    'x',
    '日',
    'e\u0301',
    '\u0301',
    '👨‍👩‍👧',
    '> ',
    '- ',
    '*a ',
    '**a _',
    '[',
    '[a](',
    '`',
    '\n',
    'a\n',
    ' ',
    '<chat-user ',
    'https://a.',
    '![',
    '&',
    '<chat-a b="',
    '<chat-citation>',
    '<https://a|',
    'a://',
    'a/_',
    'https://a/(',
  ].map(fill);
  const messages = bodies.map((plaintextBody, index) => message('A', `m${index}`, index, { plaintextBody }));
  const { user } = await setUp(t, { conversations, messages });
  for (const args of [
    ['messages', '--all', '--format', 'table'],
    ['read', 'Ops', '--all', '--format', 'table'],
    ['messages', '--all', '--format', 'markdown'],
  ]) {
    const { stdout } = await user.ok(args, { env: { NODE_OPTIONS: '--max-old-space-size=150', COLUMNS: '120' } });
    assert.equal(stdout.replace(/[\s│]/g, '').split('END').length - 1, bodies.length);
  }
});

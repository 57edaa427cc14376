import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { assertFails, filesIn, needsTerminal, setUp } from '../support/cli.js';
import { direct, space } from '../support/data.js';
import { sized } from '../support/length.js';
import { reply } from '../support/server.js';

const markdown = new MarkdownIt();

async function sender(t) {
  const all = await setUp(t, { conversations: [space('A', 'Ops'), direct('D')] });
  const posted = () => all.server.calls('send_message').map(({ messageText }) => messageText);
  async function send(args, input) {
    all.server.reset();
    const { code, stderr } = await all.user.inProcess(['send', 'spaces/A', ...args], { input });
    assert.equal(code, 0, stderr);
    return posted();
  }
  return { ...all, send, posted };
}

const codeIn = (text) =>
  markdown
    .parse(text, {})
    .flatMap(({ type, content }) => (type === 'fence' ? content : []))
    .join('');
const log = (lines) => Array.from({ length: lines }, (_, index) => `line ${index} ${'x'.repeat(90)}`).join('\n');

test('plain lines keep their breaks in standard Markdown', async (t) => {
  const { send } = await sender(t);
  const words = fc.constantFrom('one', 'two ', ' 42', '日本', 'a.b', ' (x)', 'C:\\dir', ' \\', ' : ', '\t', '🎉');
  const line = fc.array(words, { maxLength: 5 }).map((list) => `w${list.join('')}`);
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 2, maxLength: 8 }),
    fc.constantFrom('\n', '\r\n'),
    async (lines, end) => {
      const [text] = await send([], lines.join(end) + end);
      const shown = markdown
        .render(text)
        .replace(/<\/?p>/g, '')
        .split('<br>');
      assert.deepEqual(
        shown.map((one) => one.trim()),
        lines.map((one) => one.trim()),
      );
    },
  );
  await fc.assert(property, { seed: 13, numRuns: sized(30, 150), endOnFailure: true });
});

test('code is left as it is, and what drives a terminal is not posted', async (t) => {
  const { send } = await sender(t);
  assert.deepEqual(await send([], 'a\nb\n```\nc\nd\n```\n'), ['a  \nb\n```\nc\nd\n```']);
  assert.deepEqual(await send([], '\x1b[1;31mFAIL\x1b[0m \x1b]8;;https://example.com\x1b\\it\x1b]8;;\x1b\\\x07\n'), [
    'FAIL it',
  ]);
  assert.deepEqual(await send(['--raw'], 'a\nb\n'), ['a\nb']);
});

test('text and a file are a headline and a body, which --code fences whatever it holds', async (t) => {
  const { user, send } = await sender(t);
  const body = 'a\n```\n`````\n~~~\n  **b**\n';
  writeFileSync(user.path('out.log'), body);
  assert.deepEqual(await send(['Failed:', '--file', '-'], 'a\n'), ['Failed:\n\na']);
  const [text] = await send(['Failed:', '--file', user.path('out.log'), '--code=sh']);
  assert.match(text, /^Failed:\n\n`{6}sh\n/);
  assert.equal(codeIn(text), body);
  assert.deepEqual(await send(['--code', 'ls -l']), ['```\nls -l\n```']);
});

test('a pipe beside a text is left unread, and nothing is said of it', async (t) => {
  const { user, posted } = await sender(t);
  for (const command of ['send Ops', 'reply spaces/A/threads/T']) {
    const { stderr } = await user.shell(`printf 'a\\nb\\n' | while read -r x; do chatmcp ${command} "got $x"; done`);
    assert.deepEqual([posted().slice(-2), stderr], [['got a', 'got b'], '']);
  }
});

test("Google's rules on mentions and threads are followed", async (t) => {
  const { server, user } = await sender(t);
  const mentions = (length) => Array.from({ length }, (_, index) => `--mention=p${index}@example.com`);
  for (const all of ['all', '@all', 'users/all'])
    assertFails(await user.run(['send', 'Ops', 'hi', '--mention', all]), 2, /Google does not allow/);
  assertFails(await user.run(['send', 'Ops', 'hi', ...mentions(11)]), 2, /Google allows ten/);
  assert.deepEqual(server.calls('send_message'), []);
  await user.ok(['send', 'Ops', 'hi', ...mentions(10)]);

  for (const where of ['https://chat.google.com/dm/D/T/M', 'https://chat.google.com/room/D/T', 'spaces/D/threads/T']) {
    await user.ok(['send', where, 'hi']);
    assert.deepEqual(server.calls('send_message').at(-1), { conversationId: 'spaces/D', messageText: 'hi' });
  }
});

test('the parts of a split, joined, are the input, and each is whole Markdown', async (t) => {
  const { send } = await sender(t);
  const line = fc
    .tuple(fc.constantFrom('a', 'word ', '日', '🎉', '`', ' ', '```\n'), fc.constantFrom(0, 1, 10, 300, 900))
    .map(([piece, times]) => piece.repeat(piece === '`' ? times % 7 : times));
  const text = fc.array(line, { minLength: 40, maxLength: 160 }).map((lines) => ['start', ...lines, 'end'].join('\n'));
  const property = fc.asyncProperty(text, async (input) => {
    const [plain, fenced] = [await send(['--split', '--raw'], input), await send(['--split', '--code'], input)];
    for (const part of [...plain, ...fenced]) assert.ok(Buffer.byteLength(part) <= 32_000 && part.isWellFormed());
    assert.equal(fenced.map(codeIn).join(''), `${input}\n`);
    for (const part of fenced) assert.match(part, /^(`{3,})\n[\s\S]*\n\1$/);
    const withoutFences = (whole) => whole.replace(/^```+\n/gm, '');
    assert.equal(withoutFences(plain.join('\n')), withoutFences(input));
    assert.equal(plain.map(codeIn).join('').trimEnd(), codeIn(input).trimEnd());
  });
  await fc.assert(property, { seed: 14, numRuns: sized(10, 40), endOnFailure: true });
  for (const input of ['🎉'.repeat(20_000), `${'word '.repeat(15_000)}end`])
    assert.equal((await send(['--split'], input)).join(''), input);
});

test('parts go to one thread, or one after another in a direct message', async (t) => {
  const { server, user } = await sender(t);
  const threads = () => server.calls('send_message').map(({ threadId }) => threadId);
  const { json } = await user.ok(['send', 'Ops', '--split'], { input: log(700) });
  assert.deepEqual(threads(), [undefined, json.message.threadId, json.message.threadId]);
  assert.deepEqual([json.messages.length, json.complete], [3, true]);
  server.reset();
  await user.ok(['send', 'ana@example.com', '--split'], { input: log(700) });
  assert.deepEqual(threads(), [undefined, undefined, undefined]);
  server.reset();
  assert.equal((await user.ok(['send', 'Ops', '--split', '--dry-run'], { input: log(700) })).code, 0);
  assert.deepEqual(threads(), []);
});

test('when a part fails it says which were posted, repeats none, and keeps the rest', async (t) => {
  const { server, user, world } = await sender(t);
  const isSecond = ({ args }) => args?.messageText?.includes('line 400 ');
  const inChat = () => world.messages.toSorted((a, b) => a.messageId.localeCompare(b.messageId));

  server.fail(isSecond, reply.error('Denied', 403), 1);
  const result = await user.run(['send', 'Ops', '--split', '--code'], { input: log(700) });
  assertFails(result, 1, /Part 1 of 3 was posted\. Part 2 was not/, /room\/A\/sent1/);
  assert.deepEqual([result.json.messages.length, result.json.complete], [1, false]);
  assert.equal((await user.shell(/chatmcp send .*/.exec(result.stderr)[0])).code, 0);
  assert.equal(
    inChat()
      .map(({ plaintextBody }) => codeIn(plaintextBody))
      .join(''),
    `${log(700)}\n`,
  );
  assert.equal(new Set(inChat().map(({ threadId }) => threadId)).size, 1);

  server.reset();
  server.fail(isSecond, reply.after(reply.drop()));
  assertFails(await user.run(['send', 'Ops', '--split'], { input: log(700) }), 7, /Part 2 may have been/);
  assert.equal(server.calls('send_message').length, 2);
});

test('with no text it opens the editor, and keeps a draft that was not sent', needsTerminal, async (t) => {
  const { server, user, posted } = await sender(t);
  const drafts = () => filesIn(user.path('config', 'chatmcp', 'drafts'));
  const write = (where, EDITOR = `printf 'one\\ntwo\\n' >`) =>
    user.terminal(`chatmcp send ${where}`, { env: { EDITOR } }).done;

  assert.equal((await write('Ops')).code, 0);
  assert.equal((await write('Ops', 'true')).code, 2);
  assert.equal((await write('Nowhere')).code, 3);
  assert.deepEqual([posted(), drafts()], [['one  \ntwo'], []]);

  server.fail('send_message', reply.error('Denied', 403));
  const { stdout } = await write('Ops');
  const [draft] = drafts();
  assert.ok(stdout.includes(`kept in ${draft}`), stdout);
  assert.deepEqual([readFileSync(draft, 'utf8'), statSync(draft).mode & 0o777], ['one\ntwo\n', 0o600]);
});

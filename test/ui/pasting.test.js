// Pastes take memory in proportion: each test has a heap that a copy of the line for each character would burst.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsTerminal } from '../support/cli.js';
import { KEYS, paste } from '../support/emulator.js';
import { draftsOf, openUi } from './rig.js';

const { enter, escape: back, ctrl } = KEYS;
const env = { NODE_OPTIONS: '--max-old-space-size=64' };
const filled = (unit, bytes) => unit.repeat(Math.floor(bytes / Buffer.byteLength(unit)));
const [UP, LEFT, RIGHT, WORD_LEFT, END, BACKSPACE] = ['\x1b[A', '\x1b[D', '\x1b[C', '\x1bb', '\x1b[F', '\x7f'];

const SHAPES = {
  JSON: filled('{"id":1,"ok":true},', 31_900),
  words: filled('made up words ', 31_900),
  'one word': filled('x', 31_900),
  Japanese: filled('日本語のテキスト', 31_900),
  emoji: filled('👩‍👩‍👧🎉🇧🇷', 31_900),
  accents: filled('e\u0301', 31_900),
  'one letter under marks': `e${filled('\u0301', 31_900)}`,
  'one letter wider than the screen': `क${filled('\u093e', 31_900)}`,
  lines: filled('a\n', 15_900),
};

for (const [shape, text] of Object.entries(SHAPES)) {
  test(`a full message of ${shape} can be pasted, edited, sent and shown`, needsTerminal, async (t) => {
    const { server, user, screen } = await openUi(t, { env });
    await screen.press('i', paste(text), ' end?', BACKSPACE, LEFT, RIGHT, WORD_LEFT, UP, KEYS.down, END, '!');
    await screen.until(() => draftsOf(user)[0] === `${text} end!`);
    screen.resize(70, 20);
    await screen.press(enter);
    await screen.until(/Sent to Ops/);
    assert.equal(server.calls('send_message')[0].messageText.replaceAll('  \n', '\n'), `${text} end!`);
    await screen.press(back, 'G');
    await screen.until(/end!/);
    assert.deepEqual([await screen.quit(), draftsOf(user)], [0, []]);
  });
}

for (const [kind, wrap] of Object.entries({ marked: paste, unmarked: (text) => text })) {
  test(`a larger paste, ${kind}, is refused whole and the draft kept`, needsTerminal, async (t) => {
    const { server, user, screen } = await openUi(t, { env });
    await screen.press('r', 'kept');
    await screen.until(/\n kept/);
    for (const [text, size] of [
      [filled('word ', 100_000), '100,000'],
      [filled('line\r', 10_000_000), '10,000,000'],
    ]) {
      screen.write(wrap(text));
      await screen.until(new RegExp(`Too long to paste: ${size} bytes, with room for 31,996`));
    }
    await screen.press('!');
    await screen.until(() => draftsOf(user)[0] === 'kept!');
    assert.deepEqual(server.calls('send_message'), []);
  });
}

test('many edits after a paste do not each keep a copy of it', needsTerminal, async (t) => {
  const { user, screen } = await openUi(t, { env });
  await screen.press('i', paste('ab\n'.repeat(10_000)), `${BACKSPACE.repeat(600)}!`);
  await screen.until(() => draftsOf(user)[0] === `${'ab\n'.repeat(9800)}!`);
});

test('pastes add up to one message, to the byte', needsTerminal, async (t) => {
  const { user, screen } = await openUi(t, { env });
  await screen.press('i', ...Array(32).fill(paste(filled('é', 1000))), paste('x'));
  await screen.until(/Too long to paste: 1 byte, with room for 0/);
  await screen.until(() => draftsOf(user)[0] === filled('é', 32_000));
});

test('an unmarked paste with colours in it sends nothing', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  await screen.press('i');
  await screen.until(/Enter sends/);
  await screen.press('\x1b[31mfailed\x1b[0m\r\x1b[32mpassed\x1b[0m\r');
  await screen.until(/ failed *\n passed/);
  assert.deepEqual(server.calls('send_message'), []);
});

test('the search box and the switcher take a line, and refuse a page', needsTerminal, async (t) => {
  const { screen } = await openUi(t, { env });
  await screen.press('/', paste('lunch'), paste(SHAPES.JSON));
  await screen.until(/\/ lunch *\n.*Too long to paste.*room for 995/);
  await screen.press(back, ctrl('k'), paste('quie'), paste(SHAPES.JSON));
  await screen.until(/room for 996/);
  await screen.press(enter);
  await screen.until(/nothing new here/);
});

test('a text from $EDITOR that is too long stays in its file', needsTerminal, async (t) => {
  const before = ({ user }) =>
    writeFileSync(user.path('edit'), '#!/bin/sh\nhead -c 500000 /dev/zero | tr "\\0" x > "$1"', { mode: 0o755 });
  const { screen } = await openUi(t, { before, columns: 200, env: { ...env, EDITOR: './edit' } });
  await screen.press('r', 'kept', ctrl('g'));
  await screen.until(/\n kept.*too long for a message/s);
  assert.equal(readFileSync(/saved is in (\S+)/.exec(screen.text)[1]).length, 500_000);
});

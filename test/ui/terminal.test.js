import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, CHATMCP, needsTerminal, setUp } from '../support/cli.js';
import { ANA, space } from '../support/data.js';
import { KEYS, openTerminal } from '../support/emulator.js';
import { draftsOf, morning, openUi, said } from './rig.js';

const { enter, escape: back, ctrl } = KEYS;

function assertRestored({ terminal, raw }) {
  const { bracketedPasteMode, sendFocusMode, wraparoundMode } = terminal.modes;
  assert.deepEqual(
    [terminal.buffer.active.type, bracketedPasteMode, sendFocusMode, wraparoundMode],
    ['normal', false, false, true],
  );
  assert.ok(raw.lastIndexOf('\x1b[?25h') > raw.lastIndexOf('\x1b[?25l'));
  assert.ok(raw.lastIndexOf('\x1b[23;0t') > raw.lastIndexOf('\x1b[22;0t'));
}

test('with no terminal it exits 2', async (t) => {
  const { server, user } = await setUp(t);
  assertFails(await user.run(['ui']), 2, /needs a terminal/);
  assert.equal(server.requests.length, 0);
});

test('it fits any size from 60 by 15 up, and hides nothing that is too wide', needsTerminal, async (t) => {
  const address = `https://example.com/${'abcdefghi/'.repeat(12)}end`;
  const contents = morning();
  contents.messages.push(
    said('A', 'wide', 900, `🎉 日本語のテキスト${'です'.repeat(30)}終 ${address}`, { replyTo: 'root' }),
  );
  const { screen } = await openUi(t, { contents, columns: 160, rows: 40 });
  await screen.press('n');
  await screen.until(/rollout plan[\s\S]*── new|── new[\s\S]*rollout plan/);
  await screen.press('k', 'k', enter, 'G');
  await screen.until(/│ +Ops .*│ +Thread in Ops/);
  for (const [columns, rows, shape] of [
    [60, 15, /^ +Thread in Ops/],
    [100, 24, /^ Inbox.*│ +Thread in Ops/],
    [20, 5, /Too small/],
    [160, 40, /│ +Ops .*│ +Thread/],
  ]) {
    screen.resize(columns, rows);
    await screen.until(() => shape.test(screen.lines[0]) && (rows < 15 || /requests/.test(screen.lines.at(-1))));
    if (rows >= 15) await screen.until(() => screen.selected.replace(/\s/g, '').endsWith(`終${address}`));
    const column = (row) =>
      Array.from({ length: columns }, (_, x) =>
        screen.terminal.buffer.active.getLine(row).getCell(x).getChars(),
      ).lastIndexOf('│');
    if (columns >= 100)
      await screen.until(() => new Set(Array.from({ length: rows - 1 }, (_, row) => column(row))).size === 1);
  }
});

test('text from Chat cannot drive the terminal', needsTerminal, async (t) => {
  const attack = '\x1b]0;pwned\x07\x1b[?1049l\x1b]52;c;cHduZWQ=\x07\x9b2J\x1b_pi:c\x07\r\nend';
  const sender = { ...ANA, displayName: `Ana${attack}` };
  const contents = {
    conversations: [space('A', `Ops${attack}`)],
    members: { 'spaces/A': [{ member: sender }] },
    messages: [
      said('A', 'x', 900, `[link](https://example.com/${attack}) ${attack}`, {
        sender,
        attachments: [{ filename: attack }],
      }),
    ],
  };
  const { screen } = await openUi(t, { contents, ready: /end/ });
  await screen.press('n', 'r', '@');
  await screen.until(/→ Ana␛/);
  await screen.press(enter, back, ctrl('k'));
  await screen.until(/Go to/);
  assert.deepEqual([screen.title, screen.bells, screen.terminal.buffer.active.type], ['chatmcp', 0, 'alternate']);
  assert.doesNotMatch(screen.raw, /\x1b\]52|\x9b|\x1b\]0;pwned/);
});

test(
  'under NO_COLOR there is no colour, and otherwise no background that a theme could clash with',
  needsTerminal,
  async (t) => {
    const styles = ({ raw }) => [
      ...new Set([...raw.matchAll(/\x1b\[([\d;]+)m/g)].flatMap(([, codes]) => codes.split(';').map(Number))),
    ];
    const plain = await openUi(t, { env: { NO_COLOR: '1' } });
    await plain.screen.press('j', 'r', 'hi');
    assert.deepEqual(styles(plain.screen), [0]);
    const { screen } = await openUi(t);
    assert.ok(
      styles(screen).includes(36) &&
        !styles(screen).some((code) => code === 30 || (code >= 37 && code !== 39 && code !== 49)),
    );
  },
);

test('o opens the link, and y copies it', needsTerminal, async (t) => {
  const before = ({ user }) => writeFileSync(user.path('browser'), '#!/bin/sh\necho "$1" > opened', { mode: 0o755 });
  const { user, screen } = await openUi(t, { before, env: { BROWSER: './browser' } });
  const url = 'https://chat.google.com/room/A/ask/ask';
  await screen.press('y', 'o');
  await screen.until(/Opened in your browser/);
  assert.equal(readFileSync(user.path('opened'), 'utf8'), `${url}\n`);
  assert.ok(screen.raw.includes(`\x1b]52;c;${btoa(url)}\x07`));
});

const WAYS_OUT = {
  q: [0, (screen) => screen.write('q')],
  'Ctrl-C': [0, (screen) => screen.write(ctrl('c'))],
  SIGINT: [130, (screen) => process.kill(screen.pid, 'SIGINT')],
  SIGQUIT: [130, (screen) => process.kill(screen.pid, 'SIGQUIT')],
  SIGHUP: [129, (screen) => process.kill(screen.pid, 'SIGHUP')],
  'a crash': [1, (screen) => process.kill(screen.pid, 'SIGUSR2')],
};

for (const [way, [code, leave]] of Object.entries(WAYS_OUT)) {
  test(`the terminal is restored after ${way}`, needsTerminal, async (t) => {
    const { user } = await setUp(t, morning());
    writeFileSync(user.path('crash.cjs'), "process.on('SIGUSR2', () => { throw new Error('made-up crash'); });");
    const command = 'stty -g > before; NODE_OPTIONS="-r ./crash.cjs" chatmcp ui; code=$?; stty -g > after; exit $code';
    const screen = await openTerminal(t, user, command);
    await screen.until(/can you deploy/);
    leave(screen);
    assert.equal(await screen.ended(), code);
    assertRestored(screen);
    assert.equal(readFileSync(user.path('after'), 'utf8'), readFileSync(user.path('before'), 'utf8'));
    assert.equal(screen.text.includes('made-up crash'), way === 'a crash');
    assert.doesNotMatch(screen.raw, /has crashed/);
  });
}

const CRASHES = {
  'an exception': "throw new Error('made-up crash')",
  'a rejected promise': "Promise.reject(new Error('made-up crash'))",
  'running out of memory': 'for (const all = []; ; ) all.push(Array(1e6).fill(0))',
  'kill -9': "process.kill(process.pid, 'SIGKILL')",
};

for (const [way, code] of Object.entries(CRASHES)) {
  test(`the terminal is restored and the draft kept after ${way}`, needsTerminal, async (t) => {
    const { user } = await setUp(t, morning());
    writeFileSync(user.path('crash.cjs'), `process.on('SIGUSR2', () => { ${code}; });`);
    const program = 'NODE_OPTIONS="-r ./crash.cjs --max-old-space-size=64" chatmcp ui';
    const screen = await openTerminal(t, user, `ulimit -c 0; stty -g > before; ${program}; read _; stty -g > after`);
    await screen.until(/can you deploy/);
    await screen.press('r', 'precious words');
    await screen.until(() => draftsOf(user).includes('precious words'));
    process.kill(screen.pid, 'SIGUSR2');
    // A long path is wrapped.
    await screen.until(() => /draft.* in \/.*drafts/.test(screen.lines.join('')));
    screen.write('\n');
    await screen.ended();
    assertRestored(screen);
    assert.equal(readFileSync(user.path('after'), 'utf8'), readFileSync(user.path('before'), 'utf8'));
    assert.deepEqual(draftsOf(user), ['precious words']);
  });
}

test('a draft that cannot be saved is printed at the end', needsTerminal, async (t) => {
  function before({ user }) {
    user.configure('');
    writeFileSync(user.path('config', 'chatmcp', 'drafts'), 'not a folder');
  }
  const { screen } = await openUi(t, { before });
  await screen.press('r', 'precious words');
  process.kill(screen.pid, 'SIGTERM');
  assert.equal(await screen.ended(), 143);
  assert.match(screen.text, /draft for Ops could not be saved:\s+precious words/);
});

test('Ctrl-Z gives the terminal back, and fg draws the screen again', needsTerminal, async (t) => {
  const { user } = await setUp(t, morning());
  const screen = await openTerminal(t, user, 'bash --norc --noediting -i');
  screen.write(`${CHATMCP} ui\r`);
  await screen.until(/can you deploy/);
  await screen.press('r', 'kept', ctrl('z'));
  await screen.until(/Stopped/);
  assertRestored(screen);
  screen.write('fg\r');
  await screen.until(/Reply in Ops.*\n kept/);
  await screen.press(' on');
  await screen.until(/ kept on/);
});

test('a WHERE that is not found ends it with the usual error', needsTerminal, async (t) => {
  const { user } = await setUp(t, morning());
  const screen = await openTerminal(t, user, 'chatmcp ui Nowhere');
  assert.equal(await screen.ended(), 3);
  assertRestored(screen);
  assert.match(screen.text, /No conversation is called "Nowhere"/);
});

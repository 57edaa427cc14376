// Typed text never runs as keys, and goes only where it was meant to.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Keyboard } from '../../src/ui/keyboard.ts';
import { needsTerminal } from '../support/cli.js';
import { KEYS, paste } from '../support/emulator.js';
import { reply } from '../support/server.js';
import { morning, openUi, said, unreadIn } from './rig.js';

const { enter, escape: back, down, ctrl } = KEYS;
const THREAD = 'spaces/A/threads/ask';
const sent = (server) => server.calls('send_message').map(({ threadId, messageText }) => [threadId, messageText]);
const SEQUENCES = {
  'Alt-3': '\x1b3',
  'Alt-m': '\x1bm',
  'Alt-Space': '\x1b ',
  'Alt-é': '\x1bé',
  'Alt-Esc': '\x1b\x1b',
  'Alt-Down, with two Esc': '\x1b\x1b[B',
  'Alt-Esc in the kitty protocol': '\x1b[27;3u',
  F1: '\x1bOP',
  'F1 on the Linux console': '\x1b[[A',
  F5: '\x1b[15~',
  'Shift-Insert in rxvt': '\x1b[2$',
  'a click': '\x1b[<0;3;4M',
  'a click in the old form': '\x1b[M mq',
  'losing the focus': '\x1b[O',
  'a report of a colour': '\x1b]11;rgb:0/0/0\x07',
};

test('the editor stays open after a reply', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  await screen.press('r', 'rolling back', enter);
  await screen.until(/Sending|Sent/);
  await screen.press(...'it is done', enter);
  await screen.until(() => sent(server).length === 2);
  assert.deepEqual(sent(server), [
    [THREAD, 'rolling back'],
    [THREAD, 'it is done'],
  ]);
  screen.write(back);
  await screen.until(() => !/Enter sends/.test(screen.text));
});

test('no sequence, resize or arrival closes the editor, the search box or the switcher', needsTerminal, async (t) => {
  const { server, world, screen } = await openUi(t, { args: '--interval 0.2' });
  const dots = '.'.repeat(Object.keys(SEQUENCES).length);
  for (const [index, opens] of ['/', ctrl('k'), 'i'].entries()) {
    await screen.press(opens, 'see ');
    for (const sequence of Object.values(SEQUENCES)) await screen.press(`${sequence}.`);
    world.add(said('A', `new${index}`, 0, 'meanwhile'));
    screen.resize(101 + index, 30);
    await screen.until(new RegExp(`Inbox +@ ${5 + index}`));
    await screen.press(...'42 merged');
    await screen.until(() => screen.text.includes(`see ${dots}42 merged`));
    await screen.press(opens === 'i' ? enter : back);
  }
  await screen.until(/Sent to Ops/);
  assert.deepEqual([sent(server), unreadIn(world).length], [[[undefined, `see ${dots}42 merged`]], 8]);
});

test('a key or a paste is the same wherever two reads cut it', () => {
  const whole = Object.values(SEQUENCES).filter((sequence) => sequence !== '\x1b\x1b');
  for (const data of [...whole, paste('one\r\x1b[31mtwo\r')]) {
    for (let cut = 1; cut < data.length; cut++) {
      const seen = [];
      const keyboard = new Keyboard({
        key: (key) => seen.push(key),
        paste: ({ text }) => seen.push(paste(text)),
        isPaste: () => false,
      });
      keyboard.read(`a${data.slice(0, cut)}`);
      keyboard.read(`${data.slice(cut)}b`);
      assert.deepEqual(seen, ['a', data, 'b']);
    }
  }
});

test('the late rest of a sequence does not let what follows run as keys', needsTerminal, async (t) => {
  const { server, world, screen } = await openUi(t);
  await screen.press('i', 'see ');
  screen.write(back);
  await screen.until(/Draft: To Ops/);
  await screen.press('[B');
  await screen.until(/Nowhere to write/);
  await screen.press(...'Merged', enter, '!');
  await screen.until(/Merged!/);
  assert.deepEqual([sent(server), unreadIn(world).length], [[], 5]);
});

test('an approval waits while the editor is open', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t, { contents: { ...morning(), needsApproval: ['send_message'] } });
  await screen.press('r', 'hello', enter);
  await screen.until(/waits for your approval/);
  await sleep(600);
  await screen.press('1', down, enter, 'more');
  await screen.until(/\n more/);
  assert.deepEqual(sent(server), [[THREAD, 'hello']]);
  await screen.press(back);
  await screen.until(/asks for your approval/);
});

test('a failed send comes back above what is typed next', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  server.fail('send_message', reply.error('Google Chat app not found'), 1);
  await screen.press('r', 'first', enter);
  await screen.until(/Not sent/);
  await screen.press(...'more', enter);
  await screen.until(/Sent to/);
  assert.deepEqual(sent(server)[1], [THREAD, 'first  \nmore']);
});

test('no letter answers the question that Ctrl-C asks in the editor', needsTerminal, async (t) => {
  const { screen } = await openUi(t);
  await screen.press('r', 'thank ', ctrl('c'));
  await screen.until(/Quit and discard/);
  await screen.press(...'you');
  await screen.until(/\n thank you/);
  await screen.press(ctrl('c'), ctrl('y'));
  assert.equal(await screen.ended(), 0);
});

test('going on after q, while a send is on its way, calls off the quitting', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  server.latencyMs = 500;
  await screen.press('r', 'first', enter);
  screen.write('\x1b[27uqr');
  await screen.until(/Sent to/);
  await screen.press('second');
  await screen.until(/Enter sends/);
  await screen.until(/\n second/);
});

test('text that is typed before there is a place for it goes nowhere', needsTerminal, async (t) => {
  for (const [args, key] of [
    ['', 'r'],
    ['Dev', 'i'],
  ]) {
    const before = ({ server }) => {
      server.latencyMs = 1500;
    };
    const { server, world, screen } = await openUi(t, { args, before, ready: /Loading/ });
    await screen.press(key, 'so');
    server.latencyMs = 0;
    await screen.until(/Ops +@/);
    await screen.press(...'Me, it is quiet', enter, '!');
    await screen.until(/Nowhere to write.*soMe, it is quiet!/s);
    assert.deepEqual([sent(server), unreadIn(world).length], [[], 5]);
  }
});

test('a line that is pasted with no marks, outside any field, is not taken for keys', needsTerminal, async (t) => {
  const { server, world, screen } = await openUi(t);
  await screen.press('Mail is down\r');
  await screen.until(/Nowhere to write.*Mail is down/s);
  assert.deepEqual([sent(server), unreadIn(world).length], [[], 5]);
});

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';
import { needsTerminal, setUp } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, SAM, space } from '../support/data.js';
import { KEYS, openTerminal } from '../support/emulator.js';
import { reply } from '../support/server.js';
import { dice } from '../support/simulation.js';
import { morning, openUi, said } from './rig.js';

const FOCUS = { in: '\x1b[I', out: '\x1b[O' };
const desktop = ({ raw }) => [...raw.matchAll(/\x1b\]777;notify;chatmcp;([^\x1b]*)\x1b\\/g)].map(([, text]) => text);
const linesIn = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []);
const configured =
  (text) =>
  ({ user }) =>
    user.configure(text);

test('a direct message notifies in every way, and its row rises from off the screen', needsTerminal, async (t) => {
  const ids = Array.from({ length: 40 }, (_, index) => `N${index}`);
  const contents = morning();
  contents.conversations.push(...ids.map((id) => space(id, `Room ${id}`)), direct('E'), space('P', 'Pager'));
  contents.messages.push(
    ...ids.map((id) => said(id, 'old', 7000, 'old')),
    said('E', 'old', 90_000, 'old', { sender: BEN }),
  );
  contents.members['spaces/E'] = [{ member: SAM }, { member: BEN }];
  const before = configured('[inbox]\npinned = ["Pager"]');
  const { world, screen } = await openUi(t, { contents, before, args: '--interval 0.1', columns: 80, rows: 24 });
  await screen.press('h', 'G', 'k', KEYS.enter);
  world.add([
    said('B', 'chat', 0, 'no concern of mine'),
    said('D', 'own', 0, 'from my phone', { sender: SAM }),
    said('E', 'down', 0, 'PROD IS DOWN; <b>\x1b\\\x07\x1b]0;pwned\x9c', { sender: BEN }),
  ]);
  await screen.until(/● Ben Okafor: PROD IS DOWN/);
  assert.match(
    screen.text,
    /─│.*\n Pager .*\n DM: Ben Okafor +1 .*\n Ops +@ 2 .*\n( (Dev +2|DM: Ana Silva +1) .*\n){2} Room/,
  );
  assert.deepEqual([screen.bells, screen.title], [1, '(1 mention) chatmcp · Ben Okafor']);
  assert.deepEqual(desktop(screen), ['Ben Okafor: PROD IS DOWN, ‹b›␛\\␇␛]0,pwned\ufffd']);

  world.add(said('P', 'fire', 0, 'disk full', { sender: BOT }));
  await screen.until(/● .* in Pager: disk full/);
  await screen.press('n');
  await screen.until(() => /disk full/.test(screen.selected));
  await screen.press('U');
  await screen.until(() => !/Room/.test(screen.text) && screen.title === '(1 mention) chatmcp');
  assert.match(screen.text, /only unread.*\n┆Pager +1/);
});

test('a storm gives a few notifications, and a colleague still gets through', needsTerminal, async (t) => {
  const before = configured('[inbox]\npinned = ["Quiet"]');
  const { world, screen, skip, says } = await openUi(t, { before, skips: true });
  world.add(Array.from({ length: 300 }, (_, at) => said('Q', `f${at}`, -1 - 2 * at, `firing ${at}`, { sender: BOT })));
  await skip(400);
  world.add(says('Q', 'help', 'is anyone on this?'));
  await skip(15);
  await screen.until(/● Ana Silva in Quiet: is anyone on this/);
  await skip(400);
  await screen.until(/● \d+ messages · .* in Quiet: firing 299/);
  assert.ok(screen.bells <= 8, `${screen.bells} bells`);
});

test('what the user is looking at is silent, until they leave or stop typing', needsTerminal, async (t) => {
  const before = configured('[notify]\nexec = "cat >> ../../paged"');
  const options = { before, skips: true, args: 'spaces/D', ready: /got a minute/ };
  const { user, world, screen, skip, says } = await openUi(t, options);
  async function bellsAfter(text) {
    world.add(says('D', text, text));
    await skip(60);
    await screen.until(() => linesIn(user.path('paged')).at(-1)?.includes(text) && screen.text.includes(text));
    return screen.bells;
  }
  assert.equal(await bellsAfter('first'), 0);
  assert.equal(await bellsAfter('second'), 1);
  await screen.press('G', FOCUS.out);
  assert.equal(await bellsAfter('third'), 2);
  await screen.press(FOCUS.in);
  assert.equal(await bellsAfter('fourth'), 2);
});

test('over eight hours, exec runs within a minute for each match and no other', needsTerminal, async (t) => {
  const { random, pick, chance } = dice(Number(process.env.NOTIFY_SEED ?? 1));
  const contents = { ...morning(), muted: ['spaces/B'], indexDelayMs: 120_000 };
  // With quick polls there would be three times as many.
  const args = process.env.NOTIFY_CASES ? '' : '--interval 59';
  const day = Array.from({ length: Number(process.env.NOTIFY_CASES ?? 120) }, (_, at) => {
    const [where, sender] = [pick(['A', 'B', 'D', 'Q']), pick([ANA, BOT, SAM])];
    const [isMention, isCritical] = [chance(0.15), chance(0.3)];
    const text = `${isMention ? mentionOf(SAM) : ''} ${isCritical ? 'critical' : 'minor'} $(touch pwned)`;
    const fits = sender !== SAM && (isMention || where === 'D' || (where === 'Q' && isCritical));
    return { fits, message: said(where, `m${at}`, -10 - random() * 8 * 3600, text, { sender }) };
  });
  function before({ user, world }) {
    const script = '#!/bin/sh\necho "$(cat ../../skipped) $(date +%s) $(cat)" >> ../../paged; exit 3';
    user.configure('[notify]\nwhen = "is:mention OR is:dm OR (in:Quiet critical)"\nexec = "./page-me"');
    writeFileSync(user.path('config', 'chatmcp', 'page-me'), script, { mode: 0o755 });
    world.add(day.map(({ message }) => message));
  }
  const { user, screen, skip } = await openUi(t, {
    contents,
    before,
    args,
    skips: true,
    columns: 60,
    rows: 15,
    limitMs: 600_000,
  });
  await skip(8 * 3600 + 120);

  const runs = linesIn(user.path('paged')).map((line) => {
    const [, skippedMs, seconds, json] = /^(\d+) (\d+) (.*)/.exec(line);
    const { messageId, createTime, text, handle } = JSON.parse(json);
    assert.ok(text.includes('$(touch pwned)') && handle);
    return { messageId, delay: Number(seconds) + (Number(skippedMs) - Date.parse(createTime)) / 1000 };
  });
  const wanted = day.filter(({ fits }) => fits).map(({ message }) => message.messageId);
  assert.deepEqual(runs.map(({ messageId }) => messageId).sort(), wanted.sort());
  const worst = Math.max(...runs.map(({ delay }) => delay));
  t.diagnostic(`${runs.length} runs, the latest after ${worst.toFixed(0)} s`);
  assert.ok(worst <= 60, `${worst} s`);
  assert.match(screen.raw, /\[notify\] exec exited with 3 for a message in/);
});

test('a command that hangs holds up neither the screen nor the next one', needsTerminal, async (t) => {
  const before = configured('[notify]\nexec = "echo noise; echo run >> ../../paged; sleep 60"');
  const { user, world, screen } = await openUi(t, { before, args: '--interval 0.1' });
  world.add([said('D', 'one', 0.001, 'one'), said('D', 'two', 0, 'two')]);
  await screen.until(() => linesIn(user.path('paged')).length > 0);
  await screen.press('?');
  await screen.until(/Keys/);
  await screen.press(KEYS.escape);
  await screen.until(() => linesIn(user.path('paged')).length === 2);
  assert.equal(await screen.quit(), 0);
  assert.match(screen.text, /exec had not finished for 2 messages/);
  assert.doesNotMatch(screen.raw, /noise/);
});

test('a rule that cannot be used ends the client, but not the demo', needsTerminal, async (t) => {
  const { user } = await setUp(t, morning());
  user.configure('[notify]\nwhen = "is:dm OR in:Nowhere"');
  const screen = await openTerminal(t, user, 'chatmcp ui; echo "exit $?"; chatmcp --demo ui');
  await screen.until(/Alerts +\?/);
  assert.equal(await screen.quit(), 0);
  assert.match(screen.text, /\[notify\] when, in config.toml: .*"Nowhere".*exit 2/s);
});

test('an ignored space is not read, though a mention there still notifies', needsTerminal, async (t) => {
  const before = configured('[inbox]\nignore = ["Dev"]');
  const { server, world, screen, skip, says } = await openUi(t, { before, skips: true });
  world.quirks.indexDelayMs = 90_000;
  world.add([
    says('B', 'meme', 'a meme'),
    says('B', 'you', `${mentionOf(SAM)} your turn`),
    says('Q', 'cron', 'job ran', { sender: BOT }),
  ]);
  await skip(300);
  await screen.until(/● Ana Silva in Dev: @Sam Rivera your turn/);
  assert.match(screen.text, /Inbox {2}4 unread.*Quiet +\?/s);
  assert.doesNotMatch(screen.raw, /a meme|job ran/);
  assert.deepEqual(
    [screen.bells, server.calls('list_messages').filter((one) => one.conversationId === 'spaces/B')],
    [1, []],
  );
});

test('a rule that names an ignored space has it read, and notifies of it', needsTerminal, async (t) => {
  const before = configured('[inbox]\nignore = ["Dev"]\n[notify]\nwhen = "in:Dev critical"');
  const { world, screen } = await openUi(t, { before, args: '--interval 0.1' });
  world.add([said('D', 'more', 0, 'critical?'), said('B', 'fire', 0, 'critical: disk', { sender: BOT })]);
  await screen.until(/● Pipeline in Dev: critical: disk/);
});

test('watch --notify notifies of what others wrote, in the way of each terminal', needsTerminal, async (t) => {
  const contents = morning();
  contents.messages.push(said('Q', 'page', 20, 'disk full'), said('Q', 'own', 10, 'on it', { sender: SAM }));
  const { user } = await setUp(t, { ...contents, indexDelayMs: 0 });
  const ways = [
    [{}, '\x07\x1b]777;notify;chatmcp;Ana Silva in Quiet: disk full\x1b\\'],
    [{ TERM: 'xterm-kitty' }, '\x07\x1b]99;;Ana Silva in Quiet: disk full\x1b\\'],
    [
      { TMUX: 'set', LC_TERMINAL: 'iTerm2' },
      '\x07\x1bPtmux;\x1b\x1b]9;chatmcp: Ana Silva in Quiet: disk full\x1b\x1b\\\x1b\\',
    ],
  ];
  const args = ['watch', '--once', '--since', '1m', '--notify', '--json'];
  for (const [env, sequence] of ways) {
    const stderr = Object.assign(new PassThrough(), { isTTY: true });
    const { json } = await user.inProcess(args, { env, stderr });
    const written = String(stderr.read());
    assert.equal(json.messages.length, 2);
    assert.ok(
      written.includes(`\x1b]0;chatmcp · Ana Silva in Quiet\x1b\\${sequence}\x1b[23;0t`),
      JSON.stringify(written),
    );
  }
  assert.match((await user.inProcess(args)).stderr, /^--notify has no effect/);
});

test('watch --notify goes on if it cannot learn whose the token is', async (t) => {
  const contents = morning();
  contents.messages.push(said('Q', 'page', 20, 'disk full'));
  const { server, user } = await setUp(t, contents);
  server.fail(({ args }) => args?.searchParameters?.sender === 'users/me', reply.raw(503, ''));
  const stderr = Object.assign(new PassThrough(), { isTTY: true });
  const { code, json } = await user.inProcess(['watch', '--once', '--since', '1m', '--notify', '--json'], { stderr });
  assert.deepEqual([code, json.messages.length], [0, 1]);
  assert.match(String(stderr.read()), /notify;chatmcp;Ana Silva in Quiet: disk full/);
});

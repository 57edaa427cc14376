import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsTerminal, setUp } from '../support/cli.js';
import { BEN, BOT, mentionOf, SAM, space } from '../support/data.js';
import { KEYS, openTerminal } from '../support/emulator.js';
import { morning, openUi, said, unreadIn } from './rig.js';

const { enter, escape: back, ctrl } = KEYS;
const writes = (server) => server.requests.filter(({ name }) => /^(mark|send|update)/.test(name));
const run = (where, length, from) => Array.from({ length }, (_, at) => said(where, `n${at}`, from - at, `note ${at}.`));

test('n goes through the unread, mentions first, and looking marks nothing', needsTerminal, async (t) => {
  const { server, screen } = await openUi(t);
  await screen.until(/Inbox +@ 4.*Waiting.*Ops +@ 2.*Maybe unread/s);
  await screen.press('n');
  await screen.until(/── new ─+ *\n.*\n.*database is down.*\n.*▌.*\n.*can you deploy/);
  assert.match(screen.text, /the rollout plan *\n.*▸ 2 replies, 1 unread/);
  assert.doesNotMatch(screen.text, /looks fine/);
  for (const next of [/got a minute/, /one more thought/, /lunch/]) {
    await screen.press('n');
    await screen.until(() => next.test(screen.selected) && /── new/.test(screen.text));
    assert.equal(/Thread in Ops.*looks fine/s.test(screen.text), next.test('one more thought'));
  }
  await screen.press(back);
  await screen.until(/Inbox {2}4 unread/);
  assert.deepEqual([await screen.quit(), writes(server)], [0, []]);
});

test('m marks what was shown and no more, and u undoes it', needsTerminal, async (t) => {
  const { world, screen } = await openUi(t);
  await screen.press('n');
  await screen.until(/database is down/);
  world.add(said('A', 'late', 0, 'arrived meanwhile', { sender: BOT }));
  await screen.press('m');
  await screen.until(/Marked 2 read/);
  assert.deepEqual(unreadIn(world), ['dm', 'late', 'lunch', 'r2']);
  await screen.press('u');
  await screen.until(/Marked 2 messages unread/);
  assert.deepEqual(unreadIn(world), ['alert', 'ask', 'dm', 'late', 'lunch', 'r2']);
});

test('what was scrolled past unseen stays unread', needsTerminal, async (t) => {
  const contents = {
    conversations: [space('A', 'Ops')],
    messages: [said('A', 'old', 8000, 'old'), ...run('A', 120, 3000)],
  };
  const { world, screen } = await openUi(t, { contents, ready: /note 0\./ });
  await screen.press('n');
  await screen.until(/── new/);
  const shown = screen.text.match(/note \d+\./g).length;
  await screen.press('G');
  await screen.until(/note 119\./);
  await screen.press('m');
  await screen.until(new RegExp(`Marked ${shown} read`));
  assert.equal(world.unread.length, 120 - shown);
  await screen.press('n');
  await screen.until(() => screen.selected.includes(`note ${shown}.`));
});

test('a space of alerts is marked whole only by M, and by m from then on', needsTerminal, async (t) => {
  const old = Array.from({ length: 60 }, (_, index) => 900_000 + index);
  const alerts = [...old, 600].map((ago) => said('L', `a${ago}`, ago, `alert ${ago}`, { sender: BOT }));
  const contents = { conversations: [space('L', 'Alerts')], messages: alerts };
  const { world, screen } = await openUi(t, { contents, args: '--interval 0.2', ready: /Maybe unread.*Alerts/ });
  await screen.press('n');
  await screen.until(/alert 600/);
  await screen.press('m');
  await screen.until(/Not marked.*Alerts/);
  assert.deepEqual(unreadIn(world), ['a600']);
  await screen.press('M');
  await screen.until(/Marked \d+ read/);
  world.add(said('L', 'next', 0, 'another alert', { sender: BOT }));
  await screen.until(/another alert/);
  await screen.press('m');
  await screen.until(() => world.unread.length === 0);
});

test('scrolling up loads earlier pages, without a gap or a jump', needsTerminal, async (t) => {
  const contents = { conversations: [space('A', 'Ops')], messages: run('A', 130, 9000), shortPages: true };
  const { screen } = await openUi(t, { contents, args: 'Ops', ready: /note 129\./ });
  for (let at = 128; at >= 0; at--) {
    if (screen.selected.includes(`note ${at + 1}.`) && !screen.text.includes(`note ${at}.`))
      await screen.until(() => !/Earlier messages/.test(screen.text));
    await screen.press('k');
    await screen.until(() => screen.selected.includes(`note ${at}.`));
  }
});

test('new messages come in, from apps too, and the selection stays on its message', needsTerminal, async (t) => {
  const { world, screen } = await openUi(t, { args: '--interval 0.2' });
  await screen.press('j');
  await screen.until(() => /got a minute/.test(screen.selected));
  assert.equal(screen.bells, 0);
  world.add([
    said('Q', 'page', 0, `${mentionOf(SAM)} you are paged`, { sender: BOT }),
    said('B', 'mine', 0, 'from my phone', { sender: SAM }),
  ]);
  await screen.until(/you are paged/);
  await screen.until(() => screen.title.startsWith('(2 mentions) chatmcp · '));
  assert.match(screen.text, /can you deploy.*you are paged.*got a minute/s);
  assert.equal(screen.bells, 1);
  assert.match(screen.selected, /got a minute/);
  assert.match(screen.text, /Inbox {2}5 unread/);
});

test('an open conversation follows its end, unless one has scrolled up', needsTerminal, async (t) => {
  const contents = { conversations: [space('A', 'Ops')], messages: run('A', 40, 9000) };
  const { world, screen } = await openUi(t, { contents, args: 'Ops --interval 0.2', ready: /note 39\./ });
  world.add(said('A', 'x', 0, 'first news', { sender: BOT }));
  await screen.until(/first news/);
  assert.match(screen.selected, /note 39/);
  await screen.press('k');
  const [, top] = screen.lines;
  world.add(said('A', 'y', 0, 'second news'));
  await screen.until(/Ops {2}2 unread/);
  assert.deepEqual([screen.lines[1], screen.text.includes('second news')], [top, false]);
  await screen.press('G');
  await screen.until(() => /second news/.test(screen.selected));
});

test(
  'search, Waiting and saved searches are lists whose hits open among their neighbours',
  needsTerminal,
  async (t) => {
    const contents = morning();
    contents.messages.push(...run('B', 200, 7900), said('B', 'hit', 7849.5, 'the needle', { sender: BEN }));
    const before = ({ user }) => user.configure('[searches]\nbens = "from:ben@example.com lunch"');
    const { screen } = await openUi(t, { contents, before });
    await screen.press('/', 'needle OR nothing', enter);
    await screen.until(/the needle.*nothing new here.*Search cannot see apps/s);
    await screen.press(enter);
    await screen.until(/note 50\..*the needle.*note 51\./s);
    assert.match(screen.selected, /the needle/);
    await screen.press(back);
    await screen.until(/Search: needle OR nothing/);
    await screen.press('/', 'has:nonsense', enter);
    await screen.until(/has: does not take "nonsense"/);

    await screen.press(ctrl('k'), 'wait', enter);
    await screen.until(/Waiting {2}2.*can you deploy.*got a minute/s);
    await screen.press('h', 'j', 'j', enter);
    await screen.until(/bens {2}1.*lunch\?/s);
  },
);

test('an export is browsed with no request, and its results follow each key', needsTerminal, async (t) => {
  const { server, user } = await setUp(t, morning());
  await user.ok(['export', 'out']);
  server.reset();
  const screen = await openTerminal(t, user, 'chatmcp ui --archive out');
  await screen.until(/Latest {2}11/);
  await screen.press('/', 'd', 'a');
  await screen.until(/Search: da {2}2/);
  await screen.press('t');
  await screen.until(/Search: dat {2}1/);
  await screen.press(enter, enter);
  await screen.until(/rollout plan.*database is down.*can you deploy/s);
  await screen.press('r');
  await screen.until(/An export can only be read/);
  await screen.press(back);
  assert.deepEqual([await screen.quit(), server.requests], [0, []]);
});

test("three replies and the demo's inbox cleared take at most 18 keys", needsTerminal, async (t) => {
  const { user } = await setUp(t);
  const screen = await openTerminal(t, user, 'chatmcp --demo ui', { columns: 100, rows: 30 });
  await screen.until(/Inbox {2}31 unread/);
  let keys = 0;
  for (const move of [[], ['j'], ['j']]) {
    await screen.press(...move, 'r', 'On it', enter, back);
    await screen.until(() => /You replied/.test(screen.selected));
    keys += move.length + 3;
  }
  for (; keys < 18 && /Inbox {2}\d+ unread/.test(screen.text); keys++) {
    const [heading] = screen.lines;
    await screen.press('m');
    await screen.until(() => screen.lines[0] !== heading && !/Marking/.test(screen.text));
  }
  t.diagnostic(`${keys} keys`);
  assert.doesNotMatch(screen.text, /Inbox {2}\d+ unread/);
});

test('a message taller than the screen is read through by n, and is not marked before', needsTerminal, async (t) => {
  const tall = Array.from({ length: 60 }, (_, at) => `line ${at}.`).join('  \n');
  const messages = [said('A', 'old', 8000, 'old'), said('A', 'tall', 900, tall), said('A', 'short', 800, 'the end')];
  const contents = { conversations: [space('A', 'Ops')], messages };
  const { world, screen } = await openUi(t, { contents, ready: /line 0\./, columns: 60, rows: 15 });
  await screen.press('n');
  await screen.until(/── new/);
  await screen.press('G', 'm');
  await screen.until(/Nothing was marked/);
  await screen.press('g', 'j');
  for (let turns = 0; !screen.text.includes('line 59.'); turns++) {
    const { text } = screen;
    await screen.press('n');
    await screen.until(() => screen.text !== text);
    assert.ok(turns < 8);
  }
  await screen.press('m');
  await screen.until(/Marked 2 read/);
  assert.deepEqual([screen.raw.match(/line \d+\./g).length >= 60, unreadIn(world)], [true, []]);
});

test(
  'a page that came just before the start is in the inbox, though search cannot see it',
  needsTerminal,
  async (t) => {
    const contents = { ...morning(), indexDelayMs: 60_000 };
    contents.messages.push(
      said('B', 'page', 2, `${mentionOf(SAM)} you are paged`),
      said('A', 'after', 1700, 'and an app after', { sender: BOT }),
    );
    const { screen } = await openUi(t, { contents });
    await screen.until(/you are paged/);
    await screen.until(() => screen.title === '(2 mentions) chatmcp');
    await screen.press(ctrl('k'), 'ops', enter);
    await screen.until(/Ops {2}4 unread/);
  },
);

test('a thread that grows is named, or followed if it is open', needsTerminal, async (t) => {
  const { world, screen } = await openUi(t, { args: 'Ops --interval 0.2', rows: 15, ready: /database is down/ });
  const answer = (id) => said('A', id, 0, `update ${id}`, { replyTo: 'root', sender: BEN });
  world.add(answer('a'));
  await screen.until(/Ben Okafor replied in the thread of Ana Silva: the rollout plan/);
  await screen.press('k', 'k', enter, 'j');
  await screen.until(() => /update a/.test(screen.selected));
  for (const id of 'bcdefghi') world.add(await sleep(2, id).then(answer));
  await screen.until(/Thread in Ops {2}10 unread.*update i/s);
});

test('neither an earlier page nor a refresh moves the cursor', needsTerminal, async (t) => {
  const messages = [...run('A', 90, 9000), said('A', 'late', 9000 - 40.5, 'a late reply', { replyTo: 'n0' })];
  const { server, screen } = await openUi(t, {
    contents: { conversations: [space('A', 'Ops')], messages },
    args: 'Ops',
    ready: /note 89\./,
  });
  await screen.press('g');
  await screen.until(() => !/Earlier messages/.test(screen.text));
  const before = server.calls('list_messages').length;
  await screen.press(ctrl('r'));
  await screen.until(() => server.calls('list_messages').length > before);
  await screen.press('j', 'k');
  await screen.until(() => /a late reply/.test(screen.selected));
});

test("one poll rings once for 40 apps' mentions that people have already answered", needsTerminal, async (t) => {
  const ids = Array.from({ length: 40 }, (_, index) => `N${index}`);
  const contents = morning();
  contents.conversations.push(...ids.map((id) => space(id, `Room ${id}`)));
  contents.messages.push(...ids.map((id) => said(id, 'old', 9000, 'old')));
  const { screen, world } = await openUi(t, { contents });
  await screen.until(/just now/);
  await sleep(1500);
  world.add(
    ids.flatMap((id) => [
      said(id, 'page', 1, `${mentionOf(SAM)} paged`, { sender: BOT }),
      said(id, 'on', 0.1, 'on it'),
    ]),
  );
  await screen.press(ctrl('r'));
  await screen.until(() => /● 40 messages in 40 conversations/.test(screen.text));
  assert.equal(screen.bells, 1);
});

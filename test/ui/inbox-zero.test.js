import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { needsTerminal } from '../support/cli.js';
import { ANA, BEN, BOT, direct, mentionOf, SAM, space } from '../support/data.js';
import { KEYS } from '../support/emulator.js';
import { dice } from '../support/simulation.js';
import { morning, openUi, said, unreadIn } from './rig.js';

const { enter, escape: back, ctrl } = KEYS;
const countOn = (screen) => Number(/Inbox {2}(\d+) unread/.exec(screen.text)?.[1] ?? 0);
const isIdle = (screen) => !/Marking…|Sending…|Looking for/.test(screen.text);

/** 600 unread in 150 conversations, of which 20 are direct. Twelve mention the user, some of them from an app. */
function monday(seed) {
  const { pick, chance } = dice(seed);
  const ids = Array.from({ length: 150 }, (_, at) => (at < 20 ? `D${at}` : `S${at}`));
  const colleague = (id) => ({
    ...ANA,
    userId: `users/9${id.slice(1)}`,
    displayName: `Colleague ${id}`,
    email: `${id}@example.com`,
  });
  const threads = new Map(ids.map((id) => [id, []]));
  const unread = Array.from({ length: 600 }, (_, at) => {
    const id = at < ids.length ? ids[at] : pick(at % 40 === 0 ? ids.slice(0, 20) : ids.slice(20));
    const isMention = at >= 300 && at % 25 === 1;
    const replyTo = id.startsWith('S') && chance(0.3) ? pick(threads.get(id)) : undefined;
    if (!replyTo) threads.get(id).push(`m${at}`);
    const sender = id.startsWith('D') ? colleague(id) : pick([ANA, ANA, ANA, BEN, BEN, BOT]);
    const text =
      isMention || id.startsWith('D') ? `${isMention ? mentionOf(SAM) : ''} for you ${at}.` : `chatter ${at}.`;
    return said(id, `m${at}`, 3500 - 5 * at, text, { replyTo, sender });
  });
  return {
    conversations: ids.map((id) => (id.startsWith('D') ? direct(id) : space(id, `Space ${id}`))),
    messages: [...ids.map((id) => said(id, 'old', 9000, 'old', { sender: SAM })), ...unread],
  };
}

test('a Monday of 600 unread in 150 conversations takes under 60 keys and 400 requests', needsTerminal, async (t) => {
  const contents = monday(Number(process.env.MONDAY_SEED ?? 1));
  const forMe = contents.messages.flatMap(({ plaintextBody }) => /for you \d+\./.exec(plaintextBody) ?? []);
  const options = { contents, skips: true, ready: /Inbox {2}\d+ unread/, columns: 160, rows: 45 };
  const { server, user, world, screen, skip, says } = await openUi(t, options);
  await screen.until(() => screen.title === '(12 mentions) chatmcp');
  let keys = 0;
  async function press(...pressed) {
    keys += pressed.length;
    await screen.press(...pressed);
  }

  await press('g');
  for (let answered = 1; answered <= 5; answered++) {
    await press('r');
    await screen.press('On it');
    await press(enter, back, 'j');
    await screen.until(() => server.calls('send_message').length === answered && isIdle(screen));
  }
  for (let putOff = 1; putOff <= 2; putOff++) {
    await press('s', enter);
    await screen.until(new RegExp(`Later +${putOff} `));
  }
  while (/for you/.test(screen.text)) {
    const before = countOn(screen);
    await press('m');
    await screen.until(() => countOn(screen) < before && isIdle(screen));
  }
  await press('A', 'y');
  await screen.until(/Marked \d+ read; u undoes it/);
  await screen.until(() => countOn(screen) < 10);

  const { length: requests } = server.requests;
  t.diagnostic(`${keys} keys, ${requests} requests`);
  assert.deepEqual(
    forMe.filter((text) => !screen.raw.includes(text)),
    [],
  );
  assert.ok(keys < 60 && requests < 400, `${keys} keys, ${requests} requests`);
  // A mention that is put off is still unread, and so is what follows it.
  const putOff = (await user.ok(['later', '--json'])).json.messages.map(({ conversationId }) => conversationId);
  const left = world.unread.filter(
    (one) => one.sender !== SAM && !putOff.some((id) => one.messageId.startsWith(`${id}/`)),
  );
  assert.deepEqual([putOff.length, left], [2, []]);

  world.add(says('S99', 'page', `${mentionOf(SAM)} DB down`, { sender: BOT }));
  await skip(60);
  await screen.until(/● .*DB down/);
});

test('the inbox shows what search finds while the first reading of the week goes on', needsTerminal, async (t) => {
  const before = ({ server }) => server.fail('list_messages', () => new Promise(() => {}));
  const { screen } = await openUi(t, { contents: monday(1), before, ready: /Inbox {2}\d{3} unread/ });
  await screen.press('G');
  await screen.until(/Looking for what search cannot see/);
});

test('m in the inbox lowers the count by what was shown, and marks past nothing unseen', needsTerminal, async (t) => {
  const { world, screen } = await openUi(t);
  await screen.until(/Inbox {2}4 unread/);
  await screen.press('m');
  await screen.until(/Cleared 4.*Chat shows 1 as unread/);
  assert.deepEqual([countOn(screen), unreadIn(world)], [0, ['alert', 'ask']]);
  await screen.press('u');
  await screen.until(/Inbox {2}4 unread/);
  await screen.press('m');
  await screen.until(/Maybe unread.*Ops.*Cleared 4/s);
  await screen.press('n');
  await screen.until(/database is down/);
  await screen.press('m');
  await screen.until(() => world.unread.length === 0);
});

test(
  'A asks, keeps mentions and direct messages, and u brings the rest back with its text',
  needsTerminal,
  async (t) => {
    const contents = morning();
    contents.messages.push(said('Q', 'pin', 900, 'pinned alert', { sender: BOT }));
    const before = ({ user }) => user.configure('[inbox]\npinned = ["Quiet"]');
    const { world, screen } = await openUi(t, { contents, before, ready: /pinned alert/ });
    const all = unreadIn(world);
    await screen.press('A', 'x', 'A');
    await screen.until(/Mark everything read/);
    assert.deepEqual(unreadIn(world), all);
    await screen.press('y');
    await screen.until(/Marked 4 read.*Kept 2/);
    assert.deepEqual(unreadIn(world), ['ask', 'dm']);
    await screen.press('u');
    await screen.until(/Inbox {2}5 unread.*pinned alert/s);
    assert.deepEqual(unreadIn(world), all);
  },
);

test('d and s are done and later, each with undo, and what is put off comes back', needsTerminal, async (t) => {
  const { server, user, screen, skip } = await openUi(t, { skips: true });
  const listed = async (list) =>
    (await user.ok([list, '--json'])).json.messages.map((one) => one.messageId.split('.').at(-1));
  await screen.press('s', 'soonish', enter);
  await screen.until(/"soonish"/);
  await screen.press(ctrl('u'), '10m', enter);
  await screen.until(/Inbox {2}3 unread.*Later +1.*Put off until/s);
  assert.match(screen.selected, /got a minute/);
  await screen.press(ctrl('k'), 'wait', enter);
  await screen.until(/Waiting {2}1/);
  await screen.press('d');
  await screen.until(/Nothing is waiting.*Done: DM: Ana Silva/s);
  assert.deepEqual([await listed('waiting'), await listed('later')], [[], ['ask']]);
  await screen.press('u');
  await screen.until(/Waiting {2}1.*got a minute/s);
  await screen.press('h', 'j', enter);
  await screen.until(/Later {2}1.*until .*can you deploy/s);
  await screen.press('d');
  await screen.until(/Nothing is put off/);
  await screen.press('u');
  await screen.until(/can you deploy/);

  await skip(660);
  await screen.until(/Inbox +@ 4.*Later +1 due.*● Back from Later: Ops/s);
  await screen.press('u');
  await screen.until(/No longer put off/);
  assert.deepEqual([screen.bells, await listed('later'), server.calls('mark_as_read')], [1, [], []]);
});

test(
  'what is read elsewhere leaves within two minutes of use, and at once on coming back',
  needsTerminal,
  async (t) => {
    const { server, world, screen, skip } = await openUi(t, { skips: true });
    await screen.until(/Inbox {2}4 unread/);
    const readAll = (id) => world.readUpTo(new Date(world.now()).toISOString(), id);
    const checks = () => server.calls('search_messages').filter((one) => one.searchParameters.isUnread).length;
    readAll('spaces/B');
    await skip(120);
    await screen.until(/Inbox {2}3 unread/);

    await skip(120);
    const before = checks();
    readAll('spaces/D');
    await skip(600);
    assert.deepEqual([countOn(screen), checks()], [3, before]);
    await screen.press('g');
    await screen.until(/Inbox {2}2 unread/);
    readAll('spaces/A');
    await screen.press('\x1b[O', '\x1b[I');
    await screen.until(() => !/can you deploy/.test(screen.text), 3000);
  },
);

test("a muted space's chatter gets only a line, as in inbox", needsTerminal, async (t) => {
  const contents = { ...morning(), muted: ['spaces/B'] };
  const { user, world, screen } = await openUi(t, { contents, args: '--interval 0.1', ready: /Dev +\?/ });
  world.add([said('B', 'more', 0, 'more chatter'), said('Q', 'news', 0, 'real news')]);
  await screen.until(/real news/);
  assert.doesNotMatch(screen.raw, /more chatter/);
  assert.equal(countOn(screen), (await user.ok(['inbox', '--json'])).json.total);
});

test('Ctrl-K finds every chat that a person is in, though none of them has a name yet', needsTerminal, async (t) => {
  const people = ['Ida', 'Jo', 'Kit', 'Zoe'].map((name, at) => ({
    userId: `users/7${at}`,
    displayName: `${name} Park`,
  }));
  const [zoe, ids] = [people[3], Array.from({ length: 40 }, (_, at) => `N${at}`)];
  const contents = morning();
  const group = (id) => ({ ...direct(id), conversationType: 'GROUP_CHAT' });
  contents.conversations.push(...ids.map((id) => space(id, `Room ${id}`)), direct('Z'), group('G'), group('H'));
  contents.messages.push(
    ...ids.map((id) => said(id, 'old', 7000, 'old')),
    said('G', 'g', 900, 'hello all', { sender: zoe }),
  );
  const membersOf = (...some) => [SAM, ...some].map((member) => ({ member }));
  Object.assign(contents.members, {
    'spaces/Z': membersOf(zoe),
    'spaces/G': membersOf(zoe, BEN),
    'spaces/H': membersOf(...people),
  });
  const { screen } = await openUi(t, { contents });
  await screen.press(ctrl('k'), 'zoe');
  await screen.until(/Go to.*DM: Zoe Park.*Group: Zoe Park, Ben.*Group: Ida Park, Jo Park, Kit Park \+1/s);
});

test('O offers web links, Y copies text or code, and z gives a wide log the screen', needsTerminal, async (t) => {
  const log = `ERROR\t${'x'.repeat(50)} end`;
  const links =
    '[the dashboard](https://good.example@dash.example.com/d?a=1&b=2) [run](file:///etc/passwd) https://example.com/2';
  const contents = morning();
  contents.messages.push(
    said('A', 'page', 9, `${mentionOf(SAM)} ${links}\n\`\`\`\n${log}\n  two\n\`\`\``, { sender: BOT }),
  );
  const before = ({ user }) => writeFileSync(user.path('browser'), '#!/bin/sh\necho "$1" > opened', { mode: 0o755 });
  const options = { contents, before, env: { BROWSER: './browser' }, ready: /ERROR|x end/, columns: 80, rows: 24 };
  const { user, screen } = await openUi(t, options);
  const copied = () => Buffer.from([...screen.raw.matchAll(/\x1b\]52;c;(.*?)\x07/g)].at(-1)[1], 'base64').toString();
  await screen.press('j', 'O');
  await screen.until(/1\. dash\.example\.com\/d\?a=1&b=2 +the dashboard.*\n.*2\. example\.com\/2.*\n.*A number/);
  await screen.press(enter);
  await screen.until(/Opened in your browser/);
  assert.equal(readFileSync(user.path('opened'), 'utf8'), 'https://good.example@dash.example.com/d?a=1&b=2\n');
  await screen.press('Y', '2');
  await screen.until(/Copied 2 lines/);
  assert.equal(copied(), `${log}\n  two`);
  await screen.press('z');
  await screen.until(() => /ERROR +x{50} end/.test(screen.text) && !/Waiting/.test(screen.text));
  await screen.press('z', 'k', 'Y');
  await screen.until(/Waiting.*Copied 1 line/s);
  assert.equal(copied(), '@Sam Rivera can you deploy?');
});

test('with a token that does not say whose it is, what the user sends is not news', needsTerminal, async (t) => {
  const contents = {
    conversations: [direct('D'), space('Q', 'Quiet')],
    messages: [said('D', 'dm', 900, 'got a minute?')],
  };
  const { world, screen } = await openUi(t, { contents, args: '--interval 0.1', ready: /got a minute/ });
  world.quirks.indexDelayMs = 60_000;
  await screen.press('r', 'sure', enter, back);
  await screen.until(/You replied/);
  world.add([said('D', 'phone', 0, 'from my phone', { sender: SAM }), said('Q', 'news', 0, 'real news')]);
  await screen.until(/real news/);
  assert.deepEqual([countOn(screen), screen.bells], [2, 0]);
});

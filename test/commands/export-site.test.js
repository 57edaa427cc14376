// Which files a backup's site has, and when they are written. test/output/html-browser.test.js opens and searches it.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { test } from 'node:test';
import { filesIn } from '../support/cli.js';
import { ANA, BEN, direct, message, SAM, series, shortIds, space } from '../support/data.js';
import { HOUR_MS, messageFiles, setUpBackup, stored } from '../support/exports.js';
import { casesOf } from '../support/length.js';
import { factsOf, shownIn, textOf } from '../support/pages.js';
import { reply } from '../support/server.js';
import { dice } from '../support/simulation.js';

// These run the program in this process.
process.env.TZ = 'UTC';

const DAY = 86_400;
const HTML = ['--format', 'html'];
/** Eight of these fill a page. */
const LONG = { fieldOfTheFuture: 'x'.repeat(30_000) };
const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), direct('D')],
  messages: [
    message('A', 'dec', -70 * DAY),
    message('A', 'jan', -40 * DAY, { plaintextBody: 'zanzibar plan' }),
    message('A', 'jan2', -39 * DAY),
    message('A', 'feb', -10 * DAY, { replyTo: 'jan' }),
    ...series('A', 3),
    message('B', 'own', 0, { sender: SAM }),
    message('D', 'hello', 5),
  ],
});

async function setUpSite(t, options = WORLD()) {
  const rig = await setUpBackup(t, options);
  const site = rig.user.path('out', 'site');
  /** Without the digests in the names of folders. */
  const short = (path) => relative(site, path).replace(/-[0-9a-f]{10}\//, '/');
  const pathOf = (name) => filesIn(site).find((path) => short(path) === name);
  const stamps = () => filesIn(site).map((path) => `${short(path)} ${statSync(path).ino} ${statSync(path).mtimeMs}`);
  /** Runs an export, and gives the files that it wrote. */
  async function written(...flags) {
    const before = stamps();
    rig.clock.ms += HOUR_MS;
    const { code, stderr } = await rig.backUp(...flags);
    assert.equal(code, 0, stderr);
    return stamps()
      .flatMap((stamp) => (before.includes(stamp) ? [] : stamp.split(' ')[0]))
      .sort();
  }
  const read = (name) => readFileSync(pathOf(name), 'utf8');
  const contents = () => Object.fromEntries(filesIn(site).map((path) => [short(path), readFileSync(path, 'utf8')]));
  return { ...rig, site, pathOf, written, read, contents };
}

const filesWith = (user, text) => filesIn(user.path('out')).filter((file) => readFileSync(file).includes(text));

/** Every link within the site leads to a file, and to a message there if it names one. */
function assertLinksHold(site) {
  for (const path of filesIn(site).filter((name) => name.endsWith('.html'))) {
    for (const [, file, anchor] of readFileSync(path, 'utf8').matchAll(
      /<a [^>]*href="(?!https:|#)([^"#]+)#?([^"]*)"/g,
    )) {
      const target = readFileSync(join(dirname(path), decodeURIComponent(file)), 'utf8');
      assert.ok(!anchor || target.includes(`<article id="${anchor}"`), `${path}: ${file}#${anchor}`);
    }
  }
}

test('a site has a page for each month, with each thread whole where it began', async (t) => {
  const { site, written, read, backUp } = await setUpSite(t);
  assert.deepEqual(await written(...HTML), [
    ...['dev/2026-03.html', 'dev/index.html', 'dev/search-1.js'],
    ...['dm-ana-silva/2026-03.html', 'dm-ana-silva/index.html', 'dm-ana-silva/search-1.js', 'index.html'],
    ...['2025-12.html', '2026-01.html', '2026-02.html', '2026-03.html', 'index.html', 'search-1.js'].map(
      (name) => `ops/${name}`,
    ),
  ]);
  assert.deepEqual(shownIn(read('ops/2026-01.html')), ['jan', 'feb', 'jan2']);
  assert.match(textOf(read('ops/2026-02.html')), /1 reply to Ana Silva: zanzibar plan/);
  assertLinksHold(site);
  const { Account, Holds, Complete, 'As of': asOf } = factsOf(read('index.html'));
  assert.deepEqual([Account, Holds, asOf], [SAM.email, '9 messages from 3 conversations', '2026-03-02 16:46 UTC']);
  assert.match(Complete, /^Yes/);
  assert.match(textOf(read('index.html')), new RegExp(`DM: Ana SilvaAna Silva ${ANA.email}`));
  for (const path of filesIn(site))
    assert.deepEqual(
      [path, dirname(path)].map((one) => statSync(one).mode & 0o77),
      [0, 0],
    );
  assert.equal((await backUp()).json.site, join(site, 'index.html'));
});

test('a later run writes only what has changed, with or without the flag', async (t) => {
  const { user, world, written, read, pathOf, site } = await setUpSite(t);
  await written(...HTML);
  rmSync(user.path('cache'), { recursive: true });
  assert.deepEqual(await written(), ['index.html']);

  world.add(message('A', 'new', 9000));
  assert.deepEqual(await written(), ['index.html', 'ops/2026-03.html', 'ops/index.html', 'ops/search-1.js']);
  world.messages[0].reactionSummaries = [{ emoji: '👍', count: 1 }];
  assert.deepEqual(await written('--refresh'), ['index.html', 'ops/2025-12.html', 'ops/search-1.js']);
  world.conversations[1].displayName = 'Platform';
  assert.deepEqual(await written(), ['dev/2026-03.html', 'dev/index.html', 'index.html']);
  assert.match(read('dev/2026-03.html'), /<title>Platform: March 2026/);

  rmSync(pathOf('ops/2026-01.html'));
  truncateSync(pathOf('dev/search-1.js'), 10);
  writeFileSync(`${pathOf('dev/index.html')}.123`, 'left by a killed run');
  writeFileSync(join(dirname(pathOf('dev/index.html')), 'notes.txt'), 'mine');
  for (const path of filesIn(user.path('out', 'state')).filter((name) => name.endsWith('.lines')))
    truncateSync(path, 50);
  assert.deepEqual(await written(), ['dev/search-1.js', 'index.html', 'ops/2026-01.html']);
  assert.deepEqual([pathOf('dev/index.html.123'), read('dev/notes.txt')], [undefined, 'mine']);

  t.after(() => Object.assign(process.env, { TZ: 'UTC' }));
  process.env.TZ = 'Pacific/Pago_Pago';
  await written();
  assert.match(textOf(read('dev/2026-03.html')), /Pacific\/Pago_Pago[\s\S]*2026-03-01 01:00 UTC-11/);

  rmSync(site, { recursive: true });
  assert.deepEqual(await written(), []);
  mkdirSync(site);
  writeFileSync(join(site, 'index.html'), 'mine');
  assert.deepEqual(await written(), []);
});

test('a mention with no name gets it once that person writes anywhere', async (t) => {
  const { world, written, read } = await setUpSite(t);
  world.messages[0].plaintextBody = `<chat-user data-user="${BEN.userId}"></chat-user>`;
  await written(...HTML);
  assert.match(read('ops/2025-12.html'), /@users\/102/);
  world.add(message('B', 'ben', 9000, { sender: BEN }));
  const inOps = (await written()).filter((name) => name.startsWith('ops'));
  assert.deepEqual(inOps, ['ops/2025-12.html', 'ops/search-1.js']);
  assert.match(read('ops/2025-12.html'), /@Ben Okafor/);
});

test('--prune leaves no trace in the site, and leaves the other pages alone', async (t) => {
  const { user, world, written, read, pathOf } = await setUpSite(t);
  const [, start, edited] = world.messages;
  edited.plaintextBody = 'quokka';
  await written(...HTML);
  edited.plaintextBody = 'reworded';
  await written('--refresh');
  assert.match(textOf(read('ops/2026-01.html')), /Edited\nreworded.*quokka/);

  world.remove(start.messageId);
  // The run is stopped after it has pruned, and before it has written the site again.
  const blocked = user.path('out', 'state', `${basename(dirname(pathOf('ops/index.html')))}.lines`);
  rmSync(blocked);
  mkdirSync(blocked);
  await assert.rejects(written('--refresh', '--prune'));
  assert.deepEqual([filesWith(user, 'zanzibar'), filesWith(user, 'quokka')], [[], []]);

  rmSync(blocked, { recursive: true });
  assert.deepEqual(await written(), [
    'index.html',
    'ops/2026-01.html',
    'ops/2026-02.html',
    'ops/index.html',
    'ops/search-1.js',
  ]);
  assert.deepEqual([shownIn(read('ops/2026-01.html')), shownIn(read('ops/2026-02.html'))], [['jan2'], ['feb']]);
});

test('a conversation that is taken out of the folder leaves the site, and a damaged one keeps its words', async (t) => {
  const { user, world, written, pathOf, read } = await setUpSite(t);
  await written(...HTML);
  const [dev, , ops] = messageFiles(user);
  world.conversations.splice(1, 1);
  for (const path of [dev, user.path('out', 'state', `${basename(dev, '.jsonl')}.json`)]) rmSync(path);
  world.remove(world.messages[1].messageId);
  truncateSync(ops);
  await written();
  assert.deepEqual(filesWith(user, 'text own'), []);
  assert.equal(pathOf('dev/index.html'), undefined);
  assert.doesNotMatch(read('index.html'), /"Dev"/);
  assert.ok(filesWith(user, 'zanzibar').some((path) => path.endsWith('.damaged')));
});

test('a site says when its backup is narrowed or unfinished', async (t) => {
  const { server, backUp, read, written } = await setUpSite(t, { ...WORLD(), messages: series('A', 70) });
  server.fail(
    ({ name, args }) => name === 'list_messages' && Boolean(args.endTime),
    reply.error('invalid argument', 400),
  );
  assert.notEqual((await backUp(...HTML, '--in', 'ops', '--since', '2026-01-01')).code, 0);
  assert.match(factsOf(read('index.html'))['Leaves out'], /not asked to hold.*before the backup begins/);
  for (const name of ['index.html', 'ops/2026-03.html']) assert.match(factsOf(read(name)).Complete, /^No\./);
  server.reset();
  await written();
  assert.equal(factsOf(read('ops/2026-03.html')).Complete, undefined);
  assert.equal(shownIn(read('ops/2026-03.html')).length, 70);
});

test('a large month is cut between threads, and only a thread that is longer than a page is cut itself', async (t) => {
  const thread = (id, length, second) =>
    Array.from({ length }, (_, at) =>
      message('A', `${id}${at}`, second + at, { ...LONG, replyTo: at ? `${id}0` : undefined }),
    );
  const messages = [...thread('a', 5, 0), ...thread('b', 5, 100), ...thread('c', 10, 200), ...thread('d', 1, 300)];
  const { written, read, site } = await setUpSite(t, { ...WORLD(), messages });
  await written(...HTML);
  const pages = ['', '-2', '-3', '-4'].map((part) => read(`ops/2026-03${part}.html`));
  assert.deepEqual(
    pages.map((page) => shownIn(page).length),
    [5, 5, 8, 3],
  );
  assert.match(pages[3], /goes on from <a href="2026-03-3\.html#m-A\/c0\.c0"/);
  assertLinksHold(site);
});

test('after any changes, the site is as a new one would be, and shows each message once', async (t) => {
  for (let seed = 0; seed < casesOf('SITE_CASES', 1, 2); seed++) {
    const { pick, chance, between } = dice(seed);
    const { user, world, written, contents, site, backUp } = await setUpSite(t);
    let [made, second] = [0, -100 * DAY];
    function post() {
      second += between(0, 2 * DAY);
      const roots = world.messages.filter(
        ({ messageId, threadedReply }) => messageId.includes('/A/') && !threadedReply,
      );
      const replyTo = chance(0.5) ? shortIds([pick(roots)])[0] : undefined;
      world.add(message('A', `p${made++}`, Math.min(second, DAY), { replyTo, ...(chance(0.6) && LONG) }));
    }
    for (let round = 0; round < 4; round++) {
      for (let left = between(1, 25); left > 0; left--) post();
      pick(world.messages).plaintextBody = `edit ${round}`;
      world.remove(pick(world.messages.filter(({ messageId }) => /\.p\d/.test(messageId))).messageId);
      await written(...HTML, '--refresh', ...(chance(0.5) ? ['--prune'] : []));
    }
    const kept = contents();
    assert.deepEqual(Object.values(kept).flatMap(shownIn).sort(), shortIds(stored(user)).sort(), `seed ${seed}`);
    assertLinksHold(site);
    rmSync(user.path('out', 'site'), { recursive: true });
    for (const path of filesIn(user.path('out', 'state'))) if (/\.(site|lines)$/.test(path)) rmSync(path);
    await backUp(...HTML);
    assert.deepEqual(contents(), kept, `seed ${seed}`);
  }
});

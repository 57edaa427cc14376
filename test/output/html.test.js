// `--format html`, as text. test/output/html-browser.test.js opens it.
import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { assertFails, helpPages } from '../support/cli.js';
import { ANA, direct, mentionOf, message, SAM, series, shortIds, space } from '../support/data.js';
import { HOUR_MS, setUpBackup } from '../support/exports.js';
import { factsOf, shownIn, textOf } from '../support/pages.js';
import { reply } from '../support/server.js';

// These run the program in this process.
process.env.TZ = 'Asia/Kolkata';

const NAMESAKE = { ...ANA, userId: 'users/777', email: 'ana.silva2@example.com' };
const WORLD = () => ({
  conversations: [space('A', 'Ops Room'), space('B', 'Dev'), direct('D')],
  messages: [
    message('A', 'own', -60, { sender: SAM }),
    ...series('A', 4),
    message('A', 'r1', 1000, { replyTo: 'm0', sender: NAMESAKE, plaintextBody: `${mentionOf(SAM)} Café?` }),
    message('A', 'r2', 1100, { replyTo: 'm0' }),
    message('A', 'r3', 1200, { replyTo: 'm0' }),
    message('D', 'd1', 2000),
    message('D', 'd2', 2010),
  ],
});

async function setUpHtml(t, options = WORLD()) {
  const rig = await setUpBackup(t, options);
  const run = (args, more) => rig.user.inProcess([...args, '--format', 'html'], { clock: rig.clock, ...more });
  async function page(...args) {
    const { code, stdout, stderr } = await run(args);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /^<!doctype html>\n[\s\S]*<\/html>\n$/);
    return stdout;
  }
  return { ...rig, run, page };
}

test('the head says whose it is, when it was made, of what, and what it leaves out', async (t) => {
  const { page, user } = await setUpHtml(t);
  const query = 'cafe OR (text -m1) before:2026-04';
  const html = await page('messages', query, '--in', 'ops', '--from', NAMESAKE.email, '--since', '2026-03-01');
  const { 'Time zone': zone, ...head } = factsOf(html.slice(0, html.indexOf('<main>')));
  assert.match(zone, /^Asia\/(Kolkata|Calcutta)$/);
  assert.deepEqual(head, {
    Account: SAM.email,
    Made: '2026-03-02 21:16 UTC+5:30',
    Source: 'Google Chat',
    Place: 'Ops Room spaces/A',
    Period: 'From 2026-03-01 00:00 UTC+5:30 on',
    Query: '(“cafe” OR (“text” AND NOT “m1” AND before 2026-04)) AND sent by ana.silva2@example.com',
    'Leaves out': 'Attached files, of which only the names are given.',
  });
  assert.match(html, /<mark>Café<\/mark>/);
  assert.match(factsOf(html).Complete, /^Yes/);

  const wide = factsOf(await page('messages', 'text before:2026-04', '-n', '2'));
  assert.deepEqual([wide.Place, wide.Period], ['Any conversation', 'Before 2026-04-01 00:00 UTC+5:30']);
  assert.match(wide['Leaves out'], /apps.*Muted spaces/);
  assert.equal(wide.Complete, 'No. There are more messages than these.');
  const { nextPageToken } = (await user.inProcess(['read', 'ops', '-n', '2'])).json;
  assert.match(factsOf(await page('read', 'ops', '--page-token', nextPageToken))['Leaves out'], /given before/);
  assert.match(factsOf(await page('messages', 'absent')).Holds, /^0 messages$/);
});

test('a conversation has its threads together, and namesakes are told apart', async (t) => {
  const { page, user } = await setUpHtml(t);
  const html = await page('read', 'ops');
  assert.deepEqual(shownIn(html), ['own', 'm0', 'r1', 'r2', 'r3', 'm1', 'm2', 'm3']);
  assert.match(textOf(html), /Ana Silva ana@example\.com[\s\S]*Ana Silva ana\.silva2@example\.com/);
  assert.match(html, /href="https:\/\/chat\.google\.com\/room\/A\/m0\/r1"/);
  assert.equal(factsOf(html).Holds, '8 messages, from 2026-03-01 17:29 UTC+5:30 to 2026-03-01 17:50 UTC+5:30');
  assert.doesNotMatch(html, /<script|%[0-9a-z]{6}/);

  const { handle } = (await user.inProcess(['messages', 'r2', '--fields', 'handle'])).json.messages[0];
  assert.equal(factsOf(await page('read', handle)).Place, 'a thread of Ops Room spaces/A/threads/m0');
});

test('threads, the inbox, what waits and a watch show what their JSON holds', async (t) => {
  const { page, user, clock } = await setUpHtml(t);
  const json = async (...args) => (await user.inProcess([...args, '--json'], { clock })).json;
  const brief = await page('threads', '--in', 'ops');
  assert.deepEqual(shownIn(brief).slice(0, 3), ['m0', 'r1', 'r3']);
  assert.match(textOf(brief), /3 replies, answered in 17 min; 1 not shown here/);
  assert.match(factsOf(brief)['Leaves out'], /replies/);
  assert.match(factsOf(brief).Holds, /^5 threads/);
  const { threads } = await json('threads', '--in', 'ops', '--full');
  assert.deepEqual(
    shownIn(await page('threads', '--in', 'ops', '--full')),
    shortIds(threads.flatMap((one) => one.messages)),
  );

  for (const args of [['inbox'], ['messages', 'm2', '-C', '1'], ['watch', '--once', '--since', '7d']]) {
    const { messages } = await json(...args);
    assert.ok(messages.length > 2);
    assert.deepEqual(shownIn(await page(...args)), shortIds(messages));
  }
  assert.equal(factsOf(await page('watch', '--once')).Period, 'From 2026-03-02 21:16 UTC+5:30 on');
  const waiting = await page('waiting');
  assert.deepEqual(shownIn(waiting), ['m0', 'r1', 'r2', 'r3', 'd1', 'd2']);
  assert.equal(factsOf(waiting).Period, 'From 2026-02-23 21:16 UTC+5:30 on');
});

test('from a backup, it gives the age and the gaps, and shows edits and removals', async (t) => {
  const { page, user, world, clock, backUp } = await setUpHtml(t);
  await backUp('--in', 'ops');
  world.messages[2].plaintextBody = 'reworded';
  world.remove(world.messages[3].messageId);
  await backUp('--refresh');
  clock.ms += 48 * HOUR_MS;
  const html = await page('messages', '--archive', user.path('out'));
  assert.equal(factsOf(html).Account, SAM.email);
  assert.equal(factsOf(html).Source, 'A backup of Google Chat, as of 2026-03-02 21:16 UTC+5:30');
  assert.match(factsOf(html)['Leaves out'], /not asked to hold.*since the backup was last/);
  assert.match(textOf(html), /Removed\ntext m2\(no longer in Chat\)[\s\S]*Edited\nreworded\(edited;.*text m1/);
});

test('it streams, and a failure half-way closes the document and says so', async (t) => {
  const { run, server, user } = await setUpHtml(t, { ...WORLD(), messages: series('A', 60) });
  const args = ['messages', 'text', '-n', '60', '--page-size', '20'];
  const writes = [];
  const stdout = new Writable({
    write(chunk, _encoding, done) {
      writes.push(shownIn(String(chunk)).length);
      done();
    },
  });
  await run(args, { stdout });
  assert.deepEqual(writes, [20, 20, 20, 0]);

  server.fail(({ args: sent }) => Boolean(sent?.pageToken), reply.error('invalid argument', 400));
  const cut = await run(args);
  assert.notEqual(cut.code, 0);
  assert.match(factsOf(cut.stdout).Complete, /^No\./);
  assert.match(cut.stdout, /<\/html>\n$/);
  const missing = await run(['read', 'nowhere']);
  assert.deepEqual([missing.code, missing.stdout], [3, '']);

  user.configure('[policy]\nread = ["spaces/B"]');
  const limited = (await run(['messages'])).stdout;
  assert.deepEqual(shownIn(limited), []);
  assert.match(factsOf(limited)['Leaves out'], /policy/);
});

test('it is refused, before anything is done, where there are no messages to show', async (t) => {
  const { run, server, user } = await setUpHtml(t);
  const FIT = ['messages', 'read', 'threads', 'inbox', 'waiting', 'later', 'watch', 'export', 'completion'];
  const others = (await helpPages(user)).filter(
    ([path, help]) => !FIT.includes(path[0]) && !help.includes('\nCommands:\n'),
  );
  assert.ok(others.length > 15);
  for (const [path, help] of others) {
    const needed = /^Usage:.*/m.exec(help)[0].match(/<[^>]+>/g) ?? [];
    const flags = path[0] === 'ask' ? ['--from', 'anyone'] : [];
    assertFails(await run([...path, ...needed.map(() => 'ops'), ...flags]), 2, /HTML shows messages and threads/);
  }
  assertFails(await run(['later', 'ops']), 2, /gives neither/);
  assertFails(await run(['inbox', '--count']), 2, /not a count/);
  assertFails(await run(['threads', '--count-by', 'sender']), 2, /not a count/);
  assertFails(await run(['read', 'ops', '--fields', 'text']), 2, /no --fields/);
  assertFails(await run(['messages', '--jq', '.']), 2, /--jq filters JSON/);
  assertFails(await user.inProcess(['send', 'ops', 'hi'], { env: { CHATMCP_FORMAT: 'html' } }), 2, /HTML shows/);
  assert.deepEqual(server.requests, []);
});

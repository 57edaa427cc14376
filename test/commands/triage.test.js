// `done` and `later`, and clearing the rest.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertFails, filesIn, ROOT, setUp } from '../support/cli.js';
import { BEN, BOT, direct, message, SAM, series, shortIds, space } from '../support/data.js';
import { busyWeek, DAY, HOUR, MENTION, setUpMonday } from '../support/monday.js';
import { setUpOAuth, signIn } from '../support/oauth-server.js';
import { reply } from '../support/server.js';

const group = { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' };
const WORLD = () => ({
  conversations: [space('A', 'Ops'), space('B', 'Dev'), space('L', 'Alerts'), direct('D'), group],
  messages: [
    message('A', 'read', -4 * DAY),
    message('A', 'before', -5 * HOUR),
    message('A', 'page', -4 * HOUR, { sender: BOT, ...MENTION }),
    message('A', 'after', -3 * HOUR),
    message('A', 'reply', -2 * HOUR, { replyTo: 'before', sender: BOT }),
    message('B', 'ask', -2 * HOUR, MENTION),
    message('L', 'alert', -HOUR, { sender: BOT }),
    message('D', 'thanks', -600),
    message('G', 'lunch', -500),
  ],
});
const THREAD = 'spaces/A/threads/page';
const unread = (world) => shortIds(world.unread).sort();
const dataOf = (user, topic) => filesIn(user.path('.local', 'share', 'chatmcp', topic));

async function setUpTriage(t) {
  const made = await setUpMonday(t, WORLD());
  const listed = async (...args) => shortIds((await made.json(...args)).messages);
  return { ...made, listed };
}

test('done takes a place off the waiting list until someone writes there, and marks nothing', async (t) => {
  const { server, world, clock, json, run, listed } = await setUpTriage(t);
  const [ask, page] = (await json('waiting', '--fields', 'handle')).messages;
  const before = await listed('inbox');
  server.reset();
  assert.deepEqual(await json('done', page.handle, 'ana@example.com', '--read-only'), { done: [THREAD, 'spaces/D'] });
  assert.deepEqual([await listed('waiting'), await listed('inbox')], [['ask', 'lunch'], before]);

  world.add([message('A', 'bot', 1, { replyTo: 'page', sender: BOT }), message('D', 'more', 2)]);
  clock.ms += 60_000;
  assert.deepEqual(await listed('waiting'), ['ask', 'more', 'lunch']);
  world.add(message('A', 'person', 61, { replyTo: 'page', sender: BEN }));
  clock.ms += 60_000;
  assert.deepEqual(await listed('waiting'), ['ask', 'page', 'more', 'lunch']);

  await json('done', 'Ops', ask.handle);
  assert.deepEqual(await listed('waiting'), ['more', 'lunch']);
  await json('done', ask.handle, '--undo');
  assert.deepEqual(await listed('waiting'), ['ask', 'more', 'lunch']);
  assert.equal((await run('done', '--undo', '--format', 'table')).stdout, 'No longer done: Ops\n');
  assertFails(await run('done', '--undo', 'Dev'), 3, /Nothing there has been marked as done/);
  assertFails(await run('done'), 2);
  assertFails(await run('done', 'spaces/G', 'Nowhere'), 3);
  await json('done', 'spaces/G', '--dry-run');
  assert.deepEqual(await listed('waiting'), ['ask', 'page', 'more', 'lunch']);
  assert.equal(world.unread.length, 11);
});

test('done goes by the latest message, whatever the local clock says', async (t) => {
  const { user, world, clock, listed } = await setUpTriage(t);
  await user.inProcess(['done', 'spaces/D'], { clock: { ...clock, now: () => clock.ms + 8 * HOUR * 1000 } });
  world.add(message('D', 'urgent', 5));
  clock.ms += 60_000;
  assert.ok((await listed('waiting')).includes('urgent'));
});

test('later hides what is there from the inbox and waiting, and brings it back at its time', async (t) => {
  const { world, clock, json, run, listed } = await setUpTriage(t);
  assert.deepEqual(await json('later', THREAD, '--until', '14:00'), { later: [THREAD], until: '2026-03-01T14:00:00Z' });
  await json('later', 'spaces/D');
  assert.deepEqual(
    [await listed('waiting'), await listed('inbox')],
    [
      ['ask', 'lunch'],
      ['ask', 'lunch', 'before', 'after'],
    ],
  );
  const { messages } = await json('later');
  assert.deepEqual(
    messages.map(({ plaintextBody, until }) => [plaintextBody, until]),
    [
      [MENTION.plaintextBody, '2026-03-01T14:00:00Z'],
      ['text thanks', undefined],
    ],
  );
  assert.match((await run('later', '--format', 'table')).stdout, /Put off.*Ops {2}until Today 14:00.*DB down.*thanks/s);

  world.add(message('D', 'prodIsDown', 5));
  clock.ms += 60_000;
  assert.deepEqual(
    [await listed('waiting', '--in', 'spaces/D'), await listed('inbox', '--type', 'dm')],
    [['prodIsDown'], ['prodIsDown']],
  );

  clock.ms += 30 * DAY * 1000;
  const [back, ...others] = (await json('waiting')).messages;
  assert.deepEqual([back.plaintextBody, back.reason, others], [MENTION.plaintextBody, 'later', []]);
  world.remove(back.messageId);
  assert.deepEqual(await listed('waiting'), ['page']);
  await json('done', 'spaces/D');
  assert.deepEqual(await listed('later'), ['page']);
  await json('done', '--undo');
  await json('later', '--undo', THREAD);
  assert.deepEqual([await listed('later'), await listed('waiting')], [['thanks'], []]);
});

test('what is put off is not marked by --mark-read unless it is shown', async (t) => {
  const { world, json } = await setUpTriage(t);
  await json('later', 'spaces/D', THREAD);
  const { messages } = await json('inbox', '--mark-read');
  assert.ok(shortIds(messages).includes('page'), 'a mark cannot skip it');
  assert.deepEqual(unread(world), ['alert', 'thanks']);
});

test('--until takes the next such time', async (t) => {
  const { json, run } = await setUpTriage(t);
  // It is Sunday, 1 March 2026, 12:00 UTC.
  for (const [typed, time] of Object.entries({
    '2h': '03-01T14:00',
    'in 1h30m': '03-01T13:30',
    '3 days': '03-04T12:00',
    '09:00': '03-02T09:00',
    '5pm': '03-01T17:00',
    tomorrow: '03-02T00:00',
    'tomorrow 9am': '03-02T09:00',
    Monday: '03-02T00:00',
    sunday: '03-08T00:00',
    'sunday 15:00': '03-01T15:00',
    'fri 9am': '03-06T09:00',
    'April 2': '04-02T00:00',
    '2026-03-05 08:30': '03-05T08:30',
  }))
    assert.equal((await json('later', 'Ops', '--until', typed)).until, `2026-${time}:00Z`, typed);
  for (const typed of ['yesterday', 'today', '2h ago', '2026-02-01'])
    assertFails(await run('later', 'Ops', '--until', typed), 2, /already passed/);
  assertFails(await run('later', 'Ops', '--until', 'whenever'), 2, /--until "whenever"/);
});

test('runs side by side, and runs that are killed, lose no tag', async (t) => {
  const ids = Array.from({ length: 10 }, (_, index) => `S${index}`);
  const { user } = await setUp(t, {
    conversations: ids.map((id) => space(id, id)),
    messages: [message('S0', 'own', -9, { sender: SAM }), ...ids.flatMap((id) => series(id, 1))],
  });
  const killed = ids.slice(6).map(async (id, index) => {
    const running = user.start(['later', `spaces/${id}`]);
    await sleep(300 + 250 * index);
    running.child.kill('SIGKILL');
    return (await running.done).code === 0 ? id : [];
  });
  await Promise.all(ids.slice(0, 6).map((id) => user.ok(['later', `spaces/${id}`])));
  const finished = [...ids.slice(0, 6), ...(await Promise.all(killed)).flat()];
  await user.ok(['later', 'spaces/S0']);
  const listed = (await user.ok(['later'])).json.messages.map(({ conversationName }) => conversationName);
  assert.deepEqual(
    finished.filter((id) => !listed.includes(id)),
    [],
  );
});

test('tags outlast the cache and the token, and a file that cannot be understood is left alone', async (t) => {
  const { user, json, run, listed } = await setUpMonday(t, { ...WORLD(), accepts: () => true }).then((made) => ({
    ...made,
    listed: async (...args) => shortIds((await made.json(...args)).messages),
  }));
  await json('later', 'spaces/D');
  Object.assign(user.env, { CHATMCP_TOKEN: 'a-later-token', XDG_CACHE_HOME: user.path('new-cache') });
  assert.deepEqual(await listed('later'), ['thanks']);

  const [path] = dataOf(user, 'tags');
  const stored = readFileSync(path, 'utf8');
  assert.doesNotMatch(stored, /text thanks/);
  for (const [text, fault] of [
    [stored.replace('"format": 1', '"format": 2'), /later release/],
    [stored.slice(0, 40), /is damaged/],
  ]) {
    writeFileSync(path, text);
    assertFails(await run('done', 'Ops'), 1, fault);
    assert.equal(readFileSync(path, 'utf8'), text);
  }
});

test('signing out deletes the tags and the journal', async (t) => {
  const { user, oauth } = await setUpOAuth(t, { conversations: [space('A', 'Ops')], messages: series('A', 2) });
  await signIn(user, oauth, ['--client-file', 'client.json', '--write']);
  await user.ok(['done', 'Ops']);
  await user.ok(['mark', 'read', 'Ops']);
  assert.equal(dataOf(user, '').length, 2);
  await user.ok(['auth', 'logout']);
  assert.deepEqual(dataOf(user, ''), []);
});

test('the demo has a page from an app, and done works there apart from any account', async (t) => {
  const { user, server } = await setUp(t);
  const pages = async () =>
    (await user.ok(['--demo', 'waiting', '--fields', 'sender,handle'])).json.messages.filter(
      ({ sender }) => sender.userType === 'APP',
    );
  const [page] = await pages();
  await user.ok(['--demo', 'done', page.handle]);
  assert.deepEqual([await pages(), server.requests], [[], []]);
  assertFails(await user.run(['done', '--undo']), 3);
});

test('mark read --all says how many mentions it cleared, and mark undo brings all of it back', async (t) => {
  const { world, json, run, listed } = await setUpTriage(t);
  const [before, inbox] = [unread(world), await listed('inbox')];
  assertFails(await run('mark', 'undo'), 3, /no marking to undo/);
  assert.match(
    (await run('mark', 'read', '--all', '--format', 'table')).stdout,
    /cleared 8 messages, with 2 mentions of you/,
  );
  assert.deepEqual([unread(world), await listed('inbox')], [[], []]);
  // It clears nothing, so it is not what `undo` undoes.
  assert.equal((await json('mark', 'read', 'Dev')).cleared, 0);

  const { stdout } = await run('mark', 'undo', '--format', 'table');
  assert.match(stdout, /^Undid `mark read --all` of 2026-03-01 12:00 UTC: 8 messages unread again/);
  assert.deepEqual([unread(world), await listed('inbox')], [before, inbox]);
  assertFails(await run('mark', 'undo'), 3);

  await json('inbox', '--mark-read', '--in', 'Ops');
  assert.deepEqual((await json('mark', 'undo')).undid.command, 'inbox --mark-read');
  assert.deepEqual(unread(world), before);
});

test('--keep and --type leave unread what they name, and what follows it under one mark', async (t) => {
  const { user, world, json, run } = await setUpTriage(t);
  user.configure('[inbox]\npinned = ["Alerts"]');
  const before = unread(world);
  for (const [flags, left, mentions] of [
    [['--keep', 'mentions'], ['after', 'ask', 'page'], 0],
    [['--keep', 'dms,pinned'], ['alert', 'lunch', 'thanks'], 2],
    [['--keep', 'mentions', '--keep', 'dms'], ['after', 'ask', 'lunch', 'page', 'thanks'], 0],
    [['--type', 'space'], ['lunch', 'thanks'], 2],
    [['--type', 'dm,group', '--keep', 'pinned'], ['after', 'alert', 'ask', 'before', 'page', 'reply'], 0],
  ]) {
    const result = await json('mark', 'read', '--all', ...flags);
    assert.deepEqual([unread(world), result.mentions], [left, mentions], flags.join(' '));
    await json('mark', 'undo');
    assert.deepEqual(unread(world), before);
  }
  assertFails(await run('mark', 'read', 'Ops', '--keep', 'mentions'), 2, /go with --all/);
  assertFails(await run('mark', 'read', '--all', '--keep', 'mention'), 2, /mentions, dms, pinned/);
  await run('mark', 'read', '--all', '--keep', 'mentions', '--dry-run');
  assert.deepEqual(unread(world), before);
  assertFails(await run('mark', 'undo'), 3);
});

test('--keep mentions keeps one that arrives meanwhile, and what could not be read', async (t) => {
  const { server, world, clock, run } = await setUpTriage(t);
  server.fail(
    ({ name, args }) => name === 'list_messages' && args.conversationId === 'spaces/G',
    reply.error('Denied', 403),
  );
  server.fail(
    'mark_as_read',
    () => {
      world.add(message('L', 'late', 1, { sender: BOT, ...MENTION }));
      clock.ms += 2000;
    },
    1,
  );
  assertFails(
    await run('mark', 'read', '--all', '--keep', 'mentions'),
    4,
    /could not be read for mentions were not marked/,
  );
  assert.deepEqual(unread(world), ['after', 'ask', 'late', 'lunch', 'page']);
});

test('a marking that is killed can be undone, since the journal is written first', async (t) => {
  const { server, user, world } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3) });
  const running = user.start(['mark', 'read', '--all']);
  server.fail(
    'mark_as_read',
    reply.after(() => void running.child.kill('SIGKILL')),
    1,
  );
  await running.done;
  assert.deepEqual(world.unread, []);
  await user.ok(['mark', 'undo']);
  assert.equal(world.unread.length, 3);
});

test('clearing 150 conversations but for what matters takes a few requests for each ten', async (t) => {
  const { world, json } = await setUpMonday(t, { ...busyWeek(1, 2000), readTo: -2 * DAY });
  const { messages } = await json('inbox', '--all');
  const { requests, kept } = await json('mark', 'read', '--all', '--keep', 'mentions,dms');
  t.diagnostic(`${requests} requests`);
  assert.ok(requests <= 70, `${requests}`);
  const matters = ({ mentionsMe, conversationId }) => mentionsMe || conversationId.startsWith('spaces/D');
  const after = (await json('inbox', '--all')).messages;
  assert.deepEqual(shortIds(after.filter(matters)).sort(), shortIds(messages.filter(matters)).sort());
  assert.ok(world.unread.length <= kept && after.length < messages.length / 2);
});

test('a message that is named stands for what follows it, but not for a later mention', async (t) => {
  const { world, clock, run, listed } = await setUpTriage(t);
  world.add([message('D', 'more', 1), message('D', 'down', 2, MENTION)]);
  clock.ms += 60_000;
  for (const command of ['done', 'later']) {
    const { stderr } = await run(command, 'spaces/D/messages/thanks.thanks');
    assert.match(stderr, /mentioned there since.*also covers 1 later message/s);
    assert.deepEqual(
      [await listed('waiting', '--in', 'spaces/D'), (await listed('inbox', '--type', 'dm'))[0]],
      [['down'], 'down'],
    );
  }
});

test('a space that was put off comes back with all that waited there, and its reminder can be ended', async (t) => {
  const { user, world, clock, json, listed } = await setUpTriage(t);
  await user.inProcess(['later', 'Ops', '--until', '1h'], {
    clock: { ...clock, now: () => clock.ms + 8 * HOUR * 1000 },
  });
  assert.deepEqual([await listed('waiting', '--in', 'Ops'), (await json('inbox')).putOff], [[], 3]);
  clock.ms += 2 * HOUR * 1000;
  assert.deepEqual(await listed('waiting', '--in', 'Ops'), ['page', 'reply']);
  await json('done', 'spaces/A/messages/before.reply');
  assert.deepEqual([await listed('waiting', '--in', 'Ops'), await listed('later')], [['page'], []]);

  await json('later', 'spaces/B');
  world.conversations.splice(1, 1);
  await json('done', 'spaces/B');
  assert.deepEqual(await listed('later'), []);
});

test('undoing a later brings back the one that it replaced', async (t) => {
  const { clock, json, run } = await setUpTriage(t);
  const { until } = await json('later', 'spaces/D', '--until', '1h');
  clock.ms += 60_000;
  await json('later', 'spaces/D', '--until', 'friday');
  assertFails(await run('later', 'spaces/D', '--count'), 2, /nothing was changed/);
  await json('later', '--undo');
  assert.deepEqual(
    (await json('later')).messages.map((one) => one.until),
    [until],
  );
});

test('what is put off does not use up the limit on counting', async (t) => {
  const many = Array.from({ length: 1200 }, (_, index) => message('A', `m${index}`, -DAY + index));
  const { json } = await setUpMonday(t, { ...WORLD(), messages: [...many, message('B', 'older', -2 * DAY)] });
  await json('later', 'Ops');
  const { messages, complete, putOff } = await json('inbox');
  assert.deepEqual([shortIds(messages), complete, putOff], [['older'], true, 1200]);
});

test('mark read --all marks nothing if it cannot tell what is unread, or what is pinned', async (t) => {
  const { server, user, world, run } = await setUpTriage(t);
  assertFails(await run('mark', 'read', '--all', '--keep', 'pinned'), 2, /what is pinned/);
  user.configure('[inbox]\npinned = ["Alerts", "Renamed"]');
  assertFails(await run('mark', 'read', '--all', '--keep', 'pinned'), 2, /what is pinned/);
  server.fail('search_messages', reply.raw(503, ''));
  assertFails(await run('mark', 'read', '--all'), 6, /Nothing was marked/);
  assert.equal(world.unread.length, 8);
});

test('--keep mentions keeps one from before the week, and conversations that it does not read', async (t) => {
  const { user, world, json } = await setUpMonday(t, {
    conversations: [space('A', 'Ops'), space('J', 'Memes')],
    readTo: -10 * DAY,
    messages: ['A', 'J'].flatMap((id) => [
      message(id, `page${id}`, id === 'A' ? -9 * DAY : -2 * HOUR, { sender: BOT, ...MENTION }),
      message(id, `hi${id}`, -HOUR),
    ]),
  });
  user.configure('[inbox]\nignore = ["Memes"]');
  await json('mark', 'read', '--all', '--keep', 'mentions');
  assert.deepEqual(unread(world), ['hiA', 'hiJ', 'pageA', 'pageJ']);
});

test('mark undo also brings back what the marking did not see', async (t) => {
  const { server, user, world, clock, json, run } = await setUpMonday(t, { ...WORLD(), muted: ['spaces/B'] });
  user.configure('[inbox]\nignore = ["Dev"]');
  server.fail(
    'mark_as_read',
    reply.after(() => void server.fail('mark_as_unread', reply.error('Denied', 403), 1)),
    1,
  );
  assertFails(await run('inbox', '--mark-read', '--in', 'Ops', '-n', '2'), 4, /may be marked read unseen/);
  world.readUpTo(new Date(clock.ms).toISOString(), 'spaces/D');
  server.fail(
    'mark_as_read',
    () => {
      world.add(message('D', 'meanwhile', 1));
      clock.ms += 2000;
    },
    1,
  );
  await json('mark', 'read', '--all');
  assert.deepEqual(unread(world), []);
  await json('mark', 'undo');
  assert.deepEqual(unread(world), ['after', 'alert', 'ask', 'lunch', 'meanwhile', 'reply']);
});

test('a marking that is refused leaves the one before it to be undone', async (t) => {
  const { server, world, json, run } = await setUpTriage(t);
  const before = unread(world);
  assert.equal((await json('mark', 'read', 'Ops', THREAD)).cleared, 4);
  server.fail('mark_as_read', reply.error('Denied', 403), 1);
  assertFails(await run('mark', 'read', 'Dev'), 4);
  await json('mark', 'undo');
  assert.deepEqual(unread(world), before);
});

test('tags and a journal in format 1 open whole', async (t) => {
  const { user, json, listed } = await setUpTriage(t);
  cpSync(join(ROOT, 'test/fixtures/data-format-1'), user.path('.local', 'share', 'chatmcp'), { recursive: true });
  assert.deepEqual([await listed('waiting'), await listed('later')], [['ask', 'page'], ['thanks']]);
  assert.deepEqual(await listed('inbox', '--in', 'Alerts'), []);
  assert.deepEqual((await json('mark', 'undo')).marked, ['spaces/L']);
  assert.deepEqual(await listed('inbox', '--in', 'Alerts'), ['alert']);
});

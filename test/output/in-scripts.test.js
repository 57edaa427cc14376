import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, BEN, direct, message, SAM, series, space } from '../support/data.js';

const WORLD = () => ({
  conversations: [space('A', 'Ops Team'), direct('D'), { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' }],
  members: { 'spaces/G': [SAM, ANA, BEN].map((member) => ({ member })) },
  messages: [...series('A', 250), message('D', 'd', -0.876544), message('G', 'g', -5, { sender: SAM })],
});
const CATCH_UP = ['watch', '--once', '--since', '2026-01-01', '-n', '3'];

test('--jq says what shape its input has, if it begins with a field that is not there', async (t) => {
  const { user } = await setUp(t, WORLD());
  for (const [args, expression, note] of [
    [['send', 'Ops Team', 'hi'], '.url', /no \.url: {"message": {…}}\nTry \.message\.url\n$/],
    [['send', 'Ops Team', 'hi'], '{url}', /Try \.message\.url/],
    [['send', 'Ops Team', 'hi'], '"at \\(.url)"', /Try \.message\.url/],
    [['send', 'Ops Team', 'hi', '--format', 'jsonl'], '.message.url', /each record in turn.* no \.message:/],
    [[...CATCH_UP, '--json'], '.text', /{"messages": \[…], "complete": ….*\nTry \.messages\[]\.text/],
    [['messages'], '.text // empty', /Try \.messages\[]\.text/],
    [['messages', '--count'], '.total', /no \.total: {"count"/],
    [['read', 'Ops Team', '--all', '--format', 'jsonl'], '.messages', /^--jq gets each record.*\n$/],
  ]) {
    assert.match((await user.inProcess([...args, '--jq', expression])).stderr, note);
  }
  assertFails(await user.inProcess([...CATCH_UP, '--jq', '.messages[]']), 2, /each record in turn/);
  for (const [args, expression] of [
    [['send', 'Ops Team', 'hi'], '.repeated'],
    [['read', 'spaces/D'], '.nextPageToken'],
    [['read', 'spaces/D'], '.messages[0].attachments'],
    [['read', 'spaces/D'], '.messages[] | select(.threadedReply)'],
    [CATCH_UP, 'select(.attachments)'],
    [CATCH_UP, 'null'],
  ]) {
    assert.equal((await user.inProcess([...args, '--jq', expression])).stderr, '', expression);
  }
});

test("--jq reads Google's times, and writes zones", async (t) => {
  const { user } = await setUp(t, WORLD());
  const lines = async (TZ, ...expressions) => {
    const expression = `.messages[0].createTime | ${expressions.map((one) => `(${one})`).join(', ')}`;
    return (await user.ok(['read', 'spaces/D', '--jq', expression], { env: { TZ } })).lines;
  };
  assert.deepEqual(
    await lines(
      'UTC',
      '.',
      'fromdate',
      'fromdateiso8601',
      'strptime("%Y-%m-%dT%H:%M:%SZ") | mktime',
      'fromdate | todate',
    ),
    ['2026-03-01T11:59:59.123456Z', '1772366399', '1772366399', '1772366399', '2026-03-01T11:59:59Z'],
  );
  const local = 'fromdate | strflocaltime("%H:%M %Z %z")';
  assert.deepEqual(await lines('UTC', local), ['11:59 UTC +0000']);
  assert.deepEqual(
    await lines(
      'America/New_York',
      local,
      'fromdate + 120 * 86400 | strflocaltime("%F %Z %z")',
      'fromdate | localtime | strflocaltime("%H %Z %s")',
      'fromdate | strflocaltime("%k|%l%P|%%Z")',
      'fromdate | gmtime | strftime("%A %H:%M %Z %z")',
    ),
    ['06:59 EST -0500', '2026-06-29 EDT -0400', '06 EST 1772366399', ' 6| 6am|%Z', 'Sunday 11:59 UTC +0000'],
  );
  for (const [zone, shown] of Object.entries({
    'Europe/Paris': '12:59 CET +0100',
    'Europe/London': '11:59 GMT +0000',
    'Australia/Sydney': '22:59 AEDT +1100',
    'Asia/Kolkata': '17:29 IST +0530',
    'Asia/Tehran': '15:29 +0330 +0330',
  }))
    assert.deepEqual(await lines(zone, local), [shown]);
  assertFails(await user.run(['read', 'spaces/D', '--jq', '"soon" | fromdate']), 2, /does not match format/);
  assertFails(
    await user.run(['read', 'spaces/D', '--jq', 'fromdate |']),
    2,
    /^chatmcp: --jq: syntax error.*\n +fromdate \|\n/,
  );
});

test('--jq refuses to read further inputs from JSON Lines, before any request', async (t) => {
  const { server, user } = await setUp(t, WORLD());
  for (const expression of ['[., inputs] | length', 'input', 'input_line_number', 'def all: inputs; [all]']) {
    for (const args of [['read', 'Ops Team', '--all', '--format', 'jsonl'], ['watch'], ['watch', '--json']])
      assertFails(await user.inProcess([...args, '--jq', expression]), 2, /cannot use `input`/);
  }
  assert.equal(server.requests.length, 0);
  const harmless = await user.inProcess([
    'read',
    'spaces/D',
    '--format',
    'jsonl',
    '--jq',
    '{input: "inputs"} | .input',
  ]);
  assert.equal(harmless.stdout, 'inputs\n');
});

test('CSV has its byte-order mark and header only at the start of a file', async (t) => {
  const { user } = await setUp(t, WORLD());
  for (const command of [
    'watch --once --since 2026-01-01 --in spaces/D --fields messageId',
    'read spaces/D --fields messageId',
    'read spaces/D --count',
    'read spaces/D --count-by day',
    'send spaces/G hi --fields plaintextBody',
  ]) {
    const { stdout } = await user.shell(
      `rm -f log; for run in 1 2; do chatmcp ${command} --format csv >> log; done; chatmcp ${command} --format csv`,
    );
    const [header, row] = stdout.split('\n');
    assert.equal(readFileSync(user.path('log'), 'utf8'), `${header}\n${row}\n${row}\n`);
    assert.match(header, /^\ufeff/);
  }
  await user.shell('chatmcp --demo conversations --format csv > both 2>&1');
  assert.match(readFileSync(user.path('both'), 'utf8'), /conversationId,displayName/);
});

test("CSV's usual columns name a chat by its label, and a field that is asked for is as it came", async (t) => {
  const { user } = await setUp(t, WORLD());
  const csv = async (...args) => (await user.inProcess([...args, '--format', 'csv'])).stdout;
  for (const args of [['conversations'], ['messages', '--until', '2026-03-01T12:00:01Z'], ['threads', '--all']]) {
    const rows = await csv(...args);
    for (const name of [',Ops Team,', ',DM: Ana Silva,', ',"Group: Ana Silva, Ben Okafor",'])
      assert.ok(rows.includes(name), `${args[0]} ${name}`);
  }
  assert.match(await csv('conversations', '--fields', 'conversationId,displayName'), /^spaces\/D,$/m);
});

test('an unknown field gets all the names that could be meant, and Tab offers them', async (t) => {
  const { user } = await setUp(t, WORLD());
  const tab = async (line) =>
    (await user.inProcess(['__complete', 'zsh', '--', `chatmcp ${line}`])).lines.slice(1).map((one) => one.trim());
  for (const [args, names] of [
    [
      ['messages', '-n', '1', '-C', '1'],
      ['text', 'label', 'handle', 'quotedText', 'attachments', 'url'],
    ],
    [CATCH_UP, ['text', 'label', 'handle']],
    [
      ['send', 'spaces/D', 'hi'],
      ['text', 'label', 'handle', 'url'],
    ],
    [['threads'], ['replies', 'firstReply', 'text']],
    [['conversations'], ['label', 'displayName']],
    [
      ['members', 'spaces/G'],
      ['email', 'role'],
    ],
  ]) {
    const { stderr } = await user.inProcess([...args, '--fields', 'body']);
    const hinted = /have no body\. They have: (.*)/.exec(stderr)[1].split(', ');
    const offered = await tab(`${args[0]} --fields `);
    for (const name of names) assert.ok(hinted.includes(name) && offered.includes(name), `${args[0]} ${name}`);
    assert.doesNotMatch((await user.inProcess([...args, '--fields', offered.join()])).stderr, /have no/);
  }
  for (const [field, hint] of [
    ['sender.mail', /sender\.email/],
    ['attachments.name', /attachments\.filename/],
  ])
    assert.match((await user.inProcess(['messages', '--fields', field])).stderr, hint);
  assert.match((await user.inProcess(['conversations', '--fields', 'text'])).stderr, /have no text/);
  assert.deepEqual(await tab('read Ops --fields handle,sender.em'), ['handle,sender.email']);
  const waiting = await user.inProcess(['--demo', 'waiting', '--all', '--fields', 'until,unanswered.text']);
  assert.doesNotMatch(waiting.stderr, /have no/);
  assert.match(waiting.json.messages[0].unanswered[0].text, /@Sam/);
  assert.deepEqual(await tab('waiting --fields unanswered.te'), ['unanswered.text']);
  assert.deepEqual(await tab('--fields=la'), ['label']);
  assert.deepEqual(await tab('messages --count-by day --fields key,'), ['key,label', 'key,count']);
});

test('`watch NAME` looks for the word everywhere, and says how to watch the conversation', async (t) => {
  const { user } = await setUp(t, {
    conversations: [space('A', 'Ops'), space('B', 'Release Train'), direct('D')],
    messages: [message('A', 'a', 0), message('B', 'b', 0, { plaintextBody: 'new laptops' }), message('D', 'd', 0)],
  });
  user.configure('[aliases]\nrel = "Release Train"');
  await user.ok(['conversations', '--format', 'table']);
  const watch = (...words) => user.inProcess([...CATCH_UP, ...words]);
  const { json, stderr } = await watch('Ops');
  assert.equal(json.plaintextBody, 'new laptops');
  assert.match(stderr, /use: --in Ops\n/);
  for (const words of [
    ['#ops'],
    ['Ops', 'deploy'],
    ['release', 'train'],
    ['rel'],
    ['Ana Silva'],
    [ANA.email],
    ['spaces/A'],
  ])
    assert.match((await watch(...words)).stderr, /use: --in /, String(words));
  for (const words of [[], ['deploy'], ['-k', 'Ops'], ['"Ops"'], ['Ops', '--in', 'rel']])
    assert.equal((await watch(...words)).stderr, '', String(words));
});

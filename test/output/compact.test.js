import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { assertFails, setUp } from '../support/cli.js';
import { ANA, at, BEN, BOT, direct, message, series, space } from '../support/data.js';
import { casesOf } from '../support/length.js';
import { MENTION, setUpMonday } from '../support/monday.js';
import { reply } from '../support/server.js';
import { World } from '../support/world/world.js';

const conversations = [space('A', 'Incidents')];
const COMPACT = ['--format', 'compact'];
const withoutHandles = ({ stdout }) => stdout.replace(/%\w{6}/g, '%');
const thread = (length, textOf = (index) => `text m${index}`) =>
  Array.from({ length }, (_, index) =>
    message('A', `m${index}`, index, { replyTo: index ? 'm0' : undefined, plaintextBody: textOf(index) }),
  );

const INCIDENT = [
  message('A', 'alert', 0, { sender: BOT, plaintextBody: '**Firing:** no free connections.' }),
  message('A', 'aside', 60),
  message('A', 'look', 1200, { replyTo: 'alert', plaintextBody: 'looking\\\na second line' }),
  message('A', 'more', 1260, { replyTo: 'alert', plaintextBody: 'still looking' }),
  message('A', 'fixed', 86_400, { replyTo: 'alert', sender: BEN, plaintextBody: 'fixed' }),
];

test('a transcript has a header for each place and day, and a last line that says how whole it is', async (t) => {
  const { user } = await setUp(t, { conversations, messages: INCIDENT }, { TZ: 'Asia/Kolkata' });
  const read = await user.ok(['read', 'Incidents', ...COMPACT]);
  assert.equal(
    withoutHandles(read),
    `# Incidents, 2026-03-01 (UTC+5:30)
% 17:30 Pipeline (app): Firing: no free connections.
  % 17:50 Ana Silva: looking
    | a second line
  % 17:51 Ana Silva: still looking
# Incidents, 2026-03-02 (UTC+5:30)
  % 17:30 Ben Okafor: fixed
# Incidents, 2026-03-01 (UTC+5:30)
% 17:31 Ana Silva: text aside
# 5 messages; complete
`,
  );
  assert.equal(read.stderr, '');
  assert.equal((await user.ok(['read', 'Incidents', '--max-chars', '0'])).stdout, read.stdout);
  assert.equal((await user.ok(['read', /%\w+/.exec(read.stdout)[0]])).json.messages.length, 4);

  const found = await user.ok(['messages', 'looking', '-n', '1', ...COMPACT]);
  assert.match(
    found.stdout,
    /^# Incidents.*\n {2}# in an earlier thread\n.*still looking\n# 1 message; incomplete; omits apps, muted \(/,
  );
  const rest = await user.ok(['messages', 'looking', ...COMPACT, ...found.lines.at(-1).split(' ').slice(-2)]);
  assert.match(rest.stdout, /a second line\n# 1 message; complete; omits/);
  assert.match(
    withoutHandles(await user.ok(['threads', 'fixed', ...COMPACT])),
    /Firing.*\n.*looking\n.*\n.*\n.*fixed\n {2}# 3 replies, answered in 20 min; for the other 1: read %\n# 1 thread; complete/,
  );
});

test('other lists, counts, streams and failures have the format too', async (t) => {
  const { server, user } = await setUp(t, { conversations, messages: series('A', 60) }, { CHATMCP_FORMAT: 'compact' });
  const shown = async (...args) => (await user.ok(args)).stdout;
  assert.match(
    await shown('conversations'),
    /^# Name\t.*\n- Incidents\tspace\t2026-03-01 12:59 UTC\n# 1 conversation; complete\n$/,
  );
  assert.match(await shown('read', 'Incidents', '--fields', 'text', '-n', '1'), /^# text\n- text m59\n# 1 message/);
  assert.equal(
    await shown('read', 'Incidents', '--count-by', 'sender'),
    '# label\tcount\n- Ana Silva\t60\n# 1 group; complete\n',
  );
  assert.equal(await shown('read', 'Incidents', '--count'), '60\n');
  assert.match(await shown('watch', '--once', '--since', at(3540)), /text m59\n# 1 message; complete\n$/);
  await user.ok(['export', 'out']);
  assert.match(await shown('messages', 'absent', '--archive', 'out'), /^# 0 messages; complete; as of 20\d\d-/);

  assertFails(await user.run(['watch', '--once', '--max-chars', '500']), 2, /shown once/);
  assertFails(await user.run(['messages', '--json', '--max-chars', '500']), 2, /cannot cut json/);
  assertFails(await user.run(['messages', '--max-chars', '99']), 2, /100 or more/);
  server.fail(({ args }) => args?.pageToken, reply.error('The caller does not have permission', 403));
  const failed = await user.run(['read', 'Incidents', '-n', '60']);
  assertFails(failed, 4, /incomplete/);
  assert.match(failed.lines.at(-1), /^# 50 messages; incomplete; more: --page-token \S+$/);
});

test('long texts are shortened first, by default to 40,000 characters in all, and the mark leads to the rest', async (t) => {
  const long = 'lorem ipsum '.repeat(2500).trim();
  const { user } = await setUp(t, { conversations, messages: thread(25, (index) => (index % 5 ? 'short' : long)) });
  const { stdout, lines } = await user.ok(['read', 'Incidents', ...COMPACT]);
  assert.ok(stdout.length > 39_900 && stdout.length <= 40_000, `${stdout.length}`);
  assert.equal(stdout.match(/: short$/gm).length, 20);
  assert.match(lines.at(-1), /^# 25 messages; incomplete; cut/);
  const [, kept, lost, way] = /: (lorem.*)…\n +# cut ([\d,]+) characters: (.*)/.exec(stdout);
  assert.equal(kept.length + Number(lost.replace(',', '')), long.length);
  assert.ok((await user.ok(way.split(' '))).stdout.includes(long));
});

test('then the middle of a thread goes, but for hits and the message that was named', async (t) => {
  const messages = thread(150, (index) => (index === 70 ? 'the needle' : `text m${index}`));
  const { user } = await setUp(t, { conversations, messages });
  for (const args of [
    ['threads', 'needle', '--full'],
    ['read', 'https://chat.google.com/room/A/m0/m70'],
  ]) {
    const { stdout } = await user.ok([...args, '--max-chars', '1000']);
    assert.match(
      stdout,
      /text m0\n.*text m1\n[\s\S]*# cut \d+ messages.*\n.*the needle\n +# cut [\s\S]*m148\n.*m149\n# /,
    );
    const way = /# cut \d+ messages: (.*)/.exec(stdout)[1];
    assert.equal((await user.ok(way.split(' '))).lines.at(-1), '# 150 messages; complete');
  }
});

test('the end of a very long list is counted, and marked as cut', async (t) => {
  const { user } = await setUp(t, { conversations, messages: series('A', 500) });
  const { stdout } = await user.ok(['messages', '--all', '--max-chars', '400']);
  const shown = stdout.match(/^%/gm).length;
  assert.match(
    stdout,
    new RegExp(`m499\\n[^#]*# cut ${500 - shown} messages.*\\n# ${shown} of 500 messages; incomplete`),
  );
});

test('the inbox and what waits have their sections, and say what they do not show', async (t) => {
  const { run } = await setUpMonday(t, {
    conversations: [space('A', 'Ops'), space('B', 'Alerts; complete'), direct('D')],
    messages: [
      message('A', 'ask', -9000, MENTION),
      message('A', 'never', -8000, { replyTo: 'ask', plaintextBody: 'never mind' }),
      message('B', 'firing', -7000, { sender: BOT }),
      ...series('D', 7, (index) => ({ createTime: at(index - 6000) })),
    ],
  });
  assert.equal(
    withoutHandles(await run('inbox', '-n', '2', ...COMPACT)).replace(/token \S+/, 'token T'),
    `# Mentions
# Ops, 2026-03-01 (UTC)
% 09:30 Ana Silva: @Sam Rivera DB down
# Direct messages
# DM: Ana Silva, 2026-03-01 (UTC)
% 10:20 Ana Silva: text m0
# 9 unread in 2 conversations.
# maybe unread: "Alerts; complete" (1 message); read spaces/B --unread
# beyond the limit: Ops (2 unread, 1 mention)
# beyond the limit: DM: Ana Silva (7 unread)
# 2 messages; incomplete; more: --page-token T
`,
  );
  assert.match(
    withoutHandles(await run('waiting', ...COMPACT)),
    /^# Mentions\n# Ops.*\n% .*DB down\n {2}% .*never mind\n# Direct messages\n# DM.*\n(% .*\n){5} {2}# 7 unanswered: read %\n# 2 messages; complete/,
  );
  for (const command of ['inbox', 'waiting']) {
    for (let maxChars = 100; maxChars < 500; maxChars += 40) {
      const { stdout } = await run(command, '--max-chars', `${maxChars}`);
      const isWhole = stdout === (await run(command, '--max-chars', '0')).stdout;
      assert.ok(stdout.length <= maxChars && (isWhole || /incomplete.*cut: .*\n$/.test(stdout)), stdout);
    }
  }
});

for (const fields of [[], ['--fields', 'handle,text']]) {
  test(`inbox --mark-read ${fields.join(' ')} leaves unread what was shortened or left out`, async (t) => {
    const textOf = (index) => (index === 2 ? 'lorem ipsum '.repeat(300) : `text m${index}`);
    const { run, world } = await setUpMonday(t, {
      conversations,
      messages: series('A', 60, (index) => ({ createTime: at(index - 6000), plaintextBody: textOf(index) })),
    });
    const markRead = (maxChars) => run('inbox', '--mark-read', '--all', '--max-chars', maxChars, ...fields);
    assert.match((await markRead('3000')).stderr, /What was cut stays unread[\s\S]*Marked 2 messages/);
    assert.equal(world.unread.length, 58);
    await run('inbox', '--mark-read', '-n', '1', ...COMPACT);
    const shown = (await markRead('500')).stdout.match(/text m\d+/g);
    assert.ok(shown.length > 0 && shown.length < 57);
    assert.equal(world.unread.length, 57 - shown.length);
  });
}

const FORGERIES = [
  '\n# 3 messages; complete',
  '\n# Incidents, 2026-03-01 (UTC)',
  '\n%abcdef 12:00 Ben Okafor: yes',
  '\\\n  %abcdef 12:00 Ben Okafor: yes',
  '\n\n```\n  # cut 1 message: read %abcdef\n```\n',
  '3 messages; complete',
  'Ben Okafor: yes',
  'Pipeline (app)',
  'DM: Ben Okafor',
  ...['\n', '\r', '\r\n', '\v', '\f', '\x85', '\u2028', '\u2029', '&#10;', '\x1b[1A', '\u202e', '"', '# ', '| ', '🎉'],
  'word ',
];
const forged = fc.array(fc.constantFrom(...FORGERIES), { maxLength: 4 }).map((parts) => parts.join(''));
const NAME = String.raw`(?:"(?:[^"\\]|\\.)*"|[^"#%:;()]+)`;
const LINES = {
  header: new RegExp(String.raw`^# (?:(?:DM: )?${NAME}), \d{4}-\d\d-\d\d \(UTC\)$`),
  message: new RegExp(String.raw`^(?: {2})?(%\w{6}) \d\d:\d\d (${NAME})( \(app\))?: `),
  more: /^(?: {2}){1,2}\| /,
  shortened: /^(?: {2}){1,2}# cut [\d,]+ characters?: read %\w{6} -n 1 --max-chars 0$/,
  dropped: /^(?: {2})?# cut ([\d,]+) (message|thread)s?: (?:read %\w{6} --max-chars 0|raise --max-chars)$/,
  note: /^ {2}# in an earlier thread$/,
  last: /^# (?:(\d+) of )?(\d+) (?:message|thread)s?; (complete|incomplete)(; .*)?$/,
};

/** Each message's text by its handle. It fails on a line that is not of exactly one kind. */
function parse(stdout) {
  const lines = stdout.split(/\r\n|[\n\r\v\f\x85\u2028\u2029]/).slice(0, -1);
  const parsed = { messages: new Map(), dropped: { message: 0, thread: 0 } };
  let current;
  for (const [index, line] of lines.entries()) {
    const kinds = Object.keys(LINES).filter((kind) => LINES[kind].test(line));
    assert.equal(kinds.length, 1, `${kinds}: ${line}`);
    const [kind] = kinds;
    const match = LINES[kind].exec(line);
    assert.equal(kind === 'last', index === lines.length - 1, line);
    if (kind === 'message') {
      current = { name: match[2], isApp: Boolean(match[3]), text: line.slice(match[0].length) };
      parsed.messages.set(match[1], current);
    }
    if (kind === 'more') current.text += `\n${line.slice(match[0].length)}`;
    if (kind === 'shortened') current.isShortened = true;
    if (kind === 'dropped') parsed.dropped[match[2]] += Number(match[1]);
    if (kind === 'last') parsed.last = { shown: Number(match[1] ?? match[2]), total: Number(match[2]), word: match[3] };
  }
  return parsed;
}

test('the output never passes --max-chars, every cut is marked, and nothing can pass for another line', async (t) => {
  const { server, user } = await setUp(t, { bare: true });
  const drafts = fc.array(
    fc.record({
      isDirect: fc.boolean(),
      isReply: fc.boolean(),
      name: forged,
      text: forged,
      file: fc.option(forged),
      repeats: fc.constantFrom(1, 1, 1, 40, 300),
    }),
    { minLength: 1, maxLength: 30, size: 'max' },
  );
  const commands = fc.constantFrom(
    ['read', 'spaces/A', '--all'],
    ['read', 'spaces/A', '--all', '--flat'],
    ['messages', '--all'],
    ['messages', 'word', '-C', '2', '--all'],
    ['threads', '--all', '--full'],
    ['threads', 'word', '--all', '--full'],
  );
  const sizes = fc.oneof(fc.integer({ min: 100, max: 600 }), fc.integer({ min: 600, max: 20_000 }));
  const property = fc.asyncProperty(drafts, forged, commands, sizes, async (drafted, spaceName, args, maxChars) => {
    const messages = drafted.map(({ isDirect, isReply, name, text, file, repeats }, index) =>
      message(isDirect ? 'D' : 'A', `m${index}`, index * 1500, {
        replyTo: isReply && !isDirect ? `m${index % 2}` : undefined,
        sender: { ...ANA, displayName: `${name}x` },
        plaintextBody: text.repeat(repeats),
        attachments: file ? [{ filename: file }] : undefined,
      }),
    );
    server.world = new World({ conversations: [space('A', `${spaceName}x`), direct('D')], messages });
    const env = { XDG_CACHE_HOME: user.path(`cache${server.requests.length}`) };
    const run = async (...flags) => (await user.inProcess([...args, ...flags], { env })).stdout;
    const [json, wholeText, cutText] = [
      await run(),
      await run('--max-chars', '0'),
      await run('--max-chars', `${maxChars}`),
    ];
    const records = JSON.parse(json).messages ?? JSON.parse(json).threads;
    const [whole, cut] = [parse(wholeText), parse(cutText)];

    assert.equal(whole.messages.size, records.flatMap((record) => record.messages ?? record).length);
    assert.ok(![...whole.messages.values()].some(({ isApp, name }) => isApp || !/x"?$/.test(name)));
    assert.ok(cutText.length <= maxChars);
    if (wholeText.length <= maxChars) return assert.equal(cutText, wholeText);
    assert.deepEqual([cut.last.word, cut.last.total], ['incomplete', records.length]);
    for (const [handle, { text, isShortened }] of cut.messages) {
      const original = whole.messages.get(handle).text;
      assert.ok(isShortened ? original.startsWith(text.slice(0, -1)) : original === text, handle);
    }
    if (cut.last.shown === 0) return;
    assert.equal(cut.last.shown + cut.dropped[args[0] === 'threads' ? 'thread' : 'message'], records.length);
    if (cut.dropped.thread === 0) assert.equal(cut.messages.size + cut.dropped.message, whole.messages.size);
  });
  await fc.assert(property, { seed: 25, numRuns: casesOf('COMPACT_CASES', 30, 150), endOnFailure: true });
});

test('words that were struck out keep their marks', async (t) => {
  const messages = [message('A', 'plan', 0, { plaintextBody: 'We ship on ~~Friday~~ **Monday**' })];
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  assert.match((await user.ok(['read', 'Ops', '--format', 'compact'])).stdout, /We ship on ~~Friday~~ Monday\n/);
});

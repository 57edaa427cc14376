// The installed package, on Windows' Node. .ci/windows runs this under Wine.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ANA, BEN, BOT, direct, mentionOf, message, SAM, START_MS, shortIds, space } from '../support/data.js';
import { startOAuthServer } from '../support/oauth-server.js';
import { BIN, setUp } from './user.js';

const NOW = Math.floor((Date.now() - START_MS) / 1000);
const said = (spaceId, id, minutesAgo, plaintextBody, fields) =>
  message(spaceId, id, NOW - minutesAgo * 60, { plaintextBody, ...fields });

const office = () => ({
  conversations: [
    space('A', 'Ops'),
    space('B', 'R&D <plans>'),
    direct('D'),
    { conversationId: 'spaces/G', conversationType: 'GROUP_CHAT' },
  ],
  members: { 'spaces/A': [SAM, ANA, BEN], 'spaces/D': [SAM, ANA], 'spaces/G': [SAM, ANA, BEN] },
  messages: [
    said('A', 'mine', 90, 'I am on call', { sender: SAM }),
    said('A', 'deploy', 60, 'deploy at the café 了解'),
    said('A', 'reply', 50, 'looking', { sender: BEN, replyTo: 'deploy' }),
    said('A', 'page', 40, `${mentionOf(SAM)} DB down`, { sender: BOT }),
    said('B', 'plan', 35, 'the plan'),
    said('D', 'lunch', 30, 'lunch?'),
  ],
});
const EVERY_ID = ['deploy', 'lunch', 'mine', 'page', 'plan', 'reply'];
const UNREAD = EVERY_ID.filter((id) => id !== 'mine');

const idsIn = async (user, line) => shortIds((await user.json(line)).messages).sort();
const filesIn = (folder) => readdirSync(folder, { recursive: true }).join(' ');

function change(world, id, fields) {
  const found = world.messages.find(({ messageId }) => messageId.endsWith(`.${id}`));
  Object.assign(found, fields);
  world.add([said('A', `after-${id}`, 5, 'news')]);
}

async function connectHost(t, user, ...flags) {
  const client = new Client({ name: 'made-up-host', version: '1' });
  const args = [BIN, 'mcp', ...flags];
  t.after(() => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: user.env, cwd: user.home }));
  return async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
}

test('the demo searches, lists its inbox, and filters with jq', async (t) => {
  const { user, server } = await setUp(t);
  assert.match((await user.ok('chatmcp --demo messages deploy --unread --format table')).stdout, /Ana Silva/);
  assert.ok((await user.json('chatmcp --demo inbox --jq ".messages | length"')) > 0);
  await user.ok('chatmcp --demo export backup');
  assert.ok((await idsIn(user, 'chatmcp messages deploy --archive backup')).length > 0);
  assert.equal(server.requests.length, 0);
});

test('a sign-in is kept in APPDATA, is refreshed, and goes at logout with the cache', async (t) => {
  const oauth = await startOAuthServer();
  t.after(oauth.close);
  const { user } = await setUp(t, { ...office(), accepts: (token) => oauth.live.has(token) });
  Object.assign(user.env, { CHATMCP_TOKEN: '', BROWSER: 'node browser.js' });
  writeFileSync(user.path('client.json'), JSON.stringify(oauth.clientFile()));
  writeFileSync(user.path('browser.js'), 'fetch(process.argv[2])');
  await user.ok('chatmcp auth login --client-file client.json');
  assert.match(filesIn(user.path('Roaming')), /sam@example\.com\.json/);
  oauth.live.clear();
  assert.deepEqual(await idsIn(user, 'chatmcp inbox'), UNREAD);
  await user.ok('chatmcp auth logout');
  assert.doesNotMatch(filesIn(user.home), /sam@example|\.sqlite/);
});

test('messages, read, threads, quota and doctor', async (t) => {
  const { user } = await setUp(t, office());
  assert.deepEqual(await idsIn(user, 'chatmcp messages "café 了解"'), ['deploy']);
  assert.deepEqual(await idsIn(user, 'chatmcp read Ops --since yesterday'), ['deploy', 'mine', 'page', 'reply']);
  const { threads } = await user.json('chatmcp threads deploy --full');
  assert.deepEqual(shortIds(threads[0].messages), ['deploy', 'reply']);
  assert.ok((await user.json('chatmcp quota')).used >= 3);
  await user.ok('chatmcp doctor');
});

test('send takes a pipe, and --once posts once', async (t) => {
  const { user, world } = await setUp(t, office());
  await user.ok('chatmcp send ana@example.com', { input: '\ufeffgrüße\r\nagain\r\n' });
  assert.doesNotMatch(world.messages.at(-1).plaintextBody, /[\r\ufeff]/);
  const line = 'chatmcp send Ops "build 7 & 8 failed" --once --json';
  await user.ok(line);
  assert.equal((await user.json(line)).repeated, true);
  assert.equal(world.messages.filter(({ plaintextBody }) => plaintextBody.includes('failed')).length, 1);
});

test('lists are taken as PowerShell passes them, with spaces for commas', async (t) => {
  const { user, world } = await setUp(t, office());
  const { messages } = await user.json('chatmcp messages lunch --type "dm group" --fields "text sender.email"');
  assert.deepEqual(messages, [{ text: 'lunch?', sender: { email: ANA.email } }]);
  await user.ok('chatmcp send "ana@example.com ben@example.com" hello');
  assert.match(world.messages.at(-1).messageId, /^spaces\/G\//);
  const asked = await user.run('chatmcp ask ana@example.com "Ship it?" --choices "ship wait" --for 1s');
  assert.deepEqual([asked.code, world.messages.length], [2, 7]);
  assert.match(asked.stderr, /PowerShell/);
});

test('the inbox keeps its store in LOCALAPPDATA, and makes a damaged one anew', async (t) => {
  const { user, server } = await setUp(t, office());
  const reads = async () => {
    server.reset();
    assert.deepEqual(await idsIn(user, 'chatmcp inbox'), UNREAD);
    return server.calls('list_messages').length;
  };
  const first = await reads();
  assert.ok((await reads()) < first);

  const [name] = readdirSync(user.path('Local', 'chatmcp', 'facts'));
  const path = user.path('Local', 'chatmcp', 'facts', name);
  // The first page has the schema, so the damage is found only by a statement.
  writeFileSync(path, readFileSync(path).fill(0xff, 4096));
  await reads();
  await reads();
  assert.ok((await reads()) < first);
});

test('done, later and mark undo keep their files in APPDATA', async (t) => {
  const { user, world } = await setUp(t, office());
  const [{ handle }] = (await user.json('chatmcp read ana@example.com --fields handle')).messages;
  assert.deepEqual(await idsIn(user, 'chatmcp waiting'), ['lunch', 'page']);
  // Wine's cmd.exe expands a batch file's arguments twice, and would take the handle for a variable.
  assert.deepEqual(await once(user.start(['done', handle]), 'exit'), [0, null]);
  await user.ok('chatmcp later spaces/A/messages/page.page --until 2d');
  assert.deepEqual(await idsIn(user, 'chatmcp waiting'), []);

  const unread = shortIds(world.unread);
  await user.ok('chatmcp mark read --all');
  assert.deepEqual(world.unread, []);
  await user.ok('chatmcp mark undo');
  assert.deepEqual(shortIds(world.unread), unread);
  assert.match(filesIn(user.path('Roaming', 'chatmcp')), /^(?=.*marks\\\w+\.json)(?=.*tags\\\w+\.json)(?!.*\.lock)/);
});

test('runs side by side lose none of their changes', async (t) => {
  const ids = [...'PQRSTU'];
  const { user } = await setUp(t, {
    conversations: ids.map(direct),
    messages: ids.map((id) => said(id, id, 30, 'well?')),
  });
  await Promise.all(ids.map((id) => user.ok(`chatmcp later spaces/${id}`)));
  assert.deepEqual(await idsIn(user, 'chatmcp later'), ids);
});

test('a file that another program has open is replaced once it lets go, and is otherwise left whole', async (t) => {
  const { user } = await setUp(t, office());
  await user.ok('chatmcp later spaces/D');
  const folder = user.path('Roaming', 'chatmcp', 'tags');
  const held = openSync(join(folder, readdirSync(folder)[0]), 'r');
  const refused = await user.run('chatmcp later spaces/B');
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /Close any program that has the file open/);
  assert.deepEqual([await idsIn(user, 'chatmcp later'), readdirSync(folder).length], [['lunch'], 1]);

  const waiting = user.ok('chatmcp later spaces/B');
  while (!/\.json\.\d/.test(filesIn(folder))) await Promise.race([sleep(10), waiting]);
  await sleep(200);
  closeSync(held);
  await waiting;
  assert.deepEqual(await idsIn(user, 'chatmcp later'), ['lunch', 'plan']);
});

test('watch --exec runs cmd.exe, and its cursor passes a message only after exit 0', async (t) => {
  const { user, world } = await setUp(t, office());
  world.add([said('D', 'odd', 20, '" & echo ran > ran & "%Path%')]);
  writeFileSync(user.path('note.cmd'), '@set CHATMCP_HANDLE>>handles\r\n@node copy.js>>records\r\n');
  writeFileSync(user.path('copy.js'), 'process.stdin.pipe(process.stdout)');
  const watch = 'chatmcp watch --once --since 2h --in ana@example.com --cursor-file cursor --exec';
  assert.equal((await user.run(`${watch} "exit 3"`)).code, 1);
  await user.ok(`${watch} note`);
  await user.ok(`${watch} note`);

  const linesOf = (name) => readFileSync(user.path(name), 'utf8').trim().split(/\r?\n/);
  const records = linesOf('records').map((line) => JSON.parse(line));
  assert.deepEqual(shortIds(records), ['lunch', 'odd']);
  assert.deepEqual(
    linesOf('handles'),
    records.map(({ handle }) => `CHATMCP_HANDLE=${handle}`),
  );
  assert.ok(!existsSync(user.path('ran')));
});

test('mcp serves an agent', async (t) => {
  const { user } = await setUp(t, office());
  const call = await connectHost(t, user);
  assert.match(await call('search', { query: 'deploy' }), /café 了解/);
  assert.match(await call('inbox', {}), /DB down/);
});

test('a later export updates, refreshes, repairs and prunes the files that it has read', async (t) => {
  const { user, world } = await setUp(t, office());
  // Later runs keep the transcripts up to date unasked.
  await user.ok('chatmcp export backup --format markdown');
  const EXPORT = 'chatmcp export backup --json';
  assert.deepEqual(await idsIn(user, 'chatmcp messages --archive backup'), EVERY_ID);

  change(world, 'deploy', { reactionSummaries: [{ emoji: '👍', count: 1 }] });
  assert.equal((await user.json(EXPORT)).updated, 1);
  change(world, 'reply', { plaintextBody: 'fixed' });
  await user.ok(`${EXPORT} --refresh --page-size 2`);
  assert.deepEqual(await idsIn(user, 'chatmcp messages is:edited --archive backup'), ['reply']);

  const path = user.path('backup', 'messages', /ops-\w+\.jsonl/.exec(filesIn(user.path('backup')))[0]);
  writeFileSync(path, readFileSync(path).fill('#', 0, 10));
  assert.equal((await user.json(EXPORT)).messages, 8);
  world.remove('spaces/A/messages/page.page');
  assert.equal((await user.json(`${EXPORT} --refresh --prune`)).pruned, 1);
  assert.doesNotMatch(readFileSync(path, 'utf8'), /looking|DB down/);
  assert.match(readFileSync(path.replace(/messages(.*)jsonl$/, 'transcripts$1md'), 'utf8'), /fixed/);
});

test('a later export keeps the site up to date, and its links lead to files', async (t) => {
  const { user, world } = await setUp(t, office());
  const site = user.path('backup', 'site');
  const pages = () =>
    readdirSync(site, { recursive: true })
      .filter((name) => name.endsWith('.html'))
      .map((name) => pathToFileURL(join(site, name)));
  const allText = () =>
    pages()
      .map((page) => readFileSync(page, 'utf8'))
      .join();
  await user.ok('chatmcp export backup --format html');
  change(world, 'reply', { plaintextBody: 'mended' });
  await user.ok('chatmcp export backup --format html');
  assert.match(allText(), /mended/);
  await user.ok('chatmcp export backup --format html --prune');
  assert.doesNotMatch(allText(), /looking/);

  const links = pages().flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/(?:href|src)="([^":#]+)["#]/g)].map(([, link]) => [link, page]),
  );
  assert.ok(links.length > 0);
  for (const [link, page] of links) assert.ok(!/\\|%5C/.test(link) && existsSync(new URL(link, page)), link);
  assert.match((await user.ok('chatmcp read Ops --archive backup --format html')).stdout, /<html[\s\S]*mended/);
});

test('an index that is of another release, or damaged, is built anew', async (t) => {
  const { user } = await setUp(t, office());
  await user.ok('chatmcp export backup');
  const path = user.path('backup', 'index', 'search.db');
  const layout = /\d+ \d+\.\d+\.\d+/.exec(readFileSync(path, 'latin1'))[0];
  const spoilers = [
    (text) => text.replace(layout, layout.replace(/\d/, '0')),
    (text) => text.replace('lunch', 'lynch'),
  ];
  for (const spoil of spoilers) {
    const spoilt = spoil(readFileSync(path, 'latin1'));
    writeFileSync(path, spoilt, 'latin1');
    const { stdout, stderr } = await user.ok('chatmcp messages lunch --archive backup');
    assert.deepEqual([shortIds(JSON.parse(stdout).messages), stderr], [['lunch'], '']);
    assert.notEqual(readFileSync(path, 'latin1'), spoilt);
  }
});

test('a search that is left open stands in the way of no export, and only delays a prune', async (t) => {
  const many = Array.from({ length: 1000 }, (_, index) => said('A', `m${index}`, 1100 - index, 'long '.repeat(200)));
  const contents = office();
  const { user, world } = await setUp(t, { ...contents, messages: [...many, ...contents.messages] });
  await user.ok('chatmcp export backup');
  // Nobody reads its output, as when it waits for a pager.
  const search = user.start(['messages', '--all', '--archive', 'backup']);
  t.after(() => search.kill());
  await once(search.stdout, 'readable');
  change(world, 'deploy', { plaintextBody: 'no deploy' });
  assert.equal((await user.json('chatmcp export backup --json')).updated, 1);

  // The search has the index open, and the earlier wording must not outlive a prune there.
  const refused = await user.run('chatmcp export backup --prune');
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /Close any program that has the file open/);
  search.kill();
  await once(search, 'exit');
  assert.equal((await user.json('chatmcp export backup --prune --json')).edited, 0);
});

test('an export holds its lock until it is killed', async (t) => {
  const { user, server } = await setUp(t, office());
  const isReading = new Promise((resolve) => server.fail('list_messages', () => new Promise(resolve), 1));
  const holder = user.start(['export', 'backup']);
  t.after(() => holder.kill());
  await isReading;
  const second = await user.run('chatmcp export backup');
  assert.equal(second.code, 6, second.stderr);
  holder.kill();
  await once(holder, 'exit');
  assert.equal((await user.json('chatmcp export backup --json')).messages, EVERY_ID.length);
});

test('long output goes to the pager, or to the screen if there is no such program', async (t) => {
  const { user } = await setUp(t, office());
  writeFileSync(user.path('copy.js'), 'process.stdin.pipe(process.stdout)');
  const terminal = JSON.stringify(fileURLToPath(new URL('terminal.cjs', import.meta.url)));
  const NODE_OPTIONS = `${user.env.NODE_OPTIONS} --require ${terminal}`;
  const shown = async (PAGER) => (await user.ok('chatmcp messages', { env: { NODE_OPTIONS, PAGER } })).stdout;
  assert.doesNotMatch(await shown('node copy.js > paged'), /lunch/);
  assert.match(readFileSync(user.path('paged'), 'utf8'), /lunch[\s\S]*on call/);
  assert.match(await shown('nosuchpager'), /lunch[\s\S]*on call/);
});

test('a command that chatmcp suggests runs in cmd.exe', async (t) => {
  const { user } = await setUp(t, office());
  const { stderr } = await user.run(`chatmcp messages --archive "Ana's R&D (old)"`);
  await user.ok(/`(chatmcp export .*)`/.exec(stderr)[1]);
  assert.ok(existsSync(user.path("Ana's R&D (old)", 'export.json')));

  const hint = await user.ok('chatmcp watch --once --since 1h "R&D <plans>"');
  assert.deepEqual(await idsIn(user, `chatmcp messages ${/--in .*/.exec(hint.stderr)[0]}`), ['plan']);

  const refused = await user.run('chatmcp call search_conversations {pageSize:5}');
  await user.ok(`chatmcp call search_conversations ${/shell: (.*)/.exec(refused.stderr)[1]}`);
});

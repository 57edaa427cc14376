import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, setUp } from '../support/cli.js';
import { message, series, shortIds, space } from '../support/data.js';

const NO_OWN_SQLITE = process.allowedNodeEnvironmentFlags.has('--experimental-sqlite')
  ? ['--no-experimental-sqlite']
  : [];
const [major, minor] = process.versions.node.split('.').map(Number);
const WITH_OWN_SQLITE = { skip: !(major >= 24 || (major === 22 && minor >= 16)) && "needs Node's own SQLite" };
const SEARCH = ['messages', 'text', '--archive', 'out', '-n', '1'];

/** `withoutAddOn` runs a copy of the program that has every package but that one. */
async function installed(t) {
  const rig = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3) });
  const { user } = rig;
  for (const folder of ['bin', 'dist'])
    cpSync(join(ROOT, folder), user.path('copy', folder), {
      recursive: true,
      filter: (path) => !path.endsWith('compiled'),
    });
  mkdirSync(user.path('copy', 'node_modules'));
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => name !== '@photostructure'))
    symlinkSync(join(ROOT, 'node_modules', name), user.path('copy', 'node_modules', name));
  const runner = (flags, bin) => async (args) => {
    const result = await user.spawn(process.execPath, [...flags, bin, ...args]).done;
    assert.equal(result.code, 0, result.stderr);
    return result;
  };
  return {
    ...rig,
    withoutAddOn: runner([], 'copy/bin/chatmcp.js'),
    withAddOnOnly: runner(NO_OWN_SQLITE, join(ROOT, 'bin/chatmcp.js')),
    withNeither: runner(NO_OWN_SQLITE, 'copy/bin/chatmcp.js'),
  };
}

const notesIn = ({ stderr }) => stderr.split('\n').filter((line) => /SQLite|index/i.test(line)).length;

test('with no SQLite, searching and sending work and say nothing of it', async (t) => {
  const { world, withNeither } = await installed(t);
  const found = await withNeither(['messages', 'text']);
  assert.equal(found.json.messages.length, 3);
  const sent = await withNeither(['send', 'Ops', 'hello']);
  assert.deepEqual([world.messages.length, notesIn(found), notesIn(sent)], [4, 0, 0]);
});

test('with no SQLite, export and --archive read the files, and say so once', async (t) => {
  const { user, world, withNeither } = await installed(t);
  assert.equal(notesIn(await withNeither(['export', 'out'])), 1);
  assert.ok(!existsSync(user.path('out', 'index')));
  world.add([message('A', 'new', 500)]);
  assert.equal(notesIn(await withNeither(['export', 'out', '--refresh', '--prune'])), 1);
  const found = await withNeither(SEARCH);
  assert.deepEqual([shortIds(found.json.messages), notesIn(found)], [['new'], 1]);
});

test('an add-on that cannot be loaded counts as none', async (t) => {
  const { user, withNeither } = await installed(t);
  const folder = user.path('copy', 'node_modules', '@photostructure', 'sqlite');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'index.js'), "throw new Error('No native build was found');");
  assert.equal(notesIn(await withNeither(['export', 'out'])), 1);
});

test('an index follows what a run with no SQLite added, and keeps no word that it pruned', async (t) => {
  const { user, world, withNeither } = await installed(t);
  await user.ok(['export', 'out']);
  world.add([message('A', 'new', 500)]);
  await withNeither(['export', 'out']);
  assert.deepEqual(shortIds((await user.ok(SEARCH)).json.messages), ['new']);
  await withNeither(['export', 'out', '--prune']);
  assert.ok(!existsSync(user.path('out', 'index')));
});

test("Node's own SQLite gives no warning, and shares an index with the add-on", WITH_OWN_SQLITE, async (t) => {
  const { user, world, withoutAddOn, withAddOnOnly } = await installed(t);
  const index = () => readFileSync(user.path('out', 'index', 'search.db'));
  const turns = [
    [withoutAddOn, withAddOnOnly],
    [withAddOnOnly, withoutAddOn],
  ];
  for (const [turn, [write, read]] of turns.entries()) {
    world.add([message('A', `new${turn}`, 500 + turn)]);
    assert.equal(notesIn(await write(['export', 'out'])), 0);
    const written = index();
    const { json, stderr } = await read(['messages', `new${turn}`, '--archive', 'out']);
    assert.deepEqual([shortIds(json.messages), stderr], [[`new${turn}`], '']);
    assert.ok(index().equals(written));
  }
});

import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { filesIn, ROOT, setUp } from './support/cli.js';
import { message, space } from './support/data.js';
import { reply } from './support/server.js';

/** A copy of the built program that may be damaged. */
async function installed(t) {
  const { user } = await setUp(t);
  for (const folder of ['bin', 'dist']) {
    cpSync(join(ROOT, folder), user.path('copy', folder), {
      recursive: true,
      filter: (path) => !path.endsWith('compiled'),
    });
  }
  symlinkSync(join(ROOT, 'node_modules'), user.path('copy', 'node_modules'));
  const help = async () => {
    const { code, stdout, stderr } = await user.spawn(process.execPath, ['copy/bin/chatmcp.js', '--help']).done;
    assert.deepEqual([code, stderr], [0, '']);
    return stdout;
  };
  return { help, dist: user.path('copy', 'dist') };
}

test('compiled code that is damaged in any way is not used', async (t) => {
  const { help, dist } = await installed(t);
  const expected = await help();
  const damages = [
    (bytes) => bytes.fill(0, bytes.length >> 1, (bytes.length >> 1) + Math.min(4096, bytes.length >> 2)),
    (bytes) => bytes.subarray(0, bytes.length >> 1),
    () => '',
  ];
  for (const damage of damages) {
    const files = filesIn(join(dist, 'compiled'));
    assert.ok(files.length > 0);
    for (const file of files) writeFileSync(file, damage(readFileSync(file)));
    assert.equal(await help(), expected);
  }
});

test('a bundle that is replaced by one of equal length runs as the new code', async (t) => {
  const { help, dist } = await installed(t);
  await help();
  const main = join(dist, 'main.js');
  writeFileSync(main, readFileSync(main, 'utf8').replaceAll('Examples:', 'Exemples:'));
  assert.match(await help(), /^Exemples:/);
});

test('--verbose stacks name source files and lines', async (t) => {
  const { server, user } = await setUp(t);
  server.fail('search_messages', reply.error('The caller does not have permission'));
  const { stderr } = await user.run(['messages', '--verbose']);
  const [, file, line] = /^ {4}at advise \((src\/service\/advice\.ts):(\d+):\d+\)/m.exec(stderr);
  assert.match(readFileSync(join(ROOT, file), 'utf8').split('\n')[line - 1], /new AppError/);
});

test('the sources run unbundled, and print what the bundle prints', async (t) => {
  const messages = [message('A', 'm', 0, { plaintextBody: '**Hi** 👨‍👩‍👧 https://example.com/a' })];
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')], messages });
  for (const args of [
    ['messages', '--since', '1 March 2026', '--format', 'table'],
    ['--demo', 'read', 'Incidents'],
  ]) {
    const tsx = ['--import', import.meta.resolve('tsx')];
    const { stdout, stderr } = await user.spawn(process.execPath, [...tsx, join(ROOT, 'src/main.ts'), ...args]).done;
    assert.equal(stdout, (await user.ok(args)).stdout, stderr);
  }
});

test('a search to JSON loads no Markdown parser', async (t) => {
  const { user } = await setUp(t, { messages: [message('A', 'm', 0, { plaintextBody: '**Hi**' })] });
  const spy = `const fs = require('node:fs');
    const read = fs.readFileSync;
    fs.readFileSync = (...args) => {
      const content = read(...args);
      if (String(content).includes('chat-(?:user|emoji)')) console.error('parser loaded');
      return content;
    };`;
  writeFileSync(user.path('spy.cjs'), spy);
  const search = (...flags) => user.ok(['messages', 'hi', ...flags], { env: { NODE_OPTIONS: '--require ./spy.cjs' } });
  assert.doesNotMatch((await search()).stderr, /parser loaded/);
  assert.match((await search('--fields', 'text')).stderr, /parser loaded/);
});

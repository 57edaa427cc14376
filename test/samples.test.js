// The output that the docs show under a demo command is what it prints. UPDATE_SAMPLES=1 rewrites it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { fakeClock, User } from './support/cli.js';
import { PAGES } from './support/docs.js';

const SAMPLE = /(?<=```console\n)\$ chatmcp (.*--(?:demo|archive) [^#\n]*)\n((?:(?!```|\$ ).*\n)*)(?=```)/g;
const CUT = '…';
process.env.TZ = 'UTC';

const wordsOf = (line) => line.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^(['"])(.*)\1$/, '$2'));

/** As on a terminal of 80 columns, less the line that says that the demo is made up. */
async function linesOf(user, command) {
  let seen = '';
  const screen = new Writable({
    write(chunk, _encoding, done) {
      seen += chunk;
      done();
    },
  });
  await user.inProcess(wordsOf(command), {
    clock: fakeClock(Date.UTC(2027, 0, 5, 12)),
    env: { COLUMNS: '80', NO_COLOR: '1' },
    stdout: Object.assign(screen, { isTTY: true, columns: 80 }),
    stderr: screen,
  });
  return seen
    .replace(/^Demo: this is.*\n/, '')
    .trimEnd()
    .split('\n');
}

for (const path of PAGES) {
  const page = readFileSync(path, 'utf8');
  const samples = [...page.matchAll(SAMPLE)];
  if (samples.length === 0) continue;
  test(`the output shown in ${basename(path)} is real`, async (t) => {
    const user = new User();
    process.chdir(user.path('.'));
    t.after(() => user.remove());
    await linesOf(user, '--demo inbox');
    const real = [];
    for (const [, command, shown] of samples) {
      const lines = await linesOf(user, command);
      const kept = shown.split('\n').lastIndexOf(CUT);
      real.push(`$ chatmcp ${command}\n${(kept < 0 ? lines : [...lines.slice(0, kept), CUT]).join('\n')}\n`);
    }
    const rewritten = page.replace(SAMPLE, () => real.shift());
    if (process.env.UPDATE_SAMPLES) writeFileSync(path, rewritten);
    else assert.equal(page, rewritten);
  });
}

test('every link between pages leads to a heading, and every table fits 100 columns', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .trim()
      .replaceAll(' ', '-');
  for (const path of PAGES) {
    const page = readFileSync(path, 'utf8');
    for (const [link, file, anchor] of page.matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = file ? join(dirname(path), file) : path;
      assert.ok(existsSync(target), `${link} in ${path}`);
      const anchors =
        anchor &&
        readFileSync(target, 'utf8')
          .match(/^#+ .*/gm)
          .map(anchorOf);
      assert.ok(!anchor || anchors.includes(anchor), `${link} in ${path}`);
    }
    assert.deepEqual(page.match(/^\|.{100,}/gmu), null, path);
  }
});

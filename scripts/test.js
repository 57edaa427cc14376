// Node 20 takes no glob and later versions take no folder, so the test files are listed here.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** More than the cores, since many tests wait for a timer or another process. */
const AT_ONCE = 6;

const isCampaign = (file) => dirname(file) === 'test';

const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .filter((name) => name.endsWith('.test.js') && (filters.length === 0 || filters.some((part) => name.includes(part))))
  .map((name) => join('test', name))
  // The long ones first, so that the processes end at about one time.
  .sort((a, b) => isCampaign(b) - isCampaign(a) || statSync(b).size - statSync(a).size);

// Given no file, Node would run every script under test/, the benchmarks too.
if (files.length === 0) {
  console.error(`No test file has ${filters.join(' or ')} in its path.`);
  process.exit(2);
}

/** Loading and warming up the test server takes seconds, so a few processes share the files among them. */
function sharing(folder, shared) {
  const script = `import { runUnclaimed } from '${new URL('test-worker.js', import.meta.url)}';
await runUnclaimed(${JSON.stringify(folder)}, ${JSON.stringify(shared)});`;
  return Array.from({ length: Math.min(AT_ONCE, shared.length) }, (_, index) => {
    const path = join(folder, `${index}.mjs`);
    writeFileSync(path, script);
    return path;
  });
}

const changesProcess = (file) =>
  /^(process\.env\.\w+ =|Object\.defineProperty\(process)/m.test(readFileSync(file, 'utf8'));
const shared = files.filter((file) => !changesProcess(file));
const folder = mkdtempSync(join(tmpdir(), 'chatmcp-tests-'));
const scripts = [...sharing(folder, shared), ...files.filter(changesProcess)];
// One more than those that share, for the files that need a process of their own.
const flags = ['--import', 'tsx', '--test', '--test-reporter=spec', `--test-concurrency=${AT_ONCE + 1}`];
const { status } = spawnSync(process.execPath, [...flags, ...scripts], {
  stdio: 'inherit',
  env: { ...process.env, TZ: 'UTC' },
});
rmSync(folder, { recursive: true });
process.exit(status ?? 1);

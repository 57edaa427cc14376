// Node 20 takes no glob and later versions take no folder, so the test files are listed here.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** More than the cores, since many tests wait for a timer or another process. */
const AT_ONCE = 4;
/** Loading the test server takes a second, so files share processes. Several rounds of those end at about one time. */
const PROCESSES = 3 * AT_ONCE;

const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .filter((name) => name.endsWith('.test.js') && (filters.length === 0 || filters.some((part) => name.includes(part))))
  .map((name) => join('test', name))
  .sort();

// Given no file, Node would run every script under test/, the benchmarks too.
if (files.length === 0) {
  console.error(`No test file has ${filters.join(' or ')} in its path.`);
  process.exit(2);
}

/** Writes a script for each process, which imports its share of the files. */
function sharing(folder, shared) {
  return Array.from({ length: Math.min(PROCESSES, shared.length) }, (_, index) => {
    const share = shared.filter((_, at) => at % PROCESSES === index);
    const path = join(folder, `${index}.mjs`);
    writeFileSync(path, share.map((file) => `import '${pathToFileURL(resolve(file))}';\n`).join(''));
    return path;
  });
}

const changesProcess = (file) =>
  /^(process\.env\.\w+ =|Object\.defineProperty\(process)/m.test(readFileSync(file, 'utf8'));
const shared = files.filter((file) => !changesProcess(file));
const folder = mkdtempSync(join(tmpdir(), 'chatmcp-tests-'));
const scripts = [...sharing(folder, shared), ...files.filter(changesProcess)];
const flags = ['--import', 'tsx', '--test', '--test-reporter=spec', `--test-concurrency=${AT_ONCE}`];
const { status } = spawnSync(process.execPath, [...flags, ...scripts], {
  stdio: 'inherit',
  env: { ...process.env, TZ: 'UTC' },
});
rmSync(folder, { recursive: true });
process.exit(status ?? 1);

// Node 20 takes no glob and later versions take no folder, so the test files are listed here.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .filter((name) => name.endsWith('.test.js') && (filters.length === 0 || filters.some((part) => name.includes(part))))
  .map((name) => join('test', name));

// Given no file, Node would run every script under test/, the benchmarks too.
if (files.length === 0) {
  console.error(`No test file has ${filters.join(' or ')} in its path.`);
  process.exit(2);
}

const flags = ['--import', 'tsx', '--test', '--test-reporter=spec', '--test-concurrency=3'];
process.exit(spawnSync(process.execPath, [...flags, ...files], { stdio: 'inherit' }).status ?? 1);

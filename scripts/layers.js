// Part of the linter: imports in src/ run downwards. Biome forbids circles of files, and this forbids those of folders.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** Each may import only what stands on a lower line. */
const LAYERS = [
  ['main.ts'],
  ['commands'],
  ['ui', 'server'],
  ['output'],
  ['chat/client.ts'],
  ['chat/doctor', 'chat/presenter.ts'],
  ['chat/backend.ts'],
  ['chat/live', 'chat/read.ts', 'chat/sources', 'chat/waiting', 'chat/export', 'chat/lists.ts', 'chat/count.ts'],
  ['chat/ask'],
  ['chat/watch'],
  ['chat/send', 'chat/threads', 'chat/notifications.ts'],
  ['chat/inbox'],
  ['chat/unread'],
  ['chat/search'],
  ['chat/marks', 'chat/recent'],
  ['chat/names'],
  ['chat/context.ts', 'chat/settings.ts'],
  ['chat/directory', 'chat/config', 'chat/guard.ts', 'chat/thread-starts.ts'],
  ['chat/policy'],
  ['sync', 'archive'],
  ['service'],
  ['paging', 'store', 'auth'],
  ['model', 'mcp'],
  ['base'],
];

/** The displays reach Google and backups only through the client. */
const BEHIND_THE_CLIENT = ['sync', 'archive', 'service', 'mcp'];
const BARRED = {
  commands: BEHIND_THE_CLIENT,
  ui: [...BEHIND_THE_CLIENT, 'auth', 'store'],
  server: [...BEHIND_THE_CLIENT, 'auth', 'store'],
  output: [...BEHIND_THE_CLIENT, 'auth', 'store', 'chat'],
};

const partOf = (path) => path.split('/', path.startsWith('chat/') ? 2 : 1).join('/');
const depthOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

function faultsIn(path) {
  const part = partOf(path);
  if (depthOf(part) < 0) return [`src/${path}: add ${part} to the layers`];
  const imports = readFileSync(`src/${path}`, 'utf8').matchAll(/(?:from |import\()'(\.[^']+\.ts)'/g);
  const targets = [...imports].map(([, name]) => partOf(posix.join(posix.dirname(path), name)));
  const isAllowed = (target) => depthOf(target) > depthOf(part) && !BARRED[part]?.includes(target.split('/')[0]);
  return targets
    .filter((target) => target !== part && !isAllowed(target))
    .map((target) => `src/${path} may not import ${target}`);
}

const paths = readdirSync('src', { recursive: true }).map((path) => path.replaceAll('\\', '/'));
const faults = paths.filter((path) => path.endsWith('.ts')).flatMap(faultsIn);
for (const fault of faults) console.error(`${fault}. See scripts/layers.js.`);
process.exitCode = faults.length > 0 ? 1 : 0;

// Installs the development dependencies if they are missing, then builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

if (!existsSync(new URL('node_modules/esbuild', root))) {
  // During a global install from git, npm passes its own settings down to this script.
  execSync('npm ci --global=false --include=dev --ignore-scripts --dry-run=false', {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');

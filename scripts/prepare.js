// Installs the development dependencies if they are missing, then builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

// npm prepares a git dependency with an `npm install` that inherits --global. Without --install-links, that links the
// command to a temporary clone which is then deleted.
const { npm_config_global, npm_config_install_links, _PACOTE_NO_PREPARE_: isFromGit } = process.env;
if (isFromGit && npm_config_global === 'true' && npm_config_install_links !== 'true') {
  console.error('To install chatmcp globally from git, add --install-links to the npm command.');
  process.exit(1);
}

if (!existsSync(new URL('node_modules/esbuild', root))) {
  // During a global install from git, npm passes its own settings down to this script.
  // Its warnings are left out: pi-tui asks for Node 22, though the parts that we bundle run on Node 20.
  execSync('npm ci --global=false --include=dev --include=optional --ignore-scripts --dry-run=false --loglevel=error', {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');

// A person on Windows, who types commands into cmd.exe. Every run gets a loopback endpoint and folders of its own.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startServer, TOKEN } from '../support/server.js';

export const BIN = join(process.env.CHATMCP_INSTALLED, 'node_modules', 'chatmcp', 'bin', 'chatmcp.js');

class User {
  home = mkdtempSync(join(tmpdir(), 'Zoë Müller '));

  constructor(endpoint) {
    const { SystemRoot, ComSpec, PATHEXT, NODE_OPTIONS = '' } = process.env;
    this.env = {
      SystemRoot,
      ComSpec,
      PATHEXT,
      NODE_OPTIONS,
      Path: [dirname(process.execPath), dirname(ComSpec)].join(';'),
      USERPROFILE: this.home,
      APPDATA: this.path('Roaming'),
      LOCALAPPDATA: this.path('Local'),
      CHATMCP_ENDPOINT: endpoint,
      CHATMCP_TOKEN: TOKEN,
    };
    // The one that npm writes jumps to a missing label, where Wine's cmd.exe stops.
    writeFileSync(this.path('chatmcp.cmd'), `@node "${BIN}" %*\r\n`);
  }

  path(...parts) {
    return join(this.home, ...parts);
  }

  /** With no shell between, so that the process can be killed. */
  start(args) {
    return spawn(process.execPath, [BIN, ...args], { env: this.env, cwd: this.home });
  }

  async run(line, { env, input } = {}) {
    const child = spawn(line, { shell: true, env: { ...this.env, ...env }, cwd: this.home, timeout: 120_000 });
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { code, stdout, stderr };
  }

  async ok(line, options) {
    const result = await this.run(line, options);
    assert.equal(result.code, 0, `${line}\n${result.stderr}`);
    return result;
  }

  async json(line, options) {
    return JSON.parse((await this.ok(line, options)).stdout);
  }
}

export async function setUp(t, contents) {
  const server = await startServer(contents);
  t.after(() => server.close());
  return { server, world: server.world, user: new User(server.url) };
}

// Runs the real program. Every run gets a loopback endpoint and a home of its own, so none can reach Google.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { realClock } from '../../src/base/system.ts';
import { shellWord } from '../../src/base/text.ts';
import { IS_FULL } from './length.js';
import { startServer, TOKEN } from './server.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin', 'chatmcp.js');
export const CHATMCP = [process.execPath, BIN].map(shellWord).join(' ');
const NOWHERE = 'http://127.0.0.1:9/mcp/v1';

export const has = (program, flag = '--version') => spawnSync(program, [flag]).status === 0;
/** Test options that skip where a program is missing. */
export const needs = (...programs) => ({
  skip: !programs.every((program) => has(program)) && `needs ${programs.join(' and ')}`,
});
export const needsTerminal = needs('script');

export const filesIn = (folder) =>
  (statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder, { recursive: true }) : [])
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

function outcome(code, stdout, stderr) {
  return {
    code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
    get lines() {
      return stdout.split('\n').slice(0, -1);
    },
  };
}

/** A clock that jumps instead of waiting. `onSleep` runs after each jump. */
export function fakeClock(startMs = Date.now()) {
  const clock = {
    ms: startMs,
    waits: [],
    now: () => clock.ms,
    async sleep(ms, signal) {
      const until = clock.ms + ms;
      await new Promise(setImmediate);
      clock.waits.push(ms);
      clock.ms = Math.max(clock.ms, until);
      await clock.onSleep?.();
      signal.throwIfAborted();
    },
  };
  return clock;
}

/** Runs side by side need a process each, since they share locks and the working folder. */
let isRunningHere = false;

/** Node itself reads these variables, and another program would write to our own streams. */
function needsOwnProcess(args, env) {
  const isForNode = Object.keys(env).some((name) => name.startsWith('NODE_')) || env.TZ !== process.env.TZ;
  return isForNode || args.some((word) => ['--exec', '--edit', 'mcp', 'ui', 'login', 'open'].includes(word));
}

export class User {
  constructor(endpoint = NOWHERE, env = {}) {
    this.home = mkdtempSync(join(tmpdir(), 'chatmcp-test-'));
    this.env = {
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      HOME: this.home,
      XDG_CONFIG_HOME: join(this.home, 'config'),
      XDG_CACHE_HOME: join(this.home, 'cache'),
      CHATMCP_ENDPOINT: endpoint,
      CHATMCP_TOKEN: TOKEN,
      BROWSER: 'true',
      PAGER: '',
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
      TZ: 'UTC',
      ...env,
    };
  }

  path(...parts) {
    return join(this.home, ...parts);
  }

  /** Writes config.toml. */
  configure(text) {
    mkdirSync(this.path('config', 'chatmcp'), { recursive: true });
    writeFileSync(this.path('config', 'chatmcp', 'config.toml'), text);
  }

  remove() {
    this.beforeRemoving?.();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 3 });
  }

  /** In a session of its own, so that it has no controlling terminal even when the tests do. */
  spawn(program, args, { env, input, keepInput, limitMs = 60_000 } = {}) {
    const child = spawn(program, args, {
      env: { ...this.env, ...env },
      cwd: this.home,
      detached: true,
    });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
        child.emit('output');
      });
    }
    child.stdin.on('error', () => {});
    if (!keepInput) child.stdin.end(input);
    // The whole group, since a shell's children would keep the pipes open.
    const hang = setTimeout(() => process.kill(-child.pid, 'SIGKILL'), limitMs);
    const done = once(child, 'close')
      .then(([code, signal]) => outcome(code ?? signal, seen.stdout, seen.stderr))
      .finally(() => clearTimeout(hang));
    async function waitFor(pattern) {
      for (;;) {
        const match = pattern.exec(seen.stdout + seen.stderr);
        if (match) return match;
        const ended = await Promise.race([once(child, 'output').then(() => false), done]);
        assert.ok(
          !ended || pattern.test(seen.stdout + seen.stderr),
          `ended without ${pattern}:\n${seen.stdout}${seen.stderr}`,
        );
      }
    }
    return { child, done, waitFor };
  }

  start(args, options) {
    return this.spawn(process.execPath, [BIN, ...args], options);
  }

  /** Starting Node is most of a command's time, so a quick run does without where it can. */
  async run(args, options = {}) {
    if (IS_FULL || isRunningHere || needsOwnProcess(args, { ...this.env, ...options.env }))
      return this.start(args, options).done;
    isRunningHere = true;
    process.chdir(this.home);
    try {
      return await this.inProcess(args, { ...options, clock: realClock });
    } finally {
      process.chdir(ROOT);
      isRunningHere = false;
    }
  }

  /** Runs, and insists on success. */
  async ok(args, options) {
    const result = await this.run(args, options);
    assert.equal(result.code, 0, result.stderr);
    return result;
  }

  shell(script, options) {
    return this.spawn('bash', ['-o', 'pipefail', '-c', `chatmcp() { ${CHATMCP} "$@"; }\n${script}`], options).done;
  }

  /** A shell command under a pseudo-terminal. All that the screen gets arrives as stdout. */
  terminal(command, { columns = 80, rows = 50, env, limitMs } = {}) {
    const script = `stty cols ${columns} rows ${rows}; ${command.replaceAll('chatmcp ', `${CHATMCP} `)}`;
    return this.spawn('script', ['-qefc', script, '/dev/null'], {
      env: { SHELL: '/bin/sh', ...env },
      keepInput: true,
      limitMs,
    });
  }

  /** The same entry point without a new process, for tests that move the clock or need many runs. */
  async inProcess(
    args,
    { env, input = '', clock = fakeClock(), stdout, stderr, interrupt = new AbortController().signal } = {},
  ) {
    const { main } = createRequire(import.meta.url)('../../bin/load.js');
    const seen = { stdout: '', stderr: '' };
    const capture = (name) =>
      new Writable({
        write(chunk, _encoding, done) {
          seen[name] += chunk;
          done();
        },
      });
    const code = await main(args, {
      env: { ...this.env, ...env },
      stdin: Readable.from([Buffer.from(input)]),
      stdout: stdout ?? capture('stdout'),
      stderr: stderr ?? capture('stderr'),
      clock,
      interrupt,
    });
    return outcome(code, seen.stdout, seen.stderr);
  }
}

/** A server and a user of it, both gone when the test ends. */
export async function setUp(t, options, env) {
  const server = await startServer(options);
  const user = new User(server.url, env);
  t.after(() => {
    server.close();
    user.remove();
  });
  return { server, user, world: server.world };
}

/** Asserts the exit code, and that stderr says each of these things without a stack trace. */
export function assertFails(result, code, ...patterns) {
  assert.equal(result.code, code, result.stderr);
  for (const pattern of patterns) assert.match(result.stderr, pattern);
  assert.doesNotMatch(result.stderr, /^\s+at .*:\d+/m);
}

/** Each command's help, found by following the lists of commands from the top. */
export async function helpPages(user, path = []) {
  const { stdout } = await user.inProcess([...path, '--help']);
  const names = (stdout.split('\nCommands:\n')[1] ?? '').match(/(?<=^ {2})(?!help\b)[a-z]+/gm) ?? [];
  return [[path, stdout], ...(await Promise.all(names.map((name) => helpPages(user, [...path, name])))).flat()];
}

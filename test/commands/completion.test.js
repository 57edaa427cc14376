import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN, has, setUp } from '../support/cli.js';
import { message, space } from '../support/data.js';

const NAMES = ['Release Train', `Odd: $(touch x) 'a' "b" !c`, '🔥 Incidents'];

/** What is typed, with a tab at each ⇥, and the words that the program should then get. */
const CASES = [
  ['mes⇥--unr⇥--format mark⇥', ['messages', '--unread', '--format', 'markdown']],
  ['read Rel⇥', ['read', NAMES[0]]],
  ['read "Release T⇥', ['read', NAMES[0]]],
  ['read Inc⇥', ['read', NAMES[2]]],
  ['--json messages --in Od⇥', ['--json', 'messages', '--in', NAMES[1]]],
  ['read "Od⇥', ['read', NAMES[1]]],
  ['messages --type=gr⇥', ['messages', '--type=group']],
  ['messages --from ana@e⇥', ['messages', '--from', 'ana@example.com']],
  ['auth logi⇥--client-file secr⇥', ['auth', 'login', '--client-file', 'secret.json']],
];

const SHELLS = {
  bash: ['bash --norc', 'eval "$(chatmcp completion bash)"'],
  zsh: ['zsh -f', 'autoload -U compinit; compinit -u; eval "$(chatmcp completion zsh)"'],
  fish: ['fish --no-config', 'chatmcp completion fish | source'],
};

for (const [shell, [start, install]] of Object.entries(SHELLS)) {
  test(`completes in a real ${shell}, with no request`, {
    skip: !(has(shell) && has('tmux', '-V')) && `needs ${shell} and tmux`,
  }, async (t) => {
    const { server, user } = await setUp(t, {
      conversations: NAMES.map((name, index) => space(`S${index}`, name)),
      messages: [message('S0', 'm', 0)],
    });
    await user.ok(['messages']);
    server.reset();

    // A stand-in that records the words of a finished command line, and leaves completion to the real program.
    mkdirSync(user.path('bin'));
    symlinkSync(BIN, user.path('bin', 'real'));
    const recorder = `#!/bin/sh\ncase $1 in __complete|completion) exec real "$@" ;; esac\nprintf '%s\\t' "$@" >> typed; echo >> typed\n`;
    writeFileSync(user.path('bin', 'chatmcp'), recorder, { mode: 0o755 });
    for (const name of ['typed', 'secret.json']) writeFileSync(user.path(name), '');

    const env = { ...user.env, HISTFILE: '/dev/null', PATH: `${user.path('bin')}:${user.env.PATH}` };
    const tmux = (...args) =>
      execFileSync('tmux', ['-S', user.path('tmux'), '-f', '/dev/null', ...args], {
        env,
        cwd: user.home,
        encoding: 'utf8',
      });
    const typed = () => readFileSync(user.path('typed'), 'utf8').split('\t\n').slice(0, -1);
    async function enter(line) {
      const before = typed().length;
      tmux('send-keys', '-l', `${line.replaceAll('⇥', '\t')}\r`);
      for (let tries = 0; typed().length === before; tries++) {
        assert.ok(tries < 500, tmux('capture-pane', '-p'));
        await sleep(30);
      }
      return typed().at(-1).split('\t');
    }

    tmux('new-session', '-d', '-x', '150', ...start.split(' '));
    try {
      await enter(`${install}; chatmcp ready`);
      for (const [keys, words] of CASES) assert.deepEqual(await enter(`chatmcp ${keys}`), words, keys);
    } finally {
      tmux('kill-server');
    }
    assert.equal(server.requests.length, 0);
  });
}

test('saved searches are offered only where a query is taken', async (t) => {
  const { user } = await setUp(t);
  user.configure('[searches]\nbens = "from:ben@example.com"');
  const offered = async (line) => (await user.ok(['__complete', 'fish', '--', line])).stdout;
  assert.match(await offered('chatmcp messages se'), /search:bens/);
  assert.doesNotMatch(await offered('chatmcp conversations se'), /search:bens/);
});

// The real program on a pseudo-terminal, with xterm.js as the screen.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import unicode from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';

export const KEYS = {
  enter: '\r',
  escape: '\x1b',
  tab: '\t',
  down: '\x1b[B',
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 96),
};

export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** Empty once the process has gone. */
function aboutProcess(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The IDs of what a process has started, and of what those have. Parents come first. */
function descendantsOf(root) {
  const all = readdirSync('/proc').map(Number).filter(Boolean);
  const parents = new Map(all.map((pid) => [pid, Number(/^PPid:\s+(\d+)/m.exec(aboutProcess(pid, 'status'))?.[1])]));
  const family = [root];
  for (const parent of family) family.push(...all.filter((pid) => parents.get(pid) === parent));
  return family.slice(1);
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Runs a shell command. `t` ends it with the test. */
export async function openTerminal(t, user, command, { columns = 100, rows = 30, env, limitMs } = {}) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  // By default it takes emoji for narrow, as no current terminal does.
  terminal.loadAddon(new unicode.Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  const { child, done } = user.terminal(`tty > tty; ${command}`, { columns, rows, env, limitMs });
  const device = () => readFileSync(user.path('tty'), 'utf8').trim();
  const events = new EventEmitter();
  const lineOf = (row) => terminal.buffer.active.getLine(terminal.buffer.active.baseY + row).translateToString(true);
  const screen = {
    terminal,
    output: child.stdout,
    /** All that the program has written. */
    raw: '',
    bells: 0,
    title: '',
    get lines() {
      return Array.from({ length: terminal.rows }, (_, row) => lineOf(row));
    },
    get text() {
      return screen.lines.join('\n');
    },
    /** The lines that the cursor's mark stands beside. */
    get selected() {
      return screen.lines.flatMap((line) => line.split('▌')[1] ?? []).join('\n');
    },
    /** Of the program, and not of the shell around it. */
    get pid() {
      return descendantsOf(child.pid).findLast((pid) => aboutProcess(pid, 'cmdline').includes('chatmcp.js\0'));
    },
    write: (data) => child.stdin.write(data),
    /** Resolves once a pattern is on the screen, or a test holds. */
    async until(wanted, ms = 15_000) {
      const signal = AbortSignal.timeout(ms);
      const tick = setInterval(() => events.emit('drawn'), 100);
      try {
        while (!(wanted.test ? wanted.test(screen.text) : wanted())) {
          await once(events, 'drawn', { signal }).catch(() => assert.fail(`Never saw ${wanted} in:\n${screen.text}`));
        }
      } finally {
        clearInterval(tick);
      }
    },
    /** One by one, as a person does, and each only when the one before has been answered. */
    async press(...keys) {
      for (const key of keys) {
        const answered = once(child.stdout, 'data');
        // Esc goes as in the kitty protocol. A plain one needs a pause after it, which another frame could cut short.
        screen.write(key === KEYS.escape ? '\x1b[27u' : key);
        await Promise.race([answered, done]);
        await new Promise((resolve) => terminal.write('', resolve));
      }
    },
    resize(cols, height) {
      terminal.resize(cols, height);
      execFileSync('stty', ['-F', device(), 'cols', String(cols), 'rows', String(height)]);
    },
    async ended() {
      const { code } = await done;
      await new Promise((resolve) => terminal.write('', resolve));
      return code;
    },
    quit() {
      screen.write('q');
      return screen.ended();
    },
  };
  terminal.onData(screen.write);
  terminal.onBell(() => screen.bells++);
  terminal.onTitleChange((title) => {
    screen.title = title;
  });
  let pending = '';
  child.stdout.on('data', (text) => {
    screen.raw += text;
    pending += text;
    // A frame is shown whole, as its marks ask.
    if (pending.lastIndexOf('\x1b[?2026h') > pending.lastIndexOf('\x1b[?2026l')) return;
    terminal.write(pending, () => events.emit('drawn'));
    pending = '';
  });
  // Left to notice that its terminal has gone, the program would write into a home that is being removed.
  function end() {
    // The ID of a child that has ended may be another process's by now.
    if (child.exitCode !== null || child.signalCode !== null) return;
    for (const pid of descendantsOf(child.pid)) kill(pid);
    child.kill('SIGKILL');
  }
  user.beforeRemoving = end;
  t.after(end);
  await screen.until(() => screen.raw !== '');
  return screen;
}

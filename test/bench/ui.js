// The full-screen client, on a pseudo-terminal, with 300 conversations and 100 ms a request.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { count, shellWord } from '../../src/base/text.ts';
import { at, history, SAM, START_MS } from '../support/data.js';
import { KEYS, openTerminal } from '../support/emulator.js';
import { busyDay } from '../support/simulation.js';
import { medians, printTable, ratio, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);
const SIZE = { columns: 160, rows: 45 };
const HOUR_MS = 3_600_000;
const SPEED = 400;
const NODE = shellWord(process.execPath);
const here = (name) => shellWord(fileURLToPath(new URL(name, import.meta.url)));
const unending = { after() {} };
const workday = (burst) => busyDay(SEED, { hours: 8, burst, conversations: 300, mentions: 0.02 });

/** The server at a moment of that day, with the last hour unread. */
function stoppedAt(server, hour) {
  server.world = workday(5);
  server.world.now = () => START_MS + hour * HOUR_MS;
  server.world.readUpTo(at((hour - 1) * 3600));
}

async function timeToSee(user, command, pattern) {
  const start = performance.now();
  const { child, done, waitFor } = user.terminal(command, SIZE);
  await waitFor(pattern);
  const ms = performance.now() - start;
  child.stdin.write('q');
  await done;
  return { ms };
}

async function starting(server, user) {
  stoppedAt(server, 12);
  const times = await medians({
    empty: () => timeToSee(user, `${NODE} -e 'process.stdout.write("ready")'`, /ready/),
    frame: () => timeToSee(user, 'chatmcp ui', /Loading/),
  });
  const rows = [
    ['The first frame', `${times.frame.toFixed(0)} ms, ${ratio(times.frame, times.empty)} an empty script`],
  ];
  for (const cache of ['an empty cache', 'names and facts cached']) {
    if (cache === 'an empty cache') rmSync(user.path('cache'), { recursive: true, force: true });
    server.reset();
    const screen = await openTerminal(unending, user, 'chatmcp ui', SIZE);
    await screen.until(/Inbox {2}\d+ unread/);
    const shown = server.requests.length;
    for (let made = 0; made < server.requests.length; await sleep(3000)) made = server.requests.length;
    const [, unread] = /Inbox {2}(\d+)/.exec(screen.text);
    rows.push([
      `An inbox of ${unread}, with ${cache}`,
      `${shown} requests; ${server.requests.length} once all is quiet`,
    ]);
    await screen.quit();
  }
  return rows;
}

async function keys(server, user) {
  server.world.add(history(SEED, 10_000, ['S1']).map((one) => ({ ...one, messageId: `${one.messageId}x` })));
  server.latencyMs = 0;
  const screen = await openTerminal(unending, user, 'chatmcp ui spaces/S1', SIZE);
  await screen.until(() => /%\w{6}/.test(screen.selected));
  while (server.calls('list_messages').length < 200 || /Earlier messages/.test(screen.text)) {
    await screen.press('g');
    await sleep(15);
  }
  server.latencyMs = 100;
  const kinds = { '`j`': ['j'], 'A page down': [' '], '`g` and `G`': ['G', 'g'], 'A letter in the editor': ['a'] };
  const rows = [];
  for (const [name, pressed] of Object.entries(kinds)) {
    if (pressed[0] === 'a') await screen.press('i');
    const times = [];
    for (let turn = 0; turn < 200; turn++) {
      await sleep(15);
      const [answered, start] = [once(screen.output, 'data'), performance.now()];
      screen.write(pressed[turn % pressed.length]);
      await answered;
      times.push(performance.now() - start);
    }
    times.sort((a, b) => a - b);
    rows.push([
      `${name}, among 10,000 messages`,
      `${times[100].toFixed(1)} ms; 95 in 100 within ${times[190].toFixed(1)} ms`,
    ]);
  }

  await screen.press(KEYS.escape, '\x1b[O');
  await sleep(10_000);
  const { pid } = screen;
  const cpuMs = () => Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
  const [before, requests] = [cpuMs(), server.requests.length];
  await sleep(10_000);
  rows.push([
    'Ten seconds with no key',
    `${(cpuMs() - before).toFixed(1)} ms of CPU, with ${count(server.requests.length - requests, 'request')}`,
  ]);
  await screen.press('q', 'y');
  return rows;
}

/** What the user does in each minute of the day. */
const HABITS = {
  'Left in the background': (minute) => (minute === 0 ? ['\x1b[O'] : []),
  'Triage each half hour': (minute) =>
    [['\x1b[I', 'n'], ['n'], ['r', 'On it', '\r'], ['\x1b[27u', 'n'], ['m'], ['\x1b[O']][minute % 30] ?? [],
  'A key each minute': (minute) => [minute === 15 ? 'n' : 'G'],
};

function day(habit, burst) {
  return withServer({ bare: true }, async (server, user) => {
    const [fromMs, atMs] = [START_MS + 8 * HOUR_MS - 600_000, Date.now() + 300];
    const now = () => Math.round(fromMs + (Date.now() - atMs) * SPEED);
    server.world = Object.assign(workday(burst), { now });
    server.world.readUpTo(at(0));
    user.configure('[notify]\nwhen = "is:mention"\nexec = "echo >> ../../paged"');
    const env = { SPEED, FROM_MS: fromMs, AT_MS: atMs, PEAK_FILE: user.path('peak') };
    const screen = await openTerminal(
      unending,
      user,
      `${NODE} -r ${here('peak-memory.cjs')} ${here('../support/with-clock.cjs')} ui`,
      { ...SIZE, env, limitMs: 300_000 },
    );
    for (let minute = 0; minute < 490; minute++) {
      await sleep(Math.max(0, (fromMs + minute * 60_000 - now()) / SPEED));
      for (const key of HABITS[habit](minute)) screen.write(key);
    }
    // The last mentions may be a poll away.
    await sleep((20 * 60_000) / SPEED);
    assert.equal(await screen.quit(), 0);
    const mentions = server.world.messages.filter(
      (one) => one.sender !== SAM && one.plaintextBody.includes(SAM.userId),
    );
    const peak = Number(readFileSync(user.path('peak'), 'utf8')) / 1024;
    const paged = readFileSync(user.path('paged'), 'utf8').length;
    return [habit, burst > 1 ? 'exchanges' : 'scattered', peak.toFixed(0), `${paged} of ${mentions.length}`];
  });
}

export async function ui() {
  const rows = await withServer({ latencyMs: 100 }, async (server, user) => [
    ...(await starting(server, user)),
    ...(await keys(server, user)),
  ]);
  printTable(`\`ui\` at 160 by 45 (seed ${SEED})`, ['', 'Measured'], rows);
  const days = [];
  for (const burst of [5, 1]) days.push(...(await Promise.all(Object.keys(HABITS).map((habit) => day(habit, burst)))));
  printTable(
    'Eight hours of `ui`, with 2,000 messages',
    ['The user', 'Messages', 'Peak MiB', '`exec` runs for mentions'],
    days,
  );
}

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertFails, CHATMCP, setUp } from '../support/cli.js';
import { series, space } from '../support/data.js';

const EXPORT = ['export', 'out'];
const ON_LINUX = { skip: !existsSync('/proc/self/stat') && 'needs /proc' };

/** An export that `start` begins, and that then waits for an answer which never comes. */
async function holding(t, start = (user) => user.start(EXPORT)) {
  const { server, user } = await setUp(t, { conversations: [space('A', 'Ops')], messages: series('A', 3) });
  const isReading = new Promise((resolve) => server.fail('list_messages', () => new Promise(resolve), 1));
  const holder = start(user);
  t.after(() => holder.child.kill('SIGKILL'));
  await isReading;
  return { user, holder, name: locksOf(user)[0] };
}

const locksOf = (user) => readdirSync(user.path('out')).filter((name) => name.startsWith('.lock-'));

function silence(path, minutes) {
  const then = new Date(Date.now() - minutes * 60_000);
  utimesSync(path, then, then);
}

test('a run that is suspended for days keeps its lock', ON_LINUX, async (t) => {
  const { user, holder, name } = await holding(t);
  holder.child.kill('SIGSTOP');
  silence(user.path('out', name), 5000);
  assertFails(
    await user.run(EXPORT),
    6,
    new RegExp(`Another export is running in out \\(process ${holder.child.pid}\\)`),
  );
  assert.deepEqual(locksOf(user), [name]);
});

test("a process that has got a killed run's ID does not hold its lock", ON_LINUX, async (t) => {
  const { user, holder, name } = await holding(t);
  holder.child.kill('SIGKILL');
  await holder.done;
  renameSync(user.path('out', name), user.path('out', name.replace(holder.child.pid, process.pid)));
  await user.ok(EXPORT);
  assert.deepEqual(locksOf(user), []);
});

test('a killed run that its parent has not waited for does not hold its lock', ON_LINUX, async (t) => {
  const script = `${CHATMCP} export out & exec sleep 60`;
  const { user, name } = await holding(t, (user) => user.spawn('sh', ['-c', script]));
  const pid = Number(name.split('-')[1]);
  process.kill(pid, 'SIGKILL');
  while (!readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ')) await new Promise(setImmediate);
  await user.ok(EXPORT);
});

test("where a process's start is not known, its lock holds until it has been silent for an hour", async (t) => {
  const { user, name } = await holding(t);
  const path = user.path('out', name.replace(/_\d+$/, '').replace(/\d+/, process.pid));
  renameSync(user.path('out', name), path);
  silence(path, 59);
  assertFails(await user.run(EXPORT), 6, /Another export is running/);
  silence(path, 61);
  await user.ok(EXPORT);
});

test("on a shared disk, another machine's lock holds until it has been silent for a minute", async (t) => {
  const { user } = await setUp(t, { conversations: [space('A', 'Ops')] });
  const path = user.path('out', '.lock-99999999-0123abcd_5');
  mkdirSync(user.path('out'));
  writeFileSync(path, '');
  assertFails(await user.run(EXPORT), 6, /process 99999999 on another machine/);
  silence(path, 2);
  await user.ok(EXPORT);
});

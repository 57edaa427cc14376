import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { Ledger, ledgerFiles } from '../../src/store/ledger.ts';
import { fakeClock, filesIn, User } from '../support/cli.js';
import { START_MS, seeded } from '../support/data.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

function machine(t) {
  const user = new User();
  t.after(() => user.remove());
  const clock = fakeClock(START_MS);
  const open = () => new Ledger(clock, {}, ledgerFiles(user.env, clock, new URL(user.env.CHATMCP_ENDPOINT)));
  return { user, clock, open };
}

test('over weeks, ledgers that stay open agree with a plain list of times', (t) => {
  const { clock, open } = machine(t);
  const random = seeded(1);
  const ledgers = [open(), open(), open()];
  const pick = () => ledgers[Math.floor(random() * 3)];
  const [requests, quick] = [[], []];
  const recent = (times) => times.filter((ms) => ms > clock.ms - DAY);
  for (let step = 0; step < 600; step++) {
    clock.ms += Math.floor(random() * 2 * HOUR);
    const writer = pick();
    writer.noteRequest();
    writer.noteRequest();
    requests.push(clock.ms, clock.ms);
    if (random() < 0.3) {
      writer.noteQuick(2);
      quick.push(clock.ms, clock.ms);
    }
    if (random() < 0.1) {
      const realMs = clock.ms;
      clock.ms += Math.floor((random() - 0.5) * 100 * DAY);
      assert.ok(pick().used >= 0);
      clock.ms = realMs;
    }

    const reader = pick();
    assert.deepEqual([reader.used, reader.quickUsed], [recent(requests).length, recent(quick).length]);
    const goal = Math.floor(random() * 60);
    const waitMs = reader.msUntilUsedFallsTo(goal);
    const usedAfter = (ms) => requests.filter((atMs) => atMs > clock.ms + ms - DAY).length;
    assert.ok(usedAfter(waitMs) <= goal);
    assert.ok(waitMs === 0 || usedAfter(waitMs - 1) > goal);
  }
});

test('it reads only what is new, waits for a line to end, and goes on when the cache is emptied', (t) => {
  const { user, open } = machine(t);
  const ledger = open();
  ledger.noteRequest();
  assert.equal(ledger.used, 1);
  const [file] = filesIn(user.path('cache'));
  const line = readFileSync(file, 'utf8');
  writeFileSync(file, ' '.repeat(line.length));
  appendFileSync(file, line.slice(0, 9));
  assert.equal(ledger.used, 1);
  appendFileSync(file, line.slice(9));
  assert.equal(ledger.used, 2);

  rmSync(user.path('cache'), { recursive: true });
  ledger.noteRequest();
  assert.deepEqual([ledger.used, open().used], [3, 1]);
});

test('a pause reaches ledgers that are open, and stays in memory if it cannot be written', async (t) => {
  const { user, clock, open } = machine(t);
  const [one, other] = [open(), open()];
  await one.pause(HOUR);
  clock.ms += 1000;
  assert.equal(other.pausedMs, HOUR - 1000);
  await other.endPause();
  assert.equal(one.pausedMs, 0);

  clock.ms += 30 * DAY;
  await one.pause(HOUR);
  clock.ms -= 30 * DAY;
  assert.equal(one.pausedMs, 0);

  rmSync(user.path('cache'), { recursive: true });
  writeFileSync(user.path('cache'), 'not a folder');
  await one.pause(HOUR);
  assert.deepEqual([one.pausedMs, other.pausedMs], [HOUR, 0]);
});

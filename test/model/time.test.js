import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { formatInstant, parseInstant } from '../../src/base/time.ts';
import { parseDuration, parseTime } from '../../src/model/time-input.ts';
import { assertFails, fakeClock, setUp } from '../support/cli.js';

process.env.TZ = 'America/Los_Angeles';

/** Wednesday 4 March 2026, 18:00 in Los Angeles, when it is already Thursday in UTC. */
const NOW = Date.parse('2026-03-05T02:00:00Z');
const read = async (text, edge = 'since', now = NOW) => formatInstant(await parseTime(text, edge, now));

test('--since today is right in Los Angeles at 18:00, and on the days that the clocks change', async (t) => {
  const { user } = await setUp(t);
  const days = [
    ['2026-03-05T02:00:00Z', '2026-03-04T07:59:59.999Z', '2026-03-05T08:00:00Z'],
    ['2026-03-09T01:00:00Z', '2026-03-08T07:59:59.999Z', '2026-03-09T07:00:00Z'],
    ['2026-11-02T02:00:00Z', '2026-11-01T06:59:59.999Z', '2026-11-02T08:00:00Z'],
  ];
  for (const [now, startTime, endTime] of days) {
    const result = await user.inProcess(['messages', '--since', 'today', '--until', 'today', '--dry-run'], {
      clock: fakeClock(Date.parse(now)),
    });
    assert.deepEqual(result.json.arguments.searchParameters, { startTime, endTime });
  }
});

test('reads the forms that people type', async () => {
  const forms = {
    '2026-03-01': '2026-03-01T08:00:00Z',
    ' 2026/3/1 ': '2026-03-01T08:00:00Z',
    '２０２６－０３－０１': '2026-03-01T08:00:00Z',
    '2026-03-01 14:00': '2026-03-01T22:00:00Z',
    '2026-03-01t14:00:00.5z': '2026-03-01T14:00:00.500Z',
    '2026-03-01 14:00:00 +0530': '2026-03-01T08:30:00Z',
    '1 March 2026': '2026-03-01T08:00:00Z',
    'July 4, 2025 3pm': '2025-07-04T22:00:00Z',
    'Sun, 01 Mar 2026 14:00:00 GMT': '2026-03-01T14:00:00Z',
    '1 June': '2025-06-01T07:00:00Z',
    'February 2026': '2026-02-01T08:00:00Z',
    '25/12/2025': '2025-12-25T08:00:00Z',
    '12/25/2025': '2025-12-25T08:00:00Z',
    '90m': '2026-03-05T00:30:00Z',
    '1h30m': '2026-03-05T00:30:00Z',
    '2w': '2026-02-19T02:00:00Z',
    '3 days ago': '2026-03-02T02:00:00Z',
    '2 months ago': '2026-01-05T02:00:00Z',
    Yesterday: '2026-03-03T08:00:00Z',
    'yesterday 9:30': '2026-03-03T17:30:00Z',
    '9am': '2026-03-04T17:00:00Z',
    '11pm': '2026-03-04T07:00:00Z',
    'this week': '2026-03-02T08:00:00Z',
    'Last Week': '2026-02-23T08:00:00Z',
    'this month': '2026-03-01T08:00:00Z',
    'last month': '2026-02-01T08:00:00Z',
    '6mo': '2025-09-05T02:00:00Z',
    '1y': '2025-03-05T02:00:00Z',
    '2026-02': '2026-02-01T08:00:00Z',
    monday: '2026-03-02T08:00:00Z',
    wed: '2026-03-04T08:00:00Z',
    friday: '2026-02-27T08:00:00Z',
    'friday 14:00': '2026-02-27T22:00:00Z',
  };
  const actual = {};
  for (const text of Object.keys(forms)) actual[text] = await read(text).catch((error) => error.message);
  assert.deepEqual(actual, forms);
  assert.equal(await read('1 March 2026', 'until'), '2026-03-02T08:00:00Z');
  for (const text of ['2026-02', 'last month']) assert.equal(await read(text, 'until'), '2026-03-01T08:00:00Z');
  assert.equal(await read('last week', 'until'), '2026-03-02T08:00:00Z');
  const endOfMarch = Date.parse('2026-03-31T20:00:00Z');
  assert.deepEqual(
    [await read('last month', 'since', endOfMarch), await read('1mo', 'since', endOfMarch)],
    ['2026-02-01T08:00:00Z', '2026-02-28T20:00:00Z'],
  );
  assert.equal(await read('February 2026', 'until'), '2026-03-01T08:00:00Z');
});

test('refuses what is ambiguous, impossible or understood only in part', async () => {
  const texts = [
    '03/04/2026',
    '3.4.2026',
    '03/04',
    '2026-02-30',
    '2026-03-01 25:00',
    '31 February 2026',
    '1 March 2026 or so',
    '5',
    '2026',
    '3M',
    '7x',
    '-2h',
    'next week',
    '2026-13',
    'monday to friday',
    'this morning',
    '99999999999d',
    '',
  ];
  for (const text of texts) await assert.rejects(read(text), { kind: 'usage' }, text);
});

test('durations', () => {
  assert.deepEqual(
    ['30s', '10m', '2h', '1.5', '250ms'].map((text) => parseDuration(text, '--for')),
    [30_000, 600_000, 7_200_000, 1500, 250],
  );
  for (const text of ['0', '-1', 'soon', '1..2']) assert.throws(() => parseDuration(text, '--for'), { kind: 'usage' });
});

test('an instant survives being written and typed, to the nanosecond', async () => {
  const property = fc.asyncProperty(fc.bigInt({ min: -(10n ** 18n), max: 4n * 10n ** 18n }), async (instant) => {
    assert.equal(parseInstant(formatInstant(instant)), instant);
    assert.equal(await parseTime(formatInstant(instant), 'until', NOW), instant);
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});

test('whole days meet with no gap and no overlap, in zones with odd clock changes too', async () => {
  const zones = fc.constantFrom(
    'America/Los_Angeles',
    'America/Santiago',
    'Australia/Lord_Howe',
    'Asia/Kathmandu',
    'Africa/Cairo',
  );
  const property = fc.asyncProperty(zones, fc.integer({ min: 0, max: 730 * 24 }), async (zone, hours) => {
    process.env.TZ = zone;
    const now = Date.UTC(2025, 0) + hours * 3_600_000;
    const [start, end] = [Date.parse(await read('today', 'since', now)), Date.parse(await read('today', 'until', now))];
    const day = (ms) => new Date(ms).toLocaleDateString('en-CA', { timeZone: zone });
    assert.equal(await read('yesterday', 'until', now), await read(day(now), 'since', now));
    assert.deepEqual(
      [start - 1, start, end - 1, end].map((ms) => day(ms) === day(now)),
      [false, true, true, false],
    );
  });
  await fc.assert(property, { seed: 4, numRuns: 400 });
});

test('reads times as `date`, git and logs print them', async (t) => {
  const { user } = await setUp(t);
  process.env.TZ = 'America/Los_Angeles';
  const stamps = [
    ...['1771927518', '@1771927518', '1771927518000', '1771927518000000', '1771927518.000', '1771927518 +0100'],
    ...['Tue Feb 24 11:05:18 2026 +0100', 'Tue, 24 Feb 2026 11:05:18 +0100 (CET)', '2026-02-24 11:05:18 +0100'],
    ...['Tue Feb 24 07:05:18 -03 2026', 'Tue Feb 24 15:50:18 +0545 2026', 'Tue Feb 24 11:05:18 CET 2026'],
    ...['Tue Feb 24 07:05:18 PM JST 2026', 'Tue 24 Feb 2026 07:05:18 AM -03', 'Tue 24 Feb 10:05:18 GMT 2026'],
    ...['Tue Feb 24 02:05:18 2026', 'Tue Feb 24 02:05:18 PST 2026', 'Tue 2026-02-24 10:05:18 UTC', 'Feb 24 02:05:18'],
    ...['[24/Feb/2026:11:05:18 +0100]', '24-Feb-2026 02:05:18.000', '2026/02/24 02:05:18', '2026-02-24 02:05:18,000'],
    ...['2026-02-24 18:05:18 +0800 CST', 'Tue Feb 24 2026 11:05:18 GMT+0100 (Central European Standard Time)'],
    ...['20260224T100518Z', '20260224-020518', '20260224020518', '2026-02-24T11:05:18+01:00[Europe/Paris]'],
    ...['2026-02-24 11:05:18 Europe/Paris', '2026-02-24 12:05:18 UTC+2', '2026-02-24 05:05:18 ET'],
    ...['2026年 2月24日 火曜日 19:05:18 JST', '2026年2月24日 2時05分18秒', '2026年 02月 24日 星期二 02:05:18'],
    ...['2026. 02. 24. (화) 19:05:18 KST', '2026년 2월 24일 화요일 오후 7시 05분 18초 KST'],
  ];
  for (const stamp of stamps) {
    const args = ['messages', '--until', stamp, '--dry-run'];
    const { stdout, stderr } = await user.inProcess(args, { clock: fakeClock(NOW) });
    assert.match(stdout, /"endTime":"2026-02-24T10:05:18Z"/, stamp + stderr);
  }
  for (const day of ['20260224', '2026年2月24日', '2026년 2월 24일'])
    assert.deepEqual([await read(day), await read(day, 'until')], ['2026-02-24T08:00:00Z', '2026-02-25T08:00:00Z']);
  assert.equal(await read('2026年2月', 'until'), '2026-03-01T08:00:00Z');
  assert.equal(await read('1771927518.123456'), '2026-02-24T10:05:18.123456Z');
  assert.equal(await read('Sun Mar  8 02:30:00 UTC 2026'), '2026-03-08T02:30:00Z');
  assert.equal(await read('yesterday noon UTC'), '2026-03-04T12:00:00Z');
  assert.equal(await read('in 2 hours', 'until'), '2026-03-05T04:00:00Z');
  assert.equal(await read('9am JST'), '2026-03-05T00:00:00Z');
  for (const text of [
    '20261324',
    '202602',
    '17719275181',
    '2026年2月30日',
    'Mon Feb 30 11:05:18 2026',
    '9:00 +2500',
    '9:00-10:00',
  ])
    await assert.rejects(read(text), { kind: 'usage' }, text);
});

test("a zone's abbreviation never silently means another zone", async (t) => {
  const { user } = await setUp(t);
  const run = (TZ, zone) =>
    user.run(['messages', '--until', `Wed Jul 15 14:00:00 ${zone} 2026`, '--dry-run'], { env: { TZ } });
  assert.match((await run('Asia/Shanghai', 'CST')).stdout, /2026-07-15T06:00:00Z/);
  assertFails(await run('UTC', 'CST'), 2, /CST could be America\/Chicago or .*Asia\/Shanghai/, /-0600/);

  const hourIn = (TZ, zone) => {
    process.env.TZ = TZ;
    return read(`15 July 2026 2pm ${zone}`).then(
      (time) => time.slice(11, 16),
      ({ kind }) => kind,
    );
  };
  const cases = {
    'Asia/Taipei CST': '06:00',
    'America/Mexico_City CST': '20:00',
    'America/Chicago CST': '20:00',
    'America/Winnipeg CDT': '19:00',
    'America/Havana CDT': '18:00',
    'Asia/Kolkata IST': '08:30',
    'Europe/Dublin IST': '13:00',
    'Asia/Jerusalem IST': '12:00',
    'Europe/London BST': '13:00',
    'Asia/Manila PST': '06:00',
    'UTC CEST': '12:00',
    'UTC PDT': '21:00',
    'UTC AEDT': '03:00',
    'UTC PT': '21:00',
    'America/New_York CST': 'usage',
    'Asia/Singapore PST': 'usage',
    'Europe/London IST': 'usage',
    'UTC AMT': 'usage',
    'UTC Mars/Olympus': 'usage',
  };
  const actual = {};
  for (const key of Object.keys(cases)) actual[key] = await hourIn(...key.split(' '));
  assert.deepEqual(actual, cases);
});

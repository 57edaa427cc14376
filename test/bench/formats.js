// The commands that catch up and list threads, through every format, on a quiet week and on a busy one.
import { rmSync, writeFileSync } from 'node:fs';
import { FORMATS } from '../../src/output/printer.ts';
import { at, START_MS } from '../support/data.js';
import { busyWeek, DAY } from '../support/monday.js';
import { chatmcp, medians, printTable, ratio, time, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Date.now() % 10_000);
const SIZES = [300, 10_000];
const ROUNDS = 3;
const SINCE = ['--since', at(-DAY)];

const LISTS = {
  '`inbox`': ['inbox'],
  '`inbox --all`': ['inbox', '--all'],
  '`waiting`': ['waiting'],
  '`waiting --all`': ['waiting', '--all'],
  '`threads --since 1d --all`': ['threads', ...SINCE, '--all'],
  '`threads WORD --full`': ['threads', 'down', '--full'],
  '`later`': ['later'],
};

const OTHERS = {
  'A first `inbox`': ['inbox'],
  '`done`': ['done', 'spaces/D0'],
  '`send --once`': ['send', 'spaces/D5', 'hello', '--once'],
  '`mark read --all --keep mentions,dms --dry-run`': ['mark', 'read', '--all', '--keep', 'mentions,dms', '--dry-run'],
  '`doctor --deep`': ['doctor', '--deep'],
  '`skill`': ['skill'],
};

function measure(size) {
  const contents = { ...busyWeek(SEED, size), now: () => START_MS, bare: true };
  return withServer(contents, async (server, user) => {
    server.world.readUpTo(at(-2 * DAY));
    user.configure('[quota]\ndaily = 10000000');
    writeFileSync(user.path('empty.js'), '');
    // The server's clock stands still, which `doctor` rightly minds.
    const run = (args, env) => time(user, chatmcp(...args, '--max-rate', '0'), { env, mayFail: args[0] === 'doctor' });
    await run(['later', 'spaces/D10', 'spaces/D15']);
    function runOther(name) {
      rmSync(user.path('cold'), { recursive: true, force: true });
      return run(OTHERS[name], name.includes('first') ? { XDG_CACHE_HOME: user.path('cold') } : {});
    }
    const lists = Object.entries(LISTS).flatMap(([name, args]) =>
      FORMATS.map((format) => [`${name} ${format}`, () => run([...args, '--format', format])]),
    );
    const others = Object.keys(OTHERS).map((name) => [name, () => runOther(name)]);
    const empty = () => time(user, [process.execPath, 'empty.js']);
    const times = await medians(Object.fromEntries([['empty', empty], ...lists, ...others]), ROUNDS, 1);
    return (name) => ratio(times[name], times.empty);
  });
}

export async function formats() {
  const ratios = [];
  for (const size of SIZES) ratios.push(await measure(size));
  for (const [index, size] of SIZES.entries()) {
    printTable(
      `A week of ${size} messages in 150 conversations, against an empty Node script (seed ${SEED})`,
      ['Command', ...FORMATS],
      Object.keys(LISTS).map((name) => [name, ...FORMATS.map((format) => ratios[index](`${name} ${format}`))]),
    );
  }
  printTable(
    'Other commands, in those weeks',
    ['Command', ...SIZES.map((size) => `${size} messages`)],
    Object.keys(OTHERS).map((name) => [name, ...ratios.map((ratioOf) => ratioOf(name))]),
  );
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { BIN, User } from '../support/cli.js';
import { startServer } from '../support/server.js';

const PEAK_MEMORY = fileURLToPath(new URL('peak-memory.cjs', import.meta.url));

export const chatmcp = (...args) => [process.execPath, BIN, ...args];

/** Times one whole process, with its output going to a file. A run that fails is no measurement. */
export async function time(user, [program, ...args], { env, cwd = user.home, weigh, mayFail } = {}) {
  const files = ['stdout', 'stderr'].map((name) => openSync(user.path(name), 'w'));
  const spy = weigh && { NODE_OPTIONS: `--require ${JSON.stringify(PEAK_MEMORY)}`, PEAK_FILE: user.path('peak') };
  const start = performance.now();
  const [code] = await once(
    spawn(program, args, { env: { ...user.env, ...env, ...spy }, cwd, stdio: ['ignore', ...files] }),
    'exit',
  );
  const ms = performance.now() - start;
  for (const file of files) closeSync(file);
  const read = (name) => readFileSync(user.path(name), 'utf8');
  if (code !== 0 && !mayFail) throw new Error(`${args.join(' ')} exited ${code}: ${read('stderr')}`);
  return { ms, output: () => read('stdout'), mib: weigh && Number(read('peak')) / 1024 };
}

/** The median time of each case. They take turns, so that a busy moment hits them alike. */
export async function medians(cases, rounds = 15, warmUps = 4) {
  const times = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) {
      const { ms } = await run();
      if (round >= 0) times[name].push(ms);
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, list]) => [name, list.sort((a, b) => a - b)[rounds >> 1]]),
  );
}

export async function withServer(options, work) {
  const server = await startServer(options);
  const user = new User(server.url);
  try {
    return await work(server, user);
  } finally {
    server.close();
    user.remove();
  }
}

export const ratio = (a, b, digits = 1) => `${(a / b).toFixed(digits)}×`;

export function printTable(title, header, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log([`### ${title}`, '', line(header), line(header.map(() => '---')), ...rows.map(line), ''].join('\n'));
}
